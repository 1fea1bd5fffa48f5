package pages

import (
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

// maxVersions keeps a client that puts a build number in its version from filling the page.
const maxVersions = 8

// clientTable is a page of clients.
type clientTable struct {
	query.List[explorer.Client]
	Most int64
}

func (t *clientTable) load(v *view, p query.Page) (err error) {
	t.List, err = v.queries.Clients(v.ctx, v.Filter, p)
	t.Most = most(t.Items, func(c *explorer.Client) int64 { return c.Calls })
	return err
}

// Versions returns the versions of a client that get a row. Filtering by the client shows many more.
func (v *view) Versions(c explorer.Client) []explorer.ClientVersion {
	limit := maxVersions
	switch {
	case len(c.Versions) < 2:
		return nil
	case v.Filter.Client != "":
		limit = query.MaxLimit
	}
	return c.Versions[:min(len(c.Versions), limit)]
}

func showClients(v *view) error {
	v.Title = "Clients"
	v.order = order{slices.Concat(figureKeys, []string{"client"}), true}
	var t clientTable
	if err := gather(v.loadChoices, func() error { return t.load(v, v.pageOf(50)) }); err != nil {
		return err
	}
	return v.render("clients.html", &t)
}
