package scan

import "bytes"

// identifiedBy matches up to the password, in whose place a statement may have more keywords.
var identifiedBy = lazyRegexp(`(?i)^identified\s+(?:(?:with|via)\s+\S+\s+)?by\s+`)

// findIdentifiedBy finds the password of IDENTIFIED BY '…' and IDENTIFIED WITH plugin BY '…'. The F is at i.
func findIdentifiedBy(_ *Scanner, text []byte, i int) (start, end int) {
	keyword := i - len("identi")
	// Prose has these words too.
	if !hasFoldAt(text, keyword, "identified") || keyChar.at(text, keyword-1) ||
		lower[text[i]] && !containsAnyFold(text[max(0, keyword-maxLookBack/2):keyword], "create user", "alter user", "grant ") {
		return 0, 0
	}
	from := matchEnd(identifiedBy(), text, keyword, keyword+maxLookBack)
	if from == keyword || startsWithAnyFold(text[from:], "password ", "random ") {
		return 0, 0
	}
	return password.value(text, from)
}

var tableNameChar = classOf(alnumChars + "_.$#`\"[]")

// tableBefore returns the name of the table whose list of columns opens at i, and the keyword before it.
func tableBefore(text []byte, i int) (name, keyword []byte) {
	end := space.start(text, i, 32)
	start := tableNameChar.start(text, end, maxKeyLength)
	keywordEnd := space.start(text, start, 32)
	return text[start:end], text[letter.start(text, keywordEnd, 8):keywordEnd]
}

// insertColumns reads the list of columns that opens at i, if values follow it and one of them can be a secret.
// It returns where those start.
func (s *Scanner) insertColumns(text []byte, i int) (columns Columns, next int, ok bool) {
	end := columnList.end(text, i+1)
	if byteAt(text, end) != ')' {
		return columns, end, false
	}
	if next = space.end(text, end+1); hasFoldAt(text, next, "output ") {
		next += max(0, indexFold(text[next:min(len(text), next+maxLookBack)], "values"))
	}
	switch word := text[next:letter.end(text[:min(len(text), next+8)], next)]; {
	case equalsAnyFold(word, "values", "value"), hasFoldAt(text, next, "from stdin"):
	case equalsAnyFold(word, "select"):
		if _, keyword := tableBefore(text, i); !equalsAnyFold(keyword, "into") {
			return columns, end, false
		}
	default:
		return columns, end, false
	}
	names, _ := splitList(nil, text[:end+1], i+1)
	columns, ok = s.sqlColumns(text, names)
	return columns, next, ok
}

// readInsert finds the secrets in INSERT INTO t (a, b) VALUES (…), (…), and in the rows after COPY t (a, b) FROM stdin;
func readInsert(s *Scanner, text []byte, i int, _ Set, found []match) ([]match, int) {
	columns, at, ok := s.insertColumns(text, i)
	switch {
	case !ok:
		return found, at
	case hasFoldAt(text, at, "from stdin"):
		_, first := lineAt(text, at)
		t := tableReader{Scanner: s, text: text, found: found}
		end := t.readRows(first, '\t', columns, len(columns.labels))
		return t.found, end
	}
	return columns.appendValues(found, text, at)
}

var columnList = classWithout("();")

// readCreateTable finds the secrets of a dump, whose INSERT statements name no columns, by the table's definition before them.
func readCreateTable(s *Scanner, text []byte, i int, _ Set, found []match) ([]match, int) {
	table, keyword := tableBefore(text, i)
	if len(table) == 0 || !equalsAnyFold(keyword, "table", "exists") {
		return found, 0
	}
	definitions, at := splitList(nil, text, i+1)
	for n, d := range definitions {
		definitions[n].end = bareValue.end(text[:d.end], d.start)
	}
	columns, ok := s.sqlColumns(text, definitions)
	if !ok {
		return found, at
	}
	dump := text
	if n := indexFold(text[at:], "create table"); n >= 0 {
		dump = text[:at+n]
	}
	for {
		n := indexFold(dump[at:], "into ")
		if n < 0 {
			return found, len(dump)
		}
		start := at + n + len("into ")
		if at = tableNameChar.end(dump, start); bytes.EqualFold(bytes.Trim(dump[start:at], sqlQuotes), bytes.Trim(table, sqlQuotes)) {
			found, at = columns.appendValues(found, dump, space.end(dump, at))
		}
	}
}

const sqlQuotes = "`\"[]'"

