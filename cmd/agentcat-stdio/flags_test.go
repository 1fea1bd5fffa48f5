package main

import (
	"flag"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/track"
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
	check("", reflect.TypeFor[track.Options]())
}

func TestParsing(t *testing.T) {
	t.Setenv("AGENTCAT_COLLECTOR_URL", "http://127.0.0.1:1/token/")
	cfg, err := parseFlags([]string{
		"--methods", "ping, tools/call", "--enable-tracing=false", "--event-tags", "env=meta:env", "--event-tags", "env=value:a=b,c", "--", "server", "--mode", "x y",
	}, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, "http://127.0.0.1:1/token", cfg.collector)
	assert.Equal(t, []string{"server", "--mode", "x y"}, cfg.command)
	assert.Equal(t, []string{"ping", "tools/call"}, cfg.tracking.Methods)
	assert.False(t, cfg.tracking.EnableTracing)
	literal, err := cfg.tracking.EventTags["env"][1].MarshalText()
	require.NoError(t, err)
	assert.Equal(t, "value:a=b,c", string(literal))

	var help strings.Builder
	_, err = parseFlags([]string{"--help"}, &help)
	require.ErrorIs(t, err, flag.ErrHelp)
	assert.Contains(t, help.String(), `"command": "agentcat-stdio"`)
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
	} {
		_, err := parseFlags(strings.Fields(args), io.Discard)
		assert.ErrorContains(t, err, want, args)
	}
}
