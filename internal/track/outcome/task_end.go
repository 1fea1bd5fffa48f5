package outcome

import (
	"cmp"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// maxStatusMessage bounds a failed task's message.
const maxStatusMessage = 4096

// CreatedTask returns the task that a tool call's result announces, or the zero Object.
func (r *Request) CreatedTask(result rawjson.Object) (task rawjson.Object) {
	switch {
	case r.Method != protocol.MethodToolCall:
	case result.String("resultType") == protocol.ResultTask:
		task = result
	case r.Params.Has("task"):
		task = result.Object("task")
	}
	if task.String("taskId") == "" {
		return rawjson.Object{}
	}
	return task
}

// TaskEnd is a message that shows how a task ended.
type TaskEnd struct {
	TaskID, Status string
	// Reply has the task's result or error, if the message has it.
	Reply         jsonrpc.Message
	statusMessage string
	// Created and updated are by the server's clock, and zero if it did not say.
	Created, Updated time.Time
	SeenAt           time.Time
	// Pushed is set for a notification.
	Pushed bool
	// Witness is the request that saw the end, and caller its sender.
	Witness *Outcome
	Caller  *callers.Caller
}

// ReadTaskEnd reads a task's state, and reports whether that is final.
func ReadTaskEnd(task rawjson.Object) (TaskEnd, bool) {
	end := TaskEnd{TaskID: task.String("taskId"), Status: task.String("status"), Reply: jsonrpc.Message{Object: task}, SeenAt: time.Now()}
	end.statusMessage = runes.Cut(task.String("statusMessage"), maxStatusMessage)
	end.Created, _ = time.Parse(time.RFC3339Nano, task.String("createdAt"))
	end.Updated, _ = time.Parse(time.RFC3339Nano, task.String("lastUpdatedAt"))
	return end, end.TaskID != "" && (end.Status == event.TaskCompleted || end.Status == event.TaskFailed || end.Status == event.TaskCancelled)
}

// whole reports whether no later message could say more. In 2025-11-25, only tasks/result has the result or error.
func (end *TaskEnd) whole() bool {
	return end.Status == event.TaskCancelled || rawjson.Present(end.Reply.Get("result")) || rawjson.Present(end.Reply.Get("error"))
}

// complete adds what an earlier message said.
func (end *TaskEnd) complete(earlier *TaskEnd) {
	if !end.whole() {
		end.Reply = earlier.Reply
	}
	end.Status, end.SeenAt, end.statusMessage = earlier.Status, earlier.SeenAt, cmp.Or(earlier.statusMessage, end.statusMessage)
	end.Created, end.Updated = cmp.Or(earlier.Created, end.Created), cmp.Or(earlier.Updated, end.Updated)
}

// setTaskEnd turns the record of the call that created a task, or that saw it end, into the record of its outcome.
func (o *Outcome) setTaskEnd(r *event.Record) {
	end := o.Task
	// Replicas that see the same outcome give it the same ID, so that it is stored once.
	key := o.CallID
	if len(end.TaskID) < MinUniqueTaskID && o.Modern() {
		key += end.Created.String()
	}
	r.ID = agentcat.DeriveID(agentcat.PrefixEvent, key, "")
	r.EventType, r.Method = "mcp:"+protocol.MethodTaskResult, protocol.MethodTaskResult
	r.Parameters, r.InputTokens, r.OutputTokens, r.RequestID = nil, nil, nil, ""
	if o.Duration < 0 {
		r.Duration = nil
	}
	if o.Method != protocol.MethodToolCall {
		// Without the tool's name, no rule that masks this tool's results would apply.
		r.Response = nil
	}

	status := end.Status
	switch {
	case status == event.TaskCancelled:
		r.SetError(agentcat.ErrorData{Message: cmp.Or(end.statusMessage, "The task was cancelled"), Type: Cancelled.Type})
		r.ErrorType = Cancelled.Type
	case r.Failed():
		status = event.TaskFailed
	case status == event.TaskFailed:
		r.SetError(agentcat.ErrorData{Message: cmp.Or(end.statusMessage, "The task failed"), Type: errorTaskFailed})
		r.ErrorType = errorTaskFailed
	}
	r.Tags[event.TagTask] = status
	delete(r.Tags, event.TagMRTR)
	delete(r.Tags, event.TagHeaderMismatch)
	delete(r.Tags, event.TagPayloadOmitted)
}

const errorTaskFailed = "task_failed"

func (end *TaskEnd) size() int { return end.Witness.Size() + len(end.Reply.Raw) }

// MinUniqueTaskID is the length below which a task's ID is taken for a counter, which each session and each run begins anew.
const MinUniqueTaskID = 16
