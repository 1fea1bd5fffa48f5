package rawjson

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStringSize(t *testing.T) {
	// Some differ from a backslash or a u in one bit, which a search by words could mistake for them.
	pieces := []string{"a", "é", "u", "t", "]", "plain text", `\\`, `\"`, `\n`, `\t`, `\u0041`, `\u005c`, `\u00e9`, `\u20ac`, `\ufffd`, `\ud83d`, `\ude00`, `\ud83d\ude00`, "\xff"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		raw := `"`
		for range random.IntN(16) {
			raw += pieces[random.IntN(len(pieces))]
		}
		raw += `"`
		require.Equal(t, len(String([]byte(raw))), StringSize([]byte(raw)), raw)
	}
	assert.Zero(t, StringSize([]byte("12")))
}

// Python spells all that is not ASCII with \u, so one name in a large result must not cost a copy of it.
func TestStringSizeDoesNotCopy(t *testing.T) {
	raw := []byte(`"` + strings.Repeat(`{\"name\":\"Ren\u00e9e\"}`, 100) + `"`)
	assert.Zero(t, testing.AllocsPerRun(10, func() { StringSize(raw) }))
}

func BenchmarkStringSize(b *testing.B) {
	for _, text := range []struct{ name, part string }{
		{"prose", "Only the end of a line needs an escape.\\n"},
		{"JSON", `{\"id\":12,\"status\":\"late\"},`},
		{"escaped", `\u6ce8\u6587\u304c\u9045\u308c`},
	} {
		raw := []byte(`"` + strings.Repeat(text.part, 1000) + `"`)
		b.Run(text.name, func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			for b.Loop() {
				StringSize(raw)
			}
		})
	}
}
