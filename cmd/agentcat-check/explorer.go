package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/check/candidate"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// maxReply bounds a reply of the explorer that is not an export.
const maxReply = 16 << 20

func (j *job) readExplorer(ctx context.Context) error {
	if j.findingID != "" {
		return j.findInExplorer(ctx)
	}
	query := url.Values{}
	if j.server != "" {
		query.Set("server", j.server)
	}
	return j.export(ctx, query, j.take, nil)
}

// export scans the calls that a filter picks, newest first.
func (j *job) export(ctx context.Context, filter url.Values, visit func(*check.Call), enough func() bool) error {
	filter.Set("format", "jsonl")
	filter.Set("class", "call")
	if period := j.period(); period > 0 && !filter.Has("from") {
		filter.Set("from", time.Now().Add(-period).UTC().Format(time.RFC3339))
	}
	return j.get(ctx, "export", filter, func(body io.Reader) error { return j.scan(ctx, body, visit, enough) })
}

// get reads a route of the API. The time limit is on silence, since an export may be long.
func (j *job) get(ctx context.Context, route string, query url.Values, read func(io.Reader) error) error {
	address, _ := url.Parse(j.calls) // isAddress has parsed it
	address.Path, address.RawPath = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/api/v1")+"/api/v1/"+route, ""
	address.RawQuery = query.Encode()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(j.timeout, func() { cancel(fmt.Errorf("it was silent for %s", j.timeout)) })
	defer silence.Stop()
	response, err := candidate.Do(ctx, http.MethodGet, address.String(), nil, j.callsHeader)
	if err != nil {
		return fmt.Errorf("the explorer cannot be reached: %w", err)
	}
	defer response.Body.Close()
	if err := refusalIn(response); err != nil {
		return fmt.Errorf("the explorer %w", err)
	}
	if err := read(watched{response.Body, func() { silence.Reset(j.timeout) }}); err != nil {
		return fmt.Errorf("the explorer's reply cannot be read to its end: %w", cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

func refusalIn(response *http.Response) error {
	if err := candidate.Obstacle(response, "--calls-header"); err != nil {
		return err
	}
	if response.StatusCode == http.StatusOK {
		if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
			return errors.New("sent a web page. If that is a login, pass a token with --calls-header")
		}
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxReply)) // the status may have to do
	reason := cmp.Or(rawjson.String(rawjson.Get(body, "error")), "is this an explorer's address, such as http://localhost:4332?")
	return fmt.Errorf("answered %s: %.500s", response.Status, reason)
}

// watched reports each read.
type watched struct {
	io.Reader
	progress func()
}

func (w watched) Read(p []byte) (int, error) {
	defer w.progress()
	return w.Reader.Read(p)
}
