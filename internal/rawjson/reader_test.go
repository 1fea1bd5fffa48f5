package rawjson

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

// agreesWithJSONText reads raw with a Reader and a Decoder in step. The bits of skips say which containers are read as one value.
func agreesWithJSONText(t *testing.T, raw []byte, skips uint64) (valid bool) {
	valid = jsontext.Value(raw).IsValid(Lenient)
	check := func(ok bool, what string) {
		if !ok {
			t.Fatalf("%s differs for %q", what, raw)
		}
	}
	check(valid == Valid(raw), "validity")
	r, d := NewReader(raw), NewDecoder(raw)
	var buffer []byte
	for ; ; skips = skips>>1 | skips<<63 {
		var want, got []byte
		var wantErr, err error
		kind := r.Peek()
		check(kind == d.PeekKind() || kind == 0, "the kind")
		switch skip := skips&1 != 0; {
		case kind == '}' || kind == ']' || !skip && (kind == '{' || kind == '['):
			_, wantErr = d.ReadToken()
			err = r.Delimiter()
		case kind == '"' && !skip:
			got, _, err = r.Text(&buffer)
			if want, wantErr = d.Next(); wantErr == nil {
				text, _ := jsontext.AppendUnquote(nil, want)
				check(String(want) == string(text), "String")
				if want = text; !utf8.Valid(got) {
					got = []byte(string([]rune(string(got))))
				}
			}
		default:
			want, wantErr = d.Next()
			got, err = r.Next()
		}
		check((wantErr == nil) == (err == nil), "the error")
		check(string(want) == string(got) && int(d.InputOffset()) == r.Offset(), "the token")
		if err != nil {
			check(r.Offset() <= r.Start() && r.Start() <= len(raw) && r.Peek() == 0, "the state after an error")
			return valid
		}
		check(r.Done() == (d.StackDepth() == 0 && strings.Trim(string(raw[r.Offset():]), whitespace) == ""), "the end")
	}
}

func randomJSON(source *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[source.IntN(len(choices))] }
	list := func(most int, separator string, item func() string) string {
		items := make([]string, source.IntN(most+1))
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, separator)
	}
	text := func() string {
		return `"` + list(12, "", func() string {
			return pick("a", "plain text", `\":\"`, " !#[]", "é", "\xff", "\xdc\xa2", "\x7f", `\"`, `\\`, `\n`, `\/`, `\u00E9`, `\u0000`, `\ud83d`, `\ude00`, `\ud83d\ude00`)
		}) + `"`
	}
	switch n := source.IntN(6); {
	case depth > 0 && n < 2:
		return "[" + list(3, pick(",", " ,\n"), func() string { return randomJSON(source, depth-1) }) + pick("]", "\t]")
	case depth > 0 && n < 4:
		return pick("{", "{ ") + list(3, ",", func() string { return text() + pick(":", "\r: ") + randomJSON(source, depth-1) }) + "}"
	case n%2 == 0:
		return pick("null", "true", "false", "0", "-0", "12", "1.50", "1e9", "-2.5E+10", "1e-1")
	}
	return text()
}

func TestReaderAgreesWithJSONText(t *testing.T) {
	const rounds, damage = 40000, "{}[],:\"\\ \n\x00\x1f01.eE+-utfnx\x05\x0b"
	source, valid := rand.New(rand.NewPCG(1, 2)), 0
	for range rounds {
		raw := randomJSON(source, 3)
		for range source.IntN(3) {
			i, c := source.IntN(len(raw)+1), source.IntN(len(damage))
			raw = raw[:i] + damage[c:c+source.IntN(2)] + raw[min(len(raw), i+[]int{0, 1, 1, len(raw)}[source.IntN(4)]):]
		}
		if agreesWithJSONText(t, []byte(raw), source.Uint64()&source.Uint64()) {
			valid++
		}
	}
	require.InDelta(t, rounds/2, valid, rounds/4, "both valid and invalid text must be common")
}

func TestReaderTakesDeepAndLongText(t *testing.T) {
	for _, levels := range []int{63, 64, 65, 200, maxDepth, maxDepth + 1} {
		raw := strings.Repeat(`[{"a":[`, levels/3) + strings.Repeat("[", levels%3) + "1" + strings.Repeat("]", levels%3) + strings.Repeat(`],"b":1},2]`, levels/3)
		for _, skips := range []uint64{0, 1 << 40} {
			require.Equal(t, levels <= maxDepth, agreesWithJSONText(t, []byte(raw), skips), levels)
		}
	}
	for shift := range 24 {
		for _, unit := range []string{`a\"`, `\\`, `words and \u00e9\n`, strings.Repeat("x", 3000) + `\t`} {
			require.True(t, agreesWithJSONText(t, []byte(`"\n`+strings.Repeat(" ", shift)+strings.Repeat(unit, 9000/len(unit))+`"`), 0))
		}
	}
}

func FuzzReader(f *testing.F) {
	source := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		f.Add([]byte(randomJSON(source, 3)), source.Uint64())
	}
	f.Fuzz(func(t *testing.T, raw []byte, skips uint64) { agreesWithJSONText(t, raw, skips) })
}
