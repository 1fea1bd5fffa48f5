package clickhouse

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

// A fixture is ClickHouse's directory, with the database agentcat in it. It is never written anew.
func startOnFixture(t *testing.T, name string) *engine {
	dir := t.TempDir()
	output, err := exec.Command("tar", "-xzf", "testdata/"+name+".tar.gz", "-C", dir).CombinedOutput()
	require.NoError(t, err, string(output))
	return startEngine(t, dir)
}

func testdata(t *testing.T, name string) []byte {
	content, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return content
}

func recordsOf(t *testing.T, name string) (records []*event.Record) {
	for line := range bytes.Lines(testdata(t, name)) {
		records = append(records, new(event.Record))
		require.NoError(t, records[len(records)-1].UnmarshalJSON(line))
	}
	return records
}

// The store itself wrote this fixture, from the generated records beside it.
func TestFormat1AnswersAsTheReferenceDoes(t *testing.T) {
	t.Parallel()
	storetest.CheckHolds(t, openAskingOnce(t, startOnFixture(t, "format-1").as(manualName)), recordsOf(t, "format-1.jsonl"))
}

// The binary of release 0.2.0 wrote this fixture, in format 1. Beside it are that binary's export and overview.
func TestTheStoreOfRelease020OpensWhole(t *testing.T) {
	t.Parallel()
	e, ctx := startOnFixture(t, "release-0.2.0"), t.Context()
	store := open(t, e.as(manualName))
	q := queries(store)
	storetest.AwaitMigration(t, store)
	var export strings.Builder
	for stored, err := range q.Export(ctx, query.Filter{}) {
		require.NoError(t, err)
		line, err := stored.MarshalJSON()
		require.NoError(t, err)
		export.WriteString(string(line) + "\n")
	}
	assert.Equal(t, string(testdata(t, "release-0.2.0.jsonl")), export.String())

	var want storage.Figures
	require.NoError(t, json.Unmarshal(testdata(t, "release-0.2.0.overview.json"), &want))
	overview, err := q.Overview(ctx, query.Filter{})
	require.NoError(t, err)
	assert.Equal(t, want, overview.Figures)
	tool, err := q.Tool(ctx, query.Filter{}, storage.ToolName{Server: "orders", Tool: "archive"})
	require.NoError(t, err)
	assert.True(t, tool.Listed)

	// The tables now have the settings for a quick clean-up. A restart ends the long wait that began before they did.
	e.stop()
	e = startEngine(t, e.dir)
	store = open(t, e.as(manualName))
	before := count(t, store)
	write(t, store, zeldasSessions(2)...)
	deleted, err := queries(store).DeleteUser(ctx, "zelda")
	require.NoError(t, err)
	assert.EqualValues(t, 4, deleted)
	e.awaitFiles(t, manualName, before)
}
