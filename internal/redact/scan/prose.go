package scan

import (
	"bytes"
	"unicode/utf8"
)

// This file tells a sentence that goes on after a label from a value. It knows English words only.

var (
	// functionWords are in nearly every English sentence, and in few passphrases.
	functionWords = wordsOf(`the a an to of for in on at by with from is are was were be been has have had will must should can cannot
		may not no if when that which this it its or and as used you your we than`)
	// sentenceOpeners start what manuals and error messages say after a label.
	sentenceOpeners = wordsOf(`i he she they there these those their our my his her all any each every some one only both either none
		nothing what how why where who do does did don't doesn't didn't can't couldn't won't isn't it's could would might shall need needs
		please see use uses set sets get gets enter type choose pick click go open ask contact check make keep leave try run add create
		generate provide pass specify select send read write copy paste put store save change reset update follow look call visit find
		return returns contains holds takes allows specifies defines indicates requires means expects same too very at-least least minimum
		maximum min max also always never just still then so but because since after before until once unless without about into under via
		using whether otherwise here now value values name path field option flag parameter argument user access api bearer secret token key
		password auth authentication authorization personal current default empty blank bad wrong incorrect unknown unexpected unsupported
		unable expected error permission connection context timeout signature malformed illegal got want list number length e.g i.e`)
)

var wordChar = classOf(upperChars + lowerChars + "'-")

// phrase is what the words at the start of a text are like.
type phrase struct {
	first, second []byte
	words         int
	// grammar is set if a word after the first is a function word, and topic if one speaks of a secret.
	grammar, topic bool
	// end is that of the last word.
	end int
}

var topics = wordsOf("password token key secret credentials credential cookie signature authentication")

// phraseAt reads the words that follow each other at i, with one space between them.
func phraseAt(text []byte, i int) phrase {
	const enough = 12
	p := phrase{end: i}
	for p.words < enough && alnum.at(text, i) {
		end := wordChar.end(text[:min(len(text), i+32)], i)
		if p.words > 0 {
			end = max(end, alnum.end(text[:min(len(text), i+32)], i))
		}
		word := text[i:end]
		if p.words++; p.words == 1 {
			p.first = word
		} else {
			p.grammar, p.topic = p.grammar || functionWords.has(word), p.topic || topics.has(word)
		}
		if p.words == 2 {
			p.second = word
		}
		if p.end, i = end, end+1; p.words > 1 && byteAt(text, end) == ',' {
			i++
		}
		if byteAt(text, i-1) != ' ' {
			break
		}
	}
	return p
}

// linkingWords follow a value that a sentence speaks about, as in "password: swordfish was refused".
var linkingWords = wordsOf("is was and for on at in then but please which does did has will")

// isSentence reports whether the text at i reads as a sentence, whose first word is no password.
func isSentence(text []byte, i int) bool {
	if r, size := utf8.DecodeRune(text[min(i, len(text)):]); size == 3 && unspaced(r) {
		// These scripts have no spaces to count words by, and few systems take them in a password.
		const sentence = 6 * 3
		return i+sentence <= len(text) && !alnum.within(text[i:i+sentence/2]) && bareValue.end(text[:i+sentence], i) == i+sentence
	}
	p := phraseAt(text, i)
	if p.words < 2 || !isWord(bytes.ReplaceAll(bytes.ReplaceAll(p.first, []byte("'"), nil), []byte("-"), nil)) {
		return false
	}
	if next := byteAt(text, p.end); p.words == 2 && (next == ':' || next == '=') {
		return false // the next key
	}
	if functionWords.has(p.first) || plainWords.has(p.first) {
		return true
	}
	if sentenceOpeners.has(p.first) {
		// These are also the commonest passwords.
		return !topics.has(p.first) && !equalsAnyFold(p.first, "user", "default", "pass", "access") || p.grammar || p.topic
	}
	return p.words > 2 && p.grammar && (isInflected(p.first) || p.topic && !linkingWords.has(p.second))
}

// commonPasswords are words that open a sentence as often as they are the secret.
var commonPasswords = wordsOf("password secret pass admin user default access open test testing changeme welcome letmein master root")

// predicates show that the word before them is the subject of a sentence, as in "Password must be longer".
var predicates = wordsOf("must should cannot can't may is has does doesn't needs contains too not used of that required denied field")

