package distribution

import (
	"os"
	"runtime/debug"
)

// garbagePercent trades memory for CPU: at Go's 100, a busy gateway marks its small heap dozens of times a second.
const garbagePercent = 200

// tuneGarbageCollector yields to a user who has set GOGC. GOMEMLIMIT holds either way.
func tuneGarbageCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(garbagePercent)
	}
}
