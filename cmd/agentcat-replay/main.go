// Command agentcat-replay sends files of recorded events to a running collector.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/otelcol-agentcat/collector/internal/cli"
	"github.com/otelcol-agentcat/collector/internal/version"
)

const usage = `Usage: agentcat-replay [flags] FILE...

Sends recorded events to a running otelcol-agentcat, which passes them on to its
explorer or to AgentCat. A FILE is what the file exporter wrote, an export of the
explorer, a JSON array of events, or - for standard input.

Events keep their IDs, so it is safe to send a file again.

Flags:
`

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("agentcat-replay", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() { cli.PrintUsage(stderr, usage, flags) }
	collector := flags.String("collector", "",
		"base `URL` of the collector's events endpoint (default $AGENTCAT_COLLECTOR_URL, or http://localhost:4330)")
	patience := flags.Duration("patience", 5*time.Minute, "how long to wait for a collector that is busy")
	showVersion := flags.Bool("version", false, "print the version")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case *showVersion:
		_, _ = fmt.Fprintln(stdout, "agentcat-replay version", version.Version)
		return 0
	case flags.NArg() == 0:
		flags.Usage()
		return 2
	}

	to, err := newSender(cmp.Or(*collector, os.Getenv("AGENTCAT_COLLECTOR_URL"), cli.MovedCollector(), "http://localhost:4330"), *patience)
	for _, name := range flags.Args() {
		if err != nil {
			break
		}
		r := &replay{name: name, to: to, progress: stderr}
		err = r.file(ctx, stdin)
		r.report(stdout)
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, "agentcat-replay:", err)
		return 1
	}
	return 0
}
