package agentcatreceiver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/handoff"
	"github.com/otelcol-agentcat/collector/internal/lograte"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/metadata"
)

const (
	spoolInterval = time.Second
	// A batch that one exporter refuses reaches the others again at each try, so tries become rare.
	maxSpoolInterval = time.Minute

	// spoolRefused is the loss of an event for which the pipeline has a permanent error.
	spoolRefused spool.Loss = "spool_refused"
)

// SpoolConfig configures the intake of what agentcat-stdio left on disk for this collector.
type SpoolConfig struct {
	// Directory is the wrapper's --spool-dir. Empty means the wrapper's default, for the user who runs the collector.
	Directory string `mapstructure:"directory"`

	_ struct{}
}

// Validate refuses a path that the wrapper would read in another way.
func (c *SpoolConfig) Validate() error {
	if strings.HasPrefix(c.Directory, "~") {
		return errors.New("directory: write ${env:HOME} in place of ~")
	}
	return nil
}

// spoolIntake hands spooled events to the pipeline.
type spoolIntake struct {
	projectID string
	next      consumer.ConsumeLogsFunc
	telemetry *metadata.TelemetryBuilder
	logger    *zap.Logger
	// retry is the wait after a pass that failed. It grows while the pipeline takes nothing.
	retry *backoff.ExponentialBackOff
}

func (r *agentcatReceiver) startSpool(cfg *SpoolConfig) error {
	directory := cfg.Directory
	if directory == "" {
		var err error
		if directory, err = spool.DefaultDirectory(); err != nil {
			// As in a container: a user with no home directory has no wrapper that spools by default.
			r.set.Logger.Warn("There is no default spool to take in: set spool::directory", zap.Error(err))
			return nil
		}
	}
	next, err := r.consumerFor(transportSpool)
	if err != nil {
		return fmt.Errorf("spool: %w", err)
	}
	in := &spoolIntake{projectID: r.cfg.ProjectID, next: next, telemetry: r.telemetry, logger: lograte.Limit(r.set.Logger)}
	in.retry = &backoff.ExponentialBackOff{InitialInterval: spoolInterval, Multiplier: 2, MaxInterval: maxSpoolInterval}
	selection := r.cfg.spooledFor().OfProjects(r.cfg.spooledProjects()...)
	reader := &spool.Reader{Directory: directory, Selection: selection, Deliver: in.deliver, Lost: in.lost}

	r.inBackground(func(ctx context.Context) { in.run(ctx, reader) })
	r.set.Logger.Info("Taking in what agentcat-stdio has spooled", zap.String("directory", directory))
	return nil
}

// spooledFor selects what wrappers would have posted to this receiver. Another collector's events stay on disk for it.
func (c *Config) spooledFor() spool.Selection {
	events := c.Events.Get()
	if events != nil {
		// This fails for a Unix socket, to which no wrapper can post.
		if host, port, err := net.SplitHostPort(events.ServerConfig.NetAddr.Endpoint); err == nil {
			return spool.ForEndpoint(host, port, events.pathTokens())
		}
	}
	return spool.ForCollector(spool.DefaultCollector)
}

// spooledProjects are those that the events endpoint would take, or none for all. The others' events stay on disk.
func (c *Config) spooledProjects() []string {
	events := c.Events.Get()
	if events == nil || len(events.AllowedProjects) == 0 {
		return nil
	}
	if slices.Contains(events.AllowedProjects, c.ProjectID) {
		return append([]string{""}, events.AllowedProjects...)
	}
	return events.AllowedProjects
}

func (in *spoolIntake) run(ctx context.Context, reader *spool.Reader) {
	for {
		wait := spoolInterval
		if err := reader.Drain(ctx); err == nil {
			in.retry.Reset()
		} else if ctx.Err() == nil {
			in.logger.Warn("Cannot take in the spool now; its events stay on disk", zap.Error(err))
			wait = in.retry.NextBackOff()
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

func (in *spoolIntake) deliver(ctx context.Context, records []*event.Record) (int, error) {
	for _, r := range records {
		r.ProjectID = cmp.Or(r.ProjectID, in.projectID)
		// A description is forwarded as it is, so it must name the project itself.
		if info, ok := rawjson.ParseObject(r.ServerInfo); ok && info.String("project_id") != r.ProjectID {
			r.ServerInfo = info.With("project_id", rawjson.Quote(r.ProjectID))
		}
	}
	return in.consume(ctx, records)
}

// consume returns how many of the records, from the first, the pipeline has taken or will never take.
func (in *spoolIntake) consume(ctx context.Context, records []*event.Record) (int, error) {
	err := in.next(handoff.Refusable(ctx), eventlog.ToLogs(records...))
	switch {
	case ctx.Err() != nil:
		// A side output that was waiting for room drops the batch at shutdown, and returns no error.
		return 0, ctx.Err()
	case err == nil:
		in.retry.Reset()
	case !allPermanent(err):
		return 0, fmt.Errorf("%w by the pipeline: %w", spool.ErrDeclined, err)
	case len(records) == 1:
		in.logger.Warn("The pipeline refused a spooled event for good", zap.Error(err))
		in.lost(1, spoolRefused)
	default:
		for i := range records {
			if _, err := in.consume(ctx, records[i:i+1]); err != nil {
				return i, err
			}
		}
	}
	return len(records), nil
}

// allPermanent differs from [consumererror.IsPermanent] where one exporter refuses for good and another is only busy.
func allPermanent(err error) bool {
	var joined interface{ Unwrap() []error }
	if errors.As(err, &joined) {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !allPermanent(err) })
	}
	return consumererror.IsPermanent(err)
}

func (in *spoolIntake) lost(n int, why spool.Loss) {
	in.telemetry.ReceiverAgentcatDroppedEvents.Add(context.Background(), int64(n), with("reason", string(why)))
	in.logger.Warn("Events were lost in agentcat-stdio's spool: "+string(why), zap.Int("events", n))
}
