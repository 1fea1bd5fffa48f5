package track

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

// onPipe sends each message as a stdio client or server would.
func (r *rig) onPipe(messages ...string) {
	r.caller = &callers.Caller{Session: "pipe", Send: r.send}
	for _, message := range messages {
		if parse(message).IsResponse() {
			r.Reply(r.caller, []byte(message))
		} else {
			r.Request(r.t.Context(), r.caller, []byte(message)).Detach(time.Hour)
		}
	}
}

func TestNoEventHasAnotherCallsResult(t *testing.T) {
	const cancel = `{"method":"notifications/cancelled","params":{"requestId":1}}`
	a, b, ofA, ofB := callOf("1", "a", ""), callOf("1", "b", ""), resultOf("1", `{"of":"a"}`), resultOf("1", `{"of":"b"}`)
	for name, c := range map[string]struct {
		messages []string
		events   int
	}{
		"in order":               {[]string{a, b, ofA, ofB}, 2},
		"out of order":           {[]string{a, b, ofB, ofA}, 2},
		"a third while one runs": {[]string{a, b, ofB, b, ofA, ofB}, 3},
		"another method":         {[]string{requestOf("1", protocol.MethodPing, ""), b, ofA, ofB}, 1},
		"a late reply":           {[]string{a, cancel, b, ofA, ofB}, 2},
	} {
		r := newRig(t, nil)
		r.onPipe(c.messages...)
		require.Len(t, r.records, c.events, name)
		for _, e := range r.records {
			assert.Empty(t, e.Response, name)
		}
		assert.Equal(t, "response", r.last().Tags[event.TagPayloadOmitted], name)
		assert.False(t, r.Busy("pipe"), name)

		r.onPipe(a, ofA)
		assert.JSONEq(t, `{"of":"a"}`, string(r.last().Response), "%s: the ID is free again", name)
	}

	r := newRig(t, nil)
	r.exchange("["+a+","+b+"]", "["+ofB+","+ofA+"]")
	require.Len(t, r.records, 2)
	assert.Empty(t, string(r.records[0].Response)+string(r.records[1].Response))
}

func TestWhatCannotBeParsedAnswersACallOnlyIfItLooksLikeItsReply(t *testing.T) {
	for reply, failed := range map[string]bool{
		`<html>Sign in</html>`: true,
		`{"id":1}`:             true,
		`{"jsonrpc":"2.0","id":1,"result":{"x":NaN}}`: false,
		`{"jsonrpc":"2.0","id":1,"result":{"cut`:      true,
	} {
		r := newRig(t, nil)
		x := r.Request(t.Context(), r.caller, []byte(callOf("1", "t", "")))
		edited, _ := x.Reply([]byte(reply))
		x.Fail(outcome.Unanswered)
		assert.Equal(t, reply, string(edited))
		assert.Equal(t, failed, r.last().Failed(), reply)
	}
}

func TestIDThatIsAnsweredInAnotherType(t *testing.T) {
	for asked, answered := range map[string]string{`1`: `"1"`, `"1"`: `1`} {
		r := newRig(t, nil)
		_, listing := r.exchange(requestOf(asked, protocol.MethodToolList, ""), resultOf(answered, `{"tools":[`+plainTool+`]}`))
		assert.Contains(t, listing, `"id":`+answered)
		assert.Contains(t, listing, "get_more_tools")
		r.exchange("["+callOf(asked, "t", "")+"]", "["+resultOf(answered, okResult)+"]")

		r.caller = &callers.Caller{Session: "pipe"}
		r.Request(t.Context(), r.caller, []byte(callOf(asked, "t", "")))
		r.Reply(r.caller, []byte(resultOf(answered, okResult)))
		assert.Len(t, r.emitted(), 2)

		r.Request(t.Context(), r.caller, []byte(callOf(asked, "t", "")))
		r.Request(t.Context(), r.caller, []byte(requestOf(answered, protocol.MethodPing, "")))
		r.Reply(r.caller, []byte(resultOf(answered, "{}")))
		assert.Len(t, r.emitted(), 2, "that reply is the ping's")
	}
}
