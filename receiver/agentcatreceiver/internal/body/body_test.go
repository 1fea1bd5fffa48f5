package body

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadAsksForLittleMoreThanItHolds(t *testing.T) {
	for _, size := range []int{0, 1, 4096, Small - 1, Small, Small + 1, 3_000_000} {
		sent := bytes.Repeat([]byte("0123456789"), size/10+1)[:size]
		for _, announced := range []int{size, -1, size / 2} {
			asked := 0
			got, err := Read(iotest.HalfReader(bytes.NewReader(sent)), int64(announced), func(n int) bool { asked = n; return true })
			require.NoError(t, err)
			require.True(t, bytes.Equal(sent, got), "%d announced as %d", size, announced)
			assert.LessOrEqual(t, asked, size+maxPart)
			assert.LessOrEqual(t, cap(got), size+8192)
		}
	}
}

func TestReadTakesASendersWordOnlySoFar(t *testing.T) {
	asked := 0
	_, err := Read(io.MultiReader(strings.NewReader("{"), iotest.ErrReader(io.ErrUnexpectedEOF)), 1<<30, func(n int) bool { asked = n; return true })
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.LessOrEqual(t, asked, Small)
}

// slowReader takes delay for each write, unless it is cut.
type slowReader struct {
	http.ResponseWriter
	delay time.Duration
	cut   chan struct{}
}

func (r slowReader) Write(p []byte) (int, error) {
	select {
	case <-time.After(r.delay):
		return len(p), nil
	case <-r.cut:
		return 0, os.ErrDeadlineExceeded
	}
}

func (r slowReader) SetWriteDeadline(time.Time) error {
	close(r.cut)
	return nil
}

func TestOnlyAClientThatStallsLosesItsRoom(t *testing.T) {
	const size, piece = 1 << 20, 16 << 10
	for name, c := range map[string]struct {
		delay           time.Duration
		gets, otherGets bool
	}{
		"fast":      {time.Millisecond, true, true},
		"slow":      {200 * time.Millisecond, true, false},
		"trickling": {1500 * time.Millisecond, false, true},
		"stalled":   {time.Hour, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				budget := &Budget{Limit: size}
				client := &Client{ResponseWriter: slowReader{httptest.NewRecorder(), c.delay, make(chan struct{})}, WasCut: func() {}}
				holder, other, small := Share{Budget: budget, Client: client}, Share{Budget: budget}, Share{Budget: budget}
				require.True(t, holder.Resize(size))
				require.False(t, other.Resize(size), "nobody is being waited for")
				written := make(chan error)
				go func() {
					_, err := io.CopyBuffer(client, io.LimitReader(bytes.NewReader(make([]byte, size)), size), make([]byte, piece))
					holder.Resize(0)
					written <- err
				}()
				time.Sleep(time.Microsecond)
				began := time.Now()
				assert.True(t, small.Resize(Small))
				assert.Equal(t, c.otherGets, other.Resize(size))
				assert.Less(t, time.Since(began), 3*time.Second)
				assert.Equal(t, c.gets, <-written == nil)
				other.Resize(0)
				assert.Zero(t, budget.used)
				assert.Empty(t, budget.shares)
			})
		})
	}
}
