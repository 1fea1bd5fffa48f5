package track

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

var update = flag.Bool("update", false, "rewrite the indented lines of the conversations")

// TestConversations plays each file of testdata/conversations, whose README has the format.
func TestConversations(t *testing.T) {
	paths, err := filepath.Glob("testdata/conversations/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.ReadFile(path)
			require.NoError(t, err)
			want := strings.ReplaceAll(string(file), "\r\n", "\n")
			synctest.Test(t, func(t *testing.T) {
				got := play(t, want)
				if *update {
					require.NoError(t, os.WriteFile(path, []byte(got), 0o600))
					return
				}
				assert.Equal(t, want, got, "if the change is meant, run go test ./internal/track -update")
			})
		})
	}
}

// conversation is a transport between a scripted client and a scripted server.
type conversation struct {
	t        *testing.T
	opts     options.Options
	tracker  *Tracker
	caller   callers.Caller
	exchange *Exchange
	// listing is the result that the server gives to the tracker's own tools/list.
	listing string
	out     strings.Builder
	events  []*event.Record
}

// play returns the script with what happened below each of its lines.
func play(t *testing.T, script string) string {
	c := &conversation{t: t, opts: options.Default()}
	c.opts.SendServerInfo = false
	c.caller = callers.Caller{Header: http.Header{}, HTTPVersion: "1.1", Address: "192.0.2.1", Send: c.answerOwnRequest}
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "  ") {
			continue
		}
		c.out.WriteString(line)
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			step, text, _ := strings.Cut(line, ":")
			c.do(step, strings.TrimSpace(text))
			synctest.Wait()
			c.printEvents()
		}
	}
	c.tracker.Close()
	c.printEvents()
	return numberRandomIDs(c.out.String())
}

func (c *conversation) do(step, text string) {
	switch step {
	case "options":
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		require.NoError(c.t, decoder.Decode(&c.opts))
		require.NoError(c.t, c.opts.Validate())
	case "stdio":
		c.caller = callers.Caller{Session: "pipe", Send: c.answerOwnRequest}
	case "session":
		c.caller.Session = text
	case "header":
		name, value, _ := strings.Cut(text, "=")
		c.caller.Header = c.caller.Header.Clone()
		c.caller.Header.Set(name, value)
	case "server lists":
		c.listing = text
	case "client sends":
		c.request([]byte(text))
	case "server opens session":
		c.exchange.Accepted(text)
		c.caller.Session = text
	case "server sends":
		time.Sleep(5 * time.Millisecond)
		c.exchange.Accepted("")
		edited, _ := c.exchange.Reply([]byte(text))
		c.print("client gets", sameOr(edited, text))
	case "server streams":
		time.Sleep(5 * time.Millisecond)
		edited, _ := c.tracker.Reply(new(c.caller), []byte(text))
		c.print("client gets", sameOr(edited, text))
	case "server fails":
		status, err := strconv.Atoi(text)
		require.NoError(c.t, err)
		c.exchange.Fail(outcome.HTTPFailure(status))
	default:
		require.Failf(c.t, "unknown step", "%q", step)
	}
}

func (c *conversation) request(body []byte) {
	if c.tracker == nil {
		c.tracker = New(c.opts, Settings{
			FallbackName: "fallback", MaxPayload: 1000, Listed: func(error) {},
			Emit: func(o outcome.Report) { c.events = append(c.events, o.Record()) },
			Warn: func(message, tool string) { c.print("warning", tool+": "+message) },
		})
		pauseHandshakes(c.tracker)
	}
	c.exchange = c.tracker.Request(c.t.Context(), new(c.caller), body)
	if c.exchange.Refusal != nil {
		c.print("client gets", string(c.exchange.Refusal))
		return
	}
	c.print("server gets", sameOr(c.exchange.Forward.Bytes(), string(body)))
	c.printHeaders(c.exchange.Header)
}

func (c *conversation) answerOwnRequest(_ context.Context, request []byte, header http.Header, reply func([]byte) bool) error {
	c.print("server gets", string(request))
	c.printHeaders(header)
	reply([]byte(resultOf(string(rawjson.Get(request, "id")), c.listing)))
	return nil
}

func (c *conversation) print(label, text string) { fmt.Fprintf(&c.out, "  %s: %s\n", label, text) }

func (c *conversation) printHeaders(header http.Header) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		c.print("  "+name, header.Get(name))
	}
}

func (c *conversation) printEvents() {
	for _, e := range c.events {
		e.AgentCatVersion = ""
		text, err := e.MarshalJSON()
		require.NoError(c.t, err)
		c.print("event", e.EventType)
		fields, _ := rawjson.ParseObject(text)
		slices.SortFunc(fields.Members, func(a, b rawjson.Member) int { return slices.Compare(a.Name, b.Name) })
		for _, m := range fields.Members {
			c.print("  "+string(m.Name), string(m.Value))
		}
	}
	c.events = nil
}

func sameOr(got []byte, sent string) string {
	if string(got) == sent {
		return "the same bytes"
	}
	return string(got)
}

var randomID = regexp.MustCompile(`(ses_|evt_)[0-9A-Za-z]{27}|(otelcol-agentcat-)[A-Z2-7]{26}`)

// numberRandomIDs replaces each ID that the tracker made up by its number, so that equal IDs stay equal.
func numberRandomIDs(text string) string {
	names, counts := map[string]string{knownSession: knownSession}, map[string]int{}
	return randomID.ReplaceAllStringFunc(text, func(id string) string {
		if names[id] == "" {
			prefix := randomID.ReplaceAllString(id, "$1$2")
			counts[prefix]++
			names[id] = fmt.Sprintf("%s<%d>", prefix, counts[prefix])
		}
		return names[id]
	})
}
