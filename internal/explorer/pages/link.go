package pages

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// link is an address relative to the page that shows it. Its methods return copies.
type link struct {
	// root leads from that page to the explorer's first, and path is escaped.
	root, path string
	query      url.Values
}

func (l link) String() string {
	if len(l.query) == 0 {
		return l.root + l.path
	}
	return l.root + l.path + "?" + l.query.Encode()
}

// Get returns the value of a parameter.
func (l link) Get(name string) string { return l.query.Get(name) }

// To leads to another path with the same parameters.
func (l link) To(path string) link { return link{l.root, path, l.query} }

// Bare has no parameters.
func (l link) Bare() link { return link{root: l.root, path: l.path} }

// With sets parameters from names and values, and removes those with an empty value. It leads to the list's first
// page, unless it sets the cursor.
func (l link) With(pairs ...string) link {
	l = l.only(func(name string) bool { return name != "cursor" })
	for pair := range slices.Chunk(pairs, 2) {
		if l.query.Set(pair[0], pair[1]); pair[1] == "" {
			l.query.Del(pair[0])
		}
	}
	return l
}

func (l link) only(keep func(name string) bool) link {
	query := make(url.Values, len(l.query))
	for name, values := range l.query {
		if keep(name) {
			query[name] = values
		}
	}
	return link{l.root, l.path, query}
}

// Lasting keeps the filters that follow the reader from page to page.
func (l link) Lasting() link {
	return l.only(func(name string) bool {
		return slices.Contains([]string{"range", "from", "to", "server", "client"}, name) || strings.HasPrefix(name, "tag.")
	})
}

// AllTime drops the time range.
func (l link) AllTime() link { return l.With("range", "", "from", "", "to", "") }

// between sets the time range. The zero time leaves that end open.
func (l link) between(from, to time.Time) link {
	bounds := query.Filter{From: from, To: to}.Values()
	return l.With("range", "", "from", bounds.Get("from"), "to", bounds.Get("to"))
}

// Slower narrows to the calls that took at least so long.
func (l link) Slower(ms float64) link { return l.With("min_ms", strconv.FormatFloat(ms, 'f', -1, 64)) }

// OfTool narrows to one tool.
func (l link) OfTool(name storage.ToolName) link {
	return l.With("server", name.Server, "tool", name.Tool)
}

// nameInQuery stands in a path for a name that the query has.
const nameInQuery = "-"

// child appends a name to the path. Browsers and proxies rewrite dot segments and slashes, escaped or not, so
// such a name goes in the query.
func (l link) child(parameter, name string) link {
	if strings.Trim(name, ".") == "" || name == nameInQuery || strings.ContainsAny(name, "/\\\x00") {
		return l.To(l.path+"/"+nameInQuery).With(parameter, name)
	}
	return l.To(l.path+"/"+url.PathEscape(name)).With(parameter, "")
}

// Tool leads to a tool's page.
func (l link) Tool(server, tool string) link {
	return l.Lasting().To("tools").child("server", server).child("tool", tool)
}

// User leads to a user's page.
func (l link) User(id string) link { return l.Lasting().To("users").child("user", id) }

// Erase leads to the confirmation for erasing a user.
func (l link) Erase(id string) link {
	user := l.Bare().User(id)
	return user.To(user.path + "/erase")
}

// Finding leads to a finding's page.
func (l link) Finding(id string) link { return l.Bare().To("findings").child("id", id) }

// Session leads to a replay.
func (l link) Session(id string) link { return l.Bare().To("sessions").child("session", id) }

// Event leads to one event.
func (l link) Event(id string) link { return l.Bare().To("events").child("id", id) }

// Step leads to an event within its replay, or to the event itself if it has no session.
func (l link) Step(session, id string) string {
	if session == "" {
		return l.Event(id).String()
	}
	return l.Session(session).With("at", id).String() + "#at"
}

// parameter is a name and a value of a query.
type parameter struct{ Name, Value string }

// Except returns the parameters that a form must repeat, given those that it has fields for.
func (l link) Except(fields ...string) []parameter {
	var kept []parameter
	for _, name := range slices.Sorted(maps.Keys(l.query)) {
		if name != "cursor" && !slices.Contains(fields, name) {
			kept = append(kept, parameter{name, l.Get(name)})
		}
	}
	return kept
}
