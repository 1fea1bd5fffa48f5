package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const defaultCollector = "http://localhost:4330"

const usage = `Usage: agentcat-stdio [flags] -- command args...

Runs an MCP server that speaks stdio, and reports its calls to otelcol-agentcat.
In an MCP client's configuration it takes the place of the server's command:

  "command": "agentcat-stdio",
  "args": ["--project-id", "proj_123", "--identify-user-id", "value:dana",
           "--", "npx", "-y", "@modelcontextprotocol/server-everything"]

A source is value:<literal>, meta:<key of _meta> or argument:<dotted path>.
A flag that takes a source can be repeated, and the first with a value wins.

Flags:
`

type config struct {
	collector      string
	maxInspectSize int
	tracking       track.Options
	command        []string
	version        bool
}

// parseFlags returns flag.ErrHelp once it has written the help.
func parseFlags(args []string, help io.Writer) (*config, error) {
	cfg := &config{tracking: track.DefaultOptions()}
	flags := cfg.flags()
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		_, _ = io.WriteString(help, usage)
		flags.SetOutput(help)
		flags.PrintDefaults()
	}
	if err != nil || cfg.version {
		return cfg, err
	}
	cfg.command = flags.Args()
	cfg.collector = cmp.Or(cfg.collector, os.Getenv("AGENTCAT_COLLECTOR_URL"), defaultCollector)
	return cfg, cfg.validate()
}

func (c *config) flags() *flag.FlagSet {
	f, t := flag.NewFlagSet("agentcat-stdio", flag.ContinueOnError), &c.tracking
	f.BoolVar(&c.version, "version", false, "print the version")
	f.StringVar(&c.collector, "collector", "", "`URL` of the collector's events endpoint (default $AGENTCAT_COLLECTOR_URL, else "+defaultCollector+")")
	f.IntVar(&c.maxInspectSize, "max-inspect-size", 16<<20, "`bytes` above which a message is recorded without its payload")
	f.StringVar(&t.ProjectID, "project-id", "", "AgentCat `project` (default: the collector's)")
	f.StringVar(&t.Name, "name", "", "the server's `name` (default: what it calls itself)")
	f.StringVar(&t.Mode, "mode", t.Mode, "`mode`: inject, strip or observe")
	f.Func("methods", "comma-separated `methods` to record, or * (default "+strings.Join(t.Methods, ",")+")", func(list string) error {
		t.Methods = strings.Fields(strings.ReplaceAll(list, ",", " "))
		return nil
	})
	f.BoolVar(&t.EnableTracing, "enable-tracing", t.EnableTracing, "record calls, and add session_id to tools")
	f.BoolVar(&t.EnableToolCallContext, "enable-tool-call-context", t.EnableToolCallContext, "add context to tools, and record it as the intent")
	f.StringVar(&t.CustomContextDescription, "custom-context-description", "", "`text` that describes context to the agent")
	f.BoolVar(&t.EnableReportMissing, "enable-report-missing", t.EnableReportMissing, "add the tool get_more_tools")
	f.BoolVar(&t.EnableAgentTracking, "enable-agent-tracking", t.EnableAgentTracking, "add agent_id to tools")
	f.Func("resolve-session-id", "`source` of the session, in place of the session_id argument", addSource(&t.ResolveSessionID))
	f.Func("identify-user-id", "`source` of the user's ID", addSource(&t.Identify.UserID))
	f.Func("identify-user-name", "`source` of the user's name", addSource(&t.Identify.UserName))
	f.Func("identify-user-data", "a fact about the user, as `key=source`", addNamedSource(&t.Identify.UserData))
	f.Func("event-tags", "a tag, as `key=source`", addNamedSource(&t.EventTags))
	f.Func("event-properties", "a property, as `key=source`", addNamedSource(&t.EventProperties))
	return f
}

func addSource(sources *track.Sources) func(string) error {
	return func(text string) error { return sources.UnmarshalText([]byte(text)) }
}

func addNamedSource(named *map[string]track.Sources) func(string) error {
	*named = map[string]track.Sources{}
	return func(text string) error {
		key, source, found := strings.Cut(text, "=")
		if !found || key == "" {
			return errors.New("write it as key=source, such as env=value:prod")
		}
		sources := (*named)[key]
		err := sources.UnmarshalText([]byte(source))
		(*named)[key] = sources
		return err
	}
}

func (c *config) validate() error {
	if len(c.command) == 0 {
		return errors.New("the server's command is missing: put it after --")
	}
	if c.maxInspectSize <= 0 {
		return errors.New("--max-inspect-size must be above 0")
	}
	for _, kind := range []string{track.SourceHeader, track.SourceAuth, track.SourceJWT} {
		if c.tracking.Uses(kind) {
			return fmt.Errorf("a %s: source needs HTTP: use value:, meta: or argument: on stdio", kind)
		}
	}
	client, err := agentcat.NewClient(agentcat.ClientOptions{BaseURL: c.collector})
	if err != nil {
		return errors.New("--collector or AGENTCAT_COLLECTOR_URL must be a URL such as " + defaultCollector)
	}
	c.collector = client.BaseURL()
	target, _ := url.Parse(c.collector) // the client took it
	if host := strings.ToLower(target.Hostname()); host == "api.agentcat.com" || host == "api.mcpcat.io" {
		return errors.New("--collector names AgentCat itself, but events are not redacted yet: name the events endpoint of your collector")
	}
	return c.tracking.Validate()
}
