package storage

import (
	"cmp"
	"slices"
)

// These are the rules by which one row changes how another is seen. SQLite's store applies them as rows arrive.
// ClickHouse cannot change a row, so it joins the rows that CreatesTask and FailsTask pick as it reads them.

// LoopCalls is the number of equal calls in a session that makes a loop.
const LoopCalls = 3

// CreatesTask reports whether the row is a call that takes on the failure of the task with its CallID.
func (r *Row) CreatesTask() bool {
	return r.CallID != "" && r.Class == ClassCall && r.Task == TaskCreated && (r.Outcome == OutcomeOK || r.Outcome == OutcomeFailedTask)
}

// FailsTask reports whether the row says that the task with its CallID failed.
func (r *Row) FailsTask() bool {
	return r.CallID != "" && r.Class == ClassTaskOutcome && r.Task == TaskFailed
}

// SettleTask gives the creation of a task its failure, or takes that away if no row reports one any more.
// It takes the rows of one CallID, and returns those that it changed.
func SettleTask(rows []*Row) (changed []*Row) {
	outcome, group, message := OutcomeOK, "", ""
	if failures := slices.DeleteFunc(slices.Clone(rows), func(r *Row) bool { return !r.FailsTask() }); len(failures) > 0 {
		// Several replicas may report one failure. The choice among them must not depend on their order.
		failure := slices.MaxFunc(failures, func(a, b *Row) int {
			return cmp.Or(cmp.Compare(a.ErrorGroup, b.ErrorGroup), cmp.Compare(a.Message, b.Message))
		})
		outcome, group, message = OutcomeFailedTask, failure.ErrorGroup, failure.Message
	}
	for _, r := range rows {
		if r.CreatesTask() && (r.Outcome != outcome || r.ErrorGroup != group || r.Message != message) {
			r.Outcome, r.ErrorGroup, r.Message = outcome, group, message
			changed = append(changed, r)
		}
	}
	return changed
}
