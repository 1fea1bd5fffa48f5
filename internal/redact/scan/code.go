package scan

import (
	"bytes"
	"strings"
)

// This file tells source code from data. `token = lexer.get()` and `password: string` hold no secret,
// while `password = swordfish` in a configuration file does. Where the signs are not clear, it is data.

var (
	identifierChar = classOf(alnumChars + "_$")
	// operandPrefix may stand before a name, as in &token, !token or []byte.
	operandPrefix = classOf("&*!([].@")

	declarations = wordsOf("const let var val final static private public protected readonly mut local auto my return if elif while for def")
	// expressionWords start an expression in some language, when more follows them.
	expressionWords = wordsOf("await new yield async function func lambda typeof try not match mut")
	// roots are the objects that programs take their settings from.
	roots = wordsOf(`self this process os sys req request res response config cfg conf settings opts options args env environ ctx context props
		params var local data module secrets import window document session client credentials creds state event input form body payload`)
	// ownRoots are those that only a program has.
	ownRoots = wordsOf("self this process os sys req ctx cfg opts args var props environ")
)

// expressionOf returns where an expression starts, if the value is one. Only its string literals can be secrets.
func (s *Scanner) expressionOf(a assignment) (from int, ok bool) {
	text := a.text
	if _, isLiteral := quoteAt(text, a.from); isLiteral || !inLine.at(text, a.from) ||
		a.inQuery() && byteAt(text, a.key.start-2) != ' ' || hasAt(text, a.from, "${") {
		return 0, false
	}
	if hasAt(text, a.from, "$(") {
		return a.from, lower.at(text, a.from+2) && blank.at(text, keyChar.end(text, a.from+2)) ||
			upper.at(text, a.from+2) && byteAt(text, variableChar.end(text, a.from+2)) == ')'
	}
	if a.isJumble() {
		return 0, false
	}
	if end, isType := s.typeEnd(a); isType {
		return end, true
	}
	start := operandPrefix.end(text[:min(len(text), a.from+4)], a.from)
	chain, dotted := nameChain(text, start)
	name, next := chain.of(text), byteAt(text, chain.end)
	if c := byteAt(text, a.from); c == '{' || c == '[' && !hasAt(text, a.from, "[]") && next != '(' {
		return a.from, maskEnd(text, a.from) == a.from && isLiteralOfCode(text, a.from) && (a.inCode(a.from) || a.opensMembers())
	}
	switch {
	case hasAt(text, a.from, "(") && quote.at(text, a.from+1):
		return a.from, true
	case chain.empty():
		// A small number, a regular expression, or a function or a tuple in parentheses.
		number := text[a.from:digit.end(text, a.from+1)]
		return a.from, (strings.IndexByte("(/<", text[a.from]) >= 0 || isSmallNumber(number) && !alnum.at(text, a.from+len(number))) &&
			a.inCode(a.from+len(number))
	case expressionWords[string(name)] && (next == ' ' || next == '(') && !atLineEnd(text, chain.end):
		return a.from, !a.is(":") || a.inCode(chain.end) ||
			bytes.IndexByte(text[chain.end:inLine.end(text[:min(len(text), chain.end+maxLookBack)], chain.end)], '(') >= 0
	case !madeOfWords(name, chainGap, true):
		// Not all names are words, as b64encode is not.
		return a.from, dotted && next == '(' && a.isCall(chain, dotted) ||
			(dotted || !lower.within(name) && bytes.IndexByte(name, '_') > 0) && a.isStatement()
	case next == '(' || next == '[' || next == '{' || hasAt(text, chain.end, "!(") || hasAt(text, chain.end, "?.["):
		return a.from, a.isCall(chain, dotted)
	case !endsOperand(text, chain.end):
		return 0, false
	case dotted && s.isSetting(a, name), followedByOperator(text, chain.end) && (dotted || isWords(name)) && !a.addsWord(chain.end):
		return a.from, true
	case dotted && !a.chosen && a.is("=") && a.key.end < a.operator.start && (upper.within(name) || bytes.IndexByte(name, '_') > 0):
		return a.from, true
	case !dotted && !madeOfWords(name, chainGap, false):
		return a.from, a.isStatement() // hunter2 is a password sooner than a variable
	}
	return a.from, a.inCode(chain.end) || (a.isArgument(chain.end) || a.endsStatement(chain.end)) && s.holdsSecret(a, name)
}

