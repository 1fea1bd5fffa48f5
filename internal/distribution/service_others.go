//go:build !windows

package distribution

import "go.opentelemetry.io/collector/otelcol"

func runAsService(otelcol.CollectorSettings) (wasService bool, err error) { return false, nil }
