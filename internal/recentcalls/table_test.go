package recentcalls

import (
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func spanID(n int) (id [8]byte) {
	binary.BigEndian.PutUint64(id[:], uint64(n)+1)
	return id
}

func TestWhichSpansRepeatACall(t *testing.T) {
	const method, tool = "tools/call", "find_order"
	caller, other := [8]byte{1}, [8]byte{2}
	for name, test := range map[string]struct {
		span Call
		// start is the span's, after that of a call of one second.
		start time.Duration
		want  bool
	}{
		"all of the conventions":          {Call{method, tool, "7", caller}, 0, true},
		"no request ID, as in FastMCP":    {Call{Method: method, Name: tool}, 0, true},
		"no name":                         {Call{Method: method, RequestID: "7"}, 0, true},
		"under the server's HTTP span":    {Call{method, tool, "7", other}, 0, true},
		"the server made it wait":         {Call{Method: method, Name: tool}, time.Second, true},
		"a clock that is a little behind": {Call{Method: method, Name: tool}, -clockSkew, true},
		"a wrong clock, and the parent":   {Call{method, tool, "7", caller}, time.Hour, true},
		"before the call":                 {Call{Method: method, Name: tool}, -clockSkew - 1, false},
		"after the call":                  {Call{Method: method, Name: tool}, time.Second + clockSkew + 1, false},
		"another method":                  {Call{"prompts/get", tool, "7", caller}, 0, false},
		"another tool":                    {Call{method, "refund", "7", caller}, 0, false},
		"another request":                 {Call{method, tool, "8", other}, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var table Table
				began, end := time.Now(), table.Begin(Call{method, tool, "7", caller})
				time.Sleep(time.Second)
				end()
				time.Sleep(24 * time.Hour)
				assert.Equal(t, test.want, table.Claim(spanID(0), test.span, began.Add(test.start)))
			})
		})
	}
}

func TestACallHasOneSpanWhichMayComeFirstAndAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table Table
		call := Call{"tools/call", "find_order", "7", [8]byte{1}}
		assert.False(t, table.Claim(spanID(0), call, time.Now()))
		table.Begin(call)
		time.Sleep(time.Minute)
		assert.True(t, table.Claim(spanID(1), call, time.Now()))
		assert.True(t, table.Claim(spanID(1), call, time.Now()))
		assert.False(t, table.Claim(spanID(2), call, time.Now()))
		assert.False(t, table.Claim(spanID(3), Call{Method: call.Method, Name: call.Name}, time.Now()))
	})
}

// Half of the calls go round the gateway, and the spans of all have nothing but their time to tell them apart.
func TestEqualCallsCountOnceInAnyOrder(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			const n = 200
			random := rand.New(rand.NewPCG(seed, 0))
			upTo := func(limit time.Duration) time.Duration { return time.Duration(random.Int64N(int64(limit))) }
			call, skew := Call{Method: "tools/call", Name: "find_order"}, upTo(2*clockSkew)-clockSkew
			var table Table
			var calls sync.WaitGroup
			starts := make([]time.Time, 2*n)
			for i := range starts {
				wait, duration := upTo(time.Minute), 1+upTo(time.Second>>random.IntN(10))
				starts[i] = time.Now().Add(wait + upTo(duration) + skew)
				if i < n {
					calls.Go(func() {
						time.Sleep(wait)
						defer table.Begin(call)()
						time.Sleep(duration)
					})
				}
			}
			calls.Wait()
			claimed := 0
			for _, i := range random.Perm(len(starts)) {
				if table.Claim(spanID(i), call, starts[i]) {
					claimed++
				}
			}
			assert.Equal(t, n, claimed, "seed %d", seed)
		})
	}
}

func TestOnlyTheLatestCallsAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n, kept = 50_000, 20_000
		callOf := func(i int) Call {
			return Call{"resources/read", "file:///" + strconv.Itoa(i), strconv.Itoa(i), spanID(i)}
		}
		var table Table
		began := time.Now()
		for i := range n {
			table.Begin(callOf(i))()
			if i >= kept {
				require.True(t, table.Claim(spanID(i-kept+1), callOf(i-kept+1), began), i)
			}
		}
		for i := range n {
			table.Begin(callOf(n + i))()
		}
		assert.False(t, table.Claim(spanID(0), callOf(0), began))
		assert.LessOrEqual(t, len(table.current.periods)+len(table.previous.periods), 2*(generationSize+7))
	})
}
