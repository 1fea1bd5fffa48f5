package scan

import "bytes"

// isPlaceholder reports whether value only stands for a secret, as ***, ${TOKEN}, %s and <your key> do.
func isPlaceholder(value []byte) bool {
	for _, opening := range []string{"${", "#{", "{{", "<"} {
		if name, ok := bytes.CutPrefix(value, []byte(opening)); ok {
			name = bytes.TrimRight(name, "}>")
			return !digit.within(name) && len(bytes.Trim(name, alnumChars+"_-. {")) == 0 ||
				opening != "<" && !bytes.ContainsAny(name, `'"`) && !bytes.Contains(name, []byte(":-")) && madeOfWords(name, templateGap, false)
		}
	}
	switch name := bytes.TrimRight(value[min(1, len(value)):], "%}"); byteAt(value, 0) {
	case '$', '%':
		isVariable := upper.at(name, 0) && variableChar.end(name, 0) == len(name) &&
			isWords(name) && (bytes.IndexByte(name, '_') > 0 || topics.has(name))
		if isVariable && (value[0] != '$' || !lackingS.has(name[:upper.end(name, 0)])) ||
			isSmallNumber(name) || value[0] == '%' && format().Match(value) {
			return true
		}
	case '{', ':', '@':
		// Braces are also how ODBC quotes a password, so only the name of a secret counts.
		if last := name[letter.start(name, len(name), len(name)):]; isIdentifiers(name) &&
			(isSmallNumber(name) || namesSecret(Canonical(string(last), true)) || topics.has(last)) {
			return true
		}
	}
	if hasFoldAt(value, 0, "your") && isWords(value) &&
		(hasFoldAt(value, len(value)-len("here"), "here") || topics.has(value[letter.start(value, len(value), len(value)):])) {
		return true
	}
	return len(bytes.Trim(value, "*.|[]{}? •●…")) == 0 || len(value) > 3 && len(bytes.Trim(value, "xX")) == 0 || isTemplate(value)
}

// lackingS are what is left of the words with which people start a password, when they write its S as $.
var lackingS = wordsOf("uper ecret ecure ecurity trong imple afe ummer pring unshine hadow tar ample ome pecial")

// format matches nothing but the verbs of a format and punctuation, as in %s:%s, %#v or %q\n.
var format = lazyRegexp(`(?s)^(%[+#]*[svqdexrwT][^[:alnum:]\\]*)+(\\n.*)?$`)

// isTemplate reports whether value is put together at run time, as `${user}:${password}` and f"key_{new_id()}" are.
func isTemplate(value []byte) bool {
	opening, closing := bytes.IndexByte(value, '{'), bytes.LastIndexByte(value, '}')
	if opening < 0 || closing < opening || len(value) > maxLookBack || closing < len(value)-1 ||
		!letter.at(value, opening+1) && !digit.at(value, opening+1) {
		return false
	}
	prefix, inner := bytes.TrimSuffix(value[:opening], []byte("$")), value[opening+1:closing]
	isCode := byteAt(value, opening-1) == '$' || bytes.ContainsAny(inner, "({")
	return isCode && !bytes.ContainsAny(inner, `'"`) && !alnum.at(prefix, len(prefix)-1) && madeOfWords(value, templateGap, false)
}

var (
	templateGap  = classOf(" _-.{}()[]<>*$|?!\"',:")
	variableChar = classOf(upperChars + digitChars + "_")
)
