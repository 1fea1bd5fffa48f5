package clickhouse

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"sync"
	"testing"

	"github.com/otelcol-agentcat/collector/internal/explorer/clickhouse"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

func TestContract(t *testing.T) {
	t.Parallel()
	e := startEngine(t, t.TempDir())
	storetest.Run(t, func(t *testing.T) storage.Store { return openAskingOnce(t, e.options()) })
}

func openAskingOnce(t *testing.T, opts clickhouse.Options) *clickhouse.Store {
	opts.Client = &http.Client{Transport: new(askOnce)}
	return open(t, opts)
}

// askOnce keeps ClickHouse's answer to each query until something is written. The contract asks much twice, for the sake
// of stores with caches, and nearly all of this suite's time goes into ClickHouse's planning of queries.
type askOnce struct{ answers sync.Map }

func (a *askOnce) RoundTrip(req *http.Request) (*http.Response, error) {
	if !req.URL.Query().Has("readonly") {
		defer a.answers.Clear()
		return http.DefaultTransport.RoundTrip(req)
	}
	_, form, err := mime.ParseMediaType(req.Header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	query := string(bytes.ReplaceAll(body, []byte(form["boundary"]), nil))
	answer, ok := a.answers.Load(query)
	if !ok {
		req.Body = io.NopCloser(bytes.NewReader(body))
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusOK {
			return resp, err
		}
		defer resp.Body.Close()
		if answer, err = io.ReadAll(resp.Body); err != nil {
			return nil, err
		}
		a.answers.Store(query, answer)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(answer.([]byte)))}, nil
}
