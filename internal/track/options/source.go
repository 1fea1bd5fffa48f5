package options

import (
	"fmt"
	"slices"
	"strings"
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

// Parts returns the kind and the name of a source. It is no method, since Source is public.
func Parts(s Source) (kind, name string) { return s.kind, s.name }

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
