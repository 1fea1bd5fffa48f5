package clientconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestUserFiles puts the files of every system in one home, so that each system must also pass over those of the others.
func TestUserFiles(t *testing.T) {
	everywhere := []string{
		"Claude Code: .claude.json", "Claude Code: moved/claude/.claude.json", "Cursor: .cursor/mcp.json",
		"GitHub Copilot: .copilot/mcp-config.json", "GitHub Copilot: moved/copilot/mcp-config.json",
		"Gemini CLI: .gemini/settings.json", "Gemini CLI: moved/gemini/.gemini/settings.json",
		"Codex: .codex/config.toml", "Codex: moved/codex/config.toml",
		"opencode: .config/opencode/opencode.json", "opencode: .config/opencode/config.json", "opencode: moved/xdg/opencode/opencode.jsonc",
	}
	systems := map[string][]string{
		"linux": {
			"Claude Desktop: .config/Claude/claude_desktop_config.json",
			"VS Code: .config/Code/User/mcp.json", "VS Code: moved/xdg/Code - Insiders/User/settings.json",
			"Zed: .config/zed/settings.json", "Zed: moved/xdg/zed/settings.json",
		},
		"darwin": {
			"Claude Desktop: Library/Application Support/Claude/claude_desktop_config.json",
			"VS Code: Library/Application Support/Code/User/profiles/-4f2a/mcp.json", "Zed: .config/zed/settings.json",
		},
		"windows": {
			"Claude Desktop: AppData/Roaming/Claude/claude_desktop_config.json",
			"Claude Desktop: AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json",
			"VS Code: AppData/Roaming/Code/User/mcp.json", "Zed: AppData/Roaming/Zed/settings.json",
		},
	}
	home := filepath.Join(t.TempDir(), "Dana [work]")
	for _, file := range slices.Concat(everywhere, systems["linux"], systems["darwin"], systems["windows"]) {
		_, name, _ := strings.Cut(file, ": ")
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), nil, 0o600))
	}
	for variable, directory := range map[string]string{
		"XDG_CONFIG_HOME": "moved/xdg", "CLAUDE_CONFIG_DIR": "moved/claude", "CODEX_HOME": "moved/codex", "COPILOT_HOME": "moved/copilot",
		"GEMINI_CLI_HOME": "moved/gemini", "APPDATA": "AppData/Roaming", "LOCALAPPDATA": "AppData/Local",
	} {
		t.Setenv(variable, filepath.Join(home, directory))
	}
	for goos, own := range systems {
		var got []string
		for _, file := range UserFiles(goos, home) {
			name, err := filepath.Rel(home, file.Path)
			require.NoError(t, err)
			got = append(got, file.Client+": "+filepath.ToSlash(name))
		}
		assert.ElementsMatch(t, slices.Concat(everywhere, own), got, goos)
	}
}
