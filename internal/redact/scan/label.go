package scan

import (
	"bytes"
	"slices"
	"strings"
)

// Label is what a name in text says about the value under it. The name may be a variable's, a column's or a form field's.
// The zero Label says nothing.
type Label struct {
	strength strength
	// password is set for a password. chosen is set for any secret that a person may have made up of words, as a token is not.
	password, chosen bool
	// signature and directory are set for the names that have a harmless meaning too.
	signature, directory bool
	// generated is set for a name such as MAILGUN_KEY, which says too little to count as a label. Only a generated value is masked under it.
	generated bool
	// foreign is set for a password in another language than English.
	foreign bool
}

type strength uint8

const (
	noSecret strength = iota
	// aboutSecret names a property of a secret, as token_url and secretName do.
	aboutSecret
	// shortName is an abbreviation that AgentCat's rule lacks, such as DB_PASS.
	shortName
	secretName
	// addedName has a word of sensitive_keys.add, whose value may be of any kind.
	addedName
)

var (
	// shortNames are a password if they are a name's last part.
	shortNames = wordsOf(`pass pwd pw psw pswd pword passcode dbpass dbpwd dbpw pgpass sshpass rootpw bindpw storepass keypass srcstorepass
		deststorepass requirepass userpass adminpass rootpass smtppass passin passout`)
	// otherPasses stand before a "pass" that is no password.
	otherPasses = wordsOf(`first second third last next prev previous current each every one two single multi final all no not to did
		does should must will can is has num n render compiler compile build optimization opt ssa analysis lint shadow depth forward
		backward low high band by boarding season you we day proxy fastcgi uwsgi scgi grpc memcached tests check checks total`)
	// properties, as the last part of a name, make it a fact about a secret.
	properties = wordsOf(`name names url urls uri endpoint host domain port path paths file files filename dir directory location arn ref
		id ids type types kind mode method methods scheme format style encoding algorithm algorithms alg version provider providers strategy
		backend source issuer audience scope scopes realm region role user username account email owner label title description message msg
		error errors err status state reason placeholder header headers field fields param parameter column prefix suffix separator pattern
		regex regexp policy rule rules length len size count index offset position pos start end line limit ttl timeout lifetime age expiry
		expires expiration expired duration interval at date time seconds minutes hours days ms rounds attempts enabled disabled required
		valid changed set strength env var variable route routes router service server client manager handler middleware controller module
		context config options settings store storage cache class parser stream reader factory helper guard plugin input button form page
		link flow level func callback option servers supported validators verifier algos exception`)
	// containers are the properties that a form or a script may also keep the password itself under.
	containers = wordsOf("field input param parameter set env var variable header")
	// owners are the properties that may also say whose password it is, as in DB_PASSWORD_USER.
	owners = wordsOf("user account owner email server client service router")
	// questions, as the first part of a name, make it a switch or a bound.
	questions = wordsOf("is has have use uses enable disable allow skip show hide need needs should can max min num err")
	// lookalikes hold a word of AgentCat's rule by accident.
	lookalikes = wordsOf("secretary secretariat cookiecutter passwordless assertions secretsmanager secretmanager")
)

