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
	terminal := int(os.Stderr.Fd())
	if !term.IsTerminal(terminal) {
		return
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		for range hangups {
			if self, err := os.FindProcess(os.Getpid()); err == nil && !term.IsTerminal(terminal) {
				_ = self.Signal(syscall.SIGTERM) // this fails only on Windows, which sends no SIGHUP
			}
		}
	}()
}
