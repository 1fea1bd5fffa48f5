package pages

import (
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

// toolTable is a page of tools.
type toolTable struct {
	explorer.Toolset
	Most int64
}

func (t *toolTable) load(v *view, p query.Page) (err error) {
	t.Toolset, err = v.queries.Toolset(v.ctx, v.Filter, p)
	t.Most = most(t.Items, func(t *explorer.Tool) int64 { return t.Calls })
	return err
}

func showTools(v *view) error {
	v.Title = "Tools"
	v.order = order{slices.Concat(figureKeys, []string{"tool", "server", "mean_output_tokens", "definition_bytes"}), true}
	var t toolTable
	if err := gather(v.loadChoices, func() error { return t.load(v, v.Page) }); err != nil {
		return err
	}
	return v.render("tools.html", &t)
}
