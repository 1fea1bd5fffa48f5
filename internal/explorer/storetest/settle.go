package storetest

import (
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Settle turns all the rows that a store was given into those that it shows, and reports which are part of a loop.
func Settle(rows []storage.Row) (looping []bool) {
	type call struct {
		session   string
		arguments int64
	}
	equalCalls, byCallID := map[call]int{}, map[string][]*storage.Row{}
	for i := range rows {
		r := &rows[i]
		equalCalls[call{r.Session, r.ArgumentsKey}]++
		byCallID[r.CallID] = append(byCallID[r.CallID], r)
	}
	for _, ofCall := range byCallID {
		storage.SettleTask(ofCall)
	}
	for _, r := range rows {
		looping = append(looping, r.ArgumentsKey != 0 && equalCalls[call{r.Session, r.ArgumentsKey}] >= storage.LoopCalls)
	}
	return looping
}
