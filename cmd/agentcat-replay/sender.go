package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/otelcol-agentcat/collector/internal/eventfile"
	"github.com/otelcol-agentcat/collector/internal/refusal"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// sender posts to a collector's events endpoint.
type sender struct {
	client   *agentcat.Client
	patience time.Duration
	// waiting is told why a post is tried again.
	waiting backoff.Notify
	// reached is set once the collector has answered. Before that, a failure to connect is a wrong address.
	reached bool
	// taken is the last event that the collector took, or nil.
	taken []byte
}

func newSender(base string, patience time.Duration) (*sender, error) {
	client, err := agentcat.NewClient(agentcat.ClientOptions{BaseURL: base, HTTPClient: &http.Client{Timeout: time.Minute}})
	if err != nil {
		return nil, errors.New("--collector must be a URL such as http://localhost:4330")
	}
	return &sender{client: client, patience: patience}, nil
}

// answer is a reply other than 202, in this command's words.
type answer struct{ *agentcat.APIError }

func (a answer) Unwrap() error { return a.APIError }

func (a answer) Error() string {
	if a.Cause == "" {
		return fmt.Sprintf("the answer was %d %s: is --collector the events endpoint?", a.StatusCode, http.StatusText(a.StatusCode))
	}
	return fmt.Sprintf("the collector answered %d %q", a.StatusCode, a.Cause)
}

// post tries until the collector has the events or refuses them, or patience ends.
func (s *sender) post(ctx context.Context, items []item) error {
	var lines []byte
	for _, e := range items {
		lines = append(append(lines, e.json...), '\n')
	}
	err := s.retry(ctx, lines, func(err error) bool { return s.passes(err) && !refusal.ByCollector(err) })
	if err == nil {
		s.taken = items[len(items)-1].json
	}
	return err
}

// passes reports whether a failure is worth waiting for. Until an event is taken, most mean a wrong --collector.
func (s *sender) passes(err error) bool {
	reply, ok := errors.AsType[*agentcat.APIError](err)
	if !ok {
		return s.reached
	}
	switch reply.StatusCode {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return s.taken != nil
}

func (s *sender) retry(ctx context.Context, lines []byte, again func(error) bool) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 200*time.Millisecond, 10*time.Second
	try := func() (struct{}, error) {
		err := s.postOnce(ctx, lines)
		if err != nil && !again(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	notify := backoff.WithNotify(s.waiting)
	_, err := backoff.Retry(ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(max(s.patience, 1)), notify)
	return err
}

func (s *sender) postOnce(ctx context.Context, lines []byte) error {
	err := s.client.PublishLines(ctx, lines, http.Header{eventfile.ReplayHeader: {"true"}})
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no collector answers at %s: %w", failure.URL, failure.Err)
	}
	s.reached = true
	if reply, ok := errors.AsType[*agentcat.APIError](err); ok {
		return answer{reply}
	}
	return err
}
