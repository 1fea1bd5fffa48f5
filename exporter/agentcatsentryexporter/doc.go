//go:generate mdatagen metadata.yaml

// Package agentcatsentryexporter sends events to Sentry as logs, errors and transactions.
package agentcatsentryexporter
