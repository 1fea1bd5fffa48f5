package explorer

import (
	"cmp"
	"context"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/diff"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/retries"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Replay is a session with one page of its events, oldest first.
type Replay struct {
	Session Session
	// Agents are the IDs of its agents, in the order in which they appear.
	Agents []string
	Steps  query.List[Step]
	// Cut is set if the session has more than MaxReplayEvents events. The list of events has the rest.
	Cut bool
}

// Step is an event in a replay. A task's outcome is no step of its own if its creation is in the session.
type Step struct {
	storage.Event
	// Number counts the session's steps from 1.
	Number int
	// Repeat is 2 for the second call with equal arguments, and so on, and Repeats is how many the session has.
	// Both are 0 for a call that is not repeated. From LoopCalls on, they are a loop.
	Repeat, Repeats int
	// RetryOf is the ID of the failure that this call plausibly tries again. Changes are how the arguments differ.
	RetryOf string
	Changes []diff.Change
	// RetryWorked is set if it has ended well. One that asked for input, or whose task goes on, has not yet.
	RetryWorked bool
	// RoundNumber counts from 1 to Rounds in a call of several rounds. Both are 0 in any other.
	RoundNumber, Rounds int
	// TaskOutcome is how the task that this call created ended. It is nil while that is not known.
	TaskOutcome *storage.Row
}

// MaxReplayEvents is the number of a session's events that a replay covers.
const MaxReplayEvents = 20_000

// Replay returns a session by its ID, with a page of its steps, or ErrNotFound. With an event's ID as at and no
// cursor, the page is the one that holds that event.
func (q *Queries) Replay(ctx context.Context, id, at string, p query.Page) (Replay, error) {
	return query.Ask(ctx, q.Reader, query.Filter{}, func(ctx context.Context) (Replay, error) {
		sessions, err := q.sessions(ctx, query.Filter{}, []string{id})
		if err != nil || len(sessions) == 0 {
			return Replay{}, cmp.Or(err, query.ErrNotFound)
		}
		rows, err := q.Store.Rows(ctx,
			storage.RowQuery{Selection: query.Filter{Session: id}.Selection(), OldestFirst: true, Limit: MaxReplayEvents + 1})
		if err != nil {
			return Replay{}, err
		}
		replay := Replay{Session: sessions[0], Cut: len(rows) > MaxReplayEvents}
		steps, agents := markSteps(rows[:min(len(rows), MaxReplayEvents)])
		if i := slices.IndexFunc(steps, func(s step) bool { return s.row.ID == at }); p.Cursor == "" && p.Limit >= 0 && i >= p.Size() {
			p.Cursor = query.Cursor{Offset: i - i%p.Size()}.String()
		}
		page, err := query.CutPage(steps, p)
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
	row *storage.Row
	// mayRetry are the failures that the call comes just after.
	mayRetry                               []*storage.Row
	number, repeat, repeats, round, rounds int
}

// markSteps takes a session's rows, oldest first.
func markSteps(rows []storage.Row) (steps []step, agents []string) {
	created := map[string]bool{}
	for i := range rows {
		if rows[i].Task == storage.TaskCreated && rows[i].CallID != "" {
			created[rows[i].CallID] = true
		}
	}
	repeats, rounds, seen, candidates := map[int64]int{}, map[string]int{}, map[string]bool{"": true}, retries.Candidates(rows)
	for i := range rows {
		r := &rows[i]
		if r.Class == storage.ClassTaskOutcome && created[r.CallID] {
			continue
		}
		if !seen[r.Agent] {
			seen[r.Agent], agents = true, append(agents, r.Agent)
		}
		s := step{row: r, mayRetry: candidates[r.ID], number: len(steps) + 1}
		if r.Class == storage.ClassCall {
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
	var rows []storage.Row
	var tasks []string
	for _, s := range steps {
		rows = append(rows, *s.row)
		for _, failure := range s.mayRetry {
			rows = append(rows, *failure)
		}
		if s.row.Task == storage.TaskCreated && s.row.CallID != "" {
			tasks = append(tasks, s.row.CallID)
		}
	}
	events, err := q.WholeByID(ctx, rows)
	if err != nil {
		return nil, err
	}
	outcomes, err := retries.TaskOutcomes(ctx, q.Reader, tasks)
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
		if s.row.Task == storage.TaskCreated {
			next.TaskOutcome = outcomes[s.row.CallID]
		}
		if failure, changes := retries.Retried(e, s.mayRetry, events); failure != nil {
			next.RetryOf, next.Changes, next.RetryWorked = failure.ID, changes, retries.Worked(s.row, next.TaskOutcome)
		}
		whole = append(whole, next)
	}
	return whole, nil
}
