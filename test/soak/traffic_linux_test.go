package soak

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	senders = 8
	maxPost = 100
	// toolPrefix comes before an event's number in the name of its tool.
	toolPrefix = "tool_"
)

var (
	client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}
	text   = strings.Repeat("some text ", 500)
)

// traffic sends each event once, so that the ledger shows what became of that one try.
type traffic struct {
	t         *testing.T
	ledger    *ledger
	collector *collector
	random    *rand.Rand
	// spool is nil if the collector takes none in.
	spool *spool.Writer
}

// play posts or spools so many events, with some calls through the gateway among them. If interrupt
// is not nil, it is called at some point while requests are in flight. Each must get an answer unless mayFail.
func (tr *traffic) play(events int, interrupt func(), mayFail bool) {
	jobs := make(chan func())
	var wg sync.WaitGroup
	for range senders {
		wg.Go(func() {
			for job := range jobs {
				job()
			}
		})
	}
	defer wg.Wait()
	defer close(jobs)

	at := tr.random.IntN(events)
	for sent := 0; sent < events; {
		n, size := 1, tr.random.IntN(len(text))
		switch tr.random.IntN(10) {
		case 0:
			n = 1 + tr.random.IntN(maxPost)
		case 1, 2:
			first := tr.ledger.issue(1)
			jobs <- func() { tr.call(first, mayFail) }
		}
		n = min(n, events-sent)
		first := tr.ledger.issue(n)
		if tr.spool != nil && tr.random.IntN(3) == 0 {
			jobs <- func() { tr.write(first, n, size) }
		} else {
			jobs <- func() { tr.post(first, n, size, mayFail) }
		}
		if sent += n; interrupt != nil && sent > at {
			interrupt()
			interrupt = nil
		}
	}
}

func (tr *traffic) post(first, n, size int, mayFail bool) {
	var body bytes.Buffer
	for i := first; i < first+n; i++ {
		fmt.Fprintf(&body, `{"id":"evt_%027d","event_type":"mcp:tools/call","resource_name":"%s%d","response":{"text":"%s"}}`+"\n", i, toolPrefix, i, text[:size])
	}
	switch status, err := send(tr.collector.urls.Load()[0]+agentcat.EventsPath, &body); {
	case err != nil:
		assert.True(tr.t, mayFail, "a post failed: %v", err)
		tr.ledger.answered(first, n, unanswered)
	case status == http.StatusAccepted:
		tr.ledger.answered(first, n, acknowledged)
	default:
		assert.Equal(tr.t, http.StatusServiceUnavailable, status)
		tr.ledger.answered(first, n, refused)
	}
}

// write leaves events in the spool, as agentcat-stdio does.
func (tr *traffic) write(first, n, size int) {
	var records []*event.Record
	for i := first; i < first+n; i++ {
		records = append(records, &event.Record{Event: agentcat.Event{
			ID: fmt.Sprintf("evt_%027d", i), EventType: agentcat.EventTypeToolCall, Timestamp: time.Now(),
			ResourceName: fmt.Sprint(toolPrefix, i), Response: fmt.Appendf(nil, `{"text":"%s"}`, text[:size]),
		}})
	}
	// On a full disk the last of them are not written, and nobody is told otherwise.
	written, _ := tr.spool.Write(records)
	assert.Zero(tr.t, written.Dropped+written.Unredactable)
	tr.ledger.answered(first, n-len(written.Rest), spooled)
}

func (tr *traffic) call(number int, mayFail bool) {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s%d","arguments":{}}}`, toolPrefix, number)
	if status, err := send(tr.collector.urls.Load()[1], strings.NewReader(body)); status == http.StatusOK {
		tr.ledger.answered(number, 1, called)
	} else {
		assert.True(tr.t, mayFail, "a call failed: %d, %v", status, err)
		tr.ledger.answered(number, 1, failedCall)
	}
}

func send(url string, body io.Reader) (int, error) {
	resp, err := client.Post(url, "application/json", body)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body) // the status is the answer
	return resp.StatusCode, nil
}
