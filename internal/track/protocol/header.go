package protocol

import "net/http"

// HeaderValue is Header.Get for a name that is canonical already, which Get would check again for each call.
func HeaderValue(h http.Header, canonical string) string {
	if values := h[canonical]; len(values) > 0 {
		return values[0]
	}
	return ""
}
