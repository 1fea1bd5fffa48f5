package scan

import (
	"bytes"
	"slices"
	"strings"
)

// AgentCat's rule for sensitive keys, on their canonical form.
var (
	lastWords = strings.Fields(`accesskey cb-access-sign cf-access-client-id dpop fastly-key jenkins-crumb
		paypal-transmission-sig plaid-verification sec-websocket-protocol x-airtable-content-mac x-amzn-ava-user-context
		x-amzn-oidc-data x-firebase-appcheck x-forge-oauth-system x-forge-oauth-user x-honeycomb-team x-insert-key
		x-jfrog-art-api x-nf-sign x-registry-config x-requestdigest x-sfdc-session x-trello-webhook x-vault-mfa
		x-vercel-protection-bypass x-wp-nonce`)
	innerWords = strings.Fields(`access-key account-key api-key apikey app-key appkey application-key assertion
		authorization bearer client-key consumer-key cookie credential csrf customer-key encryption-key functions-key hmac
		jwt license-key master-key passphrase passwd password private-key privatekey saml sas-key secret shared-key
		sharedkey signature signing-key subscription-key xsrf`)
	wholeParts = []string{"auth", "otp", "token"}
)

// harmlessEndings are the rule's known false positives. The rest of such a key is still tested.
var harmlessEndings = strings.Fields(`page-token pagetoken nextpagetoken paging-token pagination-token next-token nexttoken
	continuation-token continuationtoken progress-token progresstoken token-count token-counts token-usage token-limit
	token-type token-type-hint auth-type to-first-token per-output-token`)

// keys tells which keys name a secret.
type keys struct {
	add, allow []string
	// keywords has a part of each word of the rule. A text without one has no label.
	keywords *wordSearch
}

// newKeys returns the rule with more words, and with whole keys that it must let pass.
func newKeys(add, allow []string) keys {
	var k keys
	for _, word := range add {
		k.add = append(k.add, Canonical(word, false), Canonical(word, true))
	}
	for _, key := range allow {
		k.allow = append(k.allow, Canonical(key, false), Canonical(key, true))
	}
	words := slices.Concat(lastWords, innerWords, wholeParts, k.add, foreignLabels, []string{"pass", "pw", "psw"})
	// A table of names and values has no label in its header, and a document that declares a secret may have none at all.
	k.keywords = newWordSearch(append(keywordsOf(words), "value", "sensitive", "securestring"))
	return k
}

// allowed, added and byAgentCat take the two canonical forms of a key.
func (k *keys) allowed(plain, split string) bool {
	return slices.Contains(k.allow, plain) || slices.Contains(k.allow, split)
}

func (k *keys) added(plain, split string) bool {
	return slices.ContainsFunc(k.add, func(word string) bool { return hasParts(plain, word) || hasParts(split, word) })
}

func byAgentCat(plain, split string) bool {
	for _, ending := range harmlessEndings {
		if endsInParts(split, ending) {
			rest := strings.TrimSuffix(strings.TrimSuffix(split, ending), "-")
			return namesSecret(rest) || namesSecret(strings.ReplaceAll(rest, "-", ""))
		}
	}
	return namesSecret(plain) || split != plain && namesSecret(split)
}

// withoutMasks keeps the word "secrets" in a mask from making a key sensitive.
func withoutMasks(key []byte) string {
	masks := masksIn(key)
	if masks != nil {
		key = bytes.Clone(key)
	}
	for _, m := range masks {
		clear(key[m.start:m.end])
	}
	return string(key)
}

func namesSecret(form string) bool {
	return strings.HasSuffix(form, "token") ||
		slices.ContainsFunc(innerWords, func(word string) bool { return strings.Contains(form, word) }) ||
		slices.ContainsFunc(lastWords, func(word string) bool { return endsInParts(form, word) }) ||
		slices.ContainsFunc(wholeParts, func(word string) bool { return hasParts(form, word) })
}

func endsInParts(form, word string) bool {
	rest, ok := strings.CutSuffix(form, word)
	return ok && (rest == "" || rest[len(rest)-1] == '-')
}

func hasParts(form, word string) bool {
	return strings.Contains(form, word) && strings.Contains("-"+form+"-", "-"+word+"-")
}

// Canonical returns the parts of key in lower case, joined by "-", less any numbers at the end.
func Canonical(key string, splitCamel bool) string {
	return string(appendCanonical(make([]byte, 0, 64), []byte(key), splitCamel))
}

// appendCanonical takes an empty form.
func appendCanonical(form, key []byte, splitCamel bool) []byte {
	for i := range key {
		c := key[i]
		if !alnum[c] {
			continue
		}
		if len(form) > 0 {
			before := key[i-1]
			hump := upper[c] && (!upper[before] || i+1 < len(key) && lower[key[i+1]])
			if !alnum[before] || splitCamel && hump {
				form = append(form, '-')
			}
		}
		form = append(form, c|0x20) // digits have that bit already
	}
	for len(form) > 0 {
		start := bytes.LastIndexByte(form, '-') + 1
		if digit.end(form, start) < len(form) {
			break
		}
		form = form[:max(0, start-1)]
	}
	return form
}

// Role is the part that a key plays among the members of an object.
type Role uint8

// Most keys play none.
const (
	NoRole Role = iota
	// PairName and PairValue are as in {"name":"Authorization","value":"…"}.
	PairName
	PairValue
	// FieldName and FieldText are as in {"element":"Password field","text":"…"}. A PairValue is typed into a field too.
	FieldName
	FieldText
	// FieldType is as in {"type":"password","value":"…"}.
	FieldType
	// ColumnNames and Rows are as in {"columns":["password"],"rows":[["…"]]}. A PairValue may hold rows too.
	ColumnNames
	Rows
	// Statement and Parameters are as in {"sql":"… SET password = ?","params":["…"]}. A PairValue may hold parameters too.
	Statement
	Parameters
	// SecretFlag is as in {"value":"…","is_secret":true}.
	SecretFlag
	// SensitivePaths say which parts of a sibling Terraform keeps secret.
	SensitivePaths
)

// RoleOf returns the role of key.
func RoleOf(key []byte) Role {
	form := appendCanonical(make([]byte, 0, 64), key, false)
	form = slices.DeleteFunc(form, func(c byte) bool { return c == '-' })
	switch string(form) {
	case "name", "key", "header":
		return PairName
	case "value", "values":
		return PairValue
	case "element", "selector", "locator", "label", "field", "placeholder", "target", "xpath", "fieldname", "arialabel":
		return FieldName
	case "type", "kind":
		return FieldType
	case "text", "input", "keys", "typed":
		return FieldText
	case "columns", "cols", "columnnames", "fields", "headers", "schema", "metadata",
		"meta", "columnmetadata", "resultsetmetadata", "rowtype", "manifest":
		return ColumnNames
	case "rows", "data", "records", "results", "result", "datarows", "dataarray", "f", "stringdata":
		return Rows
	case "query", "sql", "statement":
		return Statement
	case "params", "parameters", "args", "bindings", "binds":
		return Parameters
	case "sensitivevalues", "aftersensitive", "beforesensitive", "sensitiveattributes":
		return SensitivePaths
	}
	if secretFlags.has(form) {
		return SecretFlag
	}
	return NoRole
}
