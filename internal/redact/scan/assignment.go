package scan

import (
	"bytes"
	"unicode/utf8"
)

// maxKeyLength is how far back from a separator a key is read.
const maxKeyLength = 128

var (
	// keyClosing may stand between a key and its separator, as in `**"key"** =` or `env["KEY"] =`.
	keyClosing   = classOf(" \t\"'`]*")
	pairGap      = classOf(spaceChars + `"',`)
	valueOpening = classOf(" \t\"'")
	separator    = classOf(":=>")
)

// assignment is a label and a separator, as in key=value, key: value and "key": "value".
type assignment struct {
	Label
	text []byte
	key  span
	// operator is the separator, and from the start of the value.
	operator span
	from     int
}

// readAssignment finds the secrets in the value of the assignment whose separator is at i.
func readAssignment(s *Scanner, text []byte, i int, _ Set, found []match) ([]match, int) {
	if text[i] == ':' && digit.at(text, i-2) && digit.at(text, i-1) && digit.at(text, i+1) {
		return found, 0 // a time of day
	}
	a, ok := s.assignmentAt(text, i)
	if !ok {
		return found, 0
	}
	if !a.Exists() {
		if end, isType := s.typeEnd(a); isType {
			a.from = end
		}
		start, end := a.generatedAt(text, a.from)
		return appendSecret(found, start, end), end
	}
	if lines, ok := a.valueBelow(); ok {
		return a.appendLines(found, lines)
	}
	if expression, ok := s.expressionOf(a); ok {
		return a.appendLiterals(found, expression), 0
	}
	start, end := a.value()
	if a.password && a.strength != addedName {
		return appendCredential(found, start, end, anyPassword), end
	}
	return appendSecret(found, start, end), end
}

// assignedKey returns the key of the separator at i.
func assignedKey(text []byte, i int) span {
	key := keyBefore(text, i)
	// A key is ASCII without spaces, unless it is a foreign label.
	if byteAt(text, key.start-1) >= utf8.RuneSelf || key.end-key.start == len("passe") && hasAt(text, key.start, "passe") {
		if size := foreignLabelBefore(text, key.end); size > 0 {
			return span{key.end - size, key.end}
		}
	}
	switch {
	case text[i] != '=':
		return key
	case hasAt(text, i-2, " !="):
		return keyBefore(text, i-1)
	}
	return declaredName(text, key)
}

func (s *Scanner) assignmentAt(text []byte, i int) (assignment, bool) {
	a := assignment{text: text, key: assignedKey(text, i)}
	key := a.key.of(text)
	// Some keys are no labels, and take one from what stands around them, as below.
	mayLabel := s.keywords.in(key) || endsInAnyFold(key, "code", "sig", "default") || hasPAT(key)
	if !mayLabel || len(key) < 2 || !letter.within(key) && key[0] < utf8.RuneSelf || hasAt(text, i, "://") ||
		hasAt(text, i, "::") || hasAt(text, a.key.start-len(maskOpening)-1, maskOpening) {
		return a, false
	}
	a.operator = span{i, separator.end(text[:min(len(text), i+3)], i)}
	if text[i] == ':' && byteAt(text, i+1) == '>' {
		a.operator.end = i + 1
	}
	if a.from = blank.end(text, a.operator.end); hasAt(text, a.from, "** ") {
		a.from = blank.end(text, a.from+2)
	}
	if !inLine.at(text, a.from) && a.is("=") && a.isStatement() {
		a.from = space.end(text[:min(len(text), a.from+maxKeyLength)], a.from)
	}
	if text[i] == ':' && a.key.end == i {
		if key = labelIn(key); a.from == a.operator.end && (a.before() == '/' || a.before() == ':') && !quote.at(text, a.from) {
			return a, false // a part of a path, an image's tag or an ARN
		}
		if a.before() == '{' && byteAt(text, a.key.start-2) == '$' {
			a.from = a.key.start - 2 // ${KEY:-default}
		}
	}
	switch a.Label = s.LabelOf(key); {
	case a.strength == shortName && a.before() == ' ' && equalsAnyFold(key, "pass") && otherPasses.has(wordBefore(text, a.key.start).of(text)):
		return a, false
	case a.MayHide():
	case equalsAnyFold(key, "key") && a.before() == ' ':
		// A label for people, as in "API key: …".
		a.Label = s.LabelOf(text[letter.start(text, a.key.start-1, maxKeyLength):a.key.end])
		a.generated = false // messages say "duplicate key: …" of any id
	case a.inQuery() && equalsAnyFold(key, "key", "code"):
		a.Label = Label{generated: true}
	case a.inQuery() && equalsAnyFold(key, "sig"):
		a.Label = password
	case equalsAnyFold(key, "value"):
		a.Label = s.labelOfPair(text, a.key.start)
	case equalsAnyFold(key, "default") && text[i] == '=':
		a.Label = s.labelOfDeclaration(text, a.key.start)
	case string(key) == ".value" && text[i] == '=' && s.IsSecretField(text[statementChar.start(text, i, maxKeyLength):i]):
		a.Label = password // querySelector("#password").value = "…"
	}
	return a, a.MayHide()
}

