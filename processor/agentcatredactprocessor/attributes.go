package agentcatredactprocessor

import (
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/payload"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/scan"
)

// attributeSet returns what to look for in an attribute. Analytics group by names, so those lose only secrets.
func attributeSet(key string) scan.Set {
	switch key {
	case eventlog.AttrToolName, eventlog.AttrPromptName, eventlog.AttrServiceName, eventlog.AttrServiceVersion:
		return scan.SecretsOnly
	}
	return scan.All
}

// redactResource covers the attributes that repeat the server's name and version. The others are the operator's own.
func (p pass) redactResource(resource pcommon.Resource) error {
	for _, key := range []string{eventlog.AttrServiceName, eventlog.AttrServiceVersion} {
		if value, ok := resource.Attributes().Get(key); ok && value.Type() == pcommon.ValueTypeStr {
			value.SetStr(p.shortText(value.Str(), key, attributeSet(key), maxName))
		}
	}
	return nil
}

// redactAttributes covers the attributes that are no part of an event, less those that skip names.
func (p pass) redactAttributes(attrs pcommon.Map, skip func(key string) bool) (err error) {
	attrs.RemoveIf(func(key string, value pcommon.Value) bool {
		if err != nil || skip != nil && skip(key) {
			return false
		}
		// An attribute cannot be renamed in place.
		if p.text(key, "*", scan.All) != key {
			return true
		}
		if kind := value.Type(); kind != pcommon.ValueTypeBool && kind != pcommon.ValueTypeEmpty && p.Sensitive(key) {
			value.SetStr(p.Mask(value.AsString(), scan.Key, key))
		} else {
			err = p.redactValue(key, value)
		}
		return false
	})
	return err
}

func (p pass) redactValue(key string, value pcommon.Value) error {
	switch value.Type() {
	case pcommon.ValueTypeStr:
		text, set := value.Str(), attributeSet(key)
		if set == scan.All {
			var err error
			if text, err = p.hookText(text); err != nil {
				return err
			}
		}
		value.SetStr(p.shortText(text, key, set, p.limits.String))
	case pcommon.ValueTypeInt:
		if digits := strconv.FormatInt(value.Int(), 10); p.scanner.IsCard([]byte(digits), scan.All) {
			value.SetStr(p.Mask(digits, scan.PaymentCard, key))
		}
	case pcommon.ValueTypeBytes:
		p.Add(key, scan.Binary)
		value.SetStr(scan.BinaryNotice)
	case pcommon.ValueTypeMap:
		return p.redactAttributes(value.Map(), nil)
	case pcommon.ValueTypeSlice:
		for _, item := range value.Slice().All() {
			if err := p.redactValue(key, item); err != nil {
				return err
			}
		}
	}
	return nil
}

// shortText masks text and cuts it to limit characters, until neither changes it.
func (p pass) shortText(text, path string, set scan.Set, limit int) string {
	for range maxRounds {
		masked := p.text(text, path, set)
		if text = payload.CutText(masked, limit); text == masked {
			return text
		}
	}
	return p.Mask(text, scan.Pattern, path)
}
