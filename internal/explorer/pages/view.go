package pages

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/listening"
)

// view is one request, and what every page shows around its content.
type view struct {
	ctx     context.Context
	w       http.ResponseWriter
	r       *http.Request
	queries *explorer.Queries
	// addresses are for the first page of an empty store.
	addresses *listening.Directory
	now       time.Time
	// code is the status, if it is not 200.
	code int

	// Title names the page in the browser's tab.
	Title  string
	Status explorer.Status
	Filter query.Filter
	Page   query.Page
	// Here is this page, and Scope has only its filters, with those that its path implies.
	Here, Scope link

	// RangeNote says what is wrong with the time range that the reader asked for.
	RangeNote string
	// CutSearch is set if the page's search ran out of time.
	CutSearch *cutSearch
	// Erased says what an erasure removed, when it led here.
	Erased string
	// Choices are the values that the filter's menus offer.
	Choices explorer.Choices

	// fixed are the filters that the path sets, which the reader cannot change.
	fixed []string
	order order
}

func newView(w http.ResponseWriter, r *http.Request, queries *explorer.Queries) *view {
	path := strings.TrimPrefix(r.URL.EscapedPath(), "/")
	here := link{root: "./", path: path, query: r.URL.Query()}
	if depth := strings.Count(path, "/"); depth > 0 {
		here.root = strings.Repeat("../", depth)
	}
	return &view{
		ctx: r.Context(), w: w, r: r, queries: queries, now: time.Now(),
		Status: queries.Status(r.Context()), Here: here, Scope: here.only(isFilter),
	}
}

func isFilter(name string) bool { return name == "range" || query.IsFilterParameter(name) }

func (v *view) serve(show func(*view) error) (err error) {
	if _, err := url.ParseQuery(v.r.URL.RawQuery); err != nil {
		return &query.ParameterError{Parameter: "The query", Reason: "cannot be read: " + err.Error()}
	}
	if tidy := tidyForm(v.Here.query); v.r.Method == http.MethodGet && !maps.EqualFunc(tidy, v.Here.query, slices.Equal) {
		return v.redirect(link{v.Here.root, v.Here.path, tidy})
	}
	v.dropEarlyEnd()
	if v.Filter, err = query.ParseFilter(v.Here.query); err != nil {
		return err
	}
	if err := v.applyRange(); err != nil {
		return err
	}
	if v.Page, err = query.ParsePage(v.Here.query); err != nil {
		return err
	}
	return show(v)
}

// tidyForm turns what a filter's form sends into an address worth sharing: no empty values, whole times, and
// tag=key=value as tag.key=value.
func tidyForm(query url.Values) url.Values {
	tidy := url.Values{}
	for name, values := range query {
		for _, value := range values {
			name := name
			if key, tagValue, found := strings.Cut(value, "="); name == "tag" && found {
				name, value = "tag."+strings.TrimSpace(key), strings.TrimSpace(tagValue)
			}
			// Without the script, a form sends a date and a time of day apart, and shows them in UTC.
			if name == "from_time" || name == "to_time" {
				continue
			}
			if clock := query.Get(name + "_time"); clock != "" && value != "" && (name == "from" || name == "to") {
				value += "T" + clock
			}
			if t, err := time.Parse("2006-01-02T15:04", value); err == nil && (name == "from" || name == "to") {
				value = t.Format(time.RFC3339)
			}
			if value != "" {
				tidy.Add(name, value)
			}
		}
	}
	return tidy
}

// dropEarlyEnd leaves out a To that lies before From, which is a slip that deserves a note and no error page.
func (v *view) dropEarlyEnd() {
	bound := func(name string) query.Filter {
		f, _ := query.ParseFilter(url.Values{name: {v.Here.Get(name)}}) // the whole filter is checked next
		return f
	}
	if from, to := bound("from").From, bound("to").To; !to.IsZero() && !from.Before(to) {
		v.Here, v.Scope = v.Here.With("to", ""), v.Scope.With("to", "")
		v.RangeNote = "To must be later than From, so it was left out."
	}
}

// timeRange is a span that ends at present. It keeps a bookmark current, which from and to do not.
type timeRange struct {
	name, label string
	length      time.Duration
}

const day = 24 * time.Hour

var timeRanges = []timeRange{
	{"1h", "Last hour", time.Hour}, {"24h", "Last 24 hours", day}, {"7d", "Last 7 days", 7 * day}, {"30d", "Last 30 days", 30 * day},
}

