package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/eventfile"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// endpoint keeps the lines of each post that answer lets pass. The tests in test/e2e use the real one.
type endpoint struct {
	*httptest.Server
	mu    sync.Mutex
	lines []string
}

func newEndpoint(t *testing.T, answer func(w http.ResponseWriter, body string) bool) *endpoint {
	e := new(endpoint)
	e.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "/token/v1/public/events/", r.URL.Path)
		assert.NotEmpty(t, r.Header.Get(eventfile.ReplayHeader))
		e.mu.Lock()
		defer e.mu.Unlock()
		if answer == nil || !answer(w, string(body)) {
			e.lines = append(e.lines, strings.Split(strings.TrimSpace(string(body)), "\n")...)
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	t.Cleanup(e.Close)
	return e
}

func (e *endpoint) replay(t *testing.T, input string, args ...string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	if len(args) == 0 {
		args = []string{"-"}
	}
	status = run(t.Context(), append([]string{"--collector", e.URL + "/token/"}, args...), strings.NewReader(input), &out, &errs)
	return status, out.String(), errs.String()
}

func batch(ids ...string) string {
	var records []string
	for _, id := range ids {
		records = append(records, fmt.Sprintf(`{"body":{},"attributes":[{"key":"agentcat.event.id","value":{"stringValue":%q}}]}`, id))
	}
	return `{"resourceLogs":[{"resource":{"attributes":[{"key":"host.name","value":{"stringValue":"a"}}]},"scopeLogs":[{"scope":{"name":"s"},"logRecords":[` +
		strings.Join(records, ",") + `]}]}]}`
}

func single(id string) string {
	return fmt.Sprintf(`{"id":%q,"event_type":"x","parameters":{"n":9007199254740993,"s":"é"}}`, id)
}

func TestEachEventOfAnArrayGoesAsItsOwnLine(t *testing.T) {
	e := newEndpoint(t, nil)
	status, stdout, _ := e.replay(t, "["+batch("a", "b")+","+single("c")+"]")
	assert.Zero(t, status)
	assert.Equal(t, "-: sent 3 events\n", stdout)
	assert.Equal(t, []string{batch("a"), batch("b"), single("c")}, e.lines)
}

func TestWhatIsSkippedIsReported(t *testing.T) {
	cut := batch("c", "d")
	cut = cut[:len(cut)-20]
	e := newEndpoint(t, nil)
	status, stdout, _ := e.replay(t, strings.Join([]string{
		batch("a", ""), `{"resourceSpans":[]}`, `{"level":"info"}`, `{"resourceLogs":7}`, cut + batch("e"), single("f"), batch("g")[:50],
	}, "\n"))
	assert.Zero(t, status)
	assert.Equal(t, []string{batch("a"), batch("c"), batch("e"), single("f")}, e.lines, "whole events in a line that was cut are kept")
	assert.Equal(t, `-: sent 4 events
  skipped 1, at line 4: a batch that is not valid OTLP
  skipped 2, at lines 5, 7: cut short or not JSON
  skipped 1, at line 1: log records of another program
  skipped 1, at line 3: not an event
  skipped 1, at line 2: traces or metrics
`, stdout)
}

func TestFileWithoutEventsFails(t *testing.T) {
	status, stdout, stderr := newEndpoint(t, nil).replay(t, strings.Repeat("id,tool\n", 9))
	assert.Equal(t, 1, status)
	assert.Contains(t, stdout, "skipped 9, at lines 1, 2, 3, 4, 5, …")
	assert.Contains(t, stderr, "JSON Lines, or a JSON array")
}

func TestEventsWithoutAnIDGetTheSameOneEachTime(t *testing.T) {
	e := newEndpoint(t, nil)
	for range 2 {
		e.replay(t, strings.Repeat(`{"eventType":"x"}`+"\n", 2))
	}
	assert.Equal(t, e.lines[:2], e.lines[2:])
	assert.NotEqual(t, e.lines[0], e.lines[1])
	assert.Regexp(t, `^evt_\w{27}$`, rawjson.String(rawjson.Get([]byte(e.lines[0]), "id")))
}

