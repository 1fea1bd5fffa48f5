package findings

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	// valueMark stands for an argument's value until the rest is masked. It is a private character, so that a path or
	// a quotation that has the value in it is still seen whole.
	valueMark = "\uE000"
	// maxValues bounds the values that a message is searched for.
	maxValues = 200
	// contextBytes is how much of the text around a word can say what the word is.
	contextBytes = 48
)

// arguments are what a call's arguments consist of, at any depth.
type arguments struct {
	names, numbers []string
	// texts has the longest first, since one may hold another.
	texts []string
}

func readArguments(raw []byte) *arguments {
	a := new(arguments)
	d := rawjson.NewDecoder(raw)
	for len(a.texts) < maxValues {
		token, err := d.ReadToken()
		if err != nil {
			break
		}
		switch container, read := d.StackIndex(d.StackDepth()); {
		case token.Kind() == '0':
			a.numbers = append(a.numbers, token.String())
		case token.Kind() != '"':
		case container == '{' && read%2 == 1:
			a.names = append(a.names, token.String())
		default:
			a.texts = append(a.texts, strings.TrimSpace(token.String()))
		}
	}
	slices.SortStableFunc(a.texts, func(x, y string) int { return cmp.Compare(len(y), len(x)) })
	return a
}

// quotes reports whether some argument has this text in it.
func (a *arguments) quotes(text string) bool {
	return slices.ContainsFunc(a.texts, func(value string) bool { return strings.Contains(value, text) })
}

// commonWords are in so many messages that an argument equals one mostly by chance, as a search for "error" does.
var commonWords = strings.Fields(`a an the is are was be to of in on at for from by with and or no not found error failed
	invalid required missing unknown expected received string number request timeout limit file open read write true false null`)

