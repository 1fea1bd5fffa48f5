//go:generate mdatagen metadata.yaml

// Package delivery is what the exporters share: the queue, retries, the classing of
// replies and the count of what became of each event. An exporter adds a [Destination],
// or empties an [Outbox] by rules of its own.
package delivery
