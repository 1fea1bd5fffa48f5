package pages

import (
	"cmp"
	"html/template"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/explorer"
)

// findings are a page of what to fix.
type findings struct {
	explorer.List[explorer.Finding]
	// Most is the greatest number of sessions that one of them hurt.
	Most int64
	// Changed is how the first one's tool was redefined, if that is a regression which came with a new definition.
	Changed []explorer.Change
}

// loadChange puts the likely cause of the first finding on the first screen.
func (f *findings) loadChange(v *view) error {
	if len(f.Items) == 0 || f.Items[0].Comparison == nil || f.Items[0].Comparison.Definition != "changed" {
		return nil
	}
	first := &f.Items[0]
	// Definitions do not depend on the filter, and a narrow one spares the work for the tool's figures.
	tool, err := v.queries.Tool(v.ctx, explorer.Filter{From: first.LastSeen, To: first.LastSeen}, first.ToolName)
	for _, form := range tool.Definitions {
		if f.Changed == nil && (form.ServerVersion == first.Version || first.Version == "" && !form.First.After(first.LastSeen)) {
			f.Changed = form.Changes
		}
	}
	return err
}

// RecoveryOf returns what worked after a finding's failures. A regression borrows that of its latest failure's group.
func (f *findings) RecoveryOf(finding explorer.Finding) *explorer.Recovery {
	if finding.Kind == explorer.Regression && len(finding.Examples) > 0 && finding.Examples[0].Failed() {
		for i := range f.Items {
			if other := &f.Items[i]; other.Recovery != nil && other.ToolName == finding.ToolName && other.Message == finding.Examples[0].ErrorGroup {
				return other.Recovery
			}
		}
	}
	return finding.Recovery
}

func (f *findings) load(v *view, p explorer.Page) (err error) {
	f.List, err = v.queries.Findings(v.ctx, v.Filter, p)
	f.Most = most(f.Items, func(f *explorer.Finding) int64 { return f.Sessions })
	return err
}

// kind is how a kind of finding is shown.
type kind struct{ Label, Tone string }

func kindOf(k explorer.FindingKind) kind {
	return map[explorer.FindingKind]kind{
		explorer.FailedStart:   {"Server down", "error"},
		explorer.FailingTool:   {"Failing tool", "error"},
		explorer.HiddenFailure: {"Hidden failure", "hidden_failure"},
		explorer.Regression:    {"Regression", "error"},
		explorer.Loop:          {"Loop", "hidden_failure"},
		explorer.MissingTool:   {"Missing tool", "report"},
		explorer.LargeResult:   {"Large result", "plain"},
		explorer.UnusedTool:    {"Unused tool", "plain"},
	}[k]
}

// statementHTML sets the tool's name and the error's message apart from the words of a finding's summary.
func statementHTML(f explorer.Finding) template.HTML {
	var html template.HTML
	subject := cmp.Or(f.Tool, f.Server)
	rest, named := strings.CutPrefix(f.Summary, subject+" ")
	if named {
		html = `<b>` + textHTML(cut(100, subject)) + `</b> `
	}
	if before, after, quoted := strings.Cut(rest, ": "+f.Message); quoted && f.Message != "" {
		html += textHTML(before) + `: <q>` + patternHTML(cut(200, f.Message)) + `</q>`
		if words, paths, found := strings.Cut(after, " a change to "); found {
			return html + textHTML(words) + ` a change to <span class="code">` + textHTML(paths) + `</span>`
		}
		return html + textHTML(after)
	}
	return html + textHTML(rest)
}
