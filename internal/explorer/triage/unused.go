package triage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

const (
	// minUnusedCalls is how often a server's other tools must have been called, for one to count as unused.
	minUnusedCalls = 20
	// maxListingTimes bounds the separate counts that unused tools need: one for each time at which some were first listed.
	maxListingTimes = 20
)

// ToolCost is what a tool's definition costs in every listing.
type ToolCost struct {
	Tool   string `json:"tool"`
	Tokens int64  `json:"tokens"`
	// ID is that of the tool's own finding.
	ID string `json:"id"`
}

// unusedTools returns a finding for each tool that is listed and was not called, and an entry for all of each server's.
func (s *survey) unusedTools() (found []Finding) {
	unused, err := s.Unused(s.ctx, s.filter, s.catalogue)
	s.failOn(err)
	for _, name := range slices.SortedFunc(maps.Keys(unused), storage.ToolName.Compare) {
		found = append(found, s.unusedTool(s.catalogue.Listed[name], unused[name]))
	}
	if s.filter.Tool != "" {
		return found
	}
	return append(found, s.foldUnused(found)...)
}

// Unused returns the tools that are listed and were not called, each with the calls to its server that it was in none of.
func (q *Queries) Unused(ctx context.Context, f query.Filter, c *catalogue.Catalogue) (map[storage.ToolName]int64, error) {
	if f.NarrowsCalls() || len(c.Listed) == 0 {
		return nil, nil
	}
	calls, err := q.Store.Aggregate(ctx, storage.CountsBy(f.Calls(), storage.ByServer, storage.ByTool))
	if err != nil {
		return nil, err
	}
	called := storage.GroupsByTool(calls[0])
	// A tool could not be called before it was listed, unless it was there from the server's first listing.
	type period struct {
		server string
		from   time.Time
	}
	uncalled := map[period][]storage.Definition{}
	for name, d := range c.Listed {
		if called[name] != nil || cmp.Or(f.Tool, name.Tool) != name.Tool || cmp.Or(f.ServerVersion, d.ServerVersion) != d.ServerVersion {
			continue
		}
		p := period{name.Server, f.From}
		if since := c.ListedSince(name); since.After(c.FirstListed[name.Server]) && since.After(f.From) {
			p.from = since
		}
		uncalled[p] = append(uncalled[p], d)
	}
	var times []time.Time
	var aggregations []storage.Aggregation
	for _, p := range slices.SortedFunc(maps.Keys(uncalled), func(a, b period) int { return a.from.Compare(b.from) }) {
		if len(times) < maxListingTimes && !slices.ContainsFunc(times, p.from.Equal) {
			times = append(times, p.from)
			aggregations = append(aggregations,
				storage.CountsBy(query.Filter{From: p.from, To: f.To, Server: f.Server, ServerVersion: f.ServerVersion}.Calls(), storage.ByServer))
		}
	}
	if len(aggregations) == 0 {
		return nil, nil
	}
	groups, err := q.Store.Aggregate(ctx, aggregations...)
	unused := map[storage.ToolName]int64{}
	for i := range groups {
		for _, server := range groups[i] {
			for _, d := range uncalled[period{server.Key[storage.ByServer], times[i]}] {
				if server.Events >= minUnusedCalls {
					unused[storage.ToolName{Server: d.Server, Tool: d.Tool}] = server.Events
				}
			}
		}
	}
	return unused, err
}

func allUnused(server string) findings.Identity {
	return findings.Identity{Subject: findings.Unused, Server: server}
}

func (s *survey) unusedTool(d storage.Definition, serverCalls int64) Finding {
	f := newFinding(findings.Identity{Subject: findings.Unused, Server: d.Server, Tool: d.Tool}, UnusedTool, findings.Verdict{})
	f.Tokens = storage.Tokens(d.Bytes) + storage.Tokens(s.catalogue.Added[f.ToolName])
	f.ServerCalls, f.Events = serverCalls, s.filter.ForTool(f.ToolName)
	if s.settle(&f); len(s.memories[f.ID].Marks) == 0 {
		// What was said of all the server's unused tools holds for this one.
		f.Status = new(findings.Verdict).Settle(s.memories[allUnused(d.Server).ID()].Memory, findings.Versions{})
	}
	return f
}

// foldUnused makes one entry of each server's unused tools, but for those that a person has closed one by one.
func (s *survey) foldUnused(tools []Finding) (entries []Finding) {
	slices.SortFunc(tools, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.Server, b.Server), compareFindings(&a, &b)) })
	for i := range tools {
		t := &tools[i]
		if t.Status != findings.Open && len(t.History) > 0 {
			continue
		}
		if len(entries) == 0 || entries[len(entries)-1].Server != t.Server {
			entry := newFinding(allUnused(t.Server), UnusedTool, findings.Verdict{})
			entry.Tool, entry.ServerCalls, entry.Events = t.Tool, t.ServerCalls, s.filter
			entry.Events.Server = t.Server
			entries = append(entries, entry)
		}
		entry := &entries[len(entries)-1]
		entry.Unused = append(entry.Unused, ToolCost{t.Tool, t.Tokens, t.ID})
		if entry.Tokens, entry.ServerCalls = entry.Tokens+t.Tokens, min(entry.ServerCalls, t.ServerCalls); len(entry.Unused) > 1 {
			entry.Tool = ""
		}
	}
	return entries
}

// withoutFolded drops the unused tools that their server's entry has.
func withoutFolded(all []Finding) []Finding {
	folded := map[string]bool{}
	for i := range all {
		for _, tool := range all[i].Unused {
			folded[tool.ID] = true
		}
	}
	return slices.DeleteFunc(all, func(f Finding) bool { return folded[f.ID] })
}
