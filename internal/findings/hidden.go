package findings

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// UnknownError is the message of a failure that gives none.
const UnknownError = "Unknown error"

// patternBytes is how much of a result's text an author's pattern sees, and formBytes how much our own do.
const patternBytes, formBytes = 1024, 160

// CompilePattern compiles an author's pattern for the results that are failures.
func CompilePattern(pattern string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	if err == nil && compiled.MatchString("") && compiled.MatchString("Done") {
		return nil, errors.New("it matches every result")
	}
	return compiled, err
}

// HiddenFailure returns the message of a result that is plainly an error, or whose start matches one of the author's
// patterns. For any other it returns "".
func (r Result) HiddenFailure(patterns ...*regexp.Regexp) string {
	if isTrue(r.object, "isError", "is_error") {
		return cmp.Or(r.Text(), UnknownError)
	}
	for _, text := range r.texts {
		if announcesFailure(text) {
			return text
		}
	}
	for _, data := range r.data {
		if message := failureIn(data); message != "" {
			return message
		}
	}
	matches := func(text string) bool {
		start := text[:min(len(text), patternBytes)]
		return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(start) })
	}
	for _, text := range r.texts {
		if matches(text) {
			return cmp.Or(text, UnknownError)
		}
	}
	if raw := r.structured.Raw; len(patterns) > 0 && matches(string(raw)) {
		return string(raw)
	}
	return ""
}

var (
	// failureStart is how a text of any length says that the call failed.
	failureStart = regexp.MustCompile(`^(?:Error(?:\*\*|\])?:|Error executing tool|Failed to |Traceback \(most recent call last\)|` +
		`Error (?:while |when )?[a-z]+ing\b[^\n]*:|MCP error -\d|(?:(?:Sorry|Oops|Unfortunately)[,!.]? )?` +
		`(?i:something went wrong(?:[:.!]|$| while| when)|an? (?:unexpected |internal |unknown )?error (?:has )?occurred))`)
	// failureLine says so only if it is all there is. With more lines, it is as likely to be a log or a compiler's output.
	failureLine = regexp.MustCompile(`^(?:(?:ERROR|error)[:\]]|Error(?: \d{3}\b| \(| - | (?:while |when )?[a-z]+ing\b| during )|` +
		`\w+(?:Error|Exception): |(?:Permission|Access) denied\b|(?:Request|Authentication|Operation) failed\b|` +
		`(?:API|HTTP|Database|Network|Connection|Validation|Authentication|Internal|Internal [Ss]erver|Server|Unexpected) [Ee]rror(?::| \d|$)|` +
		`(?:Unable to|Could not|Couldn't) (?:connect|reach|fetch|load|open|read|write|parse|retrieve|create|update|delete|send)\b)`)
	// errorTopic begins a text that is about errors, unless what was being handled follows.
	errorTopic = regexp.MustCompile(`^Error (?:handling|reporting|tracking|logging|monitoring|correcting|messaging|budgeting)` +
		`( (?:the|your|this|request|tool|message)\b)?`)
)

func announcesFailure(text string) bool {
	// A cross, a warning sign or bold type may come first.
	start := strings.TrimLeftFunc(text[:min(len(text), formBytes)], func(r rune) bool {
		return r == '*' || r == '[' || r == ' ' || r > unicode.MaxASCII && unicode.In(r, unicode.So, unicode.Mn, unicode.Cf)
	})
	if topic := errorTopic.FindStringSubmatch(start); topic != nil && topic[1] == "" {
		return false
	}
	return failureStart.MatchString(start) || failureLine.MatchString(start) && !strings.Contains(text, "\n")
}

// failureIn returns the message of an object that reports a failure, or "".
func failureIn(data rawjson.Object) string {
	status := strings.ToLower(data.String("status"))
	var sign string
	switch {
	case rawjson.Kind(data.Get("success")) == 'f':
		sign = "success is false"
	case rawjson.Kind(data.Get("ok")) == 'f':
		sign = "ok is false"
	case status == "error":
		sign = "status is error"
	case isTrue(data, "success", "ok") || status == "ok" || status == "success":
		return ""
	case isTrue(data, "error", "isError", "is_error"):
		sign = "error is true"
	case data.String("object") == "error":
		sign = "object is error"
	case describesError(data):
		sign = string(rawjson.Minimal(data.Get("error")))
	case hasNoData(data) && (issuesIn(data.Get("errors")) != "" || failingStatus(data) != "" && messageIn(data) != ""):
	default:
		return ""
	}
	if code := failingStatus(data); code != "" {
		sign = "status " + code
	}
	return cmp.Or(messageIn(data), sign)
}

func isTrue(data rawjson.Object, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return rawjson.Kind(data.Get(name)) == 't' })
}

// noError are the values with which a member says that all is well.
var noError = []string{"", "none", "null", "false", "ok", "success", "no error", "0", "200", "{}", "[]"}

func saysNoError(value []byte) bool {
	if rawjson.Kind(value) == '"' {
		value = []byte(rawjson.String(value))
	}
	return slices.Contains(noError, strings.ToLower(strings.TrimSpace(string(value))))
}

// describesError reports whether the member "error" has one. Some APIs always send it, with a code such as "ok".
func describesError(data rawjson.Object) bool {
	if problem := data.Get("error"); rawjson.Kind(problem) == '"' {
		return !saysNoError(problem)
	}
	problem := data.Object("error")
	if code := problem.Get("code"); rawjson.Present(code) && saysNoError(code) {
		return strings.ToLower(rawjson.String(code)) != "ok" && !saysNoError(problem.Get("message"))
	}
	return slices.ContainsFunc(problem.Members, func(m rawjson.Member) bool { return !saysNoError(m.Value) })
}

// hasNoData tells an error's object from a record, or from the report of a tool that fetches or checks something.
func hasNoData(data rawjson.Object) bool {
	errorMembers := []string{
		"errors", "status", "statusCode", "status_code", "code", "message", "detail", "details", "title", "type",
		"instance", "request_id", "requestId", "documentation_url", "extensions",
	}
	return !slices.ContainsFunc(data.Members, func(m rawjson.Member) bool {
		return rawjson.Present(m.Value) && !slices.Contains(errorMembers, string(m.Name))
	})
}

var failingStatusCode = regexp.MustCompile(`^"?([45]\d\d)"?$`)

func failingStatus(data rawjson.Object) string {
	for _, name := range []string{"status", "statusCode", "status_code", "code"} {
		if found := failingStatusCode.FindSubmatch(data.Get(name)); found != nil {
			return string(found[1])
		}
	}
	return ""
}

// messageIn returns the sentence in an object that describes an error, or "".
func messageIn(data rawjson.Object) string {
	name, sentence := strings.TrimSpace(data.String("error")), strings.TrimSpace(data.String("message"))
	if saysNoError(data.Get("error")) {
		name = ""
	}
	// In {"error":"Bad Request","message":"town is required"}, either may be the one that tells causes apart.
	if name != "" && sentence != "" && name != sentence {
		return name + ": " + sentence
	}
	return strings.TrimSpace(cmp.Or(name, data.Object("error").String("message"), sentence, data.String("reason"), data.String("detail"),
		issuesIn(data.Get("errors")), issuesIn(data.Get("issues")), issuesIn(data.Get("detail"))))
}
