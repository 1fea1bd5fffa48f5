package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"

	"go.uber.org/zap"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
)

var errTimeout = errors.New("upstream::timeout has passed")

// upstreamFailure is a way in which a request gets no reply: what the client and the event say, and what the log advises.
type upstreamFailure struct {
	*outcome.Failure
	status int
	advice string
}

var (
	noConnection = upstreamFailure{
		outcome.Unreachable, http.StatusBadGateway,
		"Cannot reach the MCP server: start it, or correct upstream::endpoint",
	}
	untrusted = upstreamFailure{
		&outcome.Failure{
			Type: event.ErrorUnreachable, Message: "The gateway does not trust the MCP server's certificate: see upstream::tls::ca_file",
		},
		http.StatusBadGateway,
		"The MCP server's certificate is not trusted: name its authority in upstream::tls::ca_file, or renew it, or correct the host name",
	}
	brokenOff = upstreamFailure{
		&outcome.Failure{Type: event.ErrorUnreachable, Message: "The MCP server gave the gateway no whole reply. It may have run the request"},
		http.StatusBadGateway,
		"The MCP server gave no whole reply, and the request is not sent again: see the server's own log",
	}
	timedOut = upstreamFailure{
		&outcome.Failure{
			Type: "upstream_timeout", Message: "The MCP server did not answer within the gateway's timeout. It may have run the request",
		},
		http.StatusGatewayTimeout,
		"The MCP server did not answer in time: raise upstream::timeout, or remove it",
	}
)

func (rl *relay) timedOut() bool { return errors.Is(context.Cause(rl.upstreamContext), errTimeout) }

func (rl *relay) classify(err error) upstreamFailure {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, speaksNoTLS := errors.AsType[tls.RecordHeaderError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case rl.timedOut():
		return timedOut
	case badCertificate:
		return untrusted
	case speaksNoTLS || network != nil && (network.Op == "dial" || network.Op == "proxyconnect"):
		return noConnection
	}
	return brokenOff
}

// failed answers when the upstream did not.
func (rl *relay) failed(w http.ResponseWriter, err error) {
	rl.status = 0
	if rl.in.Context().Err() != nil {
		// A client that only shut its sending side looks gone too, and is still reading. Silence would give it an empty 200.
		rl.answer(w, http.StatusBadRequest, rl.errorReply(rl.whyEnded()))
		return
	}
	failure := rl.classify(err)
	count(rl.gateway.Metrics.Load().ReceiverAgentcatUpstreamFailures)
	rl.server.sampled().Warn(failure.advice, zap.Error(err))
	if rl.exchange != nil {
		rl.exchange.Fail(failure.Failure)
	}
	rl.answer(w, failure.status, rl.errorReply(failure.Failure))
}

func (rl *relay) errorReply(why *outcome.Failure) []byte {
	if rl.exchange == nil {
		return jsonrpc.InternalError(why.Message)
	}
	return rl.exchange.ErrorReply(why)
}

// whyEnded says why the calls of a response that has ended got no reply. A client that closes the stream cancels them:
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#cancellation.
func (rl *relay) whyEnded() *outcome.Failure {
	switch {
	case rl.timedOut():
		return timedOut.Failure
	case rl.in.Context().Err() != nil && rl.gateway.draining.Err() == nil:
		return outcome.Cancelled
	}
	return outcome.Unanswered
}
