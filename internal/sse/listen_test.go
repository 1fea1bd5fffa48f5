package sse

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestListenReadsPastAnEventThatIsTooLarge(t *testing.T) {
	listen := func(stream string) (heard []string, err error) {
		err = Listen(strings.NewReader(stream), func(size int) bool { return size <= 100 }, func(message []byte) bool {
			heard = append(heard, string(message))
			return string(message) == "reply"
		})
		return heard, err
	}
	large := "data: " + strings.Repeat("x", 100_000) + "\n\n"
	heard, err := listen("data: progress\n\n" + large + "data: reply\n\n")
	require.NoError(t, err)
	require.Equal(t, []string{"progress", "reply"}, heard)

	_, err = listen(large)
	require.ErrorIs(t, err, ErrTooLarge)
	_, err = listen("data: progress\n\n")
	require.ErrorContains(t, err, "without a reply")
}
