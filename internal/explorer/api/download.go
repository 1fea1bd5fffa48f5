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
	return func(w http.ResponseWriter, r request) error {
		rowsOf := func(e *storage.Event) []event { return []event{{Event: *e}} }
		return download(w, "events", cmp.Or(r.values.Get("format"), "jsonl"), eventColumns, q.Export(r.Context(), r.filter), rowsOf)
	}
}

// orDownload serves all pages of a list if the request names a file's format, and otherwise leaves it to page.
func orDownload[T, R any](page handler, name, columns string, list func(request) (query.List[T], error), rowsOf func(*T) []R) handler {
	return func(w http.ResponseWriter, r request) error {
		format := r.values.Get("format")
		if format == "" || format == "json" {
			return page(w, r)
		}
		r.page.Limit, r.page.Cursor = downloadPage, ""
		items := query.All(r.page, func(p query.Page) (query.List[T], error) {
			r.page = p
			return list(r)
		})
		return download(w, name, format, columns, items, rowsOf)
	}
}

// oneRow is the rows of an item that has no parts.
func oneRow[T any](item *T) []*T { return []*T{item} }

// download streams items as a file. As CSV, each has the rows that rowsOf gives, with the members that columns names.
func download[T, R any](w http.ResponseWriter, name, format, columns string, items iter.Seq2[*T, error], rowsOf func(*T) []R) error {
	out := bufio.NewWriterSize(w, 32<<10)
	var write func(*T) error
	switch format {
	case "jsonl":
		w.Header().Set("Content-Type", "application/x-ndjson")
		write = func(item *T) error { return newEncoder(out).Encode(item) }
	case "csv":
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		table, names := csv.NewWriter(out), strings.Fields(columns)
		table.UseCRLF = true
		// Without a byte order mark, Excel does not read UTF-8. The table writes through out, which keeps its errors.
		_, _ = out.WriteString("\ufeff")
		_ = table.Write(names)
		write = func(item *T) error { return writeRows(table, names, rowsOf(item)) }
	default:
		return &query.ParameterError{Parameter: "format", Reason: "must be jsonl or csv"}
	}
	w.Header().Set("Content-Disposition", `attachment; filename="agentcat-`+name+"."+format+`"`)
	controller := http.NewResponseController(w)
	defer controller.SetWriteDeadline(time.Time{}) //nolint:errcheck // not every writer has deadlines
	started := false
	for item, err := range items {
		// Until the first item, nothing has left the buffer, so a store that is down still gets a status of its own.
		if err != nil && !started {
			w.Header().Del("Content-Disposition")
			return err
		}
		started = true
		_ = controller.SetWriteDeadline(time.Now().Add(stallTimeout)) // as above
		if err != nil || write(item) != nil {
			// A reader must not take a part for the whole.
			panic(http.ErrAbortHandler)
		}
	}
	_ = out.Flush() // the reader has gone
	return nil
}

func writeRows[R any](table *csv.Writer, columns []string, rows []R) error {
	for _, row := range rows {
		line, err := marshal(row)
		if err != nil {
			return err
		}
		members, _ := rawjson.ParseObject(line)
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = cell(rawjson.Text(members.Get(column)))
		}
		if err := table.Write(cells); err != nil {
			return err
		}
	}
	return nil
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
