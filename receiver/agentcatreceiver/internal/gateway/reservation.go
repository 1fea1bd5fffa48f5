package gateway

import (
	"bytes"
	"io"
	"net/http"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// reservation keeps one reply, or one event of it, within max_inspect_size and max_inspect_memory.
type reservation struct {
	limit int
	share body.Share
	// held is what is being read, and unsent what waits for the client.
	held, unsent int
	// limitHit says which of the two limits was last hit.
	limitHit string
}

func (r *routes) newReservation(client *body.Client) reservation {
	return reservation{limit: r.maxInspectSize, share: body.Share{Budget: r.replies, Client: client}}
}

// readReply reads a whole body, or as much as may be held and then body.ErrNoRoom.
func (h *reservation) readReply(resp *http.Response) ([]byte, error) {
	if resp.ContentLength > int64(h.limit) {
		h.limitHit = limitSize
		return nil, body.ErrNoRoom
	}
	reply, err := body.Read(io.LimitReader(resp.Body, int64(h.limit)+1),
		resp.ContentLength, func(size int) bool { return h.Hold(min(size, h.limit)) })
	if err == nil && !h.Hold(len(reply)) {
		err = body.ErrNoRoom
	}
	return reply, err
}

// Why a reply cannot be held.
const (
	limitSize   = "too_large"
	limitMemory = "memory"
)

// Hold asks to keep size bytes of the reply.
func (h *reservation) Hold(size int) bool {
	switch {
	case size > h.limit:
		h.limitHit = limitSize
	// The start of the next event is let in behind a large one, which is about to leave.
	case size <= body.Small:
		h.held = size
		h.share.Force(h.unsent + size)
		return true
	case !h.share.Resize(h.unsent + size):
		h.limitHit = limitMemory
	default:
		h.held = size
		return true
	}
	return false
}

// Unsent counts the bytes that wait for the client. An edited listing may be several times the size of the server's.
func (h *reservation) Unsent(size int) {
	h.unsent = size
	h.share.Force(size + h.held)
}

func (h *reservation) release() {
	h.held = 0
	h.Unsent(0)
}

// handOver returns a body of content, which takes the place of what was held until the client has read it.
func (h *reservation) handOver(content []byte) io.Reader {
	h.held = 0
	h.Unsent(len(content))
	rest := bytes.NewReader(content)
	return readerFunc(func(p []byte) (int, error) {
		n, err := rest.Read(p)
		if rest.Len() == 0 {
			rest.Reset(nil)
			h.release()
		}
		return n, err
	})
}
