package main

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/otelcol-agentcat/collector/internal/cli"
)

const usage = `Usage: agentcat-check [flags] URL
       agentcat-check [flags] -- COMMAND...
       agentcat-check [flags] --tools FILE
       agentcat-check --calls SOURCE --save FILE

Lints an MCP server's tools. With --calls it also says which recorded calls the
server would refuse, and with --run it sends those that are safe to send.

It exits with 0 if nothing is wrong, 3 if something is, 2 for wrong flags, and 1
if it could not check.

Flags:
`

type options struct {
	// The candidate is one of these.
	address string
	command []string
	tools   string

	calls, server, findingID string
	since                    time.Duration
	run                      bool
	allow                    []string
	header, callsHeader      http.Header
	save, format             string
	timeout                  time.Duration
	version                  bool

	// mistake is a wrong value that package flag has let pass.
	mistake error
}

func (o *options) flagSet() *flag.FlagSet {
	o.header, o.callsHeader = http.Header{}, http.Header{}
	flags := flag.NewFlagSet("agentcat-check", flag.ContinueOnError)
	flags.StringVar(&o.tools, "tools", "", "check the saved result of tools/list in this `FILE`")
	flags.StringVar(&o.calls, "calls", "", "the `SOURCE` of recorded calls: an explorer's address, a file of events, or -")
	flags.StringVar(&o.server, "server", "", "take the calls of the server with this `NAME`")
	flags.StringVar(&o.findingID, "finding", "", "take the calls of the finding with this `ID`, and some that worked")
	flags.Func("since", "take the calls of this `PERIOD`, such as 7d or 12h (default: 7d of an explorer, all of a file or a finding)",
		func(text string) (err error) {
			o.since, err = parsePeriod(text)
			return err
		})
	flags.BoolVar(&o.run, "run", false, "send the calls of tools that have readOnlyHint: true")
	flags.Func("allow", "let --run call this `TOOL` too; can be repeated", func(name string) error {
		o.allow = append(o.allow, name)
		return nil
	})
	o.headerFlag(flags, o.header, "header", "send this `'Name: value'` to the server; can be repeated")
	o.headerFlag(flags, o.callsHeader, "calls-header", "send this `'Name: value'` to the explorer; can be repeated")
	flags.StringVar(&o.save, "save", "", "write a small suite of the calls to this `FILE`")
	flags.StringVar(&o.format, "format", "text", "the report's `FORMAT`: text, json, junit or markdown")
	flags.DurationVar(&o.timeout, "timeout", 30*time.Second, "how long to wait for each answer")
	flags.BoolVar(&o.version, "version", false, "print the version")
	return flags
}

// parseOptions takes flags on both sides of the URL.
func parseOptions(args []string) (*options, error) {
	o := new(options)
	if i := slices.Index(args, "--"); i >= 0 {
		if args, o.command = args[:i], args[i+1:]; len(o.command) == 0 {
			return nil, errors.New("a command must follow --")
		}
	}
	flags := o.flagSet()
	operands, err := cli.Parse(flags, args)
	if len(operands) > 0 {
		o.address = operands[0]
		if len(operands) > 1 || !isAddress(o.address) {
			return nil, errors.New("the server is one http or https URL, or a command after --")
		}
	}
	if err != nil {
		return nil, err
	}
	flags.Visit(func(f *flag.Flag) {
		// An unset variable in a script must not turn a check into a pass.
		if _, isText := f.Value.(flag.Getter); isText && f.Value.String() == "" {
			o.mistake = fmt.Errorf("--%s is empty", f.Name)
		}
	})
	if o.mistake != nil || o.version {
		return o, o.mistake
	}
	return o, o.validate()
}

func (o *options) validate() error {
	candidates := 0
	for _, given := range []bool{o.address != "", o.command != nil, o.tools != ""} {
		if given {
			candidates++
		}
	}
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{candidates > 1, "give only one of a URL, -- COMMAND and --tools"},
		{candidates == 0 && o.save == "", "name the server to check: a URL, -- COMMAND or --tools FILE"},
		{
			o.calls == "" && (o.run || o.save != "" || o.findingID != "" || o.server != "" || o.since != 0 || len(o.callsHeader) > 0),
			"--run, --save, --finding, --server, --since and --calls-header need --calls",
		},
		{o.run && o.address == "" && o.command == nil, "--run needs a server: a URL or -- COMMAND"},
		{len(o.allow) > 0 && !o.run, "--allow needs --run"},
		{len(o.header) > 0 && o.address == "", "--header is for a server's URL. The explorer's flag is --calls-header"},
		{o.calls == "-" && o.tools == "-", "only one of --calls and --tools can read standard input"},
		{o.timeout <= 0, "--timeout must be positive"},
		{formats[o.format] == nil, "--format must be text, json, junit or markdown"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	return nil
}

func isAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

func parsePeriod(text string) (time.Duration, error) {
	const maxDays = 36500
	if days, err := strconv.Atoi(strings.TrimSuffix(text, "d")); err == nil && strings.HasSuffix(text, "d") {
		text = strconv.Itoa(24*max(0, min(days, maxDays))) + "h"
	}
	period, err := time.ParseDuration(text)
	if err != nil || period <= 0 {
		return 0, errors.New("it must be a period such as 7d, 12h or 30m")
	}
	return period, nil
}

// headerFlag reports a mistake later, because package flag would quote the value, which may be a credential.
func (o *options) headerFlag(flags *flag.FlagSet, header http.Header, flagName, usage string) {
	flags.Func(flagName, usage, func(text string) error {
		name, value, found := strings.Cut(text, ":")
		value = strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			o.mistake = fmt.Errorf("--%s must be 'Name: value'", flagName)
		}
		header.Add(name, value)
		return nil
	})
}
