// Package kafka tests the files of deploy/kafka with the collector that is built from them. A real MCP client and posts
// in the SDKs' format go in, and each event that got 202 must reach a stand-in for the API.
//
// The broker is franz-go's kfake, which speaks the protocol and keeps its data on disk. So a real Kafka is not tested,
// nor are replication, the end of retention, TLS, SASL and throughput.
//
// It is a module of its own, which keeps Kafka's client out of the root go.mod. Run it with make test-kafka.
package kafka
