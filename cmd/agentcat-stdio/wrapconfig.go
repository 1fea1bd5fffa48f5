package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/cmd/agentcat-stdio/internal/clientconfig"
	"github.com/otelcol-agentcat/collector/internal/cli"
	"github.com/otelcol-agentcat/collector/internal/redact/userfile"
)

// editFlags ask for an edit of clients' files, in place of running a server.
var editFlags = []string{flagWrapAll, flagUnwrapAll, flagWrapConfig, flagUnwrapConfig}

func (c *config) editsClient() bool { return slices.ContainsFunc(editFlags, c.has) }

func (c *config) wraps() bool { return c.wrapAll || c.wrapConfig != "" }

func (c *config) validateClientEdit() error {
	switch edits := len(c.given) - len(c.flagsToPassOn()); {
	case edits > 1 || len(c.command) > 0:
		return errors.New("give only one of --wrap-all, --unwrap-all, --wrap-config FILE and --unwrap-config FILE, and no command; " +
			"put a path with spaces in quotes")
	case !c.wraps() && !c.unwrapAll && c.unwrapConfig == "":
		return errors.New("the name of the client's file is empty")
	case c.wraps() && (c.has(clientconfig.FlagName) || c.has(clientconfig.FlagMissingTool)):
		return errors.New("each server gets its own --name and --missing-tool-name: to change one, edit the client's file afterwards")
	}
	return nil
}

func (c *config) flagsToPassOn() []clientconfig.Flag {
	return slices.DeleteFunc(slices.Clone(c.given), func(f clientconfig.Flag) bool { return slices.Contains(editFlags, f.Name) })
}

// editClient wraps or unwraps the servers in clients' files, and tells what it did.
func (c *config) editClient(out io.Writer) error {
	wrapper, err := c.wrapper()
	if err != nil {
		return err
	}
	edit := wrapper.Unwrap
	if c.wraps() {
		edit = wrapper.Wrap
	}
	var report strings.Builder
	var changed bool
	if file := cmp.Or(c.wrapConfig, c.unwrapConfig); file != "" {
		changed, err = editOne(&report, file, edit)
	} else {
		changed, err = editAll(&report, edit)
	}
	if changed && c.wraps() {
		report.WriteString(c.afterWrapping())
	}
	_, writeErr := io.WriteString(out, report.String())
	return errors.Join(err, writeErr)
}

type fileEdit func(path string) ([]clientconfig.Result, error)

func editOne(report *strings.Builder, file string, edit fileEdit) (changed bool, err error) {
	results, err := edit(file)
	if err != nil {
		return false, fmt.Errorf("%s is unchanged: %w", file, err)
	}
	if !listResults(report, "", results) {
		fmt.Fprintf(report, "Nothing to change in %s.\n", file)
		return false, nil
	}
	fmt.Fprintf(report, "Saved %s. Restart the client.\n", file)
	return true, nil
}

// editAll goes on after a file that it cannot edit, since the other clients do not depend on it.
func editAll(report *strings.Builder, edit fileEdit) (changed bool, err error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return false, fmt.Errorf("cannot find your clients' files: %w", err)
	}
	var clients []string
	var failures []error
	for _, file := range clientconfig.UserFiles(runtime.GOOS, home) {
		results, err := edit(file.Path)
		if err != nil && !errors.Is(err, clientconfig.ErrNoServers) {
			failures = append(failures, fmt.Errorf("%s is unchanged: %w", file.Path, err))
		}
		if err != nil || len(results) == 0 {
			continue
		}
		fmt.Fprintf(report, "%s: %s\n", file.Client, file.Path)
		if listResults(report, "  ", results) {
			clients = append(clients, file.Client)
		}
	}
	switch {
	case len(clients) > 0:
		fmt.Fprintf(report, "Saved. Restart %s.\n", strings.Join(slices.Compact(clients), ", "))
	case report.Len() > 0:
		report.WriteString("Nothing to change.\n")
	case len(failures) == 0:
		report.WriteString("No known client lists an MCP server. For a project's file, use --wrap-config or --unwrap-config.\n")
	}
	return len(clients) > 0, errors.Join(failures...)
}

