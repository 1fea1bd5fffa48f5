// Command agentcat-redact tries a collector's redaction on a file of events, and sends nothing.
//
//	agentcat-redact --config collector.yaml [flags] FILE…
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/otelcol-agentcat/collector/internal/cli"
	"github.com/otelcol-agentcat/collector/internal/version"
)

const (
	exitFailure = 1
	exitUsage   = 2
	// exitUnmatched is for --strict, and differs from a failure so that a script can tell them apart.
	exitUnmatched = 3
)

const usage = `Usage: agentcat-redact [flags] FILE...

Runs the agentcat_redact processor of a collector's configuration over the files,
and prints what was masked, what each rule did, and which never matched. It sends nothing.

A file holds the JSON Lines of the file exporter, events as an SDK posts them, JSON-RPC
messages of a tool call, or one tool result as JSON or as plain text. - is standard input.

Example:
  agentcat-redact --config collector.yaml --tool find_order --show result.json

Flags:
`

type options struct {
	configs         []string
	processor, tool string
	show, strict    bool
	version         bool
	files           []string
}

func parseFlags(args []string, help io.Writer) (options, error) {
	var o options
	flags := flag.NewFlagSet("agentcat-redact", flag.ContinueOnError)
	flags.Func("config", "the collector's configuration `file`. Repeat it to merge several. Without it, the defaults apply",
		func(uri string) error {
			o.configs = append(o.configs, uri)
			return nil
		})
	flags.StringVar(&o.processor, "processor", "", "the processor's `id`, such as agentcat_redact/strict, if the configuration has several")
	flags.StringVar(&o.tool, "tool", "", "the `name` of the tool whose result a file holds, for rules that name tools")
	flags.BoolVar(&o.show, "show", false, "also print each event as it would leave")
	flags.BoolVar(&o.strict, "strict", false, "exit with 3 if a rule or a path never matched")
	flags.BoolVar(&o.version, "version", false, "print the version")
	var err error
	o.files, err = cli.Parse(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		cli.PrintUsage(help, usage, flags)
	}
	if err == nil && len(o.files) == 0 && !o.version {
		err = errors.New("name a file of events, or - for standard input")
	}
	return o, err
}

func main() { os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (exitCode int) {
	o, err := parseFlags(args, stdout)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		_, _ = fmt.Fprintf(stderr, "agentcat-redact: %v\nRun agentcat-redact --help for the flags and an example.\n", err)
		return exitUsage
	case o.version:
		_, _ = fmt.Fprintln(stdout, "agentcat-redact version", version.Version)
		return 0
	}
	result, err := try(ctx, o, stdin, stdout)
	if err == nil {
		_, err = io.WriteString(stdout, result.String())
	}
	switch {
	case err != nil:
		_, _ = fmt.Fprintf(stderr, "agentcat-redact: %v\n", err)
		return exitFailure
	case o.strict && len(result.unmatched()) > 0:
		return exitUnmatched
	}
	return 0
}
