package refusal

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In a story r is a refusal of the event, t another event that is taken, and a one that is taken after a refusal.
func TestJudge(t *testing.T) {
	for story, want := range map[string]bool{
		"rtrtr": true, "rrrttrrrtr": true, "rtrartrtr": true,
		"trrrrrrr": false, "rtttrrrr": false, "rtrar": false, "rartr": false,
	} {
		var judge Judge
		var history History
		final := false
		for _, step := range story {
			require.False(t, final, story)
			var other History
			switch step {
			case 'r':
				final = judge.Refused(&history)
			case 'a':
				judge.Refused(&other)
				fallthrough
			default:
				judge.Taken(&other)
			}
		}
		assert.Equal(t, want, final, story)
	}
}

func TestConfirm(t *testing.T) {
	var posts []string
	post := func(e string) (bool, error) {
		posts = append(posts, e)
		return e == "bad", nil
	}
	final, err := Confirm([]string{"bad", "good"}, func() error { posts = append(posts, "another"); return nil }, post)
	require.NoError(t, err)
	assert.Equal(t, []string{"bad"}, final)
	assert.Equal(t, []string{"another", "bad", "good", "another", "bad"}, posts)

	outage := errors.New("404")
	final, err = Confirm([]string{"bad"}, func() error { return outage }, post)
	require.ErrorIs(t, err, outage)
	assert.Empty(t, final)
}
