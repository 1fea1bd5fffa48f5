package explorer

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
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

// startFailures finds the servers that did not answer their latest handshake, and have shown no sign of life since.
func (q *Queries) startFailures(ctx context.Context, f Filter, c *catalogue) ([]Finding, error) {
	if f.Type != "" && !slices.Contains(handshakeTypes, f.Type) {
		return nil, nil
	}
	failures := f.selection().ending(string(OutcomeError))
	if f.Type == "" {
		failures = failures.with(ByType, handshakeTypes...)
	}
	failed, err := q.store.Aggregate(ctx, countsBy(failures, ByServer))
	if err != nil || len(failed[0]) == 0 {
		return nil, err
	}
	alive, err := q.lastAlive(ctx, distinct(failed[0], func(g *Group) string { return g.Key[ByServer] }), c)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, g := range failed[0] {
		server := g.Key[ByServer]
		if !g.Last.After(alive[server]) {
			continue
		}
		events := f
		events.Server, events.Outcome = server, string(OutcomeError)
		if alive[server].After(g.First) {
			events.From = alive[server].Add(time.Microsecond)
		}
		finding, err := q.startFailure(ctx, events, failures.with(ByServer, server).between(g.Last, g.Last))
		if err != nil {
			return nil, err
		}
		if finding != nil {
			findings = append(findings, *finding)
		}
	}
	return findings, nil
}

// lastAlive returns when each server last listed its tools, or answered without an error. No filter hides that.
func (q *Queries) lastAlive(ctx context.Context, servers []string, c *catalogue) (map[string]time.Time, error) {
	answered, err := q.store.Aggregate(ctx, countsBy(Filter{Outcome: string(OutcomeOK)}.selection().with(ByServer, servers...), ByServer))
	if err != nil {
		return nil, err
	}
	alive := map[string]time.Time{}
	for _, server := range servers {
		alive[server] = c.newest[server].Last
	}
	for _, g := range answered[0] {
		if server := g.Key[ByServer]; g.Last.After(alive[server]) {
			alive[server] = g.Last
		}
	}
	return alive, nil
}

// startFailure returns the finding for a server's latest failed handshake. There is none if the server refused it itself.
func (q *Queries) startFailure(ctx context.Context, events Filter, latest Selection) (*Finding, error) {
	e, err := q.latestEvent(ctx, latest)
	if e == nil {
		return nil, err
	}
	failure := e.Record.ErrorData()
	if failure == nil || failure.Type != event.ErrorStartFailed && failure.Type != event.ErrorUnreachable {
		return nil, nil
	}
	if answered, err := q.answeredUnderAnotherName(ctx, &e.Row); answered || err != nil {
		return nil, err
	}
	if replaced, err := q.mayBeReplaced(ctx, &e.Row); replaced || err != nil {
		return nil, err
	}
	events.Type, events.ErrorGroup = e.Type, e.ErrorGroup
	attempts, err := q.store.Aggregate(ctx, sessionsBy(events.selection(), ByServer))
	if err != nil || len(attempts[0]) == 0 {
		return nil, err
	}

	finding := newFinding(FailedStart, ToolName{Server: e.Server}, &attempts[0][0], events)
	cause, lastWords, _ := strings.Cut(strings.TrimSpace(failure.Message), "\n")
	start := &StartFailure{Type: failure.Type, Cause: rowText(cause), LastWords: lastWords}
	if failure.Type == event.ErrorStartFailed {
		start.ExitCode = failure.Code
		finding.Summary = fmt.Sprintf("%s does not start. %s", e.Server, start.Cause)
		finding.Advice = "Check its command and environment in the client's configuration. Clients pass on few of your shell's variables."
	} else {
		start.Upstream = e.Resource
		finding.Summary = fmt.Sprintf("%s does not answer the handshake. %s", e.Server, start.Cause)
		finding.Advice = "Start the server, or correct the gateway's upstream: MCP_UPSTREAM in the ready configurations."
	}
	finding.Start = start
	return &finding, nil
}

// answeredUnderAnotherName looks for a later handshake with the same address that worked. Until a server has answered
// once, its own name is unknown, and its failures bear another.
func (q *Queries) answeredUnderAnotherName(ctx context.Context, failed *Row) (bool, error) {
	if failed.Resource == "" {
		return false, nil
	}
	later := Filter{From: failed.Time, Outcome: string(OutcomeOK)}.selection().with(ByType, handshakeTypes...)
	rows, err := q.store.Rows(ctx, RowQuery{Selection: later, OldestFirst: true, Limit: MaxLimit})
	return slices.ContainsFunc(rows, func(r Row) bool { return r.Resource == failed.Resource }), err
}

// mayBeReplaced is for an upstream that is known only by its host. A user who corrects its address restarts the gateway,
// and nothing then ties the failure to the server that answers. So any HTTP server that has answered since may be it,
// unless that one was also answering in the minute before the failure.
func (q *Queries) mayBeReplaced(ctx context.Context, failed *Row) (bool, error) {
	if address, err := url.Parse("//" + failed.Resource); err != nil || address.Hostname() != failed.Server {
		return false, nil
	}
	since := Filter{From: failed.Time, Outcome: string(OutcomeOK)}.selection()
	groups, err := q.store.Aggregate(ctx,
		countsBy(since, ByServer), countsBy(since.between(failed.Time.Add(-time.Minute), failed.Time), ByServer))
	if err != nil {
		return false, err
	}
	neighbours := byTool(groups[1])
	for _, g := range groups[0] {
		if neighbours[g.toolName()] != nil {
			continue
		}
		e, err := q.latestEvent(ctx, since.with(ByServer, g.Key[ByServer]).between(g.Last, g.Last))
		if err != nil || e != nil && e.Record.Transport == "tcp" {
			return err == nil, err
		}
	}
	return false, nil
}

// latestEvent returns nil if the selection has none.
func (q *Queries) latestEvent(ctx context.Context, s Selection) (*Event, error) {
	rows, err := q.store.Rows(ctx, RowQuery{Selection: s, Limit: 1})
	if err != nil {
		return nil, err
	}
	events, err := q.whole(ctx, rows)
	if err != nil || len(events) == 0 {
		return nil, err
	}
	return &events[0], nil
}
