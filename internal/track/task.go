package track

import (
	"cmp"
	"strconv"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

// A tool call may return a task, whose outcome later messages show. There are two forms:
// https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/tasks
// and, since 2026-07-28, https://modelcontextprotocol.io/extensions/tasks/overview.

func isTaskMethod(method string) bool {
	return method == protocol.MethodTaskGet || method == protocol.MethodTaskResult ||
		method == protocol.MethodTaskCancel || method == protocol.MethodTaskList
}

// watchTasks reads the reply to a request about tasks.
func (c *call) watchTasks(reply jsonrpc.Message) {
	t := c.tracker
	switch c.Method {
	case protocol.MethodTaskGet, protocol.MethodTaskCancel:
		if end, ok := outcome.ReadTaskEnd(reply.Result()); ok {
			t.taskEnded(c, end)
		}
	case protocol.MethodTaskList:
		// Of the others, most have ended long ago.
		for _, task := range reply.Result().Objects("tasks") {
			if end, ok := outcome.ReadTaskEnd(task); ok && t.tasks.IsRunning(t.taskCallID(c.caller, end.TaskID)) {
				t.taskEnded(c, end)
			}
		}
	case protocol.MethodTaskResult:
		// An error that blames the caller is about this request, such as one for a task that does not exist.
		code, err := strconv.Atoi(string(reply.ErrorObject().Get("code")))
		if id := c.Params.String("taskId"); id != "" && c.accepted.Load() && (err != nil || event.ErrorTypeOf(strconv.Itoa(code)) != "") {
			t.taskEnded(c, outcome.TaskEnd{TaskID: id, Status: event.TaskCompleted, Reply: reply, SeenAt: time.Now()})
		}
	}
}

// taskNotified reads a notification of a task's state.
func (t *Tracker) taskNotified(caller *callers.Caller, meta rawjson.Object, message jsonrpc.Message) {
	end, ok := outcome.ReadTaskEnd(message.Params())
	if !ok || !t.opts.Records(protocol.MethodToolCall) {
		return
	}
	witness := &call{Request: outcome.ReadRequest(caller, jsonrpc.Message{}, protocol.MethodTaskResult), tracker: t, caller: caller}
	witness.Meta, end.Pushed = meta, true
	witness.accepted.Store(true)
	t.taskEnded(witness, end)
}

// taskEnded takes a message that shows a task's end. witness is the request to which it is the reply.
func (t *Tracker) taskEnded(witness *call, end outcome.TaskEnd) {
	end.Witness, end.Caller = witness.outcomeOf(outcome.Ending{}), witness.caller
	end.Witness.Hooked = t.hookValuesOf(end.Witness)
	t.tasks.End(t.taskCallID(witness.caller, end.TaskID), end)
}

// emitTaskEnd emits a task's outcome. creation is nil if another replica saw that call.
func (t *Tracker) emitTaskEnd(callID string, creation *outcome.Outcome, end outcome.TaskEnd) {
	o := *cmp.Or(creation, end.Witness)
	o.Ending, o.Duration = outcome.Ending{Reply: end.Reply}, end.SeenAt.Sub(o.Started)
	if creation == nil {
		o.Started, o.Duration = cmp.Or(end.Created, o.Started), -1
	}
	// The server's own times leave out the wait for the next poll.
	if !end.Created.IsZero() && end.Updated.After(end.Created) {
		o.Duration = end.Updated.Sub(end.Created)
	}
	caller := end.Caller
	end.Witness, end.Caller = nil, nil
	o.CallID, o.Task = callID, &end
	t.emit(&o, caller)
}
