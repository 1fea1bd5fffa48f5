package sqlite

import (
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// A store may have about as many sessions as events, and a group for each would take too much memory.
const (
	// sessionBatch is how many are counted at once, in some 15 MB.
	sessionBatch = 1 << 16
	// maxSessionBatches keeps the cost linear, since one long session can make each batch read every segment.
	maxSessionBatches = 16
)

func ranksSessions(a *storage.Aggregation, m *matcher) bool {
	return slices.Equal(a.By, []storage.Dimension{storage.BySession}) && a.Limit > 0 && m.sessions == nil
}

// rankSessions counts one batch of sessions after another, and keeps only the groups that rank first so far.
func (v *view) rankSessions(a *storage.Aggregation, m *matcher, batch int64) []storage.Group {
	var all int64
	v.query("SELECT count(*) FROM sessions").scan(&all)
	batch = max(batch, all/maxSessionBatches+1)
	groups := []storage.Group{}
	for last := int64(0); ; {
		ids := v.query("SELECT id FROM sessions WHERE id > ? ORDER BY id LIMIT ?", last, batch).integers()
		if len(ids) == 0 {
			return groups
		}
		m.sessions, last = ids, ids[len(ids)-1]
		c := v.newCounter(a, m)
		v.count(c)
		groups = a.Arrange(append(groups, v.results(c)...))
	}
}
