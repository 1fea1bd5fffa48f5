package rawjson

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// StringSize returns len(String(raw)) for a value that this package found. It decodes only a string that is not UTF-8.
func StringSize(raw []byte) int {
	if Kind(raw) != '"' || !utf8.Valid(raw) {
		return len(String(raw))
	}
	// Each backslash stands for nothing, and each other byte for one. The loop corrects \u and \\, for which that is wrong.
	size := len(raw) - len(`""`) - bytes.Count(raw, backslash)
	for i := nextRareEscape(raw, 0); i < len(raw); i = nextRareEscape(raw, i) {
		r, spelled := unicodeEscape(raw, i)
		if spelled > 0 {
			size += utf8.RuneLen(r) - spelled/len(`\u0000`)*len(`u0000`)
		} else if raw[i+1] == '\\' {
			size++
		}
		i += max(spelled, len(`\\`))
	}
	return size
}

// nextRareEscape returns the offset of the first \\, \u or \t from i on, or else the end. One test of bits tells those three from
// the others. bytes.Index would go byte by byte where backslashes are frequent, as they are in JSON that a string holds.
func nextRareEscape(raw []byte, i int) int {
	const shared = '\\' & 'u' & 't'
	first := bytes.IndexByte(raw[i:], '\\')
	if first < 0 {
		return len(raw)
	}
	rest := raw[i+first : len(raw) : len(raw)]
	one, high, backslashes, eachShared := each.one, each.high, each.backslash, each.one*shared
	for ; len(rest) > 8; rest = rest[8:] {
		// This has a zero byte where such an escape starts.
		word := (binary.LittleEndian.Uint64(rest) ^ backslashes) | eachShared&^binary.LittleEndian.Uint64(rest[1:])
		if found := (word - one) &^ word & high; found != 0 {
			return len(raw) - len(rest) + bits.TrailingZeros64(found)>>3
		}
	}
	for ; len(rest) > 1; rest = rest[1:] {
		if rest[0] == '\\' && rest[1]&shared == shared {
			return len(raw) - len(rest)
		}
	}
	return len(raw)
}
