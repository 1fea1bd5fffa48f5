package agentcatdatadogexporter

import (
	"context"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

const (
	partLog delivery.Part = 1 << iota
	partMetrics
)

// The limits of Datadog's intakes. It answers 202 to what is out of its time range, and discards it.
const (
	maxLogs      = 1000
	maxLogBytes  = 1_000_000
	maxLogsBytes = 5_000_000 - len("[]")
	maxLogAge    = 18 * time.Hour
	maxPointAge  = time.Hour
	maxPointLead = 10 * time.Minute
	maxTagLength = 200

	// A request for metrics may have 512,000 bytes. An event gives up to three series,
	// each of which is its tags and at most 110 bytes more.
	maxMetricEvents = 500
	maxTagsBytes    = 512_000/3 - maxMetricEvents*110
)

func newDatadog(cfg *Config, link delivery.Link, instanceID string) (delivery.Destination, error) {
	key, _ := delivery.CleanKey(cfg.APIKey)
	header := http.Header{"Dd-Api-Key": {key}, "Content-Type": {"application/json"}}
	logs := delivery.Intake{Link: link, URL: cfg.logsURL(), Header: header}
	metrics, err := newMetrics(cfg, instanceID, delivery.Intake{Link: link, URL: cfg.metricsURL(), Header: header})
	return delivery.Vendor(
		delivery.Batcher{
			Part: partLog, MaxPieces: maxLogs, MaxBytes: maxLogsBytes, MaxPieceBytes: maxLogBytes,
			Encode: func(e *delivery.Event) []byte { return encodeLog(cfg, e) },
			Send: func(ctx context.Context, pieces []delivery.Piece) error {
				return logs.Post(ctx, delivery.Array(pieces))
			},
		},
		delivery.Batcher{
			Part: partMetrics, MaxPieces: maxMetricEvents, MaxBytes: maxTagsBytes, MaxPieceBytes: maxTagsBytes,
			Encode: metrics.encodeTags, Send: metrics.send,
		},
	), err
}

// tagList is a list of tags, none of which can pass for two.
type tagList []string

func (l *tagList) add(key, value string) {
	if value == "" {
		return
	}
	*l = append(*l, strings.Map(func(r rune) rune {
		if r == ',' || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, runes.Cut(key+":"+value, maxTagLength)))
}

func (l *tagList) addEventType(e *delivery.Event) {
	l.add("event_type", strings.ReplaceAll(e.EventType, "/", "."))
}
