package atmostonce

import (
	"slices"
	"strings"
)

// notTakenTexts are the errors with which net/http gives up on a request that the server cannot have run. It exports
// none of them and wraps none, so only their texts tell. If Go changes one, that request fails in place of being
// repeated, and so does its case in the receiver's TestCallThatTheServerDidNotTakeIsSentAgain.
var notTakenTexts = []string{
	// HTTP/2 promises this much: https://www.rfc-editor.org/rfc/rfc9113#name-request-reliability.
	"cannot retry err [http2: Transport received Server's graceful shutdown GOAWAY]",
	"; REFUSED_STREAM; received from peer]",
	// The connection was found to be closing before the request was written to it.
	"http: server closed idle connection",
	"net/http: cannot rewind body after connection loss",
}

func notTaken(err error) bool {
	// Other errors may quote what the server sent, such as a broken status line or the reason of a GOAWAY.
	text := err.Error()
	return !strings.Contains(text, `"`) && slices.ContainsFunc(notTakenTexts, func(known string) bool { return strings.Contains(text, known) })
}
