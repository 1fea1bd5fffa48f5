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

// listPage makes a page that shows nothing but one list.
func listPage[T any](title, template string, list question[T], size int, sorts order) func(*view) error {
	return func(v *view) error {
		v.Title, v.order = title, sorts
		page, err := loadList(v, list, size)
		if err != nil {
			return err
		}
		return v.render(template, page)
	}
}

var (
	toolOrder      = order{slices.Concat(figureKeys, []string{"tool", "server", "mean_output_tokens", "definition_bytes"}), true}
	clientOrder    = order{slices.Concat(figureKeys, []string{"client"}), true}
	redactionOrder = order{[]string{"count", "last_seen", "tool", "kind", "path"}, true}
	sessionOrder   = order{keys: []string{"started_at", "last_seen", "calls", "errors"}}
	userOrder      = order{keys: []string{"calls", "errors", "first_seen", "last_seen"}}
)

func showUsers(v *view) error {
	if n, err := strconv.ParseInt(v.Here.Get("erased"), 10, 64); err == nil {
		v.Erased, v.Here = counted(n, "event"), v.Here.With("erased", "")
	}
	return listPage("Users", "users.html", v.queries.Users, 50, userOrder)(v)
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
