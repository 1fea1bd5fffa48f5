package scan

import "bytes"

// valueLines is a value that stands on the lines below its key.
type valueLines struct {
	// first is the start of the first line, and indent that of the key.
	first, indent int
	// block is set if all of the lines are one text.
	block bool
	// terminator is the word that ends a here-document.
	terminator []byte
}

var blockIndicator = classOf("+-123456789")

// valueBelow reports whether the value is a YAML block, list or scalar on the next lines, or a here-document.
// It steps a.from over a YAML anchor or tag. See https://yaml.org/spec/1.2.2/#81-block-scalar-styles.
func (a *assignment) valueBelow() (valueLines, bool) {
	text, at := a.text, a.from
	if hasAt(text, at, "<<") {
		start := heredocOpening.end(text[:min(len(text), at+4)], at)
		end := variableChar.end(text, start)
		line := valueOpening.end(text, end)
		return valueLines{first: afterLineEnd(text, line), block: true, terminator: text[start:end]}, end > start && !inLine.at(text, line)
	}
	if !a.is(":") {
		return valueLines{}, false
	}
	if c := byteAt(text, at); c == '&' || c == '!' {
		name := text[at+1 : tagChar.end(text, at+1)]
		if next := blank.end(text, at+1+len(name)); next > at+1+len(name) &&
			!atLineEnd(text, next-1) && isWords(bytes.TrimLeft(name, "!")) && a.startsLine() &&
			(quote.at(text, next) || atLineEnd(text, bareValue.end(text[:min(len(text), next+maxExpression)], next)) ||
				!a.chosen || lower.at(name, 0) || byteAt(name, 0) == '!') {
			a.from, at = next, next
		}
	}
	var lines valueLines
	if c := byteAt(text, at); c == '|' || c == '>' {
		lines.block, at = true, blockIndicator.end(text[:min(len(text), at+3)], at+1)
	}
	end := inLine.end(text[:min(len(text), at+maxLookBack)], at)
	if !atLineEnd(text, at) || inLine.at(text, end) || !lines.block && !a.startsLine() {
		return lines, false
	}
	start := lineStart(text, a.key.start)
	lines.indent, _ = indentOf(text, start)
	if a.startsLine() {
		lines.indent = valueOpening.start(text, a.key.start, 1) - afterGutter(text, start)
		if blank.at(text, a.key.start-1) {
			lines.indent++
		}
	}
	lines.first = afterLineEnd(text, end)
	return lines, true
}

var (
	heredocOpening = classOf(`<-~'"`)
	tagChar        = classOf(alnumChars + "!_-")
)

// appendLines adds the secrets of a value that stands below its key, and returns where to go on.
func (a assignment) appendLines(found []match, lines valueLines) ([]match, int) {
	text := a.text
	var whole span
	for at := lines.first; at < len(text); {
		indent, content := indentOf(text, at)
		line, next := lineAt(text, content)
		line, at = trimmed(text, line), next
		isItem := bytes.HasPrefix(line.of(text), []byte("- "))
		switch {
		case line.empty():
			continue
		case lines.terminator != nil && bytes.Equal(line.of(text), lines.terminator):
		case lines.terminator != nil, lines.block && indent > lines.indent:
			if whole.empty() {
				whole.start = line.start
			}
			whole.end = line.end
			continue
		case lines.block:
		case isItem && indent >= lines.indent:
			// A list under "secrets" mostly holds their names.
			if item := withoutQuotes(text, trimmed(text, span{line.start + 2, line.end})); looksRandom(item.of(text)) && a.Hides(item.of(text)) {
				found = appendSecret(found, item.start, item.end)
			}
			if !blank.within(text[line.start+2 : line.end]) {
				continue
			}
		case indent > lines.indent && !bytes.ContainsAny(line.of(text), ":({[,;") && (quote.at(text, line.start) || !blank.within(line.of(text))):
			if value := withoutQuotes(text, line); a.HidesCell(value.of(text)) && (a.password || looksRandom(value.of(text))) {
				found = appendSecret(found, value.start, value.end)
			}
		}
		break
	}
	if !whole.empty() && a.Hides(whole.of(text)) {
		found = appendSecret(found, whole.start, whole.end)
	} else if a.strength == aboutSecret {
		return found, 0
	}
	return found, whole.end
}

// withoutQuotes returns what stands between the quotes, if s has a pair of them around it.
func withoutQuotes(text []byte, s span) span {
	if s.end-s.start >= 2 && quote[text[s.start]] && text[s.start] == text[s.end-1] {
		return span{s.start + 1, s.end - 1}
	}
	return s
}
