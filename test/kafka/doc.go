// Package kafka tests the files of deploy/kafka with the collector that is built from them, and kfake as the broker.
// It is a module of its own, which keeps Kafka's client out of the root go.mod. Run it with make test-kafka.
package kafka
