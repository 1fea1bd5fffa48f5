package scan

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// tokenRow is a row of tokentable.go, which says how to write one.
type tokenRow struct{ name, prefixes, shape string }

var tokenAlphabets = map[string]*class{
	"digits": digit, "hex": hexDigit, "upper": upperDigit, "alnum": alnum, "base64": base64Std, "url": base64URL, "dotted": keyChar,
	"uuid": classOf(digitChars + "abcdefABCDEF-"), "word": classOf(alnumChars + "_"), "path": classOf(alnumChars + "_-/"),
	"encoded": classOf(alnumChars + "_-+/=%"), "percent": classOf(alnumChars + "%"), "azure": classOf(alnumChars + "_-.~"),
}

// tokenPart is a literal, and the run of an alphabet that follows it. Either may be empty.
type tokenPart struct {
	literal     string
	alphabet    *class
	least, most int
	// open is set if the run may go on past most, which then only bounds what is read before the token is certain.
	open bool
}

// tokenFormat is a row with one of its prefixes.
type tokenFormat struct {
	credential Credential
	// lead is the run before the first literal, if there is one.
	lead  tokenPart
	parts []tokenPart
	// prefix is the first literal. readToken is called at its anchor: a byte that is rare in prose, and not the first.
	prefix   string
	anchor   int
	anywhere bool
}

func parseToken(pattern string) (f tokenFormat, err error) {
	rest, anywhere := strings.CutPrefix(pattern, "*")
	for rest != "" {
		var part tokenPart
		var run string
		part.literal, rest, _ = strings.Cut(rest, "{")
		if run, rest, _ = strings.Cut(rest, "}"); run != "" {
			alphabet, lengths, _ := strings.Cut(run, " ")
			lengths, part.open = strings.CutSuffix(lengths, "+")
			least, most, _ := strings.Cut(lengths, "-")
			part.least, _ = strconv.Atoi(least)
			part.most, _ = strconv.Atoi(most)
			part.alphabet, part.most = tokenAlphabets[alphabet], max(part.most, part.least)
			if part.alphabet == nil || part.least < 1 || part.open && rest != "" {
				return f, fmt.Errorf("%s: {%s} needs an alphabet and a length, and only the last run may have a plus", pattern, run)
			}
		}
		f.parts = append(f.parts, part)
	}
	if len(f.parts) > 0 && f.parts[0].literal == "" {
		f.lead, f.parts = f.parts[0], f.parts[1:]
	}
	if len(f.parts) == 0 || len(f.parts[0].literal) < 2 {
		return f, fmt.Errorf("%s: the first literal needs two characters", pattern)
	}
	f.prefix, f.anywhere = f.parts[0].literal, anywhere
	if f.anchor = 1 + strings.IndexAny(f.prefix[1:], upperChars+"_-./~"); f.anchor == 0 {
		f.anchor = 1 + rarestByte([]byte(f.prefix[1:]))
	}
	return f, nil
}

// tokenIndex holds the formats by a hash of their anchor and the byte before it, so that the time hardly depends on their number.
type tokenIndex [1 << 10][]*tokenFormat

func (index *tokenIndex) bucket(text []byte, anchor int) *[]*tokenFormat {
	return &index[(uint(text[anchor-1])<<3^uint(text[anchor])*37)%uint(len(index))]
}

// tokens leaves out the rows that are at fault, which TestEveryRowOfTheTable names.
var tokens, tokenErrors = indexTokens(tokenTable)

func indexTokens(rows []tokenRow) (index *tokenIndex, errs []error) {
	index = new(tokenIndex)
	for n, row := range rows {
		for prefix := range strings.SplitSeq(row.prefixes, " ") {
			f, err := parseToken(prefix + row.shape)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			f.credential = firstVendor + Credential(n)
			bucket := index.bucket([]byte(f.prefix), f.anchor)
			*bucket = append(*bucket, &f)
			// The longer of two prefixes gives the name, as sk-ant- does against sk-.
			slices.SortStableFunc(*bucket, func(a, b *tokenFormat) int { return len(b.prefix) - len(a.prefix) })
		}
	}
	return index, errs
}

