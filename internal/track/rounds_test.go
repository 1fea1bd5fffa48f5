package track

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

const startArguments = `"session_id":"start","context":"why"`

// playRounds plays a call whose rounds each reach another replica, and returns their one call ID and session.
func playRounds(t *testing.T, configure func(*options.Options), arguments, token string) (callID, session string) {
	var answered string
	for i, round := range [][2]string{
		{``, `{"resultType":"input_required","requestState":"one"}`},
		{`"requestState":"one",`, `{"resultType":"input_required","inputRequests":{}}`},
		{`"inputResponses":{"sure":{}},`, okResult},
	} {
		replica := newRig(t, configure, plainTool)
		replica.caller.Header = http.Header{"Authorization": {"Bearer " + token}}
		id := fmt.Sprint(i)
		var forwarded string
		forwarded, answered = replica.exchange(requestOf(id, protocol.MethodToolCall, round[0]+`"name":"t","arguments":{`+arguments+`}`), resultOf(id, round[1]))
		assert.Contains(t, forwarded, round[0])
		if round[1] != okResult {
			assert.Equal(t, resultOf(id, round[1]), answered)
		}
		if i == 0 {
			callID, session = replica.last().CallID, replica.last().SessionID
		}
		assert.Equal(t, []string{callID, session}, []string{replica.last().CallID, replica.last().SessionID})
	}
	require.NotEmpty(t, callID)
	require.NotEmpty(t, session)
	if arguments == startArguments {
		assert.Contains(t, answered, "session_id: "+session, "the agent is told the session of all rounds")
	}
	return callID, session
}

func TestRoundsShareAnIDAndASessionOnAnyReplica(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range [][2]string{{startArguments, "a"}, {startArguments, "b"}, {startArguments + `,"n":1`, "a"}, {supplied, "a"}} {
		callID, session := playRounds(t, nil, c[0], c[1])
		seen[callID], seen[session] = true, true
	}
	assert.Len(t, seen, 8)
	playRounds(t, func(o *options.Options) { o.ResolveSessionID = sources(t, "header:X-Absent") }, ``, "a")
}

func TestCallsThatAreNoRoundsShareNothing(t *testing.T) {
	for _, members := range []string{``, `,"requestState":"","inputResponses":{}`, `,"requestState":null,"inputResponses":null`} {
		r := newRig(t, nil, plainTool)
		for range 2 {
			r.exchange(requestOf("1", protocol.MethodToolCall, `"name":"t","arguments":{`+startArguments+`}`+members), resultOf("1", okResult))
			assert.Empty(t, r.last().CallID, members)
		}
		assert.NotEqual(t, r.emitted()[0].SessionID, r.last().SessionID, members)
	}

	r := newRig(t, func(o *options.Options) { o.ResolveSessionID = sources(t, "header:X-Absent") })
	for range 2 {
		r.call("t", "", `{"resultType":"task","taskId":"1"}`)
	}
	assert.NotEqual(t, r.emitted()[0].SessionID, r.last().SessionID, "each run of a server may number its tasks anew")
}
