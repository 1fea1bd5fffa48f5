package scan

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

// plainDetect is detect with no filter: it asks the table of detectors at every byte.
func plainDetect(s *Scanner, text []byte) (found []match, escaped bool) {
	takes := func(c *class, i int) bool { return c == nil || c[byteAt(text, i)] }
	var resume [len(detectors)]int
	for i := 0; i < len(text); i++ {
		escaped = escaped || opensEscape(text, i)
		if end := maskEnd(text, i); end > i {
			i = end - 1
			continue
		}
		for n := range detectors {
			d := &detectors[n]
			isAnchor := takes(d.before, i-1) && takes(d.at, i) && takes(d.after, i+1) || n == tokenDetector && i > 0
			if isAnchor && i >= resume[n] && d.in(s.enabled) {
				found, resume[n] = d.call(s, text, i, All, found)
			}
		}
	}
	return found, escaped
}

func requireSameAsPlain(t *testing.T, s *Scanner, text []byte) (matched bool) {
	want, wantEscaped := plainDetect(s, text)
	found, escaped, _ := s.detect(text, All)
	require.Equal(t, want, found, "%q", text)
	require.Equal(t, wantEscaped, escaped, "%q", text)
	require.False(t, s.IsPlain(text) && s.Edits(text, All) != nil, "%q", text)
	return len(want) > 0
}

func anchoredScanner() *Scanner {
	return New(Options{Detectors: []Kind{Secrets, Email, PaymentCard, IBAN}, Patterns: []*Expression{mustCompile(`id7`)}})
}

func TestAnchorsAreFoundAtAnyOffset(t *testing.T) {
	source, s, matched := fake.New(8), anchoredScanner(), 0
	for range 10000 {
		pieces := []string{
			fake.Formats[source.IntN(len(fake.Formats))].With(source.Password()), source.Token(), source.Card(), source.Email(), "DE89370400440532013000",
			"a", "some words ", " ", "\x00", "[redacted:secrets]", "[", "%", `\`, `\n`, "id7", "id%37", "ー1", "：", "\u00a0", "٣", "の", "\xe3", "=",
		}
		text := joined(source, 4, pieces...)
		if requireSameAsPlain(t, s, []byte(text[:len(text)-source.IntN(2)*source.IntN(len(text)+1)])) {
			matched++
		}
	}
	require.Greater(t, matched, 1000)
}

func FuzzAnchors(f *testing.F) {
	for _, format := range fake.Formats {
		f.Add([]byte(format.With("hunter2")))
	}
	s := anchoredScanner()
	f.Fuzz(func(t *testing.T, text []byte) { requireSameAsPlain(t, s, text) })
}

var searchedWords = []string{"q", "pw", "key", "pass", "password", "2fa", "token", "tok3n", "secret", "auth", "value", "cookie"}

func requireFirstWord(t *testing.T, w *wordSearch, text []byte, from int) (found bool) {
	lowered, want := bytes.Clone(text), -1
	for i, c := range text {
		if upper[c] {
			lowered[i] |= 0x20
		}
	}
	for i := len(text) - 1; i >= from; i-- {
		if slices.ContainsFunc(searchedWords, func(word string) bool { return hasAt(lowered, i, word) }) {
			want = i
		}
	}
	require.Equal(t, want, w.index(text, from), "%q from %d", text, from)
	return want >= 0
}

func TestWordSearchFindsTheFirstWord(t *testing.T) {
	source, w, found := fake.New(9), newWordSearch(searchedWords), 0
	for range 20000 {
		text := joined(source, 9, "some other text ", "...", " ", "P", "w", "ass", "KE", "y", "2", "\x12", "fa", "toK", "en", "3n", "é", "0", "+", "Value", source.Text("Q1", 1))
		if requireFirstWord(t, w, []byte(text), source.IntN(3)) {
			found++
		}
	}
	require.InDelta(t, 10000, found, 7000)
}

func FuzzWordSearch(f *testing.F) {
	f.Add([]byte("a long text with a PassWord in it"), uint8(2))
	w := newWordSearch(searchedWords)
	f.Fuzz(func(t *testing.T, text []byte, from uint8) { requireFirstWord(t, w, text, int(from)) })
}

func TestEveryLabelHasAKeyword(t *testing.T) {
	k := newKeys([]string{"client_session", "dateOfBirth"}, nil)
	for _, word := range slices.Concat(lastWords, innerWords, wholeParts, k.add) {
		for _, name := range []string{word, strings.ToUpper(strings.ReplaceAll(word, "-", "_"))} {
			require.True(t, k.LabelOf([]byte(name)).Exists() && k.MayHoldLabel([]byte(name)), name)
		}
	}
}

func TestTimestampsNeedNoMask(t *testing.T) {
	source, s, plain := fake.New(10), anchoredScanner(), 0
	for range 20000 {
		text := []byte(source.Pick("0000-00-00T00:00:00", "0000-00-00 00:00:00"))
		for i, c := range text {
			if c == '0' {
				text[i] = source.Text(fake.Digits, 1)[0]
			}
		}
		require.Equal(t, len(text), timestampEnd(text))
		require.Nil(t, s.Edits(text, All), "%s", text)
		text = append(text[:len(text)-source.IntN(3)], joined(source, 2, "Z", ".123", "+01:00", " ", source.Card(), "@example.com", " token=a1", "%40", "QUJD")...)
		if requireSameAsPlain(t, s, text); s.IsPlain(text) {
			plain++
		}
	}
	require.Greater(t, plain, 2000)
}
