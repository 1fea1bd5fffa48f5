package sendqueue

// Each test here pins something that exporterhelper does and does not document. If one fails
// after an upgrade, revisit the code that it names.

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/config/configstorage"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
)

// helper starts exporterhelper's own queue.
func (f *fixture) helper(id component.ID, consume consumer.ConsumeLogsFunc) exporter.Logs {
	set := exportertest.NewNopSettings(id.Type())
	set.ID, set.TelemetrySettings = id, f.telemetry.NewTelemetrySettings()
	helper, err := exporterhelper.NewLogs(f.t.Context(), set, f, consume,
		exporterhelper.WithQueue(f.config()), exporterhelper.WithRetry(configretry.NewDefaultBackOffConfig()))
	require.NoError(f.t, err)
	require.NoError(f.t, helper.Start(f.t.Context(), f))
	return helper
}

// See metadata, decode and sidingSuffix. Release 0.1.0 wrote its files with exporterhelper.
func TestWeReadWhatTheHelperWrote(t *testing.T) {
	for _, walks := range []bool{true, false} {
		f := newFixture(t)
		f.storage = deliverytest.OriginalFileStorage(t, f.dir)
		for _, id := range []component.ID{exporterID, component.MustNewIDWithName("test", sidingSuffix)} {
			// The helper may also take the next entry while it shuts down.
			inFlight := make(chan struct{}, 1)
			helper := f.helper(id, func(_ context.Context, logs plog.Logs) error {
				if tools(Items(logs))[0] == "delivered" {
					return nil
				}
				notify(inFlight)
				return errors.New("down")
			})
			for _, tool := range []string{"delivered", "in flight", "waiting"} {
				require.NoError(t, helper.ConsumeLogs(t.Context(), calls(tool, 1)))
			}
			<-inFlight
			require.NoError(t, helper.Shutdown(t.Context()))
		}

		if f.storage = deliverytest.FileStorage(t, f.dir); !walks {
			f.storage = deliverytest.NewDisk(f.storage)
		}
		q := f.start()
		f.add(q, "new", 1)
		assert.ElementsMatch(t, []string{"in flight", "waiting", "in flight", "waiting", "new"}, f.finishAll(q))
		f.close(q)
		assert.Zero(t, f.start().Size())
		if walks {
			assert.NoFileExists(t, filepath.Join(f.dir, "exporter_test_.siding_logs"))
		}
	}
}

// See metadata. This is what lets a user go back to release 0.1.0.
func TestTheHelperReadsWhatWeWrote(t *testing.T) {
	f := newFixture(t)
	q := f.start()
	f.add(q, "delivered", 1)
	f.finishAll(q)
	for _, tool := range []string{"a", "b"} {
		f.add(q, tool, 1)
	}
	f.close(q)

	got := make(chan string, 3)
	helper := f.helper(exporterID, func(_ context.Context, logs plog.Logs) error {
		for _, tool := range tools(Items(logs)) {
			got <- tool
		}
		return nil
	})
	assert.ElementsMatch(t, []string{"a", "b"}, []string{<-got, <-got})
	require.NoError(t, helper.Shutdown(t.Context()))
}

// See the package's comment. When this fails, exporterhelper's queue may have become safe to use.
func TestTheHelperDeletesWhatItCannotMarkAsRead(t *testing.T) {
	f := newFixture(t)
	disk := deliverytest.NewDisk(f.storage)
	f.storage = disk
	taken, release := make(chan struct{}, 2), make(chan struct{})
	helper := f.helper(exporterID, func(context.Context, plog.Logs) error {
		taken <- struct{}{}
		<-release
		return nil
	})
	require.NoError(t, helper.ConsumeLogs(t.Context(), calls("delivered", 1)))
	require.NoError(t, helper.ConsumeLogs(t.Context(), calls("lost", 1)))
	<-taken
	writes := disk.Writes()
	disk.Fail(storage.Set)
	close(release)
	require.Eventually(t, func() bool { return disk.Writes() == writes+2 }, time.Minute, time.Millisecond, "both are deleted")
	require.NoError(t, helper.Shutdown(t.Context()))
	assert.Empty(t, taken)
}

// See Metrics.
func TestMetricsAreThoseOfTheHelper(t *testing.T) {
	theirs := newFixture(t)
	batch := configoptional.Some(exporterhelper.BatchConfig{FlushTimeout: time.Second, Sizer: exporterhelper.RequestSizerTypeItems})
	theirs.cfg.QueueSize, theirs.cfg.StorageID, theirs.cfg.Batch = 2, configoptional.None[configstorage.ID](), batch
	results, taken := make(chan error), make(chan struct{}, 3)
	helper := theirs.helper(exporterID, func(context.Context, plog.Logs) error {
		taken <- struct{}{}
		return <-results
	})
	for _, result := range []error{nil, consumererror.NewPermanent(errors.New("rejected"))} {
		require.NoError(t, helper.ConsumeLogs(t.Context(), calls("tool", 1)))
		<-taken
		results <- result
	}
	require.NoError(t, helper.ConsumeLogs(t.Context(), calls("tool", 1)))
	<-taken
	require.Error(t, helper.ConsumeLogs(t.Context(), calls("tool", 2)))
	want := describe(t, theirs.telemetry)
	results <- nil
	require.NoError(t, helper.Shutdown(t.Context()))

	ours := newFixture(t)
	ours.cfg.Batch = batch
	metrics, err := NewMetrics(ours.telemetry.NewTelemetrySettings().MeterProvider, ours.start())
	require.NoError(t, err)
	for _, count := range []func(int){metrics.Sent, metrics.Failed, metrics.NotQueued, metrics.InFlight} {
		count(1)
	}
	metrics.Offered(calls("tool", 1))
	metrics.Batched([]*Item{{Log: plog.NewLogRecord()}})
	assert.ElementsMatch(t, want, describe(t, ours.telemetry))
}

// describe returns all but the value of each series. It leaves out the attributes of an error, which we do not give.
func describe(t *testing.T, telemetry *componenttest.Telemetry) (series []string) {
	var all metricdata.ResourceMetrics
	require.NoError(t, telemetry.Reader.Collect(t.Context(), &all))
	for _, scope := range all.ScopeMetrics {
		for _, m := range scope.Metrics {
			sum, _ := m.Data.(metricdata.Sum[int64])
			histogram, _ := m.Data.(metricdata.Histogram[int64])
			for _, point := range histogram.DataPoints {
				series = append(series, fmt.Sprintln(scope.Scope.Name, m.Name, m.Description, m.Unit, point.Bounds, point.Attributes.Encoded(attribute.DefaultEncoder())))
			}
			gauge, _ := m.Data.(metricdata.Gauge[int64])
			for _, point := range append(sum.DataPoints, gauge.DataPoints...) {
				attrs, _ := point.Attributes.Filter(attribute.NewDenyKeysFilter("error.type", "error.permanent"))
				series = append(series, fmt.Sprintln(scope.Scope.Name, m.Name, m.Description, m.Unit, sum.IsMonotonic, attrs.Encoded(attribute.DefaultEncoder())))
			}
		}
	}
	return series
}
