// Package settings defines the keys of redaction once, for the agentcat_redact processor and for the user's redact.yaml.
package settings

import (
	"github.com/otelcol-agentcat/collector/internal/redact"
)

// SessionKeyAttribute holds the value of resolve_session_id, from which a session is derived.
const SessionKeyAttribute = "agentcat.session.key"

// Keys are all settings, as redact.yaml has them.
type Keys = KeysOf[string, Session, Rule, SensitiveKeys, Limits, Patterns]

// KeysOf takes the types of its parts as parameters. The processor's are public types of its own package, and its
// secret is one that the collector does not print. Nothing here may import either.
type KeysOf[Secret ~string, S ~Session, R ~Rule, K ~SensitiveKeys, L ~Limits, P ~[]string] struct {
	Session S `mapstructure:"session"`
	// Rules drop events, or remove and mask parts of them. Every matching rule applies, in order.
	Rules         []R `mapstructure:"rules"`
	SensitiveKeys K   `mapstructure:"sensitive_keys"`
	// Detectors are the kinds of value to look for in text.
	Detectors []string `mapstructure:"detectors"`
	// Patterns match further text to mask.
	Patterns P `mapstructure:"patterns"`
	// AllowedValues match text that only a rule may mask.
	AllowedValues P `mapstructure:"allowed_values"`
	// HashKey, if set, puts a short HMAC of the value into each mask.
	HashKey Secret `mapstructure:"hash_key"`
	// HashIdentity replaces the user's id and name by their HMACs. It needs HashKey.
	HashIdentity bool `mapstructure:"hash_identity"`
	Limits       L    `mapstructure:"limits"`

	_ struct{} // no unkeyed literals, so that fields can be added
}

// Session says how an event without a session gets one.
type Session = struct {
	// FromAttributes are tried in order, on the record and then on its resource.
	FromAttributes []string `mapstructure:"from_attributes"`

	_ struct{}
}

// Rule is one rule. It applies to the events that meet both Tools and When.
type Rule = struct {
	// Tools are names of tools, in which * stands for any text. Empty means every event.
	Tools []string `mapstructure:"tools"`
	// When is an OTTL condition on the log record. Empty means every event.
	When string `mapstructure:"when"`
	Drop bool   `mapstructure:"drop"`
	// Remove and Mask are paths, such as arguments.address or result.rows.*.name.
	Remove []string `mapstructure:"remove"`
	Mask   []string `mapstructure:"mask"`

	_ struct{}
}

// SensitiveKeys tunes which keys have their value masked. Case and separators do not matter.
type SensitiveKeys = struct {
	// Add are words that make a key sensitive.
	Add []string `mapstructure:"add"`
	// Allow are whole keys that are not sensitive.
	Allow []string `mapstructure:"allow"`

	_ struct{}
}

// Limits bounds an event. Sizes are bytes.
type Limits = struct {
	MaxStringSize int `mapstructure:"max_string_size"`
	// MaxEventSize is the size of the JSON that the AgentCat API gets.
	MaxEventSize int `mapstructure:"max_event_size"`
	MaxDepth     int `mapstructure:"max_depth"`
	MaxItems     int `mapstructure:"max_items"`

	_ struct{}
}

// Patterns are regular expressions in Go's syntax.
type Patterns []string

// UnmarshalText takes one expression given without a list, which would otherwise be split at its commas.
func (p *Patterns) UnmarshalText(text []byte) error {
	*p = nil
	if len(text) > 0 {
		*p = Patterns{string(text)}
	}
	return nil
}

// SetDefaults fills empty keys with what holds where none is given.
func (c *KeysOf[_, S, _, _, L, _]) SetDefaults() {
	defaults := redact.DefaultOptions()
	c.Session = S(Session{FromAttributes: []string{SessionKeyAttribute, "gen_ai.conversation.id", "mcp.session.id"}})
	c.Limits = L(Limits{
		MaxStringSize: defaults.Limits.String,
		MaxEventSize:  defaults.MaxEventSize,
		MaxDepth:      defaults.Limits.Depth,
		MaxItems:      defaults.Limits.Items,
	})
	for _, kind := range defaults.Scan.Detectors {
		c.Detectors = append(c.Detectors, kind.String())
	}
}
