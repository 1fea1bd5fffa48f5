package candidate

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/child"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
)

const (
	// exitGrace is how long a server gets to end by itself, once its input is closed.
	exitGrace = time.Second
	// maxClue is how much of a server's own words an error quotes.
	maxClue = 600
)

// Start runs a server that speaks stdio. The program must have called child.Init. Each request gets the timeout.
func Start(ctx context.Context, command []string, timeout time.Duration) (*Server, error) {
	p := &process{messages: make(chan []byte), closing: make(chan struct{}), ended: make(chan struct{})}
	var err error
	if p.server, err = child.Start(command, p); err != nil {
		return nil, fmt.Errorf("the server cannot be started: %w", err)
	}
	go func() {
		defer close(p.ended)
		p.server.Wait(p.read)
	}()
	return open(ctx, p, timeout)
}

// Noise returns the first line of a stdio server's output that was no message, or "".
func (s *Server) Noise() string {
	p, ok := s.transport.(*process)
	if !ok {
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.noise
}

type process struct {
	server         *child.Server
	messages       chan []byte
	closing, ended chan struct{}
	// tooLarge may be read once ended is closed.
	tooLarge bool

	mu        sync.Mutex
	noise     string
	lastWords []byte
}

// Write keeps the end of the server's standard error.
func (p *process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastWords = append(p.lastWords, b...)
	p.lastWords = p.lastWords[max(0, len(p.lastWords)-maxClue):]
	return len(b), nil
}

func (p *process) read() {
	lines := bufio.NewScanner(p.server.Stdout())
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if !eachMessage(line, func(m jsonrpc.Message) bool { return m.Has("jsonrpc") }) {
			p.mu.Lock()
			if p.noise == "" {
				p.noise = string(line[:min(len(line), maxClue)])
			}
			p.mu.Unlock()
			continue
		}
		select {
		case p.messages <- bytes.Clone(line):
		case <-p.closing:
		}
	}
	if p.tooLarge = errors.Is(lines.Err(), bufio.ErrTooLong); p.tooLarge {
		go p.server.Stop()
	}
}

func (p *process) send(ctx context.Context, message []byte, _ http.Header, receive func(jsonrpc.Message) bool) error {
	// A server that reads nothing would block the write. One that has exited fails it, and is reported below.
	written := make(chan struct{})
	go func() {
		defer close(written)
		_, _ = p.server.Stdin.Write(append(message, '\n'))
	}()
	sent, incoming := written, p.messages
	if receive == nil {
		incoming = nil
	} else {
		sent = nil
	}
	for {
		select {
		case <-sent:
			return nil
		case line := <-incoming:
			if eachMessage(line, receive) {
				return nil
			}
		case <-p.ended:
			if p.tooLarge {
				return errTooLarge
			}
			return fmt.Errorf("%w with code %d%s", ErrExited, p.server.Ending().Code, p.clues())
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *process) clues() (text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.noise != "" {
		text += fmt.Sprintf(". It printed %q on standard output, which is only for messages", p.noise)
	}
	if words := strings.Join(strings.Fields(string(p.lastWords)), " "); words != "" {
		text += ". Its last words: " + strings.ToValidUTF8(words, "")
	}
	return text
}

func (p *process) close() {
	close(p.closing)
	_ = p.server.Stdin.Close()
	select {
	case <-p.ended:
	case <-time.After(exitGrace):
		go p.server.Stop()
		<-p.ended
	}
	p.server.Release()
}
