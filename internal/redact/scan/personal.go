package scan

import (
	"bytes"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// MinCardDigits is the length of the shortest card number.
const MinCardDigits, maxCardDigits = 14, 19

// issuers are the ranges of a card's first four digits, and the lengths that are issued in each.
var issuers = []struct {
	from, to string
	lengths  []byte
}{
	{"4000", "4999", []byte{16, 19}},         // Visa
	{"5100", "5599", []byte{16}},             // Mastercard
	{"2221", "2720", []byte{16}},             // Mastercard
	{"2200", "2204", []byte{16}},             // Mir
	{"3400", "3499", []byte{15}},             // American Express
	{"3700", "3799", []byte{15}},             // American Express
	{"3000", "3059", []byte{14, 16}},         // Diners Club
	{"3600", "3699", []byte{14, 16}},         // Diners Club
	{"3800", "3999", []byte{14, 16}},         // Diners Club
	{"3528", "3589", []byte{16, 19}},         // JCB
	{"6011", "6011", []byte{16, 19}},         // Discover
	{"6440", "6599", []byte{16, 19}},         // Discover
	{"6200", "6299", []byte{16, 17, 18, 19}}, // UnionPay
}

// cardLayouts are the sizes of the groups in which cards are written. A whole run of digits is the other form.
var cardLayouts = wordsOf("4444 44443 465 464 4443 4442")

// cardGap is what people put between the groups of a card.
var cardGap = classOf(" -./")

func findCard(_ *Scanner, text []byte, i int) (start, end int) {
	end = digit.end(text, i)
	if end-i >= MinCardDigits && standsAlone(text, i, end) && validCard(text[i:end]) {
		return i, end
	}
	// Each layout is tried as soon as it is complete, and the longest that is a card's wins.
	gap := text[end:cardGap.end(text[:min(len(text), end+len(" - "))], end)]
	digits, layout := slices.Clip(text[i:end]), strconv.Itoa(min(9, end-i))
	start = end
	for at := end; len(gap) > 0 && layout[0] == '4' && len(layout) < len("44443") && bytes.HasPrefix(text[at:], gap) && digit.at(text, at+len(gap)); {
		group := span{at + len(gap), digit.end(text, at+len(gap))}
		digits, layout, at = append(digits, group.of(text)...), layout+strconv.Itoa(min(9, len(group.of(text)))), group.end
		if cardLayouts[layout] && standsAlone(text, i, at) && validCard(digits) {
			start, end = i, at
		}
	}
	return start, end
}

// standsAlone reports whether a number is no part of a word, a hash or a decimal fraction.
func standsAlone(text []byte, start, end int) bool {
	fraction := byteAt(text, start-1) == '.' && digit.at(text, start-2) ||
		byteAt(text, end) == '.' && digit.at(text, end+1) && (text[end+1] != '0' || digit.at(text, end+2))
	return !alnum.at(text, start-1) && !alnum.at(text, end) && !fraction
}

// validCard reports whether digits have an issuer's prefix and length, and pass Luhn's check.
func validCard(digits []byte) bool {
	if len(digits) < MinCardDigits || len(digits) > maxCardDigits {
		return false
	}
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d*2/10
		}
		sum += d
	}
	for _, issuer := range issuers {
		if prefix := string(digits[:4]); issuer.from <= prefix && prefix <= issuer.to {
			return sum%10 == 0 && bytes.IndexByte(issuer.lengths, byte(len(digits))) >= 0
		}
	}
	return false
}

// ibanLengths holds each country's code and the length of its IBAN.
const ibanLengths = `AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27
	DK18 DO28 EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30
	KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29
	RO24 RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 YE30`

// findIBAN is anchored at the first check digit.
func findIBAN(_ *Scanner, text []byte, i int) (start, end int) {
	if start = i - 2; !upper.at(text, start) || alnum.at(text, start-1) || !digit.at(text, i+1) {
		return 0, 0
	}
	_, entry, _ := strings.Cut(ibanLengths, string(text[start:i]))
	length, _ := strconv.Atoi(entry[:min(len(entry), 2)])
	chars := make([]byte, 0, 34)
	for end = start; len(chars) < length; end++ {
		if len(chars)%4 == 0 && (byteAt(text, end) == ' ' || byteAt(text, end) == '-') {
			end++
		}
		if !upperDigit.at(text, end) {
			return 0, 0
		}
		chars = append(chars, text[end])
	}
	if length == 0 || alnum.at(text, end) {
		return 0, 0
	}
	rest := 0
	for n := range chars {
		if c := chars[(n+4)%length]; digit[c] {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c-'A') + 10) % 97
		}
	}
	if rest != 1 {
		return 0, 0
	}
	return start, end
}

// regexDetectors are compiled only for those who switch them on. Each matches a bounded length.
var regexDetectors = []struct {
	kind   Kind
	source string
	valid  func(text []byte, start, end int) bool
}{
	{USSSN, `\b\d{3}-\d{2}-\d{4}\b|\b\d{3} \d{2} \d{4}\b`, validSSN},
	{Phone, `\+[1-9](?:[ .-]?\(\d{1,4}\)|[ .-]?\d){6,14}\b`, validInternationalPhone},
	{Phone, `(?:\([2-9]\d\d\) ?|\b(?:1[.-])?[2-9]\d\d[ .-])\d{3}[.-]\d{4}\b`, notInSeries},
	{IPAddress, `\b(?:\d{1,3}\.){3}\d{1,3}\b`, validIP},
	{IPAddress, `(?i)(?:\b[0-9a-f]{1,4}|:)(?::{1,2}[0-9a-f]{1,4}){1,7}(?:::|(?:\.\d{1,3}){3})?`, validIP},
}

// notInSeries reports whether a match is no part of a longer id with dashes.
func notInSeries(text []byte, start, end int) bool {
	joined := byteAt(text, start-1) == '-' && alnum.at(text, start-2) || byteAt(text, end) == '-' && alnum.at(text, end+1)
	return !joined && standsAlone(text, start, end)
}

// validSSN leaves out the areas, groups and serials that are never issued.
func validSSN(text []byte, start, end int) bool {
	n := string(text[start:end])
	return n[:3] != "000" && n[:3] != "666" && n[0] != '9' && n[4:6] != "00" && n[7:] != "0000" && notInSeries(text, start, end)
}

func validInternationalPhone(text []byte, start, end int) bool {
	digits := len(slices.DeleteFunc(slices.Clone(text[start:end]), func(c byte) bool { return !digit[c] }))
	// One dot makes it a signed decimal.
	return digits >= 8 && bytes.Count(text[start:end], []byte(".")) != 1 && !alnum.at(text, start-1)
}

func validIP(text []byte, start, end int) bool {
	address, err := netip.ParseAddr(string(text[start:end]))
	return err == nil && !address.IsLoopback() && !address.IsUnspecified() && digit.within(text[start:end]) && standsAlone(text, start, end)
}
