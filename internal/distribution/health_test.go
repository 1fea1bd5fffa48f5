package distribution

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/featuregate"
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

func TestHealthCheckDuringARecoverableError(t *testing.T) {
	for name, c := range map[string]struct {
		componentHealth map[string]any
		status          int
		body            string
	}{
		"the plain reply": {nil, http.StatusOK, "Server available"},
		"shown":           {map[string]any{"include_recoverable_errors": false}, http.StatusOK, "the disk is full"},
		"unhealthy":       {map[string]any{"include_recoverable_errors": true}, http.StatusInternalServerError, "the disk is full"},
	} {
		t.Run(name, func(t *testing.T) {
			require.NoError(t, featuregate.GlobalRegistry().Set(componentHealthGate, false))
			address := harness.FreeAddress(t)
			keys := map[string]any{"endpoint": address, "path": "/health"}
			if c.componentHealth != nil {
				keys["component_health"] = c.componentHealth
			}
			conf := confmap.NewFromStringMap(map[string]any{"extensions::health_check/mine": keys})
			require.NoError(t, enableComponentHealth(conf))
			section, err := conf.Sub("extensions::health_check/mine")
			require.NoError(t, err)

			factory := healthcheckextension.NewFactory()
			cfg, set := factory.CreateDefaultConfig(), extensiontest.NewNopSettings(factory.Type())
			require.NoError(t, section.Unmarshal(cfg))
			require.NoError(t, confmap.Validate(cfg))
			core, warnings := observer.New(zap.WarnLevel)
			set.Logger = zap.New(core)
			extension, err := factory.Create(t.Context(), set, cfg)
			require.NoError(t, err)
			require.NoError(t, extension.Start(t.Context(), componenttest.NewNopHost()))
			defer func() { require.NoError(t, extension.Shutdown(t.Context())) }()
			require.NoError(t, extension.(extensioncapabilities.PipelineWatcher).Ready())
			assert.Empty(t, warnings.All())

			if watcher, ok := extension.(extensioncapabilities.ComponentStatusWatcher); ok {
				source := componentstatus.NewInstanceID(component.MustNewID("agentcat"), component.KindExporter, pipeline.NewID(pipeline.SignalLogs))
				watcher.Changed(source, componentstatus.NewRecoverableErrorEvent(errors.New("the disk is full")))
			}
			harness.Until(t, "the reply is as expected", func() bool {
				resp, err := http.Get("http://" + address + "/health")
				require.NoError(t, err)
				defer resp.Body.Close()
				body, err := io.ReadAll(resp.Body)
				require.NoError(t, err)
				return resp.StatusCode == c.status && strings.Contains(string(body), c.body)
			})
		})
	}
}
