package distribution

import (
	"bufio"
	"os"
	"os/signal"
	"syscall"

	"github.com/otelcol-agentcat/collector/internal/console"
)

// detachLog keeps a console that is paused or gone from stalling or ending the process. It replaces os.Stderr, since
// that is where the collector and its libraries look for their log. A panic still goes straight to the real one.
func detachLog() (flush func(), err error) {
	// Go ends a process that writes to a broken pipe on standard output or error, as in "otelcol-agentcat | head".
	signal.Ignore(syscall.SIGPIPE)
	reader, writer, err := os.Pipe()
	if err != nil {
		return func() {}, err
	}
	printer, done := console.New(os.Stderr), make(chan struct{})
	os.Stderr = writer
	go func() {
		defer close(done)
		lines := bufio.NewReader(reader)
		for {
			line, err := lines.ReadString('\n')
			printer.Print(line)
			if err != nil {
				return
			}
		}
	}()
	return func() {
		_ = writer.Close()
		<-done
		printer.Close()
	}, nil
}
