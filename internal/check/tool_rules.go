package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	specification = "https://modelcontextprotocol.io/specification/2026-07-28"
	typeScriptSDK = "https://github.com/modelcontextprotocol/typescript-sdk"
	claudeCode    = "https://code.claude.com/docs/en/mcp"
	losesAllTools = "TypeScript SDK clients refuse the whole list of tools"
)

var (
	badNameCharacter = regexp.MustCompile(`[^a-zA-Z0-9_-]`)
	badNameStart     = regexp.MustCompile(`^[0-9-]`)
)

// toolRules are about all of a definition but its schemas.
var toolRules = []*rule{
	{
		name: "member_type", severity: Error, source: typeScriptSDK,
		victim: losesAllTools, mend: "Give it that type, or leave out a member that has no value",
		inTool: mistypedMembers,
	},
	{
		name: "name_characters", severity: Error, source: "https://github.com/microsoft/wassette/issues/56",
		victim: "The Anthropic and OpenAI APIs refuse the whole request", mend: "Use only ASCII letters, digits, _ and -",
		inTool: func(_ *Listing, t *tool) []string {
			character := badNameCharacter.FindString(t.name)
			return when(character != "", "The name has the character %s", quote(character))
		},
	},
	{
		name: "name_length", severity: Error, source: "https://github.com/evoila/meho/issues/2745",
		victim: "OpenAI refuses the request, and claude.ai withholds every tool", mend: "Shorten it to 64",
		inTool: func(_ *Listing, t *tool) []string {
			return when(length(t.name) > 64, "The name has %d characters", length(t.name))
		},
	},
	{
		name: "name_start", severity: Error, source: "https://www.npmjs.com/package/@google/genai",
		victim: "Gemini refuses the request", mend: "Start it with a letter or _",
		inTool: func(_ *Listing, t *tool) []string {
			return when(badNameStart.MatchString(t.name), "The name starts with %.1q", t.name)
		},
	},
	{
		name: "duplicate_name", severity: Error, source: "https://github.com/kesslerio/attio-mcp-server/issues/284",
		victim: "The Anthropic API refuses the whole request", mend: "Rename or remove one",
		inTool: func(l *Listing, t *tool) []string {
			return when(t.name != "" && l.byName[t.name] != t, "Another tool has the same name")
		},
	},
	{
		name: "qualified_name_length", severity: Warning, source: "https://github.com/ComposioHQ/composio/issues/2788",
		victim: "Cursor may hide the tool", mend: "Keep the two under 60",
		inTool: func(l *Listing, t *tool) []string {
			n := length(l.Server) + length(t.name)
			return when(n >= 60 && length(t.name) <= 64, "The names of the server and the tool have %d characters together", n)
		},
	},
	{
		name: "description_cut", severity: Warning, source: claudeCode,
		victim: "Claude Code cuts it at 4,096, and Azure OpenAI has refused over 1,024", mend: "Shorten it, and put what matters first",
		inTool: func(_ *Listing, t *tool) []string {
			n := length(t.String("description"))
			return when(n > 4096, "The description has %d characters", n)
		},
	},
	{
		name: "description_length", severity: Warning, source: "https://github.com/modelcontextprotocol/servers/issues/799",
		victim: "Azure OpenAI has refused over 1,024", mend: "Move detail into the descriptions of the arguments",
		inTool: func(_ *Listing, t *tool) []string {
			n := length(t.String("description"))
			return when(n > 1024 && n <= 4096, "The description has %d characters", n)
		},
	},
	{
		name: "tool_count", severity: Warning, source: "https://github.com/keinsaasforever/better-chatbot/issues/197",
		victim:    "OpenAI's Chat Completions and VS Code take 128 from all servers together, and Gemini 512",
		mend:      "Merge tools, or let users choose a set",
		inListing: func(l *Listing) []string { return when(l.Len() > 128, "The server has %d tools", l.Len()) },
	},
}

// These show only while the server runs.
var (
	noisyOutput = &rule{
		name: "stdout_noise", severity: Warning, source: specification + "/basic/transports/stdio",
		victim: "The specification allows only messages there, and clients report each such line as an error",
		mend:   "Log to standard error",
	}
	badStructuredContent = &rule{
		name: "structured_content", severity: Error, source: typeScriptSDK,
		victim: "TypeScript SDK clients fail the call", mend: "Return what outputSchema describes, or remove outputSchema",
	}
)

// Noise returns the problem of a stdio server that printed a line which is no message, unless line is empty.
func Noise(line string) []Problem {
	return noisyOutput.problems("", when(line != "", "The server printed %s on standard output", quote(line)))
}

func length(s string) int { return utf8.RuneCountInString(s) }

var typeNames = map[jsontext.Kind]string{
	'{': "an object", '[': "an array", '"': "a string", 't': "a boolean", 'f': "a boolean", 'n': "null", 0: "missing",
}

// typeOf names the type of a JSON value, with its article.
func typeOf(raw []byte) string { return cmp.Or(typeNames[rawjson.Kind(raw)], "a number") }

// memberTypes are the optional members whose types a client checks.
var memberTypes = []struct{ path, want string }{
	{"title", "a string"},
	{"description", "a string"},
	{"icons", "an array"},
	{"_meta", "an object"},
	{"execution", "an object"},
	{"annotations", "an object"},
	{"annotations/title", "a string"},
	{"annotations/readOnlyHint", "a boolean"},
	{"annotations/destructiveHint", "a boolean"},
	{"annotations/idempotentHint", "a boolean"},
	{"annotations/openWorldHint", "a boolean"},
	{"inputSchema/properties", "an object"},
	{"inputSchema/required", "an array"},
	{"outputSchema", "an object"},
	{"outputSchema/properties", "an object"},
	{"outputSchema/required", "an array"},
}

func mistypedMembers(l *Listing, t *tool) (places []string) {
	if t.name == "" {
		return when(true, "Item %d of the list has no name, which must be a string", slices.Index(l.tools, t)+1)
	}
	for _, m := range memberTypes {
		value := rawjson.Get(t.Raw, strings.Split(m.path, "/")...)
		places = append(places, when(value != nil && typeOf(value) != m.want, "%s is %s, not %s", m.path, typeOf(value), m.want)...)
	}
	return places
}
