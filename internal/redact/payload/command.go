package payload

import (
	"bytes"

	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// command is what the items of an array have said so far, if they are a command's arguments.
type command struct {
	// nextIsSecret is set after "--password" and after the name in ["set", "password", "…"].
	nextIsSecret bool
	// lastIsSecret is set after htpasswd's -b.
	lastIsSecret bool
	// afterSet and afterConfig are set from that verb up to the name of the setting.
	afterSet, afterConfig bool
}

func isOption(value []byte) bool { return value[0] == '"' && value[1] == '-' }

func isSet(value []byte) bool { return string(value) == `"set"` || string(value) == `"SET"` }

func isConfig(value []byte) bool { return string(value) == `"config"` }

// argument takes the item that was just read.
func (r *Redactor) argument(doc *document, s span, c *command) {
	item := doc.at(s)
	switch {
	case isOption(item):
		r.option(doc, s, c)
		return
	case c.nextIsSecret, c.lastIsSecret && !doc.More():
		c.nextIsSecret = false
		r.maskValue(doc, s)
	case (c.afterSet || c.afterConfig) && item[0] == '"':
		c.nextIsSecret = r.scanner.SensitiveSetting(unquote(item), c.afterConfig)
	}
	c.afterSet, c.afterConfig = isSet(item), isConfig(item)
}

// option masks the password in an argument such as mysql's -ppassword, or notes which later argument is one.
func (r *Redactor) option(doc *document, s span, c *command) {
	const maxCommand = 256
	argument := unquote(doc.at(s))
	if len(argument) > 1 && argument[1] != '-' {
		// The program is an earlier item, or an earlier member of the same object.
		before := doc.raw[max(0, s.start-maxCommand):s.start]
		before = before[bytes.LastIndexAny(before, "{}]")+1:]
		c.lastIsSecret = c.lastIsSecret || bytes.IndexByte(argument, 'b') > 0 && bytes.Contains(before, []byte(`htpasswd"`))
		if offset, ok := scan.ShortOption(before, argument); ok {
			if rest := argument[offset:]; len(rest) > 0 && !scan.IsMask(rest) && !r.scanner.Allows(rest) {
				r.replace(s, `"`+string(argument[:offset])+r.scanner.Mask(scan.Key, rest)+`"`, scan.Key)
			}
			c.nextIsSecret = offset == len(argument)
			return
		}
	}
	c.nextIsSecret = r.scanner.SensitiveFlag(argument)
}
