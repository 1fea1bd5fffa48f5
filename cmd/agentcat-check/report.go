package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/cli"
)

// report is all that a check found. Its JSON form is public.
type report struct {
	Server  string `json:"server,omitempty"`
	Version string `json:"version,omitempty"`
	// Tools is nil if calls were only saved.
	Tools    *int                  `json:"tools,omitzero"`
	Finding  string                `json:"finding,omitempty"`
	Problems []check.Problem       `json:"problems"`
	Results  []check.Result        `json:"results"`
	Totals   map[check.Verdict]int `json:"totals"`
	Notes    []string              `json:"notes,omitempty"`
	// Incomplete says why the report cannot count as a pass.
	Incomplete string `json:"incomplete,omitempty"`
}

func (r *report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *report) setResults(results []check.Result) {
	r.Results, r.Totals = results, map[check.Verdict]int{}
	for _, result := range results {
		r.Totals[result.Verdict] += result.Calls
	}
}

// fails reports whether a verdict fails the check. An old failure does so only when its fix is being proved.
func (r *report) fails(verdict check.Verdict) bool {
	return verdict == check.Breaks || verdict == check.StillFails && r.Finding != ""
}

func (r *report) errors() (n int) {
	for _, p := range r.Problems {
		if p.Severity == check.Error {
			n++
		}
	}
	return n
}

func (r *report) exitCode() int {
	switch {
	case r.errors() > 0 || slices.ContainsFunc(r.Results, func(result check.Result) bool { return r.fails(result.Verdict) }):
		return exitFailed
	case r.Incomplete != "":
		return exitNotChecked
	}
	return exitPassed
}

// summary is the outcome in one line, without recorded text.
func (r *report) summary() string {
	outcome := map[int]string{exitPassed: "Passed", exitFailed: "Failed", exitNotChecked: "Not checked"}[r.exitCode()]
	text := fmt.Sprintf("%s. %s: %s, %s.",
		outcome, cli.Count(*r.Tools, "tool"), cli.Count(r.errors(), "error"), cli.Count(len(r.Problems)-r.errors(), "warning"))
	var totals []string
	calls := 0
	for _, verdict := range check.Verdicts {
		if n := r.Totals[verdict]; n > 0 {
			totals, calls = append(totals, fmt.Sprintf("%d %s", n, verdict)), calls+n
		}
	}
	if calls > 0 {
		text += fmt.Sprintf(" %s: %s.", cli.Count(calls, "call"), strings.Join(totals, ", "))
	}
	return text
}

// entry is a result or a problem, as every format but JSON shows it.
type entry struct {
	// label is a verdict or a severity. Only tool and the values of details may hold recorded text.
	label, tool, extent string
	details             []detail
	fails, undecided    bool
}

type detail struct{ name, value string }

// entries returns what is worth a reader's time, worst first.
func (r *report) entries(withOK bool) []entry {
	var entries []entry
	for _, result := range r.Results {
		if result.Verdict != check.OK || withOK {
			entries = append(entries, r.entryOf(result))
		}
	}
	for _, p := range r.Problems {
		details := []detail{{"why", p.Message}, {"see", p.Source}}
		entries = append(entries, entry{
			label: string(p.Severity), tool: p.Tool, extent: p.Rule, details: details, fails: p.Severity == check.Error,
		})
	}
	failing := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !e.fails })
	return append(failing, slices.DeleteFunc(entries, func(e entry) bool { return e.fails })...)
}

func (r *report) entryOf(result check.Result) entry {
	e := entry{
		label: string(result.Verdict), tool: result.Tool, extent: cli.Count(result.Calls, "call"),
		details: []detail{{"why", result.Reason}}, fails: r.fails(result.Verdict),
	}
	e.undecided = !e.fails && result.Verdict != check.OK && result.Verdict != check.Fixed
	if result.Sessions > 0 {
		e.extent += " in " + cli.Count(result.Sessions, "session")
	}
	if result.Verdict == check.Skipped || result.Verdict == check.OK {
		return e
	}
	before, after := result.Example.Before, result.Example.After
	if after != "" && before == "" {
		before = "succeeded"
	} else if result.Verdict == check.Fixed {
		after = "succeeds"
	}
	e.details = slices.DeleteFunc(append(e.details,
		detail{"clients", strings.Join(result.Clients, ", ")}, detail{"example", result.Example.Arguments},
		detail{"before", before}, detail{"after", after}, detail{"events", strings.Join(result.EventIDs, " ")},
	), func(d detail) bool { return d.value == "" })
	return e
}

// printable keeps recorded text on one line, and spells out what a terminal would act on or hide.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}