func (a assignment) before() byte { return byteAt(a.text, a.key.start-1) }

func (a assignment) is(operator string) bool { return string(a.operator.of(a.text)) == operator }

func (a assignment) isComparison() bool {
	return hasAt(a.text, a.operator.start, "==") || hasAt(a.text, a.operator.start-1, "!=")
}

func (a assignment) inQuery() bool {
	return a.text[a.operator.start] == '=' && (a.before() == '?' || a.before() == '&')
}

// value returns the range to mask in a value that is data.
func (a assignment) value() (start, end int) {
	text, from, key := a.text, a.from, a.key.of(a.text)
	isEquals := text[a.operator.start] == '='
	if opening, ok := quoteAt(text, from); ok {
		if start, end = a.quoted(text, opening); a.isKeyword(text[start:end]) {
			return end, end
		}
		return start, end
	}
	switch {
	case isEquals && from > a.operator.end && a.key.end == a.operator.start, a.isComparison():
		return 0, 0 // an empty value, or a comparison
	case !isEquals && from == a.operator.end && a.key.end == a.operator.start && a.isNamespace():
		return 0, 0
	case a.inQuery():
		return a.unlessKept(text, from, trimValue(text, from, queryValue.end(text, from)))
	case !isEquals && (from > a.operator.end || byteAt(text, from) >= utf8.RuneSelf) && a.isProse():
		return 0, 0
	case hasFoldAt(key, len(key)-len("cookie"), "cookie"):
		if end = matchEnd(cookiePairs(), text, from, len(text)); end > from {
			return from, end
		}
	case hasFoldAt(key, len(key)-len("authorization"), "authorization"):
		return a.authorization(text, from)
	case a.before() == ';' && isEquals:
		// Connection strings allow spaces in a value.
		if end = fieldValue.end(text, from); byteAt(text, end) == ';' {
			return a.unlessKept(text, from, end)
		}
	case a.password:
		// So does a line of a configuration file, if it is a passphrase.
		if p := phraseAt(text, from); p.words > 2 && !p.grammar && letter.at(text, p.end-1) && atLineEnd(text, p.end) && a.startsLine() {
			return from, p.end
		}
	}
	return a.unquoted(text, from)
}

// isNamespace reports whether the colon joins the parts of one name, as in client-auth:scope-selection.
func (a assignment) isNamespace() bool {
	rest := a.text[a.from:namespaceChar.end(a.text[:min(len(a.text), a.from+maxKeyLength)], a.from)]
	if key := a.key.of(a.text); hasFoldAt(key, 0, "x-") || hasFoldAt(key, len(key)-len("token"), "token") {
		return false // a header
	}
	return !a.chosen && (quote.at(a.text, a.key.start-1) || bytes.IndexByte(a.key.of(a.text), '-') > 0) &&
		bytes.ContainsAny(rest, "-:") && !digit.within(rest) && isWords(rest) && endsOperand(a.text, a.from+len(rest))
}

