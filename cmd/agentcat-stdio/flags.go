package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/cmd/agentcat-stdio/internal/clientconfig"
	"github.com/otelcol-agentcat/collector/internal/child"
	"github.com/otelcol-agentcat/collector/internal/cli"
	"github.com/otelcol-agentcat/collector/internal/redact/userfile"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const usage = `Usage: agentcat-stdio [flags] -- command args...
       agentcat-stdio [flags] --wrap-all | --wrap-config FILE
       agentcat-stdio --unwrap-all | --unwrap-config FILE

Runs an MCP server that speaks stdio, and reports its calls to otelcol-agentcat.
In an MCP client's configuration it takes the place of the server's command:

  "command": "agentcat-stdio",
  "args": ["--project-id", "proj_123", "--identify-user-id", "value:dana",
           "--", "npx", "-y", "@modelcontextprotocol/server-everything"]

--wrap-all makes that edit, with the other flags that you give, for every stdio
server of Claude Desktop, Claude Code, Cursor, VS Code, GitHub Copilot, Gemini
CLI, Codex, Zed and opencode. --wrap-config does it in one file, such as a
project's.

While no collector takes them, events wait on this disk, in the spool, redacted.
--spool-dir "" turns the spool off. Rules of your own go in redact.yaml, whose
place --redact-file shows below.

A source is value:<literal>, meta:<key of _meta> or argument:<dotted path>.
A flag that takes a source can be repeated, and the first with a value wins.

Flags:
`

const (
	flagCollector    = "collector"
	flagSpoolDir     = "spool-dir"
	flagRedactFile   = "redact-file"
	flagWrapConfig   = "wrap-config"
	flagUnwrapConfig = "unwrap-config"
	flagWrapAll      = "wrap-all"
	flagUnwrapAll    = "unwrap-all"
)

type config struct {
	collector      string
	maxInspectSize int
	redactFile     string
	spoolDir       string
	spoolSize      byteSize
	tracking       options.Options
	command        []string
	version        bool

	// wrapConfig and unwrapConfig name a client's file, to edit instead of running a server.
	wrapConfig, unwrapConfig string
	wrapAll, unwrapAll       bool
	// given are the flags as they were typed.
	given []clientconfig.Flag
}

func (c *config) has(name string) bool {
	return slices.ContainsFunc(c.given, func(f clientconfig.Flag) bool { return f.Name == name })
}

// parseFlags returns flag.ErrHelp once it has written the help.
func parseFlags(args []string, help io.Writer) (*config, error) {
	cfg := &config{tracking: options.Default()}
	flags := cfg.flags()
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		cli.PrintUsage(help, usage, flags)
	}
	cfg.given, _ = clientconfig.ReadFlags(flags, args)
	if err != nil || cfg.version {
		return cfg, err
	}
	cfg.command = flags.Args()
	cfg.collector = cmp.Or(cfg.collector, os.Getenv("AGENTCAT_COLLECTOR_URL"), cli.MovedCollector(), spool.DefaultCollector)
	return cfg, cfg.validate()
}

