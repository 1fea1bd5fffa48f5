package explorer

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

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
	Count    int      `json:"count"`
	Changes  []Change `json:"changes"`
	Session  string   `json:"session_id"`
	FailedID string   `json:"failed_event_id"`
	WorkedID string   `json:"worked_event_id"`
}

const (
	// recoverySample is how many of a group's latest failures are followed to see what worked next.
	recoverySample = 20
	// maxRetries is how many retries in a row are followed from one failure.
	maxRetries = 5
	maxFixes   = 3
)

// retryCandidates returns, by a call's ID, the failures that it may be a retry of. It takes rows oldest first.
func retryCandidates(rows []Row) map[string][]*Row {
	type caller struct {
		ToolName
		session, agent string
	}
	calls := map[caller][]*Row{}
	for i := range rows {
		if r := &rows[i]; r.Class == ClassCall {
			who := caller{r.toolName(), r.Session, r.Agent}
			calls[who] = append(calls[who], r)
		}
	}
	candidates := map[string][]*Row{}
	for _, theirs := range calls {
		attempts := make([]findings.Attempt, len(theirs))
		for i, r := range theirs {
			attempts[i] = findings.Attempt{Start: r.Time, Failed: r.Failed(), AskedForInput: r.askedForInput()}
			if r.DurationMS != nil {
				attempts[i].Duration = time.Duration(*r.DurationMS * float64(time.Millisecond))
			}
		}
		for i, failures := range findings.RetryCandidates(attempts) {
			for _, f := range failures {
				candidates[theirs[i].ID] = append(candidates[theirs[i].ID], theirs[f])
			}
		}
	}
	return candidates
}

func (r *Row) askedForInput() bool { return r.Round == "input_required" }

// worked reports whether a call has ended well. taskOutcome is that of the task which it created, or nil.
func (r *Row) worked(taskOutcome *Row) bool {
	return !r.Failed() && !r.askedForInput() && (r.Task != TaskCreated || taskOutcome != nil && taskOutcome.Task == TaskCompleted)
}

// retried returns the candidate that a call is most like, and how their arguments differ. It returns nil if the call
// is about something else than any of them.
func retried(call *Event, candidates []*Row, events map[string]*Event) (failure *Row, changes []Change) {
	for _, candidate := range candidates {
		differences, _ := argumentChanges(events[candidate.ID], call)
		if !slices.ContainsFunc(differences, changesSubject) && (failure == nil || len(differences) <= len(changes)) {
			failure, changes = candidate, differences
		}
	}
	return failure, changes
}

func changesSubject(c Change) bool {
	path := c.argument()
	return findings.ChangesSubject(path[strings.LastIndexByte(path, '.')+1:], c.Before, c.After)
}

// argumentChanges returns how the arguments of two calls differ, if both are known.
func argumentChanges(before, after *Event) (changes []Change, known bool) {
	if before == nil || after == nil || before.Arguments == nil || after.Arguments == nil {
		return nil, false
	}
	return diffRedacted(before.Arguments, after.Arguments), true
}

// recovery returns the latest of a tool's failures, and what their retries did that worked.
func (q *Queries) recovery(ctx context.Context, tool ToolName, failures Selection) ([]Row, *Recovery, error) {
	latest, err := q.store.Rows(ctx, RowQuery{Selection: failures, Limit: recoverySample})
	if err != nil {
		return nil, nil, err
	}
	examples := slices.Clone(latest[:min(len(latest), maxExamples)])
	failed := slices.DeleteFunc(latest, func(r Row) bool { return r.Session == "" })
	if len(failed) == 0 {
		return examples, nil, nil
	}
	theirs := Filter{From: failed[len(failed)-1].Time}.forTool(tool).calls().
		with(BySession, distinct(failed, func(r *Row) string { return r.Session })...)
	calls, err := q.store.Rows(ctx, RowQuery{Selection: theirs, OldestFirst: true, Limit: MaxLimit})
	if err != nil {
		return nil, nil, err
	}
	// If the list is cut, nothing is known of the failures beyond its end.
	if len(calls) == MaxLimit {
		failed = slices.DeleteFunc(failed, func(r Row) bool { return !r.Time.Before(calls[MaxLimit-1].Time) })
	}
	recovery, err := q.followRetries(ctx, failed, calls)
	return examples, recovery, err
}

// followRetries takes some failures, and the calls of their tool in their sessions, oldest first.
func (q *Queries) followRetries(ctx context.Context, failed, calls []Row) (*Recovery, error) {
	candidates, next := retryCandidates(calls), map[string]*Row{}
	for i := range calls {
		// Of a retry's rounds, the last tells how it went.
		for _, failure := range candidates[calls[i].ID] {
			next[failure.ID] = &calls[i]
		}
	}
	chains := make([][]*Row, len(failed))
	var needed []Row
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
	events, err := q.wholeByID(ctx, needed)
	if err != nil {
		return nil, err
	}
	outcomes, err := q.taskOutcomes(ctx, tasks)
	if err != nil {
		return nil, err
	}

	recovery := &Recovery{Sampled: len(failed), Fixes: []Fix{}}
	for i, chain := range chains {
		previous := &failed[i]
		for _, r := range chain {
			if failure, _ := retried(events[r.ID], candidates[r.ID], events); failure == nil || failure.ID != previous.ID {
				break
			}
			if r.worked(outcomes[r.CallID]) {
				recovery.add(&failed[i], r, events)
			}
			previous = r
		}
	}
	slices.SortStableFunc(recovery.Fixes, func(a, b Fix) int { return cmp.Compare(b.Count, a.Count) })
	recovery.Fixes = recovery.Fixes[:min(len(recovery.Fixes), maxFixes)]
	return recovery, nil
}

func (r *Recovery) add(failed, worked *Row, events map[string]*Event) {
	r.Recovered++
	changes, known := argumentChanges(events[failed.ID], events[worked.ID])
	fix := Fix{Count: 1, Changes: changes, Session: failed.Session, FailedID: failed.ID, WorkedID: worked.ID}
	switch i := slices.IndexFunc(r.Fixes, func(other Fix) bool { return other.paths() == fix.paths() }); {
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
	return distinct(f.Changes, func(c *Change) string { return c.argument() })
}

func (f Fix) paths() string { return strings.Join(f.Arguments(), ", ") }

var itemPlaces = regexp.MustCompile(`\[\d+\]`)

// argument is the path without the places of items, or empty if the change may be none.
func (c Change) argument() string {
	if c.Masked {
		return ""
	}
	return itemPlaces.ReplaceAllString(c.Path, "")
}
