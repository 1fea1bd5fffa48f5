package scan

// Some documents say that a value is secret, whatever its name. This file reads them in YAML and HCL, and package payload in JSON.

var (
	// secretFlags are true beside a secret value, and secretTypes are the type of one.
	secretFlags = wordsOf("secret issecret is_secret sensitive issensitive is_sensitive secured secure masked ismasked concealed httponly")
	secretTypes = wordsOf("secret securestring secret_text sensitive encrypted concealed")
)

// IsSecretType reports whether the type or kind of an object says that its value is secret.
func IsSecretType(name []byte) bool { return secretTypes.has(name) }

// IsKubernetesSecret reports whether a kind or type is that of a Secret. The items of a list have only the type.
func IsKubernetesSecret(name []byte) bool {
	return equalsAnyFold(name, "secret", "opaque") || hasAt(name, 0, "kubernetes.io/") || hasAt(name, 0, "helm.sh/release")
}

// maxIndent bounds how often a line is read for the mappings around it.
const maxIndent = 48

// readDeclaredSecret finds the data beside "kind: Secret", and the value beside "sensitive = true" or "Type: SecureString".
// The separator is at i.
func readDeclaredSecret(_ *Scanner, text []byte, i int, _ Set, found []match) ([]match, int) {
	key := wordBefore(text, i)
	word := span{blank.end(text, i+1), 0}
	word.end = bareValue.end(text[:min(len(text), word.start+maxLabelLength)], word.start)
	value := withoutQuotes(text, word).of(text)
	isType := equalsAnyFold(key.of(text), "type", "kind")
	hasData := isType && IsKubernetesSecret(value)
	hasValue := isType && IsSecretType(value) || equalsAnyFold(value, "true") && secretFlags.has(key.of(text))
	if !hasData && !hasValue {
		return found, 0
	}
	own := entryAt(text, lineStart(text, key.start))
	if own.key != key || own.indent > maxIndent {
		return found, own.line.end
	}
	inData, at := false, mappingStart(text, own)
	for at < len(text) {
		e := entryAt(text, at)
		if at > own.start && e.endsMapping(own) {
			break
		}
		name := e.key.of(text)
		if e.indent == own.indent && !e.blank {
			inData = hasData && (string(name) == "data" || string(name) == "stringData")
		}
		isSecret := inData || e.indent == own.indent && equalsAnyFold(name, "value", "default", "secret_value")
		if at = e.next; !isSecret || e.value.empty() {
			continue
		}
		// A block, or a value that goes on, has the lines that are indented further.
		isBlock := text[e.value.start] == '|' || text[e.value.start] == '>'
		for below := entryAt(text, at); at < len(text) && (below.blank || below.indent > e.indent); below = entryAt(text, at) {
			if at = below.next; below.blank {
				continue
			}
			if e.value.end = below.line.end; isBlock {
				e.value.start, isBlock = below.line.start, false
			}
		}
		secret := withoutQuotes(text, e.value)
		isTemplate := hasAt(text, secret.start, "{{") && hasAt(text, secret.end-2, "}}")
		// HCL quotes its data, so a name with dots refers to something else.
		chain, dotted := nameChain(text, e.value.start)
		isReference := text[i] == '=' && dotted && isIdentifiers(chain.of(text)) && !quote.within(e.value.of(text))
		if password.Hides(secret.of(text)) && !isTemplate && !isReference && !plainWords.has(e.value.of(text)) {
			found = appendSecret(found, secret.start, secret.end)
		}
	}
	return found, at
}

// entry is a line of a mapping.
type entry struct {
	// line is without its indentation, and value empty if the line has no key.
	line, key, value span
	// indent is that of the key, which may follow the dash of an item.
	indent      int
	start, next int
	// border is set for a line between two documents.
	item, blank, border bool
}

func entryAt(text []byte, i int) entry {
	e := entry{start: i}
	indent, content := indentOf(text, i)
	e.line, e.next = lineAt(text, content)
	e.line = trimmed(text, e.line)
	e.blank = e.line.empty() || text[content] == '#'
	e.border = hasAt(text, content, "---") || hasAt(text, content, "```")
	if e.item = hasAt(text, content, "- "); e.item {
		indent, content = indent+len("- "), content+len("- ")
	}
	e.indent, e.key = indent, span{content, keyChar.end(text, content)}
	if at := blank.end(text, quotedKeyEnd(text, e.key.end)); at < e.line.end &&
		(text[at] == ':' || text[at] == '=') && !atLineEnd(text, at+1) {
		e.value = span{blank.end(text, at+1), e.line.end}
	}
	return e
}

// quotedKeyEnd steps over a key in quotes at i.
func quotedKeyEnd(text []byte, i int) int {
	if quote.at(text, i) {
		return afterQuoted(text, quotedAt(text[:inLine.end(text, i)], i))
	}
	return i
}

// endsMapping reports whether the line lies after the mapping that has own.
func (e entry) endsMapping(own entry) bool {
	return !e.blank && (e.indent < own.indent || e.indent == own.indent && (e.item || e.border))
}

// mappingStart returns the first line of the mapping that has own.
func mappingStart(text []byte, own entry) int {
	first := own
	for !first.item || first.indent > own.indent {
		line, ok := lineBefore(text, first.start, len(text))
		above := entryAt(text, line.start)
		if !ok || !above.blank && (above.indent < own.indent || above.indent == own.indent && above.border) {
			break
		}
		first = above
	}
	return first.start
}
