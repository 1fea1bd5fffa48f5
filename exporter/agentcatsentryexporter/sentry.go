package agentcatsentryexporter

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/version"
)

const (
	partLog delivery.Part = 1 << iota
	partTransaction
	partError
)

const (
	// maxItemBytes bounds an error, a transaction, and the logs of an envelope together.
	maxItemBytes = 1 << 20
	maxLogsBytes = maxItemBytes - len(`{"items":[]}`)
	// maxLogs is as many as Sentry's own SDKs put in an envelope.
	maxLogs = 100
	// defaultHold is the wait after a 429 that names none.
	defaultHold = time.Minute
)

type sentry struct {
	cfg    *Config
	intake delivery.Intake
}

func newSentry(cfg *Config, link delivery.Link) (delivery.Destination, error) {
	envelopeURL, key, err := parseDSN(cfg.DSN)
	if err != nil {
		return delivery.Destination{}, err
	}
	s := &sentry{cfg: cfg}
	s.intake = delivery.Intake{Link: link, URL: envelopeURL, RateLimits: s.rateLimits, Header: http.Header{
		"Content-Type":  {"application/x-sentry-envelope"},
		"X-Sentry-Auth": {"Sentry sentry_version=7, sentry_client=agentcat/" + version.Version + ", sentry_key=" + key},
	}}
	return delivery.Vendor(
		delivery.Batcher{
			Part: partLog, MaxPieces: maxLogs, MaxBytes: maxLogsBytes, MaxPieceBytes: maxLogsBytes, Encode: s.encodeLog, Send: s.sendLogs,
		},
		s.single(partError, `{"type":"event","content_type":"application/json"}`, s.encodeError),
		s.single(partTransaction, `{"type":"transaction"}`, s.encodeTransaction),
	), nil
}

// single sends a part of which an envelope may hold only one.
func (s *sentry) single(part delivery.Part, itemHeader string, encode func(*delivery.Event) []byte) delivery.Batcher {
	return delivery.Batcher{
		Part: part, MaxPieces: 1, MaxBytes: maxItemBytes, MaxPieceBytes: maxItemBytes, Encode: encode,
		Send: func(ctx context.Context, pieces []delivery.Piece) error {
			return s.post(ctx, eventID(pieces[0].Event, part), itemHeader, pieces[0].Data)
		},
	}
}

func (s *sentry) sendLogs(ctx context.Context, pieces []delivery.Piece) error {
	header := fmt.Sprintf(`{"type":"log","item_count":%d,"content_type":"application/vnd.sentry.items.log+json"}`, len(pieces))
	return s.post(ctx, eventID(pieces[0].Event, partLog), header, fmt.Appendf(nil, `{"items":%s}`, delivery.Array(pieces)))
}

func (s *sentry) post(ctx context.Context, id, itemHeader string, payload []byte) error {
	header := delivery.Marshal(map[string]string{"event_id": id, "sent_at": time.Now().UTC().Format(time.RFC3339Nano)})
	return s.intake.Post(ctx, fmt.Appendf(nil, "%s\n%s\n%s\n", header, itemHeader, payload))
}

// categories are those of Sentry's rate limits that concern us.
var categories = map[string]delivery.Part{"log_item": partLog, "log_byte": partLog, "transaction": partTransaction, "error": partError}

// rateLimits reads X-Sentry-Rate-Limits, which can come with any status: a list of seconds:categories:scope.
func (s *sentry) rateLimits(code int, header http.Header) bool {
	holds := s.intake.Link.Holds
	limits := strings.Join(header.Values("X-Sentry-Rate-Limits"), ",")
	if limits == "" {
		if code == http.StatusTooManyRequests && header.Get("Retry-After") == "" {
			holds.Hold(delivery.AllParts, defaultHold)
		}
		return false
	}
	for limit := range strings.SplitSeq(limits, ",") {
		seconds, rest, _ := strings.Cut(limit, ":")
		names, _, _ := strings.Cut(rest, ":")
		if names == "" {
			holds.Hold(delivery.AllParts, delivery.ParseSeconds(seconds))
		}
		for name := range strings.SplitSeq(names, ";") {
			if part, ok := categories[name]; ok {
				holds.Hold(part, delivery.ParseSeconds(seconds))
			}
		}
	}
	return true
}
