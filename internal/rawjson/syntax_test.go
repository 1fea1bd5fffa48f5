package rawjson

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each string is long enough for quotedJSONEnd, and has a few things at which that must stop or that it could mistake.
func TestLongStringsAgreeWithJSONText(t *testing.T) {
	const rounds = 20_000
	usual := []string{`\"`, `\":\"`, `\n`, "n", " ", "row", "#!]m"}
	// The last ones are a backslash, a quote, an n and a line feed with the high bit set.
	rare := []string{`"`, `","`, `\`, `\\`, `\t`, `\o`, `\u00e9`, `\u00`, "\x00", "\x1f", "\x7f", "é", "\xdc", "\xa2", "\\\xa2", "\\\xee", "\x8a"}
	source, valid := rand.New(rand.NewPCG(5, 6)), 0
	for range rounds {
		raw := []byte(`["` + strings.Repeat("x", longString))
		for range source.IntN(120) {
			pieces := usual
			if source.IntN(40) == 0 {
				pieces = rare
			}
			raw = append(raw, pieces[source.IntN(len(pieces))]...)
		}
		raw = append(raw, []string{`"]`, `"]`, `",123456789]`, "\xdc\",123456789]", ""}[source.IntN(5)]...)
		if agreesWithJSONText(t, raw, ^uint64(1)) {
			valid++
		}
	}
	require.InDelta(t, rounds/2, valid, rounds/4, "both valid and invalid text must be common")
}

func BenchmarkLongString(b *testing.B) {
	for _, text := range []struct{ name, part string }{
		{"prose", "Only the end of a line needs an escape.\n"},
		{"code", "\tif status == \"late\" {\n\t\treturn nil\n\t}\n"},
		{"JSON", `{"id":12,"status":"late"},`},
		{"indented", "{\n  \"id\": 12,\n  \"status\": \"late\"\n},\n"},
	} {
		raw := Quote(strings.Repeat(text.part, 1000))
		b.Run(text.name, func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			for b.Loop() {
				Valid(raw)
			}
		})
	}
}
