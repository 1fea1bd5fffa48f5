package scan

import "bytes"

// splitRow appends the cells of the row at i, without their padding and quotes, and returns the start of the next row.
func splitRow(cells []span, text []byte, i int, separator byte) ([]span, int) {
	for {
		cell, end := cellAt(text, i, separator)
		cells = append(cells, cell)
		size := separatorAt(text, end, separator)
		if size == 0 {
			return cells, afterLineEnd(text, end)
		}
		i = end + size
	}
}

// cellChar is no separator in any table.
var cellChar = classWithout("\r\n|\t,;\xe2")

var cellPadding = classOf(" ")

func cellAt(text []byte, i int, separator byte) (cell span, end int) {
	i = cellPadding.end(text, i)
	// A quoted cell may hold separators and line ends. See https://www.rfc-editor.org/rfc/rfc4180#section-2.
	if c := byteAt(text, i); c == '"' || c == '\'' && separator != '|' {
		closing := sqlStringEnd(text[:min(len(text), i+maxHeader)], i)
		end = cellPadding.end(text, closing+1)
		if byteAt(text, closing) == c && (!inLine.at(text, end) || separatorAt(text, end, separator) > 0) {
			return span{i + 1, closing}, end
		}
	}
	for end = cellChar.end(text, i); inLine.at(text, end) && separatorAt(text, end, separator) == 0; {
		end = cellChar.end(text, end+1)
	}
	// ClickHouse writes the headings into the table's upper edge.
	cell = trimmed(text, span{i, end})
	cell.start = cell.end - len(bytes.TrimLeft(cell.of(text), "─"))
	cell.end = cell.start + len(bytes.TrimRight(cell.of(text), "─"))
	if value := cell.of(text); separator == '|' && len(value) > 4 && hasAt(value, 0, "**") && hasAt(value, len(value)-2, "**") {
		cell = span{cell.start + 2, cell.end - 2}
	}
	return withoutQuotes(text, cell), end
}

// separatorAt returns the size of the separator at i, or 0. A bar may be one of those that draw boxes, and markdown escapes it.
func separatorAt(text []byte, i int, separator byte) int {
	switch c := byteAt(text, i); {
	case c == separator && (c != '|' || byteAt(text, i-1) != '\\'):
		return 1
	case c == boxLead && separator == '|' && startsWithAnyFold(text[i:], "│", "┃", "║", "┆", "┌", "┬", "┐"):
		return len("│")
	}
	return 0
}

// boxLead is the first byte of the characters that draw boxes, U+2500 to U+257F.
const boxLead = 0xe2

var ruleChar = classOf("-=+|: \t")

// isRule reports whether the line at i is one that a table draws, such as |---|---| or ├───┼───┤.
func isRule(text []byte, i int) bool {
	strokes := 0
	for i = afterGutter(text, i); inLine.at(text, i); i++ {
		switch {
		case text[i] == '-' || text[i] == '=':
			strokes++
		case text[i] == boxLead && byteAt(text, i+1)&^1 == 0x94:
			if separatorAt(text, i, '|') == 0 {
				strokes++
			}
			i += 2
		case !ruleChar[text[i]]:
			return false
		}
	}
	return strokes > 1
}

// afterRules steps over rules and empty lines.
func afterRules(text []byte, i int) int {
	for i < len(text) && (isRule(text, i) || !inLine.at(text, blank.end(text, i))) {
		_, i = lineAt(text, i)
	}
	return i
}
