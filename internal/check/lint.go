package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/runes"
)

// Severity says whether a problem fails the check.
type Severity string

const (
	// Error is for what the specification or a common client refuses.
	Error Severity = "error"
	// Warning is for what depends on a client's set-up or version, or loses only detail.
	Warning Severity = "warning"
)

// Problem is a fault in a definition, or without a Tool in the whole server.
type Problem struct {
	Tool     string   `json:"tool"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Message says where the fault is, who refuses it, and how to mend it.
	Message string `json:"message"`
	// Fault is the first clause of the message.
	Fault string `json:"-"`
	// Source is where that refusal is documented or reported.
	Source string `json:"source"`
}

// rule is one fault that a named client refuses.
type rule struct {
	name                 string
	severity             Severity
	victim, mend, source string
	// A rule has one of these. Each returns a clause for every place that has the fault.
	inTool    func(*Listing, *tool) []string
	inListing func(*Listing) []string
}

// maxPlaces is how many places a message names.
const maxPlaces = 3

// problems returns one for all the places, if there are any.
func (r *rule) problems(tool string, places []string) []Problem {
	if len(places) == 0 {
		return nil
	}
	message := fmt.Sprintf("%s. %s. %s.", listSome(places), r.victim, r.mend)
	return []Problem{{Tool: tool, Rule: r.name, Severity: r.severity, Source: r.source, Fault: places[0], Message: message}}
}

// Lint returns the problems of a listing, errors first.
func Lint(l *Listing) []Problem {
	var problems []Problem
	for _, r := range slices.Concat(toolRules, schemaRules) {
		if r.inListing != nil {
			problems = append(problems, r.problems("", r.inListing(l))...)
			continue
		}
		for _, t := range l.tools {
			problems = append(problems, r.problems(t.name, r.inTool(l, t))...)
		}
	}
	SortProblems(problems)
	return slices.Compact(problems)
}

// SortProblems puts errors first.
func SortProblems(problems []Problem) {
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Rule, b.Rule))
	})
}

// when returns one clause if there is a fault.
func when(fault bool, format string, args ...any) []string {
	if !fault {
		return nil
	}
	return []string{fmt.Sprintf(format, args...)}
}

// listSome joins the first few clauses, and counts the rest.
func listSome(clauses []string) string {
	if len(clauses) > maxPlaces {
		return fmt.Sprintf("%s; and %d more", strings.Join(clauses[:maxPlaces], "; "), len(clauses)-maxPlaces)
	}
	return strings.Join(clauses, "; ")
}

// maxQuoted bounds a name or a value within a sentence.
const maxQuoted = 200

func shorten(s string, n int) string {
	if short := runes.Cut(s, n); len(short) < len(s) {
		return short + "…"
	}
	return s
}

func quote(s string) string { return strconv.Quote(shorten(s, maxQuoted)) }