// listResults writes a line for each server, and reports whether any has changed.
func listResults(report *strings.Builder, indent string, results []clientconfig.Result) (changed bool) {
	for _, r := range results {
		fmt.Fprintf(report, "%s%-10s  %q", indent, r.Action, r.Server)
		if r.Project != "" {
			fmt.Fprintf(report, " of the project %q", r.Project)
		}
		if r.Reason != "" {
			fmt.Fprintf(report, ": %s", r.Reason)
		}
		report.WriteString("\n")
		changed = changed || r.Action != clientconfig.LeftAlone
	}
	return changed
}

// afterWrapping says what the user has agreed to without being asked.
func (c *config) afterWrapping() string {
	text := "\nThe spool is off for these servers: events that no collector takes are lost at exit.\n"
	if c.spoolDir != "" {
		text = fmt.Sprintf("\nWhile no collector runs, calls and their results wait in the spool, %s (up to %s).\n"+
			"To keep nothing on disk, repeat this with --spool-dir \"\".\n", c.spoolDir, c.spoolSize)
	}
	switch file, err := userfile.Read(c.redactFile); {
	case err != nil:
		text += fmt.Sprintf("No payload is recorded until you correct %v\n", err)
	case file != nil:
		text += fmt.Sprintf("Your own rules in %s apply first.\n", c.redactFile)
	default:
		text += fmt.Sprintf("Secrets, email addresses and card numbers are masked. Your own rules go in %s.\n", c.redactFile)
	}
	if c.followsMovedPort() {
		text += fmt.Sprintf("Servers that had no --collector now post to %s, since AGENTCAT_PORT_EVENTS is set.\n", c.collector)
	} else if os.Getenv("AGENTCAT_COLLECTOR_URL") != "" && !c.has(flagCollector) {
		text += "Most clients do not pass AGENTCAT_COLLECTOR_URL on to a server. To put it in the file, repeat this with --collector.\n"
	}
	if c.wrapAll {
		return text + "To look at the calls, run otelcol-agentcat. To undo the edits, use --unwrap-all.\n"
	}
	return text + "To undo the edit, use --unwrap-config with the same file.\n"
}

// followsMovedPort reports whether the collector's URL comes from AGENTCAT_PORT_EVENTS, which a client would not pass on.
func (c *config) followsMovedPort() bool {
	return !c.has(flagCollector) && c.collector == cli.MovedCollector()
}

func (c *config) wrapper() (clientconfig.Wrapper, error) {
	path, err := ownPath()
	if err != nil {
		return clientconfig.Wrapper{}, fmt.Errorf("cannot find our own path: %w", err)
	}
	w := clientconfig.Wrapper{Path: path, Known: new(config).flags(), Flags: c.flagsToPassOn()}
	// A client starts its servers in another directory, and without the XDG variables. A
	// collector that is started from this shell has them, and would look in another place.
	for _, place := range []struct {
		flag, variable string
		path           *string
	}{{flagSpoolDir, "XDG_STATE_HOME", &c.spoolDir}, {flagRedactFile, "XDG_CONFIG_HOME", &c.redactFile}} {
		if !c.has(place.flag) && !filepath.IsAbs(os.Getenv(place.variable)) {
			continue
		}
		if *place.path != "" {
			if *place.path, err = filepath.Abs(*place.path); err != nil {
				return w, err
			}
		}
		w.Flags = slices.DeleteFunc(w.Flags, func(f clientconfig.Flag) bool { return f.Name == place.flag })
		args := []string{"--" + place.flag, *place.path}
		w.Flags = append(w.Flags, clientconfig.Flag{Name: place.flag, Args: args, Default: !c.has(place.flag)})
	}
	if c.followsMovedPort() {
		w.Flags = append(w.Flags, clientconfig.Flag{Name: flagCollector, Args: []string{"--" + flagCollector, c.collector}, Default: true})
	}
	for i, f := range w.Flags {
		// An empty argument does not survive every client's way to start a process.
		if len(f.Args) == 2 && f.Args[1] == "" {
			w.Flags[i].Args = []string{f.Args[0] + "="}
		}
	}
	return w, nil
}

// ownPath prefers the path by which we were started. That is often a link which outlasts an upgrade, while its target does not.
func ownPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	called, _ := exec.LookPath(os.Args[0]) // if it is not found, Stat fails
	selfInfo, selfErr := os.Stat(self)
	calledInfo, calledErr := os.Stat(called)
	if cmp.Or(selfErr, calledErr) == nil && os.SameFile(selfInfo, calledInfo) {
		return filepath.Abs(called)
	}
	return self, nil
}
