package options

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/track/inject"
)

const (
	// maxToolName and notInToolName are the rules of the models' APIs, which are stricter than MCP's.
	maxToolName = 64
	// maxMissingToolName leaves room for a client that knows the server by a longer name than we do.
	maxMissingToolName = len(inject.MissingToolName) + len("_") + 20
	// minMissingToolName is for a server whose name leaves no room for its own tools either.
	minMissingToolName = 4
)

var notInToolName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// roomAfter returns how long a tool's name may be, where a client gives it to the model as mcp__<server>__<tool>.
func roomAfter(server string) int { return maxToolName - len("mcp__"+server+"__") }

// ToolNameFits reports whether the models' APIs take a tool's name behind the prefix of its server.
func ToolNameFits(server, tool string) bool { return len(tool) <= roomAfter(server) }

// MissingToolName returns a valid missing_tool::name for a server that shares an agent with others, such as
// get_more_tools_orders. It differs for different servers, and fits behind the server's name and behind each of its aliases.
func MissingToolName(server string, aliases ...string) string {
	room := min(maxMissingToolName, roomAfter(server))
	for _, alias := range aliases {
		room = min(room, roomAfter(alias))
	}
	const prefix = inject.MissingToolName + "_"
	if len(prefix+server) <= room && !notInToolName.MatchString(server) {
		return prefix + server
	}
	// The hash keeps apart the names that differ only in what is dropped.
	sum := sha256.Sum256([]byte(server))
	hash := fmt.Sprintf("%x", sum[:3])
	readable := strings.Trim(notInToolName.ReplaceAllString(server, "_"), "_")
	readable = readable[:max(0, min(len(readable), room-len(prefix+"_"+hash)))]
	for _, name := range []string{prefix + strings.TrimLeft(readable+"_"+hash, "_"), "more_tools_" + hash, "more_" + hash} {
		if len(name) <= room {
			return name
		}
	}
	name := "m" + hash
	return name[:min(len(name), max(room, minMissingToolName))]
}
