package search

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// folder makes texts equal that differ only in case, accents, width or white space. What it returns is valid until its
// next use.
type folder struct{ folded []byte }

func fold(text string) string { return string(new(folder).fold([]byte(text))) }

func (f *folder) fold(text []byte) []byte {
	folded := f.foldCharacters(text)
	end := 0
	for _, c := range folded {
		if c <= ' ' {
			if c = ' '; end > 0 && folded[end-1] == ' ' {
				continue
			}
		}
		folded[end] = c
		end++
	}
	return folded[:end]
}

// foldCharacters folds each character by itself. So whatever is in a text is also in the JSON that holds that text.
func (f *folder) foldCharacters(text []byte) []byte {
	folded := f.folded[:0]
	for len(text) > 0 {
		if folded, text = appendLowerASCII(folded, text); len(text) == 0 {
			break
		}
		r, rest, escaped := cutRune(text)
		if text = rest; escaped {
			folded = bytes.TrimRight(folded, `\`)
		}
		switch {
		case r == '\u3099' || r == '\u309a' || r == '\uff9e' || r == '\uff9f' || r >= '\u1161' && r <= '\u11c2':
			// Kana and Hangul may come in parts, as in the names of files on macOS.
			_, last := utf8.DecodeLastRune(folded)
			folded = append(folded[:len(folded)-last], norm.NFC.String(string(folded[len(folded)-last:])+foldedRune(r))...)
		default:
			folded = append(folded, foldedRune(r)...)
		}
	}
	f.folded = folded
	return folded
}

// appendLowerASCII lowers the start of a text, up to what is not ASCII or may be an escape, and returns the rest. A scan
// spends most of its time here, so it takes eight bytes at once.
func appendLowerASCII(dst, text []byte) (lowered, rest []byte) {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; len(text) > 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		// This has a zero byte where a backslash stands before a u.
		escapes := (word ^ '\\'*ones) | (binary.LittleEndian.Uint64(text[1:]) ^ 'u'*ones)
		if (word|(escapes-ones)&^escapes)&highBits != 0 {
			break
		}
		capitals := (word + (0x80-'A')*ones) &^ (word + (0x7f-'Z')*ones) & highBits
		dst = binary.LittleEndian.AppendUint64(dst, word|capitals>>2)
	}
	for ; len(text) > 0 && text[0] < utf8.RuneSelf && !bytes.HasPrefix(text, unicodeEscape); text = text[1:] {
		dst = append(dst, byte(unicode.ToLower(rune(text[0]))))
	}
	return dst, text
}

// foldedBlocks has the folded form of each character of the Basic Multilingual Plane, in blocks that are made when needed.
var foldedBlocks [256]atomic.Pointer[[256]string]

func foldedRune(r rune) string {
	if r > 0xffff {
		return foldRune(r)
	}
	block := foldedBlocks[r>>8].Load()
	if block == nil {
		block = new([256]string)
		for i := range block {
			block[i] = foldRune(r&^0xff | rune(i))
		}
		foldedBlocks[r>>8].Store(block)
	}
	return block[r&0xff]
}

// optionalMarks are the accents and vowel points that people leave out when they search.
var optionalMarks = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0300, Hi: 0x036f, Stride: 1},
	{Lo: 0x0591, Hi: 0x05bd, Stride: 1},
	{Lo: 0x064b, Hi: 0x0652, Stride: 1},
	{Lo: 0xfe00, Hi: 0xfe0f, Stride: 1},
}}

// typedAs has the characters that people type without their stroke or curl, although Unicode does not take them apart.
var typedAs = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ı", "i", "’", "'", "‘", "'")

func foldRune(r rune) string {
	bare := strings.Map(func(r rune) rune {
		if unicode.Is(optionalMarks, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(cases.Fold().String(norm.NFKD.String(string(r)))))
	return norm.NFC.String(typedAs.Replace(bare))
}

var unicodeEscape = []byte(`\u`)

// cutRune returns the first character of a text, which may be an escape such as \u00e9. In JSON within JSON, more
// backslashes have come before that.
func cutRune(text []byte) (r rune, rest []byte, escaped bool) {
	if bytes.HasPrefix(text, unicodeEscape) {
		r, rest = cutEscape(text)
		escaped = r >= 0
	}
	if !escaped {
		r, size := utf8.DecodeRune(text)
		return r, text[size:], false
	}
	if low, afterPair := cutEscape(rest); utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), afterPair, true
	}
	return r, rest, true
}

// decoded spells out a text's escapes, as folding does.
func decoded(text []byte) string {
	var plain []byte
	for len(text) > 0 {
		r, rest, escaped := cutRune(text)
		if text = rest; escaped {
			plain = bytes.TrimRight(plain, `\`)
		}
		plain = utf8.AppendRune(plain, r)
	}
	return string(plain)
}

// cutEscape returns the code of the escape that a text starts with, or -1.
func cutEscape(text []byte) (r rune, rest []byte) {
	rest = bytes.TrimLeft(text, `\`)
	if len(rest) == len(text) || len(rest) < 5 || rest[0] != 'u' {
		return -1, text
	}
	code, err := strconv.ParseUint(string(rest[1:5]), 16, 16)
	if err != nil {
		return -1, text
	}
	return rune(code), rest[5:]
}
