// Command agentcat-check lints an MCP server's tools, and holds them against recorded calls.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/otelcol-agentcat/collector/internal/child"
	"github.com/otelcol-agentcat/collector/internal/cli"
	"github.com/otelcol-agentcat/collector/internal/version"
)

// The exit codes.
const (
	exitPassed     = 0
	exitNotChecked = 1
	exitUsage      = 2
	exitFailed     = 3
)

func main() {
	child.Init()
	// Little is kept of each call, so Go would collect after every few hundred. This counts as heap, and is never resident.
	ballast := make([]byte, 12<<20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	runtime.KeepAlive(ballast)
	os.Exit(code)
}

// run returns the exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	complain := func(err error) { _, _ = fmt.Fprintln(stderr, "agentcat-check:", printable(err.Error())) }
	o, err := parseOptions(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		cli.PrintUsage(stderr, usage, new(options).flagSet())
		return exitPassed
	case len(args) == 0:
		cli.PrintUsage(stderr, usage, new(options).flagSet())
		return exitUsage
	case err != nil:
		complain(err)
		return exitUsage
	case o.version:
		_, _ = fmt.Fprintln(stdout, "agentcat-check version", version.Version)
		return exitPassed
	}

	j := &job{options: o, stdin: stdin}
	err = j.do(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err == nil {
		_, err = io.WriteString(stdout, formats[o.format](&j.report))
	}
	if err != nil {
		complain(err)
		return exitNotChecked
	}
	if j.report.Incomplete != "" {
		complain(errors.New(j.report.Incomplete))
	}
	return j.report.exitCode()
}
