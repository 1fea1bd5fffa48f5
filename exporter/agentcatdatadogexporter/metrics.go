package agentcatdatadogexporter

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"strings"
	"sync"
	"time"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
)

// maxTotals bounds how many pairs of a tag set and a second are remembered.
const maxTotals = 1 << 16

// metrics sends the three metrics. Of two points of a series with the same second Datadog keeps the later, so each
// point is the total of its second so far, over all batches. That also makes a retry harmless.
type metrics struct {
	cfg        *Config
	instanceID string
	intake     delivery.Intake
	seed       maphash.Seed

	// mu is held during a request, so that an older total cannot overtake a newer one.
	mu   sync.Mutex
	sent *lru.Cache[point, totals]
}

type point struct {
	tags   uint64
	second int64
}

type totals struct {
	events, errors, timed int
	milliseconds          float64
}

// series has no interval. Datadog scales only a rate by it, and sums a count over the query's own rollup:
// https://docs.datadoghq.com/metrics/custom_metrics/type_modifiers/.
type series struct {
	Metric string          `json:"metric"`
	Type   string          `json:"type"`
	Points [1][2]float64   `json:"points"`
	Tags   json.RawMessage `json:"tags"`
}

func newMetrics(cfg *Config, instanceID string, intake delivery.Intake) (*metrics, error) {
	sent, err := lru.New[point, totals](maxTotals)
	return &metrics{cfg: cfg, instanceID: instanceID, intake: intake, seed: maphash.MakeSeed(), sent: sent}, err
}

func (m *metrics) encodeTags(e *delivery.Event) []byte {
	if age := time.Since(e.Timestamp); age > maxPointAge || age < -maxPointLead {
		e.Drop(partMetrics, delivery.OutOfTime)
		return nil
	}
	var tags tagList
	tags.add("service", m.cfg.Service)
	tags.add("env", m.cfg.Env)
	tags.addEventType(e)
	// There is no bound on the number of URIs, and each would be a billed series.
	if eventlog.ResourceAttr(e.MCPMethod()) != eventlog.AttrResourceURI {
		tags.add("resource", e.ResourceName)
	}
	// Without it, replicas would overwrite each other's points.
	tags.add("collector_instance", m.instanceID)
	return delivery.Marshal(tags)
}

func (m *metrics) send(ctx context.Context, pieces []delivery.Piece) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	sums, tags := map[point]totals{}, map[point][]byte{}
	var points []point
	for _, piece := range pieces {
		p := point{tags: maphash.String(m.seed, normalize(string(piece.Data))), second: piece.Event.Timestamp.Unix()}
		sum, seen := sums[p]
		if !seen {
			sum, _ = m.sent.Get(p)
			points, tags[p] = append(points, p), piece.Data
		}
		sums[p] = sum.plus(piece.Event)
	}
	var all []series
	for _, p := range points {
		all = append(all, sums[p].series(p.second, tags[p])...)
	}
	if err := m.intake.Post(ctx, delivery.Marshal(map[string][]series{"series": all})); err != nil {
		return err
	}
	for _, p := range points {
		m.sent.Add(p, sums[p])
	}
	return nil
}

// normalize gives the same text for tags that Datadog takes for the same, such as getUser and getuser.
func normalize(tags string) string {
	words := strings.FieldsFunc(strings.ToLower(tags), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-:./", r)
	})
	return strings.Join(words, "_")
}

func (t totals) plus(e *delivery.Event) totals {
	t.events++
	if e.Failed() {
		t.errors++
	}
	if ms := e.Milliseconds(); ms != nil && *ms > 0 {
		t.timed++
		t.milliseconds += *ms
	}
	return t
}

func (t totals) series(second int64, tags []byte) []series {
	one := func(metric, kind string, value float64) series {
		return series{Metric: metric, Type: kind, Points: [1][2]float64{{float64(second), value}}, Tags: tags}
	}
	all := []series{one("mcp.events.count", "count", float64(t.events))}
	if t.timed > 0 {
		all = append(all, one("mcp.event.duration", "gauge", t.milliseconds/float64(t.timed)))
	}
	if t.errors > 0 {
		all = append(all, one("mcp.errors.count", "count", float64(t.errors)))
	}
	return all
}
