//go:generate mdatagen metadata.yaml

// Package agentcatposthogexporter sends events to PostHog as product events, exceptions and AI spans.
package agentcatposthogexporter
