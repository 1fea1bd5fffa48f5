package explorer

import "context"

// Client is an MCP client, as it names itself. The name is empty for calls whose client is not known.
type Client struct {
	Client string `json:"client"`
	Figures
	// Versions are the most used first, at most DefaultLimit. MoreVersions counts the others.
	Versions     []ClientVersion `json:"versions"`
	MoreVersions int             `json:"more_versions,omitempty"`
}

// ClientVersion is one version of a client.
type ClientVersion struct {
	Version string `json:"version"`
	Figures
}

var clientSorts = func() sorts[Client] {
	orders := figureSorts(func(c *Client) *Figures { return &c.Figures })
	orders["client"] = alphabetical(func(c *Client) string { return c.Client })
	return orders
}()

// Clients lists clients with their versions. Sort is as for Tools' figures, or client. It can be reversed.
func (q *Queries) Clients(ctx context.Context, f Filter, p Page) (List[Client], error) {
	return ask(ctx, q, f, func(ctx context.Context) (List[Client], error) {
		groups, err := q.store.Aggregate(ctx, figuresBy(f.calls(), ByClient), figuresBy(f.calls(), ByClient, ByClientVersion))
		if err != nil {
			return List[Client]{}, err
		}
		versions, counts := map[string][]ClientVersion{}, map[string]int{}
		for i := range groups[1] {
			g, name := &groups[1][i], groups[1][i].Key[ByClient]
			if counts[name]++; counts[name] <= DefaultLimit {
				versions[name] = append(versions[name], ClientVersion{Version: g.Key[ByClientVersion], Figures: g.figures()})
			}
		}
		clients := make([]Client, len(groups[0]))
		for i := range groups[0] {
			g := &groups[0][i]
			clients[i] = Client{Client: g.Key[ByClient], Figures: g.figures(), Versions: versions[g.Key[ByClient]]}
			clients[i].MoreVersions = max(counts[g.Key[ByClient]]-DefaultLimit, 0)
		}
		return sortedPage(clients, p, "calls", clientSorts)
	})
}
