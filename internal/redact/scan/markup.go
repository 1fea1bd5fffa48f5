package scan

import "bytes"

var (
	elementText   = classWithout("<")
	attributeName = classOf(alnumChars + "_-.:@")
	bareAttribute = classWithout(spaceChars + "<>")
	// namingAttributes say what an element holds, and valueAttributes hold it.
	namingAttributes = wordsOf("name key id autocomplete placeholder aria-label")
	valueAttributes  = wordsOf("value content defaultvalue")
	// holders have a value as their text when an attribute names it. Other elements have words for people.
	holders = wordsOf("property entry param parameter setting string item variable var attribute field option textarea str env add")
)

// tag is the opening tag of an XML or HTML element.
type tag struct {
	// name is without its namespace.
	name []byte
	// named is what its attributes say about it, and value the attribute with its value.
	named Label
	value span
	// end is behind the tag, or as far as it could be read.
	end    int
	closed bool
}

func (s *Scanner) tagAt(text []byte, i int) tag {
	t := tag{end: attributeName.end(text, i+1)}
	t.name = text[i+1 : t.end]
	t.name = t.name[bytes.LastIndexByte(t.name, ':')+1:]
	for {
		at := space.end(text, t.end)
		if byteAt(text, at) == '>' {
			t.end, t.closed = at+1, true
			return t
		}
		nameEnd := attributeName.end(text, at)
		if at == t.end || nameEnd == at {
			return t
		}
		if t.end = nameEnd; byteAt(text, nameEnd) != '=' {
			continue
		}
		name, value := text[at:nameEnd], span{nameEnd + 1, nameEnd + 1}
		if quote.at(text, value.start) {
			value = quotedAt(text, value.start)
			t.end = afterQuoted(text, value)
		} else {
			value.end = bareAttribute.end(text, value.start)
			t.end = value.end
		}
		switch {
		case valueAttributes.has(name) && text[value.start-1] != '=' || valueAttributes.has(name) && byteAt(text, value.start) != '{':
			t.value = value
		case equalsAnyFold(name, "type") && equalsAnyFold(value.of(text), "password"):
			t.named = password
		case equalsAnyFold(name, "type") && equalsAnyFold(value.of(text), "submit", "button", "checkbox", "radio"):
			return tag{end: t.end}
		case namingAttributes.has(name) && !t.named.namesSecret():
			if l := s.CellLabel(bytes.Map(bracketsToSpaces, value.of(text))); l.Exists() {
				t.named = l
			}
		}
	}
}

// contentAt returns the text of the element whose opening tag ends at i, if it has nothing but text or CDATA.
func contentAt(text []byte, i int) (content span, end int, ok bool) {
	const opening, closing = "<![CDATA[", "]]>"
	end = elementText.end(text, i)
	if !hasAt(text, end, opening) {
		return trimmed(text, span{i, end}), end, hasAt(text, end, "</") || end == len(text) && !space.within(text[i:])
	}
	start := end + len(opening)
	n := bytes.Index(text[start:], []byte(closing))
	if n < 0 {
		return span{start, len(text)}, len(text), true
	}
	return trimmed(text, span{start, start + n}), space.end(text, start+n+len(closing)), true
}

var (
	// nameElements and valueElements follow each other in a property list, a Hadoop configuration or a table of two columns.
	nameElements  = wordsOf("key name td th dt param-name")
	valueElements = wordsOf("string data value td dd param-value")
)

