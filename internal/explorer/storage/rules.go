package storage

import "cmp"

// These are the rules by which one row changes how another is seen. A store applies them in its own way, as rows
// arrive or as it reads them, and package storetest holds it to Settle.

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

// Settle turns all the rows that a store was given into those that it shows, and reports which are part of a loop.
func Settle(rows []Row) (looping []bool) {
	type call struct {
		session   string
		arguments int64
	}
	equalCalls, failures := map[call]int{}, map[string]*Row{}
	for i := range rows {
		r := &rows[i]
		equalCalls[call{r.Session, r.ArgumentsKey}]++
		// Several replicas may report one failure. The choice among them must not depend on their order.
		if old := failures[r.CallID]; r.FailsTask() && (old == nil || compareFailures(r, old) > 0) {
			failures[r.CallID] = r
		}
	}
	for i := range rows {
		r := &rows[i]
		if failure := failures[r.CallID]; failure != nil && r.CreatesTask() {
			r.Outcome, r.ErrorGroup, r.Message = OutcomeFailedTask, failure.ErrorGroup, failure.Message
		}
		looping = append(looping, r.ArgumentsKey != 0 && equalCalls[call{r.Session, r.ArgumentsKey}] >= LoopCalls)
	}
	return looping
}

func compareFailures(a, b *Row) int {
	return cmp.Or(cmp.Compare(a.ErrorGroup, b.ErrorGroup), cmp.Compare(a.Message, b.Message))
}
