// Package retries finds the calls that try a failed one again, and the changes of arguments that made them work.
package retries

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/diff"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// Recovery tells what the retries of a group's latest failures did.
type Recovery struct {
	// Sampled counts the failures that were looked at. After Recovered of them a retry worked, and after Unchanged of
	// those it did so with the same arguments.
	Sampled   int `json:"sampled"`
	Recovered int `json:"recovered"`
	Unchanged int `json:"unchanged"`
	// Fixes are the changes of arguments that worked, the most frequent first, at most three.
	Fixes []Fix `json:"fixes"`
}

// Fix is a set of arguments whose change made a failed call work, with the latest example.
type Fix struct {
	Count    int           `json:"count"`
	Changes  []diff.Change `json:"changes"`
	Session  string        `json:"session_id"`
	FailedID string        `json:"failed_event_id"`
	WorkedID string        `json:"worked_event_id"`
}

const (
	// window is how long after a failure the next call can be its retry. An agent answers an error within its turn.
	window = 5 * time.Minute
	// clockStep is the rounding of the SDKs' times and durations.
	clockStep = time.Millisecond
	// maxParallelFailures bounds the failures that one call is compared with.
	maxParallelFailures = 5
	// recoverySample is how many of a group's latest failures are followed to see what worked next.
	recoverySample = 20
	// maxRetries is how many retries in a row are followed from one failure.
	maxRetries = 5
	maxFixes   = 3
	// maxOutcomes bounds the outcomes of tasks that are read at once.
	maxOutcomes = 4000
)

// Candidates returns, by a call's ID, the failures that it may be a retry of: those of its tool, agent and session that
// ended shortly before it began, and that no other call has followed. It takes rows oldest first.
func Candidates(rows []storage.Row) map[string][]*storage.Row {
	type caller struct {
		storage.ToolName
		session, agent string
	}
	candidates, open := map[string][]*storage.Row{}, map[caller][]*storage.Row{}
	for i := range rows {
		next := &rows[i]
		if next.Class != storage.ClassCall {
			continue
		}
		who := caller{next.ToolName(), next.Session, next.Agent}
		var stillOpen []*storage.Row
		for _, failure := range open[who] {
			wait := next.Time.Sub(failure.Time) - failure.Duration()
			parallel := wait < -clockStep || !next.Time.After(failure.Time)
			if !parallel && wait <= window {
				candidates[next.ID] = append(candidates[next.ID], failure)
			}
			if parallel || askedForInput(next) {
				stillOpen = append(stillOpen, failure)
			}
		}
		if next.Failed() {
			stillOpen = append(stillOpen, next)
		}
		open[who] = stillOpen[max(len(stillOpen)-maxParallelFailures, 0):]
	}
	return candidates
}

// askedForInput reports whether a call is a round that its next round takes up.
func askedForInput(r *storage.Row) bool { return r.Round == "input_required" }

// Worked reports whether a call has ended well. taskOutcome is that of the task which it created, or nil.
func Worked(r, taskOutcome *storage.Row) bool {
	return !r.Failed() && !askedForInput(r) &&
		(r.Task != storage.TaskCreated || taskOutcome != nil && taskOutcome.Task == storage.TaskCompleted)
}

// Retried returns the candidate that a call is most like, and how their arguments differ. It returns nil if the call
// is about something else than any of them.
func Retried(
	call *storage.Event, candidates []*storage.Row, events map[string]*storage.Event,
) (failure *storage.Row, changes []diff.Change) {
	for _, candidate := range candidates {
		differences, _ := argumentChanges(events[candidate.ID], call)
		if !slices.ContainsFunc(differences, changesSubject) && (failure == nil || len(differences) <= len(changes)) {
			failure, changes = candidate, differences
		}
	}
	return failure, changes
}

func changesSubject(c diff.Change) bool {
	path := c.Argument()
	return findings.ChangesSubject(path[strings.LastIndexByte(path, '.')+1:], c.Before, c.After)
}

// argumentChanges returns how the arguments of two calls differ, if both are known.
func argumentChanges(before, after *storage.Event) (changes []diff.Change, known bool) {
	if before == nil || after == nil || before.Arguments == nil || after.Arguments == nil {
		return nil, false
	}
	return diff.Redacted(before.Arguments, after.Arguments), true
}

