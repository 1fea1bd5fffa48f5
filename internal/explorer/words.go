package explorer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

const (
	// A longer word is known by its start.
	maxWordLength = 48
	// maxWords is about as many as the largest event that redaction lets through can have.
	maxWords = 30_000
	// usualWords is room for the words of a short intent and a few arguments.
	usualWords = 24
)

// unspaced are the scripts in which spaces do not part words, or part them with their particles attached. Their
// text is found by its characters and its pairs of characters.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

// optionalMarks are the accents and vowel points that people leave out when they search.
var optionalMarks = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0300, Hi: 0x036f, Stride: 1}, {Lo: 0x0591, Hi: 0x05bd, Stride: 1}, {Lo: 0x064b, Hi: 0x0652, Stride: 1}, {Lo: 0xfe00, Hi: 0xfe0f, Stride: 1},
}}

// wordSet collects the terms of texts.
type wordSet struct {
	words []string
	// query leaves out single characters where a pair, which says more, has them.
	query bool
}

// searchWords returns the terms that an event must have to match a query.
func searchWords(query string) []string {
	if strings.TrimSpace(query) == "" {
		return nil
	}
	s := wordSet{query: true}
	if s.addText(query); len(s.words) == 0 {
		// Punctuation alone is in no event, and must not find them all.
		return []string{" "}
	}
	return s.sorted()
}

// maskWord is the term of an entry of Record.Redactions. No text has it as a word.
func maskWord(redaction string) string {
	return "!" + strings.Join(strings.Fields(runes.Mend(redaction)), " ")
}

func (s *wordSet) sorted() []string {
	slices.Sort(s.words)
	s.words = slices.Compact(s.words)
	return s.words[:min(len(s.words), maxWords)]
}

// addJSON adds the names, strings and numbers of a JSON value.
func (s *wordSet) addJSON(raw []byte) {
	if len(raw) == 0 {
		return
	}
	d := rawjson.NewDecoder(raw)
	defer d.Release()
	for {
		token, err := d.ReadToken()
		if err != nil {
			return
		}
		if kind := token.Kind(); kind == '"' || kind == '0' {
			s.addText(token.String())
		}
	}
}

type characterKind int

const (
	separator characterKind = iota
	spacedLetter
	unspacedLetter
	symbol
)

func kindOf(r rune) characterKind {
	const prolongedSoundMark = 'ー'
	switch {
	case r >= 'a' && r <= 'z' || r >= '0' && r <= '9':
		return spacedLetter
	case r < utf8.RuneSelf:
		return separator
	case unicode.Is(unicode.So, r):
		return symbol
	case !unicode.In(r, unicode.L, unicode.N, unicode.M):
		return separator
	case r == prolongedSoundMark || unicode.In(r, unspaced...):
		return unspacedLetter
	}
	return spacedLetter
}

func (s *wordSet) addText(text string) {
	text = fold(text)
	start, kind := 0, separator
	for i, r := range text {
		if next := kindOf(r); next != kind || kind == symbol {
			s.addRun(text[start:i], kind)
			start, kind = i, next
		}
	}
	s.addRun(text[start:], kind)
}

// addRun adds the terms of a run of characters of one kind.
func (s *wordSet) addRun(run string, kind characterKind) {
	switch kind {
	case spacedLetter, symbol:
		s.words = append(s.words, runes.Cut(run, maxWordLength))
	case unspacedLetter:
		previous := -1
		for i, r := range run {
			end := i + utf8.RuneLen(r)
			if !s.query || end-i == len(run) {
				s.words = append(s.words, run[i:end])
			}
			if previous >= 0 {
				s.words = append(s.words, run[previous:end])
			}
			previous = i
		}
	}
}

// fold makes texts equal that differ only in case, accents or width.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.Is(optionalMarks, r) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(text))))
}
