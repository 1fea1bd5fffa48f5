package userfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func saved(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "redact.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestPath(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "xdg"))
	path, err := Path()
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(home, "xdg", "agentcat", "redact.yaml"), path)

	t.Setenv("XDG_CONFIG_HOME", "relative")
	path, err = Path()
	require.NoError(t, err)
	assert.Regexp(t, `^/(\.config|Library/Application Support|AppData/Roaming)/agentcat/redact.yaml$`, filepath.ToSlash(strings.TrimPrefix(path, home)))
}

func TestOnlyAnAbsentFileIsNone(t *testing.T) {
	dir := t.TempDir()
	file, err := Read(filepath.Join(dir, "absent", "redact.yaml"))
	require.NoError(t, err)
	assert.Nil(t, file)

	_, err = Read(dir)
	require.Error(t, err)
	require.NoError(t, os.Symlink(filepath.Join(dir, "moved"), filepath.Join(dir, "link")))
	_, err = Read(filepath.Join(dir, "link"))
	require.ErrorContains(t, err, "a link to nothing")
}

func TestMistakesAreNamedInOneLine(t *testing.T) {
	for content, want := range map[string]string{
		"rules:\n  - tools: [a]\n   drop: true\n":      "line ",
		"rules:\n\t- drop: true\n":                     "line 2",
		"rules: []\nrules: []\n":                       `line 2: mapping key "rules" already defined`,
		"- tools: [a]\n":                               "line 1: the file must start with a key",
		"rules: []\n---\npatterns: [a]\n":              "line 2: --- starts a second document",
		"\nhash_key: ${env:KEY}\n":                     "line 2: this file cannot use ${…}",
		"processors:\n  agentcat_redact:\n":            `no key "processors"`,
		"rules: [{tool: a, drop: true}]":               `no key "rules[0].tool"`,
		"Rules: []":                                    `no key "Rules"`,
		"rules: [{tools: [a], drop: maybe}]":           "rules[0].drop",
		"rules: [{when: 'true', drop: true}]":          "rules::0::when",
		"rules: [{tools: [a]}]\ndetectors: [emails]\n": "rules::0 does nothing",
		"hash_key: [s3cret]":                           "hash_key",
	} {
		path := saved(t, content)
		_, err := Read(path)
		require.ErrorContains(t, err, want, content)
		assert.True(t, strings.HasPrefix(err.Error(), path+": "), err)
		assert.NotRegexp(t, "\n|s3cret", err.Error())
	}
}

func TestEnvironmentsSecretsAreMaskedInAProcesssOutput(t *testing.T) {
	environment := []string{"PARCEL_API_KEY=plainlooking", "PWD=/srv/parcels", "REGION=eu-central-1"}
	masked, err := Default().ProcessOutput("/srv/parcels: plainlooking of dana@example.com is not valid in eu-central-1", environment)
	require.NoError(t, err)
	assert.Equal(t, "/srv/parcels: [redacted] of [redacted:email] is not valid in eu-central-1", masked)
}