// LabelOf returns what name says about its value.
func (k *keys) LabelOf(name []byte) Label {
	// A lock file has the paths of packages as its keys.
	if !k.keywords.in(name) && !hasPAT(name) || bytes.Contains(name, []byte("node_modules/")) {
		return Label{}
	}
	whole := withoutMasks(name)
	plain, split := Canonical(whole, false), Canonical(whole, true)
	if k.allowed(plain, split) {
		return Label{}
	}
	if k.added(plain, split) {
		return Label{strength: addedName, password: true, chosen: true}
	}
	if foreignLabelBefore(name, len(name)) > 0 {
		if byAgentCat(plain, split) {
			return password
		}
		return Label{strength: shortName, password: true, chosen: true, foreign: true}
	}
	parts := strings.Split(split, "-")
	last := strings.TrimRight(parts[len(parts)-1], digitChars)
	l := Label{password: strings.Count(plain, "pass") > strings.Count(plain, "passport") || shortNames[last], signature: last == "signature"}
	l.chosen = l.password || last == "key" || strings.Contains(plain, "secret") || strings.HasSuffix(plain, "key")
	switch {
	case !byAgentCat(plain, split):
		if shortNames[last] && (len(parts) == 1 || last != "pass" || !otherPasses[parts[len(parts)-2]]) {
			l.strength = shortName
			l.directory = last == "pwd" && (len(parts) == 1 || parts[0] == "old" || parts[0] == "env" || parts[0] == "process")
			return l
		}
		return Label{generated: namesKey(name, parts)}
	case l.chosen && owners[last], l.password && parts[0] == "use":
		l.strength = secretName
	case lookalikes[last], len(parts) > 1 && (properties[last] && (!l.password || !containers[last]) || questions[parts[0]]):
		l.strength, l.password, l.chosen = aboutSecret, false, false
	default:
		l.strength = secretName
	}
	return l
}

// Sensitive reports whether any value under the name is masked, if the name is a key of JSON.
func (l Label) Sensitive() bool { return l.Exists() && l.strength != shortName }

// MayHide reports whether any value under the name needs a mask.
func (l Label) MayHide() bool { return l.Exists() || l.generated }

// Exists reports whether the name has to do with a secret at all.
func (l Label) Exists() bool { return l.strength != noSecret }

// namesSecret reports whether the value is the secret itself, and not a fact about one.
func (l Label) namesSecret() bool { return l.strength > aboutSecret }

