package traffic

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

//go:embed collector.yaml
var collectorConfig string

const eventsPerPost = 250

// Demo is a collector whose explorer holds the traffic.
type Demo struct {
	*launch.Collector
	// API stands in for AgentCat, and has today's calls.
	API *standin.API
	// PastCalls and LiveCalls count the tools/call events that were posted, and that went through the gateway.
	PastCalls, LiveCalls int

	servers *httptest.Server
}

// Start runs the collector, plays the traffic, and returns once the explorer has all of it. The command needs a Binary,
// and an empty Dir for the store. Configurations among its Args are merged over the demo's own.
func Start(ctx context.Context, command launch.Command) (*Demo, error) {
	d := &Demo{API: standin.NewAPI(), servers: httptest.NewServer(handler())}
	command.Args = slices.Concat([]string{"--config=yaml:" + collectorConfig, "--config=yaml:" + d.addresses()}, command.Args)
	var err error
	if d.Collector, err = command.Start(); err == nil {
		err = d.play(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close stops the collector and the servers.
func (d *Demo) Close() (err error) {
	if d.Collector != nil {
		err = d.Stop()
	}
	d.servers.Close()
	d.API.Close()
	return err
}

func (d *Demo) addresses() string {
	var yaml strings.Builder
	fmt.Fprintf(&yaml, "exporters::agentcat::endpoint: %s\nreceivers::agentcat/today::gateway::servers:\n", d.API.URL)
	for _, s := range serversAt(0) {
		fmt.Fprintf(&yaml, `
- upstream: {endpoint: "%s/%s"}
  enable_agent_tracking: true
  identify: {user_id: "header:%s", user_name: "header:%s"}
  event_tags: {env: "value:production", team: "header:%s"}`, d.servers.URL, s.name, userHeader, nameHeader, teamHeader)
	}
	return yaml.String()
}

// play makes the real calls first, since a collector that is busy with the history would slow them.
func (d *Demo) play(ctx context.Context) error {
	now := time.Now()
	gateway, err := url.Parse(d.GatewayURL)
	if err != nil {
		return err
	}
	if d.LiveCalls, err = playLive(ctx, "http://"+gateway.Host); err != nil {
		return err
	}
	past := History(now)
	if err := Post(ctx, d.EventsURL, past); err != nil {
		return err
	}
	for _, r := range past {
		if r.EventType == agentcat.EventTypeToolCall {
			d.PastCalls++
		}
	}
	if _, err := d.API.Wait(ctx, d.LiveCalls); err != nil {
		return err
	}
	return d.waitForExplorer(ctx)
}

// Post sends records to an events endpoint. Only those of agentcat-stdio carry their facts.
func Post(ctx context.Context, eventsURL string, records []*event.Record) error {
	for batch := range slices.Chunk(records, eventsPerPost) {
		var body bytes.Buffer
		for _, r := range batch {
			marshal := r.Event.MarshalJSON
			if r.SDKLanguage == stdioWrapper {
				marshal = r.MarshalJSON
			}
			line, err := marshal()
			if err != nil {
				return err
			}
			body.Write(append(line, '\n'))
		}
		if _, err := fetch(ctx, http.MethodPost, eventsURL+agentcat.EventsPath, &body); err != nil {
			return err
		}
	}
	return nil
}

func (d *Demo) waitForExplorer(ctx context.Context) error {
	for {
		var overview struct{ Calls int }
		var missing struct{ Reports int }
		if err := errors.Join(d.Get(ctx, "overview", &overview), d.Get(ctx, "missing?limit=1", &missing)); err != nil {
			return err
		}
		have, want := overview.Calls+missing.Reports, d.PastCalls+d.LiveCalls
		if have == want {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("the explorer has %d of %d calls: %w", have, want, ctx.Err())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Get decodes the reply of a route of the explorer's JSON API, such as "findings?limit=5".
func (d *Demo) Get(ctx context.Context, route string, into any) error {
	body, err := fetch(ctx, http.MethodGet, d.ExplorerURL+"/api/v1/"+route, http.NoBody)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

func fetch(ctx context.Context, method, address string, body io.Reader) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, address, resp.Status, reply)
	}
	return reply, err
}
