package pages

import (
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

type redactionsPage struct {
	query.List[explorer.Redaction]
	Most int64
}

func showRedactions(v *view) error {
	v.Title = "Redactions"
	v.order = order{[]string{"count", "last_seen", "tool", "kind", "path"}, true}
	var p redactionsPage
	err := gather(v.loadChoices, func() (err error) {
		p.List, err = v.queries.Redactions(v.ctx, v.Filter, v.Page)
		return err
	})
	if err != nil {
		return err
	}
	p.Most = most(p.Items, func(r *explorer.Redaction) int64 { return r.Count })
	return v.render("redactions.html", &p)
}
