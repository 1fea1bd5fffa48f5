package pages

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

func (v *view) loadChoices(ctx context.Context) (err error) {
	v.Choices, err = v.queries.Choices(ctx, v.Filter)
	return err
}

// menu is a list of links that each set one filter.
type menu struct {
	// Name says what the menu sets, and Label its present value.
	Name, Label string
	Set         bool
	Items       []menuItem
}

type menuItem struct {
	Label   string
	Link    link
	Current bool
}

func (v *view) menu(name, all, parameterName string, choices []parameter) menu {
	value := v.Here.Get(parameterName)
	m := menu{Name: name, Label: cmp.Or(value, all), Set: value != ""}
	for _, choice := range append([]parameter{{all, ""}}, choices...) {
		m.Items = append(m.Items, menuItem{choice.Name, v.Here.With(parameterName, choice.Value), choice.Value == value})
		if choice.Value == value {
			m.Label = choice.Name
		}
	}
	return m
}

func asChoices(values []string) (choices []parameter) {
	for _, value := range values {
		if strings.TrimSpace(value) != "" {
			choices = append(choices, parameter{value, value})
		}
	}
	return choices
}

// RangeMenu offers the time ranges.
func (v *view) RangeMenu() menu {
	m := menu{Name: "Time range", Label: "All time", Set: !v.Filter.From.IsZero() || !v.Filter.To.IsZero()}
	for _, r := range timeRanges {
		current := r.name == v.Here.Get("range")
		m.Items = append(m.Items, menuItem{r.label, v.Here.AllTime().With("range", r.name), current})
		if current {
			m.Label = r.label
		}
	}
	m.Items = append(m.Items, menuItem{"All time", v.Here.AllTime(), !m.Set})
	return m
}

// Yesterday leads to that day in UTC. The script moves it to the reader's zone.
func (v *view) Yesterday() link {
	today := v.now.UTC().Truncate(day)
	return v.Here.between(today.Add(-day), today)
}

// Menus are the filters that have a menu on this page.
func (v *view) Menus() []menu {
	var menus []menu
	if !slices.Contains(v.fixed, "server") {
		menus = append(menus, v.menu("Server", "All servers", "server", asChoices(v.Choices.Servers)))
	}
	menus = append(menus, v.menu("Client", "All clients", "client", asChoices(v.Choices.Clients)))
	if v.ListsCalls() {
		menus = append(menus, v.menu("Outcome", "Any outcome", "outcome", []parameter{
			{"Any failure", query.AnyFailure},
			{"Errors", string(storage.OutcomeError)},
			{"Hidden failures", string(storage.OutcomeHiddenFailure)},
			{"Failed tasks", string(storage.OutcomeFailedTask)},
			{"Reported as success", string(storage.OutcomeOK)},
		}))
	}
	return menus
}

// ListsCalls reports whether the page is one on which readers look for particular calls.
func (v *view) ListsCalls() bool { return v.Here.path == "events" || v.Here.path == "sessions" }

// Searches reports whether the page has a search box.
func (v *view) Searches() bool {
	return v.ListsCalls() || v.Here.path == "errors" || v.Here.path == "missing"
}

var filterLabels = map[string]string{
	"server": "Server", "tool": "Tool", "version": "Server version", "client": "Client", "client_version": "Client version",
	"user": "User ID", "session": "Session", "outcome": "Outcome", "error": "Error", "type": "Type", "class": "Only", "only": "Only",
	"q": "Words", "min_ms": "From (ms)", "max_ms": "Under (ms)", "mask": "Masked",
}

var valueLabels = map[parameter]string{
	{"class", string(storage.ClassCall)}:        "tool calls",
	{"class", string(storage.ClassReport)}:      "missing-tool reports",
	{"class", string(storage.ClassTaskOutcome)}: "outcomes of tasks",
	{"class", string(storage.ClassOther)}:       "other events",
	{"only", query.OnlyLarge}:                   "large results",
}

// field is a filter, as a text box or as a chip with a link that removes it.
type field struct {
	Name, Label, Value string
	Remove             link
}

// Fields are the text boxes under "More filters".
func (v *view) Fields() (fields []field) {
	for _, name := range []string{"tool", "user", "session", "server", "version", "client", "client_version"} {
		if !slices.Contains(v.fixed, name) {
			fields = append(fields, field{Name: name, Label: filterLabels[name], Value: v.Here.Get(name)})
		}
	}
	return fields
}

// BesideFields are the parameters that the form of Fields must repeat.
func (v *view) BesideFields() []parameter {
	var names []string
	for _, f := range v.Fields() {
		names = append(names, f.Name)
	}
	return v.Here.Except(names...)
}

// Chips are the filters in force that no other control shows.
func (v *view) Chips() (chips []field) {
	shown := append([]string{"range", "from", "to", "server", "client"}, v.fixed...)
	if v.ListsCalls() {
		shown = append(shown, "outcome")
	}
	if v.Searches() {
		shown = append(shown, "q")
	}
	for _, p := range v.Here.only(isFilter).Except(shown...) {
		label := cmp.Or(filterLabels[p.Name], p.Name)
		if key, isTag := strings.CutPrefix(p.Name, "tag."); isTag {
			label = "Tag " + key
		}
		chips = append(chips, field{Label: label, Value: cmp.Or(valueLabels[p], p.Value), Remove: v.Here.With(p.Name, "")})
	}
	if v.Page.Unused {
		chips = append(chips, field{Label: "Only", Value: "unused tools", Remove: v.Here.With("unused", "")})
	}
	return chips
}

// moment is one end of a time range, as a field for its date and one for its time of day. Both are in UTC.
type moment struct{ Name, Label, Date, Clock string }

// Moments are the fields of the time range.
func (v *view) Moments() []moment {
	moments := []moment{{Name: "from", Label: "From"}, {Name: "to", Label: "To"}}
	for i, t := range []time.Time{v.Filter.From, v.Filter.To} {
		if !t.IsZero() {
			moments[i].Date, moments[i].Clock = t.UTC().Format(time.DateOnly), t.UTC().Format("15:04")
		}
	}
	return moments
}

// Export leads to the JSON route of a list, with this page's filters. The page's own list keeps its order.
func (v *view) Export(route, format string) link {
	export := link{v.Here.root, "api/v1/" + route, v.Filter.Values()}.With("format", format)
	if route == v.Here.path && route != "releases" {
		return export.With("sort", v.Page.Sort, "reverse", v.Here.Get("reverse"), "name", v.Page.Name, "unused", v.Here.Get("unused"))
	}
	return export
}
