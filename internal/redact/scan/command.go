package scan

import (
	"bytes"
	"slices"
	"strings"
)

// passwordOption is a short option that takes a password in some programs, and something else in most.
type passwordOption struct {
	letter byte
	// spaced is set if the password may be the next word. In mysql, that word is a database.
	spaced   bool
	programs wordSet
}

var passwordOptions = []passwordOption{
	{'p', false, wordsOf(`mysql mysqldump mysqladmin mysqlimport mysqlshow mysqlcheck mysqlpump mysqlbinlog mysqlslap mysqlsh mariadb
		mariadb-dump mariadb-admin mycli 7z 7za 7zz rar unrar`)},
	{'p', true, wordsOf(`sshpass login mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell rabbitmqadmin
		useradd usermod`)},
	//nolint:misspell // the MQTT broker's own spelling
	{'P', true, wordsOf("sqlcmd bcp osql tsql zip unzip mosquitto_pub mosquitto_sub ipmitool")},
	{'a', true, wordsOf("redis-cli valkey-cli keydb-cli redis-benchmark")},
	{'w', true, wordsOf("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd")},
}

var passwordLetter = classOf("pPaw")

// otherPrograms take these options for something else, and are often given a path or a host with a program's name.
var otherPrograms = wordsOf("mkdir find cp ssh scp ls tar ps grep install chown rsync run")

// optionOf returns the option that the letter is, for the last program that command names.
func optionOf(command []byte, letter byte) (passwordOption, bool) {
	var nearest passwordOption
	ok, isArgument := false, false
	for i := 0; i < len(command); i++ {
		end := keyChar.end(command, i)
		word := bytes.TrimSuffix(command[i:end], []byte(".exe"))
		if i = end; len(word) < 2 || word[0] == '-' {
			continue
		}
		if otherPrograms[string(word)] {
			// What ssh or "docker run" go on to start is a program again.
			ok, isArgument = false, !equalsAnyFold(word, "ssh", "run")
		}
		for _, option := range passwordOptions {
			if option.letter == letter && !isArgument && option.programs.has(word) && byteAt(command, end) != '/' {
				nearest, ok = option, true
			}
		}
	}
	return nearest, ok
}

var (
	portMapping = lazyRegexp(`^[\d.]+:[\d.:]*$`)
	commandChar = classWithout("\r\n;|&")
)

// commandBefore returns the words before i that belong to the same command, which backslashes may spread over lines.
func commandBefore(text []byte, i int) []byte {
	start, stop := i, max(0, i-maxLookBack)
	for {
		start = commandChar.start(text, start, start-stop)
		above := space.start(text, start, min(2, start-stop))
		if above == start || above == stop || text[above-1] != '\\' {
			return text[start:i]
		}
		start = above - 1
	}
}

// ShortOption reports whether argument, which follows command, is an option such as mysql's -p. The password
// is the rest of the argument from offset on, or if there is no rest, the next argument.
func ShortOption(command, argument []byte) (offset int, ok bool) {
	if len(argument) < 2 || argument[0] != '-' || !passwordLetter[argument[1]] {
		return 0, false
	}
	option, ok := optionOf(command, argument[1])
	return 2, ok && !portMapping().Match(argument[2:]) && (len(argument) > 2 || option.spaced)
}

// findFlag finds the value in "--password value", and the password in "-u user:password" and "mysql -ppassword".
func findFlag(s *Scanner, text []byte, i int) (start, end int) {
	flagEnd := keyChar.end(text, i)
	flag, from := text[i:flagEnd], blank.end(text, flagEnd)
	hasValue := from > flagEnd && byteAt(text, from) != '-'
	if hasAt(text, i-len("htpasswd "), "htpasswd ") {
		return findHtpasswd(text, i)
	}
	l := s.flagLabel(flag)
	if l.generated && hasValue {
		return l.generatedAt(text, from)
	}
	if l.Exists() && (hasValue || flag[1] == '-' || byteAt(text, flagEnd) == '=') {
		if !hasValue || l.opensSentence(text, from) {
			return 0, 0
		}
		if hasAt(text, from, "pass:") {
			from += len("pass:") // OpenSSL's way to say that the password itself follows
		}
		start, end = l.value(text, from)
		if s.isManualWord(l, flag, text[start:end]) {
			return end, end
		}
		return start, end
	}
	if hasValue && (string(flag) == "-u" || string(flag) == "--user") {
		colon := urlUser.end(text, valueOpening.end(text, from))
		if byteAt(text, colon) == ':' && byteAt(text, colon+1) != '/' && !digit.at(text, from) && byteAt(text, from) != '[' {
			return password.unquoted(text, colon+1)
		}
		return 0, 0
	}
	if !passwordLetter.at(text, i+1) {
		return 0, 0
	}
	argument := text[i:bareValue.end(text[:min(len(text), i+maxLabelLength)], i)]
	switch offset, ok := ShortOption(commandBefore(text, i), argument); {
	case !ok:
	case offset < len(argument):
		return password.value(text, i+offset)
	case hasValue && !portMapping().Match(text[from:bareValue.end(text[:min(len(text), from+maxLabelLength)], from)]):
		return password.value(text, from)
	}
	return 0, 0
}

