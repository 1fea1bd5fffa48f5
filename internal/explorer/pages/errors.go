package pages

import (
	"cmp"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

// withFailures selects every way to fail, unless the reader chose one.
func withFailures(f query.Filter) query.Filter {
	f.Outcome = cmp.Or(f.Outcome, query.AnyFailure)
	return f
}

func showErrors(v *view) error {
	v.Title, v.Filter = "Errors", withFailures(v.Filter)
	v.order = order{[]string{"count", "sessions", "users", "first_seen", "last_seen", "tool"}, true}
	groups, err := loadList(v, v.queries.Errors, 50)
	if err != nil {
		return err
	}
	if len(groups.Items) == 1 && v.Filter.Tool != "" && v.Filter.ErrorGroup == groups.Items[0].Events.ErrorGroup {
		return showErrorGroup(v, groups.Items[0])
	}
	return v.render("errors.html", groups)
}

type errorGroupPage struct {
	explorer.ErrorGroup
	Trends trends
	// Hit are the users who were hit most.
	Hit query.List[explorer.User]
}

// showErrorGroup is what /errors shows once its filters select one group.
func showErrorGroup(v *view, group explorer.ErrorGroup) error {
	v.Title = "Error in " + group.Tool
	v.fixed = []string{"server", "tool", "error", "outcome", "class"}
	p := errorGroupPage{ErrorGroup: group, Trends: trends{view: v}}
	if err := query.InParallel(v.ctx, p.Trends.load, into(&p.Hit, v.queries.Users, group.Events, query.Page{Limit: 5})); err != nil {
		return err
	}
	return v.render("error_group.html", &p)
}