// isSetting reports whether a name with dots reads a program's settings, as var.db_password does and the password local.dev does not.
func (s *Scanner) isSetting(a assignment, name []byte) bool {
	root := name[:identifierChar.end(name, 0)]
	if !roots.has(root) || ownRoots[string(root)] {
		return roots.has(root)
	}
	if a.key.end == a.operator.start && a.from == a.operator.end && !a.isArgument(a.from+len(name)) {
		return false // a .env file, a command, a header or a connection string
	}
	last := name[identifierChar.start(name, len(name), len(name)):]
	if a.password && topics.has(last) {
		return equalsAnyFold(last, "password")
	}
	return s.LabelOf(last).Exists() || bytes.Count(name, []byte(".")) > 1 && a.key.end < a.operator.start || !a.chosen && upper.within(last)
}

// holdsSecret reports whether name is what a program calls the variable with the secret, as in connect(password=db_password).
func (s *Scanner) holdsSecret(a assignment, name []byte) bool {
	last := name[identifierChar.start(name, len(name), len(name)):]
	if a.chosen {
		// People choose passwords such as db_secret, and logs list them between commas too.
		line := a.text[lineStart(a.text, a.key.start):a.key.start]
		inCall := bytes.Count(line, []byte("(")) > bytes.Count(line, []byte(")"))
		return bytes.Equal(name, a.key.of(a.text)) && (inCall || !topics.has(name)) ||
			s.LabelOf(last).Exists() && (a.amongCode() || a.amongQuoted())
	}
	if topics.has(name) {
		return bytes.Equal(name, a.key.of(a.text)) || !upper.at(name, 0)
	}
	return (len(last) < len(name) || !upper.at(name, 0) || !lower.within(name)) && s.LabelOf(last).Exists()
}

// endsStatement reports whether a comma or a semicolon at end is the last thing on the line.
func (a assignment) endsStatement(end int) bool {
	c := byteAt(a.text, end)
	return (c == ',' && a.startsLine() || c == ';' && a.key.end < a.operator.start) && atLineEnd(a.text, end+1)
}

// isIndented reports whether blanks stand before the key, as they do within a block.
func (a assignment) isIndented() bool {
	indent, _ := indentOf(a.text, lineStart(a.text, a.key.start))
	return indent > 1 || a.before() == '\t'
}

// isJumble reports whether the value starts with a jumble of letters and punctuation, which may look like a call by chance.
func (a assignment) isJumble() bool {
	word := a.text[a.from:unquotedChar.end(a.text[:min(len(a.text), a.from+maxLabelLength)], a.from)]
	_, dotted := nameChain(word, 0)
	isMember := dotted && lower.end(word, 0) > 1
	return len(word) >= 8 && !isMember && !madeOfWords(word, codeGap, true) && !a.isStatement()
}

var (
	unquotedChar = classWithout(spaceChars + "\"'`")
	codeGap      = classOf("_.$:->?!#()[]{}<*&,;=|+/\\@")
)

var chainGap = classOf("_.$:->?!#")

// nameChain returns the names at i that are joined as in a.b, a?.b, a->b and a::b.
func nameChain(text []byte, i int) (chain span, dotted bool) {
	text = text[:min(len(text), i+maxKeyLength)]
	chain = span{i, i}
	for identifierChar.at(text, i) && !digit.at(text, i) {
		dotted, chain.end = chain.end > chain.start, identifierChar.end(text, i)
		switch i = chain.end; {
		case hasAt(text, i, ".#"):
			i += 2
		case byteAt(text, i) == '.':
			i++
		case hasAt(text, i, "?."), hasAt(text, i, "!."), hasAt(text, i, "->"), hasAt(text, i, "::"):
			i += 2
		}
	}
	return chain, dotted
}

var operandEnd = classOf(spaceChars + ",;)]}\"'`\\")

// endsOperand reports whether a name can end at i. In a password, more follows the punctuation.
func endsOperand(text []byte, i int) bool {
	if c := byteAt(text, i); c == '!' || c == '?' || c == ':' {
		i++
	}
	return i >= len(text) || space[text[i]] ||
		operandEnd[text[i]] && (!alnum.at(text, i+1) || text[i] == '\\' || text[i] == ',' || text[i] == ';')
}

