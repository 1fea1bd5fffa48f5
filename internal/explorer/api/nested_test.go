package api

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCSVHasWhatThePageShows(t *testing.T) {
	call := func(id, version, tool, text string) string {
		return `{"id":"` + id + `","timestamp":"2026-01-01T00:00:0` + id + `Z","event_type":"mcp:tools/call",` +
			`"server_name":"s","server_version":"` + version + `","client_name":"c","client_version":"v` + version + `","resource_name":"` + tool +
			`","response":{"content":[{"type":"text","text":"` + text + `"}]}}`
	}
	store := holding(t, call("1", "1.0", "a", "done"), call("2", "2.0", "a", "Error: no"), call("3", "2.0", "b", "done"))
	rows := func(route string, columns ...string) (all []string) {
		table := readCSV(t, get(t, store, route+"?format=csv"))
		for _, row := range table[1:] {
			var cells []string
			for _, column := range columns {
				cells = append(cells, row[slices.Index(table[0], column)])
			}
			all = append(all, strings.Join(cells, ","))
		}
		return all
	}
	for _, route := range []string{"export", "events"} {
		assert.Equal(t, []string{"3,ok", "2,hidden_failure", "1,ok"}, rows(route, "id", "outcome"), route)
	}
	assert.Equal(t, []string{"c,(all),3", "c,v2.0,2", "c,v1.0,1"}, rows("clients", "client", "version", "calls"))
	assert.Subset(t, rows("releases", "version", "tool", "calls", "failures", "previous_calls"),
		[]string{"2.0,(all),2,1,1", "2.0,a,1,1,1", "2.0,b,1,0,", "1.0,(all),1,0,"})
}
