package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/refusal"
	"github.com/otelcol-agentcat/collector/internal/spool"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const postTimeout = 30 * time.Second

// declined is an answer other than 202.
type declined struct{ reply *agentcat.APIError }

func (d declined) Error() string {
	return fmt.Sprintf("%v with status %d %q", spool.ErrDeclined, d.reply.StatusCode, d.reply.Cause)
}

func (d declined) Unwrap() []error { return []error{spool.ErrDeclined, d.reply} }

// collector posts records to a collector's events endpoint.
type collector struct {
	api     *agentcat.Client
	notices *notices
	// taken is the last event that the collector took. Posting it again tells a refusal from an outage.
	taken atomic.Pointer[[]byte]
}

func newCollector(baseURL string, notices *notices) *collector {
	client := &http.Client{Timeout: postTimeout}
	api, _ := agentcat.NewClient(agentcat.ClientOptions{BaseURL: baseURL, HTTPClient: client}) // the flags have checked the URL
	return &collector{api: api, notices: notices}
}

func isServerInfo(r *event.Record) bool { return r != nil && r.EventType == event.TypeServerInfo }

// send tries once. It returns how many of the records, from the first, need no further try, and why the next does.
func (c *collector) send(ctx context.Context, records []*event.Record) (done int, err error) {
	for done < len(records) && err == nil {
		// A server's description has a path of its own, and goes alone.
		batch := records[done:]
		if i := slices.IndexFunc(batch, isServerInfo); i >= 0 {
			batch = batch[:max(i, 1)]
		}
		var n int
		n, err = c.sendBatch(ctx, batch)
		done += n
	}
	return done, err
}

// sendBatch follows a refusal with less: one by one, and without payloads that are too large, the events may still pass.
func (c *collector) sendBatch(ctx context.Context, records []*event.Record) (done int, err error) {
	r := records[0]
	body, fault := encode(records)
	if fault == nil {
		if err = c.post(ctx, isServerInfo(r), body); err == nil {
			return len(records), nil
		} else if !refused(r, err) {
			return 0, err
		}
	}
	switch reply, _ := errors.AsType[*agentcat.APIError](err); {
	case len(records) > 1:
		for i := range records {
			if _, err := c.sendBatch(ctx, records[i:i+1]); err != nil {
				return i, err
			}
		}
	case fault != nil:
		c.notices.panicked(fault)
	case reply.StatusCode == http.StatusRequestEntityTooLarge && (r.Parameters != nil || r.Response != nil):
		less := *r
		less.Parameters, less.Response, less.Tags = nil, nil, map[string]string{}
		maps.Copy(less.Tags, r.Tags)
		less.Tags[event.TagPayloadOmitted] = "request response"
		return c.sendBatch(ctx, []*event.Record{&less})
	default:
		if err := c.settleRefusal(ctx, r, body, err); err != nil {
			return 0, err
		}
	}
	return len(records), nil
}

// refused counts a bare status against a description too: a proxy may pass on only the path of events.
func refused(r *event.Record, err error) bool {
	reply, ok := errors.AsType[*agentcat.APIError](err)
	return refusal.ByCollector(err) || ok && isServerInfo(r) && agentcat.IsRefusal(reply.StatusCode)
}

// settleRefusal returns nil once the record is taken after all, or given up. Otherwise the collector may be refusing all.
func (c *collector) settleRefusal(ctx context.Context, r *event.Record, body []byte, cause error) error {
	another := c.taken.Load()
	if isServerInfo(r) {
		// Events must not wait behind a description, so it is enough that their path takes an empty list.
		another = new([]byte("[]"))
	}
	if another == nil {
		return cause
	}
	postAnother := func() error {
		if c.api.PublishLines(ctx, *another, nil) != nil {
			return cause
		}
		return nil
	}
	final, err := refusal.Confirm([]*event.Record{r}, postAnother, func(r *event.Record) (bool, error) {
		err := c.post(ctx, isServerInfo(r), body)
		if refused(r, err) {
			return true, nil
		}
		return false, err
	})
	if len(final) > 0 {
		c.notices.once("the collector does not take an event (%v). The server is not affected", cause)
		c.notices.lost(1, lostToRefusal)
	}
	return err
}

func encode(records []*event.Record) (body []byte, err error) {
	fault := outcome.CatchPanic(func() {
		if isServerInfo(records[0]) {
			body, err = records[0].MarshalServerInfo()
			return
		}
		for _, r := range records {
			var line []byte
			if line, err = r.MarshalJSON(); err != nil {
				return
			}
			body = append(append(body, line...), '\n')
		}
	})
	return body, errors.Join(fault, err)
}

// post sends a description, or lines of events.
func (c *collector) post(ctx context.Context, serverInfo bool, body []byte) (err error) {
	if serverInfo {
		err = c.api.PublishServerInfo(ctx, body)
	} else if err = c.api.PublishLines(ctx, body, nil); err == nil {
		lastLine := body[bytes.LastIndexByte(body[:len(body)-1], '\n')+1:]
		c.taken.Store(new(bytes.Clone(lastLine)))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	if reply, ok := errors.AsType[*agentcat.APIError](err); ok {
		return declined{reply}
	}
	return err
}
