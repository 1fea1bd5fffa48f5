package findings

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

var (
	idName = regexp.MustCompile(`^(?i:id|uuid)$|(?:[_-](?i:id)|[a-z](?:Id|ID))$`)
	// codeValue is such as "ORD-48213", whatever its argument is called.
	codeValue = regexp.MustCompile(`^"[A-Za-z#]+[-_]?\d[\w-]*"$`)
	pageName  = regexp.MustCompile(`(?i)^(?:page(?:_?number)?|offset|skip)$`)
	idRun     = regexp.MustCompile(`[[:alnum:]]*\d[[:alnum:]]*`)
	nonDigit  = regexp.MustCompile(`\D`)
)

// ChangesSubject reports whether a change to an argument makes a call one about something else: it puts one ID in the
// place of another of the same form. A retry mends the form, as from 48213 to "ORD-48213". Going on to a later page is no
// retry either. The values are JSON.
func ChangesSubject(name string, before, after []byte) bool {
	if !rawjson.Present(before) || !rawjson.Present(after) {
		return false
	}
	if pageName.MatchString(name) {
		from, _ := strconv.Atoi(string(before))
		to, _ := strconv.Atoi(string(after))
		return from > 0 && to > from
	}
	if !idName.MatchString(name) && !codeValue.Match(before) {
		return false
	}
	form := func(value []byte) string { return idRun.ReplaceAllLiteralString(string(value), "0") }
	number := func(value []byte) string {
		return strings.TrimLeft(nonDigit.ReplaceAllLiteralString(string(value), ""), "0")
	}
	return form(before) == form(after) && number(before) != number(after)
}