// RecoveryOf returns the latest of a tool's failures, and what their retries did that worked.
func RecoveryOf(ctx context.Context, q query.Reader, tool storage.ToolName, failures storage.Selection) ([]storage.Row, *Recovery, error) {
	latest, err := q.Store.Rows(ctx, storage.RowQuery{Selection: failures, Limit: recoverySample})
	if err != nil {
		return nil, nil, err
	}
	examples := slices.Clone(latest[:min(len(latest), query.MaxExamples)])
	failed := slices.DeleteFunc(latest, func(r storage.Row) bool { return r.Session == "" })
	if len(failed) == 0 {
		return examples, nil, nil
	}
	theirs := query.Filter{From: failed[len(failed)-1].Time}.ForTool(tool).Calls().
		With(storage.BySession, query.Distinct(failed, func(r *storage.Row) string { return r.Session })...)
	calls, err := q.Store.Rows(ctx, storage.RowQuery{Selection: theirs, OldestFirst: true, Limit: query.MaxLimit})
	if err != nil {
		return nil, nil, err
	}
	// If the list is cut, nothing is known of the failures beyond its end.
	if len(calls) == query.MaxLimit {
		failed = slices.DeleteFunc(failed, func(r storage.Row) bool { return !r.Time.Before(calls[query.MaxLimit-1].Time) })
	}
	recovery, err := followRetries(ctx, q, failed, calls)
	return examples, recovery, err
}

// followRetries takes some failures, and the calls of their tool in their sessions, oldest first.
func followRetries(ctx context.Context, q query.Reader, failed, calls []storage.Row) (*Recovery, error) {
	candidates, next := Candidates(calls), map[string]*storage.Row{}
	for i := range calls {
		// Of a retry's rounds, the last tells how it went.
		for _, failure := range candidates[calls[i].ID] {
			next[failure.ID] = &calls[i]
		}
	}
	chains := make([][]*storage.Row, len(failed))
	var needed []storage.Row
	var tasks []string
	for i := range failed {
		for r := next[failed[i].ID]; r != nil && len(chains[i]) < maxRetries; r = next[r.ID] {
			chains[i], needed = append(chains[i], r), append(needed, *r)
			for _, candidate := range candidates[r.ID] {
				needed = append(needed, *candidate)
			}
			if r.CreatesTask() {
				tasks = append(tasks, r.CallID)
			}
		}
	}
	events, err := q.WholeByID(ctx, needed)
	if err != nil {
		return nil, err
	}
	outcomes, err := TaskOutcomes(ctx, q, tasks)
	if err != nil {
		return nil, err
	}

	recovery := &Recovery{Sampled: len(failed), Fixes: []Fix{}}
	for i, chain := range chains {
		previous := &failed[i]
		for _, r := range chain {
			if failure, _ := Retried(events[r.ID], candidates[r.ID], events); failure == nil || failure.ID != previous.ID {
				break
			}
			if Worked(r, outcomes[r.CallID]) {
				recovery.add(&failed[i], r, events)
			}
			previous = r
		}
	}
	slices.SortStableFunc(recovery.Fixes, func(a, b Fix) int { return cmp.Compare(b.Count, a.Count) })
	recovery.Fixes = recovery.Fixes[:min(len(recovery.Fixes), maxFixes)]
	return recovery, nil
}

func (r *Recovery) add(failed, worked *storage.Row, events map[string]*storage.Event) {
	r.Recovered++
	changes, known := argumentChanges(events[failed.ID], events[worked.ID])
	fix := Fix{Count: 1, Changes: changes, Session: failed.Session, FailedID: failed.ID, WorkedID: worked.ID}
	switch i := slices.IndexFunc(r.Fixes, func(other Fix) bool { return other.Paths() == fix.Paths() }); {
	case !known || len(changes) > 0 && changes[0].Masked:
	case len(changes) == 0:
		r.Unchanged++
	case i >= 0:
		r.Fixes[i].Count++
	default:
		r.Fixes = append(r.Fixes, fix)
	}
}

// Arguments are the paths of those that are known to have changed.
func (f Fix) Arguments() []string {
	return query.Distinct(f.Changes, func(c *diff.Change) string { return c.Argument() })
}

// Paths returns the Arguments as one text.
func (f Fix) Paths() string { return strings.Join(f.Arguments(), ", ") }

// TaskOutcomes returns how each task ended. Of the outcomes that several replicas sent, it takes the one that knew most.
func TaskOutcomes(ctx context.Context, q query.Reader, callIDs []string) (map[string]*storage.Row, error) {
	if len(callIDs) == 0 {
		return nil, nil
	}
	s := query.Filter{Class: string(storage.ClassTaskOutcome)}.Selection()
	s.CallIDs = callIDs
	rows, err := q.Store.Rows(ctx, storage.RowQuery{Selection: s, OldestFirst: true, Limit: maxOutcomes})
	knowledge := func(r *storage.Row) (n int) {
		for _, known := range []bool{r.Task == storage.TaskFailed, r.Message != "", r.Tool != "", r.DurationMS != nil} {
			if n *= 2; known {
				n++
			}
		}
		return n
	}
	outcomes := map[string]*storage.Row{}
	for i := range rows {
		if r := &rows[i]; outcomes[r.CallID] == nil || knowledge(r) > knowledge(outcomes[r.CallID]) {
			outcomes[r.CallID] = r
		}
	}
	return outcomes, err
}
