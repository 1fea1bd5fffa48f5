// Package cli has what the commands share: reading their arguments, and wording their reports.
package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
)

// Parse takes flags on both sides of the operands, and prints nothing. With an error, it returns the operands before it.
func Parse(flags *flag.FlagSet, args []string) (operands []string, err error) {
	flags.SetOutput(io.Discard)
	for {
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return operands, err
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}

// PrintUsage writes a command's help: its text, and then its flags.
func PrintUsage(w io.Writer, usage string, flags *flag.FlagSet) {
	_, _ = io.WriteString(w, usage)
	flags.SetOutput(w)
	flags.PrintDefaults()
}

// MovedCollector returns the URL of the local events endpoint if AGENTCAT_PORT_EVENTS moves it to a known port, and else "".
func MovedCollector() string {
	const defaultPort = 4330
	port, err := strconv.ParseUint(os.Getenv("AGENTCAT_PORT_EVENTS"), 10, 16)
	if err != nil || port == 0 || port == defaultPort {
		return ""
	}
	return fmt.Sprintf("http://localhost:%d", port)
}

// Count returns a number with its noun, as in "2 events".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
