package main

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const connections = 32

var client = &http.Client{Transport: newTransport(connections), Timeout: time.Minute}

func newTransport(idle int) *http.Transport {
	return &http.Transport{
		MaxIdleConnsPerHost: idle, DisableCompression: true, ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}
}

// target is a request to repeat.
type target struct {
	url  string
	body []byte
	// least is the size of a whole reply.
	least int
}

// call returns the times until the first and the last byte of the reply's body.
func (t target) call() (first, last time.Duration, err error) {
	began := time.Now()
	resp, err := client.Post(t.url, "application/json", bytes.NewReader(t.body))
	if err != nil {
		return 0, 0, err
	}
	defer resp.Body.Close()
	_, firstErr := io.ReadFull(resp.Body, make([]byte, 1))
	first = time.Since(began)
	rest, err := io.Copy(io.Discard, resp.Body)
	if err = errors.Join(firstErr, err); err == nil && (resp.StatusCode/100 != 2 || int(rest)+1 < t.least) {
		err = fmt.Errorf("status %d with %d bytes", resp.StatusCode, rest+1)
	}
	return first, time.Since(began), err
}

// flood calls on all connections for as long as more says so, and returns the number of calls.
func (t target) flood(more func() bool) int {
	var calls, failed atomic.Int64
	var cause atomic.Pointer[error]
	var callers sync.WaitGroup
	for range connections {
		callers.Go(func() {
			for ; more(); calls.Add(1) {
				if _, _, err := t.call(); err != nil {
					failed.Add(1)
					cause.Store(&err)
				}
			}
		})
	}
	callers.Wait()
	if failed.Load() > 0 {
		check(fmt.Errorf("%d calls failed: %w", failed.Load(), *cause.Load()))
	}
	return int(calls.Load())
}

func during(d time.Duration) func() bool {
	end := time.Now().Add(d)
	return func() bool { return time.Now().Before(end) }
}

func times(n int64) func() bool {
	var made atomic.Int64
	return func() bool { return made.Add(1) <= n }
}

// sequence calls on one connection, and returns the medians of call in microseconds, and the number of calls.
func (t target) sequence(more func() bool) (first, last float64, calls int) {
	var firsts, lasts []float64
	for more() {
		first, last, err := t.call()
		check(err)
		firsts, lasts = append(firsts, micros(first)), append(lasts, micros(last))
	}
	return median(firsts), median(lasts), len(lasts)
}
