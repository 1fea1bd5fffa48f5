package explorer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/diff"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Tool is a tool that was called or is listed.
type Tool struct {
	storage.ToolName
	storage.Figures
	// Listed is set if the server's latest listing has the tool. Unlisted is set if the server is known not to
	// list it. With neither, the recorded listings cannot tell.
	Listed   bool `json:"listed"`
	Unlisted bool `json:"unlisted"`
	// Unused is set on the evidence of the finding of that name. A tool without calls may well lack it.
	Unused bool `json:"unused"`
	// DefinitionBytes is the size of the server's own definition, and DefinitionTokens what it costs in each listing.
	DefinitionBytes  int64 `json:"definition_bytes"`
	DefinitionTokens int64 `json:"definition_tokens"`
	// TrackingTokens is what the arguments that tracking adds to it cost besides.
	TrackingTokens int64 `json:"tracking_tokens"`
}

// ToolDetail is one tool. Ask Series, Errors, Clients and Findings for the rest, with the tool in the filter.
type ToolDetail struct {
	Tool
	// Latency is the distribution of durations, in at most about 30 bars, with no gaps.
	Latency []LatencyBar `json:"latency"`
	// Sampled is the number of latest calls that Intents, Before and After are counted from.
	Sampled int      `json:"sampled"`
	Intents []Intent `json:"intents"`
	// Before and After are the calls next to this tool's in a session, the most frequent first.
	Before []Neighbour `json:"before"`
	After  []Neighbour `json:"after"`
	// Definitions are the forms that the tool has had, newest first.
	Definitions []DefinitionChange `json:"definitions"`
	// EarlierDefinitions counts those that are left out.
	EarlierDefinitions int `json:"earlier_definitions,omitempty"`
}

// LatencyBar counts the calls that took from FromMS up to ToMS.
type LatencyBar struct {
	FromMS float64 `json:"from_ms"`
	ToMS   float64 `json:"to_ms"`
	Calls  int64   `json:"calls"`
}

// Intent is a reason that agents gave, with its latest event.
type Intent struct {
	Text     string    `json:"text"`
	Calls    int64     `json:"calls"`
	Failures int64     `json:"failures"`
	EventID  string    `json:"event_id"`
	LastSeen time.Time `json:"last_seen"`
}

// Neighbour is a tool that was called next to another. With no Tool, it is the start or the end of the session.
type Neighbour struct {
	storage.ToolName
	Calls int64 `json:"calls"`
}

// DefinitionChange is one form of a tool.
type DefinitionChange struct {
	storage.Definition
	// Changes are the differences from the form before. The oldest form has none.
	Changes []diff.Change `json:"changes"`
}

var toolSorts = func() query.Sorts[Tool] {
	orders := figureSorts(func(t *Tool) *storage.Figures { return &t.Figures })
	orders["definition_bytes"] = query.Descending(func(t *Tool) int64 { return t.DefinitionBytes })
	orders["definition_tokens"] = orders["definition_bytes"]
	orders["tool"] = query.Alphabetical(func(t *Tool) string { return t.Tool })
	orders["server"] = query.Alphabetical(func(t *Tool) string { return t.Server })
	return orders
}()

// Tools lists the tools that were called or are listed. Sort is a JSON name of Figures (calls is the default), or
// error_rate, failure_rate, mean_output_tokens, definition_bytes, tool or server. It can be reversed.
func (q *Queries) Tools(ctx context.Context, f query.Filter, p query.Page) (query.List[Tool], error) {
	set, err := q.Toolset(ctx, f, p)
	return set.List, err
}

