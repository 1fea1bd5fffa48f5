package mcp

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
)

func TestARetryShowsWhatChangedAndCountsTheRest(t *testing.T) {
	arguments := func(word string) string {
		members := fmt.Sprintf(`{"body":"%s%s"`, strings.Repeat("x", 3000), word)
		for i := range 10 {
			members += fmt.Sprintf(`,"option_%d":%q`, i, word)
		}
		return members + "}"
	}
	now := time.Now()
	a := connect(t, "", []*event.Record{
		awkward.Fail(awkward.Call("evt_1", now.Add(-time.Second), "ses_1", "files", "write", arguments("cat")), "Bad options"),
		awkward.Call("evt_2", now, "ses_1", "files", "write", arguments("cut")),
	})
	changes := a.ask("get_session", `{"id":"ses_1"}`).Object("result").Objects("steps")[1].Objects("changed_arguments")
	require.Len(t, changes, shownChanges)
	assert.Regexp(t, `^…x+cat"$`, changes[0].String("before"))
	assert.Regexp(t, `^…x+cut"$`, changes[0].String("after"))
	assert.Equal(t, "3", string(changes[shownChanges-1].Get("further_changes_left_out")))
}

func TestListToolsSaysWhichCanGoAndWhatThatSaves(t *testing.T) {
	now := time.Now()
	description := awkward.Call("evt_0", now.Add(-time.Hour), "", "files", "", `{}`)
	description.EventType, description.ServerInfo = event.TypeServerInfo, []byte(`{}`)
	description.OwnTools = []byte(`[{"bytes":350,"tool":{"name":"read"}},{"bytes":700,"tool":{"name":"old"}}]`)
	records := []*event.Record{description}
	for i := range 40 {
		records = append(records, awkward.Call(fmt.Sprint("evt_call_", i), now, "", "files", "read", `{}`))
	}
	reply := connect(t, "", records).ask("list_tools", `{"unused":true}`)
	require.Len(t, reply.Objects("result"), 1)
	assert.Equal(t, `"old"`, string(rawjson.Get(reply.Objects("result")[0].Raw, "tool")))
	assert.Contains(t, reply.String("hint"), "Unused tools: 1 of 2. Without them, listings take 200 fewer tokens, of 300.")
}
