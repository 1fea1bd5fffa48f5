package garbage

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func percent() int { return int(read("/gc/gogc:percent")) }

// with runs a test on a clock of its own, in a process that has that GOGC.
func with(t *testing.T, usual int, test func(*testing.T)) {
	defer debug.SetGCPercent(debug.SetGCPercent(usual))
	synctest.Test(t, func(t *testing.T) {
		test(t)
		time.Sleep(tightTime + time.Second)
		assert.Equal(t, usual, percent(), "in the end")
	})
}

func TestSmallHeapGetsRoomWhileItIsAskedFor(t *testing.T) {
	t.Setenv("GOGC", "")
	with(t, defaultPercent, func(t *testing.T) {
		for _, heap := range []struct{ size, want int }{{0, maxPercent}, {13 << 20, 200}, {room, defaultPercent}, {0, maxPercent}} {
			live := make([]byte, heap.size)
			runtime.GC()
			CollectLater()
			time.Sleep(roomyTime * 3 / 4)
			assert.Equal(t, heap.want, percent(), "with %d bytes", heap.size)
			runtime.KeepAlive(live)
		}
		time.Sleep(roomyTime / 2)
		assert.Equal(t, defaultPercent, percent())
	})
}

func TestLargeBodiesComeFirst(t *testing.T) {
	t.Setenv("GOGC", "")
	with(t, defaultPercent, func(t *testing.T) {
		CollectLater()
		CollectSooner()
		CollectLater()
		time.Sleep(tightTime - time.Second)
		assert.Equal(t, tightPercent, percent())
	})
}

func TestUsersChoiceStands(t *testing.T) {
	for variable, usual := range map[string]int{"100": 100, "off": -1, "": 150} {
		t.Setenv("GOGC", variable)
		with(t, usual, func(t *testing.T) {
			CollectLater()
			assert.Equal(t, usual, percent())
		})
	}
}
