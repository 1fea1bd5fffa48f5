package agentcatreceiver

import (
	"bytes"
	"runtime/debug"
)

// successorFollows reports whether the caller is a Shutdown after which the collector starts again, for SIGHUP or for a
// configuration provider's watch. A start that fails shuts down from within the set-up, and ends the process.
func successorFollows() bool {
	return calledByCollector("reloadConfiguration") && !calledByCollector("setupConfigurationComponents")
}

// calledByCollector looks for a method of otelcol.Collector on the stack. The collector has no API that tells a reload from
// an exit, and watching for signals would miss other reloads and change what a signal does in a program that embeds us.
// If a release renames the method, a reload closes and opens the sockets, and the end-to-end test of SIGHUP fails.
func calledByCollector(method string) bool {
	return bytes.Contains(debug.Stack(), []byte("/otelcol.(*Collector)."+method+"("))
}
