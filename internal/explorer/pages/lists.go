package pages

import (
	"slices"
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

// loadList returns the page of a list that the reader asked for, and loads the filter's menus beside it.
// size is the default number of items.
func loadList[T any](v *view, list question[T], size int) (page T, err error) {
	err = query.InParallel(v.ctx, v.loadChoices, into(&page, list, v.Filter, v.pageOf(size)))
	return page, err
}

// showList is for a page that shows nothing but one list.
func showList[T any](v *view, template string, list question[T], size int) error {
	page, err := loadList(v, list, size)
	if err != nil {
		return err
	}
	return v.render(template, page)
}

func showTools(v *view) error {
	v.Title = "Tools"
	v.order = order{slices.Concat(figureKeys, []string{"tool", "server", "mean_output_tokens", "definition_bytes"}), true}
	return showList(v, "tools.html", v.queries.Toolset, query.DefaultLimit)
}

func showSessions(v *view) error {
	v.Title = "Sessions"
	v.order = order{keys: []string{"started_at", "last_seen", "calls", "errors"}}
	return showList(v, "sessions.html", v.queries.Sessions, 50)
}

func showMissing(v *view) error {
	v.Title = "Missing tools"
	return showList(v, "missing.html", v.queries.Missing, 20)
}

func showRedactions(v *view) error {
	v.Title = "Redactions"
	v.order = order{[]string{"count", "last_seen", "tool", "kind", "path"}, true}
	return showList(v, "redactions.html", v.queries.Redactions, query.DefaultLimit)
}

func showUsers(v *view) error {
	v.Title = "Users"
	v.order = order{keys: []string{"calls", "errors", "first_seen", "last_seen"}}
	if n, err := strconv.ParseInt(v.Here.Get("erased"), 10, 64); err == nil {
		v.Erased, v.Here = counted(n, "event"), v.Here.With("erased", "")
	}
	return showList(v, "users.html", v.queries.Users, 50)
}

func showClients(v *view) error {
	v.Title = "Clients"
	v.order = order{slices.Concat(figureKeys, []string{"client"}), true}
	return showList(v, "clients.html", v.queries.Clients, 50)
}

// maxVersions keeps a client that puts a build number in its version from filling the page.
const maxVersions = 8

// Versions returns the versions of a client that get a row. Filtering by the client shows many more.
func (v *view) Versions(c explorer.Client) []explorer.ClientVersion {
	switch {
	case len(c.Versions) < 2:
		return nil
	case v.Filter.Client != "":
		return c.Versions
	}
	return c.Versions[:min(len(c.Versions), maxVersions)]
}
