package agentcatreceiver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// localCollector is the URL of the events endpoint as these tests configure it.
const localCollector = "http://localhost:0"

// leave spools records as a wrapper does, into a spool of 2,000 bytes.
func leave(t *testing.T, directory, collector string, records ...*event.Record) {
	for _, r := range records {
		r.Timestamp = time.Now()
		_, err := spool.NewWriter(spool.WriterOptions{Directory: directory, Collector: collector, ProjectID: r.ProjectID, MaxSize: 2000}).Write([]*event.Record{r})
		require.NoError(t, err)
	}
}

func spooledCall(id, project string) *event.Record {
	return &event.Record{Event: agentcat.Event{ID: id, ProjectID: project, EventType: agentcat.EventTypeToolCall}}
}

func segmentsIn(t *testing.T, directory string) []string {
	paths, err := filepath.Glob(filepath.Join(directory, "*", "*.jsonl"))
	require.NoError(t, err)
	return paths
}

func TestSpoolTakesWhatThisCollectorWouldHaveTaken(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	directory := filepath.Join(state, "agentcat", "spool")
	description := &event.Record{Event: agentcat.Event{ID: "info", EventType: event.TypeServerInfo}, ServerInfo: []byte(`{"server_name":"s"}`)}
	leave(t, directory, localCollector, spooledCall("own", "proj_2"), spooledCall("refused", "proj_3"), description)
	for _, other := range []string{"https://collector.example.com", spool.DefaultCollector, localCollector + "/token"} {
		leave(t, directory, other, spooledCall("another's", ""))
	}

	r := start(t, "{project_id: proj_1, spool: , events: {endpoint: 'localhost:0', allowed_projects: [proj_1, proj_2]}}")
	r.records(2)
	leave(t, directory, "http://127.0.0.1:0", spooledCall("later", ""))
	var got []string
	for _, record := range r.records(3) {
		got = append(got, record.ID+" "+record.ProjectID+string(record.ServerInfo))
	}
	assert.Equal(t, []string{"own proj_2", `info proj_1{"server_name":"s","project_id":"proj_1"}`, "later proj_1"}, got)
	r.until(func() bool { return len(segmentsIn(t, directory)) <= 4 })
	r.stop()
	assert.Len(t, segmentsIn(t, directory), 4)
}

func TestSpoolOfAReceiverWithTokensOrWithNoEndpoint(t *testing.T) {
	for events, collector := range map[string]string{
		"events: {endpoint: 'localhost:0', path_tokens: [one, two]}":                                  localCollector + "/two",
		"gateway: {endpoint: 'localhost:0', servers: [{upstream: {endpoint: 'http://127.0.0.1:1'}}]}": spool.DefaultCollector,
	} {
		directory := t.TempDir()
		leave(t, directory, localCollector, spooledCall("another's", ""))
		leave(t, directory, collector, spooledCall("own", ""))
		r := start(t, fmt.Sprintf("{spool: {directory: '%s'}, %s}", directory, events))
		r.until(func() bool { return len(segmentsIn(t, directory)) <= 1 })
		r.stop()
		assert.Equal(t, "own", r.records(1)[0].ID)
		assert.Len(t, segmentsIn(t, directory), 1)
	}
}

func TestSpoolKeepsWhatThePipelineRefusesAndCountsItsLosses(t *testing.T) {
	directory := t.TempDir()
	leave(t, directory, localCollector, spooledCall(strings.Repeat("x", 2000), ""), spooledCall("cut", ""))
	require.NoError(t, os.Truncate(segmentsIn(t, directory)[0], 10))
	leave(t, directory, localCollector, spooledCall("kept", ""))
	yaml := fmt.Sprintf("{spool: {directory: '%s'}, events: {endpoint: 'localhost:0'}}", directory)

	refusing := start(t, yaml, into(func(context.Context, plog.Logs) error {
		return errors.New("the queue is full")
	}))
	refusing.until(func() bool { return strings.Contains(refusing.logged(), "its events stay on disk") })
	refusing.stop()
	assert.Equal(t, 1, refusing.count("dropped_events", "spool_damaged"))

	r := start(t, yaml)
	assert.Equal(t, "kept", r.records(1)[0].ID)
	r.until(func() bool { return r.count("dropped_events", "spool_full") == 1 })
	assert.Empty(t, segmentsIn(t, directory))
}

// spoolOf returns a spool with one batch of calls, and the configuration of a receiver that takes it in.
func spoolOf(t *testing.T, ids ...string) (directory, yaml string) {
	directory = t.TempDir()
	w := spool.NewWriter(spool.WriterOptions{Directory: directory, Collector: localCollector, MaxSize: spool.DefaultMaxSize})
	for _, id := range ids {
		_, err := w.Write([]*event.Record{spooledCall(id, "")})
		require.NoError(t, err)
	}
	return directory, fmt.Sprintf("{spool: {directory: '%s'}, events: {endpoint: 'localhost:0'}}", directory)
}

func TestSpoolDropsOnlyWhatEveryFailingExporterRefusesForGood(t *testing.T) {
	_, yaml := spoolOf(t, "first", "refused", "second", "busy")
	never, taken := consumererror.NewPermanent(errors.New("never")), make(chan string, 4)
	r := start(t, yaml, into(func(_ context.Context, logs plog.Logs) error {
		var id string
		for _, lr := range eventlog.All(logs) {
			switch id = eventlog.Read(lr).ID; id {
			case "refused":
				return errors.Join(never, never)
			case "busy":
				return errors.Join(never, errors.New("the queue is full"))
			}
		}
		taken <- id
		return nil
	}))
	r.until(func() bool { return strings.Contains(r.logged(), "its events stay on disk") })
	r.stop()
	require.Len(t, taken, 2)
	assert.Equal(t, []string{"first", "second"}, []string{<-taken, <-taken})
	assert.Equal(t, 1, r.count("dropped_events", "spool_refused"))
	assert.Equal(t, "busy", start(t, yaml).records(1)[0].ID)
}

func TestSpoolKeepsWhatNeedsAProject(t *testing.T) {
	_, yaml := spoolOf(t, "waiting")
	r := start(t, yaml, into(needingProject))
	r.until(func() bool { return strings.Contains(r.logged(), "its events stay on disk") })
	r.stop()
	assert.Equal(t, "waiting", start(t, yaml).records(1)[0].ID)
}

func TestSpoolKeepsTheBatchThatShutdownInterrupts(t *testing.T) {
	directory, yaml := spoolOf(t, "interrupted")
	waiting := make(chan struct{})
	// So does the explorer with block_on_overflow.
	r := start(t, yaml, into(func(ctx context.Context, _ plog.Logs) error {
		close(waiting)
		<-ctx.Done()
		return nil
	}))
	<-waiting
	r.stop()
	require.Len(t, segmentsIn(t, directory), 1)
	assert.Equal(t, "interrupted", start(t, yaml).records(1)[0].ID)
}

func TestSpoolConfig(t *testing.T) {
	cfg, err := loadConfig("{events: }")
	require.NoError(t, err)
	assert.False(t, cfg.Spool.HasValue())
	_, err = loadConfig("{spool: }")
	require.NoError(t, err)
	_, err = loadConfig("{spool: {directory: ~/spool}}")
	require.ErrorContains(t, err, "in place of ~")
}
