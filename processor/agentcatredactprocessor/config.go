package agentcatredactprocessor

import (
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/redact/settings"
)

// Config is the configuration of the agentcat_redact processor. It has a field for each key of the README:
// Session, Rules, SensitiveKeys, Detectors, Patterns, AllowedValues, HashKey, HashIdentity and Limits.
type Config keys

type keys = settings.KeysOf[configopaque.String, SessionConfig, RuleConfig, SensitiveKeysConfig, LimitsConfig, Patterns]

type (
	// SessionConfig says how an event without a session gets one: FromAttributes.
	SessionConfig settings.Session
	// RuleConfig is one rule: Tools and When choose the events, and Drop, Remove and Mask say what happens to them.
	RuleConfig settings.Rule
	// SensitiveKeysConfig tunes which keys have their value masked: Add and Allow.
	SensitiveKeysConfig settings.SensitiveKeys
	// LimitsConfig bounds an event: MaxStringSize, MaxEventSize, MaxDepth and MaxItems.
	LimitsConfig settings.Limits
	// Patterns are regular expressions in Go's syntax.
	Patterns []string
)

// UnmarshalText takes one expression given without a list, which would otherwise be split at its commas.
func (p *Patterns) UnmarshalText(text []byte) error {
	return (*settings.Patterns)(p).UnmarshalText(text)
}

// Validate reports every setting that cannot work.
func (c *Config) Validate() error {
	_, _, err := c.compile(component.TelemetrySettings{Logger: zap.NewNop()})
	return err
}
