// Command agentcat-stdio wraps an MCP server that speaks stdio, and reports its calls to otelcol-agentcat.
//
//	agentcat-stdio [flags] -- command args…
//	agentcat-stdio [flags] --wrap-all | --wrap-config FILE
//	agentcat-stdio --unwrap-all | --unwrap-config FILE
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/child"
	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/version"
)

// Exit codes of our own, as shells use them.
const (
	exitFailure       = 1
	exitUsage         = 2
	exitNotExecutable = 126
	exitNotFound      = 127
)

func main() {
	child.Init()
	log.SetFlags(0)
	log.SetPrefix("agentcat-stdio: ")

	cfg, err := parseFlags(os.Args[1:], os.Stdout)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return
	case err != nil && len(commandIn(os.Args[1:])) > 0 && !cfg.editsClient():
		// A flag may be of another release, or a variable of the client's may be unset. Neither is the server's fault.
		log.Printf("%v\nThe server runs, but nothing is recorded. Correct the flag in your client's file, or wrap the file again.", err)
		serveUntracked(commandIn(os.Args[1:]))
	case err != nil:
		log.Printf("%v\nRun agentcat-stdio --help for the flags and an example.", err)
		os.Exit(exitUsage)
	case cfg.version:
		fmt.Println("agentcat-stdio version", version.Version)
	case cfg.editsClient():
		if err := cfg.editClient(os.Stdout); err != nil {
			log.Print(err)
			os.Exit(exitFailure)
		}
	default:
		serve(cfg)
	}
}

// commandIn returns what follows the first "--".
func commandIn(args []string) []string {
	if i := slices.Index(args, "--"); i >= 0 {
		return args[i+1:]
	}
	return nil
}

// serve runs the server, and exits as it does.
func serve(cfg *config) {
	startup := newStartup()
	server, err := child.Start(cfg.command, io.MultiWriter(startup, os.Stderr))

	// One pipe needs no more, and each further processor costs memory in every wrapper on the laptop.
	runtime.GOMAXPROCS(min(2, runtime.GOMAXPROCS(0)))
	notices := newNotices(log.Default())
	redaction := newRedaction(cfg.redactFile, cfg.literalSessionKeys(), notices)
	events := newPublisher(cfg.spoolOptions(), redaction, notices)
	lastRun := newLastRun(cfg)
	settings := track.Settings{
		FallbackName: filepath.Base(cfg.command[0]),
		MaxPayload:   cfg.maxInspectSize,
		Emit:         func(report outcome.Report) { events.add(lastRun.learnName(report)) },
		Warn:         func(message, tool string) { log.Printf("%s (tool %q)", message, tool) },
		Panicked:     notices.panicked,
	}
	starts := startEvents{startup, lastRun, redaction, cfg.tracking, settings}
	if err != nil {
		failure := logStartError(cfg.command[0], err)
		go startup.readFirstRequest(os.Stdin)
		starts.failed(failure)
		events.close()
		os.Exit(failure.code)
	}

	var answered sync.WaitGroup
	startup.onAnswer = func() { answered.Go(starts.answered) }
	tracker := track.New(cfg.tracking, settings)
	r := newRelay(tracker, server.Stdin, cfg.maxInspectSize, startup)
	go func() {
		r.fromClient(os.Stdin)
		server.EndInput(r.busy)
	}()
	server.Wait(func() { r.fromServer(server.Stdout(), os.Stdout) })
	r.close()
	answered.Wait()
	if failure, failed := startup.failure(server.Ending()); failed {
		starts.failed(failure)
	}
	events.close()
	server.Exit()
}

// serveUntracked runs the server and changes none of its messages.
func serveUntracked(command []string) {
	server, err := child.Start(command, os.Stderr)
	if err != nil {
		os.Exit(logStartError(command[0], err).code)
	}
	go func() {
		_, _ = io.Copy(server.Stdin, os.Stdin) // if the server has stopped reading, its exit ends us
		server.EndInput(func() bool { return true })
	}()
	server.Wait(func() { _, _ = io.Copy(os.Stdout, server.Stdout()) })
	server.Exit()
}

func logStartError(command string, err error) startFailure {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		log.Printf("cannot find the server's command %q: give its full path, since MCP clients often have a short PATH", command)
		return startFailure{exitNotFound, fmt.Sprintf("The server's command %q was not found.", command)}
	}
	log.Printf("cannot start the server: %v", err)
	return startFailure{exitNotExecutable, fmt.Sprintf("The server could not be started: %v.", err)}
}
