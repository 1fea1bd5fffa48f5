package agentcat_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// inMemoryAPI answers without a socket, which synctest needs in order to move its clock.
type inMemoryAPI func(ctx context.Context, body []byte) *http.Response

func (api inMemoryAPI) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	resp := api(r.Context(), body)
	if resp == nil {
		return nil, errors.New("connection refused")
	}
	resp.Body = http.NoBody
	return resp, nil
}

func (api inMemoryAPI) publisher(t *testing.T, opts agentcat.PublisherOptions) *agentcat.Publisher {
	return agentcat.NewPublisher(newClient(t, agentcat.ClientOptions{BaseURL: "http://127.0.0.1:1", HTTPClient: &http.Client{Transport: api}}), opts)
}

func publish(t *testing.T, p *agentcat.Publisher, n int) {
	for i := range n {
		assert.NoError(t, p.PublishCustomEvent("", "proj_1", agentcat.CustomEventData{ResourceName: strconv.Itoa(i)}))
	}
}

func TestPublisherDeliversEachEventOnceFromManyGoroutines(t *testing.T) {
	api := startAPI(t)
	var failed atomic.Bool
	api.Intercept(func(http.ResponseWriter, *standin.Post) bool {
		if !failed.Swap(true) {
			panic(http.ErrAbortHandler)
		}
		return false
	})
	p := agentcat.NewPublisher(newClient(t, agentcat.ClientOptions{BaseURL: api.URL}), agentcat.PublisherOptions{})
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { publish(t, p, 25) })
	}
	wg.Wait()
	parameters := []byte(`{"id":9007199254740993}`)
	require.NoError(t, p.PublishCustomEvent("ses_1", "proj_1", agentcat.CustomEventData{Message: "last", Parameters: parameters}))
	clear(parameters)
	require.NoError(t, p.Close(t.Context()))

	assert.Equal(t, 201, api.Count())
	assert.Zero(t, api.Repeats())
	var last []string
	for _, e := range api.Events() {
		if e.UserIntent == "last" {
			last = []string{e.EventType, e.SessionID, string(e.Parameters)}
		}
	}
	assert.Equal(t, []string{"agentcat:custom", "ses_1", `{"id":9007199254740993}`}, last)
	require.ErrorIs(t, p.PublishCustomEvent("", "proj_1", agentcat.CustomEventData{}), agentcat.ErrClosed)
	assert.NoError(t, p.Close(t.Context()))
}

func TestPublisherRetries(t *testing.T) {
	for name, c := range map[string]struct {
		status     int
		retryAfter string
		seconds    []float64
	}{
		"no connection":      {0, "", []float64{0, 1, 3, 7}},
		"503":                {503, "", []float64{0, 1, 3, 7}},
		"408":                {408, "soon", []float64{0, 1, 3, 7}},
		"429, Retry-After":   {429, "3", []float64{0, 3, 6, 10}},
		"a long Retry-After": {503, "86400", []float64{0, 30, 60, 90}},
		"404":                {404, "", []float64{0, 1, 3, 7}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var seconds []float64
				var dropped []string
				start, ids := time.Now(), map[string]bool{}
				p := inMemoryAPI(func(_ context.Context, body []byte) *http.Response {
					seconds, ids[rawjson.String(rawjson.Get(body, "id"))] = append(seconds, time.Since(start).Seconds()), true
					if c.status == 0 {
						return nil
					}
					return &http.Response{StatusCode: c.status, Header: http.Header{"Retry-After": {c.retryAfter}}}
				}).publisher(t, agentcat.PublisherOptions{OnDrop: func(id string, _ error) { dropped = append(dropped, id) }})
				publish(t, p, 1)

				require.ErrorContains(t, p.Flush(t.Context()), "1 events were dropped")
				assert.Equal(t, c.seconds, seconds)
				require.Len(t, dropped, 1)
				assert.Equal(t, map[string]bool{dropped[0]: true}, ids, "every attempt has the same ID")
				assert.NoError(t, p.Close(t.Context()), "a drop is reported once")
			})
		})
	}
}

func TestPublisherDropsTheOldestWhenFull(t *testing.T) {
	for name, opts := range map[string]agentcat.PublisherOptions{"events": {MaxEvents: 2}, "bytes": {MaxBytes: 400}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				release, sent := make(chan struct{}), make(chan string, 10)
				p := inMemoryAPI(func(_ context.Context, body []byte) *http.Response {
					sent <- rawjson.String(rawjson.Get(body, "resource_name"))
					<-release
					return &http.Response{StatusCode: http.StatusAccepted}
				}).publisher(t, opts)
				publish(t, p, 10)
				synctest.Wait()
				assert.Len(t, sent, 5, "posts in flight")
				close(release)

				err := p.Close(t.Context())
				require.ErrorIs(t, err, agentcat.ErrQueueFull)
				require.ErrorContains(t, err, "3 events")
				close(sent)
				var names []string
				for name := range sent {
					names = append(names, name)
				}
				assert.ElementsMatch(t, strings.Fields("0 1 2 3 4 8 9"), names)
			})
		})
	}
}

func TestPublisherStopsWaitingWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dropped atomic.Int32
		p := inMemoryAPI(func(ctx context.Context, _ []byte) *http.Response {
			<-ctx.Done()
			return nil
		}).publisher(t, agentcat.PublisherOptions{OnDrop: func(_ string, err error) {
			assert.Equal(t, agentcat.ErrClosed, err)
			dropped.Add(1)
		}})
		publish(t, p, 20)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, p.Flush(ctx), context.DeadlineExceeded)
		assert.Zero(t, dropped.Load(), "a flush that ends early drops nothing")
		require.ErrorIs(t, p.Close(ctx), agentcat.ErrClosed)
		assert.EqualValues(t, 20, dropped.Load())
	})
}

func TestPublisherRefusesWhatItCannotSend(t *testing.T) {
	api := startAPI(t)
	p := agentcat.NewPublisher(newClient(t, agentcat.ClientOptions{BaseURL: api.URL}), agentcat.PublisherOptions{MaxBytes: 1000})
	require.ErrorContains(t, p.PublishCustomEvent("", "", agentcat.CustomEventData{}), "project ID")
	require.ErrorContains(t, p.PublishCustomEvent("", "proj_1", agentcat.CustomEventData{Parameters: []byte(`{"a":`)}), "parameters")
	require.ErrorIs(t, p.PublishCustomEvent("", "proj_1", agentcat.CustomEventData{Message: strings.Repeat("x", 1000)}), agentcat.ErrQueueFull)
	require.NoError(t, p.Close(t.Context()))
	assert.Zero(t, api.Count())
}
