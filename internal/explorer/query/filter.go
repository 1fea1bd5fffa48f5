package query

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Filter is what a reader narrows a question to. The zero Filter is all that is kept.
// The comments name the URL parameters.
type Filter struct {
	// From (from) is inclusive and To (to) exclusive. The zero time leaves that end open.
	From, To time.Time

	Server        string // server
	ServerVersion string // version
	Tool          string // tool
	Client        string // client
	ClientVersion string // client_version
	User          string // user
	Session       string // session
	// Outcome (outcome) is "ok" or "error", by is_error; "hidden_failure" or "failed_task", which are among the
	// "ok"; or "failure" for any of the three ways to fail.
	Outcome string
	// ErrorGroup (error) is the Message of an ErrorGroup.
	ErrorGroup string
	// Type (type) is an event type, and Class (class) a Class. With class=call, a list has the events that figures count.
	Type  string
	Class string
	// Only (only) is "loops" for calls that are part of a loop, or "large" for large results.
	Only string
	// MinMS (min_ms) is inclusive and MaxMS (max_ms) exclusive, and 0 is no bound. Each is rounded, by at most 2%, to
	// an edge of the buckets that durations are counted in, as the edges of a LatencyBar are.
	MinMS, MaxMS float64
	// Mask (mask) is a kind, " at " and a path: something that redaction masked in the event.
	Mask string
	// Tags (tag.<key>) must all be on the event.
	Tags map[string]string
	// Query (q) has words and quoted phrases that must all be somewhere in the event. See package search.
	Query string
}

// None picks the events that have no tool, version, client, client version, user, session or error group.
const None = "(none)"

// likeNone matches None in any number of parentheses. One more pair makes such a text stand for itself.
var likeNone = regexp.MustCompile(`^\(+none\)+$`)

// Exactly returns the value with which a filter picks this text and no other.
func Exactly(text string) string {
	if likeNone.MatchString(text) {
		return "(" + text + ")"
	}
	return cmp.Or(text, None)
}

// ExactValue undoes Exactly.
func ExactValue(value string) string {
	if value == None {
		return ""
	}
	if likeNone.MatchString(value) && likeNone.MatchString(value[1:len(value)-1]) {
		return value[1 : len(value)-1]
	}
	return value
}

// Values of Filter.Outcome and Filter.Only, besides the outcomes themselves.
const (
	AnyFailure = "failure"
	OnlyLoops  = "loops"
	OnlyLarge  = "large"
)

const (
	tagPrefix = "tag."
	// These bound the work that one URL can ask for.
	maxFilterTags  = 16
	maxQueryLength = 500
)

// ParameterError says which parameter is bad. It is the reader's mistake: answer it with status 400.
type ParameterError struct {
	Parameter string
	Reason    string
}

func (e *ParameterError) Error() string { return e.Parameter + " " + e.Reason }

var (
	// FilterOutcomes has the outcomes that a value of the filter stands for, if they are several.
	FilterOutcomes = map[string][]string{
		string(storage.OutcomeOK): {
			string(storage.OutcomeOK), string(storage.OutcomeHiddenFailure), string(storage.OutcomeFailedTask),
		},
		string(storage.OutcomeError):         {string(storage.OutcomeError)},
		string(storage.OutcomeHiddenFailure): {string(storage.OutcomeHiddenFailure)},
		string(storage.OutcomeFailedTask):    {string(storage.OutcomeFailedTask)},
		AnyFailure: {
			string(storage.OutcomeError), string(storage.OutcomeHiddenFailure), string(storage.OutcomeFailedTask),
		},
	}
	filterChoices = map[string][]string{
		"outcome": slices.Sorted(maps.Keys(FilterOutcomes)),
		"class":   {string(storage.ClassCall), string(storage.ClassReport), string(storage.ClassTaskOutcome), string(storage.ClassOther)},
		"only":    {OnlyLoops, OnlyLarge},
	}
)

func (f *Filter) texts() map[string]*string {
	return map[string]*string{
		"server": &f.Server, "version": &f.ServerVersion, "tool": &f.Tool, "client": &f.Client, "client_version": &f.ClientVersion,
		"user": &f.User, "session": &f.Session, "outcome": &f.Outcome, "error": &f.ErrorGroup, "type": &f.Type, "class": &f.Class,
		"only": &f.Only, "mask": &f.Mask, "q": &f.Query,
	}
}

