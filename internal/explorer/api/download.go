package api

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"iter"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	// downloadPage is how many items a download holds at a time.
	downloadPage = 250
	// stallTimeout ends a download whose reader takes nothing for this long.
	stallTimeout = time.Minute
	// maxCell is in UTF-16 units. Excel holds 32,767 in a cell, and spills the rest into rows of their own.
	maxCell = 32_000
)

// export serves whole events. As JSON Lines they can be posted to an events endpoint.
func export(q *explorer.Queries) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		req, err := parse(r)
		if err != nil {
			return err
		}
		format, events := cmp.Or(req.values.Get("format"), "jsonl"), q.Export(r.Context(), req.filter)
		if format != "csv" {
			return download(w, "events", format, nil, events)
		}
		return download(w, "events", format, strings.Fields(eventColumns), func(yield func(*event, error) bool) {
			events(func(e *storage.Event, err error) bool { return yield((*event)(e), err) })
		})
	}
}

// download streams items as a file.
func download[T any](w http.ResponseWriter, name, format string, columns []string, items iter.Seq2[*T, error]) error {
	contentType := map[string]string{"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}[format]
	if contentType == "" {
		return &query.ParameterError{Parameter: "format", Reason: "must be jsonl or csv"}
	}
	out := bufio.NewWriterSize(w, 32<<10)
	table := csv.NewWriter(out)
	table.UseCRLF = true
	started := false
	// It starts with the first item, so that a store that is down still gets a status of its own.
	start := func() {
		started = true
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Disposition", `attachment; filename="agentcat-`+name+"."+format+`"`)
		if format == "csv" {
			// Without a byte order mark, Excel does not read UTF-8. The writer keeps its errors.
			_, _ = out.WriteString("\ufeff")
			_ = table.Write(columns)
		}
	}
	controller := http.NewResponseController(w)
	defer controller.SetWriteDeadline(time.Time{}) //nolint:errcheck // not every writer has deadlines
	for item, err := range items {
		var line []byte
		if err == nil {
			line, err = marshal(item)
		}
		if !started {
			if err != nil {
				return err
			}
			start()
		}
		_ = controller.SetWriteDeadline(time.Now().Add(stallTimeout)) // as above
		if err == nil && format == "csv" {
			err = table.Write(cells(line, columns))
		} else if err == nil {
			_, err = out.Write(line)
		}
		if err != nil {
			// A reader must not take a part for the whole.
			panic(http.ErrAbortHandler)
		}
	}
	if !started {
		start()
	}
	table.Flush()
	_ = out.Flush() // the reader has gone
	return nil
}

func cells(line []byte, columns []string) []string {
	item, _ := rawjson.ParseObject(line)
	row := make([]string, len(columns))
	for i, column := range columns {
		row[i] = cell(rawjson.Text(item.Get(column)))
	}
	return row
}

// cell makes text safe to open in a spreadsheet, which would run it as a formula if it starts like one.
// See https://owasp.org/www-community/attacks/CSV_Injection.
func cell(text string) string {
	units := 0
	for i, r := range text {
		if units += utf16.RuneLen(r); units > maxCell {
			text = text[:i] + "…"
			break
		}
	}
	visible := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf) })
	if strings.IndexAny(visible, "=+-@＝＋－＠") == 0 || strings.IndexAny(text, "\t\r\n") == 0 {
		return "'" + text
	}
	return text
}
