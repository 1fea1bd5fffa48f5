package explorer

import (
	"context"
	"time"
)

// Client is an MCP client, as it names itself. The name is empty for calls whose client is not known.
type Client struct {
	Client string `json:"client"`
	Figures
	// Versions are the most used first.
	Versions []ClientVersion `json:"versions"`
}

// ClientVersion is one version of a client.
type ClientVersion struct {
	Version string `json:"version"`
	Figures
}

// User is an identified user.
type User struct {
	ID string `json:"user_id"`
	// Name is the one on their latest call.
	Name string `json:"user_name,omitempty"`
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
		versions := map[string][]ClientVersion{}
		for i := range groups[1] {
			if g, name := &groups[1][i], groups[1][i].Key[ByClient]; len(versions[name]) < DefaultLimit {
				versions[name] = append(versions[name], ClientVersion{Version: g.Key[ByClientVersion], Figures: g.figures()})
			}
		}
		clients := make([]Client, len(groups[0]))
		for i := range groups[0] {
			g := &groups[0][i]
			clients[i] = Client{Client: g.Key[ByClient], Figures: g.figures(), Versions: versions[g.Key[ByClient]]}
		}
		return sortedPage(clients, p, "calls", clientSorts)
	})
}

var userOrders = map[string]Order{"calls": OrderEvents, "errors": OrderErrors, "first_seen": OrderFirst, "last_seen": OrderLast}

// Users lists identified users. Sort is calls (the default), errors, first_seen or last_seen.
func (q *Queries) Users(ctx context.Context, f Filter, p Page) (List[User], error) {
	return ask(ctx, q, f, func(ctx context.Context) (List[User], error) {
		ids, next, err := q.rankedPage(ctx, f.calls(), ByUser, p, "calls", userOrders)
		list := List[User]{Items: []User{}, NextCursor: next}
		if err != nil || len(ids) == 0 {
			return list, err
		}
		groups, err := q.store.Aggregate(ctx, figuresBy(f.calls().with(ByUser, ids...), ByUser))
		if err != nil {
			return list, err
		}
		figures, times := map[string]Figures{}, map[string]time.Time{}
		for i := range groups[0] {
			g := &groups[0][i]
			figures[g.Key[ByUser]], times[g.Key[ByUser]] = g.figures(), g.Last
		}
		latest, err := q.rowsAt(ctx, ByUser, times, false)
		for _, id := range ids {
			list.Items = append(list.Items, User{ID: id, Name: latest[id].UserName, Figures: figures[id]})
		}
		return list, err
	})
}