var namespaceChar = classOf(alnumChars + "-:")

var fetchModes = wordsOf("include omit same-origin")

// isKeyword reports whether a quoted value is a word of the program and not its data.
func (a assignment) isKeyword(value []byte) bool {
	key := a.key.of(a.text)
	switch {
	case a.strength == addedName || len(value) > maxLookBack:
		return false
	case a.isComparison() && (typeNames.has(value) || plainWords.has(value)):
		return true // typeof token === "string"
	case a.isComparison() && !a.chosen && len(value) <= len("identifier") && isWords(value) && !digit.within(value):
		return true // a parser's token
	case !a.chosen && (plainWords.has(value) || bytes.Count(value, []byte(" ")) > 2 && isDescription(value)):
		return true
	case hasFoldAt(key, len(key)-len("credentials"), "credentials") && fetchModes.has(value):
		return true
	}
	// A constant that spells its own name, as in ACCESS_TOKEN = "access_token". A password may really be "password".
	return !a.password && !equalsAnyFold(value, "secret") && Canonical(string(value), true) == Canonical(string(key), true)
}

// startsLine reports whether the key is the first thing on its line, after any dash of a list.
func (a assignment) startsLine() bool {
	_, content := indentOf(a.text, lineStart(a.text, a.key.start))
	return content <= a.key.start && len(bytes.Trim(a.text[content:a.key.start], `- "'`)) == 0
}

func keyBefore(text []byte, i int) span {
	end := keyClosing.start(text, i, 32)
	return span{keyChar.start(text, end, maxKeyLength), end}
}

// declaredName returns the name in Go's `password string =` and C's `password[32] =`, or else key.
func declaredName(text []byte, key span) span {
	switch {
	case byteAt(text, key.start-1) == '[' && digit.end(text, key.start) == key.end:
		return keyBefore(text, key.start-1)
	case string(key.of(text)) == "string" && byteAt(text, key.start-1) == ' ':
		return wordBefore(text, key.start)
	}
	return key
}

// labelIn returns the part of the word before a colon that can be a key: not the name of a file, host or exception.
func labelIn(word []byte) []byte {
	if bytes.HasSuffix(word, []byte("Error")) || bytes.HasSuffix(word, []byte("Exception")) {
		return nil
	}
	if last := word[bytes.LastIndexByte(word, '.')+1:]; len(last) <= len("local") && !equalsAnyFold(last, "key", "value") {
		return last
	}
	return word
}

// labelOfPair is the pair rule for text, as in "name: DB_PASSWORD\n value: …". The second key starts at i.
func (s *Scanner) labelOfPair(text []byte, i int) Label {
	nameEnd := pairGap.start(text, i, maxKeyLength)
	nameStart := keyChar.start(text, nameEnd, maxKeyLength)
	colon := valueOpening.start(text, nameStart, 4) - 1
	if !separator.at(text, colon) || RoleOf(keyBefore(text, colon).of(text)) != PairName {
		return Label{}
	}
	return s.LabelOf(text[nameStart:nameEnd])
}

// labelOfDeclaration returns the label that a default at i is for, as in add_argument("--password", default=…) and variable "password" {.
func (s *Scanner) labelOfDeclaration(text []byte, i int) Label {
	from := max(0, i-maxKeyLength)
	if !s.keywords.in(text[from:i]) {
		return Label{}
	}
	name, _ := groupIn(declaration(), text, from, i)
	return s.LabelOf(name.of(text))
}

// declaration matches the name in a call or a block that is still open. A short option may come first.
var declaration = lazyRegexp(`(?:\(|variable )\s*(?:["']-\w["'], )?["']([^"']*)["'][^()}]*$`)