// opensSentence is isSentence for what follows the label, where a doubtful first word counts as the secret.
func (l Label) opensSentence(text []byte, i int) bool {
	if !isSentence(text, i) {
		return false
	}
	p := phraseAt(text, i)
	namesTopic := topics.has(p.second) || equalsAnyFold(p.second, "api")
	switch {
	case p.words == 0 || functionWords.has(p.first) || plainWords.has(p.first):
		return true
	case commonPasswords.has(p.first):
		isRequest := equalsAnyFold(p.first, "open", "access") && equalsAnyFold(p.second, "the", "your", "a", "an")
		return predicates.has(p.second) || namesTopic || isRequest
	case sentenceOpeners.has(p.first) || !l.chosen && (len(p.first) <= longestUsualWord || isInflected(p.first)):
		return true
	}
	return namesTopic || hasFoldAt(p.first, len(p.first)-2, "ed") || p.topic && equalsAnyFold(p.second, "the", "a", "an", "your", "of")
}

const longestUsualWord = 12

func isInflected(word []byte) bool {
	const shortestStem = 3
	return endsInAnyFold(word[min(len(word), shortestStem):], "ed", "ing", "tion", "ally", "able")
}

// isDescription reports whether all of a cell or a quoted text is prose.
func isDescription(text []byte) bool {
	p := phraseAt(text, 0)
	return isSentence(text, 0) || p.words > 2 && p.grammar && isWords(p.first) || p.words > 1 && p.topic && isWords(text)
}

var (
	// parserWords stand before a token that is a piece of syntax.
	parserWords = wordsOf("unexpected expected unknown illegal unrecognized unrecognised unhandled unmatched stray")
	// failures start the messages whose next colon is followed by a cause.
	failures = []string{"fail", "error ", "cannot ", "can't ", "unable ", "could not ", "couldn't "}
)

// isProse reports whether the colon is that of a sentence or a message, and not that of a setting.
func (a assignment) isProse() bool {
	text, key := a.text, a.key.of(a.text)
	if a.strength == addedName {
		return false
	}
	if _, isCredentials := afterScheme(text, a.from); !isCredentials &&
		(a.opensSentence(text, a.from) || a.isDocumented() && isSentence(text, a.from)) {
		return true
	}
	first := text[a.from:trimValue(text, a.from, bareValue.end(text[:min(len(text), a.from+maxLabelLength)], a.from))]
	if string(key) == "PASS" {
		return hasAt(text, a.key.start-4, "--- ") || (!looksRandom(first) || hasFoldAt(first, 0, "test")) && !a.followsUser() // a test report
	}
	if _, isCredentials := afterScheme(text, a.from); !isCredentials && (!a.chosen || a.foreign) && wordsFollow(text, a.from) {
		return true
	}
	if a.before() != ' ' || !isWords(bytes.Trim(first, "(<{[")) {
		return false
	}
	if equalsAnyFold(key, "token") && parserWords.has(wordBefore(text, a.key.start).of(text)) {
		return true
	}
	clause := text[clauseChar.start(text, a.key.start, maxLabelLength):a.key.start]
	if a.chosen && !namesFailedStep(clause) || !containsAnyFold(clause, failures...) {
		return false
	}
	p := phraseAt(text, a.from)
	return p.words > 1 && !linkingWords.has(p.second)
}

// isDocumented reports whether the key is a parameter in a program's documentation.
func (a assignment) isDocumented() bool {
	return hasAt(a.text, a.key.start-len("param "), "param ") ||
		a.isIndented() && a.hasLineNearby(func(line []byte) bool { return string(line) == "Args:" })
}

// namesFailedStep tells "failed to read password:", which a cause follows, from "login failed with password:", which the password does.
func namesFailedStep(clause []byte) bool {
	isMeans := equalsAnyFold(wordBefore(clause, len(clause)).of(clause), "with", "using") || containsAnyFold(clause, " for ")
	return !isMeans && containsAnyFold(clause, " to ", "ing ", "not ", "n't ")
}

// wordsFollow reports whether three words, of any language, stand at i.
func wordsFollow(text []byte, i int) bool {
	text = text[:min(len(text), i+maxKeyLength)]
	for n := range 3 {
		end := bareValue.end(text, i)
		word := bytes.Trim(text[i:end], "[]*`.,")
		if len(word) == 0 || n == 0 && (len(word) > longestUsualWord || commonPasswords.has(word) || digit.within(word) ||
			bytes.ContainsAny(word, "_.-") || upper.within(word[1:]) && lower.within(word)) || n == 1 && linkingWords.has(word) ||
			n < 2 && (!isWords(word) || bytes.ContainsAny(word, "=:") || byteAt(text, end) != ' ') {
			return false
		}
		i = end + 1
	}
	return true
}

var clauseChar = classOf(upperChars + lowerChars + " '")
