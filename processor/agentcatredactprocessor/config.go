package agentcatredactprocessor

import (
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/redact/settings"
)

// Config is the configuration of the agentcat_redact processor. It has a field for each key of the README:
// Session, Rules, SensitiveKeys, Detectors, Patterns, AllowedValues, HashKey, HashIdentity and Limits.
type Config settings.Keys[configopaque.String]

type (
	// SessionConfig says how an event without a session gets one: FromAttributes.
	SessionConfig = settings.SessionConfig
	// RuleConfig is one rule: Tools and When choose the events, and Drop, Remove and Mask say what happens to them.
	RuleConfig = settings.RuleConfig
	// SensitiveKeysConfig tunes which keys have their value masked: Add and Allow.
	SensitiveKeysConfig = settings.SensitiveKeysConfig
	// LimitsConfig bounds an event: MaxStringSize, MaxEventSize, MaxDepth and MaxItems.
	LimitsConfig = settings.LimitsConfig
	// Patterns are regular expressions in Go's syntax.
	Patterns = settings.Patterns
)

// Validate reports every setting that cannot work.
func (c *Config) Validate() error {
	_, _, err := c.compile(component.TelemetrySettings{Logger: zap.NewNop()})
	return err
}
