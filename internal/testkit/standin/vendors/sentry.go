package vendors

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// Sentry stands in for the envelope endpoint of one Sentry project.
type Sentry struct {
	Intake
	key                        string
	logs, errors, transactions []JSON
	seen                       map[string]bool
}

// NewSentry starts a stand-in that takes one public key.
func NewSentry(key string) *Sentry {
	s := &Sentry{key: key, seen: map[string]bool{}}
	s.start(http.StatusOK, map[string]route{"POST /api/42/envelope/": s.take})
	return s
}

// DSN returns the project's DSN.
func (s *Sentry) DSN() string { return strings.Replace(s.URL, "://", "://"+s.key+"@", 1) + "/42" }

// Logs returns the logs that were kept. Sentry does not merge repeats of them.
func (s *Sentry) Logs() []JSON { return snapshot(&s.Intake, &s.logs) }

// Errors returns the first error of each event ID.
func (s *Sentry) Errors() []JSON { return snapshot(&s.Intake, &s.errors) }

// Transactions returns the first transaction of each event ID.
func (s *Sentry) Transactions() []JSON { return snapshot(&s.Intake, &s.transactions) }

var (
	sentryID     = regexp.MustCompile(`^[0-9a-f]{32}$`)
	sentryTagKey = regexp.MustCompile(`^[\w.:-]{1,200}$`)
)

type sentryHeader struct {
	EventID   string `json:"event_id"`
	Type      string `json:"type"`
	ItemCount int    `json:"item_count"`
}

func (s *Sentry) take(r *http.Request, body []byte) *fault {
	auth := r.Header.Get("X-Sentry-Auth")
	if !strings.HasPrefix(auth, "Sentry sentry_version=7,") || !strings.HasSuffix(auth, " sentry_key="+s.key) {
		return &fault{http.StatusUnauthorized, "wrong X-Sentry-Auth"}
	}
	var envelope, item sentryHeader
	lines := bytes.Split(bytes.TrimSuffix(body, []byte("\n")), []byte("\n"))
	switch {
	case r.Header.Get("Content-Type") != "application/x-sentry-envelope":
		return &fault{http.StatusBadRequest, "wrong content type"}
	case len(lines) != 3 || json.Unmarshal(lines[0], &envelope) != nil || json.Unmarshal(lines[1], &item) != nil:
		return &fault{http.StatusBadRequest, "not an envelope of one item"}
	case !sentryID.MatchString(envelope.EventID):
		return &fault{http.StatusBadRequest, "the envelope's event_id is malformed"}
	case len(lines[2]) > 1<<20:
		return &fault{http.StatusRequestEntityTooLarge, "the item is too large"}
	case item.Type == "log":
		return s.takeLogs(lines[2], item.ItemCount)
	case item.Type == "event":
		return s.takeEvent(lines[2], envelope.EventID, &s.errors)
	case item.Type == "transaction" && !validTransaction(lines[2]):
		return &fault{http.StatusOK, "the transaction lacks a time or an ID, or has an unknown status"}
	case item.Type == "transaction":
		return s.takeEvent(lines[2], envelope.EventID, &s.transactions)
	}
	return &fault{http.StatusOK, "unknown type of item"}
}

// sentryTransaction is what Relay needs of a transaction, and copies to the span that it makes of it.
type sentryTransaction struct {
	Name     string  `json:"transaction"`
	Start    float64 `json:"start_timestamp"`
	End      float64 `json:"timestamp"`
	Contexts struct {
		Trace struct {
			TraceID string            `json:"trace_id"`
			SpanID  string            `json:"span_id"`
			Op      string            `json:"op"`
			Status  string            `json:"status"`
			Data    map[string]string `json:"data"`
		} `json:"trace"`
	} `json:"contexts"`
}

// validTransaction follows validate_transaction in Relay's relay-event-normalization.
func validTransaction(payload []byte) bool {
	var t sentryTransaction
	trace := &t.Contexts.Trace
	return json.Unmarshal(payload, &t) == nil && t.Start > 0 && t.End > 0 &&
		sentryID.MatchString(trace.TraceID) && sentryID.MatchString(trace.SpanID+trace.SpanID) &&
		slices.Contains([]string{"ok", "cancelled", "internal_error"}, trace.Status)
}

func (s *Sentry) takeLogs(payload []byte, count int) *fault {
	var logs struct {
		Items []JSON `json:"items"`
	}
	if json.Unmarshal(payload, &logs) != nil || len(logs.Items) != count || count > 100 {
		return &fault{http.StatusOK, "the logs are malformed, miscounted or too many"}
	}
	s.logs = append(s.logs, logs.Items...)
	return nil
}

func (s *Sentry) takeEvent(payload []byte, id string, into *[]JSON) *fault {
	var event struct {
		EventID   string            `json:"event_id"`
		Start     float64           `json:"start_timestamp"`
		Timestamp float64           `json:"timestamp"`
		Tags      map[string]string `json:"tags"`
	}
	if json.Unmarshal(payload, &event) != nil || event.EventID != id || event.Timestamp < event.Start {
		return &fault{http.StatusOK, "the event is malformed, is not the envelope's, or ends before it starts"}
	}
	for key, value := range event.Tags {
		if !sentryTagKey.MatchString(key) || value == "" || utf8.RuneCountInString(value) > 200 || strings.Contains(value, "\n") {
			return &fault{http.StatusOK, "broken tag " + key}
		}
	}
	if !s.seen[id] {
		s.seen[id], *into = true, append(*into, payload)
	}
	return nil
}
