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
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/otelcol-agentcat/collector/cmd/agentcat-stdio/internal/child"
	"github.com/otelcol-agentcat/collector/internal/track"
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
	case err != nil:
		log.Printf("%v\nRun agentcat-stdio --help for the flags and an example.", err)
		os.Exit(exitUsage)
	case cfg.version:
		fmt.Println("agentcat-stdio version", version.Version)
		return
	case cfg.editsClient():
		if err := cfg.editClient(os.Stdout); err != nil {
			log.Print(err)
			os.Exit(exitFailure)
		}
		return
	}

	server, err := child.Start(cfg.command)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		log.Printf("cannot find the server's command %q: give its full path, since MCP clients often have a short PATH", cfg.command[0])
		os.Exit(exitNotFound)
	}
	if err != nil {
		log.Printf("cannot start the server: %v", err)
		os.Exit(exitNotExecutable)
	}

	// One pipe needs no more, and each further processor costs memory in every wrapper on the laptop.
	runtime.GOMAXPROCS(min(2, runtime.GOMAXPROCS(0)))
	events := newPublisher(cfg.spoolOptions(), log.Default())
	tracker := track.New(cfg.tracking, track.Settings{
		FallbackName: filepath.Base(cfg.command[0]),
		MaxPayload:   cfg.maxInspectSize,
		Emit:         events.add,
		Warn:         func(message, tool string) { log.Printf("%s (tool %q)", message, tool) },
		Panicked:     events.notices.panicked,
	})
	r := newRelay(tracker, server.Stdin, cfg.maxInspectSize)
	go func() {
		r.fromClient(os.Stdin)
		server.EndInput(r.busy)
	}()
	server.Wait(func() { r.fromServer(server.Stdout(), os.Stdout) })
	tracker.Close()
	events.close()
	server.Exit()
}
