package scan

import (
	"bytes"
	"slices"
)

// maxHeader is the longest line that is tried as the header of a table.
const maxHeader = 16 << 10

// tableReader finds the secrets of CSV, TSV, markdown and the tables that database shells draw.
type tableReader struct {
	*Scanner
	text  []byte
	found []match
	// header and row are reused from line to line.
	header, row []span
}

// readTables reads all of text at its first line end, tab or bar. It looks closely only at the lines that have a label's word.
func readTables(s *Scanner, text []byte, _ int, _ Set, found []match) ([]match, int) {
	t := tableReader{Scanner: s, text: text, found: found}
	for at := 0; at < len(text); {
		word := s.keywords.index(text, at)
		if word < 0 {
			break
		}
		line, next := lineAt(text, word)
		line.start = inLine.start(text, word, word-at)
		if at = next; line.end-line.start <= maxHeader {
			at = max(next, t.readLine(line, next))
		}
	}
	return t.found, len(text)
}

// readLine reads a line as a header or as a row, and returns how far it read.
func (t *tableReader) readLine(line span, next int) int {
	if hasAt(t.text, line.start, "\ufeff") {
		line.start += len("\ufeff")
	}
	for _, separator := range []byte{'|', '\t', ',', ';'} {
		if bytes.IndexByte(line.of(t.text), separator) < 0 && (separator != '|' || bytes.IndexByte(line.of(t.text), boxLead) < 0) {
			continue
		}
		if end, ok := t.readDelimited(line, next, separator); ok {
			return end
		}
	}
	return t.readAligned(line, next)
}

func (t *tableReader) readDelimited(line span, next int, separator byte) (end int, ok bool) {
	text := t.text
	// A line with bars is told from a program's by its cells.
	if separator != '|' && isCodeList(text, line, separator) {
		return 0, false
	}
	t.header, _ = splitRow(t.header[:0], text[:line.end], line.start, separator)
	cells := t.header
	// A line number is no part of the first heading.
	if gutter := afterGutter(text, line.start); gutter > cells[0].start && gutter <= cells[0].end {
		cells[0] = withoutQuotes(text, trimmed(text, span{gutter, cells[0].end}))
	}
	filled := slices.DeleteFunc(slices.Clone(cells), span.empty)
	bordered := separator == '|' && cells[len(cells)-1].empty() && len(cells) > 2
	if bordered && len(filled) > 1 && !letter.within(cells[0].of(text)) && !cells[0].empty() {
		filled = filled[1:]
	}
	if len(filled) == 0 || !bordered && (len(filled) == 1 || separator == '|' && isCodeList(text, line, separator)) {
		return 0, false
	}
	above, ruled := t.rowsAbove(line, separator, len(cells)), isRule(text, next) || hasAt(text, line.start, "┌")
	below := t.isRow(afterRules(text, next), separator, len(cells))
	isHeader := below && (above < 2 || ruled && above == 0) &&
		(ruled || !bordered || len(filled) != 2 || !t.CellLabel(filled[0].of(text)).Exists()) &&
		!slices.ContainsFunc(filled, func(c span) bool { return !IsHeading(c.of(text)) })

	if bordered || below || above > 0 || separator == '\t' && !blank.within(filled[0].of(text)) {
		// A header of two columns may start with a label too.
		isSurelyHeader := isHeader && (ruled && above == 0 || len(filled) == 2 && t.IsCommonHeading(filled[1].of(text)))
		isPair := len(filled) == 2 && !isSurelyHeader
		if t.appendPairs(filled, isPair) && (above > 0 || !isHeader || !isWords(filled[1].of(text))) {
			return next, true
		}
	}
	if !isHeader {
		return 0, false
	}
	columns, ok := t.ColumnsOf(len(cells), func(i int) []byte { return cells[i].of(text) })
	if !ok {
		return 0, false
	}
	return t.readRows(next, separator, columns, len(cells)), true
}

// isCodeList reports whether the separators of a line are those of a program: indentation, || or a list of names.
func isCodeList(text []byte, line span, separator byte) bool {
	indent, content := indentOf(text[:line.end], line.start)
	rest := bytes.TrimRight(text[content:line.end], " ")
	switch separator {
	case '|':
		return bytes.Contains(rest, []byte(" ||")) && !bytes.Contains(rest, []byte(" | "))
	case '\t':
		return bytes.IndexByte(rest, '\t') < 0 || indent > 1 || hasAt(rest, 0, "//")
	}
	spaced := bytes.Contains(rest, []byte{separator, ' '})
	return spaced && (indent > 1 || startsWithAnyFold(rest, "//", "# ", "* ") || byteAt(text, content-1) == '\t' ||
		rest[len(rest)-1] == separator || rest[len(rest)-1] == '.')
}

