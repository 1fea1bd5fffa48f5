package outcome

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
)

const (
	// Past either limit the oldest task is forgotten. Its outcome is then like one that another replica sees.
	maxTasks     = 50_000
	maxTaskBytes = 32 << 20
	// maxTaskPayload is the largest request that is kept for its task's outcome, whose sources may name an argument.
	maxTaskPayload = 16 << 10

	// taskEndGrace is how long the word of a task's end waits for the rest: the result, or the reply that announces the task.
	taskEndGrace    = 2 * time.Second
	maxPendingBytes = 8 << 20
)

// TaskTable remembers tasks by their call ID, and reports the end of each once.
type TaskTable struct {
	report func(callID string, creation *Outcome, end TaskEnd)

	mu sync.Mutex
	// tasks has the call that created a task, and nil once the task has ended.
	tasks        *simplelru.LRU[string, *Outcome]
	bytes        int
	pending      map[string]pendingEnd
	pendingBytes int
}

type pendingEnd struct {
	TaskEnd
	timer *time.Timer
}

// NewTaskTable returns an empty table. The creation that report gets is nil if another replica saw that call.
func NewTaskTable(report func(callID string, creation *Outcome, end TaskEnd)) *TaskTable {
	table := &TaskTable{report: report, pending: map[string]pendingEnd{}}
	table.tasks, _ = simplelru.NewLRU(maxTasks, func(_ string, creation *Outcome) { // fails only for a size below 1
		if creation != nil {
			table.bytes -= creation.Size()
		}
	})
	return table
}

// Create keeps a copy of the call that created a task.
func (table *TaskTable) Create(creation Outcome) {
	creation.Reply = jsonrpc.Message{}
	if len(creation.Message.Raw) > maxTaskPayload {
		creation.DropPayload()
	} else {
		creation.copyPayload()
	}
	table.mu.Lock()
	defer table.mu.Unlock()
	table.tasks.Remove(creation.CallID)
	table.tasks.Add(creation.CallID, &creation)
	for table.bytes += creation.Size(); table.bytes > maxTaskBytes; {
		table.tasks.RemoveOldest()
	}
}

// IsRunning reports whether we saw the task created, and not yet ended.
func (table *TaskTable) IsRunning(callID string) bool {
	table.mu.Lock()
	defer table.mu.Unlock()
	creation, _ := table.tasks.Peek(callID)
	return creation != nil
}

// End takes a message that shows a task's end.
func (table *TaskTable) End(callID string, end TaskEnd) {
	table.mu.Lock()
	creation, known := table.tasks.Peek(callID)
	if known && creation == nil {
		table.mu.Unlock()
		return
	}
	earlier, waited := table.pending[callID]
	if waited {
		end.complete(&earlier.TaskEnd)
		table.pendingBytes -= earlier.size()
	} else {
		earlier.timer = time.AfterFunc(taskEndGrace, func() { table.release(callID) })
	}
	table.pending[callID] = pendingEnd{end, earlier.timer}
	table.pendingBytes += end.size()
	// A quick task's notification may overtake the reply that announces the task.
	ready := end.whole() && (known || !end.Pushed) || table.pendingBytes > maxPendingBytes
	table.mu.Unlock()
	if ready {
		table.release(callID)
	}
}

// release reports the end of a task, if one is pending.
func (table *TaskTable) release(callID string) {
	table.mu.Lock()
	end, pending := table.pending[callID]
	creation, _ := table.tasks.Peek(callID)
	if pending {
		end.timer.Stop()
		delete(table.pending, callID)
		table.pendingBytes -= end.size()
		table.tasks.Remove(callID)
		table.tasks.Add(callID, nil)
	}
	table.mu.Unlock()
	if pending {
		table.report(callID, creation, end.TaskEnd)
	}
}

// ReleaseAll reports every end that still waits for its rest.
func (table *TaskTable) ReleaseAll() {
	table.mu.Lock()
	callIDs := slices.Collect(maps.Keys(table.pending))
	table.mu.Unlock()
	for _, callID := range callIDs {
		table.release(callID)
	}
}
