package explorer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// Tool is a tool that was called or is listed.
type Tool struct {
	ToolName
	Figures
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
	ToolName
	Calls int64 `json:"calls"`
}

// DefinitionChange is one form of a tool.
type DefinitionChange struct {
	Definition
	// Changes are the differences from the form before. The oldest form has none.
	Changes []Change `json:"changes"`
}

var toolSorts = func() sorts[Tool] {
	orders := figureSorts(func(t *Tool) *Figures { return &t.Figures })
	orders["definition_bytes"] = descending(func(t *Tool) int64 { return t.DefinitionBytes })
	orders["definition_tokens"] = orders["definition_bytes"]
	orders["tool"] = alphabetical(func(t *Tool) string { return t.Tool })
	orders["server"] = alphabetical(func(t *Tool) string { return t.Server })
	return orders
}()

// Tools lists the tools that were called or are listed. Sort is a JSON name of Figures (calls is the default), or
// error_rate, failure_rate, mean_output_tokens, definition_bytes, tool or server. It can be reversed.
func (q *Queries) Tools(ctx context.Context, f Filter, p Page) (List[Tool], error) {
	set, err := q.Toolset(ctx, f, p)
	return set.List, err
}

// allTools returns them in the order of their names.
func (q *Queries) allTools(ctx context.Context, f Filter, c *catalogue) ([]Tool, error) {
	groups, err := q.store.Aggregate(ctx, figuresBy(f.calls(), ByServer, ByTool))
	if err != nil {
		return nil, err
	}
	unused, err := q.unused(ctx, f, c)
	if err != nil {
		return nil, err
	}
	tools := make([]Tool, 0, len(groups[0])+len(c.listed))
	uncalled := maps.Clone(c.listed)
	for i := range groups[0] {
		g := &groups[0][i]
		tools = append(tools, c.tool(g.toolName(), g.figures()))
		delete(uncalled, g.toolName())
	}
	// A tool that one user or one search did not touch is of no interest.
	for name, d := range uncalled {
		if !f.narrowsCalls() && cmp.Or(f.Tool, name.Tool) == name.Tool && cmp.Or(f.ServerVersion, d.ServerVersion) == d.ServerVersion {
			tool := c.tool(name, Figures{})
			_, tool.Unused = unused[name]
			tools = append(tools, tool)
		}
	}
	slices.SortFunc(tools, func(a, b Tool) int { return a.compare(b.ToolName) })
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
func (q *Queries) Tool(ctx context.Context, f Filter, name ToolName) (ToolDetail, error) {
	return ask(ctx, q, f, func(ctx context.Context) (ToolDetail, error) {
		if name.Server == "" || name.Tool == "" {
			return ToolDetail{}, ErrNotFound
		}
		calls := f.forTool(name).calls()
		groups, err := q.store.Aggregate(ctx, figuresBy(calls), countsBy(Filter{}.forTool(name).calls()))
		if err != nil {
			return ToolDetail{}, err
		}
		c, err := q.catalogue(ctx, name.Server, name.Tool)
		if err != nil {
			return ToolDetail{}, err
		}
		if len(groups[1]) == 0 && len(c.forms[name]) == 0 {
			return ToolDetail{}, ErrNotFound
		}
		g := only(groups[0])
		sample, err := q.store.Rows(ctx, RowQuery{Selection: calls, Limit: toolSample})
		if err != nil {
			return ToolDetail{}, err
		}
		detail := ToolDetail{
			Tool: c.tool(name, g.figures()), Latency: latencyBars(g.Latency), Sampled: len(sample),
			Intents: intents(sample), Definitions: definitionChanges(c.forms[name]), EarlierDefinitions: max(len(c.forms[name])-maxForms, 0),
		}
		unused, err := q.unused(ctx, f.forTool(name), c)
		if err != nil {
			return ToolDetail{}, err
		}
		_, detail.Unused = unused[name]
		detail.Before, detail.After, err = q.neighbours(ctx, sample)
		return detail, err
	})
}

// latencyBars joins buckets into bars of equal width on a logarithmic scale.
func latencyBars(h Histogram) []LatencyBar {
	if len(h) == 0 {
		return []LatencyBar{}
	}
	// Whole milliseconds of 0 would stretch the scale by a factor of a thousand that holds nothing.
	low, high := max(h[0].Index, min(LatencyBucket(0.1), h[len(h)-1].Index)), h[len(h)-1].Index
	width := (high-low)/maxLatencyBars + 1
	bars := make([]LatencyBar, (high-low)/width+1)
	for i := range bars {
		bars[i] = LatencyBar{FromMS: bucketStart(low + i*width), ToMS: bucketStart(low + (i+1)*width)}
	}
	bars[0].FromMS = bucketStart(h[0].Index)
	for _, b := range h {
		bars[max(b.Index-low, 0)/width].Calls += b.Count
	}
	return bars
}

// intents takes rows newest first.
func intents(rows []Row) []Intent {
	found, at := []Intent{}, map[string]int{}
	for i := range rows {
		r := &rows[i]
		if r.Intent == "" {
			continue
		}
		if _, ok := at[r.Intent]; !ok {
			at[r.Intent] = len(found)
			found = append(found, Intent{Text: r.Intent, EventID: r.ID, LastSeen: r.Time})
		}
		intent := &found[at[r.Intent]]
		if intent.Calls++; r.Failed() {
			intent.Failures++
		}
	}
	slices.SortStableFunc(found, func(a, b Intent) int { return cmp.Compare(b.Calls, a.Calls) })
	return found[:min(len(found), maxIntents)]
}

func definitionChanges(forms []Definition) []DefinitionChange {
	changes := []DefinitionChange{}
	for i := len(forms) - 1; i >= max(0, len(forms)-maxForms); i-- {
		change := DefinitionChange{Definition: forms[i], Changes: []Change{}}
		if i > 0 {
			change.Changes = diff(forms[i-1].JSON, forms[i].JSON)
		}
		changes = append(changes, change)
	}
	return changes
}

// sessionCalls returns the latest calls of the sessions that rows are in, oldest first, and whether it has them all.
func (q *Queries) sessionCalls(ctx context.Context, rows []Row) (calls map[string][]Row, whole bool, err error) {
	sessions := distinct(rows, func(r *Row) string { return r.Session })
	found, err := q.store.Rows(ctx, RowQuery{Selection: Filter{}.calls().with(BySession, sessions...), Limit: maxSessionRows})
	calls = map[string][]Row{}
	for _, r := range slices.Backward(found) {
		calls[r.Session] = append(calls[r.Session], r)
	}
	return calls, len(found) < maxSessionRows, err
}

// find returns where a row is, or would be, among rows that are oldest first.
func find(rows []Row, r *Row) (int, bool) {
	return slices.BinarySearchFunc(rows, r.Position(), func(other Row, p Position) int { return other.Position().Compare(p) })
}

func (q *Queries) neighbours(ctx context.Context, sample []Row) (before, after []Neighbour, err error) {
	sessions, whole, err := q.sessionCalls(ctx, sample)
	if err != nil {
		return nil, nil, err
	}
	previous, next := map[ToolName]int64{}, map[ToolName]int64{}
	for i := range sample {
		calls := sessions[sample[i].Session]
		at, ok := find(calls, &sample[i])
		switch {
		case !ok:
			continue
		case at > 0:
			previous[calls[at-1].toolName()]++
		case whole:
			previous[ToolName{}]++
		}
		if at+1 < len(calls) {
			next[calls[at+1].toolName()]++
		} else {
			next[ToolName{}]++
		}
	}
	return rankNeighbours(previous), rankNeighbours(next), nil
}

func rankNeighbours(counts map[ToolName]int64) []Neighbour {
	ranked := []Neighbour{}
	for name, n := range counts {
		ranked = append(ranked, Neighbour{name, n})
	}
	slices.SortFunc(ranked, func(a, b Neighbour) int { return cmp.Or(cmp.Compare(b.Calls, a.Calls), a.compare(b.ToolName)) })
	return ranked[:min(len(ranked), maxNeighbours)]
}
