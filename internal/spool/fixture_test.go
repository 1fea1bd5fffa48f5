package spool

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Every later release must empty the spool in testdata/format-1, which is never rewritten.
func TestSpoolOfFormat1Opens(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/format-1")))
	write(t, writerFor(dir, local, DefaultMaxSize), "evt_new")

	got := drain(t, dir, ForCollector(local))
	require.Equal(t, []string{"evt_sealed", "evt_description", "evt_open", "evt_new"}, got.ids)
	assert.Equal(t, map[Loss]int{Full: 7}, got.lost)
	call, description := got.records[0], got.records[1]
	assert.Equal(t, []string{"orders", "find_order", "task-7", "pipe", `"[redacted]"`}, []string{
		call.ServerName, call.ResourceName, call.SessionKey, call.Transport, string(rawjson.Get(call.Parameters, "request", "params", "arguments", "password")),
	})
	assert.Contains(t, call.Redactions, "key at parameters.request.params.arguments.password")
	assert.Contains(t, string(description.ServerInfo), "get_more_tools")
	assert.Contains(t, string(description.OwnTools), "track_parcel")

	assert.Equal(t, []string{"evt_remote"}, drain(t, dir, ForCollector("https://collector.example.com/token")).ids)
	paths, _ := onDisk(t, dir)
	assert.Empty(t, paths)
}

// The binary of release 0.2.0 wrote testdata/release-0.2.0 around examples/orders, for two collectors on port 1. It is never rewritten.
func TestSpoolOfRelease020OpensWhole(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/release-0.2.0")))
	_, stored := onDisk(t, dir)

	plain := drain(t, dir, ForEndpoint("localhost", "1", nil))
	withToken := drain(t, dir, ForEndpoint("localhost", "1", []string{"token"}).OfProjects("proj_1"))
	require.Len(t, plain.records, 3)
	require.Len(t, withToken.records, 2)
	// A description is read with the time of its event, which has microseconds.
	lines := strings.Split(strings.Replace(stored, "1798600382389831516", "1798600382389831000", 1), "\n")
	for i, record := range append(plain.records, withToken.records...) {
		line, err := record.MarshalJSON()
		require.NoError(t, err)
		assert.JSONEq(t, lines[i], string(line))
	}
	paths, _ := onDisk(t, dir)
	assert.Empty(t, paths)
}
