package scan

import "bytes"

// typingMethods are how Playwright, Puppeteer, Selenium, Cypress and WebdriverIO put text into a field.
var typingMethods = wordsOf("fill fillasync type typetext presssequentially press_sequentially sendkeys send_keys setvalue inserttext")

var statementChar = classWithout("\r\n;")

// findTypedText finds the text in getByLabel('Password').fill('…') and fill('#password', '…'). The parenthesis is at i.
func findTypedText(s *Scanner, text []byte, i int) (start, end int) {
	method := identifierChar.start(text, i, 32)
	opening := space.end(text, i+1)
	if byteAt(text, method-1) != '.' || !typingMethods.has(text[method:i]) || !quote.at(text, opening) {
		return 0, 0
	}
	// A formatter puts each call of a chain on a line of its own.
	locator := span{statementChar.start(text, space.start(text, method-1, maxKeyLength), maxLookBack), method}
	if above := space.start(text, locator.start, 2); byteAt(text, blank.end(text, locator.start)) == '.' {
		locator.start = statementChar.start(text, above, maxLookBack)
	}
	locator.start = max(locator.start, locator.end-maxLookBack)
	value := quotedAt(text, opening)
	if comma := afterQuoted(text, value); byteAt(text, comma) == ',' && quote.at(text, space.end(text, comma+1)) {
		locator, value = value, quotedAt(text, space.end(text, comma+1))
	}
	if !s.IsSecretField(locator.of(text)) {
		return value.end, value.end
	}
	return password.unlessKept(text, value.start, value.end)
}

var inputRoles = wordsOf("textbox searchbox combobox spinbutton textfield input")

// findSnapshotValue finds the value of a field in a snapshot of a page's accessibility tree, whose name's quote is at i:
//
//	textbox "Password" [ref=e5]: …
//	textbox "Password" focusable value="…"
func findSnapshotValue(s *Scanner, text []byte, i int) (start, end int) {
	if !inputRoles.has(wordBefore(text, i).of(text)) {
		return 0, 0
	}
	name := quotedAt(text[:min(len(text), i+maxLookBack)], i)
	if !s.IsSecretField(name.of(text)) {
		return 0, 0
	}
	from := afterQuoted(text, name)
	lead := matchEnd(snapshotLead(), text, from, from+2*maxExpression)
	if lead == from {
		return 0, 0
	}
	if text[lead-1] == '=' {
		return password.value(text, lead)
	}
	value, _ := lineAt(text, lead)
	value = withoutQuotes(text, trimmed(text, value))
	return password.unlessKept(text, value.start, value.end)
}

// snapshotLead matches from a field's name to its value: its states, and the colon or value=. YAML quotes the whole key
// if the name has a colon. A field with properties, which start with a slash, has its value among its children.
var snapshotLead = lazyRegexp(`^(?:(?: *\[[^][\r\n]*\])* *'?:(?:(?:\s+- /.*){0,2}\s+- text: )?|.{0,256}? value=)`)

// readSnapshotTable finds the secret cells of a table in a snapshot, and their copies in the names of the rows.
// The quote of the first `columnheader "…"` is at i. Each `row "…"` below has a `cell "…"` for each heading.
func readSnapshotTable(s *Scanner, text []byte, i int, _ Set, found []match) ([]match, int) {
	if !hasAt(text, i-len("- columnheader "), "- columnheader ") {
		return found, 0
	}
	heading := entryAt(text, lineStart(text, i))
	var columns Columns
	var row span
	var cells []span
	for at := heading.start; ; {
		e := entryAt(text, at)
		name := span{e.key.end, e.key.end}
		if hasAt(text, name.end, ` "`) {
			name = quotedAt(text, name.end+1)
		}
		if at = e.next; e.indent == heading.indent && !e.blank {
			cells = append(cells, name)
		}
		if e.indent >= heading.indent && !e.blank {
			continue
		}
		if columns.keys == nil {
			columns, _ = s.ColumnsOf(len(cells), func(n int) []byte { return cells[n].of(text) })
			cells = nil
		}
		for _, m := range columns.appendSecrets(nil, text, cells) {
			found = append(found, m)
			if n := bytes.Index(text[row.start:min(row.end, row.start+maxHeader)], text[m.start:m.end]); n >= 0 {
				found = appendSecret(found, row.start+n, row.start+n+m.end-m.start)
			}
		}
		if !equalsAnyFold(e.key.of(text), "row", "rowgroup") {
			return found, max(e.start, heading.next)
		}
		row, cells = name, cells[:0]
	}
}
