package pages

import (
	"fmt"
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

type toolPage struct {
	explorer.ToolDetail
	Trends       trends
	Findings     *findingList
	Errors       errorTable
	Clients      clientTable
	Distribution *chart
	// Sample lists the latest calls, which intents and neighbours are counted from.
	Sample link
}

func showTool(v *view) error {
	name := storage.ToolName{Server: v.named("server"), Tool: v.named("tool")}
	v.Title, v.Filter.Server, v.Filter.Tool = name.Tool, name.Server, name.Tool
	if err := v.fitSearch(); err != nil {
		return err
	}
	p := toolPage{Findings: &findingList{}}
	few := query.Page{Limit: query.DetailedGroups}
	err := gather(
		func() (err error) { p.ToolDetail, err = v.queries.Tool(v.ctx, v.Filter, name); return err },
		v.loadChoices,
		func() error { return p.Trends.load(v) },
		func() error { return p.Findings.load(v, few) },
		func() error { return p.Errors.load(v, few) },
		func() error { return p.Clients.load(v, few) },
	)
	if err != nil {
		return err
	}
	p.Distribution, p.Sample = distribution(p.Latency, v.Calls()), v.Calls()
	if p.Sampled > 0 && int64(p.Sampled) < p.Calls {
		calls := v.Filter
		calls.Class = string(storage.ClassCall)
		rows, err := v.queries.Rows(v.ctx, calls, query.Page{Limit: min(p.Sampled, query.MaxLimit), Reverse: calls.Session != ""})
		if err != nil {
			return err
		}
		for _, row := range rows.Items {
			calls.From = row.Time
		}
		p.Sample = v.Rows(calls)
	}
	return v.render("tool.html", &p)
}

// distribution draws how many calls took how long.
func distribution(bars []explorer.LatencyBar, calls link) *chart {
	if len(bars) == 0 {
		return nil
	}
	const ticks = 5
	c := newChart("Calls by latency", len(bars), float64(most(bars, func(b *explorer.LatencyBar) int64 { return b.Calls })), 1, compact)
	for i, b := range bars {
		c.addBar("primary", i, 0, float64(b.Calls))
		if i%((len(bars)+ticks-1)/ticks) == 0 {
			c.Ticks = append(c.Ticks, label{At: c.x(float64(i)), Text: milliseconds(b.FromMS)})
		}
		t := target{
			X: c.x(float64(i)), Width: c.x(1), Text: fmt.Sprintf("%s – %s\nCalls: %s", milliseconds(b.FromMS), milliseconds(b.ToMS), count(b.Calls)),
		}
		if b.Calls > 0 {
			t.Link = new(calls.Slower(b.FromMS).With("max_ms", strconv.FormatFloat(b.ToMS, 'f', -1, 64)))
		}
		c.Targets = append(c.Targets, t)
	}
	return c
}

// Description is what the tool's latest definition tells agents.
func (p *toolPage) Description() string {
	if len(p.Definitions) == 0 {
		return ""
	}
	return cut(storage.MaxRowText, rawjson.String(rawjson.Get(p.Definitions[0].JSON, "description")))
}

// neighbours are the tools on one side of this one.
type neighbours struct {
	Items []explorer.Neighbour
	Most  int64
	// Edge names the neighbour that is no tool.
	Edge string
}

// Neighbours keeps the most frequent.
func (*toolPage) Neighbours(all []explorer.Neighbour, edge string) neighbours {
	return neighbours{all[:min(len(all), 6)], most(all, func(n *explorer.Neighbour) int64 { return n.Calls }), edge}
}
