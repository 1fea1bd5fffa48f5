package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelcol-agentcat/collector/internal/cli"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor"
)

// counts holds each of the processor's metrics by the values of its attributes, which are in the order of their keys.
type counts map[string]map[string]int

func countsOf(collected metricdata.ResourceMetrics) counts {
	all := counts{}
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			sum, _ := m.Data.(metricdata.Sum[int64])
			values := map[string]int{}
			for _, point := range sum.DataPoints {
				var labels []string
				for _, label := range point.Attributes.ToSlice() {
					labels = append(labels, label.Value.String())
				}
				values[strings.Join(labels, " ")] = int(point.Value)
			}
			all[strings.TrimPrefix(m.Name, "otelcol_processor_agentcat_")] = values
		}
	}
	return all
}

// report is what a configuration did to the files. It holds paths and counts, and no values.
type report struct {
	rules                                              []agentcatredactprocessor.RuleConfig
	events, spans, texts, redactedBefore, otherRecords int
	// nameless is set if a tool's result came without the tool's name.
	nameless bool
	// redactions and credentials count the events with each entry of agentcat.redactions and agentcat.masked_credentials.
	redactions, credentials map[string]int
	metrics                 counts
}

func (r *report) applied(rule int) int { return r.metrics["rule_matches"][strconv.Itoa(rule)] }

func (r *report) found(rule int, path string) int {
	return r.metrics["rule_path_matches"][path+" "+strconv.Itoa(rule)]
}

// unmatched returns a line for each rule that applied to nothing, and each path that led nowhere.
func (r *report) unmatched() []string {
	var lines []string
	for i, rule := range r.rules {
		if r.applied(i) == 0 {
			hint := ""
			if r.nameless && len(rule.Tools) > 0 {
				hint = " (name the result's tool with --tool)"
			}
			lines = append(lines, fmt.Sprintf("rules::%d applied to no event%s", i, hint))
			continue
		}
		for _, path := range slices.Concat(rule.Remove, rule.Mask) {
			if r.found(i, path) == 0 {
				lines = append(lines, fmt.Sprintf("rules::%d: nothing is at %s", i, path))
			}
		}
	}
	return lines
}

func (r *report) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Read %s", cli.Count(r.events, "event"))
	if r.spans > 0 {
		fmt.Fprintf(&out, " and %s", cli.Count(r.spans, "span"))
	}
	out.WriteString(".\n")
	if r.texts > 0 {
		fmt.Fprintf(&out, "Took %s for the text that a tool returned.\n", cli.Count(r.texts, "file"))
	}
	if r.otherRecords > 0 {
		fmt.Fprintf(&out, "Passed over %s without an event.\n", cli.Count(r.otherRecords, "log record"))
	}
	if r.redactedBefore > 0 {
		fmt.Fprintf(&out, "%s had been redacted before: what was removed then cannot match a rule.\n", cli.Count(r.redactedBefore, "event"))
	}
	if len(r.metrics["masks"]) == 0 {
		out.WriteString("\nNothing was masked.\n")
	}
	section(&out, "Masked, by the number of events", countLines(r.redactions))
	section(&out, "Credentials, by the number of events", countLines(r.credentials))
	section(&out, "Masks, by kind", countLines(r.metrics["masks"]))
	section(&out, "Dropped events, by reason", countLines(r.metrics["dropped_events"]))
	section(&out, "Payloads and tags left out, by reason", countLines(r.metrics["dropped_fields"]))
	section(&out, "Rules, by the number of events", r.ruleLines())
	section(&out, "Never matched", r.unmatched())
	return out.String()
}

func (r *report) ruleLines() []string {
	var lines []string
	for i, rule := range r.rules {
		title := fmt.Sprintf("rules::%d", i)
		if len(rule.Tools) > 0 {
			title += ", tools " + strings.Join(rule.Tools, ", ")
		}
		if rule.When != "" {
			title += ", when " + strings.TrimSpace(rule.When)
		}
		lines = append(lines, countLine(r.applied(i), title))
		if rule.Drop {
			lines = append(lines, countLine(r.applied(i), "  drop"))
		}
		for _, path := range rule.Remove {
			lines = append(lines, countLine(r.found(i, path), "  remove "+path))
		}
		for _, path := range rule.Mask {
			lines = append(lines, countLine(r.found(i, path), "  mask "+path))
		}
	}
	return lines
}

// countLines puts the most frequent first.
func countLines(counted map[string]int) []string {
	lines := slices.SortedFunc(maps.Keys(counted), func(a, b string) int { return cmp.Or(counted[b]-counted[a], strings.Compare(a, b)) })
	for i, name := range lines {
		lines[i] = countLine(counted[name], name)
	}
	return lines
}

func countLine(n int, name string) string { return fmt.Sprintf("%5d  %s", n, name) }

func section(out *strings.Builder, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "\n%s:\n", title)
	}
	for _, line := range lines {
		fmt.Fprintf(out, "  %s\n", printable(line, ""))
	}
}