func (f *Filter) durations() map[string]*float64 {
	return map[string]*float64{"min_ms": &f.MinMS, "max_ms": &f.MaxMS}
}

// IsFilterParameter reports whether ParseFilter reads a parameter of this name.
func IsFilterParameter(name string) bool {
	var f Filter
	return name == "from" || name == "to" || strings.HasPrefix(name, tagPrefix) || f.texts()[name] != nil || f.durations()[name] != nil
}

// ParseFilter reads a filter from URL parameters. It passes over empty values, as a form sends them, and over
// parameters that are not a filter's. Its error is a *ParameterError.
func ParseFilter(values url.Values) (Filter, error) {
	var f Filter
	texts, times := f.texts(), map[string]*time.Time{"from": &f.From, "to": &f.To}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values.Get(name)
		key, isTag := strings.CutPrefix(name, tagPrefix)
		switch {
		case !IsFilterParameter(name):
		case slices.ContainsFunc(values[name], func(other string) bool { return other != value }):
			return Filter{}, &ParameterError{name, "is given more than once"}
		case value == "":
		case isTag:
			if f.Tags == nil {
				f.Tags = map[string]string{}
			}
			f.Tags[key] = value
		case times[name] != nil:
			t, err := parseBound(name, value)
			if err != nil {
				return Filter{}, err
			}
			*times[name] = t
		case f.durations()[name] != nil:
			ms, err := strconv.ParseFloat(value, 64)
			if err != nil || math.IsNaN(ms) || ms < 0 || ms > math.MaxInt32 {
				return Filter{}, &ParameterError{name, "must be a number of milliseconds"}
			}
			*f.durations()[name] = ms
		default:
			*texts[name] = value
		}
	}
	return f, f.Validate()
}

// parseBound reads from or to. A date stands for that whole day, in UTC.
func parseBound(name, value string) (time.Time, error) {
	value = strings.TrimSpace(value)
	if date, err := time.Parse(time.DateOnly, value); err == nil {
		if name == "to" {
			return date.AddDate(0, 0, 1), nil
		}
		return date, nil
	}
	// A plus sign that was not escaped arrives as a space.
	t, err := time.Parse(time.RFC3339, strings.ToUpper(strings.ReplaceAll(value, " ", "+")))
	if err != nil {
		return t, &ParameterError{name, "must be an RFC 3339 time, such as 2026-01-31T09:00:00Z"}
	}
	return t.UTC(), nil
}

// Validate returns a *ParameterError if the filter makes no sense. Every query calls it.
func (f Filter) Validate() error {
	texts := f.texts()
	for _, name := range slices.Sorted(maps.Keys(filterChoices)) {
		if value := *texts[name]; value != "" && !slices.Contains(filterChoices[name], value) {
			return &ParameterError{name, "must be one of " + strings.Join(filterChoices[name], ", ")}
		}
	}
	switch _, unnamed := f.Tags[""]; {
	case !f.To.IsZero() && f.To.Before(f.From):
		return &ParameterError{"from", "must not be later than to"}
	case unnamed:
		return &ParameterError{tagPrefix, "needs a key, as in tag.env=prod"}
	case len(f.Tags) > maxFilterTags:
		return &ParameterError{tagPrefix + "<key>", fmt.Sprintf("may be given for at most %d keys", maxFilterTags)}
	case len([]rune(f.Query)) > maxQueryLength:
		return &ParameterError{"q", fmt.Sprintf("may have at most %d characters", maxQueryLength)}
	}
	return nil
}

// Values returns the URL parameters that ParseFilter reads as f.
func (f Filter) Values() url.Values {
	values := url.Values{}
	for name, t := range map[string]time.Time{"from": f.From, "to": f.To} {
		if !t.IsZero() {
			values.Set(name, t.UTC().Format(time.RFC3339Nano))
		}
	}
	for name, text := range f.texts() {
		if *text != "" {
			values.Set(name, *text)
		}
	}
	for name, ms := range f.durations() {
		if *ms != 0 {
			values.Set(name, strconv.FormatFloat(*ms, 'f', -1, 64))
		}
	}
	for key, value := range f.Tags {
		values.Set(tagPrefix+key, value)
	}
	return values
}

// MarshalText writes the filter as a URL's query, which is how it stands in JSON.
func (f Filter) MarshalText() ([]byte, error) { return []byte(f.Values().Encode()), nil }
