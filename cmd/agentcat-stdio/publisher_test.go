package main

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// endpoint is an events endpoint whose answers a test chooses.
type endpoint struct {
	url string
	// redactFile is that of its publishers.
	redactFile string

	mu     sync.Mutex
	status func(r *http.Request, body string) int
	// taken has the path and the body of each post that got 202.
	taken []string
}

func always(status int) func(*http.Request, string) int {
	return func(*http.Request, string) int { return status }
}

func startEndpoint(t *testing.T, status func(r *http.Request, body string) int) *endpoint {
	e := &endpoint{status: status}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e.mu.Lock()
		status := e.status
		e.mu.Unlock()
		code := status(r, string(body))
		if code == http.StatusAccepted {
			e.mu.Lock()
			e.taken = append(e.taken, r.URL.Path+" "+string(body))
			e.mu.Unlock()
		}
		w.WriteHeader(code)
	}))
	t.Cleanup(server.Close)
	e.url = server.URL + "/secret-token"
	return e
}

func (e *endpoint) answer(status int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.status = always(status)
}

func (e *endpoint) posts() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.taken)
}

func (e *endpoint) waitFor(t *testing.T, text string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(strings.Join(e.posts(), ""), text) }, time.Minute, 10*time.Millisecond)
}

// publisher returns one for this endpoint, and a function that closes it and returns its warnings.
func (e *endpoint) publisher(spoolDir string) (p *publisher, exit func() string) {
	var stderr strings.Builder
	notices := newNotices(log.New(&stderr, "", 0))
	opts := spool.WriterOptions{Collector: e.url, Directory: spoolDir, MaxSize: 2000}
	p = newPublisher(opts, newRedaction(e.redactFile, nil, notices), notices)
	return p, func() string {
		p.close()
		return stderr.String()
	}
}

func intents(texts ...string) []*event.Record {
	var records []*event.Record
	for _, text := range texts {
		records = append(records, &event.Record{Event: agentcat.Event{UserIntent: text}})
	}
	return records
}

func (e *endpoint) spooled(t *testing.T, dir string) (texts []string) {
	reader := spool.Reader{Directory: dir, Selection: spool.ForCollector(e.url), Deliver: func(_ context.Context, records []*event.Record) (int, error) {
		for _, r := range records {
			texts = append(texts, r.UserIntent)
		}
		return len(records), nil
	}}
	require.NoError(t, reader.Drain(t.Context()))
	return texts
}

// failing answers 503 to the posts with these numbers.
func failing(numbers ...int64) func(*http.Request, string) int {
	var posts atomic.Int64
	return func(*http.Request, string) int {
		if slices.Contains(numbers, posts.Add(1)) {
			return http.StatusServiceUnavailable
		}
		return http.StatusAccepted
	}
}

type reportFunc func() *event.Record

func (reportFunc) Size() int               { return 1 }
func (f reportFunc) Record() *event.Record { return f() }

var plainReport = reportFunc(func() *event.Record { return new(event.Record) })

func TestRetriesWithOneWarning(t *testing.T) {
	e := startEndpoint(t, failing(1, 2))
	p, exit := e.publisher("")
	p.publish(t.Context(), intents("a"))
	warnings := exit()
	assert.Len(t, e.posts(), 1)
	assert.Equal(t, 1, strings.Count(warnings, "\n"))
	assert.NotContains(t, warnings, "secret-token")
}

func TestWithNoSpoolWhatIsLostAtExitIsCounted(t *testing.T) {
	p, exit := startEndpoint(t, always(http.StatusServiceUnavailable)).publisher("")
	p.add(plainReport)
	p.add(plainReport)
	assert.Contains(t, exit(), "events lost to the collector's absence: 2\n")
}

func TestEventTooLargeForTheCollectorLosesOnlyItsPayloads(t *testing.T) {
	large := &event.Record{Event: agentcat.Event{Response: []byte(`"` + strings.Repeat("x", 2000) + `"`)}}
	small := &event.Record{Event: agentcat.Event{Response: []byte(`"kept"`)}}
	e := startEndpoint(t, func(_ *http.Request, body string) int {
		if len(body) > 1000 {
			return http.StatusRequestEntityTooLarge
		}
		return http.StatusAccepted
	})
	p, exit := e.publisher("")
	p.publish(t.Context(), []*event.Record{large, small})
	assert.Empty(t, exit())
	taken := e.posts()
	require.Len(t, taken, 2)
	assert.Contains(t, taken[0], event.TagPayloadOmitted)
	assert.Contains(t, taken[1], "kept")
}

func TestPanicCostsOneEvent(t *testing.T) {
	e := startEndpoint(t, always(http.StatusAccepted))
	p, exit := e.publisher("")
	// The first fails while its record is made, and the second while that is written.
	p.deliver(t.Context(), []outcome.Report{plainReport, reportFunc(func() *event.Record { panic("fault") }), reportFunc(func() *event.Record { return nil }), plainReport})
	warnings := exit()
	assert.Equal(t, 2, strings.Count(strings.Join(e.posts(), ""), "\n"))
	assert.Equal(t, 1, strings.Count(warnings, "Please report"))
	assert.Contains(t, warnings, "events lost to faults in tracking: 2")
}

func withDescription() []*event.Record {
	info := &event.Record{Event: agentcat.Event{EventType: event.TypeServerInfo}, ServerInfo: []byte(`{"server_name":"s"}`)}
	info.OwnTools = []byte(`[{"name":"own"}]`)
	return slices.Concat(intents("first"), []*event.Record{info}, intents("last"))
}