func TestEventsThatAnExplorerWouldDropGetAWarning(t *testing.T) {
	dated := func(at time.Time) string {
		return fmt.Sprintf(`{"event_type":"x","timestamp":%q}`+"\n", at.Format(time.RFC3339)) +
			strings.Replace(batch("a"), `{"body"`, fmt.Sprintf(`{"timeUnixNano":"%d","body"`, at.UnixNano()), 1) + "\n"
	}
	_, _, stderr := newEndpoint(t, nil).replay(t, dated(time.Now().AddDate(0, 0, -29))+dated(time.Now().AddDate(0, 0, -31))+batch("b"))
	assert.Contains(t, stderr, "-: 2 events older than 30 days")
}

func TestBusyCollectorIsWaitedForAndARefusedEventSkipped(t *testing.T) {
	busy := true
	e := newEndpoint(t, func(w http.ResponseWriter, body string) bool {
		switch {
		case busy:
			busy = false
			http.Error(w, `{"error":"full"}`, http.StatusServiceUnavailable)
		case strings.Contains(body, `"3"`):
			http.Error(w, `{"error":"too large"}`, http.StatusRequestEntityTooLarge)
		default:
			return false
		}
		return true
	})
	var file string
	for i := range 2*postEvents + 1 {
		file += single(fmt.Sprint(i+1)) + "\n"
	}
	status, stdout, stderr := e.replay(t, file)
	assert.Zero(t, status)
	assert.Len(t, slices.Compact(e.lines), 2*postEvents)
	assert.Equal(t, "-: sent 400 events\n  skipped 1, at line 3: the collector answered 413 \"too large\"\n", stdout)
	assert.Contains(t, stderr, `waiting, since the collector answered 503 "full"`)
}

func TestRefusalThatEveryEventGetsSkipsNone(t *testing.T) {
	var file string
	for i := range 2 * postEvents {
		file += single(fmt.Sprint(i)) + "\n"
	}
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge} {
		// The outage begins after the first post, and outlasts the halving of the second.
		posts := 0
		e := newEndpoint(t, func(w http.ResponseWriter, _ string) bool {
			posts++
			down := posts > 1 && posts <= 1+2*postEvents
			if down {
				http.Error(w, `{"error":"no"}`, status)
			}
			return down
		})
		exit, stdout, stderr := e.replay(t, file)
		assert.Zero(t, exit)
		assert.Equal(t, "-: sent 400 events\n", stdout)
		assert.Contains(t, stderr, "waiting, since")

		e = newEndpoint(t, func(w http.ResponseWriter, _ string) bool { http.Error(w, `{"error":"no"}`, status); return true })
		exit, stdout, stderr = e.replay(t, file)
		assert.Equal(t, 1, exit)
		assert.Equal(t, "-: sent 0 events\n", stdout)
		assert.Contains(t, stderr, fmt.Sprintf(`line 1: the collector answered %d "no"`, status))
	}
}

func TestWrongCollectorEndsTheReplay(t *testing.T) {
	for status, want := range map[int]string{http.StatusUnauthorized: "401", http.StatusOK: "is --collector the events endpoint?", http.StatusServiceUnavailable: "503"} {
		e := newEndpoint(t, func(w http.ResponseWriter, _ string) bool { w.WriteHeader(status); return true })
		exit, stdout, stderr := e.replay(t, single("a"), "--patience=0", "-")
		assert.Equal(t, 1, exit)
		assert.Equal(t, "-: sent 0 events\n", stdout)
		assert.Contains(t, stderr, want)
	}
	e := newEndpoint(t, nil)
	e.Close()
	exit, _, stderr := e.replay(t, single("a"))
	assert.Equal(t, 1, exit)
	assert.Contains(t, stderr, "no collector answers at http://127.0.0.1:")
	assert.NotContains(t, stderr, "token")
}

func TestFileThatTheCollectorAppendsToEnds(t *testing.T) {
	name := filepath.Join(t.TempDir(), "events.jsonl")
	file, err := os.Create(name)
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	_, err = file.WriteString(strings.Repeat(single("a")+"\n", 3*postEvents))
	require.NoError(t, err)
	e := newEndpoint(t, func(_ http.ResponseWriter, body string) bool {
		_, _ = file.WriteString(body)
		return false
	})
	status, _, _ := e.replay(t, "", name)
	assert.Zero(t, status)
	assert.Len(t, e.lines, 3*postEvents)
}
