package scan

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	localChar  = classOf(alnumChars + "._%+-")
	diffSign   = classOf("+-")
	domainChar = classOf(alnumChars + "-")

	// unitTypes end the names of systemd's units, such as getty@tty1.service.
	unitTypes = wordsOf("service socket timer target mount automount slice scope device swap path")
	// countryExtensions are both a file's extension and a country's domain.
	countryExtensions = wordsOf("py rs md sh")
	commonDomains     = wordsOf("com net org edu gov io cn co de uk jp ru")
	// wideDomains are the top levels in scripts that put no spaces between words, so that the end of one must be known.
	wideDomains = strings.Fields("中国 中國 公司 网络 網絡 在线 台灣 台湾 香港 新加坡 日本 コム みんな テスト 测试 測試 ไทย 한국 테스트")
)

func findEmail(_ *Scanner, text []byte, i int) (start, end int) {
	end, topLevel := domainEnd(text, i+1)
	if end == 0 {
		return 0, 0
	}
	start = localStart(text, i)
	if byteAt(text, start-1) == '\\' && start < i && strings.IndexByte("bfnrt", text[start]) >= 0 {
		start++
	}
	for start < i && text[start] == '.' {
		start++
	}
	local, domain := text[start:i], text[i+1:end]
	switch {
	case diffSign.end(local, 0) == len(local), string(local) == "git":
		// A decorator in a diff, or git@host:path.
	case !commonDomains.has(topLevel) && (hasAt(text, end, "()") || digit.within(domain) && version().Match(domain)):
	case bytes.IndexByte(local, '-') > 0 && equalsAnyFold(domain, "openssh.com", "libssh.org"):
		// The name of an SSH algorithm.
	default:
		return start, end
	}
	return 0, 0
}

// version matches what starts as 4.1, v2.0 or 3.x do.
var version = lazyRegexp(`^v?\d+\.(\d|x\.)`)

// localStart returns the start of what can stand before the "@" at i. An apostrophe counts only as in o'brien.
func localStart(text []byte, i int) int {
	for start := localChar.start(text, i, i); ; {
		switch r, size := utf8.DecodeLastRune(text[:start]); {
		case localChar.at(text, start-1), r == '\'' && start < i && letter.at(text, start-2) && !letter.at(text, start-3):
			start--
		case size == 2 && isLetter(r):
			start -= size
		case size > 2 && isLetter(r) &&
			(start == i || !alnum[text[start]] && text[start] != '-' || isLatin(r) || !unspaced(r) && text[start] >= utf8.RuneSelf):
			if !unspaced(r) {
				start -= size
			} else if name := nameStart(text, start); name < start {
				start = name
				if !localChar.at(text, start-1) || alnum.at(text, start-1) {
					return start
				}
			} else {
				return start
			}
		default:
			// Otherwise a change of script is the only sign of where the sentence ends and the address starts.
			return start
		}
	}
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) }

func isLatin(r rune) bool { return unicode.Is(unicode.Latin, r) && r < 0xff00 }

// unspaced reports whether r is of a script that puts no spaces between words.
func unspaced(r rune) bool {
	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// wordEnds are the Chinese and Japanese characters that end the words before an address, such as "contact", "to" and "mailbox".
const wordEnds = "系繫给給到至是为為箱件址发發请請和或与與找问問先宛をへ"

// nameStart returns the start of the name that ends at i, in a script without spaces. It takes the
// characters back to a particle or a word that leads up to an address, or failing that the length of a usual name.
func nameStart(text []byte, i int) int {
	const usual, longest = 4, 10
	start, fallback, pastKana := i, i, false
	for n := 1; n <= longest; n++ {
		r, size := utf8.DecodeLastRune(text[:start])
		isKana := unicode.Is(unicode.Hiragana, r)
		if !unspaced(r) || n > 1 && strings.ContainsRune(wordEnds, r) || isKana && pastKana {
			return start
		}
		if start, pastKana = start-size, pastKana || !isKana; n <= usual {
			fallback = start
		}
	}
	return fallback
}

// domainEnd returns the end of the longest domain at i that has a top level of letters, and that level.
func domainEnd(text []byte, i int) (end int, topLevel []byte) {
	const longest = 253
	text = text[:min(len(text), i+3*longest)]
	for first := true; ; first = false {
		label := i
		if top := topLevelEnd(text, label); !first && top > label && !isSuffix(text[label:top]) {
			end, topLevel = top, text[label:top]
		}
		for {
			i = domainChar.end(text, i)
			r, size := utf8.DecodeRune(text[i:])
			// After a whole address, a wide letter is the sentence going on.
			if size < 2 || !isLetter(r) || size > 2 && end > label {
				break
			}
			i += size
		}
		if i == label || byteAt(text, i) != '.' {
			return end, topLevel
		}
		i++
	}
}

// isSuffix reports whether the last label is that of a file or a unit, as in icon@2x.png.
func isSuffix(label []byte) bool {
	return string(label) != "com" && (unitTypes.has(label) || fileExtensions.has(label) && !countryExtensions.has(label))
}

// topLevelEnd returns the end of the top level that the label at i can be, or else i.
func topLevelEnd(text []byte, i int) int {
	if hasAt(text, i, "xn--") {
		return domainChar.end(text, i)
	}
	if end := letter.end(text, i); end-i >= 2 {
		return end
	}
	for _, domain := range wideDomains {
		if hasAt(text, i, domain) {
			return i + len(domain)
		}
	}
	end := i
	for {
		r, size := utf8.DecodeRune(text[end:])
		if size < 2 || !isLetter(r) || unspaced(r) || unicode.Is(unicode.Hangul, r) {
			break
		}
		end += size
	}
	if utf8.RuneCount(text[i:end]) < 2 {
		return i
	}
	return end
}
