// Package distribution is the main program of the collectors that this project ships. It holds what concerns the whole
// process, which no component may touch. ocb generates the lists of components and providers, and run.go.in passes them here.
package distribution

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/otelcol"
)

// Run runs the collector, or the subcommand that the arguments name. It has printed the error that it returns.
func Run(set otelcol.CollectorSettings) error {
	tuneGarbageCollector()
	var edits converter
	resolver := &set.ConfigProviderSettings.ResolverSettings
	resolver.ConverterFactories = append(resolver.ConverterFactories, confmap.NewConverterFactory(edits.create))
	if wasService, err := runAsService(set); wasService {
		return err
	}

	command := otelcol.NewCommand(set)
	command.SilenceErrors = true
	if hasExplorer(set) {
		command.Long = localHelp
		command.PersistentPreRunE = defaultToLocalSetup
	}
	// Unlike the hook above, this one is not called for subcommands.
	flushLog := func() {}
	command.PreRunE = func(*cobra.Command, []string) (err error) {
		edits.starting = true
		stopWithTerminal()
		flushLog, err = detachLog()
		return err
	}
	err := command.Execute()
	if mistake, ok := errors.AsType[setupError](err); ok {
		fmt.Fprintln(os.Stderr, mistake)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
	}
	flushLog()
	return err
}
