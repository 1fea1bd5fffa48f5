package diff

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADiffShowsTheChangeItself(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"a":[1,2,3,4]}`, `{"a":[1,2,9,4]}`, `[{"path":"a[2]","before":3,"after":9}]`},
		{`{"a":[1,2,3]}`, `{"a":[0,1,2,3]}`, `[{"path":"a[0]","after":0}]`},
		{`{"a":[1,2,3]}`, `{"a":[1,3]}`, `[{"path":"a[1]","before":2}]`},
		{`{"a":[{"n":1,"s":"x"}]}`, `{"a":[{"n":2,"s":"x"}]}`, `[{"path":"a[0].n","before":1,"after":2}]`},
		{`{"a":"[redacted:email:1f]"}`, `{"a":"[redacted:email:1f]"}`, `[]`},
		{
			`{"a":{"to":"[redacted:email]"},"n":1}`, `{"a":{"to":"[redacted:email]"},"n":2}`,
			`[{"path":"n","before":1,"after":2},{"path":"a.to","before":"[redacted:email]","after":"[redacted:email]","masked":true}]`,
		},
	} {
		got, err := json.Marshal(Redacted([]byte(c.before), []byte(c.after)))
		require.NoError(t, err)
		assert.Equal(t, c.want, string(got), c.after)
	}
	assert.Empty(t, Values([]byte(`{"a":"[redacted]"}`), []byte(`{"a":"[redacted]"}`)), "a definition has no hidden part")
}

func TestADiffCountsWhatItLeavesOut(t *testing.T) {
	list := func(item string) []byte { return fmt.Appendf(nil, "[%s%s]", strings.Repeat(item+",", 119), item) }
	all := Values(list("1"), list("2"))
	require.Len(t, all, maxChanges)
	assert.Equal(t, 120-maxChanges, all[maxChanges-1].More)
	assert.Equal(t, 112, FirstChanges(all, 8)[7].More)
	assert.Zero(t, all[7].More)
}

func TestExcerptsHaveTheDifference(t *testing.T) {
	long := strings.Repeat("é", 3000)
	before, after := Change{Before: []byte(long + "cat" + long), After: []byte(long + "cut" + long)}.Excerpts(200)
	assert.Regexp(t, `^…é+caté+…$`, before)
	assert.Regexp(t, `^…é+cuté+…$`, after)
	before, after = Change{After: []byte("1")}.Excerpts(200)
	assert.Equal(t, []string{"", "1"}, []string{before, after})
}
