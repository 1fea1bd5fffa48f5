package gateway

import (
	"io"
	"net/http"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// holder keeps one reply, or one event of it, within max_inspect_size and max_inspect_memory.
type holder struct {
	limit int
	share body.Share
	// shortage says which of the two was last hit.
	shortage string
}

func (g *Gateway) newHolder() holder {
	return holder{limit: g.maxInspectSize, share: body.Share{Budget: &g.replies}}
}

// readReply reads a whole body, or as much as may be held and then body.ErrNoRoom.
func (h *holder) readReply(resp *http.Response) ([]byte, error) {
	if resp.ContentLength > int64(h.limit) {
		h.shortage = shortOfSize
		return nil, body.ErrNoRoom
	}
	reply, err := body.Read(io.LimitReader(resp.Body, int64(h.limit)+1), resp.ContentLength, func(size int) bool { return h.Hold(min(size, h.limit)) })
	if err == nil && !h.Hold(len(reply)) {
		err = body.ErrNoRoom
	}
	return reply, err
}

// Why a reply cannot be held.
const (
	shortOfSize   = "too_large"
	shortOfMemory = "memory"
)

// Hold asks to keep size bytes of the reply.
func (h *holder) Hold(size int) bool {
	switch {
	case size > h.limit:
		h.shortage = shortOfSize
	case !h.share.Resize(size):
		h.shortage = shortOfMemory
	default:
		return true
	}
	return false
}
