package pages

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/explorer/diff"
)

func TestAPayloadKeepsItsOrderAndDigits(t *testing.T) {
	tree := parse(t, strings.NewReader(string(payloadHTML([]byte(
		`{"z":9007199254740993,"a":[1.10,null],"z":"<b>[redacted:email:1f0c]","text":"{\"inner\":true}","empty":{}}`), wholePayload))))
	assert.Equal(t, []string{
		"z: 9007199254740993", "a: [1.10, null]", `z: "<b>[redacted:email:1f0c]"`, "text: JSON in a string {inner: true}", "empty: {}",
	}, tree.texts(".entries div"))
	assert.Equal(t, []string{"[redacted:email:1f0c]"}, tree.texts("mark"))
}

func TestTextCannotReverseItself(t *testing.T) {
	assert.EqualValues(t, `<bdi>delete\u202etsil → שלום</bdi>`, textHTML("delete\u202etsil → שלום"))
}

func TestAPayloadStaysWithinItsBudget(t *testing.T) {
	for name, raw := range map[string]string{
		"long text":  `"` + strings.Repeat("語", 100_000) + `"`,
		"many items": "[" + strings.Repeat("[],", 100_000) + "1]",
		"many keys":  "{" + strings.Repeat(`"`+strings.Repeat("k", 1000)+`":{},`, 1000) + `"a":1}`,
		"deep":       strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
		"not JSON":   strings.Repeat("{", 100_000),
	} {
		html := string(payloadHTML([]byte(raw), stepPayload))
		assert.Less(t, len(html), 10*stepPayload, name)
		assert.Contains(t, html, " more", "%s says that it is cut", name)
	}
}

func FuzzAPayloadIsOnlyText(f *testing.F) {
	f.Add(`{"<i>":["</div><i>",{"a":"{\"<i>\":\"[redacted:<i>]\"}"}],"content":[{"type":"text","text":"<i>"}]}`)
	f.Fuzz(func(t *testing.T, raw string) {
		html := payloadHTML([]byte(raw), stepPayload) + resultHTML([]byte(raw), stepPayload) + patternHTML(raw)
		for _, line := range diffLines([]diff.Change{{Before: []byte(raw), After: []byte("x " + raw)}}) {
			html += line.Value
		}
		for _, tag := range strings.Split(string(html), "<")[1:] {
			assert.Regexp(t, `^/?(div|span|details|summary|mark|bdi|b|var)( open| class="[a-z-]+")?>`, tag)
		}
	})
}

func TestADiffMarksTheWordsThatChanged(t *testing.T) {
	assert.Equal(t, []diffLine{
		{Path: "description", Value: "<bdi>Finds <b>an order </b>by date</bdi>"},
		{Path: "description", Added: true, Value: "<bdi>Finds <b>all &lt;orders&gt; </b>by date</bdi>"},
		{Path: "limit", Added: true, Value: "<bdi>5</bdi>"},
		{Path: "to", Note: "masked or cut in both calls, so it may have changed"},
		{Note: "… and 3 more"},
	}, diffLines([]diff.Change{
		{Path: "description", Before: []byte("Finds an order by date"), After: []byte("Finds all <orders> by date")},
		{Path: "limit", After: []byte("5")},
		{Path: "to", Masked: true, More: 3},
	}))
}

func TestFiguresAreWrittenForPeople(t *testing.T) {
	for want, got := range map[string]string{
		"1,234,567": count(1234567), "1.5k": compact(1500), "2M": compact(2e6),
		"0%": percent(0), "<0.1%": percent(0.0001), "12.3%": percent(0.1234), ">99.9%": percent(0.9999), "100%": percent(1),
		"0.042 ms": milliseconds(0.042), "999 ms": milliseconds(999.4), "1 s": milliseconds(999.6), "12.3 s": milliseconds(12345), "2 min 30 s": milliseconds(150_000),
		"+0 s": offset(0), "+1:05": offset(65 * time.Second), "+26:00:01": offset(26*time.Hour + time.Second),
		"3 d": length(3 * day), "1 h 1 min": length(61 * time.Minute), "1023 B": byteSize(1023), "5 GiB": byteSize(5 << 30),
	} {
		assert.Equal(t, want, got)
	}
}
