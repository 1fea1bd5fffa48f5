package pages

import (
	"cmp"
	"context"
	"html/template"

	"github.com/otelcol-agentcat/collector/internal/explorer/diff"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// findingList is a page of what to fix.
type findingList struct {
	triage.Board
	// Status is that of all its findings, or "all".
	Status findings.Status
	// Changed is how the first one's tool was redefined, if that is a regression which came with a new definition.
	Changed []diff.Change
}

// definitionChange returns how a regression's tool was redefined, which is its likely cause.
func definitionChange(ctx context.Context, v *view, f *triage.Finding) ([]diff.Change, error) {
	if f.Comparison == nil || f.Comparison.Definition != "changed" {
		return nil, nil
	}
	// Definitions do not depend on the filter, and a narrow one spares the work for the tool's figures.
	tool, err := v.queries.Tool(ctx, query.Filter{From: f.LastSeen, To: f.LastSeen}, f.ToolName)
	for _, form := range tool.Definitions {
		if form.ServerVersion == f.Version || f.Version == "" && !form.First.After(f.LastSeen) {
			return form.Changes, err
		}
	}
	return nil, err
}

// listFindings lists those of the status that the reader picked.
func (v *view) listFindings(ctx context.Context, f query.Filter, p query.Page) (findingList, error) {
	status := cmp.Or(findings.Status(v.Here.Get("status")), findings.Open)
	board, err := v.queries.Board(ctx, f, status, p)
	return findingList{Board: board, Status: status}, err
}

// statusTab leads to the findings of one status.
type statusTab struct {
	Label     string
	Parameter string
	Count     int64
	Current   bool
}

// Tabs returns nothing while all findings are open.
func (f *findingList) Tabs() []statusTab {
	tabs := []statusTab{{statusLabels[findings.Open], "", int64(f.Counts[findings.Open]), f.Status == findings.Open}}
	for _, status := range []findings.Status{findings.Fixed, findings.Resolved, findings.Ignored} {
		if f.Counts[status] > 0 || status == f.Status {
			tabs = append(tabs, statusTab{statusLabels[status], string(status), int64(f.Counts[status]), status == f.Status})
		}
	}
	if len(tabs) == 1 {
		return nil
	}
	return tabs
}

var statusLabels = map[findings.Status]string{
	findings.Open: "Open", findings.Fixed: "Fixed", findings.Resolved: "Resolved", findings.Ignored: "Ignored",
}

// stateOf returns the badge of a finding's state. One that is plainly open has none.
func stateOf(f triage.Finding) kind {
	switch {
	case f.Regressed:
		return kind{"Came back", "error"}
	case f.Status == findings.Open:
		return kind{}
	case f.Status != findings.Fixed:
		return kind{statusLabels[f.Status], "plain"}
	case f.Fix.Reason == findings.LaterVersion:
		return kind{"Fixed in " + cut(24, f.FixedIn), "ok"}
	}
	return kind{"Fixed", "ok"}
}

// kind is how a kind of finding is shown.
type kind struct{ Label, Tone string }

func kindOf(k triage.FindingKind) kind {
	return map[triage.FindingKind]kind{
		triage.FailedStart:    {"Server down", "error"},
		triage.FailingTool:    {"Failing tool", "error"},
		triage.HiddenFailure:  {"Hidden failure", "hidden_failure"},
		triage.Regression:     {"Regression", "error"},
		triage.BadDefinition:  {"Bad definition", "error"},
		triage.BreakingChange: {"Breaking change", "error"},
		triage.SlowCalls:      {"Slow calls", "hidden_failure"},
		triage.Loop:           {"Loop", "hidden_failure"},
		triage.MissingTool:    {"Missing tool", "report"},
		triage.LargeResult:    {"Large result", "plain"},
		triage.UnusedTool:     {"Unused tool", "plain"},
	}[k]
}

// statementHTML sets the tool's name and the error's message apart from the words of a finding's summary.
func statementHTML(f triage.Finding) (html template.HTML) {
	for _, p := range f.Sentence {
		switch p.Role {
		case triage.RoleName:
			html += `<b>` + textHTML(cut(100, p.Text)) + `</b>`
		case triage.RoleMessage:
			html += `<q>` + patternHTML(cut(200, p.Text)) + `</q>`
		case triage.RoleCode:
			html += `<span class="code">` + textHTML(p.Text) + `</span>`
		default:
			html += textHTML(p.Text)
		}
	}
	return html
}
