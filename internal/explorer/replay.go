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
	StepMarks

	// mayRetry are the failures that the call comes just after.
	mayRetry []*storage.Row
}

// StepMarks say how a step relates to the others of its session.
type StepMarks struct {
	// Repeat is 2 for the second call with equal arguments, and so on, and Repeats is how many the session has.
	// Both are 0 for a call that is not repeated. From LoopCalls on, they are a loop.
	Repeat  int `json:"repeat,omitempty"`
	Repeats int `json:"repeats,omitempty"`
	// RetryOf is the ID of the failure that this call plausibly tries again.
	RetryOf string `json:"retry_of,omitempty"`
	// RetryWorked is set if it has ended well. One that asked for input, or whose task goes on, has not yet.
	RetryWorked bool `json:"retry_worked,omitempty"`
	// Changes are how the arguments differ from that failure's.
	Changes []diff.Change `json:"changes,omitempty"`
	// RoundNumber counts from 1 to Rounds in a call of several rounds. Both are 0 in any other.
	RoundNumber int `json:"round,omitempty"`
	Rounds      int `json:"rounds,omitempty"`
	// TaskOutcome is how the task that this call created ended. It is nil while that is not known.
	TaskOutcome *storage.Row `json:"task_outcome,omitempty"`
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
		steps, agents := markSteps(first(rows, MaxReplayEvents))
		if i := slices.IndexFunc(steps, func(s Step) bool { return s.ID == at }); p.Cursor == "" && p.Limit >= 0 && i >= p.Size() {
			p.Cursor = query.Cursor{Offset: i - i%p.Size()}.String()
		}
		page, err := query.CutPage(steps, p)
		if err != nil {
			return Replay{}, err
		}
		page.Items, err = q.wholeSteps(ctx, page.Items)
		return Replay{Session: sessions[0], Agents: agents, Steps: page, Cut: len(rows) > MaxReplayEvents}, err
	})
}

// markSteps takes a session's rows, oldest first. Its steps lack their payloads, and the marks that depend on those.
func markSteps(rows []storage.Row) (steps []Step, agents []string) {
	steps = make([]Step, 0, len(rows))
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
		s := Step{Event: storage.Event{Row: *r}, Number: len(steps) + 1, mayRetry: candidates[r.ID]}
		if r.Class == storage.ClassCall {
			repeats[r.ArgumentsKey]++
			rounds[r.CallID]++
			s.Repeat, s.RoundNumber = repeats[r.ArgumentsKey], rounds[r.CallID]
		}
		steps = append(steps, s)
	}
	for i := range steps {
		s := &steps[i]
		s.Repeats, s.Rounds = repeats[s.ArgumentsKey], rounds[s.CallID]
		if s.ArgumentsKey == 0 || s.Repeats < 2 {
			s.Repeat, s.Repeats = 0, 0
		}
		if s.CallID == "" || s.RoundNumber == 0 || s.Rounds < 2 {
			s.RoundNumber, s.Rounds = 0, 0
		}
	}
	return steps, agents
}

// wholeSteps adds what markSteps left out. It drops a step whose event was deleted in the meantime.
func (q *Queries) wholeSteps(ctx context.Context, steps []Step) ([]Step, error) {
	var rows []storage.Row
	var tasks []string
	for _, s := range steps {
		rows = append(rows, s.Row)
		for _, failure := range s.mayRetry {
			rows = append(rows, *failure)
		}
		if s.Task == storage.TaskCreated && s.CallID != "" {
			tasks = append(tasks, s.CallID)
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
	steps = slices.DeleteFunc(steps, func(s Step) bool { return events[s.ID] == nil })
	for i := range steps {
		s := &steps[i]
		s.Event = *events[s.ID]
		if s.Task == storage.TaskCreated {
			s.TaskOutcome = outcomes[s.CallID]
		}
		if failure, changes := retries.Retried(&s.Event, s.mayRetry, events); failure != nil {
			s.RetryOf, s.Changes, s.RetryWorked = failure.ID, changes, retries.Worked(&s.Row, s.TaskOutcome)
		}
	}
	return steps, nil
}