// appendPairs adds the cells that follow a label in their row. Where a row is more than a pair, only a random value counts.
func (t *tableReader) appendPairs(row []span, isPair bool) (added bool) {
	for i := 1; i < len(row); i++ {
		l, value := t.CellLabel(row[i-1].of(t.text)), row[i].of(t.text)
		// The AWS command line prints a parameter's type just before its value.
		isDeclared := string(row[i-1].of(t.text)) == "SecureString" && password.HidesCell(value)
		if isDeclared || l.HidesCell(value) &&
			(isPair && (l.strength == addedName || !bytes.ContainsAny(value, "({=") || !blank.within(value)) ||
				l.namesSecret() && looksRandom(value) && !IsHeading(value)) {
			t.found, added = appendSecret(t.found, row[i].start, row[i].end), true
		}
	}
	return added
}

// rowsAbove counts, up to 2, the rows of the same width over a line. A rule under one of them counts as a row, and a title does not.
func (t *tableReader) rowsAbove(line span, separator byte, width int) (rows int) {
	ruled := false
	for range 3 {
		var ok bool
		if line, ok = lineBefore(t.text, line.start, maxHeader); !ok {
			break
		}
		if isRule(t.text, line.start) {
			if ruled || rows > 0 {
				break
			}
			ruled = true
			continue
		}
		t.row, _ = splitRow(t.row[:0], t.text[:line.end], line.start, separator)
		if len(t.row) != width || len(slices.DeleteFunc(t.row, span.empty)) < 2 {
			break
		}
		if rows++; ruled || rows == 2 {
			return 2
		}
	}
	return rows
}

// isRow reports whether the line at i can be a row under a header of that width.
func (t *tableReader) isRow(i int, separator byte, width int) bool {
	if i >= len(t.text) {
		return false
	}
	window := t.text[:min(len(t.text), i+4*maxHeader)]
	t.row, _ = splitRow(t.row[:0], window, i, separator)
	// Some writers leave out empty cells at the end, and some do not quote a separator.
	return len(t.row) == width || width > 2 && len(t.row) > 1 && len(t.row) >= width/2 && len(t.row) <= width+2 ||
		separator == '|' && len(t.row) > width
}

// readRows masks the secret cells of the rows from i on, and returns where the table ends.
func (t *tableReader) readRows(i int, separator byte, columns Columns, width int) int {
	text := t.text
	// What follows an empty line may be more of this table, or another of the same width.
	for mayBeAnother := false; i < len(text); {
		start := afterRules(text, i)
		var next int
		t.row, next = splitRow(t.row[:0], text, start, separator)
		afterGap := bytes.Contains(text[i:start], []byte("\n\n")) || start > i && !inLine.at(text, blank.end(text, i))
		mayBeAnother = mayBeAnother || afterGap
		if start == len(text) || len(t.row) < min(2, width) || afterGap && (len(t.row) != width || isRule(text, next)) {
			break
		}
		if mayBeAnother && t.keywords.in(text[start:next]) {
			if t.isHeader(t.row) {
				break
			}
			t.appendPairs(t.row, len(t.row) == 2)
		}
		if extra := len(t.row) - width; extra > 0 {
			t.appendShifted(columns, extra)
		} else {
			t.found = columns.appendSecrets(t.found, text, t.row)
		}
		i = next
	}
	return i
}

// isHeader reports whether a row is the header of a table with secrets, by its words alone.
func (t *tableReader) isHeader(row []span) bool {
	_, hasSecrets := t.ColumnsOf(len(row), func(i int) []byte { return row[i].of(t.text) })
	return hasSecrets && !slices.ContainsFunc(row, func(c span) bool { return !IsHeading(c.of(t.text)) }) &&
		slices.ContainsFunc(row, func(c span) bool { return t.IsCommonHeading(c.of(t.text)) })
}

// appendShifted is for a row with a separator inside a cell. Its secrets are somewhere in that many more cells.
func (t *tableReader) appendShifted(columns Columns, extra int) {
	var whole span
	for i, l := range columns.labels {
		if l.namesSecret() || columns.Hides(i, func(n int) []byte { return t.row[n].of(t.text) }) {
			if whole.end == 0 {
				whole.start = t.row[i].start
			}
			whole.end = t.row[i+extra].end
		}
	}
	if whole = trimmed(t.text, whole); alnum.within(whole.of(t.text)) && !isDescription(whole.of(t.text)) {
		t.found = appendSecret(t.found, whole.start, whole.end)
	}
}
