package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

// The notes that one run of a server leaves for the next.
const (
	// noteName is what the server calls itself, so that a run that never starts counts for the same server.
	noteName = "name"
	// noteFailed is the name under which a start has failed, so that the next one that works can say so.
	noteFailed = "failed"
)

// lastRun keeps a server's notes beside the spool. They are hints: without a disk to write on, there are none.
type lastRun struct {
	directory string
	// key is a hash, since a command may hold a token. Its first byte names the files, which bounds their number.
	key string
	// named reports that --name leaves no name to learn.
	named   bool
	learned sync.Once
}

func newLastRun(cfg *config) *lastRun {
	identity := cfg.tracking.Name
	if identity == "" {
		for _, word := range cfg.command {
			// "node index.js" is another server in each directory.
			if _, err := os.Stat(word); err == nil {
				word, _ = filepath.Abs(word)
			}
			identity += "\x00" + word
		}
	}
	return &lastRun{directory: cfg.spoolDir, key: fmt.Sprintf("%x", sha256.Sum256([]byte(identity))), named: cfg.tracking.Name != ""}
}

func (l *lastRun) path(note string) string {
	return filepath.Join(l.directory, "servers", l.key[:2]+"."+note)
}

func (l *lastRun) read(note string) string {
	if l.directory == "" {
		return ""
	}
	content, _ := os.ReadFile(l.path(note)) // no file, no note
	if text, ours := strings.CutPrefix(string(content), l.key+" "); ours {
		return text
	}
	return ""
}

// write removes the note if text is empty.
func (l *lastRun) write(note, text string) {
	switch {
	case l.directory == "" || l.read(note) == text:
	case text == "":
		_ = os.Remove(l.path(note))
	case os.MkdirAll(filepath.Dir(l.path(note)), 0o700) == nil:
		_ = os.WriteFile(l.path(note), []byte(l.key+" "+text), 0o600)
	}
}

// learnName returns the report, which then notes the server's name as its record is made.
func (l *lastRun) learnName(report outcome.Report) outcome.Report {
	if l.named {
		return report
	}
	return editedReport{report, func(r *event.Record) {
		// Without a version beside it, the name may be only the command's.
		if r.ServerVersion != "" {
			l.learned.Do(func() { l.write(noteName, r.ServerName) })
		}
	}}
}
