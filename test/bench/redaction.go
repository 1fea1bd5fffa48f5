package main

import (
	"context"
	"errors"
	"runtime"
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

// redacting returns a side that gives the microseconds that a processor takes for an event.
func redacting(factory processor.Factory, cfg component.Config, record *event.Record) func() float64 {
	ctx := context.Background()
	p := must(factory.CreateLogs(ctx, processortest.NewNopSettings(factory.Type()), cfg, consumertest.NewNop()))
	check(p.Start(ctx, componenttest.NewNopHost()))
	records := make([]*event.Record, batchSize)
	for i := range records {
		records[i] = record
	}
	return func() float64 {
		runtime.GC()
		var spent time.Duration
		var logs plog.Logs
		events := 0
		for ; spent < *period/6; events += batchSize {
			logs = eventlog.ToLogs(records...)
			began := time.Now()
			check(p.ConsumeLogs(ctx, logs))
			spent += time.Since(began)
		}
		if text := must(new(plog.JSONMarshaler).MarshalLogs(logs)); logs.LogRecordCount() != batchSize || strings.Contains(string(text), "@example.com") {
			check(errors.New(factory.Type().String() + " dropped an event or left an address in it"))
		}
		return micros(spent) / float64(events)
	}
}

func benchRedaction() {
	record, patterns := workloadEvent(), strings.Fields(string(workload("patterns.txt")))
	ours, theirs := agentcatredactprocessor.NewFactory(), redactionprocessor.NewFactory()
	patternsOnly := ours.CreateDefaultConfig().(*agentcatredactprocessor.Config)
	patternsOnly.Detectors, patternsOnly.Patterns = nil, patterns
	contrib := theirs.CreateDefaultConfig().(*redactionprocessor.Config)
	contrib.AllowAllKeys, contrib.BlockedValues = true, patterns

	m := inTurn(*rounds, redacting(ours, patternsOnly, record), redacting(theirs, contrib, record))
	compare("Redaction with 8 patterns; contrib's processor", "µs", m[0], m[1])

	m = inTurn(*rounds, redacting(ours, ours.CreateDefaultConfig(), record), func() float64 {
		began, events := time.Now(), 0
		for ; time.Since(began) < *period/6; events++ {
			if !jsontext.Value(record.Parameters).IsValid() || !jsontext.Value(record.Response).IsValid() {
				check(errors.New("the payload is not valid"))
			}
		}
		return micros(time.Since(began)) / float64(events)
	})
	compare("Redaction with all defaults; one jsontext validation", "µs", m[0], m[1])
}

// eventBody is the workload as an SDK would post it, less the ID.
func eventBody() []byte {
	body, _ := rawjson.ParseObject(must(workloadEvent().Event.MarshalJSON()))
	return body.Without("id")
}
