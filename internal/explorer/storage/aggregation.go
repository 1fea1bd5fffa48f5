package storage

import "time"

// Aggregation asks for the selected rows to be counted in groups. A group without rows is never returned.
type Aggregation struct {
	Selection
	// By are the dimensions to group by. Rows with no session or no user are left out when it has that dimension.
	By []Dimension
	// Step also groups by time, if it is not 0: into spans of this length, counted from the Unix epoch.
	Step time.Duration
	// Latency, Sessions and Users ask for the fields of Group that cost more than the others.
	Latency, Sessions, Users bool

	// Groups are returned in the order of their Rank by Order.
	Order Order
	// After leaves out the groups up to and including this rank. It is not used with Step.
	After *Rank
	// Limit is the greatest number of groups, or 0 for all.
	Limit int
}

// Group is the figures of the rows that share a key.
type Group struct {
	// Key is empty in the dimensions that were not grouped by.
	Key Key
	// Start is the start of the span of time, if the aggregation has a Step.
	Start time.Time

	// Events counts all rows, and the next three those with that outcome.
	Events, Errors, HiddenFailures, FailedTasks int64
	// InputTokens and OutputTokens are sums.
	InputTokens, OutputTokens, MaxOutputTokens int64
	// First and Last are the least and the greatest Row.Time.
	First, Last time.Time

	// Latency counts the rows that have a duration, by LatencyBucket.
	Latency Histogram
	// Sessions and Users count distinct values exactly, without the empty one.
	Sessions, Users int64
}

// Order names the figure by which groups are ranked, greatest first.
type Order int

// The orders.
const (
	OrderEvents Order = iota
	OrderErrors
	// OrderFirst and OrderLast rank by that time, in Unix microseconds.
	OrderFirst
	OrderLast
)

// maxGroups bounds a list that is sorted in memory. The groups with the fewest events are left out.
const maxGroups = 50_000

// FiguresBy asks for all that Figures has.
func FiguresBy(s Selection, by ...Dimension) Aggregation {
	return Aggregation{Selection: s, By: by, Latency: true, Sessions: true, Users: true, Limit: maxGroups}
}

// CountsBy asks only for the figures that cost least.
func CountsBy(s Selection, by ...Dimension) Aggregation {
	return Aggregation{Selection: s, By: by, Limit: maxGroups}
}

// Only returns the one group of an aggregation by nothing, which is empty if no row was selected.
func Only(groups []Group) *Group {
	if len(groups) == 0 {
		return &Group{}
	}
	return &groups[0]
}

// GroupsByTool returns groups by their server and tool.
func GroupsByTool(groups []Group) map[ToolName]*Group {
	tools := make(map[ToolName]*Group, len(groups))
	for i := range groups {
		tools[groups[i].ToolName()] = &groups[i]
	}
	return tools
}
