package ingest

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventfile"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// maxBatchValues bounds the objects in a request's batches, each of which takes far more memory than its "{}".
// An event has about 70.
const maxBatchValues = 100 * maxEvents

// reader makes a record of an object that is not OTLP.
type reader func(object []byte, projectID string) *event.Record

// post gathers the log records of one request.
type post struct {
	projectID string
	// records are the objects that were single events, and batches those that were lines of the file exporter.
	records []*event.Record
	batches plog.Logs
	// projects has each event's project, in the order of the body.
	projects []string
	values   int
}

// add takes an object, which errors call by its number.
func (p *post) add(object []byte, number int, read reader) *body.Refusal {
	// Every name of OTLP's starts so, and most events need no second parse.
	if bytes.HasPrefix(bytes.TrimLeft(object, "{ \t\r\n"), []byte(`"resource`)) {
		switch members, _ := rawjson.ParseObject(object); eventfile.KindOf(members) {
		case eventfile.Batch:
			return p.addBatch(object, number)
		case eventfile.OtherSignal:
			return notEvents(number)
		}
	}
	if len(p.projects) == maxEvents {
		return tooManyEvents()
	}
	p.records = append(p.records, read(object, p.projectID))
	p.projects = append(p.projects, p.records[len(p.records)-1].ProjectID)
	return nil
}

// addBatch takes a line of the file exporter. Its log records keep their resource, their trace and any attributes
// that are not ours, so they go on as they are and not as events.
func (p *post) addBatch(object []byte, number int) *body.Refusal {
	size := eventfile.MeasureBatch(object)
	if p.values += size.Objects; len(p.projects)+size.Records > maxEvents || p.values > maxBatchValues {
		return tooManyEvents()
	}
	logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(object)
	if err != nil { // its text quotes the payload
		return invalid(fmt.Sprintf("Object %d has resourceLogs, but is not a batch of OTLP logs", number))
	}
	for _, lr := range eventlog.All(logs) {
		r := eventlog.Read(lr)
		if r == nil {
			return notEvents(number)
		}
		completeReplayed(r, p.projectID)
		p.projects = append(p.projects, r.ProjectID)
		// Only this collector's processor and exporters may say how far a record has come.
		lr.Attributes().RemoveIf(func(key string, _ pcommon.Value) bool {
			return key == eventlog.AttrRedacted || strings.HasPrefix(key, eventlog.AttrDeliveryPrefix)
		})
		eventlog.Write(lr, r)
		lr.Attributes().PutBool(eventlog.AttrReplayed, true)
	}
	logs.ResourceLogs().MoveAndAppendTo(p.batches.ResourceLogs())
	return nil
}

// completeReplayed is like complete, but keeps a server's description.
func completeReplayed(r *event.Record, projectID string) {
	info, isObject := rawjson.ParseObject(r.ServerInfo)
	describes := isObject && r.EventType == event.TypeServerInfo
	ownTools := r.OwnTools
	if complete(r, projectID); describes {
		r.EventType, r.ServerInfo, r.OwnTools = event.TypeServerInfo, withProject(info, r.ProjectID), ownTools
	}
}

// checkProjects allows any project if none is named.
func (p *post) checkProjects(allowed []string) *body.Refusal {
	for i, project := range p.projects {
		if len(allowed) > 0 && !slices.Contains(allowed, project) {
			return body.Refuse(http.StatusForbidden, "project", fmt.Sprintf("The project_id of event %d is not in allowed_projects", i+1))
		}
	}
	return nil
}

// logs returns all that was posted.
func (p *post) logs(replayed bool) plog.Logs {
	logs := eventlog.ToLogs(p.records...)
	if replayed {
		for _, lr := range eventlog.All(logs) {
			lr.Attributes().PutBool(eventlog.AttrReplayed, true)
		}
	}
	p.batches.ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
	return logs
}

func notEvents(number int) *body.Refusal {
	return body.Refuse(http.StatusBadRequest, "bad_request", fmt.Sprintf(
		"Object %d is OTLP data other than events. Send it to an otlp receiver, or send the file with agentcat-replay, which skips such data", number))
}

func tooManyEvents() *body.Refusal {
	return body.Refuse(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("A request may hold at most %d events", maxEvents))
}