// htpasswdArguments matches the options, and then the file, the user and the password. With -n there is no file.
var htpasswdArguments = lazyRegexp(`^((?:-\w*[Cr] *\d+ +|-\w+ +)+)` + strings.Repeat(`(?:("[^"\n]*"|'[^'\n]*'|[^\s|;&<>]\S*) *)?`, 3))

// findHtpasswd finds the password that -b puts among the arguments, which start at i.
func findHtpasswd(text []byte, i int) (start, end int) {
	m := htpasswdArguments().FindSubmatchIndex(text[i:min(len(text), i+maxLookBack)])
	if m == nil || !bytes.Contains(text[i:i+m[3]], []byte("b")) {
		return 0, 0
	}
	from := m[8]
	if bytes.Contains(text[i:i+m[3]], []byte("n")) {
		from = m[6]
	}
	if from < 0 || functionWords.has(text[i+m[4]:i+m[5]]) {
		return 0, 0
	}
	return password.value(text, i+from)
}

// isManualWord reports whether the word after an option is a manual's, as in "the --token flag" and "--api-key API_KEY".
func (s *Scanner) isManualWord(l Label, flag, word []byte) bool {
	if equalsAnyFold(word, "flag", "option", "parameter") || !l.password && properties.has(word) {
		return true
	}
	if lower.within(word) {
		return false
	}
	return topics.has(word) || s.LabelOf(word).Exists() && isWords(word) &&
		(!l.chosen || endsInParts(Canonical(string(flag), true), Canonical(string(word), true)))
}

// flagLabel returns the label of an option whose value is the next word.
func (s *Scanner) flagLabel(flag []byte) Label {
	if len(flag) < len("-pass") && !hasAt(flag, 0, "--") || keyChar.end(flag, 0) < len(flag) || hasAt(flag, 0, "--no-") ||
		bytes.HasSuffix(flag, []byte("-stdin")) || bytes.HasSuffix(flag, []byte("-file")) {
		return Label{}
	}
	l := s.LabelOf(flag)
	// After one dash, "-pMyPassword" is a short option with its value.
	if flag[1] != '-' && (!l.namesSecret() ||
		flag[1] == 'p' && !equalsAnyFold(flag, "-password", "-passwd", "-pass", "-passin", "-passout", "-passphrase")) {
		return Label{}
	}
	return l
}

// SensitiveFlag reports whether text is a command's option, such as --password, that is followed by a secret.
func (s *Scanner) SensitiveFlag(text []byte) bool {
	l := s.flagLabel(text)
	return hasAt(text, 0, "-") && l.Exists()
}

// SensitiveSetting reports whether the argument after a command's "set", or after git's "config", is followed by a secret.
func (s *Scanner) SensitiveSetting(name []byte, afterConfig bool) bool {
	isGitKey := bytes.IndexByte(name, '.') > 0 && endsInAnyFold(name, "password", "pass", "token", "secret", "key")
	return !bytes.ContainsAny(name, "= ") && (!afterConfig || isGitKey) && s.LabelOf(name).namesSecret()
}