// readElement finds the secret in <password>…</password>, <input type="password" value="…"> and <key>password</key><string>…</string>.
func readElement(s *Scanner, text []byte, i int, _ Set, found []match) ([]match, int) {
	t := s.tagAt(text, i)
	l := s.LabelOf(t.name)
	if !l.Exists() && (holders.has(t.name) || !t.value.empty()) {
		l = t.named
	}
	if l.Exists() && l.Hides(t.value.of(text)) && !isDescription(t.value.of(text)) {
		return appendSecret(found, t.value.start, t.value.end), t.end
	}
	if !t.closed || !l.MayHide() && !nameElements.has(t.name) {
		return found, t.end
	}
	content, end, ok := contentAt(text, t.end)
	if ok && !l.MayHide() {
		if l = s.CellLabel(content.of(text)); !l.MayHide() {
			return found, end
		}
		next := space.end(text, attributeName.end(text, end+len("</"))+1)
		if byteAt(text, next) != '<' {
			return found, end
		}
		sibling := s.tagAt(text, next)
		content, end, ok = contentAt(text, sibling.end)
		ok = ok && sibling.closed && valueElements.has(sibling.name) && l.HidesCell(content.of(text)) && !s.IsCommonHeading(content.of(text))
	}
	// A type's parameter looks like a tag, as in List<Token> tokens.
	if !ok || !l.Hides(content.of(text)) ||
		alnum.at(text, i-1) && !containsAnyFold(text[end:min(len(text), end+maxKeyLength)], string(bytes.ToLower(t.name))+">") {
		return found, max(t.end, content.end)
	}
	return appendSecret(found, content.start, content.end), end
}

// readHTMLTable finds the cells under a secret's heading, if <table stands at i.
func readHTMLTable(s *Scanner, text []byte, i int, _ Set, found []match) ([]match, int) {
	if !hasFoldAt(text, i, "<table") {
		return found, 0
	}
	var columns Columns
	var row []span
	inHeader, cell := true, -1
	for i++; i < len(text); i++ {
		if i = elementText.end(text, i); i == len(text) {
			break
		}
		name := text[i+1 : letter.end(text, min(i+2, len(text)))]
		switch {
		case equalsAnyFold(name, "td", "th"):
			cell = min(tagBody.end(text, i+1)+1, len(text))
		case equalsAnyFold(name, "/td", "/th") && cell >= 0 && cell <= i:
			row, cell = append(row, innerText(text, span{cell, i})), -1
		case equalsAnyFold(name, "/tr") && !inHeader:
			found, row = columns.appendSecrets(found, text, row), row[:0]
		case equalsAnyFold(name, "/tr") && len(row) > 1 && s.CellLabel(row[0].of(text)).Exists() &&
			!s.IsCommonHeading(row[1].of(text)) && len(row) == 2:
			return found, i // labels run down the side
		case equalsAnyFold(name, "/tr"):
			var ok bool
			if columns, ok = s.ColumnsOf(len(row), func(n int) []byte { return row[n].of(text) }); !ok && len(row) > 1 {
				return found, i
			}
			inHeader, row = !ok, row[:0]
		case equalsAnyFold(name, "/table", "table"):
			return found, i
		}
	}
	return columns.appendSecrets(found, text, row), len(text)
}

var tagBody = classWithout("<>")

// innerText returns a cell without the tags around its text, such as <code>.
func innerText(text []byte, cell span) span {
	for cell = trimmed(text, cell); !cell.empty() && text[cell.start] == '<' && text[cell.end-1] == '>'; {
		start, end := tagBody.end(text, cell.start+1)+1, tagBody.start(text, cell.end-1, cell.end)-1
		if start > end {
			return span{cell.end, cell.end}
		}
		cell = trimmed(text, span{start, end})
	}
	return cell
}

// findFormPart finds the body of a part whose header is Content-Disposition: form-data; name="password". The semicolon is at i.
// See https://www.rfc-editor.org/rfc/rfc7578#section-4.2.
func findFormPart(s *Scanner, text []byte, i int) (start, end int) {
	if !hasFoldAt(text, i-len("form-data"), "form-data") {
		return 0, 0
	}
	headers := partHeaders().FindSubmatch(text[i:min(len(text), i+2*maxExpression)])
	if headers == nil {
		return 0, 0
	}
	l, body := s.LabelOf(headers[1]), span{i + len(headers[0]), len(text)}
	if !l.Exists() {
		return 0, 0
	}
	if n := bytes.Index(text[body.start-1:], []byte("\n--")); n >= 0 {
		body.end = max(body.start, body.start-1+n)
	}
	body = trimmed(text, body)
	return l.unlessKept(text, body.start, body.end)
}

// partHeaders matches the name, up to three more headers, and the empty line.
var partHeaders = lazyRegexp(`(?i)^;[ \t]*name=["']?([\w.\[\]-]*).*\n(?:\S.*\n){0,3}\r*\n`)
