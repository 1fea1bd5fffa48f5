package traffic

import (
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/sqlite"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

var moments = flag.Int("moments", 1, "at how many moments of a week to check the faults")

// The history follows the clock, and the demo must work at any hour of any day.
func TestFaultsAreFoundWheneverTheDemoRuns(t *testing.T) {
	for i := range *moments {
		now := time.Date(2026, 3, 9, 4, 0, 0, 0, time.UTC).Add(time.Duration(i) * 7 * day / time.Duration(*moments))
		t.Run(now.Format("Mon 15h04"), func(t *testing.T) {
			store, err := sqlite.Open(sqlite.Options{Directory: t.TempDir()})
			require.NoError(t, err)
			defer func() { assert.NoError(t, store.Close()) }()
			var entries []*storage.Entry
			for _, r := range History(now) {
				entries = append(entries, storage.NewEntry(r))
			}
			require.NoError(t, store.Write(t.Context(), entries))
			all, err := explorer.New(store, explorer.Options{}).FindingsWith(t.Context(), query.Filter{}, triage.AnyStatus, query.Page{})
			require.NoError(t, err)

			var open, fixed, regressed []Fault
			for _, f := range all.Items {
				fault := Fault{string(f.Kind), f.Server, f.Tool}
				if f.Status == findings.Fixed {
					fixed = append(fixed, fault)
				} else if open = append(open, fault); f.Regressed {
					regressed = append(regressed, fault)
				}
			}
			require.Subset(t, open, Faults)
			assert.Equal(t, Faults[0], open[0])
			assert.Equal(t, []Fault{Fixed}, fixed)
			assert.Equal(t, []Fault{Regressed}, regressed)
		})
	}
}
