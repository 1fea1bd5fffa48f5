package agentcatredactprocessor

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func listOf(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

func wireSize(t require.TestingT, r *event.Record) int {
	body, err := r.Event.MarshalJSON()
	require.NoError(t, err)
	return len(body)
}

func TestLimits(t *testing.T) {
	rig := newRig(t, "limits: {max_string_size: 64, max_depth: 3, max_items: 2}")
	for in, want := range map[string]string{
		`[[1,2],{"a":1,"b":2}]`:                          `[[1,2],{"a":1,"b":2}]`,
		`[[{"a":1},[]]]`:                                 `[["[Object]","[Array]"]]`,
		`[[1,2,3,4], {"a":1,"b":2,"c":3}]`:               `[[1,2,"[MaxProperties ~]"], {"a":1,"b":2,"...":"[MaxProperties ~]"}]`,
		quoted(strings.Repeat("\n", 64)):                 quoted(strings.Repeat("\n", 64)),
		quoted(strings.Repeat("\n", 65)):                 quoted(strings.Repeat("\n", 61) + "..."),
		`"ab` + strings.Repeat("😀", 20) + `"`:            `"ab` + strings.Repeat("😀", 14) + `..."`,
		`"ab` + strings.Repeat(`\ud83d\ude00`, 20) + `"`: `"ab` + strings.Repeat(`\ud83d\ude00`, 14) + `..."`,
		`{"` + strings.Repeat("k", 65) + `":1}`:          `{"` + strings.Repeat("k", 61) + `...":1}`,
		strings.Repeat("9", 65):                          `"..."`,
		// The mask is longer than the address, and is not cut in two.
		quoted(strings.Repeat(" ", 55) + "a@b.co"): quoted(strings.Repeat(" ", 55) + "..."),
		// The cut makes a card's number of a longer one.
		quoted(strings.Repeat(" ", 45) + testCard + "0000"): quoted(strings.Repeat(" ", 45) + "..."),
	} {
		assert.Equal(t, want, argumentsOf(rig.pass(t, toolCall(in, ""))))
	}
}

func TestNoPartOfASecretSurvivesACut(t *testing.T) {
	rig := newRig(t, "{}")
	for before := range len(testToken) + 3 {
		r := toolCall("", textResult(strings.Repeat("x", 32768-before)+testToken+strings.Repeat(" y", 50)))
		r.UserIntent = strings.Repeat("x", 2048-before) + testToken + strings.Repeat(" y", 50)
		out := rig.pass(t, r)
		assert.Regexp(t, `^(\[redacted:secrets\][ y]*)?\.\.\.$`, strings.TrimLeft(firstText(out), "x"))
		assert.Regexp(t, `^(\[redacted:secrets\][ y]*)?\.\.\.$`, strings.TrimLeft(out.UserIntent, "x"))
	}
}

func TestLimitsOfSingleFields(t *testing.T) {
	frames := make([]string, 60)
	for i := range frames {
		frames[i] = fmt.Sprintf(`{"lineno":%d}`, i)
	}
	r := toolCall("", "")
	r.ResourceName, r.UserIntent = strings.Repeat("é", 300), strings.Repeat("é", 3000)
	r.Error = []byte(`{"message":"` + r.UserIntent + `","frames":[` + strings.Join(frames, ",") + `]}`)
	out := newRig(t, "{}").pass(t, r)
	assert.Equal(t, 255, utf8.RuneCountInString(out.ResourceName))
	assert.Equal(t, 2048, utf8.RuneCountInString(out.UserIntent))
	assert.Equal(t, `{"message":"`+out.UserIntent+`","frames":[`+strings.Join(append(frames[:25], frames[35:]...), ",")+`]}`, string(out.Error))
}

func TestLargeEventKeepsItsStructureAndArguments(t *testing.T) {
	long, short := strings.Repeat("a ", 20000), strings.Repeat("b ", 500)
	arguments := `{"query":"` + strings.Repeat("q ", 15000) + `"}`
	out := newRig(t, "{}").pass(t, toolCall(arguments, textResult(long, long, short, long, long)))
	assert.Equal(t, arguments, argumentsOf(out))
	blocks := rawjson.Objects(rawjson.Get(out.Response, "content"))
	require.Len(t, blocks, 5)
	assert.Equal(t, short, blocks[2].String("text"))
	assert.Len(t, blocks[0].String("text"), len(blocks[4].String("text")))
	assert.InDelta(t, 102400-50, wireSize(t, out), 50, "it cuts no more than it must")
}

func TestJSONInALongStringStaysValid(t *testing.T) {
	rig := newRig(t, "{}")
	rows, _ := rawjson.ParseArray([]byte(firstText(rig.pass(t, workload(t, 20)))))
	require.Len(t, rows, 101)
	assert.Equal(t, `"[redacted:email]"`, string(rawjson.Get(rows[0], "contact")))

	text := firstText(rig.pass(t, toolCall("", textResult(`{"log":"`+strings.Repeat("a ", 20000)+`","exit":1}`))))
	assert.Len(t, text, 32768)
	assert.Equal(t, "1", string(rawjson.Get([]byte(text), "exit")))
}

func TestLargeArgumentsLeaveRoomForTheOutcome(t *testing.T) {
	r := toolCall(listOf(quoted(strings.Repeat("a ", 10000)), 10), textResult("saved"))
	r.Error = []byte(`{"message":"disk full"}`)
	out := newRig(t, "{}").pass(t, r)
	assert.Equal(t, r.Response, out.Response)
	assert.Equal(t, r.Error, out.Error)
	assert.LessOrEqual(t, wireSize(t, out), 102400)
}

func TestEventsOfAnyShapeFit(t *testing.T) {
	tree := "1"
	for range 15 {
		tree = listOf(tree, 2)
	}
	for name, big := range map[string]string{
		"numbers": listOf(listOf("123456789012", 100), 100),
		"tree":    tree,
		"escapes": listOf(`"`+strings.Repeat(`\u00e9`, 2000)+strings.Repeat(" ", 2000)+`"`, 20),
		"masks":   listOf(quoted(strings.Repeat("a@b.co ", 300)), 40),
		"JSON":    listOf(quoted(listOf(`{"token":true,"properties":{"password":{}}}`, 100)), 40),
		"space":   "[" + strings.Repeat(" ", 200000) + "]",
	} {
		for _, limit := range []int{1024, 102400} {
			r := toolCall(big, `{"structuredContent":`+big+`}`)
			r.Properties, r.Extra, r.UserIntent = []byte(big), []byte(`{"more":`+big+`}`), strings.Repeat("i ", 1000)
			r.Tags = map[string]string{"a": strings.Repeat("\x01", 200)}
			out := newRig(t, fmt.Sprintf("limits: {max_event_size: %d}", limit)).pass(t, r)
			require.NotNil(t, out, name)
			assert.LessOrEqual(t, wireSize(t, out), limit, name)
			assert.NotEmpty(t, out.Parameters, name)
		}
	}
}

func TestMasksAreBounded(t *testing.T) {
	rig := newRig(t, "{limits: {max_string_size: 9999999, max_event_size: 9999999}, rules: [{mask: ['properties.*']}]}")
	out := rig.pass(t, toolCall("", textResult(strings.Repeat("a@b.co ", 16385)+"end")))
	assert.Equal(t, strings.TrimSpace(strings.Repeat("[redacted:email] ", 16384)), firstText(out))

	many := listOf(testCard, 131073)
	r := toolCall(`{"a":1}`, textResult(many))
	r.Properties, r.UserIntent = []byte(many), many
	want := toolCall(`{"a":1}`, "")
	want.UserIntent, want.Tags = "[redacted]", map[string]string{event.TagPayloadOmitted: "response"}
	assert.Equal(t, want, rig.pass(t, r))
	assert.Equal(t, map[string]int64{"too_large": 1}, rig.count(t, "dropped_fields"))
}

func TestEventThatCannotFitIsDropped(t *testing.T) {
	rig, r := newRig(t, "{}"), toolCall("", "")
	r.ProjectID = strings.Repeat("p", 102400)
	assert.Nil(t, rig.pass(t, r))
	assert.Equal(t, map[string]int64{"too_large": 1}, rig.count(t, "dropped_events"))
}
