package triage

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

var handshakeTypes = []string{"mcp:initialize", "mcp:server/discover"}

// StartFailure is why a server did not answer its latest handshake.
type StartFailure struct {
	// Type is event.ErrorStartFailed or event.ErrorUnreachable.
	Type  string `json:"type"`
	Cause string `json:"cause"`
	// ExitCode and LastWords, the end of its standard error, are those of a process.
	ExitCode  int    `json:"exit_code,omitzero"`
	LastWords string `json:"last_words,omitempty"`
	// Upstream is the address that a gateway could not reach.
	Upstream string `json:"upstream,omitempty"`
}

// startFailures finds the servers that did not answer a handshake. Any sign of life since fixes that.
func (q *Queries) startFailures(ctx context.Context, s *survey) (found []Finding, _ error) {
	if t := s.filter.Type; t != "" && !slices.Contains(handshakeTypes, t) {
		return nil, nil
	}
	failures := s.scope.Selection().Ending(string(storage.OutcomeError)).With(storage.ByType, handshakeTypes...)
	failed, err := q.Store.Aggregate(ctx, storage.CountsBy(failures, storage.ByServer))
	if err != nil || len(failed[0]) == 0 {
		return nil, err
	}
	alive, err := q.lastAlive(ctx, query.Distinct(failed[0], func(g *storage.Group) string { return g.Key[storage.ByServer] }), s.catalogue)
	if err != nil {
		return nil, err
	}
	for _, g := range failed[0] {
		server := g.Key[storage.ByServer]
		f, err := q.startFailure(ctx, s, failures.With(storage.ByServer, server).Between(g.First, g.Last), alive[server])
		if err != nil {
			return nil, err
		}
		if f != nil {
			found = append(found, *f)
		}
	}
	return found, nil
}

// lastAlive returns when each server last listed its tools, or answered without an error. No filter hides that.
func (q *Queries) lastAlive(ctx context.Context, servers []string, c *catalogue.Catalogue) (map[string]time.Time, error) {
	answered, err := q.Store.Aggregate(ctx,
		storage.CountsBy(query.Filter{Outcome: string(storage.OutcomeOK)}.Selection().With(storage.ByServer, servers...), storage.ByServer))
	if err != nil {
		return nil, err
	}
	alive := map[string]time.Time{}
	for _, server := range servers {
		alive[server] = c.Newest[server].Last
	}
	for _, g := range answered[0] {
		if server := g.Key[storage.ByServer]; g.Last.After(alive[server]) {
			alive[server] = g.Last
		}
	}
	return alive, nil
}

// startFailure returns the finding for a server's latest failed handshake. There is none if the server refused it itself.
func (q *Queries) startFailure(ctx context.Context, s *survey, failures storage.Selection, alive time.Time) (*Finding, error) {
	e, err := q.latestEvent(ctx, failures)
	if e == nil {
		return nil, err
	}
	failure := e.Record.ErrorData()
	if failure == nil || failure.Type != event.ErrorStartFailed && failure.Type != event.ErrorUnreachable {
		return nil, nil
	}
	pick := func(f query.Filter) query.Filter {
		f.Server, f.Outcome, f.Type, f.ErrorGroup = e.Server, string(storage.OutcomeError), e.Type, e.ErrorGroup
		return f
	}
	verdict, err := q.judgeStart(ctx, &e.Row, pick(query.Filter{}).Selection(), alive)
	if err != nil {
		return nil, err
	}
	f := newFinding(findings.Identity{Subject: findings.NoStart, Server: e.Server}, FailedStart, verdict)
	cause, lastWords, _ := strings.Cut(strings.TrimSpace(failure.Message), "\n")
	f.Start = &StartFailure{Type: failure.Type, Cause: storage.RowText(cause), LastWords: lastWords, Upstream: e.Resource}
	if failure.Type == event.ErrorStartFailed {
		f.Start.ExitCode, f.Start.Upstream = failure.Code, ""
	}
	attempts := pick(s.filter).Selection()
	attempts.From = laterOf(attempts.From, verdict.From)
	groups, err := q.Store.Aggregate(ctx, dailyBy(attempts))
	if err != nil || s.filter.Type != "" && s.filter.Type != e.Type || s.filter.Outcome == string(storage.OutcomeOK) {
		return nil, err
	}
	seen := cellsByTool(talliesOf(groups[0]))[f.ToolName]
	for i := range seen {
		seen[i].Hurt = seen[i].Calls
	}
	if !s.show(&f, pick, seen) {
		return nil, nil
	}
	f.among = nil
	return &f, nil
}

