package scan

import (
	"bytes"
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Expression is a regular expression that runs only where it can match: over runs
// of the bytes that it can consume, which hold its literals.
type Expression struct {
	re       *regexp.Regexp
	alphabet class
	// Every match holds one literal of each entry.
	required [][]literal
}

type literal struct {
	text []byte
	// With fold set, text is lower-case ASCII and stands for both cases.
	fold bool
}

// Compile parses an expression in Go's syntax.
func Compile(source string) (*Expression, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	const enough = 3
	required := slices.SortedStableFunc(slices.Values(requiredLiterals(tree)), byRarity)
	return &Expression{regexp.MustCompile(source), alphabetOf(program), required[:min(len(required), enough)]}, nil
}

func mustCompile(source string) *Expression {
	e, err := Compile(source)
	if err != nil {
		panic(err)
	}
	return e
}

// regexDetector is an expression, and any check of what it matched.
type regexDetector struct {
	kind       Kind
	expression *Expression
	valid      func(text []byte, start, end int) bool
}

func (d regexDetector) appendMatches(found []match, text []byte) []match {
	for _, m := range d.expression.appendMatches(nil, text) {
		if d.valid == nil || d.valid(text, m.start, m.end) {
			found = append(found, match{m.start, m.end, d.kind, unnamed})
		}
	}
	return found
}

// appendMatches appends the matches that are not empty.
func (e *Expression) appendMatches(found []match, text []byte) []match {
	if !e.mayMatch(text) {
		return found
	}
	for start := 0; start < len(text); start++ {
		end := e.alphabet.end(text, start)
		if end > start && e.mayMatch(text[start:end]) {
			// One more byte on each side, which no match can take, keeps \b, ^ and $ true to the whole text.
			from := max(0, start-1)
			for _, m := range e.re.FindAllIndex(text[from:min(len(text), end+1)], -1) {
				if m[0] < m[1] {
					found = append(found, match{from + m[0], from + m[1], Pattern, unnamed})
				}
			}
		}
		start = end
	}
	return found
}

// mayMatch reports whether text has a literal of each required entry.
func (e *Expression) mayMatch(text []byte) bool {
	isPresent := func(l literal) bool {
		return l.fold && containsAnyFold(text, string(l.text)) || !l.fold && bytes.Contains(text, l.text)
	}
	return !slices.ContainsFunc(e.required, func(choices []literal) bool { return !slices.ContainsFunc(choices, isPresent) })
}

// classAt returns the bytes that can stand at index i of the literal. Outside it, that is nil for any.
func (l literal) classAt(i int) *class {
	if i < 0 || i >= len(l.text) {
		return nil
	}
	c := new(class)
	c[l.text[i]] = true
	if l.fold && lower[l.text[i]] {
		c[l.text[i]&^0x20] = true
	}
	return c
}

// alphabetOf returns the bytes that a program can consume. One character beyond ASCII stands for all of them, so that no run splits one.
func alphabetOf(program *syntax.Prog) (alphabet class) {
	for _, inst := range program.Inst {
		// When case is ignored, k also matches the Kelvin sign.
		isWide := len(inst.Rune) > 0 && (slices.Max(inst.Rune) >= utf8.RuneSelf || syntax.Flags(inst.Arg)&syntax.FoldCase != 0)
		for c := range alphabet {
			alphabet[c] = alphabet[c] || inst.MatchRune(rune(c)) || isWide && c >= utf8.RuneSelf
		}
	}
	return alphabet
}

// maxChoices bounds the literals of one entry, since each costs a search.
const maxChoices = 16

func requiredLiterals(re *syntax.Regexp) [][]literal {
	var required [][]literal
	var choices []literal
	switch re.Op {
	case syntax.OpLiteral:
		return literalParts(re)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		for i := 0; i < len(re.Sub) && (re.Op != syntax.OpRepeat || re.Min > 0); i++ {
			required = append(required, requiredLiterals(re.Sub[i])...)
		}
		return required
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			if bounds[1] >= utf8.RuneSelf {
				return nil
			}
			for c := bounds[0]; c <= bounds[1]; c++ {
				choices = append(choices, literal{text: []byte{byte(c)}})
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			if required = requiredLiterals(sub); required == nil {
				return nil
			}
			choices = append(choices, slices.MinFunc(required, byRarity)...)
		}
	}
	if len(choices) == 0 || len(choices) > maxChoices {
		return nil
	}
	return [][]literal{choices}
}

// literalParts splits a literal at the characters whose bytes are not known: U+FFFD, which matches any
// invalid byte, and when case is ignored those with a form beyond ASCII, as k has in the Kelvin sign.
func literalParts(re *syntax.Regexp) [][]literal {
	fold := re.Flags&syntax.FoldCase != 0
	var parts [][]literal
	for _, part := range bytes.FieldsFunc([]byte(string(re.Rune)), func(r rune) bool {
		return r == utf8.RuneError || fold && (r >= utf8.RuneSelf || r|0x20 == 'k' || r|0x20 == 's')
	}) {
		if fold {
			part = bytes.ToLower(part)
		}
		parts = append(parts, []literal{{part, fold}})
	}
	return parts
}

// byFrequency has the bytes that are common in prose and in JSON, the commonest first.
const byFrequency = ` etaoinsr"hl,d.cu0m:1f-2pgwybv_kxjqz`

func rarestByte(text []byte) int {
	rank := func(c byte) uint { return uint(strings.IndexByte(byFrequency, c)) } // the greatest if it is not there
	return bytes.IndexByte(text, slices.MaxFunc(text, func(a, b byte) int { return cmp.Compare(rank(a), rank(b)) }))
}

// byRarity puts first the entry that ordinary text is least likely to satisfy.
func byRarity(a, b []literal) int { return rarity(b) - rarity(a) }

var commonChar = classOf(lowerChars + " .,")

func rarity(choices []literal) int {
	scores := make([]int, len(choices))
	for i, l := range choices {
		for _, c := range l.text {
			if scores[i] += 10; !commonChar[c] {
				scores[i] += 20
			}
		}
	}
	return slices.Min(scores) - 2*len(choices)
}
