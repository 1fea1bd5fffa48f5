package gateway

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// headerDelay is how long the headers of a POST's stream wait to leave with its first event. Alone they tell the client nothing.
const headerDelay = 25 * time.Millisecond

// burstReader is a body that hands over all that it has at hand, without a copy.
type burstReader interface {
	// ReadBurst may use scratch, and may return an error with the last pieces. They are valid until the next call.
	ReadBurst(scratch []byte) (pieces [][]byte, err error)
}

func readBurst(r io.Reader, scratch []byte) ([][]byte, error) {
	if bursts, ok := r.(burstReader); ok {
		return bursts.ReadBurst(scratch)
	}
	n, err := r.Read(scratch)
	return [][]byte{scratch[:n]}, err
}

// respond gives the client an inspected response, in as few writes as it can without holding any of the body back.
func (rl *relay) respond(client *body.Client, resp *http.Response) error {
	addHeader(client.Header(), resp.Header)
	if len(resp.Trailer) > 0 {
		client.Header().Add("Trailer", strings.Join(slices.Sorted(maps.Keys(resp.Trailer)), ", "))
	}
	scratch := copyBuffers.Get()
	defer copyBuffers.Put(scratch)

	pieces, err := rl.firstBurst(client, resp, scratch)
	for ; err == nil; pieces, err = readBurst(resp.Body, scratch) {
		if err := client.Send(pieces); err != nil {
			rl.clientLeft = true
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		if rl.in.Context().Err() == nil {
			rl.routes.proxyLog.Print("The server's reply broke off: ", err)
		}
		return errors.Join(err, client.Send(pieces))
	}
	if len(resp.Trailer) == 0 && (resp.ContentLength < 0 || resp.StatusCode != http.StatusOK) {
		// net/http flushes these after the handler: with the end of the chunks, and when a call that may be repeated is settled.
		return client.WriteAll(pieces)
	}
	err = client.Send(pieces)
	for name, values := range resp.Trailer {
		client.Header()[http.TrailerPrefix+name] = values
	}
	return err
}

// firstBurst writes the headers, and returns the start of the body. The headers are on their way if that is slow to come.
func (rl *relay) firstBurst(client *body.Client, resp *http.Response, scratch []byte) (pieces [][]byte, err error) {
	switch {
	case resp.ContentLength >= 0:
		client.WriteHeader(resp.StatusCode)
		return readBurst(resp.Body, scratch)
	case rl.exchange == nil:
		// A client may wait for its stream to open before it does anything else.
		client.WriteHeader(resp.StatusCode)
		return nil, nil
	}
	var header sync.Once
	late := time.AfterFunc(headerDelay, func() {
		header.Do(func() {
			client.WriteHeader(resp.StatusCode)
			_ = client.FlushError() // the next write fails too
		})
	})
	defer header.Do(func() {
		late.Stop()
		if errors.Is(err, io.EOF) && len(resp.Trailer) == 0 {
			// The stream has ended already, and with a length it needs no write for its end.
			resp.ContentLength = int64(body.Pieces(pieces).Len())
			client.Header()["Content-Length"] = []string{strconv.FormatInt(resp.ContentLength, 10)}
		}
		client.WriteHeader(resp.StatusCode)
	})
	return readBurst(resp.Body, scratch)
}

// copyBufferSize is held for as long as a stream is open.
const copyBufferSize = 16 << 10

type bufferPool struct{ pool sync.Pool }

var copyBuffers = &bufferPool{sync.Pool{New: func() any { return new([copyBufferSize]byte) }}}

func (p *bufferPool) Get() []byte  { return p.pool.Get().(*[copyBufferSize]byte)[:] }
func (p *bufferPool) Put(b []byte) { p.pool.Put((*[copyBufferSize]byte)(b)) }
