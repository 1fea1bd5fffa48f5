package scan

import "math/bits"

// detector finds one kind of value. It is called only at its anchors: a byte of at, with one of before
// ahead of it and one of after behind it. Nil stands for any byte, and 0 for either end of the text.
// A text without an anchor is never looked at again, so an anchor should be rare in ordinary text.
type detector struct {
	kind Kind
	// credential is the name of what find finds.
	credential        Credential
	before, at, after *class
	// find returns the range to mask, which may be empty. It is not called again before end,
	// which keeps the time linear: a detector that read far in vain returns an empty range there.
	find func(s *Scanner, text []byte, i int) (start, end int)
	// read takes the place of find for a format with many values, such as a table. It appends them to found.
	read func(s *Scanner, text []byte, i int, set Set, found []match) (more []match, end int)
}

// anyKind is the kind of a detector that works for all the others.
const anyKind = Kinds

func (d *detector) in(set Set) bool { return set.Has(d.kind) || d.kind == anyKind }

const detectorCount = 30

// tokenDetector is the row whose anchors follow from the table of tokens.
const tokenDetector = 1

// detectors is filled by init, since readBase64 leads back to it.
var detectors [detectorCount]detector

func init() {
	quotes, parenthesis := classOf(`"'`+"`"), classOf("(")
	detectors = [...]detector{
		{Binary, unnamed, classOf("aA"), classOf(":"), nil, findDataURI, nil},
		{Secrets, unnamed, nil, classOf(""), nil, nil, readToken},
		{Secrets, jsonWebToken, classOf("y"), classOf("J"), nil, findJWT, nil},
		{Secrets, httpCredentials, nil, classOf("bB"), classOf("eEaA"), findSchemeCredentials, nil},
		{Secrets, privateKey, nil, classOf("-"), classOf("-"), findPrivateKey, nil},
		{Secrets, unnamed, nil, classOf(":@"), classOf("/tu"), nil, readURLPassword},
		{Secrets, unnamed, nil, classOf(":="), nil, nil, readAssignment},
		{Secrets, unnamed, classOf("det "), classOf(":="), blank, nil, readDeclaredSecret},
		{Secrets, unnamed, classOf(spaceChars + "\x00"), classOf("-"), classOf("-" + upperChars + lowerChars), findFlag, nil},
		{Secrets, unnamed, classOf("sS"), classOf("eE"), classOf("tT"), findAfterSet, nil},
		{Secrets, unnamed, classOf("i"), classOf("g"), blank, findAfterSet, nil},
		{Secrets, unnamed, classOf("N"), classOf("V"), blank, findAfterSet, nil},
		{Secrets, databasePassword, hostChar, classOf(":"), classOf(digitChars + "*"), findPgpass, nil},
		{Secrets, anyPassword, classOf("sS"), classOf("wW"), classOf("oO"), findAfterPassword, nil},
		{Secrets, unnamed, blank, quotes, nil, findQuotedAfterName, nil},
		{Secrets, unnamed, identifierChar, parenthesis, classOf(`"' ` + "`"), findArgument, nil},
		{Secrets, unnamed, letter, parenthesis, classOf(spaceChars + `"'` + "`"), findTypedText, nil},
		{Secrets, unnamed, blank, classOf(`"`), nil, findSnapshotValue, nil},
		{Secrets, unnamed, blank, classOf(`"`), nil, nil, readSnapshotTable},
		{Secrets, databasePassword, classOf("iI"), classOf("fF"), classOf("iI"), findIdentifiedBy, nil},
		{Secrets, unnamed, nil, parenthesis, nil, nil, readInsert},
		{Secrets, unnamed, nil, parenthesis, nil, nil, readCreateTable},
		{Secrets, unnamed, nil, classOf("<"), letter, nil, readElement},
		{Secrets, unnamed, nil, classOf("<"), classOf("tT"), nil, readHTMLTable},
		{Secrets, unnamed, classOf("aA"), classOf(";"), nil, findFormPart, nil},
		{Secrets, unnamed, nil, classOf("\r\n\t|\x94"), nil, nil, readTables},
		{Email, unnamed, nil, classOf("@"), nil, findEmail, nil},
		{PaymentCard, unnamed, classWithout(alnumChars), classOf("23456"), digit, findCard, nil},
		{IBAN, unnamed, upper, digit, digit, findIBAN, nil},
		{anyKind, unnamed, alnum, upper, letter, nil, readBase64},
	}
}

// detect runs the detectors in one pass, and reports whether text may hold escapes, and the literal of an expression.
func (s *Scanner) detect(text []byte, set Set) (found []match, escaped, hasLiteral bool) {
	hasLiteral = s.anchors.anywhere
	var resume [len(detectors)]int
	afterMask, unfinished := 0, ^uint32(0)
	for block, candidates := s.anchors.candidates(text, 0); candidates != 0; block, candidates = s.anchors.candidates(text, block+blockSize) {
		for ; candidates != 0; candidates &= candidates - 1 {
			i := block + bits.TrailingZeros(candidates)
			wanted := s.anchors.wanted(text, i) & unfinished
			hasLiteral = hasLiteral || wanted&expressionBit != 0
			if wanted &^= expressionBit; wanted == 0 || i < afterMask {
				continue
			}
			if wanted == escapeOrMask {
				afterMask, escaped = maskEnd(text, i), escaped || opensEscape(text, i)
				continue
			}
			for ; wanted != 0; wanted &= wanted - 1 {
				if n := bits.TrailingZeros32(wanted); i >= resume[n] && detectors[n].in(set) {
					if found, resume[n] = detectors[n].call(s, text, i, set, found); resume[n] >= len(text) {
						unfinished &^= 1 << n
					}
				}
			}
		}
	}
	return found, escaped, hasLiteral
}

// call appends what the detector finds at its anchor i, and returns where to call it again.
func (d *detector) call(s *Scanner, text []byte, i int, set Set, found []match) ([]match, int) {
	if d.read != nil {
		return d.read(s, text, i, set, found)
	}
	start, end := d.find(s, text, i)
	// What follows the password of a URL is a host, not the domain of an address.
	if start < end && (d.kind != Email || len(found) == 0 || found[len(found)-1].end != i) {
		found = append(found, match{start, end, d.kind, d.credential})
	}
	return found, end
}