func (v *view) applyRange() error {
	name := v.Here.Get("range")
	i := slices.IndexFunc(timeRanges, func(r timeRange) bool { return r.name == name })
	switch {
	case v.Here.query.Has("tag"):
		return &query.ParameterError{Parameter: "tag", Reason: "must be a key and a value, such as env=prod"}
	case name == "":
		return nil
	case i < 0:
		return &query.ParameterError{Parameter: "range", Reason: "must be one of 1h, 24h, 7d, 30d"}
	case !v.Filter.From.IsZero() || !v.Filter.To.IsZero():
		return &query.ParameterError{Parameter: "range", Reason: "cannot be given together with from or to"}
	}
	v.Filter.From, v.Filter.To = v.last(timeRanges[i].length)
	return nil
}

// last returns the span of that length that ends with the present minute.
func (v *view) last(length time.Duration) (from, to time.Time) {
	to = v.now.UTC().Truncate(time.Minute).Add(time.Minute)
	return to.Add(-length), to
}

// named returns the name that the path gives for a wildcard, or the query in its stead. It then filters the page.
func (v *view) named(wildcard string) string {
	name := v.r.PathValue(wildcard)
	if name == nameInQuery {
		name = v.Here.Get(wildcard)
	}
	v.fixed = append(v.fixed, wildcard)
	v.Scope = v.Scope.With(wildcard, name)
	return name
}

// pageOf returns the page that the reader asked for, with a size that suits the list.
func (v *view) pageOf(size int) query.Page {
	p := v.Page
	p.Limit = cmp.Or(p.Limit, size)
	return p
}

// Filtered reports whether the reader narrowed the page.
func (v *view) Filtered() bool { return len(v.Here.only(isFilter).query) > 0 }

// Unfiltered is this page without the reader's filters.
func (v *view) Unfiltered() link {
	return v.Here.only(func(name string) bool { return !isFilter(name) || slices.Contains(v.fixed, name) }).With()
}

// Onward has the filters that the main menu carries to other pages. A bad one stays behind.
func (v *view) Onward() link {
	if v.code == http.StatusBadRequest {
		return v.Here.Bare()
	}
	return v.Here.Lasting()
}

// Calls lists the calls that the page's figures count.
func (v *view) Calls() link { return v.Scope.To("events").With("class", string(storage.ClassCall)) }

// Rows lists the events of a filter that a query gave.
func (v *view) Rows(f query.Filter) link {
	rows := link{v.Here.root, "events", f.Values()}
	if name := v.Here.Get("range"); name != "" && f.From.Equal(v.Filter.From) && f.To.Equal(v.Filter.To) {
		return rows.With("range", name, "from", "", "to", "")
	}
	return rows
}

// OfAnyOutcome lists the calls that the rate of a filter's events is of.
func (v *view) OfAnyOutcome(f query.Filter) link {
	return v.Rows(f).With("outcome", "", "error", "", "only", "", "q", "", "mask", "", "min_ms", "", "max_ms", "")
}

// section is an entry of the main menu.
type section struct {
	Path, Label string
	// Group is the heading that stands above it.
	Group string
}

var sections = []section{
	{"", "Overview", ""},
	{"errors", "Errors", "Improve"},
	{"missing", "Missing tools", ""},
	{"tools", "Tools", ""},
	{"releases", "Releases", ""},
	{"sessions", "Sessions", "Explore"},
	{"events", "Events", ""},
	{"clients", "Clients", ""},
	{"users", "Users", ""},
	{"redactions", "Redactions", ""},
}

// Sections returns the main menu.
func (*view) Sections() []section { return sections }

// Section is the path of the main menu's entry that this page belongs to.
func (v *view) Section() string {
	first, _, _ := strings.Cut(v.Here.path, "/")
	return first
}

// Retention says how long events are kept, or nothing if that is for ever.
func (v *view) Retention() string {
	kept := time.Duration(v.Status.RetentionHours * float64(time.Hour))
	switch {
	case kept == 0:
		return ""
	case kept%day == 0:
		return counted(int64(kept/day), "day")
	}
	return length(kept)
}

// Full reports whether the store is so near its size limit that new events push old ones out.
func (v *view) Full() bool { return v.Status.MaxBytes > 0 && v.Status.Bytes >= v.Status.MaxBytes/10*9 }
