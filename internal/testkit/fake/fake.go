// Package fake makes up credentials and personal data for tests. They are
// assembled at run time, so that the repository holds nothing that looks like one.
package fake

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strconv"
)

// Alphabets.
const (
	Digits = "0123456789"
	Hex    = Digits + "abcdef"
	Upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	Lower  = "abcdefghijklmnopqrstuvwxyz"
	Alnum  = Digits + Upper + Lower
)

// Source gives the same values for the same seed.
type Source struct{ *rand.Rand }

// New returns a Source.
func New(seed uint64) Source { return Source{rand.New(rand.NewPCG(seed, 0))} }

// Text returns n characters of the alphabet.
func (s Source) Text(alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[s.IntN(len(alphabet))]
	}
	return string(text)
}

// Pick returns one of the choices.
func (s Source) Pick(choices ...string) string { return choices[s.IntN(len(choices))] }

// Tokens returns credentials of well-known vendors, which can be told without a key beside them.
func (s Source) Tokens() []string {
	alnum := func(n int) string { return s.Text(Alnum, n) }
	return []string{
		"AKIA" + s.Text(Upper+"234567", 16), "ASIA" + s.Text(Upper+"234567", 16),
		"ghp_" + alnum(36), "ghs_" + alnum(36), "github_pat_" + alnum(22) + "_" + alnum(59),
		"glpat-" + alnum(20), "glrt-" + alnum(20),
		"xoxb-" + s.Text(Digits, 12) + "-" + s.Text(Digits, 13) + "-" + alnum(24), "xapp-1-A" + s.Text(Upper, 10) + "-" + s.Text(Hex, 64),
		"sk_live_" + alnum(24), "rk_test_" + alnum(99), "whsec_" + alnum(32),
		"AIza" + alnum(35), "GOCSPX-" + alnum(28), "ya29." + alnum(80), "1//0" + alnum(100),
		"sk-" + alnum(48), "sk-proj-" + alnum(60) + "_" + alnum(60), "sk-ant-api03-" + alnum(40) + "-" + alnum(52) + "AA",
		"npm_" + alnum(36), "hf_" + alnum(34), "pypi-AgE" + alnum(150), "SG." + alnum(22) + "." + alnum(43),
		"gsk_" + alnum(52), "sbp_" + s.Text(Hex, 40), "sb_secret_" + alnum(22) + "_" + alnum(8), "lin_api_" + alnum(40), "hvs." + alnum(95),
		"tvly-dev-" + alnum(32), "ntn_" + s.Text(Digits, 11) + alnum(35), "sntryu_" + s.Text(Hex, 64), "shpat_" + s.Text(Hex, 32),
		"dapi" + s.Text(Hex, 32), "pat" + alnum(14) + "." + s.Text(Hex, 64), s.Text(Digits, 10) + ":AA" + alnum(33),
		s.JWT(),
	}
}

// Token returns one of Tokens.
func (s Source) Token() string { return s.Pick(s.Tokens()...) }

// JWT returns a token with a random signature.
func (s Source) JWT() string {
	part := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	return part(`{"alg":"HS256"}`) + "." + part(`{"sub":"`+s.Text(Hex, 12)+`"}`) + "." + s.Text(Alnum, 43)
}

// PrivateKey returns a PEM block around a body.
func PrivateKey(body string) string {
	const label = "RSA PRIVATE" + " KEY-----"
	return "-----BEGIN " + label + "\n" + body + "\n-----END " + label
}

// Password returns one with letters, digits and punctuation.
func (s Source) Password() string {
	return s.Text(Upper, 1) + s.Text(Alnum, 6) + s.Pick("!", "-", "_", "$", "+", "~") + s.Text(Digits, 2) + s.Text(Alnum, 5)
}

// Email returns an address at a domain that is reserved for examples.
func (s Source) Email() string {
	return s.Text(Lower, 6) + s.Pick(".", "_", "+", "") + s.Text(Lower, 6) + "@" + s.Pick("example.com", "mail.example.org", "shop.example")
}

// Card returns a number with an issuer's prefix and a right check digit.
func (s Source) Card() string {
	prefix, length := s.Pick("4", "51", "55", "2221", "6011", "37"), 16
	if prefix == "37" {
		length = 15
	}
	return WithLuhn(prefix + s.Text(Digits, length-1-len(prefix)))
}

// WithLuhn appends the check digit.
func WithLuhn(digits string) string {
	sum := 0
	for i, c := range digits {
		if (len(digits)-i)%2 == 1 {
			c = rune("0246813579"[c-'0'])
		}
		sum += int(c - '0')
	}
	return digits + strconv.Itoa((10-sum%10)%10)
}

// UUID returns one in the usual spelling.
func (s Source) UUID() string {
	return fmt.Sprintf("%s-%s-4%s-9%s-%s", s.Text(Hex, 8), s.Text(Hex, 4), s.Text(Hex, 3), s.Text(Hex, 3), s.Text(Hex, 12))
}
