// Package lograte bounds the volume of log messages that traffic can cause.
package lograte

import (
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// Limit returns a logger that writes each message at most once in 30 seconds.
func Limit(logger *zap.Logger) *zap.Logger {
	return logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return zapcore.NewSamplerWithOptions(core, 30*time.Second, 1, 0)
	}))
}
