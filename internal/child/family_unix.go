//go:build unix

package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// SIGPIPE is among them only so that a write to a client that has gone fails, instead of ending us.
var relayed = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE,
}

// keeperName is the argv[0] of the keeper: a copy of us that ends the server's process
// group when its input closes, which also happens when we get SIGKILL.
const keeperName = "agentcat-stdio-keeper"

// Init must come first in main. In the keeper it does not return.
func Init() {
	if os.Args[0] != keeperName {
		return
	}
	var group int
	if _, err := fmt.Scanln(&group); err == nil && group > 1 {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	os.Exit(0)
}

// family is the server's process group. A wrapper such as sh or npx does not pass signals on.
type family struct {
	group  int
	keeper *exec.Cmd
}

// startFamily takes the command by value, since one can be started only once.
func startFamily(command exec.Cmd) (*exec.Cmd, family, error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	keeper, lifeline, keeperErr := startKeeper()
	server := new(command)
	err := server.Start()
	if errors.Is(err, syscall.ENOEXEC) {
		// A script with no #!. Node.js, shells and execvp(3) give it to sh.
		command.Path, command.Args = "/bin/sh", append([]string{"sh", command.Path}, command.Args[1:]...)
		server = new(command)
		err = server.Start()
	}
	if err != nil {
		return nil, family{}, err
	}
	// Without a keeper the server still works.
	if keeperErr != nil {
		return server, family{group: server.Process.Pid}, nil
	}
	_, _ = fmt.Fprintln(lifeline, server.Process.Pid)
	return server, family{server.Process.Pid, keeper}, nil
}

func startKeeper() (*exec.Cmd, io.Writer, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	// In a group of its own, it survives a client that kills ours.
	keeper := &exec.Cmd{Path: self, Args: []string{keeperName}, SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}
	lifeline, err := keeper.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	return keeper, lifeline, keeper.Start()
}

func (f family) relay(sig os.Signal) {
	_ = syscall.Kill(-f.group, sig.(syscall.Signal)) // the group may be empty
}

func (f family) terminate() { f.relay(syscall.SIGTERM) }
func (f family) kill()      { f.relay(syscall.SIGKILL) }

func (f family) release() {
	if f.keeper != nil {
		_ = f.keeper.Process.Kill()
		_ = f.keeper.Wait()
	}
}

func exitLike(state *os.ProcessState) {
	status := state.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		os.Exit(status.ExitStatus())
	}
	switch sig := status.Signal(); sig {
	// Go answers the others with a stack trace, or not at all.
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL:
		signal.Reset(sig)
		_ = syscall.Kill(os.Getpid(), sig)
		time.Sleep(time.Second)
	}
	os.Exit(128 + int(status.Signal()))
}