func (index *tokenIndex) formats() []*tokenFormat { return slices.Concat(index[:]...) }

// hasPrefixAt reports whether a token's prefix has its anchor at i.
func (index *tokenIndex) hasPrefixAt(text []byte, i int) bool {
	for _, f := range *index.bucket(text, i) {
		if byteAt(text, i-f.anchor) == f.prefix[0] && hasAt(text, i-f.anchor, f.prefix) {
			return true
		}
	}
	return false
}

func readToken(_ *Scanner, text []byte, i int, _ Set, found []match) ([]match, int) {
	for _, f := range *tokens.bucket(text, i) {
		if token, ok := f.matchAt(text, i-f.anchor); ok {
			return append(found, match{token.start, token.end, Secrets, f.credential}), token.end
		}
	}
	return found, 0
}

// matchAt returns the range to mask, if the first literal of a token stands at i.
func (f *tokenFormat) matchAt(text []byte, i int) (token span, ok bool) {
	last := &f.parts[len(f.parts)-1]
	if !hasAt(text, i, f.prefix) {
		return token, false
	}
	token = span{i, i}
	if f.lead.alphabet != nil {
		if token.start = f.lead.alphabet.start(text, i, f.lead.most+1); i-token.start < f.lead.least || i-token.start > f.lead.most {
			return token, false
		}
	}
	for _, part := range f.parts {
		if !hasAt(text, token.end, part.literal) {
			return token, false
		}
		if token.end += len(part.literal); part.alphabet == nil {
			continue
		}
		length := part.alphabet.end(text[:min(len(text), token.end+part.most+maxLookBack)], token.end) - token.end
		if length < part.least || length > part.most && !part.open {
			return token, false
		}
		token.end += length
	}
	if !f.anywhere && f.lead.alphabet == nil && !f.standsOut(text, token) {
		return token, false
	}
	if last.open {
		token.end = last.alphabet.end(text, token.end)
	}
	if strings.HasSuffix(f.prefix, "/") {
		token.start += len(f.prefix)
	}
	return span{token.start, trimDots(text, token.end)}, true
}

// standsOut reports whether what has the shape of a token is one, and no name, hash or piece of base64.
func (f *tokenFormat) standsOut(text []byte, token span) bool {
	first, last := &f.parts[0], &f.parts[len(f.parts)-1]
	before, body := byteAt(text, token.start-1), text[token.start+len(f.prefix):token.end]
	switch {
	case alnum[before], !last.open && alnum.at(text, token.end):
		return false
	case (before == '-' || before == '_') && alnum.at(text, token.start-2) && first.alphabet == hexDigit:
		return false // a hash with a name, as in cache-key-…
	case alnum.end([]byte(f.prefix), 0) == len(f.prefix) && inBase64Run(text, token):
		return false
	case len(f.parts) == 1 && first.alphabet == alnum && hexDigit.end(text, token.start) >= token.end:
		return false // a hash that starts as the prefix does
	}
	return upperDigit.within(body) && (!lower.within(body) || !isWords(body) || strings.HasSuffix(f.prefix, "/"))
}

// inBase64Run reports whether the signs of base64 join s to more of it. A slash alone may be that of an address.
func inBase64Run(text []byte, s span) bool {
	before, after := text[base64Char.start(text, s.start, 64):s.start], text[s.end:base64Char.end(text[:min(len(text), s.end+64)], s.end)]
	return byteAt(text, s.end) == '=' || byteAt(text, s.end) == '+' || byteAt(text, s.start-1) == '+' ||
		upper.within(before) && !isWords(before) || upper.within(after) && !isWords(after)
}

// trimDots leaves a sentence its full stop.
func trimDots(text []byte, end int) int { return len(bytes.TrimRight(text[:end], ".")) }
