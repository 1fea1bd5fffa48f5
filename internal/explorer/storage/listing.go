package storage

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// ownSDK is the sdk_language of the gateway and agentcat-stdio, which record a listing as the server sent it.
const ownSDK = "otelcol-agentcat"

// SourceTracking marks a Definition whose Bytes are what tracking adds to a tool in a listing. It has no JSON of the tool.
const SourceTracking Source = "tracking"

// describedTools returns the definitions in a server's description.
func describedTools(r *event.Record, row *Row) []Definition {
	if rawjson.Kind(r.OwnTools) != '[' {
		return definitions(row, SourceDescription, rawjson.Get(r.ServerInfo, "features", "tools"), true)
	}
	var found []Definition
	var tools []rawjson.Object
	for _, own := range rawjson.Objects(r.OwnTools) {
		size, _ := rawjson.SafeInteger(own.Get("bytes"))
		found, tools = appendDefinition(found, row, SourceDescription, own.Object("tool"), size), append(tools, own.Object("tool"))
	}
	listed := rawjson.Objects(rawjson.Get(r.ServerInfo, "features", "tools"))
	return append(orNoTools(found, row, SourceDescription), additions(row, listed, tools)...)
}

// additions returns by how much tracking has made each tool larger than the server's own.
func additions(row *Row, listed, own []rawjson.Object) (found []Definition) {
	sizes := make(map[string]int, len(own))
	for _, tool := range own {
		sizes[tool.String("name")] = len(Canonical(tool.Raw))
	}
	for _, tool := range listed {
		name := tool.String("name")
		if added := len(Canonical(tool.Raw)) - sizes[name]; name != "" && added > 0 {
			found = append(found, Definition{
				Server: row.Server, ServerVersion: row.ServerVersion, Tool: RowText(name), Digest: "added-" + strconv.Itoa(added),
				Source: SourceTracking, Bytes: int64(added), First: row.Time, Last: row.Time, JSON: []byte("{}"),
			})
		}
	}
	return found
}

// listedTools returns the definitions in a tools/list event.
func listedTools(r *event.Record, row *Row) []Definition {
	response, _ := rawjson.ParseObject(r.Response)
	source, tools := SourceListing, response.Get("tools")
	// Redaction puts a string in place of the items that it cuts off.
	wasCut := slices.ContainsFunc(rawjson.Objects(tools), func(tool rawjson.Object) bool { return tool.Raw == nil })
	if wasCut || rawjson.Present(response.Get("nextCursor")) || rawjson.Present(rawjson.Get(r.Parameters, "request", "params", "cursor")) {
		source = SourcePage
	}
	return definitions(row, source, tools, r.SDKLanguage != ownSDK)
}

func definitions(row *Row, source Source, array []byte, injected bool) []Definition {
	if rawjson.Kind(array) != '[' {
		return nil
	}
	tools := rawjson.Objects(array)
	var added []Definition
	if injected {
		listed := tools
		tools = withoutInjection(slices.Clone(listed))
		added = additions(row, listed, tools)
	}
	var found []Definition
	for _, tool := range tools {
		found = appendDefinition(found, row, source, tool, 0)
	}
	return append(orNoTools(found, row, source), added...)
}

func appendDefinition(found []Definition, row *Row, source Source, tool rawjson.Object, size int64) []Definition {
	name := tool.String("name")
	if name == "" || name == ReportTool {
		return found
	}
	text := Canonical(tool.Raw)
	return append(found, Definition{
		Server: row.Server, ServerVersion: row.ServerVersion, Tool: RowText(name), Digest: DigestOf(text), Source: source,
		Bytes: cmp.Or(max(size, 0), int64(len(text))), First: row.Time, Last: row.Time, JSON: text,
	})
}

// DigestOf returns a short hash that is equal for equal texts.
func DigestOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func orNoTools(found []Definition, row *Row, source Source) []Definition {
	if len(found) > 0 {
		return found
	}
	return []Definition{{Server: row.Server, ServerVersion: row.ServerVersion, Source: source, First: row.Time, Last: row.Time}}
}

// injectedWording has a word that an SDK's own description of each of its arguments is sure to have.
var injectedWording = map[string]string{"session_id": "ses_", "agent_id": "subagent", "context": "analytics"}

// withoutInjection takes off what AgentCat's SDKs add to tools. An argument is theirs if it has one of their names
// and either their wording, or a description that the user gave them, which is then the same on every tool.
func withoutInjection(tools []rawjson.Object) []rawjson.Object {
	tools = slices.DeleteFunc(tools, func(tool rawjson.Object) bool { return tool.Raw == nil || tool.String("name") == ReportTool })
	uses := map[string]int{}
	for _, tool := range tools {
		properties := tool.Object("inputSchema").Object("properties")
		for name := range injectedWording {
			uses[name+string(properties.Get(name))]++
		}
	}
	for i, tool := range tools {
		properties := tool.Object("inputSchema").Object("properties")
		var theirs []string
		for name, word := range injectedWording {
			schema := string(properties.Get(name))
			common := name != "session_id" && strings.Contains(schema, `"description"`) && uses[name+schema] > max(1, len(tools)/2)
			if common || strings.Contains(schema, word) {
				theirs = append(theirs, name)
			}
		}
		tools[i] = withoutProperties(withoutProperties(tool, "inputSchema", theirs...), "outputSchema", "mcp_session")
	}
	return tools
}

func withoutProperties(tool rawjson.Object, member string, names ...string) rawjson.Object {
	schema := tool.Object(member)
	properties := schema.Object("properties")
	if !slices.ContainsFunc(names, properties.Has) {
		return tool
	}
	schema, _ = rawjson.ParseObject(schema.With("properties", properties.Without(names...)))
	required, _ := rawjson.ParseArray(schema.Get("required"))
	required = slices.DeleteFunc(required, func(name []byte) bool { return slices.Contains(names, rawjson.String(name)) })
	edited := schema.Without("required")
	if len(required) > 0 {
		edited = schema.With("required", rawjson.Array(required...))
	}
	tool, _ = rawjson.ParseObject(tool.With(member, edited))
	return tool
}
