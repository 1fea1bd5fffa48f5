package scan

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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

// maskForm is strict, so that other text cannot pass for a mask.
var maskForm = lazyRegexp(fmt.Sprintf(`^\[redacted(?::(?:%s))?(?::[0-9a-f]{%d}|:[0-9a-f]{%d})?\]`,
	strings.Join(kindNames[:], "|"), shortHash, longHash))

// maskEnd returns the end of the mask that starts at i, or i if none does.
func maskEnd(text []byte, i int) int {
	switch {
	case hasAt(text, i, BinaryNotice):
		return i + len(BinaryNotice)
	case hasAt(text, i, maskOpening):
		return matchEnd(maskForm(), text, i, i+maxMaskLength)
	}
	return i
}

// masksIn returns the masks that text already holds.
func masksIn(text []byte) []match {
	return rangesAt(text, '[', func(text []byte, i int) span { return span{i, maskEnd(text, i)} })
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
