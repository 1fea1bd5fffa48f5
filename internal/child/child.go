// Package child runs the server so that its signals and its exit are ours, and none of its processes outlives us.
package child

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// After the end of its input a server gets answerGrace for open calls and exitGrace
	// to exit. Then it is asked to, and after killGrace made to.
	answerGrace = time.Minute
	exitGrace   = 5 * time.Second
	killGrace   = 2 * time.Second
	// drainGrace is how long the output may be silent once the server has exited. A daemon may still hold the pipe.
	drainGrace = 500 * time.Millisecond
)

// Server is a running server.
type Server struct {
	Stdin io.WriteCloser

	cmd            *exec.Cmd
	family         family
	stdout, stderr *os.File
	// stderrCopied is closed at the end of stderr.
	stderrCopied chan struct{}
	// stopped is set once we have sent or passed on a signal.
	stopped, exited atomic.Bool
}

// Start runs a command with its arguments, as an MCP client would, and copies its standard error to stderr.
func Start(command []string, stderr io.Writer) (*Server, error) {
	path, err := find(command[0])
	if err != nil {
		return nil, err
	}
	// Not exec's own pipes, which Wait would close with output unread.
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	errorOutput, childErr, errErr := os.Pipe()
	// The server has its own copies.
	defer func() { _ = errors.Join(childIn.Close(), childOut.Close(), childErr.Close()) }()
	if err := cmp.Or(inErr, outErr, errErr); err != nil {
		return nil, err
	}
	s := &Server{Stdin: stdin, stdout: stdout, stderr: errorOutput, stderrCopied: make(chan struct{})}
	signals := make(chan os.Signal, len(relayed))
	signal.Notify(signals, relayed...)
	s.cmd, s.family, err = startFamily(exec.Cmd{Path: path, Args: command, Stdin: childIn, Stdout: childOut, Stderr: childErr})
	if errors.Is(err, fs.ErrNotExist) {
		// The script of a virtual environment whose Python has gone, for one.
		return nil, fmt.Errorf("%s needs an interpreter that is missing", path)
	}
	if err != nil {
		return nil, err
	}
	go s.copyStderr(stderr)
	go func() {
		for sig := range signals {
			if sig != syscall.SIGPIPE {
				s.stopped.Store(true)
				s.family.relay(sig)
			}
		}
	}()
	return s, nil
}

// ExpandHome reads a path that starts with ~ as a shell would, since none stands between a client's file and us.
// With an error, it returns the path as it is.
func ExpandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/")
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, err
	}
	return filepath.Join(home, rest), nil
}

// find returns the program's path.
func find(name string) (string, error) {
	// VS Code and Zed expand ~ in a command, but not in the argument that it has become.
	name, _ = ExpandHome(name) // without a home, it is not found
	path, err := exec.LookPath(name)
	// Go alone refuses a command that a relative entry of PATH leads to. The client would have started it.
	if errors.Is(err, exec.ErrDot) {
		return path, nil
	}
	return path, err
}

func (s *Server) copyStderr(to io.Writer) {
	defer close(s.stderrCopied)
	from := output{s, s.stderr}
	// A client may close its end, which must not stop the server at its next log line.
	for buffer := make([]byte, 8<<10); ; {
		n, err := from.Read(buffer)
		if n > 0 {
			_, _ = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

// Stdout returns the server's output.
func (s *Server) Stdout() io.Reader { return output{s, s.stdout} }

type output struct {
	server *Server
	pipe   *os.File
}

func (o output) Read(p []byte) (int, error) {
	if o.server.exited.Load() {
		limitSilence(o.pipe)
	}
	return o.pipe.Read(p)
}

func limitSilence(pipe *os.File) {
	_ = pipe.SetReadDeadline(time.Now().Add(drainGrace)) // Windows has no deadlines, but there no process escapes
}

// EndInput closes the server's input, and ends a server that does not take the hint. Busy reports open calls.
func (s *Server) EndInput(busy func() bool) {
	_ = s.Stdin.Close()
	for deadline := time.Now().Add(answerGrace); busy() && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	time.Sleep(exitGrace)
	s.Stop()
}

// Stop asks the server to end, and after killGrace makes it.
func (s *Server) Stop() {
	s.stopped.Store(true)
	s.family.terminate()
	time.Sleep(killGrace)
	s.family.kill()
}

// Wait runs read, which consumes Stdout, and returns once both it and all of the server's processes have ended.
func (s *Server) Wait(read func()) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		read()
		// If the client has gone, the server should find that out at its next write.
		_ = s.stdout.Close()
	}()
	_ = s.cmd.Wait() // Exit reports it
	s.exited.Store(true)
	limitSilence(s.stdout)
	limitSilence(s.stderr)
	s.family.terminate()
	select {
	case <-drained:
	case <-time.After(killGrace):
	}
	s.family.kill()
	<-drained
	// The client may never read standard error, and a daemon may never stop writing to it.
	select {
	case <-s.stderrCopied:
	case <-time.After(drainGrace):
	}
}

// Ending is how a server ended.
type Ending struct {
	// Code is the exit code, or 128 plus the number of Signal.
	Code int
	// Signal names the one that ended the server, if any.
	Signal string
	// Stopped reports that the client had sent a signal, or we had.
	Stopped bool
}

// Ending is for after Wait.
func (s *Server) Ending() Ending {
	ending := Ending{Code: s.cmd.ProcessState.ExitCode(), Stopped: s.stopped.Load()}
	if status := s.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		ending.Code, ending.Signal = 128+int(status.Signal()), status.Signal().String()
	}
	return ending
}

// Release is for after Wait, in a program that goes on without the server.
func (s *Server) Release() { s.family.release() }

// Exit ends this process the way that the server ended.
func (s *Server) Exit() {
	s.Release()
	exitLike(s.cmd.ProcessState)
}
