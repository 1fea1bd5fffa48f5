package triage

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

func TestBreakThatMakesCallsFailIsOneCard(t *testing.T) {
	tool := storage.ToolName{Server: "orders", Tool: "search"}
	broken := Finding{Kind: BreakingChange, Status: findings.Open, ToolName: tool, Breakage: &Breakage{Version: "2"}}
	for name, c := range map[string]struct {
		change func(*Finding)
		cards  int
	}{
		"the same release":         {func(*Finding) {}, 1},
		"another release":          {func(f *Finding) { f.Version = "3" }, 2},
		"another tool":             {func(f *Finding) { f.Tool = "refund" }, 2},
		"a regression that closed": {func(f *Finding) { f.Status = findings.Fixed }, 2},
	} {
		regression := Finding{Kind: Regression, Status: findings.Open, ToolName: tool, Version: "2"}
		regression.identity.Subject = findings.OneFailure
		c.change(&regression)
		cards := withoutRealisedBreaks([]Finding{regression, broken})
		assert.Len(t, cards, c.cards, name)
		assert.Equal(t, Regression, cards[0].Kind, name)
	}
}
