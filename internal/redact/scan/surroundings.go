package scan

import "bytes"

// This file judges an assignment by the lines around it.

var (
	// codeOpeners start a line of a program, and codeEndings end one. Prose, logs and settings have the same words elsewhere.
	codeOpeners = wordsOf("def func fn function return const let var import export async await")
	codeEndings = []string{"):", ") {", ");", "({", "= {", "= [", "})", "=> {"}
)

// amongCode reports whether the lines around the assignment are those of a program.
func (a assignment) amongCode() bool {
	// What is at the margin may be a file of settings that the program's text quotes.
	if !a.isIndented() && a.startsLine() && a.password {
		return false
	}
	return a.hasLineNearby(isCodeLine)
}

// amongQuoted reports whether other members of the list are in quotes, so that one without them is a variable.
func (a assignment) amongQuoted() bool {
	return a.hasLineNearby(func(line []byte) bool {
		return bytes.HasSuffix(line, []byte(",")) && quote.at(line, len(line)-2) && containsAnyFold(line, `: "`, `: '`, `="`, `='`)
	})
}

// hasLineNearby tests the lines around the assignment, and its own. A fence or a section of an INI file ends the search.
func (a assignment) hasLineNearby(test func(line []byte) bool) bool {
	above, below := a.text[max(0, a.key.start-maxLookBack):a.key.start], a.text[a.key.start:min(len(a.text), a.operator.end+maxLookBack)]
	for _, border := range []string{"```", "\n[", "\n==> ", "\n--- ", "<<"} {
		above = above[bytes.LastIndex(above, []byte(border))+1:]
		below, _, _ = bytes.Cut(below, []byte(border))
	}
	if hasAt(above, 0, "[") && letter.at(above, 1) {
		return false
	}
	for line := range bytes.Lines(a.text[a.key.start-len(above) : a.key.start+len(below)]) {
		_, content := indentOf(line, 0)
		if test(bytes.TrimRight(line[content:], spaceChars)) {
			return true
		}
	}
	return false
}

// isCodeLine takes a line without its indentation.
func isCodeLine(line []byte) bool {
	first, dotted := nameChain(line, 0)
	word, rest := first.of(line), line[first.end:]
	switch {
	case string(word) == "export":
		return lower.at(rest, 1) && byteAt(rest, lower.end(rest, 1)) == ' ' // the shell's has a setting here
	case codeOpeners[string(word)] && byteAt(rest, 0) == ' ',
		dotted && (hasAt(word, 0, "self.") || hasAt(word, 0, "this.") || hasAt(rest, 0, "(")):
		return true
	case hasAt(line, 0, "if ("),
		bytes.Contains(line, []byte(" := ")) && lower.within(word) && !bytes.HasPrefix(bytes.ToLower(word), []byte("pass")):
		return true
	case hasAt(rest, 0, " = "):
		callee, _ := nameChain(rest, len(" = "))
		if !callee.empty() && byteAt(rest, callee.end) == '(' && (callee.end == len(rest)-1 ||
			bytes.ContainsAny(rest, `,."'`) || bytes.Count(rest, []byte("=")) > 1 || hasAt(rest, callee.end, "()")) {
			return true
		}
	}
	return endsInAnyFold(line, codeEndings...)
}

// followsUser reports whether the assignment's line, or the one above it, names a user.
func (a assignment) followsUser() bool {
	start := lineStart(a.text, a.key.start)
	if above, ok := lineBefore(a.text, start, maxLabelLength); ok {
		start = above.start
	}
	return containsAnyFold(a.text[start:a.key.start], "user:", "username:", "login:")
}
