package pages

import (
	"html/template"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/explorer/diff"
)

// maxDiffText bounds each side of a change, in bytes.
const maxDiffText = 1000

// diffLine is one side of a change, or a Note in its place.
type diffLine struct {
	Path  string
	Added bool
	Value template.HTML
	Note  string
}

// diffLines writes changes as a diff does. In a text that changed, it marks the words that differ.
func diffLines(changes []diff.Change) (lines []diffLine) {
	for _, c := range changes {
		if c.Masked {
			lines = append(lines, diffLine{Path: c.Path, Note: "masked or cut in both calls, so it may have changed"})
			continue
		}
		older, newer := c.Excerpts(maxDiffText)
		before, after := strings.SplitAfter(older, " "), strings.SplitAfter(newer, " ")
		same, head, tail := min(len(before), len(after)), 0, 0
		for head < same && before[head] == after[head] {
			head++
		}
		for head+tail < same && before[len(before)-1-tail] == after[len(after)-1-tail] {
			tail++
		}
		side := func(words []string) template.HTML {
			if head+tail == 0 {
				return textHTML(strings.Join(words, ""))
			}
			join := func(words []string) string { return escape(strings.Join(words, "")) }
			end := len(words) - tail
			return template.HTML("<bdi>" + join(words[:head]) + "<b>" + join(words[head:end]) + "</b>" + join(words[end:]) + "</bdi>")
		}
		if c.Before != nil {
			lines = append(lines, diffLine{Path: c.Path, Value: side(before)})
		}
		if c.After != nil {
			lines = append(lines, diffLine{Path: c.Path, Added: true, Value: side(after)})
		}
	}
	if n := len(changes); n > 0 && changes[n-1].More > 0 {
		lines = append(lines, diffLine{Note: "… and " + count(int64(changes[n-1].More)) + " more"})
	}
	return lines
}
