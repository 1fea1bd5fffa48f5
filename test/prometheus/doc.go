// Package prometheus runs the queries of the dashboard, the alert rules and the manual against a real Prometheus
// that scrapes the built collector. It needs prometheus and promtool on PATH: run it with make test-prometheus.
package prometheus
