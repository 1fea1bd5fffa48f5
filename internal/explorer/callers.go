package explorer

import (
	"context"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Client is an MCP client, as it names itself. The name is empty for calls whose client is not known.
type Client struct {
	Client string `json:"client"`
	storage.Figures
	// Versions are the most used first, at most DefaultLimit. MoreVersions counts the others.
	Versions     []ClientVersion `json:"versions"`
	MoreVersions int             `json:"more_versions,omitempty"`
}

// ClientVersion is one version of a client.
type ClientVersion struct {
	Version string `json:"version"`
	storage.Figures
}

var clientSorts = func() query.Sorts[Client] {
	orders := figureSorts(func(c *Client) *storage.Figures { return &c.Figures })
	orders["client"] = query.Alphabetical(func(c *Client) string { return c.Client })
	return orders
}()

// Clients lists clients with their versions. Sort is as for Tools' figures, or client. It can be reversed.
func (q *Queries) Clients(ctx context.Context, f query.Filter, p query.Page) (query.List[Client], error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (query.List[Client], error) {
		groups, err := q.Store.Aggregate(ctx, storage.FiguresBy(f.Calls(), storage.ByClient),
			storage.FiguresBy(f.Calls(), storage.ByClient, storage.ByClientVersion))
		if err != nil {
			return query.List[Client]{}, err
		}
		versions := map[string][]ClientVersion{}
		for _, g := range groups[1] {
			name := g.Key[storage.ByClient]
			versions[name] = append(versions[name], ClientVersion{Version: g.Key[storage.ByClientVersion], Figures: g.Figures()})
		}
		var clients []Client
		for _, g := range groups[0] {
			name := g.Key[storage.ByClient]
			shown := first(versions[name], query.DefaultLimit)
			clients = append(clients, Client{Client: name, Figures: g.Figures(), Versions: shown, MoreVersions: len(versions[name]) - len(shown)})
		}
		return query.SortedPage(clients, p, "calls", clientSorts)
	})
}

// figureSorts returns the orders of a list whose items have figures.
func figureSorts[T any](figures func(*T) *storage.Figures) query.Sorts[T] {
	orders := query.Sorts[T]{}
	for name, value := range map[string]func(*storage.Figures) float64{
		"calls":              func(f *storage.Figures) float64 { return float64(f.Calls) },
		"errors":             func(f *storage.Figures) float64 { return float64(f.Errors) },
		"hidden_failures":    func(f *storage.Figures) float64 { return float64(f.HiddenFailures) },
		"failed_tasks":       func(f *storage.Figures) float64 { return float64(f.FailedTasks) },
		"sessions":           func(f *storage.Figures) float64 { return float64(f.Sessions) },
		"users":              func(f *storage.Figures) float64 { return float64(f.Users) },
		"p50_ms":             func(f *storage.Figures) float64 { return f.P50MS },
		"p95_ms":             func(f *storage.Figures) float64 { return f.P95MS },
		"p99_ms":             func(f *storage.Figures) float64 { return f.P99MS },
		"input_tokens":       func(f *storage.Figures) float64 { return float64(f.InputTokens) },
		"output_tokens":      func(f *storage.Figures) float64 { return float64(f.OutputTokens) },
		"max_output_tokens":  func(f *storage.Figures) float64 { return float64(f.MaxOutputTokens) },
		"mean_output_tokens": func(f *storage.Figures) float64 { return float64(f.MeanOutputTokens()) },
		"first_seen":         func(f *storage.Figures) float64 { return float64(f.FirstSeen.UnixMicro()) },
		"last_seen":          func(f *storage.Figures) float64 { return float64(f.LastSeen.UnixMicro()) },
		"error_rate":         (*storage.Figures).ErrorRate,
		"failure_rate":       (*storage.Figures).FailureRate,
	} {
		orders[name] = query.Descending(func(item *T) float64 { return value(figures(item)) })
	}
	return orders
}