// findAfterPassword finds what follows the word "password", whose w is at i, with no separator:
// SQL's PASSWORD '…', a .netrc file's entry, and "the password is …".
func findAfterPassword(s *Scanner, text []byte, i int) (start, end int) {
	if !hasFoldAt(text, i-len("pass"), "password") {
		return 0, 0
	}
	wordEnd := i + len("word")
	from := blank.end(text, wordEnd)
	if next := space.end(text, from); upper[text[i]] && byteAt(text, next) == '\'' {
		from = next // SQL may break the line here
	}
	name := span{keyChar.start(text, i, maxKeyLength), wordEnd}
	if from == wordEnd || text[name.start] == '-' || !s.LabelOf(name.of(text)).namesSecret() {
		return 0, 0
	}
	if opening, ok := quoteAt(text, from); ok {
		if start, end = password.quoted(text, opening); blank.at(text, start) || isDescription(text[start:end]) && lower.at(text, i) {
			return 0, 0
		}
		return start, end
	}
	if hasAt(text, from, "$$") {
		return from + 2, dollarQuoted.end(text, from+2)
	}
	if equalsAnyFold(wordBefore(text, wordBefore(text, name.start).start).of(text), "login") &&
		containsAnyFold(text[lineStart(text, i):i], "machine ") {
		return password.value(text, from)
	}
	if hasFoldAt(text, from, "for ") {
		// SET PASSWORD FOR 'app'@'%' = '…', and "the password for app is …".
		from = blank.end(text, bareValue.end(text[:min(len(text), from+maxKeyLength)], from+len("for ")))
		if next := blank.end(text, from+1); byteAt(text, from) == '=' && quote.at(text, next) {
			return password.quoted(text, next)
		}
	}
	linked := from
	from = matchEnd(passwordLink(), text, from, from+maxLabelLength)
	if next := keyChar.end(text, from); next > from && byteAt(text, next) == '=' && bareValue.at(text, next+1) && text[next+1] != '=' {
		return 0, 0 // an attribute, or the next setting
	}
	start, end = password.value(text, from)
	// A plain word counts if it ends a sentence that hands a password out.
	isGiven := from > linked && passwordOwners.has(wordBefore(text, name.start).of(text)) && isPlainPassword(text[start:end]) &&
		(!inLine.at(text, end) || text[end] == '.')
	if !isGiven && !looksRandom(text[start:end]) && (!quote.at(text, from) || isDescription(text[start:end])) {
		return end, end
	}
	return start, end
}

var (
	passwordLink   = lazyRegexp(`(?i)^(?:is:? )?(?:was )?(?:now )?(?:(?:set|reset|changed) )?(?:to )?`)
	passwordOwners = wordsOf("temporary new initial default admin root wifi wi-fi my your")
	// judgements are what a sentence says about a password.
	judgements = wordsOf(`correct weak strong short long secure insecure safe unsafe valid ready active fine ok okay good old private unique
		simple common similar identical hidden visible unset sent shown below above mandatory known lost stolen forgotten different`)
)

// isPlainPassword reports whether a word is none that prose has after "password".
func isPlainPassword(word []byte) bool {
	return len(word) > 3 && letter.end(word, 0) == len(word) && !isInflected(word) && !bytes.HasSuffix(word, []byte("ly")) &&
		!slices.ContainsFunc([]wordSet{judgements, plainWords, properties, functionWords, sentenceOpeners}, func(w wordSet) bool { return w.has(word) })
}

// setCommand matches the verb, up to three options, the name as its group, and any option that the value follows.
var setCommand = lazyRegexp(`^\w+[ \t]+(?:-[\w.-]*[ \t]*){0,3}([^\s=-][^\s=]*)[ \t]+(?:--body |-b )?`)

// findAfterSet finds the value in "CONFIG SET requirepass …", "git config github.token …" and "ENV MAPS_KEY …". The verb has i in it.
func findAfterSet(s *Scanner, text []byte, i int) (start, end int) {
	verb := span{letter.start(text, i, len("config")), letter.end(text[:min(len(text), i+len("et"))], i)}
	isSet, isEnv := equalsAnyFold(verb.of(text), "set"), string(verb.of(text)) == "ENV"
	if !blank.at(text, verb.end) || !isEnv && (!blank.at(text, verb.start-1) || !isSet && string(verb.of(text)) != "config") ||
		!s.keywords.in(text[i:inLine.end(text[:min(len(text), i+maxLookBack)], i)]) {
		return 0, 0
	}
	name, _ := groupIn(setCommand(), text, verb.start, i+maxLookBack)
	l, from := s.LabelOf(name.of(text)), matchEnd(setCommand(), text, verb.start, i+maxLookBack)
	if !l.namesSecret() || byteAt(text, from) == '-' || separator.at(text, from) {
		return l.generatedAt(text, from)
	}
	program := wordBefore(text, verb.start).of(text)
	isCommand := isSet && equalsAnyFold(program, "config", "configure", "secret", "secrets") ||
		(isEnv || string(program) == "git") && (l.password || endsInAnyFold(name.of(text), "token", "secret", "key"))
	if start, end = l.value(text, from); !isCommand && !looksRandom(text[start:end]) || isCommand && l.opensSentence(text, from) {
		return end, end
	}
	return start, end
}

var dollarQuoted = classWithout("$\r\n")
