// Package api serves the explorer's queries as JSON, and its lists as JSON Lines and CSV.
package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1/"

// New returns the handler of all paths under Prefix.
func New(q *explorer.Queries) http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range routes(q) {
		method, path, _ := strings.Cut(pattern, " ")
		mux.HandleFunc(Prefix+path, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != method && (r.Method != http.MethodHead || method != http.MethodGet) {
				w.Header().Set("Allow", method)
				WriteError(w, http.StatusMethodNotAllowed, "this route takes only "+method)
				return
			}
			req, err := parse(r)
			if err == nil {
				err = handle(w, req)
			}
			if err != nil {
				WriteError(w, statusOf(err), err.Error())
			}
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		WriteError(w, http.StatusNotFound, "there is no such route: try "+Prefix+"overview")
	})
	return mux
}

// handler answers a request, or returns an error without having written anything.
type handler func(http.ResponseWriter, request) error

func statusOf(err error) int {
	switch _, bad := errors.AsType[*query.ParameterError](err); {
	case bad:
		return http.StatusBadRequest
	case errors.Is(err, query.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, query.ErrReadOnly):
		return http.StatusForbidden
	case errors.Is(err, errors.ErrUnsupported):
		return http.StatusNotImplemented
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusGatewayTimeout
	}
	return http.StatusServiceUnavailable
}

// WriteError answers with {"error": message}.
func WriteError(w http.ResponseWriter, status int, message string) {
	_ = writeJSON(w, status, map[string]string{"error": message}) // a string always encodes
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) error {
	body, err := marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // the reader has gone
	return nil
}

// newEncoder writes lines of JSON in which payloads keep their escapes.
func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

func marshal[T any](value T) ([]byte, error) {
	var line bytes.Buffer
	err := newEncoder(&line).Encode(value)
	return line.Bytes(), err
}

// request is what a URL asks for.
type request struct {
	*http.Request
	values url.Values
	filter query.Filter
	page   query.Page
}

// otherParameters are known besides the filter's. Scripts add "_" to get past caches.
var otherParameters = []string{"limit", "cursor", "sort", "reverse", "format", "at", "status", "name", "unused", "_"}

func parse(r *http.Request) (req request, err error) {
	req.Request = r
	if req.values, err = url.ParseQuery(r.URL.RawQuery); err != nil {
		return req, &query.ParameterError{Parameter: "the query", Reason: "is not URL-encoded: " + err.Error()}
	}
	// A misspelt filter would otherwise give all events, and look like an answer.
	for _, name := range slices.Sorted(maps.Keys(req.values)) {
		if !query.IsFilterParameter(name) && !slices.Contains(otherParameters, name) {
			return req, &query.ParameterError{Parameter: name, Reason: "is not a parameter of this route"}
		}
	}
	if req.filter, err = query.ParseFilter(req.values); err != nil {
		return req, err
	}
	req.page, err = query.ParsePage(req.values)
	return req, err
}

// paged asks a query with a request's filter and page.
func paged[T any](ask func(context.Context, query.Filter, query.Page) (T, error)) func(request) (T, error) {
	return func(r request) (T, error) { return ask(r.Context(), r.filter, r.page) }
}

// object serves what answer returns.
func object[T any](answer func(request) (T, error)) handler {
	return func(w http.ResponseWriter, r request) error {
		value, err := answer(r)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, value)
	}
}

// counted is like object, for figures. If a search runs out of time, they are of the calls since searched_to.
func counted[T any](q *explorer.Queries, answer func(request) (T, error)) handler {
	return object(func(r request) (json.RawMessage, error) {
		scope := r.filter
		scope.Server, scope.Tool = cmp.Or(r.PathValue("server"), scope.Server), cmp.Or(r.PathValue("tool"), scope.Tool)
		reached, err := q.SearchedTo(r.Context(), scope)
		if err != nil {
			return nil, err
		}
		r.filter.From = cmp.Or(reached, r.filter.From)
		value, err := answer(r)
		if err != nil {
			return nil, err
		}
		body, err := marshal(value)
		if err != nil || reached.IsZero() {
			return body, err
		}
		return rawjson.Append(bytes.TrimSpace(body), rawjson.Entry("searched_to", rawjson.Quote(reached.Format(time.RFC3339Nano)))), nil
	})
}
