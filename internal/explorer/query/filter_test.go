package query

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFilterSurvivesItsURL(t *testing.T) {
	f := Filter{
		From: time.Date(2026, 1, 1, 0, 0, 0, 1000, time.UTC), To: time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC), Server: "a&b=c", ServerVersion: "1+2",
		Tool: "t", Client: None, ClientVersion: "v", User: "ü", Session: "s", Outcome: AnyFailure, ErrorGroup: "no <n>", Type: "mcp:ping",
		Class: "call", Only: OnlyLoops, MinMS: 0.5, MaxMS: 20, Mask: "key at a.b", Tags: map[string]string{"a.b": "c"}, Query: "x y",
	}
	values, err := url.ParseQuery(f.Values().Encode())
	require.NoError(t, err)
	read, err := ParseFilter(values)
	require.NoError(t, err)
	assert.Equal(t, f, read)
}

func TestFilterAsPeopleTypeIt(t *testing.T) {
	values, err := url.ParseQuery("from=2026-01-01t02:00:00+02:00&to=&server=a&server=a&outcome=&tag.env=&other=1")
	require.NoError(t, err)
	f, err := ParseFilter(values)
	require.NoError(t, err)
	assert.Equal(t, Filter{From: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Server: "a"}, f)
}

// slowStore answers nothing.
