package explorer

import (
	"cmp"
	"context"
	"slices"
)

// Replay is a session with one page of its events, oldest first.
type Replay struct {
	Session Session
	// Agents are the IDs of its agents, in the order in which they appear.
	Agents []string
	Steps  List[Step]
	// Cut is set if the session has more than MaxReplayEvents events. The list of events has the rest.
	Cut bool
}

// Step is an event in a replay. A task's outcome is no step of its own if its creation is in the session.
type Step struct {
	Event
	// Number counts the session's steps from 1.
	Number int
	// Repeat is 2 for the second call with equal arguments, and so on, and Repeats is how many the session has.
	// Both are 0 for a call that is not repeated. From LoopCalls on, they are a loop.
	Repeat, Repeats int
	// RetryOf is the ID of the failure that this call plausibly tries again. Changes are how the arguments differ.
	RetryOf string
	Changes []Change
	// RetryWorked is set if it has ended well. One that asked for input, or whose task goes on, has not yet.
	RetryWorked bool
	// RoundNumber counts from 1 to Rounds in a call of several rounds. Both are 0 in any other.
	RoundNumber, Rounds int
	// TaskOutcome is how the task that this call created ended. It is nil while that is not known.
	TaskOutcome *Row
}

// MaxReplayEvents is the number of a session's events that a replay covers.
const MaxReplayEvents = 20_000

// Replay returns a session by its ID, with a page of its steps, or ErrNotFound. With an event's ID as at and no
// cursor, the page is the one that holds that event.
func (q *Queries) Replay(ctx context.Context, id, at string, p Page) (Replay, error) {
	return ask(ctx, q, Filter{}, func(ctx context.Context) (Replay, error) {
		sessions, err := q.sessions(ctx, Filter{}, []string{id})
		if err != nil || len(sessions) == 0 {
			return Replay{}, cmp.Or(err, ErrNotFound)
		}
		rows, err := q.store.Rows(ctx, RowQuery{Selection: Filter{Session: id}.selection(), OldestFirst: true, Limit: MaxReplayEvents + 1})
		if err != nil {
			return Replay{}, err
		}
		replay := Replay{Session: sessions[0], Cut: len(rows) > MaxReplayEvents}
		steps, agents := markSteps(rows[:min(len(rows), MaxReplayEvents)])
		if i := slices.IndexFunc(steps, func(s step) bool { return s.row.ID == at }); p.Cursor == "" && p.Limit >= 0 && i >= p.limit() {
			p.Cursor = cursor{Offset: i - i%p.limit()}.String()
		}
		page, err := cutPage(steps, p)
		if err != nil {
			return Replay{}, err
		}
		replay.Agents, replay.Steps.NextCursor, replay.Steps.Total = agents, page.NextCursor, page.Total
		replay.Steps.Items, err = q.wholeSteps(ctx, page.Items)
		return replay, err
	})
}

// step is a Step before its payloads are read.
type step struct {
	row *Row
	// mayRetry are the failures that the call comes just after.
	mayRetry                               []*Row
	number, repeat, repeats, round, rounds int
}

// markSteps takes a session's rows, oldest first.
func markSteps(rows []Row) (steps []step, agents []string) {
	created := map[string]bool{}
	for i := range rows {
		if rows[i].Task == TaskCreated && rows[i].CallID != "" {
			created[rows[i].CallID] = true
		}
	}
	repeats, rounds, seen, candidates := map[int64]int{}, map[string]int{}, map[string]bool{"": true}, retryCandidates(rows)
	for i := range rows {
		r := &rows[i]
		if r.Class == ClassTaskOutcome && created[r.CallID] {
			continue
		}
		if !seen[r.Agent] {
			seen[r.Agent], agents = true, append(agents, r.Agent)
		}
		s := step{row: r, mayRetry: candidates[r.ID], number: len(steps) + 1}
		if r.Class == ClassCall {
			repeats[r.ArgumentsKey]++
			rounds[r.CallID]++
			s.repeat, s.round = repeats[r.ArgumentsKey], rounds[r.CallID]
		}
		steps = append(steps, s)
	}
	for i := range steps {
		s := &steps[i]
		if s.repeats = repeats[s.row.ArgumentsKey]; s.row.ArgumentsKey == 0 || s.repeats < 2 {
			s.repeat, s.repeats = 0, 0
		}
		if s.rounds = rounds[s.row.CallID]; s.row.CallID == "" || s.round == 0 || s.rounds < 2 {
			s.round, s.rounds = 0, 0
		}
	}
	return steps, agents
}

func (q *Queries) wholeSteps(ctx context.Context, steps []step) ([]Step, error) {
	var rows []Row
	var tasks []string
	for _, s := range steps {
		rows = append(rows, *s.row)
		for _, failure := range s.mayRetry {
			rows = append(rows, *failure)
		}
		if s.row.Task == TaskCreated && s.row.CallID != "" {
			tasks = append(tasks, s.row.CallID)
		}
	}
	events, err := q.wholeByID(ctx, rows)
	if err != nil {
		return nil, err
	}
	outcomes, err := q.taskOutcomes(ctx, tasks)
	if err != nil {
		return nil, err
	}
	whole := make([]Step, 0, len(steps))
	for _, s := range steps {
		e := events[s.row.ID]
		if e == nil {
			continue
		}
		next := Step{Event: *e, Number: s.number, Repeat: s.repeat, Repeats: s.repeats, RoundNumber: s.round, Rounds: s.rounds}
		if s.row.Task == TaskCreated {
			next.TaskOutcome = outcomes[s.row.CallID]
		}
		if failure, changes := retried(e, s.mayRetry, events); failure != nil {
			next.RetryOf, next.Changes, next.RetryWorked = failure.ID, changes, s.row.worked(next.TaskOutcome)
		}
		whole = append(whole, next)
	}
	return whole, nil
}

func (q *Queries) wholeByID(ctx context.Context, rows []Row) (map[string]*Event, error) {
	events, err := q.whole(ctx, rows)
	byID := make(map[string]*Event, len(events))
	for i := range events {
		byID[events[i].ID] = &events[i]
	}
	return byID, err
}

// taskOutcomes returns how each task ended. Of the outcomes that several replicas sent, it takes the one that knew most.
func (q *Queries) taskOutcomes(ctx context.Context, callIDs []string) (map[string]*Row, error) {
	if len(callIDs) == 0 {
		return nil, nil
	}
	s := Filter{Class: string(ClassTaskOutcome)}.selection()
	s.CallIDs = callIDs
	rows, err := q.store.Rows(ctx, RowQuery{Selection: s, OldestFirst: true, Limit: maxSessionRows})
	knowledge := func(r *Row) (n int) {
		for _, known := range []bool{r.Task == TaskFailed, r.Message != "", r.Tool != "", r.DurationMS != nil} {
			if n *= 2; known {
				n++
			}
		}
		return n
	}
	outcomes := map[string]*Row{}
	for i := range rows {
		if r := &rows[i]; outcomes[r.CallID] == nil || knowledge(r) > knowledge(outcomes[r.CallID]) {
			outcomes[r.CallID] = r
		}
	}
	return outcomes, err
}
