package check

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var (
	shortOffset = regexp.MustCompile(`(:\d\d(?:\.\d+)?[+-]\d\d)(\d\d)?$`)
	plainURI    = regexp.MustCompile(`^[\w\-.~:/?#\[\]@!$&'()*+,;=%]*$`)
	errFormat   = errors.New("not of this format")
)

// formats are those that ajv, the validator of most servers and clients, reads otherwise than ours.
var formats = sync.OnceValue(func() []*jsonschema.Format {
	// It takes a space for the T, and an offset such as +01 or +0100.
	withOffset := func(text string) (string, bool) {
		if m := shortOffset.FindStringSubmatch(text); m != nil {
			text = strings.TrimSuffix(text, m[0]) + m[1] + ":" + (m[2] + "00")[:2]
		}
		return strings.Replace(text, " ", "T", 1), true
	}
	return []*jsonschema.Format{
		adjust("date-time", withOffset),
		adjust("time", withOffset),
		adjust("uri", func(text string) (string, bool) { return text, plainURI.MatchString(text) }),
		adjust("email", func(text string) (string, bool) {
			return text, strings.LastIndex(text, ".") > strings.LastIndex(text, "@")
		}),
	}
})

// adjust returns a standard format with a step before it, which rewrites a text or refuses it.
func adjust(name string, before func(string) (string, bool)) *jsonschema.Format {
	c := jsonschema.NewCompiler()
	c.AssertFormat()
	_ = c.AddResource(schemaURL, map[string]any{"format": name}) // the address is valid, and new
	standard := c.MustCompile(schemaURL).Format
	return &jsonschema.Format{Name: name, Validate: func(value any) error {
		text, isText := value.(string)
		if !isText {
			return nil
		}
		text, ok := before(text)
		if !ok {
			return errFormat
		}
		return standard.Validate(text)
	}}
}
