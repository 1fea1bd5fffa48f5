package body

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
)

// Refusal is an error reply of the receiver's own. Its reason is a short fixed name for metrics.
type Refusal struct {
	Status          int
	Reason, Message string
}

// Refuse returns a refusal.
func Refuse(status int, reason, message string) *Refusal {
	return &Refusal{status, reason, message}
}

// WriteJSON sends a reply. One with status 503 asks the client to try again.
func WriteJSON(w http.ResponseWriter, status int, body []byte) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// concurrentLarge is how many requests of the largest size may be held at once.
const concurrentLarge = 4

// Requests reads the requests of one listener.
type Requests struct {
	// MaxSize is that of one request. Budget is for all that are held.
	MaxSize int64
	Budget  Budget
}

// NewRequests takes the listener's max_request_body_size, which confighttp enforces on the decoded body.
func NewRequests(maxSize int64) *Requests {
	return &Requests{MaxSize: maxSize, Budget: Budget{Limit: concurrentLarge * maxSize}}
}

// Read returns the whole body.
func (q *Requests) Read(r *http.Request, held *Share) ([]byte, *Refusal) {
	var body []byte
	var err error
	if r.ContentLength > q.MaxSize {
		err = &http.MaxBytesError{}
	} else if r.ContentLength != 0 {
		body, err = Read(r.Body, r.ContentLength, held.Resize)
	}
	if err != nil {
		return nil, q.refusal(err)
	}
	return body, nil
}

// Decode returns a body that Read gave without its Content-Encoding, within the same limits.
// One that cannot be decoded is returned as it is, since it is for the server to judge.
func (q *Requests) Decode(encoding string, sent []byte, held *Share) ([]byte, *Refusal) {
	decoding, known := Decode(encoding, bytes.NewReader(sent))
	if !known {
		return sent, nil
	}
	limited := http.MaxBytesReader(nil, io.NopCloser(decoding), q.MaxSize)
	plain, err := Read(limited, -1, func(size int) bool { return held.Resize(len(sent) + size) })
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge || errors.Is(err, ErrNoRoom):
		return nil, q.refusal(err)
	case err != nil:
		return sent, nil
	}
	return plain, nil
}

func (q *Requests) refusal(err error) *Refusal {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		return Refuse(http.StatusRequestEntityTooLarge, "too_large",
			fmt.Sprintf("The request is larger than the max_request_body_size of %d bytes", q.MaxSize))
	case errors.Is(err, ErrNoRoom):
		return Refuse(http.StatusServiceUnavailable, "busy", "The collector holds too many large requests: try again")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return Refuse(http.StatusRequestTimeout, "too_slow", "The request did not arrive within the read_timeout")
	}
	return Refuse(http.StatusBadRequest, "bad_request", "The request's body broke off, or does not match its Content-Encoding")
}
