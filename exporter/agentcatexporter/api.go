package agentcatexporter

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/loopguard"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// partWhole is the only part: the API takes an event in one request, and has no batches.
const partWhole delivery.Part = 1

// maxLoggedProject bounds what a sender can put into the log.
const maxLoggedProject = 64

// api is the AgentCat API as a destination.
type api struct {
	client *agentcat.Client
	link   delivery.Link

	warnedOfProject atomic.Bool
}

func (a *api) admit(head delivery.Head) delivery.Reason {
	if head.ProjectID == "" {
		return delivery.NoProject
	}
	// The receiver checks the IDs of its configuration at start, but SDKs and wrappers bring their own.
	if !strings.HasPrefix(head.ProjectID, "proj_") && !a.warnedOfProject.Swap(true) {
		a.link.Warn("Sending events whose project does not start with proj_, which AgentCat accepts and then discards: correct the ID where they come from",
			zap.String("project_id", runes.Cut(head.ProjectID, maxLoggedProject)))
	}
	return delivery.Admitted
}

func (a *api) send(ctx context.Context, pieces []delivery.Piece) error {
	var err error
	if r := pieces[0].Event.Record; r.EventType == event.TypeServerInfo {
		err = a.sendServerInfo(ctx, r)
	} else {
		err = a.client.Publish(ctx, fit(r.Event))
	}
	reply, ok := errors.AsType[*agentcat.APIError](err)
	if !ok {
		return err
	}
	if reply.StatusCode == http.StatusLoopDetected {
		a.link.Warn("Keeping events that came back: " + loopguard.Cause)
	}
	return a.link.Refusal(reply.StatusCode, reply.Header)
}

func (a *api) sendServerInfo(ctx context.Context, r *event.Record) error {
	body := r.ServerInfo
	if info, ok := rawjson.ParseObject(body); ok && r.ProjectID != "" {
		body = info.With("project_id", rawjson.Quote(r.ProjectID))
	}
	err := a.client.PublishServerInfo(ctx, body)
	if reply, ok := errors.AsType[*agentcat.APIError](err); ok && reply.StatusCode == http.StatusRequestEntityTooLarge {
		if smaller := withoutSchemas(body); len(smaller) < len(body) {
			return a.client.PublishServerInfo(ctx, smaller)
		}
	}
	return err
}

// withoutSchemas returns a server's description with no schema in any tool, as the SDKs send it after a 413.
func withoutSchemas(info []byte) []byte {
	description, _ := rawjson.ParseObject(info)
	features := description.Object("features")
	tools, ok := rawjson.ParseArray(features.Get("tools"))
	if !ok {
		return info
	}
	for i, raw := range tools {
		if tool, ok := rawjson.ParseObject(raw); ok {
			tools[i] = tool.Without("inputSchema", "outputSchema")
		}
	}
	return description.Apply(features.Replace("tools", rawjson.Array(tools...)))
}