func followedByOperator(text []byte, i int) bool {
	return startsWithAnyFold(text[i:], " || ", " ?? ", " ?: ", " + ", " ? ", " === ", " !== ", " == ", " != ", " => ", " or '", ` or "`)
}

// addsWord reports whether a plus at end may be a person's, as in "password: swordfish + the code".
func (a assignment) addsWord(end int) bool {
	return a.chosen && a.is(":") && hasAt(a.text, end, " + ") && letter.at(a.text, end+len(" + "))
}

// isCall reports whether the bracket after a name opens arguments or an index, and is no part of a password.
func (a assignment) isCall(chain span, dotted bool) bool {
	text := a.text
	rest := text[chain.end:inLine.end(text[:min(len(text), chain.end+maxLookBack)], chain.end)]
	closing, last := bytes.IndexByte(rest, ")]})]"[strings.IndexByte("([{!?", rest[0])]), bytes.TrimRight(rest, " \t")
	_, hasLiteral := quoteAt(rest, 1)
	if hasLiteral || string(last) == "(" || string(last) == "{" || string(chain.of(text)) == "map" && closing > 0 {
		return true
	}
	// Arguments that go on below end in an opening or a comma, and after the last comes more code.
	if closing < 0 && len(rest) < maxLookBack && (strings.IndexByte("([{,", last[len(last)-1]) < 0 ||
		len(last) > 3 && !blank.within(last) && !isIdentifiers(bytes.Trim(last, "([{,"))) ||
		closing >= 0 && !endsOperand(rest, closing+1) && strings.IndexByte(".([{?", rest[closing+1]) < 0 {
		return false
	}
	if name := identifierChar.end(rest, 1); closing > name && name > 2 && rest[name] == '=' && isWords(rest[1:name]) {
		return true // a named argument
	}
	if a.chosen && !dotted && closing > 1 && chain.start == a.from && !blank.within(rest[:closing]) &&
		(upper.at(text, chain.start) || digit.at(rest, 1)) {
		return a.inCode(chain.end + closing + 1) // Blue(sky) and blue[42] are passwords too
	}
	spaced := a.is("=") && a.key.end < a.operator.start && isWords(chain.of(text)) && !digit.at(rest, 1)
	return dotted || spaced || closing == 1 && a.from > a.operator.end || a.inCode(chain.end+closing+1) || a.isArgument(chain.end+closing+1)
}

// isLiteralOfCode reports whether the list or object at i is short enough to be read literal by literal, and is no list of bytes.
func isLiteralOfCode(text []byte, i int) bool {
	window := text[:min(len(text), i+maxExpression)]
	end := bracketsEnd(window, i)
	hasMethods := bytes.Contains(window[i:end], []byte(") {")) || bytes.Contains(window[i:end], []byte(") => "))
	return (end < len(window) || end == len(text) || hasMethods) && !digit.at(text, space.end(window, i+1))
}

// opensMembers reports whether an object with a member on each line follows a key without quotes. Its strings are then all quoted.
func (a assignment) opensMembers() bool {
	window := a.text[a.from:min(len(a.text), a.from+maxLookBack)]
	return !quote.at(a.text, a.key.end) && atLineEnd(a.text, a.from+1) &&
		(bytes.Contains(window, []byte(",\n")) || bytes.Contains(window, []byte(",\r")))
}

// isStatement reports whether the line is code by its keyword or its operator.
func (a assignment) isStatement() bool {
	key := a.key.of(a.text)
	isVariable := byteAt(a.text, a.from) == '$'
	switch {
	case a.chosen && a.is(":=") && a.startsLine() && !a.isIndented():
		return false // a makefile
	case a.chosen && a.is("=>") && !isVariable && !hasAt(a.text, a.from, string(key)+"."):
		return false // Logstash and Puppet take a word without quotes
	case a.is(":=") || a.is("=>") || a.isComparison():
		return a.key.end < a.operator.start
	}
	return a.is("=") && (a.before() == ' ' && a.key.end < a.operator.start && a.isDeclared() ||
		hasAt(key, 0, "self.") || hasAt(key, 0, "this.") || hasAt(key, 0, "exports.") ||
		a.before() == '$' && (isVariable || !a.chosen) || hasAt(a.text, a.key.start-2, "->"))
}

