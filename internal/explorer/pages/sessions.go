package pages

import (
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

func showSessions(v *view) error {
	v.Title = "Sessions"
	v.order = order{keys: []string{"started_at", "last_seen", "calls", "errors"}}
	var list query.List[explorer.Session]
	err := gather(v.loadChoices, func() (err error) { list, err = v.queries.Sessions(v.ctx, v.Filter, v.pageOf(50)); return err })
	if err != nil {
		return err
	}
	return v.render("sessions.html", list)
}
