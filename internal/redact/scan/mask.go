package scan

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// BinaryNotice stands for binary data, in the words of AgentCat's SDKs.
const BinaryNotice = "[binary data redacted - not supported by AgentCat]"

const (
	maskOpening = "[redacted"
	// Hashes in hex digits. That of an id is long enough never to repeat.
	shortHash, longHash = 16, 32
	maxMaskLength       = len(maskOpening) + len(":payment_card:") + longHash + len("]")
)

// Mask returns what stands for value. With a hash key, equal values get equal masks.
func (s *Scanner) Mask(kind Kind, value []byte) string {
	if len(s.hashKey) == 0 || kind == Binary {
		return plainMasks[kind]
	}
	return s.hashedMask(kind, value, shortHash)
}

var plainMasks = func() (masks [Kinds]string) {
	for kind := range Kinds {
		masks[kind] = maskOpening + ":" + kind.String() + "]"
	}
	masks[Pattern], masks[Key], masks[Rule], masks[Binary] = maskOpening+"]", maskOpening+"]", maskOpening+"]", BinaryNotice
	return masks
}()

// MaskID is like Mask, but different values get different masks even without a hash key.
func (s *Scanner) MaskID(kind Kind, value string) string {
	return s.hashedMask(kind, []byte(value), longHash)
}

func (s *Scanner) hashedMask(kind Kind, value []byte, digits int) string {
	mac := hmac.New(sha256.New, s.hashKey)
	mac.Write(value)
	return strings.TrimSuffix(plainMasks[kind], "]") + ":" + hex.EncodeToString(mac.Sum(nil))[:digits] + "]"
}

// IsMask reports whether text is one mask and nothing else.
func IsMask(text []byte) bool {
	return len(text) > 0 && maskEnd(text, 0) == len(text)
}

// maskEnd returns the end of the mask that starts at i, or i if none does.
// The form is strict, so that other text cannot pass for a mask.
func maskEnd(text []byte, i int) int {
	if hasAt(text, i, BinaryNotice) {
		return i + len(BinaryNotice)
	}
	if !hasAt(text, i, maskOpening) {
		return i
	}
	end := i + len(maskOpening)
	for _, name := range kindNames {
		if byteAt(text, end) == ':' && hasAt(text, end+1, name) {
			end += 1 + len(name)
			break
		}
	}
	if byteAt(text, end) == ':' {
		if n := lowerHex.end(text, end+1) - end - 1; n == shortHash || n == longHash {
			end += 1 + n
		}
	}
	if byteAt(text, end) != ']' {
		return i
	}
	return end + 1
}

// masksIn returns the masks that text already holds.
func masksIn(text []byte) []match {
	var masks []match
	for i := 0; ; i++ {
		next := bytes.IndexByte(text[i:], '[')
		if next < 0 {
			return masks
		}
		i += next
		if end := maskEnd(text, i); end > i {
			masks = append(masks, match{start: i, end: end})
		}
	}
}

// CutPoint returns the length of the longest start of text, of at most n bytes, that splits no character and no mask.
func CutPoint(text []byte, n int) int {
	if n >= len(text) {
		return len(text)
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	for i := max(0, n-maxMaskLength); i < n; i++ {
		if text[i] == '[' && maskEnd(text, i) > n {
			return i
		}
	}
	return n
}
