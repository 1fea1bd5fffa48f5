package delivery

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"

	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	requestTimeout = 10 * time.Second
	// maxDelay bounds the wait that a destination can ask for. If it meant more, it will ask again.
	maxDelay = time.Hour
)

// StatusError is a reply other than 2xx. It leaves out the body, which may quote an event.
type StatusError struct {
	Code int
	// RetryAfter is how long the destination asked us to wait, or 0.
	RetryAfter time.Duration
}

// Refusal returns the error for a reply other than 2xx. A 429 that names a delay holds every request.
func (l Link) Refusal(code int, header http.Header) *StatusError {
	value := header.Get("Retry-After")
	delay := ParseSeconds(value)
	if date, err := http.ParseTime(value); err == nil {
		delay = min(max(time.Until(date), 0), maxDelay)
	}
	if code == http.StatusTooManyRequests {
		l.Holds.Hold(AllParts, delay)
	}
	return &StatusError{Code: code, RetryAfter: delay}
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("the destination answered %d %s", e.Code, http.StatusText(e.Code))
}

// ParseSeconds reads a delay from a header. It returns 0 for anything but a positive number.
func ParseSeconds(value string) time.Duration {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || math.IsNaN(seconds) {
		return 0
	}
	return time.Duration(min(max(seconds, 0), maxDelay.Seconds()) * float64(time.Second))
}

// failure is what a failed request means for its events.
type failure struct {
	// cause is the attribute of the metric.
	cause string
	// refusal means that the status may be about the events. Package refusal says when that is final.
	refusal bool
	// divisible means that the status speaks of the body: one of its events may be to blame, or their number.
	divisible bool
	// suspect means that one of the request's events may have made the destination fail, though it does not say so.
	suspect bool
	delay   time.Duration
}

func classify(err error) failure {
	status, ok := errors.AsType[*StatusError](err)
	switch {
	case !ok && consumererror.IsPermanent(err):
		return failure{cause: "refused", refusal: true, divisible: true}
	case !ok && errors.Is(err, context.DeadlineExceeded):
		return failure{cause: "timeout"}
	case !ok:
		return failure{cause: "network"}
	}
	f := failure{cause: strconv.Itoa(status.Code), refusal: agentcat.IsRefusal(status.Code), delay: status.RetryAfter}
	switch status.Code {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		f.divisible = true
	default:
		f.suspect = f.refusal || status.Code == http.StatusInternalServerError
	}
	return f
}

// Holds are the times until which a destination wants no requests. The zero value holds nothing.
type Holds struct {
	mu    sync.Mutex
	until [int(AllParts) + 1]time.Time
}

// Hold stops the requests for one part, or for AllParts. It never shortens a hold.
func (h *Holds) Hold(part Part, delay time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if until := time.Now().Add(delay); until.After(h.until[part]) {
		h.until[part] = until
	}
}

// left returns how long the hold on exactly this part lasts, or 0.
func (h *Holds) left(part Part) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return max(time.Until(h.until[part]), 0)
}
