package scan

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

func joined(source fake.Source, most int, pieces ...string) string {
	var text strings.Builder
	for range source.IntN(most + 1) {
		text.WriteString(source.Pick(pieces...))
	}
	return text.String()
}

func plainMatches(re *regexp.Regexp, text string, kind Kind) (found []match) {
	for _, m := range re.FindAllStringIndex(text, -1) {
		if m[0] < m[1] {
			found = append(found, match{m[0], m[1], kind, unnamed})
		}
	}
	return found
}

func randomExpression(source fake.Source, depth int) string {
	if depth == 0 {
		return source.Pick("a", "b", "ab", "k", "sk", "K", "é", "1", "@", "_", " ", `\n`, `\x{fffd}`, "ſ", ".", `\d`, `\w`, `\s`, `\S`, `\pL`,
			"[ab]", "[Kk]", "[^a]", "[a-é]", `\b`, `\B`, "^", "$", "(?m:^)", "(?m:$)", "(?s:.)", "")
	}
	sub := func() string { return randomExpression(source, source.IntN(depth)) }
	switch source.IntN(6) {
	case 0:
		return "(?:" + sub() + "|" + sub() + ")"
	case 1:
		return "(" + sub() + ")" + source.Pick("*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{1,3}", "{0}")
	case 2:
		return "(?i:" + sub() + ")"
	}
	return sub() + sub()
}

func TestShortcutsFindWhatPlainExpressionsFind(t *testing.T) {
	source, matched := fake.New(2), 0
	for range 4000 {
		e := mustCompile(randomExpression(source, 5))
		for range 25 {
			text := joined(source, 14, "a", "b", "ab", "A", "B", "k", "K", "\u212a", "s", "S", "ſ", "é", "É", "1", "@", "_", " ", "\n", "\xff", "\xc3", "\ufffd", "-")
			want := plainMatches(e.re, text, Pattern)
			require.Equal(t, want, e.appendMatches(nil, []byte(text)), "%s on %q", e.re, text)
			matched += min(1, len(want))
		}
	}
	require.Greater(t, matched, 10000, "too few texts match for the test to mean much")
}

func TestAnchorsRuleOutNoPatternThatMatches(t *testing.T) {
	source, ruledOut, matched := fake.New(7), 0, 0
	for round := range 200 {
		patterns := make([]*Expression, 1+round%2)
		for i := range patterns {
			literal := source.Pick("", "a", "ak", "(?i:abk)", "(?i:b1A)", "d]", "é", "1", "0:0", "(?i:E)", "(?:_|k@)", "a_k1")
			patterns[i] = mustCompile(literal + randomExpression(source, 2))
		}
		s := New(Options{Patterns: patterns})
		for range 100 {
			text := []byte(source.Pick("", "", "2026-03-01T10:00:00") + joined(source, 8, "a", "b", "k", "Ab", "K", "1", "_", "@", " ", "é", "[redacted]", "........."))
			number := []byte(source.Pick("1", "-11.1", "1E1", "1e+1", "7"))
			_, _, hasLiteral := s.detect(text, All)
			inNumber := false
			for _, e := range patterns {
				inNumber = inNumber || plainMatches(e.re, string(number), Pattern) != nil
				if plainMatches(e.re, string(text), Pattern) != nil {
					require.True(t, hasLiteral && !s.IsPlain(text), "%s on %q", e.re, text)
					matched++
				} else if !hasLiteral {
					ruledOut++
				}
			}
			require.Equal(t, inNumber, s.MatchesPattern(number, All), "%s", number)
		}
	}
	require.Greater(t, min(ruledOut, matched), 2000)
}

func TestExpressionsSkipTextThatCannotMatch(t *testing.T) {
	prose := []byte("The customer asked, again, for the status of shipment no. 10004 and a refund.")
	for _, source := range []string{
		`[\w.]+@[\w.]+\.[a-z]{2,}`, `\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`, `\bgh[pousr]_\w{36,}`, `\b[sr]k_(?:live|test)_\w+`, `(?i)\bbearer\s+\S+`,
	} {
		require.False(t, mustCompile(source).mayMatch(prose), source)
	}
}

func TestEmailsAreWhatThePlainExpressionFinds(t *testing.T) {
	re := regexp.MustCompile(`[A-Za-z0-9_%+-][A-Za-z0-9._%+-]*@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}`)
	// A decorator in a diff, and a package's version.
	notAnAddress := regexp.MustCompile(`(^| )\.*[+-]+@|@\d+\.\d`)
	source, s, matched := fake.New(4), New(Options{Detectors: []Kind{Email}}), 0
	for range 20000 {
		side := func() string { return joined(source, 6, "a", "Zo", "co", ".", ".", "-", "7", "+", " ") }
		text := side() + "@" + side()
		found, _, _ := s.detect([]byte(text), All)
		if !notAnAddress.MatchString(text) {
			require.Equal(t, plainMatches(re, text, Email), found, text)
		}
		matched += len(found)
	}
	require.Greater(t, matched, 100)
}

func TestQuickKeyTestMissesNoSensitiveKey(t *testing.T) {
	source, k, sensitive := fake.New(5), newKeys([]string{"ssn", "q"}, nil), 0
	pieces := slices.Concat(lastWords, innerWords, harmlessEndings, strings.Fields("api key Key pass Word to ken Auth OTP SSN q x 1 - _ . é [redacted]"))
	for range 20000 {
		key := []byte(strings.ReplaceAll(joined(source, 3, pieces...), "-", source.Pick("-", "_", "", " ")))
		plain, split := Canonical(withoutMasks(key), false), Canonical(withoutMasks(key), true)
		want := k.added(plain, split) || byAgentCat(plain, split)
		require.Equal(t, want, k.LabelOf(key).Sensitive(), "%s", key)
		if want {
			sensitive++
		}
	}
	require.Greater(t, sensitive, 1000)
}

func TestEscapesAgreeWithTheJSONDecoder(t *testing.T) {
	source := fake.New(6)
	decode := func(text []byte) string {
		if decoded := unescape(text); decoded != nil {
			return string(decoded)
		}
		return string(text)
	}
	for range 5000 {
		text := []byte(joined(source, 16, "a", "plain text", "é", "% ", `\n`, `\\`, `\"`, `\/`, `\u0041`, `\u00E9`, `\ud83d`, `\ude00`, `\ud83d\ude00`, "u0041"))
		decoded, locate := decode(text), locator(text)
		require.Equal(t, rawjson.String([]byte(`"`+string(text)+`"`)), decoded, "%s", text)
		for offset := range decoded {
			require.Equal(t, decoded[offset:], decode(text[locate(offset):]), "%s", text)
		}
	}
}
