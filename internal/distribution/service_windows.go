package distribution

import (
	"errors"

	"go.opentelemetry.io/collector/otelcol"
	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
)

// runAsService runs the collector to its end if Windows started the process as a service.
func runAsService(set otelcol.CollectorSettings) (wasService bool, err error) {
	err = svc.Run("", otelcol.NewSvcHandler(set))
	return !errors.Is(err, windows.ERROR_FAILED_SERVICE_CONTROLLER_CONNECT), err
}
