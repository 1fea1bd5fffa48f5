package track

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

const (
	taskID     = `"taskId":"786512e2-9e0d-44bd-8f29-789f320fe840"`
	taskTimes  = `"createdAt":"2026-01-01T10:00:00Z","lastUpdatedAt":"2026-01-01T10:00:07.5Z"`
	badResult  = `{"content":[{"type":"text","text":"disk full"}],"isError":true}`
	taskFailed = `{"code":-32603,"message":"disk full"}`
)

func (r *rig) createTask(modern bool) *event.Record {
	params, result := `"task":{}`, `{"task":{`+taskID+`,"status":"working"}}`
	if modern {
		params, result = modernMeta, `{"resultType":"task",`+taskID+`,"status":"working","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"s"}}}`
	}
	_, answered := r.exchange(requestOf("1", protocol.MethodToolCall, `"name":"t","arguments":{"session_id":"start","context":"why","user":"dana"},`+params), resultOf("1", result))
	assert.Equal(r.t, resultOf("1", result), answered)
	return r.last()
}

// see plays a message about the task, as the reply to method or as a notification.
func (r *rig) see(method, message string) {
	if method == protocol.MethodTaskStatus || method == protocol.MethodTasks {
		r.Reply(r.caller, fmt.Appendf(nil, `{"method":%q,"params":%s}`, method, message))
		return
	}
	reply := `{"id":2,"result":` + message + `}`
	if parse(message).Has("code") {
		reply = `{"id":2,"error":` + message + `}`
	}
	_, answered := r.exchange(requestOf("2", method, taskID), reply)
	assert.Equal(r.t, reply, answered)
}

func state(status, members string) string {
	return `{` + taskID + `,"status":"` + status + `",` + taskTimes + members + `}`
}

func TestTaskOutcomes(t *testing.T) {
	const byServer, byOurClock = 7500 * time.Millisecond, 9 * time.Second
	for name, c := range map[string]struct {
		modern          bool
		messages        []string
		status, message string
		duration        time.Duration
	}{
		"poll and result":          {false, []string{protocol.MethodTaskGet, state("completed", ""), protocol.MethodTaskResult, okResult}, "completed", "", byServer},
		"result alone":             {false, []string{protocol.MethodTaskResult, okResult}, "completed", "", byOurClock},
		"result with isError":      {false, []string{protocol.MethodTaskGet, state("completed", ""), protocol.MethodTaskResult, badResult}, "failed", "disk full", byServer},
		"error of the result":      {false, []string{protocol.MethodTaskStatus, state("failed", ""), protocol.MethodTaskResult, taskFailed}, "failed", "disk full", byServer},
		"poll that nobody follows": {false, []string{protocol.MethodTaskGet, state("failed", `,"statusMessage":"disk full"`)}, "failed", "disk full", byServer},
		"cancelled":                {false, []string{protocol.MethodTaskCancel, state("cancelled", "")}, "cancelled", "The task was cancelled", byServer},
		"in a list":                {false, []string{protocol.MethodTaskList, `{"tasks":[{"taskId":"old","status":"failed"},` + state("failed", "") + `]}`}, "failed", "The task failed", byServer},
		"modern poll":              {true, []string{protocol.MethodTaskGet, state("completed", `,"result":`+okResult)}, "completed", "", byServer},
		"modern isError":           {true, []string{protocol.MethodTaskGet, state("completed", `,"result":`+badResult)}, "failed", "disk full", byServer},
		"modern notification":      {true, []string{protocol.MethodTasks, state("failed", `,"error":`+taskFailed)}, "failed", "disk full", byServer},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				configure := func(o *options.Options) { o.Identify.UserID = sources(t, "argument:user") }
				a, b := newRig(t, configure, plainTool), newRig(t, configure, plainTool)
				created := a.createTask(c.modern)
				assert.Equal(t, []string{"mcp:tools/call", "created"}, []string{created.EventType, created.Tags[event.TagTask]})
				time.Sleep(byOurClock)
				for _, replica := range []*rig{a, b} {
					replica.see(protocol.MethodTaskGet, state("working", ""))
					replica.see(protocol.MethodTaskResult, `{"code":-32602,"message":"Not your task"}`)
				}
				for range 2 {
					for i := 0; i < len(c.messages); i += 2 {
						a.see(c.messages[i], c.messages[i+1])
						b.see(c.messages[i], c.messages[i+1])
					}
					time.Sleep(time.Minute)
				}

				require.Len(t, a.emitted(), 2)
				e := a.last()
				assert.Equal(t,
					[]string{"mcp:tasks/result", "t", "why", "dana", created.SessionID, created.CallID, c.status},
					[]string{e.EventType, e.ResourceName, e.UserIntent, e.IdentifyActorGivenID, e.SessionID, e.CallID, e.Tags[event.TagTask]})
				assert.Equal(t, c.duration, *e.Duration)
				assert.Equal(t, created.Timestamp, e.Timestamp)
				if assert.Equal(t, c.message != "", e.Failed()); e.Failed() {
					assert.Equal(t, c.message, e.ErrorData().Message)
				} else {
					assert.JSONEq(t, okResult, string(e.Response))
				}

				if c.messages[0] == protocol.MethodTaskList {
					assert.Empty(t, b.emitted())
					return
				}
				require.Len(t, b.emitted(), 1)
				other := b.last()
				assert.Equal(t, []string{e.ID, e.CallID, c.status, string(e.Error)}, []string{other.ID, other.CallID, other.Tags[event.TagTask], string(other.Error)})
				assert.Empty(t, other.Response, "no rule for the tool could apply to it")
				assert.Equal(t, c.duration == byServer, other.Duration != nil)
			})
		})
	}
}

func TestNotificationThatOvertakesTheTask(t *testing.T) {
	r := newRig(t, nil, plainTool)
	r.see(protocol.MethodTasks, state("completed", `,"result":`+okResult))
	created := r.createTask(true)
	r.Close()
	require.Len(t, r.emitted(), 2)
	assert.Equal(t, []string{"t", created.SessionID}, []string{r.last().ResourceName, r.last().SessionID})
}

func TestTasksThatAreNumberedInEachSessionStayApart(t *testing.T) {
	r := newRig(t, nil)
	assert.NotEqual(t, r.taskCallID(&callers.Caller{Session: "a"}, "1"), r.taskCallID(&callers.Caller{Session: "b"}, "1"))
}
