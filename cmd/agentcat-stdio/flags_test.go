package main

import (
	"flag"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/track/options"
)

func TestFlagsMirrorTheGatewaysKeys(t *testing.T) {
	flags := new(config).flags()
	var check func(prefix string, options reflect.Type)
	check = func(prefix string, options reflect.Type) {
		for field := range options.Fields() {
			switch name := prefix + strings.ReplaceAll(field.Tag.Get("mapstructure"), "_", "-"); {
			case field.Type.Kind() == reflect.Struct:
				check(name+"-", field.Type)
			case !strings.Contains(name, "header"):
				assert.NotNil(t, flags.Lookup(name), name)
			}
		}
	}
	check("", reflect.TypeFor[options.Options]())
}

func TestParsing(t *testing.T) {
	t.Setenv("AGENTCAT_COLLECTOR_URL", "http://127.0.0.1:1/token/")
	cfg, err := parseFlags([]string{
		"--methods", "ping, tools/call", "--enable-tracing=false", "--schema-size-limits", "100, 200",
		"--event-tags", "env=meta:env", "--event-tags", "env=value:a=b,c", "--", "server", "--mode", "x y",
	}, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, "http://127.0.0.1:1/token", cfg.collector)
	assert.Equal(t, []string{"server", "--mode", "x y"}, cfg.command)
	assert.Equal(t, []string{"ping", "tools/call"}, cfg.tracking.Methods)
	assert.False(t, cfg.tracking.EnableTracing)
	assert.Equal(t, []int{100, 200}, cfg.tracking.SchemaSizeLimits)
	literal, err := cfg.tracking.EventTags["env"][1].MarshalText()
	require.NoError(t, err)
	assert.Equal(t, "value:a=b,c", string(literal))

	var help strings.Builder
	_, err = parseFlags([]string{"--help"}, &help)
	require.ErrorIs(t, err, flag.ErrHelp)
	assert.Contains(t, help.String(), `"command": "agentcat-stdio"`)
}

func TestSpoolOptions(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	cfg, err := parseFlags(strings.Fields("--spool-dir ~/spool --spool-size 3MiB --resolve-session-id meta:task --resolve-session-id value:mine s"), io.Discard)
	require.NoError(t, err)
	opts := cfg.spoolOptions()
	assert.Equal(t, filepath.Join(home, "spool"), opts.Directory)
	assert.Equal(t, int64(3<<20), opts.MaxSize)
	assert.Equal(t, []string{"mine"}, cfg.literalSessionKeys())
}

func TestMistakes(t *testing.T) {
	for args, want := range map[string]string{
		"--":                                     "put it after --",
		"--mode watch s":                         "use inject, strip or observe",
		"--collector localhost:4330 s":           "must be a URL",
		"--collector https://API.agentcat.com s": "not redacted yet",
		"--event-tags env s":                     "key=source",
		"--identify-user-id dana s":              "value: for a literal",
		"--identify-user-id jwt:sub s":           "needs HTTP",
		"--spool-size 1.5GB s":                   "such as 256MiB",
		"--spool-size 9999999999GiB s":           "such as 256MiB",
		"--spool-size 0 s":                       "turns the spool off",
		"--schema-size-limits 4kB s":             "numbers of bytes",
		"--wrap-config a b":                      "only one of",
		"--wrap-config a --wrap-config b":        "only one of",
		"--wrap-config a --unwrap-config a":      "only one of",
		"--wrap-all --unwrap-all":                "only one of",
		"--wrap-all mcp.json":                    "only one of",
		"--wrap-config=":                         "is empty",
		"--wrap-config a --name n":               "its own --name",
		"--wrap-config a --mode watch":           "use inject, strip or observe",
	} {
		_, err := parseFlags(strings.Fields(args), io.Discard)
		assert.ErrorContains(t, err, want, args)
	}
}