func (s *Scanner) sqlColumns(text []byte, names []span) (Columns, bool) {
	return s.ColumnsOf(len(names), func(n int) []byte { return bytes.Trim(names[n].of(text), sqlQuotes) })
}

// appendValues adds the secrets of the values at i, and returns where they end.
func (c Columns) appendValues(found []match, text []byte, i int) ([]match, int) {
	end := eachTuple(text, i, func(row []span) {
		for n, cell := range row {
			row[n] = sqlLiteral(text, cell)
		}
		found = c.appendSecrets(found, text, row)
	})
	return found, end
}

// eachTuple reads VALUES (…), (…) or the list of a SELECT, if that keyword is at i, and returns where it ends.
func eachTuple(text []byte, i int, read func(row []span)) int {
	var row []span
	keyword := letter.end(text, i)
	if equalsAnyFold(text[i:keyword], "select") {
		// Such a list has no sign of its end, so it is read for one line, and a later statement is still found.
		row, _ = splitList(row, text[:inLine.end(text[:min(len(text), keyword+maxExpression)], keyword)], keyword)
		read(row)
	}
	if !equalsAnyFold(text[i:keyword], "values", "value") {
		return i
	}
	for i = afterComments(text, keyword); byteAt(text, i) == '('; i = afterComments(text, i+1) {
		row, i = splitList(row[:0], text, i+1)
		read(row)
		if i = afterComments(text, i); byteAt(text, i) != ',' {
			break
		}
	}
	return min(i, len(text))
}

func afterComments(text []byte, i int) int {
	for i = space.end(text, i); hasAt(text, i, "--"); {
		i = space.end(text, inLine.end(text, i))
	}
	return i
}

// sqlLiteral returns the data in a value: a number, or its first string, as in crypt('…', gen_salt('bf')).
func sqlLiteral(text []byte, cell span) span {
	if n := bytes.IndexAny(cell.of(text), `'"`); n >= 0 {
		if bytes.ContainsAny(text[cell.start:cell.start+n], "$?%:@") {
			return span{cell.end, cell.end} // the data is a parameter
		}
		return span{cell.start + n + 1, sqlStringEnd(text[:cell.end], cell.start+n)}
	}
	if value := cell.of(text); digit.at(value, 0) || looksRandom(value) {
		return cell
	}
	return span{cell.end, cell.end}
}

// sqlStringEnd returns the offset of the quote that closes the one at i, or else the end of the text.
func sqlStringEnd(text []byte, i int) int {
	q := text[i]
	for i++; i < len(text); i++ {
		switch next := byteAt(text, i+1); {
		case text[i] == q && next != q:
			return i
		case text[i] == '\\' && next == q && (byteAt(text, i+2) == ',' || byteAt(text, i+2) == ')' || i+2 == len(text)):
			// Only some dialects escape with a backslash. Here it is more likely the string's last character.
		case text[i] == q, text[i] == '\\':
			i++
		}
	}
	return len(text)
}

// splitList appends the items from i to the closing parenthesis, and returns the offset behind it.
// A list that was cut off, as in a log, ends with the text or above the next statement.
func splitList(items []span, text []byte, i int) ([]span, int) {
	start, depth := i, 1
	for ; i < len(text); i++ {
		switch text[i] {
		case '\'', '"', '\n':
			end := i + 1
			if text[i] != '\n' {
				end = sqlStringEnd(text, i)
			}
			if cut, ok := statementBelow(text, i, end); ok {
				return append(items, trimmed(text, span{start, cut})), cut
			}
			if text[i] != '\n' {
				i = end
			}
		case '(', '[':
			depth++
		case ')', ']':
			if depth--; depth == 0 {
				return append(items, trimmed(text, span{start, i})), i + 1
			}
		case ',':
			if depth == 1 {
				items, start = append(items, trimmed(text, span{start, i})), i+1
			}
		case '-':
			if hasAt(text, i, "-- ") {
				comment := i
				if i = inLine.end(text, i); space.end(text, start) == comment {
					start = i
				}
			}
		}
	}
	return append(items, trimmed(text, span{start, len(text)})), len(text)
}

// statementBelow returns the first line feed between from and to that a line with an INSERT follows.
func statementBelow(text []byte, from, to int) (int, bool) {
	for i := from; i < to; i++ {
		if text[i] == '\n' && containsAnyFold(text[i+1:inLine.end(text[:min(len(text), i+maxKeyLength)], i+1)], "insert into ", "insert (") {
			return i, true
		}
	}
	return 0, false
}
