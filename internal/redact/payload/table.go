package payload

import (
	"bytes"
	"iter"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// maskTables masks the secret cells of {"columns":["password"],"rows":[["…"]]}.
func (r *Redactor) maskTables(doc *document, members []member) {
	for _, header := range members {
		if header.role != scan.ColumnNames && (header.role != scan.PairName || doc.raw[header.value.start] != '[') ||
			!r.mayHoldLabel(doc, header.value) {
			continue
		}
		list, ok := r.listIn(doc, header.value, scan.ColumnNames, maxWrappers)
		if !ok {
			continue
		}
		if columns, ok := r.columns(doc, list, false); ok {
			r.eachList(doc, members, scan.Rows, func(rows []span) { r.maskRows(doc, rows, columns) })
		}
	}
}

// maskParameters masks the secrets of {"sql":"UPDATE u SET password = ?","params":["…"]}.
func (r *Redactor) maskParameters(doc *document, members []member) {
	for _, statement := range members {
		if statement.role != scan.Statement || doc.raw[statement.value.start] != '"' {
			continue
		}
		secret := r.scanner.SecretParameters(unquote(doc.at(statement.value)))
		if secret == nil {
			continue
		}
		r.eachList(doc, members, scan.Parameters, func(values []span) {
			for _, i := range secret {
				if r.reread(1) && 0 <= i && i < len(values) {
					r.maskValue(doc, values[i], anyItem)
				}
			}
		})
	}
}

// eachList gives mask the items of each member that has the role, or is called "values".
func (r *Redactor) eachList(doc *document, members []member, role scan.Role, mask func(items []span)) {
	// Each turn is charged, since an object may repeat its members any number of times.
	for i := 0; i < len(members) && r.reread(1); i++ {
		if m := members[i]; m.role == role || m.role == scan.PairValue {
			if list, ok := r.listIn(doc, m.value, role, maxWrappers); ok {
				r.path = append(r.path, m.key)
				mask(r.items(nil, doc, list))
				r.path = r.path[:len(r.path)-1]
			}
		}
	}
}

// maxWrappers is how many objects may stand around a list, as in a warehouse's {"manifest":{"schema":{"columns":[…]}}}.
const maxWrappers = 2

// listIn returns the value if it is an array, or else the array within it whose key has the role.
func (r *Redactor) listIn(doc *document, value span, role scan.Role, wrappers int) (span, bool) {
	if kind := doc.raw[value.start]; kind != '{' || wrappers == 0 {
		return value, kind == '['
	}
	for name, inner := range r.members(doc, value) {
		if r.verdict(name).role == role {
			if list, ok := r.listIn(doc, inner, role, wrappers-1); ok {
				return list, true
			}
		}
	}
	return span{}, false
}

func (r *Redactor) mayHoldLabel(doc *document, s span) bool {
	return r.reread(s.end-s.start) && r.scanner.MayHoldLabel(doc.at(s))
}

// maskGrid masks the secret cells of a list of rows whose first is the header, as a spreadsheet gives them.
func (r *Redactor) maskGrid(doc *document, grid, first span) {
	if kind := rawjson.Kind(doc.raw[first.start+1 : first.end]); kind != '"' || !r.mayHoldLabel(doc, first) {
		return
	}
	if columns, ok := r.columns(doc, first, true); ok {
		if rows := r.items(nil, doc, grid); len(rows) > 0 {
			r.maskRows(doc, rows[1:], columns)
		}
	}
}

// columns reads a list of names, or of objects with a name. If the list is only a candidate, all of its items must look like headings.
func (r *Redactor) columns(doc *document, list span, candidate bool) (scan.Columns, bool) {
	var names [][]byte
	for _, item := range r.items(nil, doc, list) {
		names = append(names, columnName(doc.at(item)))
	}
	// A list of pairs may start with a label too.
	if candidate && (slices.ContainsFunc(names, func(name []byte) bool { return !scan.IsHeading(name) }) ||
		len(names) == 2 && r.scanner.CellLabel(names[0]).Exists() && !r.scanner.IsCommonHeading(names[1])) {
		return scan.Columns{}, false
	}
	return r.scanner.ColumnsOf(len(names), func(i int) []byte { return names[i] })
}

// columnKeys hold the name in the description of a column. The first that has one counts.
var columnKeys = []string{"name", "Name", "column_name", "columnName", "column", "field", "label", "title", "text"}

func columnName(item []byte) []byte {
	if item[0] != '{' {
		return textOf(item)
	}
	column, _ := rawjson.ParseObject(item)
	for _, key := range columnKeys {
		if name := column.String(key); name != "" {
			return []byte(name)
		}
	}
	return nil
}

func (r *Redactor) maskRows(doc *document, rows []span, columns scan.Columns) {
	var cells []span
	text := func(i int) []byte { return textOf(doc.at(cells[i])) }
	for _, row := range rows {
		// BigQuery wraps each row in an object.
		row, ok := r.listIn(doc, row, scan.Rows, 1)
		if !ok {
			continue
		}
		cells = r.items(cells[:0], doc, row)
		for i, cell := range cells {
			if columns.Hides(i, text) {
				r.maskValue(doc, cell, anyItem, anyItem)
			}
		}
	}
}

// items appends the items of an array, or the names and values of an object, that has been read once already.
// If the text was cut off within a string or an array, the last item is what there is of it.
func (r *Redactor) items(items []span, doc *document, whole span) []span {
	if !r.reread(whole.end - whole.start) {
		return items
	}
	list := open(doc.at(whole))
	for _, err := list.delimiter(); err == nil && list.More(); {
		var item span
		rest := bytes.TrimLeft(list.raw[list.Offset():], whitespace+",")
		if item, err = list.next(); err == nil {
			items = append(items, span{whole.start + item.start, whole.start + item.end})
		} else if len(rest) > 1 && (rest[0] == '[' || rest[0] == '"') {
			start := whole.end - len(rest)
			if end := bytes.IndexAny(rest, "\r\n"); rest[0] == '"' && end >= 0 {
				rest = rest[:max(2, end)]
			}
			items = append(items, span{start, start + len(rest)})
		}
	}
	return items
}

// members yields the names and values of an object that has been read once already.
func (r *Redactor) members(doc *document, object span) iter.Seq2[[]byte, span] {
	return func(yield func([]byte, span) bool) {
		for items := r.items(nil, doc, object); len(items) > 1 && yield(unquote(doc.at(items[0])), items[1]); {
			items = items[2:]
		}
	}
}

// reread reports whether n more bytes may be read again. If not, the payload is refused.
func (r *Redactor) reread(n int) bool {
	r.rereadable -= n
	r.full = r.full || r.rereadable < 0
	return !r.full
}
