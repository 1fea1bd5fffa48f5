package pages

import (
	"cmp"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

// errorTable is a page of error groups.
type errorTable struct {
	query.List[explorer.ErrorGroup]
	Most int64
}

// withFailures selects every way to fail, unless the reader chose one.
func withFailures(f query.Filter) query.Filter {
	f.Outcome = cmp.Or(f.Outcome, query.AnyFailure)
	return f
}

func (t *errorTable) load(v *view, p query.Page) (err error) {
	t.List, err = v.queries.Errors(v.ctx, withFailures(v.Filter), p)
	t.Most = most(t.Items, func(g *explorer.ErrorGroup) int64 { return g.Count })
	return err
}

func showErrors(v *view) error {
	v.Title, v.Filter = "Errors", withFailures(v.Filter)
	v.order = order{[]string{"count", "sessions", "users", "first_seen", "last_seen", "tool"}, true}
	var t errorTable
	if err := gather(v.loadChoices, func() error { return t.load(v, v.pageOf(50)) }); err != nil {
		return err
	}
	if len(t.Items) == 1 && v.Filter.Tool != "" && v.Filter.ErrorGroup == t.Items[0].Events.ErrorGroup {
		return showErrorGroup(v, t.Items[0])
	}
	return v.render("errors.html", &t)
}