func TestDescriptionGoesToItsOwnPathAndNothingIsSentTwice(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		e := startEndpoint(t, failing(1, 3))
		p, exit := e.publisher(dir)
		p.publish(t.Context(), withDescription())
		e.waitFor(t, "last")
		exit()
		assert.Regexp(t, `^\S+/events/ .*first.*\n\S+/server-info/ \{"server_name":"s".*\[\{"name":"own"\}\]\}\}\S+/events/ .*last.*\n$`, strings.Join(e.posts(), ""))
	}
}

func TestDescriptionThatHasNoPathHoldsUpNoEvent(t *testing.T) {
	e := startEndpoint(t, func(r *http.Request, _ string) int {
		if strings.HasSuffix(r.URL.Path, agentcat.ServerInfoPath) {
			return http.StatusNotFound
		}
		return http.StatusAccepted
	})
	p, exit := e.publisher("")
	p.publish(t.Context(), withDescription())
	assert.Contains(t, exit(), "events lost to the collector's refusal: 1")
	assert.Equal(t, 2, strings.Count(strings.Join(e.posts(), ""), "user_intent"))
}

func TestSpooledEventsAreSentOnceTheCollectorIsBack(t *testing.T) {
	e, dir := startEndpoint(t, always(http.StatusServiceUnavailable)), t.TempDir()
	earlier, exit := e.publisher(dir)
	earlier.publish(t.Context(), intents("earlier, for dana@example.com"))
	assert.Regexp(t, `^cannot send .* in the spool, .* redacted; --spool-dir "" turns that off\n$`, exit())

	p, exit := e.publisher(dir)
	p.publish(t.Context(), intents("own"))
	e.answer(http.StatusAccepted)
	e.waitFor(t, "own")
	exit()
	assert.Regexp(t, `(?s)earlier, for \[redacted:email\].*own`, strings.Join(e.posts(), ""))
}

func TestCollectorThatIsBusyForAMomentGetsTheEventItself(t *testing.T) {
	e := startEndpoint(t, failing(2, 3))
	p, exit := e.publisher(t.TempDir())
	p.publish(t.Context(), intents("a"))
	p.publish(t.Context(), intents("dana@example.com"))
	assert.Empty(t, exit())
	assert.Contains(t, e.posts()[1], "dana@example.com")
}

func TestCollectorThatHangsIsWaitedForOnce(t *testing.T) {
	var unredacted atomic.Int64
	e, dir := startEndpoint(t, func(r *http.Request, body string) int {
		unredacted.Add(int64(strings.Count(body, "@")))
		<-r.Context().Done()
		return http.StatusServiceUnavailable
	}), t.TempDir()
	p, exit := e.publisher(dir)
	p.publish(t.Context(), intents("a@example.com"))
	p.publish(t.Context(), intents("b@example.com"))
	assert.Contains(t, exit(), "it does not answer")
	assert.LessOrEqual(t, unredacted.Load(), int64(1))
	assert.Len(t, e.spooled(t, dir), 2)
}

func TestSpoolThatCannotBeWrittenGivesOneWarningAndEventsWaitInMemory(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	e := startEndpoint(t, failing(1, 2))
	p, exit := e.publisher(file)
	p.publish(t.Context(), intents("dana@example.com"))
	assert.Regexp(t, `^cannot send events to the collector .*, or write them to the spool .*\n$`, exit())
	assert.Contains(t, e.posts()[0], "dana@example.com")
}

func TestFullSpoolIsReported(t *testing.T) {
	e := startEndpoint(t, always(http.StatusServiceUnavailable))
	p, exit := e.publisher(t.TempDir())
	large := strings.Repeat("word ", 150)
	p.publish(t.Context(), intents(large, large, large, large, large+"newest"))
	e.answer(http.StatusAccepted)
	e.waitFor(t, "newest")
	assert.Regexp(t, `(?s)the spool is full.*events lost to the spool's size limit: 3\n`, exit())
}

func TestWhatIsStillInMemoryWhenTheExitCannotWaitIsCounted(t *testing.T) {
	e := startEndpoint(t, always(http.StatusAccepted))
	p, exit := e.publisher(t.TempDir())
	p.add(plainReport)
	require.Eventually(t, func() bool { return p.unsettled.Load() == 0 }, time.Minute, 10*time.Millisecond)
	stuck := make(chan struct{})
	defer close(stuck)
	for range 2 {
		p.add(reportFunc(func() *event.Record { <-stuck; panic("ends the worker with no write") }))
	}
	p.exitTimeout = time.Millisecond
	assert.Contains(t, exit(), "events lost to a spool that was too slow at exit: 2\n")
}

func TestPlainHTTPToATLSPortCostsNoEvent(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	e, dir := &endpoint{url: strings.Replace(server.URL, "https:", "http:", 1)}, t.TempDir()
	p, exit := e.publisher(dir)
	p.publish(t.Context(), intents("kept"))
	assert.NotContains(t, exit(), "events lost")
	assert.Equal(t, []string{"kept"}, e.spooled(t, dir))
}

func TestEventThatThePipelineNeverTakesHoldsUpNoOther(t *testing.T) {
	e, dir := startEndpoint(t, func(_ *http.Request, body string) int {
		if strings.Contains(body, "never") {
			return http.StatusServiceUnavailable
		}
		return http.StatusAccepted
	}), t.TempDir()
	p, exit := e.publisher(dir)
	p.publish(t.Context(), intents("never", "behind"))
	require.Eventually(t, func() bool { p.reachedChanged <- struct{}{}; return len(e.posts()) > 0 }, time.Minute, 10*time.Millisecond)
	exit()
	assert.Contains(t, e.posts()[0], "behind")
	assert.Contains(t, e.spooled(t, dir), "never")
}
