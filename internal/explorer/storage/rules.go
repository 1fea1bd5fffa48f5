package storage

// These are the rules by which one row changes how another is seen. A store applies them in its own way, as rows
// arrive or as it reads them, and storetest.Settle is their plainest form.

// LoopCalls is the number of equal calls in a session that makes a loop.
const LoopCalls = 3

// CreatesTask reports whether the row is a call that takes on the failure of the task with its CallID.
func (r *Row) CreatesTask() bool {
	return r.CallID != "" && r.Class == ClassCall && r.Task == TaskCreated && r.Outcome == OutcomeOK
}

// FailsTask reports whether the row says that the task with its CallID failed.
func (r *Row) FailsTask() bool {
	return r.CallID != "" && r.Class == ClassTaskOutcome && r.Task == TaskFailed
}