// allTools returns them in the order of their names.
func (q *Queries) allTools(ctx context.Context, f query.Filter, c *catalogue.Catalogue) ([]Tool, error) {
	groups, err := q.Store.Aggregate(ctx, storage.FiguresBy(f.Calls(), storage.ByServer, storage.ByTool))
	if err != nil {
		return nil, err
	}
	unused, err := q.Unused(ctx, f, c)
	if err != nil {
		return nil, err
	}
	tools := make([]Tool, 0, len(groups[0])+len(c.Listed))
	uncalled := maps.Clone(c.Listed)
	for i := range groups[0] {
		g := &groups[0][i]
		tools = append(tools, toolOf(c, g.ToolName(), g.Figures()))
		delete(uncalled, g.ToolName())
	}
	// A tool that one user or one search did not touch is of no interest.
	for name, d := range uncalled {
		if !f.NarrowsCalls() && cmp.Or(f.Tool, name.Tool) == name.Tool && cmp.Or(f.ServerVersion, d.ServerVersion) == d.ServerVersion {
			tool := toolOf(c, name, storage.Figures{})
			_, tool.Unused = unused[name]
			tools = append(tools, tool)
		}
	}
	slices.SortFunc(tools, func(a, b Tool) int { return a.Compare(b.ToolName) })
	return tools, nil
}

const (
	// toolSample is how many of a tool's latest calls its intents and neighbours are counted from.
	toolSample = 200
	// maxSessionRows bounds the calls that are read to see what came before or after others.
	maxSessionRows = 4000
	maxIntents     = 20
	maxNeighbours  = 8
	maxForms       = 20
	maxLatencyBars = 30
)

// Tool describes one tool. It returns ErrNotFound if the tool was never called or listed.
func (q *Queries) Tool(ctx context.Context, f query.Filter, name storage.ToolName) (ToolDetail, error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (ToolDetail, error) {
		if name.Server == "" || name.Tool == "" {
			return ToolDetail{}, query.ErrNotFound
		}
		calls := f.ForTool(name).Calls()
		groups, err := q.Store.Aggregate(ctx, storage.FiguresBy(calls), storage.CountsBy(query.Filter{}.ForTool(name).Calls()))
		if err != nil {
			return ToolDetail{}, err
		}
		c, err := catalogue.Read(ctx, q.Store, name.Server, name.Tool)
		if err != nil {
			return ToolDetail{}, err
		}
		if len(groups[1]) == 0 && len(c.Forms[name]) == 0 {
			return ToolDetail{}, query.ErrNotFound
		}
		g := storage.Only(groups[0])
		sample, err := q.Store.Rows(ctx, storage.RowQuery{Selection: calls, Limit: toolSample})
		if err != nil {
			return ToolDetail{}, err
		}
		detail := ToolDetail{
			Tool: toolOf(c, name, g.Figures()), Latency: latencyBars(g.Latency), Sampled: len(sample),
			Intents: intents(sample), Definitions: definitionChanges(c.Forms[name]), EarlierDefinitions: max(len(c.Forms[name])-maxForms, 0),
		}
		unused, err := q.Unused(ctx, f.ForTool(name), c)
		if err != nil {
			return ToolDetail{}, err
		}
		_, detail.Unused = unused[name]
		detail.Before, detail.After, err = q.neighbours(ctx, sample)
		return detail, err
	})
}

// latencyBars joins buckets into bars of equal width on a logarithmic scale.
func latencyBars(h storage.Histogram) []LatencyBar {
	if len(h) == 0 {
		return []LatencyBar{}
	}
	// Whole milliseconds of 0 would stretch the scale by a factor of a thousand that holds nothing.
	low, high := max(h[0].Index, min(storage.LatencyBucket(0.1), h[len(h)-1].Index)), h[len(h)-1].Index
	width := (high-low)/maxLatencyBars + 1
	bars := make([]LatencyBar, (high-low)/width+1)
	for i := range bars {
		bars[i] = LatencyBar{FromMS: storage.BucketStart(low + i*width), ToMS: storage.BucketStart(low + (i+1)*width)}
	}
	bars[0].FromMS = storage.BucketStart(h[0].Index)
	for _, b := range h {
		bars[max(b.Index-low, 0)/width].Calls += b.Count
	}
	return bars
}

