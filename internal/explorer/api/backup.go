package api

import (
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

// backup serves a copy of the whole store.
func backup(q *explorer.Queries) handler {
	return func(w http.ResponseWriter, r request) error {
		// With a filter, a caller would expect the file to hold less than it does.
		if r.URL.RawQuery != "" {
			return &query.ParameterError{Parameter: r.URL.RawQuery, Reason: "cannot narrow a backup: it takes no parameter"}
		}
		file, err := q.Store.Backup(r.Context())
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // a copy that cannot be removed now is removed at the next start
		info, err := file.Stat()
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", "application/vnd.sqlite3")
		w.Header().Set("Content-Disposition", `attachment; filename="explorer.db"`)
		// By the length, a reader knows a download that broke off.
		w.Header().Set("Content-Length", strconv.FormatInt(info.Size(), 10))
		controller := http.NewResponseController(w)
		defer controller.SetWriteDeadline(time.Time{}) //nolint:errcheck // not every writer has deadlines
		for err == nil {
			_ = controller.SetWriteDeadline(time.Now().Add(stallTimeout)) // as above
			_, err = io.CopyN(w, file, 256<<10)
		}
		return nil
	}
}