// judgeStart follows the attempts like the latest. alive is the server's last sign of life under its own name.
func (q *Queries) judgeStart(
	ctx context.Context, latest *storage.Row, attempts storage.Selection, alive time.Time,
) (v findings.Verdict, err error) {
	// Its last answer before the latest failure parts this outage from earlier ones.
	answered := query.Filter{Server: latest.Server, Outcome: string(storage.OutcomeOK), To: latest.Time}.Selection()
	groups, err := q.Store.Aggregate(ctx, storage.CountsBy(attempts), storage.CountsBy(answered))
	if err != nil {
		return v, err
	}
	first, between := storage.Only(groups[0]).First, storage.Only(groups[1]).Last
	if alive.Before(latest.Time) {
		between = laterOf(between, alive)
	}
	v.LastSeen, v.LastHits = latest.Time, map[string]time.Time{"": latest.Time}
	if v.Begin(first, findings.Stage{}); between.After(first) {
		v.From = between.Add(time.Microsecond)
		attempts.From = v.From
		if groups, err = q.Store.Aggregate(ctx, storage.CountsBy(attempts)); err != nil {
			return v, err
		}
		v.Close(&findings.Fix{Reason: findings.Answers, At: between})
		v.Begin(storage.Only(groups[0]).First, findings.Stage{})
	}
	answers := !alive.Before(latest.Time)
	for _, elsewhere := range []func(context.Context, *storage.Row) (bool, error){q.answeredUnderAnotherName, q.mayBeReplaced} {
		if !answers && err == nil {
			answers, err = elsewhere(ctx, latest)
		}
	}
	if answers {
		v.Close(&findings.Fix{Reason: findings.Answers, At: latest.Time.Add(time.Microsecond)})
	}
	return v, err
}

// answeredUnderAnotherName looks for a later handshake with the same address that worked. Until a server has answered
// once, its own name is unknown, and its failures bear another.
func (q *Queries) answeredUnderAnotherName(ctx context.Context, failed *storage.Row) (bool, error) {
	if failed.Resource == "" {
		return false, nil
	}
	later := query.Filter{From: failed.Time, Outcome: string(storage.OutcomeOK)}.Selection().With(storage.ByType, handshakeTypes...)
	rows, err := q.Store.Rows(ctx, storage.RowQuery{Selection: later, OldestFirst: true, Limit: query.MaxLimit})
	return slices.ContainsFunc(rows, func(r storage.Row) bool { return r.Resource == failed.Resource }), err
}

// mayBeReplaced is for an upstream that is known only by its host. A user who corrects its address restarts the gateway,
// and nothing then ties the failure to the server that answers. So any HTTP server that has answered since may be it,
// unless that one was also answering in the minute before the failure.
func (q *Queries) mayBeReplaced(ctx context.Context, failed *storage.Row) (bool, error) {
	if address, err := url.Parse("//" + failed.Resource); err != nil || address.Hostname() != failed.Server {
		return false, nil
	}
	since := query.Filter{From: failed.Time, Outcome: string(storage.OutcomeOK)}.Selection()
	groups, err := q.Store.Aggregate(ctx,
		storage.CountsBy(since, storage.ByServer), storage.CountsBy(since.Between(failed.Time.Add(-time.Minute), failed.Time), storage.ByServer))
	if err != nil {
		return false, err
	}
	neighbours := storage.GroupsByTool(groups[1])
	for _, g := range groups[0] {
		if neighbours[g.ToolName()] != nil {
			continue
		}
		e, err := q.latestEvent(ctx, since.With(storage.ByServer, g.Key[storage.ByServer]).Between(g.Last, g.Last))
		if err != nil || e != nil && e.Record.Transport == "tcp" {
			return err == nil, err
		}
	}
	return false, nil
}

// latestEvent returns nil if the selection has none.
func (q *Queries) latestEvent(ctx context.Context, s storage.Selection) (*storage.Event, error) {
	rows, err := q.Store.Rows(ctx, storage.RowQuery{Selection: s, Limit: 1})
	if err != nil {
		return nil, err
	}
	events, err := q.Whole(ctx, rows)
	if err != nil || len(events) == 0 {
		return nil, err
	}
	return &events[0], nil
}
