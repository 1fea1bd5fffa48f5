package clickhouse

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// maxHashes keeps a mutation's text under the 128 KiB that ClickHouse allows a field of a form by default.
const maxHashes = 5000

// Erase implements storage.Store.
func (s *Store) Erase(ctx context.Context, events storage.UserEvents) (erased int64, err error) {
	chunks := slices.Collect(slices.Chunk(events.Unnamed, maxHashes))
	if len(chunks) == 0 {
		chunks = append(chunks, nil)
	}
	for i, ids := range chunks {
		// The events that name the user go last, since a second try finds the others through them.
		user := ""
		if i == len(chunks)-1 {
			user = events.User
		}
		n, err := s.erase(ctx, user, ids)
		if err != nil {
			return erased, fmt.Errorf("the erasure may not be complete, so repeat it: %w", err)
		}
		erased += n
	}
	return erased, nil
}

// erase removes the events that name the user, if there is one, and those with the IDs.
//
// It uses mutations, which rewrite the parts, and not DELETE, which only hides rows. ClickHouse keeps the text of a
// mutation, so that names only hashes. It has no subquery, which replicas could answer differently.
func (s *Store) erase(ctx context.Context, user string, ids []string) (int64, error) {
	var p parameters
	hashes, err := queryOne[struct {
		User uint64   `json:"user"`
		IDs  []uint64 `json:"ids"`
	}](ctx, s, "SELECT sipHash64("+p.text(user)+") AS user, arrayMap(id -> sipHash64(id), "+p.texts(ids)+") AS ids", p)
	if err != nil {
		return 0, err
	}
	// An event without a user has the hash 0, not that of the empty text.
	condition := fmt.Sprint("user_hash = ", hashes.User)
	if len(ids) > 0 {
		condition += " OR sipHash64(id) IN " + numbers(hashes.IDs)
	}

	var shown int64
	// Bodies go first, since a second try searches the rows.
	for _, table := range eventTables {
		counts, err := queryOne[struct {
			Stored int64 `json:"stored"`
			Shown  int64 `json:"shown"`
		}](ctx, s, fmt.Sprintf("SELECT count() AS stored, uniqExactIf(id, %s) AS shown FROM %s WHERE %s",
			between(s.oldest(), time.Time{}), s.table(table), condition), nil)
		if err != nil {
			return 0, err
		}
		shown = counts.Shown
		if counts.Stored == 0 {
			continue
		}
		sql := "ALTER TABLE " + s.table(table) + " DELETE WHERE " + condition
		if err := s.client.exec(ctx, sql, nil, url.Values{"mutations_sync": {"2"}}); err != nil {
			return 0, err
		}
	}
	return shown, nil
}
