package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/redact/payload"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// Compile returns a redactor's options and a rule for each of c.Rules, or every setting that cannot work.
// A rule's When and Drop are left to the caller.
func (c *KeysOf[_, _, _, _, _, _]) Compile() (redact.Options, []*redact.Rule, error) {
	scanOptions, scanErr := c.scanOptions()
	limits := Limits(c.Limits)
	errs := []error{scanErr, validateLimits(limits)}
	rules := make([]*redact.Rule, len(c.Rules))
	for i, rule := range c.Rules {
		var err error
		if rules[i], err = compileRule(Rule(rule)); err != nil {
			errs = append(errs, fmt.Errorf("rules::%d%w", i, err))
		}
	}
	if c.HashIdentity && c.HashKey == "" {
		errs = append(errs, errors.New("hash_identity needs hash_key: set it to a long random secret, the same on every collector"))
	}
	if i := slices.Index(Session(c.Session).FromAttributes, ""); i >= 0 {
		errs = append(errs, fmt.Errorf("session::from_attributes::%d is empty: name an attribute, or remove the entry", i))
	}
	return redact.Options{
		Scan:         scanOptions,
		HashIdentity: c.HashIdentity,
		Limits:       payload.Limits{String: limits.MaxStringSize, Depth: limits.MaxDepth, Items: limits.MaxItems},
		MaxEventSize: limits.MaxEventSize,
	}, rules, errors.Join(errs...)
}

// compileRule's errors go on from the key of the rule.
func compileRule(c Rule) (*redact.Rule, error) {
	switch edits := len(c.Remove)+len(c.Mask) > 0; {
	case !c.Drop && !edits:
		return nil, errors.New(" does nothing: give it drop, remove or mask")
	case c.Drop && edits:
		return nil, errors.New(" both drops the event and edits it: keep either drop, or remove and mask")
	case c.Drop && len(c.Tools) == 0 && c.When == "":
		return nil, errors.New(" would drop every event: give it tools or when")
	case slices.Contains(c.Tools, ""):
		return nil, errors.New("::tools has an empty name: name a tool, or remove the entry")
	}
	rule, err := redact.NewRule(c.Tools, c.Remove, c.Mask)
	if err != nil {
		return nil, fmt.Errorf("::%w", err)
	}
	return rule, nil
}

func validateLimits(l Limits) error {
	var errs []error
	for _, limit := range []struct {
		key          string
		value, least int
	}{
		{"max_string_size", l.MaxStringSize, payload.MinString},
		{"max_event_size", l.MaxEventSize, 1024},
		{"max_depth", l.MaxDepth, 1},
		{"max_items", l.MaxItems, 1},
	} {
		if limit.value < limit.least {
			errs = append(errs, fmt.Errorf("limits::%s is %d: set it to %d or more", limit.key, limit.value, limit.least))
		}
	}
	return errors.Join(errs...)
}

func (c *KeysOf[_, _, _, _, _, _]) scanOptions() (scan.Options, error) {
	keys := SensitiveKeys(c.SensitiveKeys)
	detectors, detectorsErr := parseDetectors(c.Detectors)
	patterns, patternsErr := Patterns(c.Patterns).compile("patterns")
	allowed, allowedErr := Patterns(c.AllowedValues).compile("allowed_values")
	err := errors.Join(detectorsErr, patternsErr, allowedErr,
		validateKeys("sensitive_keys::add", keys.Add), validateKeys("sensitive_keys::allow", keys.Allow))
	return scan.Options{
		Detectors: detectors,
		Patterns:  patterns,
		Allowed:   allowed,
		AddKeys:   keys.Add,
		AllowKeys: keys.Allow,
		HashKey:   []byte(c.HashKey),
	}, err
}

func parseDetectors(names []string) ([]scan.Kind, error) {
	kinds := make([]scan.Kind, len(names))
	for i, name := range names {
		if !slices.Contains(scan.DetectorNames(), name) {
			return nil, fmt.Errorf("detectors::%d: there is no detector %q: choose from %s, or use patterns",
				i, name, strings.Join(scan.DetectorNames(), ", "))
		}
		kinds[i], _ = scan.ParseKind(name)
	}
	return kinds, nil
}

func (p Patterns) compile(key string) ([]*scan.Expression, error) {
	expressions := make([]*scan.Expression, len(p))
	for i, source := range p {
		if source == "" {
			return nil, fmt.Errorf("%s::%d is empty: write a regular expression, or remove the entry", key, i)
		}
		var err error
		if expressions[i], err = scan.Compile(source); err != nil {
			return nil, fmt.Errorf("%s::%d: %w: write it in RE2 syntax, which has no lookaround or backreferences, and in single quotes",
				key, i, err)
		}
	}
	return expressions, nil
}

func validateKeys(key string, names []string) error {
	for i, name := range names {
		if scan.Canonical(name, false) == "" || strings.ContainsFunc(name, func(r rune) bool { return r == '*' || r > '~' }) {
			return fmt.Errorf("%s::%d: %q cannot be compared: write a name of ASCII letters, without wildcards, or mask the key with a rule",
				key, i, name)
		}
	}
	return nil
}
