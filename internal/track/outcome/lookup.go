package outcome

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
)

// value returns the first value as JSON, or nil. A blank string is no value.
func (o *Outcome) value(sources options.Sources) []byte {
	for _, s := range sources {
		if v := o.lookup(s); rawjson.Present(v) && (rawjson.Kind(v) != '"' || strings.TrimSpace(rawjson.String(v)) != "") {
			return v
		}
	}
	return nil
}

func (o *Outcome) text(sources options.Sources) string {
	return rawjson.Text(o.value(sources))
}

// object returns the values that were found as an object, or nil if there are none.
func (o *Outcome) object(members map[string]options.Sources) []byte {
	if len(members) == 0 {
		return nil
	}
	var object rawjson.Builder
	for _, name := range slices.Sorted(maps.Keys(members)) {
		object.Raw(name, o.value(members[name]))
	}
	return object.BytesOrNil()
}

func (o *Outcome) lookup(s options.Source) []byte {
	switch kind, name := options.Parts(s); kind {
	case options.SourceValue:
		return rawjson.Quote(name)
	case options.SourceHeader:
		return rawjson.Quote(o.Header.Get(name))
	case options.SourceMeta:
		return o.Meta.Get(name)
	case options.SourceArgument:
		return atPath(o.Arguments.Raw, name)
	case options.SourceAuth:
		if o.Auth != nil {
			return o.Auth(name)
		}
	case options.SourceJWT:
		// We do not verify the token. That the server accepted it is the only reason to believe it.
		if o.Accepted {
			return atPath(callers.Claims(o.Header.Get("Authorization")), name)
		}
	}
	return nil
}

// atPath follows a dotted path of names and indexes. A name that itself has dots, such as a URL, is found too.
func atPath(value []byte, path string) []byte {
	object, _ := rawjson.ParseObject(value)
	if whole := object.Get(path); whole != nil {
		return whole
	}
	step, deeper, more := strings.Cut(path, ".")
	next := object.Get(step)
	items, _ := rawjson.ParseArray(value)
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
		next = items[i]
	}
	if next == nil || !more {
		return next
	}
	return atPath(next, deeper)
}
