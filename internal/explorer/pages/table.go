package pages

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// order says how the page's table can be sorted.
type order struct {
	// keys are the query's names for its orders, the default first.
	keys       []string
	reversible bool
}

var (
	figureKeys = []string{"calls", "errors", "hidden_failures", "failure_rate", "p50_ms", "p95_ms", "sessions", "users", "last_seen"}
	// nameKeys sort from A to Z, and all others greatest first.
	nameKeys = []string{"tool", "server", "client", "kind", "path"}
)

// column is the head of a table's column.
type column struct {
	Label, Class string
	// Link sorts by the column, and is nil if the table cannot be. Sorted is the value of aria-sort.
	Link   *link
	Sorted string
}

// Column returns the head of a column of figures or names. Its class may be "extra" if a phone has no room for it,
// "wide" if only a narrow phone has none, or "whole" if it has a line of its own there.
func (v *view) Column(label, key string, classes ...string) column {
	ascending := slices.Contains(nameKeys, key)
	if !ascending {
		classes = append([]string{"num"}, classes...)
	}
	c := column{Label: label, Class: strings.Join(classes, " ")}
	if !slices.Contains(v.order.keys, key) {
		return c
	}
	c.Link = new(v.Here.With("sort", key, "reverse", ""))
	if key == cmp.Or(v.Page.Sort, v.order.keys[0]) {
		if c.Sorted = "descending"; ascending != v.Page.Reverse {
			c.Sorted = "ascending"
		}
		if v.order.reversible && !v.Page.Reverse {
			c.Link = new(c.Link.With("reverse", "true"))
		}
	}
	return c
}

// figureCells are the columns that tools, clients and users share.
type figureCells struct {
	storage.Figures
	// Rows lists the calls that they count.
	Rows link
	// Most is the greatest number of calls in the table.
	Most int64
}

// most returns the greatest value that a field has in a slice of structs, which is the scale of their bars.
// It goes by reflection because a template cannot call a generic function.
func most(items any, field string) (n int64) {
	for _, item := range reflect.ValueOf(items).Seq2() {
		n = max(n, item.FieldByName(field).Int())
	}
	return n
}

// pager leads through a list's pages.
type pager struct {
	Shown, Total int64
	First, Next  *link
}

// Pager describes a page of so many items. The total is 0 in lists that are not counted.
func (v *view) Pager(shown, total int, nextCursor string) pager {
	p := pager{Shown: int64(shown), Total: int64(total)}
	if v.Page.Cursor != "" {
		p.First = new(v.Here.With())
	}
	if nextCursor != "" {
		p.Next = new(v.Here.With("cursor", nextCursor))
	}
	return p
}
