// Package scan finds secrets and personal data in text, and knows which keys name a secret.
// Its time is linear in the length of the text.
//
// One table in detectors.go says at which bytes each detector is called, and a text without such a byte costs one pass.
// The filters of anchors.go follow from that table, and a test compares them with asking it at every byte.
// Most formats put a [Label] beside or above a value: label.go judges the name, and a file for each format finds the value.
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
