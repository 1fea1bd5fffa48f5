// Package distribution is the main program of the collectors that this project ships. It holds what concerns the whole
// process, which no component may touch. ocb generates the lists of components and providers, and run.go.in passes them here.
package distribution

import (
	"go.opentelemetry.io/collector/otelcol"
)

// Run runs the collector, or the subcommand that the arguments name. It has printed the error that it returns.
func Run(set otelcol.CollectorSettings) error {
	tuneGarbageCollector()
	resolver := &set.ConfigProviderSettings.ResolverSettings
	resolver.ConverterFactories = append(resolver.ConverterFactories, converter(enableComponentHealth).factory())
	if wasService, err := runAsService(set); wasService {
		return err
	}
	return otelcol.NewCommand(set).Execute()
}