// intents takes rows newest first.
func intents(rows []storage.Row) []Intent {
	found := []Intent{}
	for _, equal := range commonest(rows, func(r *storage.Row) string { return r.Intent }) {
		intent := Intent{Text: equal[0].Intent, Calls: int64(len(equal)), EventID: equal[0].ID, LastSeen: equal[0].Time}
		for _, r := range equal {
			if r.Failed() {
				intent.Failures++
			}
		}
		found = append(found, intent)
	}
	return first(slices.DeleteFunc(found, func(i Intent) bool { return i.Text == "" }), maxIntents)
}

func definitionChanges(forms []storage.Definition) []DefinitionChange {
	changes := []DefinitionChange{}
	for i := len(forms) - 1; i >= max(0, len(forms)-maxForms); i-- {
		change := DefinitionChange{Definition: forms[i], Changes: []diff.Change{}}
		if i > 0 {
			change.Changes = diff.Values(forms[i-1].JSON, forms[i].JSON)
		}
		changes = append(changes, change)
	}
	return changes
}

// sessionCalls returns the latest calls of the sessions that rows are in, oldest first, and whether it has them all.
func (q *Queries) sessionCalls(ctx context.Context, rows []storage.Row) (calls map[string][]storage.Row, whole bool, err error) {
	sessions := query.Distinct(rows, func(r *storage.Row) string { return r.Session })
	found, err := q.Store.Rows(ctx,
		storage.RowQuery{Selection: query.Filter{}.Calls().With(storage.BySession, sessions...), Limit: maxSessionRows})
	calls = map[string][]storage.Row{}
	for _, r := range slices.Backward(found) {
		calls[r.Session] = append(calls[r.Session], r)
	}
	return calls, len(found) < maxSessionRows, err
}

// find returns where a row is, or would be, among rows that are oldest first.
func find(rows []storage.Row, r *storage.Row) (int, bool) {
	return slices.BinarySearchFunc(rows, r.Position(), func(other storage.Row, p storage.Position) int { return other.Position().Compare(p) })
}

func (q *Queries) neighbours(ctx context.Context, sample []storage.Row) (before, after []Neighbour, err error) {
	sessions, whole, err := q.sessionCalls(ctx, sample)
	if err != nil {
		return nil, nil, err
	}
	previous, next := map[storage.ToolName]int64{}, map[storage.ToolName]int64{}
	for i := range sample {
		calls := sessions[sample[i].Session]
		at, ok := find(calls, &sample[i])
		switch {
		case !ok:
			continue
		case at > 0:
			previous[calls[at-1].ToolName()]++
		case whole:
			previous[storage.ToolName{}]++
		}
		if at+1 < len(calls) {
			next[calls[at+1].ToolName()]++
		} else {
			next[storage.ToolName{}]++
		}
	}
	return rankNeighbours(previous), rankNeighbours(next), nil
}

func rankNeighbours(counts map[storage.ToolName]int64) []Neighbour {
	ranked := []Neighbour{}
	for name, n := range counts {
		ranked = append(ranked, Neighbour{name, n})
	}
	slices.SortFunc(ranked, func(a, b Neighbour) int { return cmp.Or(cmp.Compare(b.Calls, a.Calls), a.Compare(b.ToolName)) })
	return first(ranked, maxNeighbours)
}

// toolOf returns a tool with all that the listings say about it.
func toolOf(c *catalogue.Catalogue, name storage.ToolName, figures storage.Figures) Tool {
	d, listed := c.Listed[name]
	return Tool{
		ToolName: name, Figures: figures, Listed: listed, Unlisted: !listed && c.Lacks(name, figures),
		DefinitionBytes: d.Bytes, DefinitionTokens: storage.Tokens(d.Bytes), TrackingTokens: storage.Tokens(c.Added[name]),
	}
}
