//go:generate mdatagen metadata.yaml

// Package agentcatdatadogexporter sends events to Datadog as logs and metrics.
package agentcatdatadogexporter