// Explains reports whether value is plainly what the harmless meaning of the name calls for: an address
// under token_url, a function under signature, a directory under PWD.
func (l Label) Explains(value []byte) bool {
	switch {
	case l.IsVersionOrMeasure(value):
		return true
	case l.strength == aboutSecret:
		_, isCredentials := afterScheme(value, 0)
		hasPairs := bytes.IndexByte(value, '=') >= 0 && !bytes.Contains(value, []byte("://"))
		return !isCredentials && !hasPairs && (isWords(value) || isDate(value))
	case l.signature:
		opening := bytes.IndexByte(value, '(')
		return opening >= 0 && isIdentifiers(value[:opening]) && bytes.IndexByte(value, ')') > opening
	case l.directory:
		return hasAt(value, 0, "/") || hasAt(value, 0, "~") || hasAt(value, 1, `:\`) || hasAt(value, 1, ":/")
	}
	return false
}

// IsVersionOrMeasure reports whether value is the version of a package such as next-auth, or a number with a fraction.
func (l Label) IsVersionOrMeasure(value []byte) bool {
	const longest = 32
	if l.strength == addedName || len(value) > longest || !bytes.ContainsAny(value, ".:") {
		return false
	}
	return versionRange().Match(value) || !l.password && plainVersion().Match(value) || !l.chosen && measure().Match(value)
}

var (
	versionRange = lazyRegexp(`^(([\^~]|[<>]=? ?)\d+(\.\d+|\.x){1,2}(-[a-z]+[.\d]*)?( \|\| | |$))+$|^workspace:[*^~]$`)
	plainVersion = lazyRegexp(`^v?\d{1,3}\.(\d{1,3}\.\d{1,4}(-[a-z]+[.\d]*)?|(\d{1,3}\.)?x)$`)
	measure      = lazyRegexp(`^\d{1,5}\.\d+(m?s)?$`)
)

// Hides reports whether a value that is known to be data, such as a quoted one, needs a mask.
func (l Label) Hides(value []byte) bool {
	if !l.Exists() {
		return l.generated && isGenerated(value)
	}
	if from, ok := afterScheme(value, 0); ok && (isPlaceholder(value[from:]) || IsMask(value[from:])) {
		return false
	}
	if l.strength == shortName && (isSmallNumber(value) || plainWords.has(value) || verdicts.has(value)) ||
		!l.chosen && (isSmallNumber(value) || hasAt(value, 0, "urn:") && isWords(value)) {
		return false
	}
	if l.strength != addedName && hasAt(value, 0, "/") && bytes.Count(value, []byte("/")) > 2 && isWords(value) {
		return false // the file that holds the secret
	}
	// A statement's parameter or an object's field is named for what it holds, so under a password, @secret is the password itself.
	isChosen := l.password && len(value) > 1 && value[0] == '@' && letter.end(value, 1) == len(value) && !containsAnyFold(value, "pass")
	return (isChosen || !isPlaceholder(value)) && !l.Explains(value)
}

// verdicts are what a test report has under "pass".
var verdicts = wordsOf("ok pass passed fail skip skipped")

// HidesCell reports whether a cell of a table needs a mask. Tables also describe secrets, in manuals and schemas.
func (l Label) HidesCell(value []byte) bool {
	if !l.Hides(value) || IsMask(value) {
		return false
	}
	return l.strength == addedName ||
		!plainWords.has(value) && !isTypeName(value) && !isSmallNumber(value) &&
			!isPunctuation(value) && !isDescription(value) && !blanks.has(value)
}

// blanks are how tables spell a value that is not there.
var blanks = wordsOf(`n/a na nan (null) <null> <nil> <none> (none) \n ✓ ✔ ✗ ✅ ❌ — –`)

// CellLabel is LabelOf for the text of a cell, which is a name only if it is short and no file's.
func (k *keys) CellLabel(text []byte) Label {
	const maxWords = 4
	if len(text) > maxLabelLength || !k.keywords.in(text) || bytes.Count(text, []byte(" ")) >= maxWords || !isHeading(text) ||
		bytes.IndexByte(text, '/') >= 0 || bytes.Contains(text, []byte(": ")) || fileExtensions.has(text[bytes.LastIndexByte(text, '.')+1:]) {
		return Label{}
	}
	return k.LabelOf(text)
}

const maxLabelLength = 64

// headingChar is what the name of a column is made of.
var headingChar = func() *class {
	c := classOf(alnumChars + " _-+.#/%()?$*&:'")
	for b := 0x80; b < len(c); b++ {
		c[b] = true
	}
	return c
}()

// statementWords start the lines of programs that list names between commas.
var statementWords = wordsOf("select from import export return var let const use global del")

func isHeading(text []byte) bool {
	return len(text) <= maxLabelLength && headingChar.end(text, 0) == len(text) && !isSmallNumber(text) &&
		!statementWords.has(text[:max(0, bytes.IndexByte(text, ' '))]) &&
		bytes.Count(text, []byte("(")) == bytes.Count(text, []byte(")")) && bytes.IndexByte(text, '(') <= bytes.IndexByte(text, ')')
}

// formSecrets are what forms ask for, besides the names of secrets.
var formSecrets = []string{
	"pin", "cvv", "cvc", "totp", "2fa", "mfa", "verification-code", "security-code", "one-time-code", "recovery-code",
}

// IsSecretField reports whether text, the description or the selector of a form's field, is that of a secret.
func (k *keys) IsSecretField(text []byte) bool {
	if len(text) > maxLookBack {
		return false
	}
	whole := withoutMasks(text)
	form := Canonical(whole, true)
	if k.allowed(Canonical(whole, false), form) {
		return false
	}
	if slices.ContainsFunc(formSecrets, func(word string) bool { return hasParts(form, word) }) || k.added(form, form) {
		return true
	}
	before := ""
	for word := range strings.SplitSeq(form, "-") {
		// "auth" is mostly the form around the field.
		if word != "auth" && !lookalikes[word] && (namesSecret(word) || shortNames[word] && !otherPasses[before]) ||
			word == "key" && namesSecret(before+"-key") {
			return true
		}
		before = word
	}
	return false
}
