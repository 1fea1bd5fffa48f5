package agentcatexplorerexporter

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"go.opentelemetry.io/collector/client"
	"go.uber.org/zap"
)

// erasureLog returns what logs each erasure. It leaves out whose events went, or the log would keep what was erased.
func erasureLog(logger *zap.Logger) func(context.Context, int64, error) {
	var erasures atomic.Int64
	return func(ctx context.Context, events int64, err error) {
		fields := []zap.Field{zap.Int64("events", events)}
		if r, ok := ctx.Value(requestKey{}).(*http.Request); ok {
			fields = append(fields, whoAsked(r)...)
		}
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

type requestKey struct{}

// withRequest lets the log of an erasure see the request that asked for it.
func withRequest(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, r)))
	})
}

// proxyHeaders are where proxies name the caller. Anybody can send them, so each is logged under its own name.
var proxyHeaders = []string{"X-Forwarded-For", "X-Forwarded-User", "X-Forwarded-Email"}

func whoAsked(r *http.Request) []zap.Field {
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
