package rawjson

import (
	"math/rand/v2"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

func TestEscapesAgreeWithJSONText(t *testing.T) {
	source := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"a", "plain text", "é", "<\u2028\x7f>", "u0041", `\n`, `\"`, `\/`, `\\`, `\u0041`, `\u005c`, `\u00E9`, `\ud83d`, `\ude00`, `\ud83d\ude00`}
	for range 5000 {
		// The first pieces alone make the texts that are located by counting.
		var spelled []byte
		for choices := 1 + source.IntN(len(pieces)); source.IntN(12) > 0; {
			spelled = append(spelled, pieces[source.IntN(choices)]...)
		}
		text := AppendUnescaped(nil, spelled)
		want, _ := jsontext.AppendUnquote(nil, `"`+string(spelled)+`"`)
		require.Equal(t, string(want), string(text), "%s", spelled)
		cut := string(text[:source.IntN(len(text)+1)])
		quoted, _ := jsontext.AppendQuote(nil, cut)
		require.Equal(t, []string{string(quoted), string(quoted)}, []string{string(Quote(cut)), `"` + Escape(cut) + `"`})
		locator := NewLocator(spelled, text)
		for offset := range string(text) + "." {
			if source.IntN(3) == 0 {
				require.Equal(t, string(text[offset:]), string(AppendUnescaped(nil, spelled[locator.Find(offset):])), "%s", spelled)
			}
		}
	}
}

func TestWhatIsNoEscapeIsCopied(t *testing.T) {
	require.Equal(t, "a\"\n\\x\\u12\t\\", string(AppendUnescaped(nil, []byte("a\"\n"+`\x\u12\t\`))))
}