// markValues puts valueMark wherever the message repeats the value of an argument.
func (a *arguments) markValues(message string) string {
	for _, value := range a.texts {
		if !strings.ContainsFunc(value, isAlphanumeric) || slices.Contains(commonWords, strings.ToLower(value)) {
			continue
		}
		var marked strings.Builder
		done := 0
		for from := 0; ; {
			at := strings.Index(message[from:], value)
			if at < 0 {
				break
			}
			at += from
			if from = at + len(value); a.standsAlone(message[:at], value, message[from:]) {
				marked.WriteString(message[done:at] + valueMark)
				done = from
			}
		}
		message = marked.String() + message[done:]
	}
	return message
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

var (
	joinedBefore = regexp.MustCompile(`\w[-.:/]$`)
	joinedAfter  = regexp.MustCompile(`^[-.:/]\w`)
)

// standsAlone reports whether a value in a message is no part of a longer word, of a date or of the cause.
func (a *arguments) standsAlone(before, value, after string) bool {
	before, after = before[max(len(before)-contextBytes, 0):], after[:min(len(after), contextBytes)]
	if continuesWord(before, value) || continuesWord(value, after) {
		return false
	}
	if _, err := strconv.Atoi(value); err == nil {
		return !joinedBefore.MatchString(before) && !joinedAfter.MatchString(after) && !beforeStatus.MatchString(before)
	}
	// In {"sort":"town"}, the value is by chance the name that a validator asks for.
	return !afterName.MatchString(strings.TrimLeft(after, `'"`))
}

func continuesWord(left, right string) bool {
	// From Thai on, most scripts have no spaces between words.
	inWord := func(r rune) bool {
		return r == '_' || isAlphanumeric(r) && (r < 0x0E00 || unicode.Is(unicode.Latin, r))
	}
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	return inWord(last) && inWord(first)
}

// particulars are the parts of a message that may differ between failures of one kind. The first that matches counts.
var particulars = []struct{ pattern, placeholder string }{
	{`"(?:[^"\\]|\\.)*"|\B'[^']*'\B|` + "`[^`]*`" + `|“[^”]*”|‘[^’]*’|«[^»]*»|「[^」]*」`, "<value>"},
	{`\[(?i:redacted)[^\]]*\]|[\w.+\x{E000}-]+@[\w-]+(?:\.[\w-]+)+`, "<value>"},
	{`\b[a-z][a-z0-9+]*://[^\s"'<>]*[^\s"'<>.,:;)]|\b[A-Za-z]:\\[^\s"':,]*`, "<path>"},
	{`\B(?:~|\.\.?)?/[\pL\pN_.@%/\x{E000}-]*[\pL\pN_/\x{E000}]`, "<path>"},
	{`[\w.\x{E000}-]+(?:(?:/[\w.\x{E000}-]+)*/[\w\x{E000}-]+(?:\.\w+)+|(?:/[\w.\x{E000}-]*[\w\x{E000}]){2,})`, "<path>"},
	{`[\pL\pN_.\x{E000}-]+\.(?:csv|docx?|html|jpe?g|json|log|md|pdf|png|py|ts|txt|xlsx?|xml|ya?ml|zip)\b|\x{E000}(?:/\x{E000})*`, "<value>"},
	// A UUID comes before numbers, since some of its parts may have only digits or only letters.
	{`\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b`, "<id>"},
	{`\B-\d+(?:\.\d+)?\b|\b\d+(?:[.,:]\d+)*(?:ms|s|m|h|[kKMG]i?B)?\b(?:[-:/]\w*\d\w*(?:\.\d+Z?)?)*`, "<n>"},
	{`(?:\w+-)*\w*\d\w*(?:-\w+)*`, "<id>"},
}

// anyParticular has a group for each of particulars.
var anyParticular = func() *regexp.Regexp {
	var groups []string
	for _, p := range particulars {
		groups = append(groups, "("+p.pattern+")")
	}
	return regexp.MustCompile(strings.Join(groups, "|"))
}()

// placeholderList is several values in a row, whose number is a particular too.
var placeholderList = regexp.MustCompile(`(<(?:value|n|id|path)>)(?:(?:, ?| ?\| ?)<(?:value|n|id|path)>)+`)

// mask puts placeholders in the place of a message's particulars.
func (a *arguments) mask(message string) string {
	var masked strings.Builder
	done, listsNames := 0, false
	for _, match := range anyParticular.FindAllStringSubmatchIndex(message, -1) {
		start, end := match[0], match[1]
		between, part := message[done:start], message[start:end]
		before, after := message[max(start-contextBytes, 0):start], message[end:min(end+contextBytes, len(message))]
		kind := 0
		for match[2*kind+2] < 0 {
			kind++
		}

		inner := unquoted(part)
		listsNames = kind == 0 && identifier.MatchString(inner) &&
			(listsNames && listSeparator.MatchString(between) || a.isName(before, inner, after))
		switch {
		case listsNames, kind == 0 && isStatusLine(inner), kind > 0 && a.isCode(before, part, after):
		case kind == 0 && beforeSentence.MatchString(before):
			part = `"` + a.mask(inner) + `"`
		default:
			part = particulars[kind].placeholder
		}
		masked.WriteString(between + part)
		done = end
	}
	return placeholderList.ReplaceAllString(masked.String()+message[done:], "$1")
}

func unquoted(quoted string) string {
	_, open := utf8.DecodeRuneInString(quoted)
	_, end := utf8.DecodeLastRuneInString(quoted[open:])
	return quoted[open : len(quoted)-end]
}

var (
	identifier    = regexp.MustCompile(`^[A-Za-z_$][A-Za-z_.-]{0,60}\d{0,2}$`)
	listSeparator = regexp.MustCompile(`^,? ?(?:and )?$`)
	beforeName    = regexp.MustCompile(`(?i)(?:\b(?:propert(?:y|ies)|arguments?|param(?:eter)?s?|fields?|attribute|column|variable|` +
		`module named|unrecognized keys?(?:\(s\) in object)?|reading|setting)|KeyError):? \[?$`)
	afterName = regexp.MustCompile(`^ (?:is a required|is required|is missing|(?:was|were) unexpected|object |is not defined|` +
		`(?:argument|parameter|field|property)\b)`)
	// beforeMember and beforeSentence look into JSON that was cut short, and into a dictionary as Python prints it.
	beforeMember   = regexp.MustCompile(`[{,]\s*$`)
	beforeSentence = regexp.MustCompile(`(?i)["'](?:message|msg|error|detail|reason|code|type|status)["']: ?$`)
	typeNames      = strings.Fields("string number integer boolean object array null str int float bool list dict NoneType")
)

// isName reports whether a quoted word names an argument, a member or a type, and so is part of the cause.
func (a *arguments) isName(before, word, after string) bool {
	return slices.Contains(a.names, word) || slices.Contains(typeNames, word) || beforeName.MatchString(before) ||
		afterName.MatchString(after) || strings.HasPrefix(after, ":") && beforeMember.MatchString(before)
}

var (
	beforeStatus = regexp.MustCompile(`(?i)\b(?:status(?:[ _]?code)?(?: of)?|HTTP(?:/[\d.]+| error)?|exit(?:ed with)? code)["']?[ :=(]+$`)
	beforeCode   = regexp.MustCompile(`(?i)\b(?:error[ _]?code|errno|sqlstate)["']?[ :=]+$|["']code["']: ?$`)
	// beforeLikelyStatus leads to a status only if the number is one.
	beforeLikelyStatus = regexp.MustCompile(`(?i)(?:^|\b(?:error|code|returned|answered|responded(?: with)?|failed(?: with)?|response|got)[ :=(]+)$`)
	afterStatus        = regexp.MustCompile(`^ (?:Client|Server) Error`)
	smallNumber        = regexp.MustCompile(`^\d{1,3}$`)
	// fixedTerm has digits, and yet is the same in every failure: a code of JSON-RPC, or a word of the trade.
	fixedTerm = regexp.MustCompile(`(?i)^(?:-32\d{3}|utf-?(?:8|16)|base64|sha-?\d{1,3}|md5|u?int\d\d?|float\d\d|ipv[46]|oauth2|x509|s3)$`)
)

// isCode reports whether a word with digits says what went wrong, as an HTTP status does.
func (a *arguments) isCode(before, word, after string) bool {
	switch {
	case fixedTerm.MatchString(word), smallNumber.MatchString(word) && beforeStatus.MatchString(before):
		return true
	case slices.Contains(a.numbers, word):
		return false
	case beforeCode.MatchString(before):
		return len(word) <= len("ORA-00942") && !strings.Contains(word, valueMark)
	}
	status, _ := strconv.Atoi(word)
	phrase := http.StatusText(status)
	return status >= 400 && phrase != "" &&
		(beforeLikelyStatus.MatchString(before) || afterStatus.MatchString(after) || strings.HasPrefix(strings.TrimLeft(after, " :("), phrase))
}

// isStatusLine reports whether a text is such as "404 Not Found".
func isStatusLine(text string) bool {
	code, phrase, _ := strings.Cut(text, " ")
	status, _ := strconv.Atoi(code)
	return phrase != "" && phrase == http.StatusText(status)
}
