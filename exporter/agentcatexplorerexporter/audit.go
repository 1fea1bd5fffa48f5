package agentcatexplorerexporter

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"go.opentelemetry.io/collector/client"
	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/findings"
)

// erasureLog returns what logs each erasure. It leaves out whose events went, or the log would keep what was erased.
func erasureLog(logger *zap.Logger) func(context.Context, int64, error) {
	var erasures atomic.Int64
	return func(ctx context.Context, events int64, err error) {
		fields := append([]zap.Field{zap.Int64("events", events)}, whoAsked(ctx)...)
		// The collector samples lines with equal messages, and a script may erase many users at once.
		name := fmt.Sprint("Erasure ", erasures.Add(1))
		if err != nil {
			logger.Error(name+" failed", append(fields, zap.Error(err))...)
		} else {
			// As a warning it has its time and all its fields in every kind of log.
			logger.Warn(name+" removed a user's events", fields...)
		}
	}
}

// statusLog returns what logs each status that a person gives a finding.
func statusLog(logger *zap.Logger) func(context.Context, string, findings.Status, error) {
	var changes atomic.Int64
	return func(ctx context.Context, id string, status findings.Status, err error) {
		fields := append([]zap.Field{zap.String("finding", id), zap.String("status", string(status))}, whoAsked(ctx)...)
		name := fmt.Sprint("Change ", changes.Add(1))
		if err != nil {
			logger.Error(name+" of a finding's status failed", append(fields, zap.Error(err))...)
		} else {
			logger.Warn(name+" set a finding's status", fields...)
		}
	}
}

type requestKey struct{}

// withRequest lets these logs see the request that asked.
func withRequest(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, r)))
	})
}

// proxyHeaders are where proxies name the caller. Anybody can send them, so each is logged under its own name.
var proxyHeaders = []string{"X-Forwarded-For", "X-Forwarded-User", "X-Forwarded-Email"}

func whoAsked(ctx context.Context) []zap.Field {
	r, ok := ctx.Value(requestKey{}).(*http.Request)
	if !ok {
		return nil
	}
	fields := []zap.Field{zap.String("address", r.RemoteAddr)}
	if name := signedInAs(r); name != "" {
		fields = append(fields, zap.String("asked_by", name))
	}
	for _, name := range proxyHeaders {
		if values := r.Header.Values(name); len(values) > 0 {
			fields = append(fields, zap.Strings(name, values))
		}
	}
	return fields
}

// signedInAs returns the name that an authenticator or a client certificate vouches for.
func signedInAs(r *http.Request) string {
	if auth := client.FromContext(r.Context()).Auth; auth != nil {
		// basicauth has the first, and oidc the second.
		for _, attribute := range []string{"username", "subject"} {
			if name, ok := auth.GetAttribute(attribute).(string); ok && name != "" {
				return name
			}
		}
	}
	if r.TLS != nil && len(r.TLS.VerifiedChains) > 0 {
		return r.TLS.VerifiedChains[0][0].Subject.String()
	}
	return ""
}
