package explorer

import (
	"cmp"
	"context"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// ListingCost is what a server's listing takes of an agent's context, and how much of that could go.
type ListingCost struct {
	Server string `json:"server"`
	Tools  int64  `json:"tools"`
	// Tokens are those of the whole listing. TrackingTokens is the part that tracking adds: its arguments and its tool.
	Tokens         int64 `json:"tokens"`
	TrackingTokens int64 `json:"tracking_tokens"`
	// UnusedTokens would go with the unused tools, and include what tracking adds to those.
	UnusedTools  int64 `json:"unused_tools"`
	UnusedTokens int64 `json:"unused_tokens"`
	// Partial is set if only a part of the listing was recorded, so that the figures are lower bounds.
	Partial bool `json:"partial,omitempty"`
}

// Toolset is a page of tools, with the totals of all pages.
type Toolset struct {
	query.List[Tool]
	// Listings are the costliest first, at most DefaultLimit.
	Listings []ListingCost `json:"listings"`
}

// Toolset is Tools with the cost of each server's listing.
func (q *Queries) Toolset(ctx context.Context, f query.Filter, p query.Page) (Toolset, error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (Toolset, error) {
		c, err := catalogue.Read(ctx, q.Store, f.Server, "")
		if err != nil {
			return Toolset{}, err
		}
		tools, err := q.allTools(ctx, f, c)
		if err != nil {
			return Toolset{}, err
		}
		set := Toolset{Listings: listingCosts(c, f, tools)}
		if p.Unused {
			tools = slices.DeleteFunc(tools, func(t Tool) bool { return !t.Unused })
		}
		set.List, err = query.SortedPage(tools, p, "calls", toolSorts)
		return set, err
	})
}

func listingCosts(c *catalogue.Catalogue, f query.Filter, tools []Tool) []ListingCost {
	servers := map[string]*ListingCost{}
	for name, d := range c.Listed {
		if cmp.Or(f.ServerVersion, d.ServerVersion) != d.ServerVersion {
			continue
		}
		cost := servers[name.Server]
		if cost == nil {
			reportTool := storage.Tokens(c.Added[storage.ToolName{Server: name.Server, Tool: storage.ReportTool}])
			cost = &ListingCost{Server: name.Server, Tokens: reportTool, TrackingTokens: reportTool, Partial: c.IsPartial(name.Server)}
			servers[name.Server] = cost
		}
		cost.Tools++
		cost.Tokens += storage.Tokens(d.Bytes) + storage.Tokens(c.Added[name])
		cost.TrackingTokens += storage.Tokens(c.Added[name])
	}
	for i := range tools {
		if t, cost := &tools[i], servers[tools[i].Server]; t.Unused && cost != nil {
			cost.UnusedTools++
			cost.UnusedTokens += t.DefinitionTokens + t.TrackingTokens
		}
	}
	costs := []ListingCost{}
	for _, cost := range servers {
		costs = append(costs, *cost)
	}
	slices.SortFunc(costs, func(a, b ListingCost) int {
		return cmp.Or(cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(a.Server, b.Server))
	})
	return first(costs, query.DefaultLimit)
}

// Cost adds up the listings of all servers.
func (t Toolset) Cost() (sum ListingCost) {
	for _, l := range t.Listings {
		sum.Tools, sum.Tokens, sum.TrackingTokens = sum.Tools+l.Tools, sum.Tokens+l.Tokens, sum.TrackingTokens+l.TrackingTokens
		sum.UnusedTools, sum.UnusedTokens = sum.UnusedTools+l.UnusedTools, sum.UnusedTokens+l.UnusedTokens
		sum.Partial = sum.Partial || l.Partial
	}
	return sum
}
