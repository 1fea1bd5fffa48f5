package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
)

// world is a store, its collectors and a receiver, on synctest's clock. The exporter's tests have a real receiver.
type world struct {
	storage.Store
	t      *testing.T
	calls  int
	counts atomic.Int64

	mu     sync.Mutex
	status int
	got    []message
}

func newWorld(t *testing.T) *world {
	return &world{Store: storetest.NewReference(), t: t, status: http.StatusOK}
}

func (w *world) Aggregate(ctx context.Context, all ...storage.Aggregation) ([][]storage.Group, error) {
	w.counts.Add(1)
	return w.Store.Aggregate(ctx, all...)
}

// PutStates takes a while, so that collectors' claims overlap.
func (w *world) PutStates(ctx context.Context, states ...storage.State) error {
	if !pause(ctx, 20*time.Millisecond) || ctx.Value(killedKey{}) != nil && ctx.Value(killedKey{}).(*atomic.Bool).Load() {
		return errors.New("stopped")
	}
	return w.Store.PutStates(ctx, states...)
}

type killedKey struct{}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	var m message
	if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.status == http.StatusOK {
		w.got = append(w.got, m)
	}
	return &http.Response{StatusCode: w.status, Body: io.NopCloser(strings.NewReader(""))}, nil
}

func (w *world) answers(status int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.status = status
}

// start runs a collector. If it is stopped with kill, it writes nothing more.
func (w *world) start(shared bool, endpoints ...string) (stop func(kill bool)) {
	opts := Options{Queries: explorer.New(w, explorer.Options{}), States: w, Shared: shared, Interval: time.Minute, Warn: func(int, error) {}}
	for _, endpoint := range endpoints {
		opts.Webhooks = append(opts.Webhooks, Webhook{Endpoint: endpoint, Client: &http.Client{Transport: w}})
	}
	var killed atomic.Bool
	ctx, cancel := context.WithCancel(context.WithValue(w.t.Context(), killedKey{}, &killed))
	var running sync.WaitGroup
	running.Go(func() { New(opts).Run(ctx) })
	stop = func(kill bool) {
		killed.Store(kill)
		cancel()
		running.Wait()
	}
	w.t.Cleanup(func() { stop(false) })
	return stop
}

func (w *world) ships(tool, version string, failures, calls int) {
	var entries []*storage.Entry
	for i := range calls {
		w.calls++
		r := awkward.Call(fmt.Sprint("evt_", w.calls), time.Now(), "", "shop", tool, `{}`)
		if r.ServerVersion = version; i < failures {
			awkward.Fail(r, "no")
		}
		entries = append(entries, storage.NewEntry(r))
	}
	time.Sleep(time.Millisecond)
	require.NoError(w.t, w.Write(w.t.Context(), entries))
}

// told waits some minutes, and returns what has arrived since it was last asked.
func (w *world) told() (lines []string) {
	time.Sleep(5 * time.Minute)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range w.got {
		if m.Type == typeSummary {
			m.Data.Tool = fmt.Sprint(m.Data.Counts)
		}
		lines = append(lines, m.Type+" "+m.Data.Tool)
	}
	w.got = nil
	return lines
}

func (w *world) set(tool string, status findings.Status) {
	q := explorer.New(w, explorer.Options{})
	list, err := q.FindingsWith(w.t.Context(), query.Filter{Tool: tool}, triage.AnyStatus, query.Page{})
	require.NoError(w.t, err)
	_, err = q.SetStatus(w.t.Context(), list.Items[0].ID, status)
	require.NoError(w.t, err)
}

const hook = "http://hook.invalid"

func TestWhatIsToldAndWhatIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.ships("old", "1.0", 10, 20)
		stop := w.start(false, hook)
		assert.Empty(t, w.told(), "it was open before")
		counts := w.counts.Load()
		assert.Empty(t, w.told())
		assert.Equal(t, counts, w.counts.Load(), "an idle store is not judged again")

		w.ships("get", "1.0", 10, 20)
		assert.Equal(t, []string{"finding.opened get"}, w.told())
		w.ships("get", "1.0", 10, 20)
		w.set("get", findings.Resolved)
		assert.Empty(t, w.told())
		w.ships("get", "1.0", 1, 1)
		assert.Equal(t, []string{"finding.regressed get"}, w.told())
		w.set("get", findings.Resolved)
		w.ships("get", "1.0", 1, 1)
		assert.Equal(t, []string{"finding.regressed get"}, w.told(), "although no look saw it resolved")

		w.set("get", findings.Ignored)
		w.ships("get", "1.1", 0, 40)
		w.ships("old", "1.1", 0, 40)
		assert.Equal(t, []string{"finding.fixed old"}, w.told())

		stop(false)
		stop = w.start(false)
		w.ships("put", "1.1", 5, 5)
		assert.Empty(t, w.told())
		stop(false)
		w.start(false, hook)
		assert.Empty(t, w.told(), "it opened while the webhook was off")
	})
}

func TestAStormIsOneSummary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.start(false, hook)
		assert.Empty(t, w.told())
		for i := range 30 {
			w.ships(fmt.Sprint("a", i), "1.0", 3, 3)
		}
		assert.Equal(t, []string{"finding.summary map[finding.opened:30]"}, w.told())

		w.answers(http.StatusServiceUnavailable)
		for i := range 21 {
			w.ships(fmt.Sprint("b", i), "1.0", 3, 3)
			assert.Empty(t, w.told())
		}
		w.answers(http.StatusOK)
		assert.Equal(t, []string{"finding.opened b0", "finding.summary map[finding.opened:19]", "finding.opened b20"}, w.told())
	})
}

func TestARefusedMessageHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.start(false, hook)
		w.answers(http.StatusBadRequest)
		assert.Empty(t, w.told())
		w.ships("get", "1.0", 3, 3)
		assert.Empty(t, w.told())
		w.answers(http.StatusOK)
		w.ships("put", "1.0", 3, 3)
		assert.Equal(t, []string{"finding.opened put"}, w.told())
	})
}

func TestOneOfSeveralCollectorsTells(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		var stops []func(bool)
		for range 6 {
			stops = append(stops, w.start(true, hook))
		}
		assert.Empty(t, w.told())
		for i, stop := range stops {
			w.ships(fmt.Sprint("tool", i), "1.0", 3, 3)
			assert.Equal(t, []string{fmt.Sprint("finding.opened tool", i)}, w.told())
			stop(i%2 == 0)
		}
	})
}

func TestRecordedTextMentionsNobodyAndLinksNowhere(t *testing.T) {
	text := inert("<!channel> @here <@U1> <https://a.example|x> [y](//b.example) www.c.d.example mailto:e #general &lt;\r\n\u202ev1.0.1: ok")
	for _, live := range []string{"<", ">", "@h", "@U", "//", "](", "a.e", "b.e", "w.c", "c.d", "d.e", "to:e", "#g", "\n", "\u202e"} {
		assert.NotContains(t, text, live)
	}
	assert.True(t, strings.HasSuffix(text, "&amp;lt; v1.0.1: ok"), text)
}
