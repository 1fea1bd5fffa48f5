package main

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/redactionprocessor"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor"
)

// batchSize is about what the gateway gathers under load.
const batchSize = 100

// workloadEvent is the event that the gateway makes of the workload.
func workloadEvent() (record *event.Record) {
	tracker := track.New(options.Default(), track.Settings{MaxPayload: 1 << 20, Emit: func(o outcome.Report) { record = o.Record() }})
	defer tracker.Close()
	caller := new(callers.Caller)
	tracker.Request(context.Background(), caller, []byte(`{"id":0,"method":"tools/list"}`)).Reply([]byte(`{"id":0,"result":{"tools":[{"name":"search"}]}}`))
	tracker.Request(context.Background(), caller, workload("request.json")).Reply(workload("response.json"))
	return record
}

// redacting returns what gives a batch of events to a processor, and tells how long that took.
func redacting(factory processor.Factory, cfg component.Config, record *event.Record) func() time.Duration {
	ctx := context.Background()
	p := must(factory.CreateLogs(ctx, processortest.NewNopSettings(factory.Type()), cfg, consumertest.NewNop()))
	check(p.Start(ctx, componenttest.NewNopHost()))
	records := slices.Repeat([]*event.Record{record}, batchSize)
	logs := eventlog.ToLogs(records...)
	check(p.ConsumeLogs(ctx, logs))
	if text := must(new(plog.JSONMarshaler).MarshalLogs(logs)); logs.LogRecordCount() != batchSize || bytes.Contains(text, []byte("@example.com")) {
		check(errors.New(factory.Type().String() + " dropped an event or left an address in it"))
	}
	return func() time.Duration {
		logs, began := eventlog.ToLogs(records...), time.Now()
		check(p.ConsumeLogs(ctx, logs))
		return time.Since(began)
	}
}

// compareBatches takes a batch of each side in turn, and compares the means. A shared machine changes its speed twofold
// many times a second, so longer turns would set one speed against the other.
func compareBatches(measure string, ours, baseline func() time.Duration) {
	var spent, spentByBaseline time.Duration
	events := 0.0
	for going := during(time.Duration(*rounds) * *period / 3); going(); events += batchSize {
		spent += ours()
		spentByBaseline += baseline()
	}
	compare(measure, "µs", micros(spent)/events, micros(spentByBaseline)/events)
}

func benchRedaction() {
	record, patterns := workloadEvent(), strings.Fields(string(workload("patterns.txt")))
	ours, theirs := agentcatredactprocessor.NewFactory(), redactionprocessor.NewFactory()
	patternsOnly := ours.CreateDefaultConfig().(*agentcatredactprocessor.Config)
	patternsOnly.Detectors, patternsOnly.Patterns = nil, patterns
	contrib := theirs.CreateDefaultConfig().(*redactionprocessor.Config)
	contrib.AllowAllKeys, contrib.BlockedValues = true, patterns

	compareBatches("Redaction with 8 patterns; contrib's processor", redacting(ours, patternsOnly, record), redacting(theirs, contrib, record))

	compareBatches("Redaction with all defaults; one jsontext validation", redacting(ours, ours.CreateDefaultConfig(), record), func() time.Duration {
		began := time.Now()
		for range batchSize {
			if !jsontext.Value(record.Parameters).IsValid() || !jsontext.Value(record.Response).IsValid() {
				check(errors.New("the payload is not valid"))
			}
		}
		return time.Since(began)
	})
}

// eventBody is the workload as an SDK would post it, less the ID.
func eventBody() []byte {
	body, _ := rawjson.ParseObject(must(workloadEvent().Event.MarshalJSON()))
	return body.Without("id")
}
