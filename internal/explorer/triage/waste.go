package triage

import (
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// wastefulTools finds loops and large results.
func (s *survey) wastefulTools() (found []Finding) {
	for _, waste := range []struct {
		subject findings.Subject
		kind    FindingKind
		only    string
	}{{findings.Loops, Loop, query.OnlyLoops}, {findings.LargeResults, LargeResult, query.OnlyLarge}} {
		byTool := s.hitsOf(func(f query.Filter) storage.Selection {
			calls := f.Calls()
			calls.Looping, calls.Large = calls.Looping || waste.kind == Loop, calls.Large || waste.kind == LargeResult
			return calls
		})
		for c, cells := range byTool {
			if findings.Total(cells.all) < findings.LeastHits {
				continue
			}
			h := s.history(c.ToolName, cells.all)
			if waste.kind == Loop {
				// The calls of one loop are one piece of evidence.
				h.Hits, h.Least = slices.Clone(h.Hits), 1
				for i := range h.Hits {
					h.Hits[i].Calls = max(h.Hits[i].Hurt, 1)
				}
			}
			f := newFinding(identityOf(waste.subject, c.ToolName), waste.kind, findings.Judge(h))
			if s.closeIfUnlisted(&f); s.show(&f, query.Filter{Only: waste.only}.ForTool(c.ToolName), cells.seen) {
				found = append(found, f)
			}
		}
	}
	return found
}

// toolRequests finds the servers that agents asked for a tool that they lack.
func (s *survey) toolRequests() (found []Finding) {
	byServer := s.hitsOf(func(f query.Filter) storage.Selection {
		return f.Selection().With(storage.ByClass, string(storage.ClassReport))
	})
	for c, cells := range byServer {
		// A request is one of the server's calls here, so that their absence can be told from idleness.
		h := &findings.History{Versions: s.versions[c.Server], Calls: slices.Clone(cells.all), Hits: cells.all, Least: 1, Now: s.now}
		for name, calls := range s.calls {
			for _, cell := range calls {
				if cell.Redefined = false; name.Server == c.Server {
					h.Calls = append(h.Calls, cell)
				}
			}
		}
		h.Between = s.counter(query.Filter{Server: c.Server}.Calls())
		identity := findings.Identity{Subject: findings.Requests, Server: c.Server, Tool: storage.ReportTool}
		f := newFinding(identity, MissingTool, findings.Judge(h))
		if s.show(&f, query.Filter{Server: c.Server, Class: string(storage.ClassReport)}, cells.seen) {
			f.among = nil
			found = append(found, f)
		}
	}
	return found
}
