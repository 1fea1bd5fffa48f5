package clientconfig

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// File is a client's own file: the one that holds in all of a user's projects.
type File struct{ Client, Path string }

// UserFiles returns the files that exist of every known client, for the user with that home on that system.
//
// Where a variable moves a file, both places count: a client that is started from the desktop does not see the shell's variables.
func UserFiles(goos, home string) []File {
	in := func(path string) string { return filepath.Join(home, path) }
	xdg := []string{os.Getenv("XDG_CONFIG_HOME"), in(".config")}
	apps, zed, zedFile := xdg, xdg, "zed/settings.json"
	var packages []string
	switch goos {
	case "darwin":
		apps, zed = []string{in("Library/Application Support")}, []string{in(".config")}
	case "windows":
		apps = []string{os.Getenv("APPDATA"), in("AppData/Roaming")}
		zed, zedFile = apps, "Zed/settings.json"
		packages = []string{os.Getenv("LOCALAPPDATA"), in("AppData/Local")}
	}

	var files []File
	add := func(client string, directories []string, patterns ...string) {
		for _, path := range existing(directories, patterns) {
			if file := (File{client, path}); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	add("Claude Desktop", apps, "Claude/claude_desktop_config.json")
	// The MSIX build has a private copy of AppData.
	add("Claude Desktop", packages, "Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json")
	add("Claude Code", []string{os.Getenv("CLAUDE_CONFIG_DIR"), home}, ".claude.json")
	add("Cursor", []string{home}, ".cursor/mcp.json")
	for _, product := range []string{"Code", "Code - Insiders"} {
		add("VS Code", apps, product+"/User/mcp.json", product+"/User/settings.json", product+"/User/profiles/*/mcp.json")
	}
	add("GitHub Copilot", []string{os.Getenv("COPILOT_HOME"), in(".copilot")}, "mcp-config.json")
	add("Gemini CLI", []string{os.Getenv("GEMINI_CLI_HOME"), home}, ".gemini/settings.json")
	add("Codex", []string{os.Getenv("CODEX_HOME"), in(".codex")}, "config.toml")
	add("Zed", zed, zedFile)
	// opencode keeps to XDG on every system, and merges all three files.
	add("opencode", xdg, "opencode/config.json", "opencode/opencode.json", "opencode/opencode.jsonc")
	return files
}

// existing returns what the patterns match in the directories. It skips one that is not absolute, such as an unset variable's.
func existing(directories, patterns []string) (paths []string) {
	for _, directory := range directories {
		if !filepath.IsAbs(directory) {
			continue
		}
		for _, pattern := range patterns {
			// Not filepath.Glob, which would read brackets in the directory's name as a pattern.
			names, _ := fs.Glob(os.DirFS(directory), pattern) // it fails only for a bad pattern
			for _, name := range names {
				paths = append(paths, filepath.Join(directory, name))
			}
		}
	}
	return paths
}
