package pages

import (
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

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
	p := errorGroupPage{ErrorGroup: group}
	err := gather(
		func() error { return p.Trends.load(v) },
		func() (err error) {
			p.Hit, err = v.queries.Users(v.ctx, group.Events, query.Page{Limit: 5})
			return err
		},
	)
	if err != nil {
		return err
	}
	return v.render("error_group.html", &p)
}
