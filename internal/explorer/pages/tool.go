package pages

import (
	"context"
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
	Findings     findingList
	Errors       query.List[explorer.ErrorGroup]
	Clients      query.List[explorer.Client]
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
	p := toolPage{Trends: trends{view: v}}
	few := query.Page{Limit: query.DetailedGroups}
	err := query.InParallel(v.ctx, v.loadChoices, p.Trends.load,
		func(ctx context.Context) (err error) {
			p.ToolDetail, err = v.queries.Tool(ctx, v.Filter, name)
			return err
		},
		into(&p.Findings, v.listFindings, v.Filter, few),
		into(&p.Errors, v.queries.Errors, withFailures(v.Filter), few),
		into(&p.Clients, v.queries.Clients, v.Filter, few),
	)
	if err != nil {
		return err
	}
	p.Distribution, p.Sample = distribution(p.Latency, v.Calls()), v.Calls()
	if p.Sampled > 0 && int64(p.Sampled) < p.Calls {
		rows, err := v.latestCalls(p.Sampled)
		if err != nil {
			return err
		}
		sample := v.Filter
		sample.Class = string(storage.ClassCall)
		for _, row := range rows.Items {
			sample.From = row.Time
		}
		p.Sample = v.Rows(sample)
	}
	return v.render("tool.html", &p)
}

// distribution draws how many calls took how long.
func distribution(bars []explorer.LatencyBar, calls link) *chart {
	if len(bars) == 0 {
		return nil
	}
	const ticks = 5
	c := newChart("Calls by latency", len(bars), float64(most(bars, "Calls")), 1, compact)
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
	// Edge names the neighbour that is no tool.
	Edge string
}

// Neighbours keeps the most frequent.
func (*toolPage) Neighbours(all []explorer.Neighbour, edge string) neighbours {
	return neighbours{all[:min(len(all), 6)], edge}
}
