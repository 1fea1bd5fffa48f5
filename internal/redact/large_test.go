package redact

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

// Trimming gives the same event as a scan of everything, except for these:
//   - Once a list in a string has lost items, max_items and max_depth hold for the JSON in every string of that payload.
//   - An escape in what was dropped does not cause the rest to be decoded.
//   - Lines of JSON, and a text that is one long list, are read as JSON even if what was dropped is something else.

// comparison has a Redactor, and one that scans large payloads whole.
type comparison struct{ quick, whole *Redactor }

func newComparison(t testing.TB, maxString int, patterns ...string) comparison {
	options := DefaultOptions()
	options.Limits.String = maxString
	for _, pattern := range patterns {
		e, err := scan.Compile(pattern)
		require.NoError(t, err)
		options.Scan.Patterns = append(options.Scan.Patterns, e)
	}
	c := comparison{New(options), New(options)}
	c.whole.scanAll = true
	return c
}

// same checks that both give the same response, and returns it.
func (c comparison) same(t testing.TB, response, name string) string {
	quick, whole := new(event.Record), new(event.Record)
	quick.Response, whole.Response = []byte(response), []byte(response)
	require.NoError(t, c.quick.Event(t.Context(), quick), name)
	require.NoError(t, c.whole.Event(t.Context(), whole), name)
	got, want := string(quick.Response), string(whole.Response)
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	near := func(text string) string { return text[max(0, at-60):min(len(text), at+60)] }
	assert.Equal(t, near(want), near(got), name)
	return got
}

func textBlock(text string) string {
	return `{"content":[{"type":"text","text":` + string(rawjson.Quote(text)) + `}]}`
}

// filler is harmless text of that size.
func filler(size int) string {
	const line = "One more line, of no interest.\n"
	return strings.Repeat(line, size/len(line)+1)[:size-1] + "\n"
}

const pastMargin = scan.Margin + 12<<10

func TestFormatsAtTheCutOfALargeText(t *testing.T) {
	const maxString = 1024
	source, c := fake.New(11), newComparison(t, maxString)
	for _, format := range fake.Formats {
		secret := source.Password()
		// The cut is in the secret, or just behind it.
		before := filler(maxString - strings.Index(format.Text, "§") - source.IntN(30))
		out := c.same(t, textBlock(before+"\n"+strings.TrimPrefix(format.With(secret), "\ufeff")+"\n\n"+filler(pastMargin)), format.Name)
		assert.NotContains(t, out, secret[:6], format.Name)
	}
}

func TestLongSecretsAtACut(t *testing.T) {
	source, c := fake.New(12), newComparison(t, 1024)
	word := source.Password()
	secrets := []string{
		strings.Repeat(word, pastMargin/len(word)), strings.Repeat(word+word+"\n", pastMargin/len(word)/2), strings.Repeat(word+", and (then) ", pastMargin/len(word)),
	}
	for i, format := range fake.Formats {
		c.same(t, textBlock(format.With(secrets[i%len(secrets)])), format.Name)
	}
	for _, around := range []string{
		fake.PrivateKey("§"), "<password>§</password>", "<key>token</key><string>§</string>", "<secret><![CDATA[§]]></secret>", `token = """§"""`, "secret = '''§'''",
	} {
		for _, secret := range secrets {
			assert.NotContains(t, c.same(t, textBlock(strings.Replace(around, "§", secret, 1)+"\n"+filler(100)), around), word, around)
		}
	}
	assert.Equal(t, textBlock("db://app:[redacted:secrets]@host"), c.same(t, textBlock("db://app:"+strings.Repeat("x7!", pastMargin)+"@host"), "URL"))
	encoded := base64.StdEncoding.EncodeToString([]byte(filler(pastMargin) + "password=" + word))
	assert.Equal(t, textBlock("see [redacted:secrets]"), c.same(t, textBlock("see "+encoded), "base64"))
}

func TestPatternsOfAnyLengthAtACut(t *testing.T) {
	for pattern, inside := range map[string]string{`(?s)BEGIN.*END`: "a line,\n", `BEGIN.*END`: "some words, ", `BEGIN[a-z ,]+END`: "a%2C%20b"} {
		text := "before BEGIN" + strings.Repeat(inside, 3*pastMargin/len(inside)) + "END\n" + filler(pastMargin)
		assert.Contains(t, newComparison(t, 1024, pattern).same(t, textBlock(text), pattern), `before [redacted]\nOne more line`)
	}
}

func TestAnInvisibleCharacterDoesNotHideAToken(t *testing.T) {
	// The end of the large text has an escape, for which a scan of everything would decode all of it.
	for _, rest := range []string{"", filler(2*pastMargin) + `a\n`} {
		text := "key ghp_\u200b" + strings.Repeat("Xk9mQ2vLp7Rt", 3) + "\n" + rest
		assert.Contains(t, newComparison(t, 1024).same(t, textBlock(text), ""), `key [redacted:secrets]\n`)
	}
}

