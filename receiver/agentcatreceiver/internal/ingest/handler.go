// Package ingest is the events endpoint: a drop-in for the AgentCat API.
package ingest

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/eventfile"
	"github.com/otelcol-agentcat/collector/internal/handoff"
	"github.com/otelcol-agentcat/collector/internal/loopguard"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// Options configure a Handler.
type Options struct {
	// ProjectID is for events that name none.
	ProjectID string
	// AllowedProjects and PathTokens restrict nothing when they are empty.
	AllowedProjects []string
	PathTokens      []string
	MaxSize         int64
	// OwnDestinations are the marks with which this collector's exporters send.
	OwnDestinations []string
	// WriteTimeout is the server's. Zero is none.
	WriteTimeout time.Duration
	// Consume hands all events of a request to the pipeline.
	Consume func(context.Context, plog.Logs) error
	// Refused is told the reason for each error reply.
	Refused func(ctx context.Context, reason string)
	// Logger must limit its own rate.
	Logger *zap.Logger
}

// Handler takes a request whole or not at all, so that a sender can simply repeat it.
type Handler struct {
	opts     Options
	requests *body.Requests
}

// NewHandler returns the endpoint.
func NewHandler(opts Options) *Handler {
	return &Handler{opts: opts, requests: body.NewRequests(opts.MaxSize)}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if isFromForeignPage(w, r) {
		h.refuse(w, r, body.Refuse(http.StatusForbidden, "origin",
			"The events endpoint does not serve this Origin: add it to cors::allowed_origins"))
		return
	}
	if refused := h.takeInTime(w, r); refused != nil {
		h.refuse(w, r, refused)
		return
	}
	// The TypeScript SDK takes a success without a JSON body for a failure.
	body.WriteJSON(w, http.StatusAccepted, []byte(`{"status":"accepted"}`))
}

// isFromForeignPage reports whether a web page sent the request, and confighttp's CORS handler has not allowed its origin.
// That handler only keeps such a page from reading the reply. http.CrossOriginProtection would let in a page that has pointed
// its own name at our address, and since we serve no page, no origin is our own.
func isFromForeignPage(w http.ResponseWriter, r *http.Request) bool {
	origin, allowed := r.Header.Get("Origin"), w.Header().Get("Access-Control-Allow-Origin")
	return origin != "" && allowed != origin && allowed != "*"
}

// Rejected is the error handler for confighttp, which checks auth and Content-Encoding before we see a request.
func (h *Handler) Rejected(w http.ResponseWriter, r *http.Request, _ string, status int) {
	refused := body.Refuse(status, "bad_request", "The request's Content-Encoding is not supported, or its body does not match it")
	if status == http.StatusUnauthorized {
		refused = body.Refuse(status, "unauthorized", "The request's credentials were not accepted")
	}
	h.refuse(w, r, refused)
}

func (h *Handler) refuse(w http.ResponseWriter, r *http.Request, refused *body.Refusal) {
	h.opts.Refused(r.Context(), refused.Reason)
	// SDKs show nobody the reply. The reason is in the message, since the rate is limited for each message.
	h.opts.Logger.Warn("The events endpoint refused a request: "+refused.Reason, zap.String("cause", refused.Message))
	if refused.Status == http.StatusMethodNotAllowed {
		w.Header().Set("Allow", http.MethodPost)
	}
	// Whoever posts a whole file by hand meets these two.
	message := refused.Message
	if r.Header.Get(eventfile.ReplayHeader) == "" && (refused.Reason == "too_large" || refused.Reason == "bad_json") {
		message += ". If this is a file of events, send it with agentcat-replay, which posts it in parts and skips broken lines"
	}
	var reply rawjson.Builder
	reply.String("error", message)
	body.WriteJSON(w, refused.Status, reply.Bytes())
}

// takeInTime gives the pipeline the write timeout, and the reply another. The server's one deadline
// for both would close the connection on a sender that has waited, with no word of what became of its events.
func (h *Handler) takeInTime(w http.ResponseWriter, r *http.Request) *body.Refusal {
	if h.opts.WriteTimeout <= 0 {
		return h.take(r)
	}
	ctx, cancel := context.WithTimeout(r.Context(), h.opts.WriteTimeout)
	defer cancel()
	// Setting a deadline fails only on a connection that is gone.
	controller := http.NewResponseController(w)
	_ = controller.SetWriteDeadline(time.Time{})
	defer func() { _ = controller.SetWriteDeadline(time.Now().Add(h.opts.WriteTimeout)) }()
	return h.take(r.WithContext(ctx))
}

func (h *Handler) take(r *http.Request) *body.Refusal {
	read, refused := h.route(r)
	if refused != nil {
		return refused
	}
	held := body.Share{Budget: &h.requests.Budget}
	defer held.Resize(0)
	content, refused := h.requests.Read(r, &held)
	if refused != nil {
		return refused
	}
	objects, refused := split(content)
	if refused != nil {
		return refused
	}
	p := post{projectID: h.opts.ProjectID, batches: plog.NewLogs()}
	for i, object := range objects {
		if refused := p.add(object, i+1, read); refused != nil {
			return refused
		}
	}
	if refused := p.checkProjects(h.opts.AllowedProjects); refused != nil {
		return refused
	}
	logs := p.logs(r.Header.Get(eventfile.ReplayHeader) != "")
	if logs.LogRecordCount() == 0 {
		return nil
	}
	err := h.opts.Consume(handoff.Refusable(r.Context()), logs)
	if timeout := r.Context().Err(); err == nil && errors.Is(timeout, context.DeadlineExceeded) {
		// A redaction hook that is cut short drops its event, and the pipeline returns no error.
		err = timeout
	}
	switch {
	case errors.Is(err, handoff.ErrNoProject):
		return body.Refuse(http.StatusBadRequest, "no_project", "Nothing was taken, since "+handoff.ErrNoProject.Error())
	case err != nil:
		h.opts.Logger.Warn("The pipeline did not take events", zap.Error(err))
		return body.Refuse(http.StatusServiceUnavailable, "pipeline", "The collector cannot keep the events now, and its log says why: try again")
	}
	return nil
}

// route returns how to read the objects that were posted.
func (h *Handler) route(r *http.Request) (reader, *body.Refusal) {
	// SDKs join a base URL and a path as they are, which may double a slash.
	clean := path.Clean("/"+r.URL.Path) + "/"
	read := readEvent
	prefix, found := strings.CutSuffix(clean, agentcat.EventsPath)
	if !found {
		read = readServerInfo
		prefix, found = strings.CutSuffix(clean, agentcat.ServerInfoPath)
	}
	switch {
	case !found:
		return nil, body.Refuse(http.StatusNotFound, "no_route",
			"The events endpoint serves only "+agentcat.EventsPath+" and "+agentcat.ServerInfoPath)
	case slices.Contains(h.opts.OwnDestinations, r.Header.Get(loopguard.Header)):
		return nil, body.Refuse(http.StatusLoopDetected, "loop", loopguard.Cause)
	case !h.admits(path.Base(prefix)):
		return nil, body.Refuse(http.StatusUnauthorized, "unauthorized", "The base URL must end in one of the collector's path_tokens")
	case r.Method != http.MethodPost:
		return nil, body.Refuse(http.StatusMethodNotAllowed, "method", "Events must be sent with POST")
	}
	return read, nil
}

func (h *Handler) admits(token string) bool {
	matches := 0
	for _, known := range h.opts.PathTokens {
		matches += subtle.ConstantTimeCompare([]byte(token), []byte(known))
	}
	return matches > 0 || len(h.opts.PathTokens) == 0
}