func (c *config) flags() *flag.FlagSet {
	f, t := flag.NewFlagSet("agentcat-stdio", flag.ContinueOnError), &c.tracking
	f.BoolVar(&c.version, "version", false, "print the version")
	f.StringVar(&c.collector, flagCollector, "",
		"`URL` of the collector's events endpoint (default $AGENTCAT_COLLECTOR_URL, else "+spool.DefaultCollector+")")
	f.IntVar(&c.maxInspectSize, "max-inspect-size", 16<<20, "`bytes` above which a message is recorded without its payload")
	f.BoolVar(&c.wrapAll, flagWrapAll, false, "put the wrapper before every stdio server of every known MCP client")
	f.BoolVar(&c.unwrapAll, flagUnwrapAll, false, "take the wrapper out of every known MCP client's own file")
	f.StringVar(&c.wrapConfig, flagWrapConfig, "", "put the wrapper before every stdio server in an MCP client's `file`")
	f.StringVar(&c.unwrapConfig, flagUnwrapConfig, "", "take the wrapper out of an MCP client's `file`")
	defaultSpool, _ := spool.DefaultDirectory() // with no home directory the spool is off
	f.StringVar(&c.spoolDir, flagSpoolDir, defaultSpool, "`directory` in which events wait for the collector, or \"\" for none")
	defaultRedactFile, _ := userfile.Path() // with no home directory there is none
	f.StringVar(&c.redactFile, flagRedactFile, defaultRedactFile, "`file` with your own redaction, which holds if it exists")
	c.spoolSize = spool.DefaultMaxSize
	f.Var(&c.spoolSize, "spool-size", "`size` of the spool above which its oldest events are dropped, in bytes or as in 1GiB")
	f.StringVar(&t.ProjectID, "project-id", "", "AgentCat `project` (default: the collector's)")
	f.StringVar(&t.Name, clientconfig.FlagName, "", "the server's `name` (default: what it calls itself)")
	f.StringVar(&t.Mode, "mode", t.Mode, "`mode`: inject, strip or observe")
	f.Func("methods", "comma-separated `methods` to record, or * (default "+strings.Join(t.Methods, ",")+")", func(list string) error {
		t.Methods = splitList(list)
		return nil
	})
	f.BoolVar(&t.EnableTracing, "enable-tracing", t.EnableTracing, "record calls, and add session_id to tools")
	f.BoolVar(&t.EnableToolCallContext, "enable-tool-call-context",
		t.EnableToolCallContext, "add context to tools, and record it as the intent")
	f.StringVar(&t.CustomContextDescription, "custom-context-description", "", "`text` that describes context to the agent")
	f.BoolVar(&t.EnableReportMissing, "enable-report-missing", t.EnableReportMissing, "add the tool get_more_tools")
	f.StringVar(&t.MissingTool.Name, clientconfig.FlagMissingTool, "",
		"`name` under which get_more_tools is listed, so that it differs between an agent's servers")
	f.StringVar(&t.SessionNotice, "session-notice", t.SessionNotice,
		"`place` of the block that announces a session in a result: first or last")
	limits := strings.ReplaceAll(strings.Trim(fmt.Sprint(t.SchemaSizeLimits), "[]"), " ", ",")
	f.Func("schema-size-limits", "clients' caps on an input schema, as comma-separated `bytes`; no schema is pushed across one "+
		"(default "+limits+")", setSizes(&t.SchemaSizeLimits))
	f.BoolVar(&t.SendServerInfo, "send-server-info", t.SendServerInfo, "record the server's tools, resources and prompts")
	f.BoolVar(&t.EnableAgentTracking, "enable-agent-tracking", t.EnableAgentTracking, "add agent_id to tools")
	f.Func("resolve-session-id", "`source` of the session, in place of the session_id argument", addSource(&t.ResolveSessionID))
	f.Func("identify-user-id", "`source` of the user's ID", addSource(&t.Identify.UserID))
	f.Func("identify-user-name", "`source` of the user's name", addSource(&t.Identify.UserName))
	f.Func("identify-user-data", "a fact about the user, as `key=source`", addNamedSource(&t.Identify.UserData))
	f.Func("event-tags", "a tag, as `key=source`", addNamedSource(&t.EventTags))
	f.Func("event-properties", "a property, as `key=source`", addNamedSource(&t.EventProperties))
	return f
}

func (c *config) validate() error {
	switch {
	case c.editsClient():
		if err := c.validateClientEdit(); err != nil {
			return err
		}
	case len(c.command) == 0:
		return errors.New("the server's command is missing: put it after --")
	}
	if c.maxInspectSize <= 0 {
		return errors.New("--max-inspect-size must be above 0")
	}
	if c.spoolSize <= 0 {
		return errors.New(`--spool-size must be above 0: --spool-dir "" turns the spool off`)
	}
	for _, path := range []*string{&c.spoolDir, &c.redactFile, &c.wrapConfig, &c.unwrapConfig} {
		expanded, err := child.ExpandHome(*path)
		if err != nil {
			return fmt.Errorf("%s: %w", *path, err)
		}
		*path = expanded
	}
	for _, kind := range []string{options.SourceHeader, options.SourceAuth, options.SourceJWT} {
		if c.tracking.Uses(kind) {
			return fmt.Errorf("a %s: source needs HTTP: use value:, meta: or argument: on stdio", kind)
		}
	}
	client, err := agentcat.NewClient(agentcat.ClientOptions{BaseURL: c.collector})
	if err != nil {
		return errors.New("--collector or AGENTCAT_COLLECTOR_URL must be a URL such as " + spool.DefaultCollector)
	}
	c.collector = client.BaseURL()
	target, _ := url.Parse(c.collector) // the client took it
	if host := strings.ToLower(target.Hostname()); host == "api.agentcat.com" || host == "api.mcpcat.io" {
		return errors.New("--collector names AgentCat itself, but events are not redacted yet: name the events endpoint of your collector")
	}
	return c.tracking.Validate()
}

func (c *config) spoolOptions() spool.WriterOptions {
	return spool.WriterOptions{Directory: c.spoolDir, MaxSize: int64(c.spoolSize), Collector: c.collector, ProjectID: c.tracking.ProjectID}
}

// literalSessionKeys are those that the command line spells out, and that are therefore no secret.
func (c *config) literalSessionKeys() (keys []string) {
	for _, source := range c.tracking.ResolveSessionID {
		if kind, literal := options.Parts(source); kind == options.SourceValue {
			keys = append(keys, literal)
		}
	}
	return keys
}
