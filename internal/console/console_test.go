package console

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPausedConsoleLosesLinesAndNamesTheGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		terminal, out := io.Pipe()
		p := New(out)
		require.True(t, p.Print("first\n"))
		synctest.Wait()
		long := strings.Repeat("x", maxWaiting-100) + "\n"
		assert.True(t, p.Print(long))
		assert.False(t, p.Print(long))
		assert.False(t, p.Print("short, but after the gap\n"))

		var shown strings.Builder
		go func() { _, _ = io.Copy(&shown, terminal) }()
		synctest.Wait()
		assert.True(t, p.Print("last\n"))
		p.Close()
		require.NoError(t, out.Close())
		synctest.Wait()
		assert.Equal(t, "first\nLONG\n[lines left out here, since the console did not keep up: 2]\nlast\n",
			strings.Replace(shown.String(), long, "LONG\n", 1))
	})
}

func TestCloseDoesNotWaitForAPausedConsole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		terminal, out := io.Pipe()
		p := New(out)
		require.True(t, p.Print("never read\n"))
		p.Close()
		require.NoError(t, terminal.Close())
	})
}
