// Package scan finds secrets and personal data in text, and knows which keys name a secret.
// Its time is linear in the length of the text.
//
// One table in detectors.go says at which bytes each detector is called, and a text without such a byte costs one pass.
// The filters of anchors.go follow from that table, and a test compares them with asking it at every byte.
// Tokens that can be told by their form are rows of tokentable.go.
// Most formats put a [Label] beside or above a value: label.go judges the name, and a file for each format finds the value.
//
// Each shortcut stays for its share of the whole collector's CPU, measured through the gateway with it switched on and off in turn:
//
//	the filter of anchors.go      42% on 30 KB of source code
//	the tables of wordsearch.go   42% on the same
//	timestampEnd                  19% on 70 KB of JSON rows
//	the literals of an Expression 72% on 4 KB of JSON rows, with 8 patterns
//	the anchors of patterns       18% on the same
package scan

import "slices"

// Kind is the reason for a mask.
type Kind uint8

// The detectors come first.
const (
	Secrets Kind = iota
	Email
	PaymentCard
	IBAN
	USSSN
	Phone
	IPAddress
	Pattern
	Key
	Rule
	Identity
	Binary
	// Kinds is the number of kinds.
	Kinds
)

var kindNames = [Kinds]string{
	"secrets", "email", "payment_card", "iban", "us_ssn", "phone", "ip_address", "pattern", "key", "rule", "identity", "binary",
}

func (k Kind) String() string { return kindNames[k] }

// ParseKind returns the kind with that name.
func ParseKind(name string) (Kind, bool) {
	i := slices.Index(kindNames[:], name)
	return Kind(max(i, 0)), i >= 0
}

// DetectorNames lists the kinds that a user can switch on.
func DetectorNames() []string { return slices.Clone(kindNames[:Pattern]) }

// Credential says which secret a mask hides, so that a user knows what to rotate. The zero value is none in particular.
type Credential uint16

// Where two overlap, the later one says more. The rows of tokentable.go follow.
const (
	unnamed Credential = iota
	anyPassword
	httpCredentials
	passwordInURL
	databasePassword
	jsonWebToken
	privateKey
	firstVendor
)

var credentialNames = [firstVendor]string{
	"", "password", "HTTP credentials", "password in a URL", "database password", "JWT", "private key",
}

func (c Credential) String() string {
	if c >= firstVendor {
		return tokenTable[c-firstVendor].name
	}
	return credentialNames[c]
}

// IsCredential reports whether a Credential has that name.
func IsCredential(name string) bool {
	return slices.Contains(credentialNames[1:], name) || slices.ContainsFunc(tokenTable, func(r tokenRow) bool { return r.name == name })
}

// Set is a set of kinds. One more bit says how the text was reached.
type Set uint64

// inBase64 is set for a text that was decoded from base64, and is not decoded again.
const inBase64 Set = 1 << Kinds

// The sets that a text is scanned for. A Scanner leaves out the detectors that it was not given.
const (
	All         Set = 1<<Kinds - 1
	SecretsOnly Set = 1 << Secrets
)

// Has reports whether k is in the set.
func (s Set) Has(k Kind) bool { return s&(1<<k) != 0 }
