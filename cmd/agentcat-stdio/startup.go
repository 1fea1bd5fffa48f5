package main

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/otelcol-agentcat/collector/internal/child"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	// maxOutput is how much is sure to be kept of the end of a server's output.
	maxOutput = 64 << 10
	// clientPatience tells a client that gave up on the server from one that was closed just after it started.
	clientPatience = 10 * time.Second
)

// startup watches a server until its first answer, to tell why it did not start.
type startup struct {
	began time.Time
	// request is the client's first. asked is closed once it has come, or cannot come.
	request   atomic.Pointer[jsonrpc.Message]
	asked     chan struct{}
	closeOnce sync.Once

	answered, hungUp atomic.Bool
	// onAnswer is called at the first answer. It must not block.
	onAnswer func()

	mu sync.Mutex
	// output is the end of what the server wrote, other than messages.
	output []byte
}

func newStartup() *startup {
	return &startup{began: time.Now(), asked: make(chan struct{}), onAnswer: func() {}}
}

func (s *startup) clientSaid(line []byte) {
	if s.request.Load() != nil || s.answered.Load() {
		return
	}
	if message := jsonrpc.Parse(bytes.Clone(line)); message.Method() != "" {
		s.request.Store(&message)
		s.closeOnce.Do(func() { close(s.asked) })
	}
}

func (s *startup) inputEnded() {
	s.hungUp.Store(true)
	s.closeOnce.Do(func() { close(s.asked) })
}

// readFirstRequest stands in for the relay where there is no server.
func (s *startup) readFirstRequest(client io.Reader) {
	line, _ := newLineReader(client, maxOutput).next()
	s.clientSaid(line)
	s.inputEnded()
}

// serverSaid takes a line of standard output, or the head of one that is cut.
func (s *startup) serverSaid(line []byte, cut bool) {
	if s.answered.Load() {
		return
	}
	switch message := jsonrpc.Parse(line); {
	case cut || message.IsResponse() && message.Has("id") || jsonrpc.IsBatch(line) && rawjson.Valid(line):
		s.answered.Store(true)
		s.onAnswer()
	case message.Method() == "":
		_, _ = s.Write(line)
	}
}

// Write takes what the server writes for people to read. It never fails.
func (s *startup) Write(text []byte) (int, error) {
	if s.answered.Load() {
		return len(text), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.output = append(s.output, text...); len(s.output) > 2*maxOutput {
		// A line without its start may hold a secret without its label.
		_, whole, _ := bytes.Cut(s.output[len(s.output)-maxOutput:], []byte("\n"))
		s.output = bytes.Clone(whole)
	}
	return len(text), nil
}

func (s *startup) written() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.output)
}

// startFailure is why a server gave no answer.
type startFailure struct {
	// code is the exit code.
	code    int
	summary string
}

// failure reports false for a server that answered, and for one that its client gave no time to.
func (s *startup) failure(end child.Ending) (startFailure, bool) {
	switch waited := time.Since(s.began); {
	case s.answered.Load():
		return startFailure{}, false
	case end.Stopped || end.Code == 0 && s.hungUp.Load():
		gaveUp := s.request.Load() != nil && waited >= clientPatience
		return startFailure{end.Code, "The server did not answer before its client gave up."}, gaveUp
	case end.Signal != "":
		return startFailure{end.Code, fmt.Sprintf("The server was ended by a signal (%s) before it answered.", end.Signal)}, true
	}
	return startFailure{end.Code, fmt.Sprintf("The server exited with code %d before it answered.", end.Code)}, true
}
