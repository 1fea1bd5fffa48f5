package query

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Sizes of a page.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
)

// Page asks for a part of a list. The zero Page is its first DefaultLimit items, in the list's own order.
type Page struct {
	Limit int
	// Cursor is the NextCursor of the page before.
	Cursor string
	// Sort is one of the names that the query's comment gives. Figures and times sort greatest first, and names from
	// A to Z. Reverse turns that round, where the comment allows it.
	Sort    string
	Reverse bool
	// Name narrows Users to those whose name or ID has this text, and Unused narrows Tools to the unused ones.
	Name   string
	Unused bool
}

// List is one page of a list.
type List[T any] struct {
	// Items is never nil.
	Items []T `json:"items"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitempty"`
	// Total is the number of items on all pages. It is 0 in lists of events, sessions and users, which are not counted.
	Total int `json:"total,omitempty"`
	// SearchedTo is set if a search of events ran out of time, and is how far it got. NextCursor goes on from there.
	SearchedTo time.Time `json:"searched_to,omitzero"`
}

// ParsePage reads limit, cursor, sort, reverse, name and unused from URL parameters. Its error is a *ParameterError.
func ParsePage(values url.Values) (Page, error) {
	p := Page{Cursor: values.Get("cursor"), Sort: values.Get("sort"), Name: values.Get("name")}
	var err error
	if limit := values.Get("limit"); limit != "" {
		if p.Limit, err = strconv.Atoi(limit); err != nil || p.Limit < 1 || p.Limit > MaxLimit {
			return Page{}, errLimit
		}
	}
	for name, flag := range map[string]*bool{"reverse": &p.Reverse, "unused": &p.Unused} {
		if *flag, err = strconv.ParseBool(cmp.Or(values.Get(name), "false")); err != nil {
			return Page{}, &ParameterError{name, "must be true or false"}
		}
	}
	return p, nil
}

var (
	errLimit  = &ParameterError{"limit", fmt.Sprintf("must be a whole number from 1 to %d", MaxLimit)}
	errCursor = &ParameterError{"cursor", "must be the next_cursor of this list's page before"}
	// ErrReverse is for a list that has only one order.
	ErrReverse = &ParameterError{"reverse", "is not offered for this list"}
)

// Size is Limit, or the default.
func (p Page) Size() int { return cmp.Or(p.Limit, DefaultLimit) }

// Cursor says where a page starts. Each list uses one of its fields.
type Cursor struct {
	Offset   int               `json:"o,omitempty"`
	Position *storage.Position `json:"p,omitempty"`
	Rank     *storage.Rank     `json:"r,omitempty"`
	// Rest, beside Rank, is set in the second part of a ranking.
	Rest bool `json:"rest,omitempty"`
}

func (c Cursor) String() string {
	text, _ := json.Marshal(c) // no field can fail to encode
	return base64.RawURLEncoding.EncodeToString(text)
}

// Start reads the page's cursor, which belongs to the list if own says so.
func (p Page) Start(own func(Cursor) bool) (c Cursor, err error) {
	if p.Limit < 0 || p.Limit > MaxLimit {
		return c, errLimit
	}
	if p.Cursor == "" {
		return c, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil || json.Unmarshal(text, &c) != nil || !own(c) {
		return Cursor{}, errCursor
	}
	return c, nil
}

// SortedBy returns what the page's Sort names, or fallback does.
func SortedBy[T any](p Page, fallback string, sorts map[string]T) (T, error) {
	order, ok := sorts[cmp.Or(p.Sort, fallback)]
	if !ok {
		return order, &ParameterError{"sort", "must be one of " + strings.Join(slices.Sorted(maps.Keys(sorts)), ", ")}
	}
	return order, nil
}

// Sorts are the orders of a list, by name.
type Sorts[T any] map[string]func(a, b *T) int

// Descending orders items by a value, greatest first.
func Descending[T any, V cmp.Ordered](value func(*T) V) func(a, b *T) int {
	return func(a, b *T) int { return cmp.Compare(value(b), value(a)) }
}

// Alphabetical orders items by a text, whatever its case.
func Alphabetical[T any](value func(*T) string) func(a, b *T) int {
	return func(a, b *T) int { return strings.Compare(strings.ToLower(value(a)), strings.ToLower(value(b))) }
}

// SortedPage sorts a whole list and cuts a page from it. Items that tie keep their order.
func SortedPage[T any](items []T, p Page, fallback string, orders Sorts[T]) (List[T], error) {
	compare, err := SortedBy(p, fallback, orders)
	if err != nil {
		return List[T]{}, err
	}
	items = slices.Clone(items)
	sort.SliceStable(items, func(i, j int) bool { return compare(&items[i], &items[j]) < 0 })
	if p.Reverse {
		slices.Reverse(items)
	}
	return CutPage(items, p)
}

// CutPage returns a page of items that are in order.
func CutPage[T any](items []T, p Page) (List[T], error) {
	c, err := p.Start(func(c Cursor) bool { return c.Offset > 0 })
	if err != nil {
		return List[T]{}, err
	}
	start := min(c.Offset, len(items))
	end := min(start+p.Size(), len(items))
	list := List[T]{Items: append([]T{}, items[start:end]...), Total: len(items)}
	if end < len(items) {
		list.NextCursor = Cursor{Offset: end}.String()
	}
	return list, nil
}

// All yields the items of every page of a list, from the given page on. An error ends it.
func All[T any](p Page, list func(Page) (List[T], error)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for page := p; ; {
			l, err := list(page)
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range l.Items {
				if !yield(&l.Items[i], nil) {
					return
				}
			}
			if page.Cursor = l.NextCursor; page.Cursor == "" {
				return
			}
		}
	}
}

// DetailedGroups is the number of items in a page of errors or findings that get the details that cost most.
const DetailedGroups = 10
