package distribution

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// stopWithTerminal shuts the collector down when its terminal is closed. That sends SIGHUP, which the collector
// takes for a request to reload, so it would hold its ports with nobody left to stop it.
func stopWithTerminal() {
	// The collector listens for SIGHUP only once it has started. Until then, a request to reload would end the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	terminal := int(os.Stderr.Fd())
	if !term.IsTerminal(terminal) {
		return
	}
	go func() {
		for range hangups {
			if self, err := os.FindProcess(os.Getpid()); err == nil && !term.IsTerminal(terminal) {
				_ = self.Signal(syscall.SIGTERM) // this fails only on Windows, which sends no SIGHUP
			}
		}
	}()
}
