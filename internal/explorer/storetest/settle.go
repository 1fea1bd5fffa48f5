package storetest

import (
	"cmp"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Settle turns all the rows that a store was given into those that it shows, and reports which are part of a loop.
func Settle(rows []storage.Row) (looping []bool) {
	type call struct {
		session   string
		arguments int64
	}
	equalCalls, failures := map[call]int{}, map[string]*storage.Row{}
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
			r.Outcome, r.ErrorGroup, r.Message = storage.OutcomeFailedTask, failure.ErrorGroup, failure.Message
		}
		looping = append(looping, r.ArgumentsKey != 0 && equalCalls[call{r.Session, r.ArgumentsKey}] >= storage.LoopCalls)
	}
	return looping
}

func compareFailures(a, b *storage.Row) int {
	return cmp.Or(cmp.Compare(a.ErrorGroup, b.ErrorGroup), cmp.Compare(a.Message, b.Message))
}
