package scan

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// field is a piece of a line, and the screen columns that it takes.
type field struct {
	span
	left, right int
}

// fieldsOf appends the pieces of a line that have at least gap blanks between them.
func fieldsOf(fields []field, text []byte, line span, gap int) []field {
	text = text[:line.end]
	column, counted := 0, line.start
	for i := blank.end(text, line.start); i < line.end; i = blank.end(text, i) {
		start := i
		for i = bareValue.end(text, i); gap > 1 && byteAt(text, i) == ' ' && bareValue.at(text, i+1); {
			i = bareValue.end(text, i+1)
		}
		left := column + utf8.RuneCount(text[counted:start])
		column, counted = left+utf8.RuneCount(text[start:i]), i
		fields = append(fields, field{span{start, i}, left, column})
	}
	return fields
}

var notInHeadings = classOf("={};,")

// readAligned reads a line as the header of columns that are lined up with spaces, or as a setting, and returns how far it read.
func (t *tableReader) readAligned(line span, next int) int {
	text := t.text
	if notInHeadings.within(line.of(text)) {
		// No heading has these, and most lines of a program or of prose do.
		t.appendSetting(line)
		return next
	}
	ruled := isRule(text, next)
	header := fieldsOf(nil, text, line, 2)
	if rule, _ := lineAt(text, next); ruled {
		// The rule has a stroke for each column, also where one space parts the headings.
		if words := fieldsOf(nil, text, line, 1); len(words) == len(fieldsOf(nil, text, rule, 1)) {
			header = words
		}
	}
	if t.isAlignedHeader(header, next, ruled) {
		if columns, ok := t.ColumnsOf(len(header), func(i int) []byte { return header[i].of(text) }); ok {
			return t.readAlignedRows(next, header, columns)
		}
	}
	t.appendSetting(line)
	return next
}

func (t *tableReader) isAlignedHeader(header []field, next int, ruled bool) bool {
	text := t.text
	if len(header) == 0 || slices.ContainsFunc(header, func(f field) bool { return !IsHeading(f.of(text)) || text[f.end-1] == ':' }) {
		return false
	}
	line, _ := lineAt(text, afterRules(text, next))
	row := fieldsOf(nil, text, line, 1)
	if len(header) == 1 {
		// A title is underlined too, and a list of files has one name on a line.
		return len(row) == 1 && isWords(header[0].of(text)) && !blank.within(header[0].of(text)) &&
			(ruled && header[0].left > 0 || (ruled || header[0].start <= len("\ufeff")) && looksRandom(withoutQuotes(text, row[0].span).of(text)))
	}
	if ruled {
		return true
	}
	// The members of a struct are lined up too, but indented. Data frames indent the header alone.
	if len(row) < 2 || header[0].left > 0 && row[0].left > 0 || bytes.Equal(row[0].of(text), header[0].of(text)) ||
		len(header) == 2 && t.CellLabel(header[0].of(text)).Exists() && !t.IsCommonHeading(header[1].of(text)) {
		return false
	}
	aligned := 0
	for _, h := range header {
		i, _ := slices.BinarySearchFunc(row, h.left+1, func(f field, column int) int { return f.right - column })
		if i < len(row) && (row[i].left == h.left || row[i].right == h.right) {
			aligned++
		}
	}
	return aligned >= max(2, len(header)*2/3)
}

func (t *tableReader) readAlignedRows(i int, header []field, columns Columns) int {
	text := t.text
	var words []field
	for i < len(text) {
		line, next := lineAt(text, i)
		if isRule(text, i) {
			i = next
			continue
		}
		words = fieldsOf(words[:0], text, line, 2)
		t.row = t.row[:0]
		if len(words) == len(header) {
			for _, f := range words {
				t.row = append(t.row, f.span)
			}
		} else {
			words = fieldsOf(words[:0], text, line, 1)
			t.row = cellsUnder(t.row, header, words)
		}
		if len(words) < min(2, len(header)) || isFooter(text, words[0].span) {
			break
		}
		for n, cell := range t.row {
			t.row[n] = withoutQuotes(text, cell)
		}
		t.found, i = columns.appendSecrets(t.found, text, t.row), next
	}
	return i
}

// isFooter reports whether a line starts as "(2 rows)" or a prompt does.
func isFooter(text []byte, first span) bool {
	return text[first.start] == '(' && digit.at(text, first.start+1) ||
		first.end-first.start == 1 && text[first.start] == '$' || text[first.end-1] == '>'
}

// cellsUnder gives each word to the heading that it overlaps, or else to the one on its left.
func cellsUnder(cells []span, header, words []field) []span {
	n := 0
	for _, word := range words {
		for n+1 < len(header) && word.right > header[n+1].left && (word.left >= header[n].right || word.right == header[n+1].right) {
			n++
		}
		for len(cells) <= n {
			cells = append(cells, span{word.start, word.start})
		}
		cells[n].end = word.end
	}
	return cells
}

var (
	// settingVerbs may stand before the name of a setting.
	settingVerbs = wordsOf("env set setenv setx export define #define")
	// plainSettings are followed by a password, even if it is a word.
	plainSettings = wordsOf("password requirepass masterauth rootpw bindpw")
)

// appendSetting adds the value of a line that is a name, blanks and a value, as in redis.conf, .netrc or a Dockerfile.
func (t *tableReader) appendSetting(line span) {
	text := t.text[:line.end]
	_, content := indentOf(text, line.start)
	name := span{content, bareValue.end(text, content)}
	hasVerb := settingVerbs.has(name.of(text))
	if hasVerb {
		name.start = blank.end(text, name.end)
		name.end = bareValue.end(text, name.start)
	}
	value := span{blank.end(text, name.end), 0}
	value.end = bareValue.end(text, value.start)
	if value.empty() || !atLineEnd(text, value.end) || keyChar.end(text, name.start) != name.end {
		return
	}
	if text[value.end-1] == ';' {
		value.end--
	}
	value = withoutQuotes(text, value)
	l, word := t.CellLabel(name.of(text)), value.of(text)
	if string(name.of(text)) == "masterauth" {
		l = password
	}
	isPlain := (hasVerb && l.password || plainSettings[string(name.of(text))]) && lower.end(word, 0) == len(word) &&
		!properties.has(word) && !functionWords.has(word) && !sentenceOpeners.has(word) &&
		!isInflected(word) && !bytes.Equal(word, []byte("hash"))
	// A line of prose may end in "token" and an id.
	isProse := equalsAnyFold(name.of(text), "token") && !hasVerb && !blank.at(text, name.end+1)
	if (l.namesSecret() || l.generated) && !isProse && l.HidesCell(word) && (isPlain || looksRandom(word)) {
		t.found = appendSecret(t.found, value.start, value.end)
	}
}
