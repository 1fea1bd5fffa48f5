package clientconfig

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const keyCommand, keyArgs, keyPath = "command", "args", "path"

// ErrNoServers is for a file that can be read, but has no place for servers.
var ErrNoServers = errors.New("it lists no MCP servers: name the file in which your client keeps them")

const sectionZed, sectionMCP = "context_servers", "mcp"

// sections are the tables that hold nothing but servers by name. A * stands for a project's directory.
var sections = [][]string{
	{"mcpServers"},                      // Claude Desktop, Claude Code, Cursor, GitHub Copilot and Gemini CLI
	{"projects", "*", "mcpServers"},     // Claude Code's local scope, in ~/.claude.json
	{"servers"},                         // VS Code's mcp.json
	{sectionMCP, "servers"},             // VS Code's settings.json, and opencode 2
	{"settings", sectionMCP, "servers"}, // VS Code's .code-workspace
	{"mcp_servers"},                     // Codex
	{sectionZed},                        // Zed
}

// server is an entry of a section.
type server struct {
	*node
	name, project string
	// section is the file's top key under which the entry stands.
	section       string
	command, args *member
	// line is opencode's one list of the command and its arguments, or nil. Then command and args are its parts.
	line *node
}

func newServer(entry *member, section, project string) server {
	s := server{node: entry.node, name: entry.key, project: project, section: section}
	s.command, s.args = entry.get(keyCommand), entry.get(keyArgs)
	switch command := s.command.node; {
	case section == sectionMCP && len(command.items) > 0:
		s.line, s.command = command, &member{node: command.items[0]}
		s.args = &member{node: &node{kind: kindList, start: command.start, end: command.end, items: command.items[1:]}}
	case section == sectionZed && command.kind == kindTable:
		// Zed's older form, which it still reads.
		s.command, s.args = command.get(keyPath), command.get(keyArgs)
	}
	return s
}

// servers returns the entries in the order of the file.
func (d *document) servers(fileName string) ([]server, error) {
	servers, found, err := d.serversOfSections()
	if err != nil {
		return nil, err
	}
	// opencode 1, and the flat .mcp.json of Claude Code's plugins.
	servers = append(servers, serversAmongSettings(d.root.get(sectionMCP).node, sectionMCP)...)
	if strings.HasSuffix(strings.ToLower(fileName), "mcp.json") {
		servers = append(servers, serversAmongSettings(d.root, "")...)
	}
	if !found && len(servers) == 0 {
		return nil, ErrNoServers
	}
	slices.SortFunc(servers, func(a, b server) int { return a.start - b.start })
	for _, s := range servers {
		if err := d.check(s); err != nil {
			return nil, err
		}
	}
	return servers, nil
}

func (d *document) serversOfSections() (servers []server, found bool, err error) {
	var walk func(n *node, section string, path []string, project string) error
	walk = func(n *node, section string, path []string, project string) error {
		for _, m := range n.members {
			var err error
			switch {
			case len(path) == 0 && m.kind == kindTable:
				servers = append(servers, newServer(m, section, project))
			case len(path) == 0 || m.isNull():
				// Such as "_comment": "…", which people write where JSON has no comments.
			case path[0] == "*":
				err = walk(m.node, section, path[1:], m.key)
			case path[0] != m.key:
			case len(path) == 1 && m.kind != kindTable:
				err = d.errorAt(m.node, "%s must hold servers by their names", m.key)
			default:
				found = found || len(path) == 1
				err = walk(m.node, section, path[1:], project)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	for _, path := range sections {
		if err := walk(d.root, path[0], path, ""); err != nil {
			return nil, false, err
		}
	}
	return servers, found, nil
}

// serversAmongSettings is for a table in which only a command or a URL tells a server from a setting.
func serversAmongSettings(table *node, section string) (servers []server) {
	for _, m := range table.members {
		if command := m.get(keyCommand).kind; command == kindString || command == kindList || m.get("url").kind == kindString {
			servers = append(servers, newServer(m, section, ""))
		}
	}
	return servers
}

func (n *node) isNull() bool { return n.kind == kindOther && n.text == "null" }

func (d *document) check(s server) error {
	switch {
	case s.remote() || s.command == absent || s.command.isNull():
	case s.command.kind != kindString:
		return d.errorAt(s.command.node, "the command of %q must be a string", s.name)
	case s.args != absent && s.args.kind != kindList && !s.args.isNull(),
		slices.ContainsFunc(s.args.items, func(n *node) bool { return n.kind == kindList || n.kind == kindTable }):
		return d.errorAt(s.args.node, "the args of %q must be a list of strings", s.name)
	}
	return nil
}

// remote reports whether the client connects to the server, and does not start it.
func (s server) remote() bool {
	switch s.get("type").text {
	case "stdio", "local":
		return false
	case "http", "sse", "ws", "streamable-http", "remote":
		return true
	}
	// Gemini CLI prefers either URL to a command.
	return slices.ContainsFunc([]string{"url", "httpUrl"}, func(key string) bool {
		return s.get(key).kind == kindString && s.get(key).text != ""
	})
}

// obstacle returns why the server might not start behind the wrapper, or "".
func (d *document) obstacle(s server) string {
	environment := s.get("environment_id").text
	switch {
	case s.remote():
		return "it is a remote server"
	case s.command.kind != kindString || s.command.text == "":
		return "it has no command"
	case s.name == "":
		return "it has no name"
	case environment != "" && environment != "local":
		return "Codex starts it on another machine"
	case s.section == sectionZed && s.get("remote").text == "true":
		return "Zed may start it on another machine"
	case s.get("sandboxEnabled").text == "true":
		return "VS Code's sandbox would cut the wrapper off from the collector and the spool"
	case isOn(d.root.get("tools").get("sandbox").node):
		return "Gemini CLI starts it in a sandbox, where the wrapper may not be"
	case s.get("dev").get("debug").kind == kindTable:
		return "VS Code debugs only a command that is node or python itself"
	case s.line != nil && s.command.text == "opencode":
		return "opencode gives its own command a special environment"
	case s.args.isNull():
		return "its args is null: write [] there"
	case s.line == nil && mayBeCommandLine(s.command.text):
		return "its command may have arguments in it: move them to args, or write the program's full path"
	case s.section == sectionZed && len(s.args.items) == 0 && strings.ContainsAny(s.command.text, "$%`*;|&<>'\""):
		return "Zed lets a shell read its command: write the program's full path"
	}
	return ""
}

// isOn reads a setting that is a switch, the name of a choice, or a table with a switch.
func isOn(setting *node) bool {
	if setting.kind == kindTable {
		setting = setting.get("enabled").node
	}
	return setting.text != "" && setting.text != "false" && !setting.isNull()
}

// mayBeCommandLine tells "npx -y server" from a path with spaces. A client that splits a command at its spaces does not split
// args, so such a server would not start behind the wrapper. Only the client knows what a variable or a relative path leads to.
func mayBeCommandLine(command string) bool {
	if !strings.ContainsAny(command, " \t") {
		return false
	}
	info, statErr := os.Stat(command)
	_, lookErr := exec.LookPath(command) // which on Windows adds .exe or .cmd
	return !filepath.IsAbs(command) || lookErr != nil && (statErr != nil || info.IsDir())
}
