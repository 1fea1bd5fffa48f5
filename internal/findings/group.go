package findings

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

const (
	// maxGroupLength leaves room for an argument's name, which some validators put last.
	maxGroupLength = 400
	// maxGroupedLength bounds the work on a long message, whose start tells its group.
	maxGroupedLength = 1500
	// maxJSONStarts bounds the brackets of a message that are tried as the start of JSON.
	maxJSONStarts = 4
)

// ErrorGroup returns the cause in an error's message, so that failures of one kind are equal. Status codes and the names
// of arguments stay. <n>, <id>, <path> and <value> stand for the particulars, among them the values of the call's
// arguments, which are JSON or nil.
func ErrorGroup(message string, arguments []byte) string {
	call := readArguments(arguments)
	message = withoutStack(strings.TrimSpace(strings.ReplaceAll(message, "\r\n", "\n")))
	message = plainJSON(message, call)
	message = cmp.Or(withoutSDKWords(message), message)
	// A message that only repeats an argument would be left with nothing to say.
	if marked := call.markValues(message); marked != valueMark {
		message = marked
	}
	message = call.mask(runes.Cut(message, maxGroupedLength))

	// A list whose items are wrong in one way has one cause, however many they are.
	var lines []string
	for line := range strings.Lines(message) {
		if line = strings.Join(strings.Fields(line), " "); line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return runes.Cut(strings.Join(lines, " "), maxGroupLength)
}

var firstFrame = regexp.MustCompile(`\n(?:    |\t)at |\n+goroutine \d+ \[`)

// withoutStack finds the cause on the last line of a Python traceback, and before the frames of other stack traces.
func withoutStack(message string) string {
	if strings.HasPrefix(message, "Traceback (") {
		return message[strings.LastIndexByte(message, '\n')+1:]
	}
	if frame := firstFrame.FindStringIndex(message); frame != nil {
		return message[:frame[0]]
	}
	return message
}

var (
	// sdkPrefixes stand before the messages of the TypeScript, Python and Go SDKs, and would push the cause out of sight.
	sdkPrefixes = regexp.MustCompile(`^(?:(?:MCP error -?\d+:|Error (?:executing|calling) tool \S+:|Input validation error:|` +
		`Invalid arguments for tool \S+:|\d+ validation errors? for (?:call\[\S+\]|\S+Arguments)|validating (?:"arguments"|root):)\s*)+`)
	// pydanticIssue is a path, and on the next line what is wrong there, with the input and the address of a help page.
	pydanticIssue = regexp.MustCompile(`(?m)^(\S.*)\n  (.*?) \[type=\w+(?:, input_value=.*)?\](?:\n +For further information visit .*)?`)
	// schemaPath is how the Go SDK names an argument, after each of the schemas around it.
	schemaPath = regexp.MustCompile(`(?:validating /\S*: )*validating /properties/(\S+): `)
	// echoedContainer is an object or a list that Python's jsonschema quotes before what is wrong with it.
	echoedContainer = regexp.MustCompile(`^[\[{].*[\]}]( (?:is|has|does|should) )`)
)

func withoutSDKWords(message string) string {
	message = sdkPrefixes.ReplaceAllLiteralString(message, "")
	message = pydanticIssue.ReplaceAllString(message, "$1: $2.")
	message = schemaPath.ReplaceAllStringFunc(message, func(found string) string {
		path := schemaPath.FindStringSubmatch(found)[1]
		return strings.NewReplacer("/properties/", ".", "/", ".").Replace(path) + ": "
	})
	return echoedContainer.ReplaceAllString(message, valueMark+"$1")
}

// plainJSON replaces an error's JSON within a message by what it says.
func plainJSON(message string, call *arguments) string {
	for at, tries := 0, 0; tries < maxJSONStarts; at, tries = at+1, tries+1 {
		next := strings.IndexAny(message[at:], "{[")
		if next < 0 {
			break
		}
		at += next
		decoder := rawjson.NewDecoder([]byte(message[at:]))
		value, err := decoder.Next()
		said := ""
		if err == nil && !call.quotes(string(value)) {
			object, _ := rawjson.ParseObject(value)
			said = cmp.Or(issuesIn(value), messageIn(object))
		}
		if said != "" {
			return message[:at] + said + message[at+len(value):]
		}
	}
	return message
}

// issuesIn returns a line for each item of a validator's list, such as zod's, Ajv's or FastAPI's.
func issuesIn(list []byte) string {
	var lines []string
	for _, issue := range rawjson.Objects(list) {
		line := cmp.Or(issue.String("message"), issue.String("msg"), issue.String("detail"))
		if line == "" {
			return ""
		}
		if path := pathOf(issue); path != "" {
			line = path + ": " + line
		}
		lines = append(lines, line)
	}
	if len(lines) < 2 {
		return strings.Join(lines, "")
	}
	return strings.Join(lines, ".\n") + "."
}

func pathOf(issue rawjson.Object) string {
	var steps []string
	for _, name := range []string{"path", "loc"} {
		items, _ := rawjson.ParseArray(issue.Get(name))
		for _, item := range items {
			steps = append(steps, cmp.Or(rawjson.String(item), string(item)))
		}
	}
	pointer := strings.ReplaceAll(strings.TrimPrefix(issue.String("instancePath"), "/"), "/", ".")
	return cmp.Or(strings.Join(steps, "."), pointer, issue.String("field"))
}

// lackedTool matches the messages with which servers answer a call of a tool that they lack. The tool may be named
// before or after the words that say so.
var lackedTool = regexp.MustCompile(`(?i)(?:^|[:.] )(?:(?:the )?tool:? (\S+ )?(?:is |was )?` +
	`(?:not found|does not exist|doesn't exist|not registered)|(?:unknown|no such|unrecognized) tool(?: name)?|` +
	`no tool (?:named|called|found))\b(?::? (\S+)$)?`)

// NamesMissingTool reports whether a call's error, or its group, says that the server lacks the tool that was called.
// "Build tool gradle not found" is about some other tool.
func NamesMissingTool(message, tool string) bool {
	found := lackedTool.FindStringSubmatch(message)
	if found == nil {
		return false
	}
	named := strings.Trim(cmp.Or(found[1], found[2]), " .,'\"`")
	return named == "" || named == tool || strings.HasPrefix(named, "<")
}
