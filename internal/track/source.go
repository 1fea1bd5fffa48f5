package track

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Kinds of source.
const (
	SourceValue    = "value"
	SourceHeader   = "header"
	SourceMeta     = "meta"
	SourceArgument = "argument"
	SourceAuth     = "auth"
	SourceJWT      = "jwt"
)

// Source is a place to take a value from, written as "kind:name". Sources stand in for track()'s callbacks.
type Source struct{ kind, name string }

// UnmarshalText reads "kind:name".
func (s *Source) UnmarshalText(text []byte) error {
	kind, name, found := strings.Cut(string(text), ":")
	if !found || !slices.Contains([]string{SourceValue, SourceHeader, SourceMeta, SourceArgument, SourceAuth, SourceJWT}, kind) {
		return fmt.Errorf("unknown source %q: start it with header:, meta:, argument:, auth:, jwt:, or value: for a literal", text)
	}
	if name = strings.TrimSpace(name); name == "" && kind != SourceValue {
		return fmt.Errorf("source %q names nothing: add a name after the colon", text)
	}
	*s = Source{kind, name}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (s Source) MarshalText() ([]byte, error) {
	return []byte(s.kind + ":" + s.name), nil
}

// Sources are tried in order, and the first that has a value wins.
type Sources []Source

// UnmarshalText appends one source. It lets a scalar stand for a list without being split at commas.
func (s *Sources) UnmarshalText(text []byte) error {
	var source Source
	if err := source.UnmarshalText(text); err != nil {
		return err
	}
	*s = append(*s, source)
	return nil
}

// value returns the first value as JSON, or nil. A blank string is no value.
func (o *Outcome) value(sources Sources) []byte {
	for _, s := range sources {
		if v := o.lookup(s); rawjson.Present(v) && (rawjson.Kind(v) != '"' || strings.TrimSpace(rawjson.String(v)) != "") {
			return v
		}
	}
	return nil
}

func (o *Outcome) text(sources Sources) string {
	return rawjson.Text(o.value(sources))
}

// object returns the values that were found as an object, or nil if there are none.
func (o *Outcome) object(members map[string]Sources) []byte {
	if len(members) == 0 {
		return nil
	}
	var object rawjson.Builder
	for _, name := range slices.Sorted(maps.Keys(members)) {
		object.Raw(name, o.value(members[name]))
	}
	return object.BytesOrNil()
}

func (o *Outcome) lookup(s Source) []byte {
	switch s.kind {
	case SourceValue:
		return rawjson.Quote(s.name)
	case SourceHeader:
		return rawjson.Quote(o.header.Get(s.name))
	case SourceMeta:
		return o.meta.Get(s.name)
	case SourceArgument:
		return inObject(o.arguments, s.name)
	case SourceAuth:
		if o.auth != nil {
			return o.auth(s.name)
		}
	case SourceJWT:
		// We do not verify the token. That the server accepted it is the only reason to believe it.
		if o.accepted {
			return atPath(claims(o.header.Get("Authorization")), s.name)
		}
	}
	return nil
}

// atPath follows a dotted path of names and indexes. A name that itself has dots, such as a URL, is found too.
func atPath(value []byte, path string) []byte {
	if object, ok := rawjson.ParseObject(value); ok {
		return inObject(object, path)
	}
	step, deeper, more := strings.Cut(path, ".")
	items, _ := rawjson.ParseArray(value)
	switch i, err := strconv.Atoi(step); {
	case err != nil || i < 0 || i >= len(items):
		return nil
	case more:
		return atPath(items[i], deeper)
	default:
		return items[i]
	}
}

// inObject is atPath for an object that is split already.
func inObject(object rawjson.Object, path string) []byte {
	step, deeper, more := strings.Cut(path, ".")
	if whole := object.Get(path); whole != nil || !more {
		return whole
	}
	return atPath(object.Get(step), deeper)
}

// claims returns the payload of a bearer JWT, or nil.
func claims(authorization string) []byte {
	scheme, token, _ := strings.Cut(authorization, " ")
	parts := strings.SplitN(strings.TrimSpace(token), ".", 4)
	if !strings.EqualFold(scheme, "Bearer") || len(parts) != 3 {
		return nil
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	if err != nil {
		return nil
	}
	return payload
}