// isArgument reports whether the assignment, whose value ends at end, stands in a list of arguments or members.
func (a assignment) isArgument(end int) bool {
	before := byteAt(a.text, space.start(a.text, quote.start(a.text, a.key.start, 1), maxLookBack)-1)
	after := byteAt(a.text, space.end(a.text[:min(len(a.text), end+maxLookBack)], end))
	return (before == '(' || before == ',' || before == '{') && (after == ',' || after == ')' || after == '}')
}

// inCode reports whether the assignment, whose value ends at end, is a line of a program.
func (a assignment) inCode(end int) bool {
	text, spaced := a.text, a.key.end < a.operator.start && blank.at(a.text, a.operator.start-1)
	after := byteAt(text, end)
	// Punctuation alone does not make a variable of a word that a person may have chosen.
	hasSigns := func() bool {
		return !a.chosen || end <= len(text) && isSmallNumber(text[a.from:end]) || a.amongCode() || a.amongQuoted()
	}
	switch {
	case a.isStatement():
		return true
	case a.is(":") && spaced:
		return bytes.Contains(text[lineStart(text, a.key.start):a.key.start], []byte("? "))
	case a.is(":"):
		if a.from == a.operator.end {
			return false
		}
		// Data that quotes its keys quotes its strings too.
		if quote.at(text, a.key.end) && a.isArgument(end) && letter.at(text, a.from) {
			return hasSigns()
		}
		return a.endsStatement(end) && a.isIndented() && hasSigns() || (a.isArgument(end) || after == '{' || after == '[') && a.amongCode()
	case !spaced:
		return a.endsStatement(end) && a.amongCode()
	}
	// A connection string has other settings before this one.
	if a.endsStatement(end) && (a.isIndented() || !a.startsLine()) &&
		bytes.IndexByte(text[lineStart(text, a.key.start):a.key.start], ';') < 0 {
		return hasSigns()
	}
	return a.amongCode()
}

var typeChar = classOf(alnumChars + "_.<>[]|&*?, ")

// typeEnd reports whether a type follows the colon, and returns where its default starts, or else where it ends.
func (s *Scanner) typeEnd(a assignment) (end int, ok bool) {
	text := a.text
	chain, _ := nameChain(text, operandPrefix.end(text[:min(len(text), a.from+2)], a.from))
	name, after := chain.of(text), byteAt(text, chain.end)
	last := name[identifierChar.start(name, len(name), len(name)):]
	generic := (after == '<' || after == '[') &&
		(letter.at(text, chain.end+1) || byteAt(text, chain.end+1) == ']' || byteAt(text, chain.end+1) == '[')
	if !a.is(":") || chain.empty() || a.from == a.operator.end && !typeNames.has(name) || !generic && !endsOperand(text, chain.end) {
		return 0, false
	}
	end = typeChar.end(text[:min(len(text), chain.end+maxKeyLength)], chain.end)
	hasDefault := hasAt(text, end-1, " = ") && (generic || bytes.IndexByte(text[chain.end:end], ',') < 0)
	switch {
	case typeNames.has(name):
	case !upper.at(last, 0) || !isWords(last) || !isIdentifiers(name):
		return 0, false
	case generic && bytes.ContainsAny(text[chain.end:end], ">]") && isWords(bytes.Map(bracketsToSpaces, text[chain.end:end])):
	case hasAt(text, chain.end, " | "):
		// Logs part their fields by bars too.
		if other := text[chain.end+3 : letter.end(text, chain.end+3)]; a.chosen &&
			!plainWords.has(other) && !typeNames.has(other) && !s.LabelOf(name).Exists() {
			return 0, false
		}
	case hasDefault, hasAt(text, chain.end, "):"), hasAt(text, chain.end, ") {"),
		hasAt(text, chain.end, ") ->"), hasAt(text, chain.end, ") =>"):
	case after == ';' && atLineEnd(text, chain.end+1) && a.before() != ';' &&
		(a.startsLine() && (!a.password || a.isIndented()) || a.isDeclared()):
	case after == ',' && a.before() == '(' && s.LabelOf(name).Exists():
	default:
		return 0, false
	}
	if hasDefault {
		return end + 2, true
	}
	return inLine.end(text[:chain.end], chain.end), true
}

func (a assignment) isDeclared() bool {
	return declarations[string(wordBefore(a.text, a.key.start).of(a.text))]
}

func bracketsToSpaces(r rune) rune {
	if strings.ContainsRune("<>[]|&*", r) {
		return ' '
	}
	return r
}
