package scan

import "unicode/utf8"

// People write numbers with the spaces, dashes and digits of their keyboard or word processor. A text with
// one of those is read a second time with each replaced by its ASCII form, as one with escapes is.

// foldLeads are the first bytes, in UTF-8, of the characters that have an ASCII form.
const foldLeads = "\xc2\xd9\xdb\xe2\xe3\xef"

// foldAt returns the ASCII form of the character that text starts with, and its size, which is 0 if it has no such form.
// The form of a character of no width is 0.
func foldAt(text []byte) (ascii byte, size int) {
	switch r, size := utf8.DecodeRune(text); {
	case r == 0xa0, 0x2000 <= r && r <= 0x200a, r == 0x202f, r == 0x205f, r == 0x3000:
		return ' ', size
	case 0x2010 <= r && r <= 0x2015, r == 0x2212, r == 0xfe63:
		return '-', size
	case r == 0xad, 0x200b <= r && r <= 0x200f, r == 0x2060:
		return 0, size
	case 0xff01 <= r && r <= 0xff5e:
		return byte(r - 0xff01 + '!'), size
	case 0x660 <= r && r <= 0x669, 0x6f0 <= r && r <= 0x6f9:
		return byte('0' + r&0xf), size
	case r == 'ー' || r == '・' || r == '·':
		// Before a digit, these stand for a hyphen.
		if next, _ := utf8.DecodeRune(text[size:]); '0' <= next && next <= '9' || '０' <= next && next <= '９' {
			return '-', size
		}
	}
	return 0, 0
}

// worthFolding reports whether the character at i can be a part of a number, a token, an address or an assignment.
// Most dashes are in prose.
func worthFolding(text []byte, i int) bool {
	ascii, size := foldAt(text[i:])
	return size > 0 && (alnum[ascii] || ascii == '@' || digit.at(text, i+size) || digit.at(text, i-1) || separator.at(text, i-1) ||
		(ascii == ':' || ascii == '=') && (letter.at(text, i-1) || foreignLabelBefore(text, i) > 0) ||
		ascii == 0 && keyChar.at(text, i-1) && keyChar.at(text, i+size))
}
