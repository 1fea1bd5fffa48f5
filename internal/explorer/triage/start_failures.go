package triage

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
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
func (s *survey) startFailures() (found []Finding) {
	if t := s.filter.Type; t != "" && !slices.Contains(handshakeTypes, t) {
		return nil
	}
	failures := s.scope.Selection().Ending(string(storage.OutcomeError)).With(storage.ByType, handshakeTypes...)
	for _, g := range s.aggregate(storage.CountsBy(failures, storage.ByServer))[0] {
		for _, e := range s.latestEvent(failures.With(storage.ByServer, g.Key[storage.ByServer]).Between(g.First, g.Last)) {
			found = append(found, s.startFailure(&e)...)
		}
	}
	return found
}

// startFailure returns the finding for a server's latest failed handshake. There is none if the server refused it itself.
func (s *survey) startFailure(e *storage.Event) []Finding {
	failure := e.Record.ErrorData()
	if failure == nil || failure.Type != event.ErrorStartFailed && failure.Type != event.ErrorUnreachable {
		return nil
	}
	if cmp.Or(s.filter.Type, e.Type) != e.Type || s.filter.Outcome == string(storage.OutcomeOK) {
		return nil
	}
	own := query.Filter{Server: e.Server, Outcome: string(storage.OutcomeError), Type: e.Type, ErrorGroup: e.ErrorGroup}
	verdict := s.judgeStart(&e.Row, own.Selection())
	f := newFinding(findings.Identity{Subject: findings.NoStart, Server: e.Server}, FailedStart, verdict)
	cause, lastWords, _ := strings.Cut(strings.TrimSpace(failure.Message), "\n")
	f.Start = &StartFailure{Type: failure.Type, Cause: storage.RowText(cause), LastWords: lastWords, Upstream: e.Resource}
	if failure.Type == event.ErrorStartFailed {
		f.Start.ExitCode, f.Start.Upstream = failure.Code, ""
	}
	attempts := s.narrowed(own).Selection()
	attempts.From = findings.Later(attempts.From, verdict.From)
	if !s.show(&f, own, cellsByTool(s.eachHurting(dailyBy(attempts)))[f.ToolName]) {
		return nil
	}
	f.among = nil
	return []Finding{f}
}

// judgeStart follows the attempts like the latest.
func (s *survey) judgeStart(latest *storage.Row, attempts storage.Selection) (v findings.Verdict) {
	// A listing or an answer without an error is a sign of life. No filter hides that.
	answers := query.Filter{Outcome: string(storage.OutcomeOK)}.Selection().With(storage.ByServer, latest.Server)
	alive := findings.Later(s.catalogue.Newest[latest.Server].Last, s.total(answers).Last)
	// The last one before the latest failure parts this outage from earlier ones.
	between := alive
	if !alive.Before(latest.Time) {
		answers.To = latest.Time
		between = s.total(answers).Last
	}
	v.LastSeen, v.LastHits = latest.Time, map[string]time.Time{"": latest.Time}
	v.Begin(s.total(attempts).First, findings.Stage{})
	if between.After(v.Began) {
		v.From = between.Add(time.Microsecond)
		attempts.From = v.From
		v.Close(&findings.Fix{Reason: findings.Answers, At: between})
		v.Begin(s.total(attempts).First, findings.Stage{})
	}
	if !alive.Before(latest.Time) || s.answeredUnderAnotherName(latest) || s.mayBeReplaced(latest) {
		v.Close(&findings.Fix{Reason: findings.Answers, At: latest.Time.Add(time.Microsecond)})
	}
	return v
}

// answeredUnderAnotherName looks for a later handshake with the same address that worked. Until a server has answered
// once, its own name is unknown, and its failures bear another.
func (s *survey) answeredUnderAnotherName(failed *storage.Row) bool {
	if failed.Resource == "" {
		return false
	}
	later := query.Filter{From: failed.Time, Outcome: string(storage.OutcomeOK)}.Selection().With(storage.ByType, handshakeTypes...)
	rows := s.rows(storage.RowQuery{Selection: later, OldestFirst: true, Limit: query.MaxLimit})
	return slices.ContainsFunc(rows, func(r storage.Row) bool { return r.Resource == failed.Resource })
}

// mayBeReplaced is for an upstream that is known only by its host. A user who corrects its address restarts the gateway,
// and nothing then ties the failure to the server that answers. So any HTTP server that has answered since may be it,
// unless that one was also answering in the minute before the failure.
func (s *survey) mayBeReplaced(failed *storage.Row) bool {
	if address, err := url.Parse("//" + failed.Resource); err != nil || address.Hostname() != failed.Server {
		return false
	}
	since := query.Filter{From: failed.Time, Outcome: string(storage.OutcomeOK)}.Selection()
	before := since.Between(failed.Time.Add(-time.Minute), failed.Time)
	groups := s.aggregate(storage.CountsBy(since, storage.ByServer), storage.CountsBy(before, storage.ByServer))
	neighbours := storage.GroupsByTool(groups[1])
	overHTTP := func(e storage.Event) bool { return e.Record.Transport == "tcp" }
	return slices.ContainsFunc(groups[0], func(g storage.Group) bool {
		last := since.With(storage.ByServer, g.Key[storage.ByServer]).Between(g.Last, g.Last)
		return neighbours[g.ToolName()] == nil && slices.ContainsFunc(s.latestEvent(last), overHTTP)
	})
}

// latestEvent returns one event, or none if the selection has none.
func (s *survey) latestEvent(events storage.Selection) []storage.Event {
	return s.events(s.rows(storage.RowQuery{Selection: events, Limit: 1}))
}