func listOf(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func TestLabelsBeyondTheCutStillCount(t *testing.T) {
	c := newComparison(t, 8192)
	rows := listOf(6000, func(i int) string { return fmt.Sprintf(`[%d,"hunter2"]`, i) })
	others := listOf(9000, func(i int) string { return fmt.Sprintf(`"k%d":%d`, i, i) })
	for name, value := range map[string]string{
		"columns": `{"rows":[` + rows + `],` + others + `,"columns":["id","password"]}`,
		"title":   `{"columns":[{"title":"id"},{` + others + `,"title":"password"}],"rows":[` + rows + `]}`,
		"pair":    `{"value":"hunter2",` + others + `,"name":"Authorization"}`,
		"grid":    `[["id","password",` + listOf(150, func(i int) string { return `"c` + strconv.Itoa(i) + `"` }) + `],` + rows + `]`,
		"entries": `[` + listOf(6000, func(int) string { return `["token","hunter2"]` }) + `]`,
		"SQL":     `{"params":["hunter2"],"sql":"UPDATE u /* ` + strings.Repeat("a, ", 9000) + `*/ SET password = ? ` + strings.Repeat("a, ", 30000) + `"}`,
	} {
		for _, response := range []string{`{"structuredContent":` + value + `}`, textBlock(value), textBlock("Found: " + value)} {
			assert.NotContains(t, c.same(t, response, name), "hunter2", name)
		}
	}
}

// largeValue returns JSON of about that size, with secrets in it.
func largeValue(source fake.Source, texts []string, size, depth int) string {
	text := func(size int) string {
		var text strings.Builder
		for text.Len() < size {
			text.WriteString(source.Pick(source.Pick(texts...), source.Token(), source.Email(), filler(2+source.IntN(min(size, 9000)))) + "\n\n")
		}
		return text.String()
	}
	n := []int{1, 3, 101, 102, 300}[source.IntN(5)]
	item := func(int) string { return largeValue(source, texts, size/n, depth-1) }
	switch kind := source.IntN(5); {
	case size < 300 || depth == 0 || kind == 0:
		return string(rawjson.Quote(text(size)))
	case kind == 1:
		return "{" + listOf(n, func(i int) string {
			return `"` + source.Pick("a", "name", "value", "rows") + strconv.Itoa(i) + `x":` + item(i)
		}) + "}"
	case kind == 2:
		return string(rawjson.Quote("[" + listOf(n, item) + "]"))
	}
	return "[" + listOf(n, item) + "]"
}

func sameForLargeValue(t testing.TB, c comparison, seed uint64) {
	source := fake.New(seed)
	c.same(t, `{"structuredContent":`+largeValue(source, corpusTexts(source), 100<<10, 2)+`}`, "seed "+strconv.FormatUint(seed, 10))
}

func TestLargePayloadsComeOutAsIfScannedWhole(t *testing.T) {
	c := newComparison(t, 4096, `order \d+`)
	for seed := range uint64(6) {
		sameForLargeValue(t, c, seed)
	}
}

func FuzzLargePayloads(f *testing.F) {
	f.Add(uint64(0))
	c := newComparison(f, 4096)
	f.Fuzz(func(t *testing.T, seed uint64) { sameForLargeValue(t, c, seed) })
}

func TestLongListsInAString(t *testing.T) {
	source, c := fake.New(14), newComparison(t, 8192)
	row := func(int) string {
		return fmt.Sprintf(`{"to":%q,"n":[%d],"note":"a\nb \u00e9"}`, source.Email(), source.IntN(1e6))
	}
	rows := listOf(5000, row)
	for name, text := range map[string]string{
		"rows":        "[" + rows + "]",
		"pairs":       "[" + listOf(20000, func(int) string { return `["token","hunter2"]` }) + "]",
		"few items":   "[[" + rows + "],[1]]",
		"large first": "[[" + listOf(2000, row) + "]," + rows + "]",
		"two lists":   "[" + listOf(120, strconv.Itoa) + "] and [" + rows + "]",
		"damaged":     "[" + listOf(120, row) + ",," + rows + "]",
		"cut off":     "[" + rows,
	} {
		assert.NotRegexp(t, "hunter2|@example", c.same(t, textBlock(text), name), name)
	}
}

func TestLinesOfJSONAreCutAsIfScannedWhole(t *testing.T) {
	source, c := fake.New(13), newComparison(t, 4096)
	for _, note := range []string{"short", strings.Repeat("long ", 2000)} {
		var lines strings.Builder
		for lines.Len() < 2*pastMargin {
			fmt.Fprintf(&lines, `{"to":%q,"value":"hunter2","note":%q,"name":"token","key":%q}`+"\n", source.Email(), note, source.Token())
		}
		assert.NotContains(t, c.same(t, textBlock(lines.String()), "lines"), "hunter2")
	}
}

func TestOnlyWhatIsScannedIsReported(t *testing.T) {
	r := new(event.Record)
	r.Response = []byte(`[{"a":"dana@example.com"},` + listOf(60000, strconv.Itoa) + `,{"b":"dana@example.com"}]`)
	r.Error = []byte(`{"frames":[` + listOf(60000, strconv.Itoa) + `]}`)
	require.NoError(t, Default().Event(t.Context(), r))
	assert.Equal(t, []string{"email at response.*.a"}, r.Redactions)
	assert.Contains(t, string(r.Error), ",24,59975,")
}

func TestALargePayloadIsValidatedToItsEnd(t *testing.T) {
	r := new(event.Record)
	r.Response = []byte(`[` + listOf(60000, strconv.Itoa) + `,]`)
	require.NoError(t, Default().Event(t.Context(), r))
	assert.Nil(t, r.Response)
}

func TestTextAroundJSONIsScannedBeforeItIsCut(t *testing.T) {
	const table = `Found {"columns":["id","password"],"rows":[[1,"0123456789"]]} `
	for inside := range len(testToken) {
		out := newComparison(t, 256).same(t, textBlock(table+filler(256-len(table)-inside)+testToken+filler(100)), "")
		assert.NotContains(t, out, "Zq7")
	}
}
