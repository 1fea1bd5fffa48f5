package sqlite

import (
	"context"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

func (w *writer) mergeDefinitions(definitions []storage.Definition) {
	for i := range definitions {
		d := &definitions[i]
		w.exec(`INSERT INTO definitions VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
			SET bytes = max(bytes, excluded.bytes), first = min(first, excluded.first), last = max(last, excluded.last)`,
			d.Server, d.Tool, d.ServerVersion, d.Digest, string(d.Source), d.Bytes, d.First.UnixMicro(), d.Last.UnixMicro())
		if len(d.JSON) > 0 {
			w.exec("INSERT OR IGNORE INTO definition_texts VALUES (?, ?)", d.Digest, []byte(d.JSON))
		}
	}
}

// removeDefinitions removes those that were last listed before a time, and reports whether there were any.
func (w *writer) removeDefinitions(before int64) bool {
	if w.exec("DELETE FROM definitions WHERE last < ?", before); w.db.Changes() == 0 {
		return false
	}
	w.exec("DELETE FROM definition_texts WHERE digest NOT IN (SELECT digest FROM definitions)")
	return true
}

// Definitions implements storage.Store.
func (s *Store) Definitions(ctx context.Context, server, tool string) (all []storage.Definition, err error) {
	err = s.read(ctx, func(v *view) {
		for row := range v.query(`SELECT server, tool, server_version, digest, source, bytes, first, last,
			CASE WHEN ?2 != '' THEN (SELECT json FROM definition_texts t WHERE t.digest = d.digest) END
			FROM definitions d WHERE ?1 IN ('', server) AND ?2 IN ('', tool)`, server, tool).rows() {
			all = append(all, storage.Definition{
				Server: row.ColumnText(0), Tool: row.ColumnText(1), ServerVersion: row.ColumnText(2), Digest: row.ColumnText(3),
				Source: storage.Source(row.ColumnText(4)), Bytes: row.ColumnInt64(5),
				First: fromMicros(row.ColumnInt64(6)), Last: fromMicros(row.ColumnInt64(7)), JSON: row.ColumnBlob(8, nil),
			})
		}
	})
	return all, err
}
