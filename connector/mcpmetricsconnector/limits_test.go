package mcpmetricsconnector

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
)

func listing(tools ...string) *event.Record {
	r := call("", "")
	r.EventType, r.ServerInfo = event.TypeServerInfo, []byte(`{"features":{"tools":[{"name":"`+strings.Join(tools, `"},{"name":"`)+`"}]}}`)
	return r
}

func TestInventedNamesDisplaceNoRealTool(t *testing.T) {
	run(t, nil, func(t *testing.T, r *rig) {
		r.send(listing("always_fails"))
		for i := range 1000 {
			// Servers answer an unknown tool in either way.
			r.send(failed(call(fmt.Sprint("invented_", i), ""), []event.Facts{{StatusCode: "-32602"}, {ErrorType: "tool_error"}}[i%2]))
		}
		r.send(failed(call("always_fails", ""), event.Facts{}), call("unlisted", ""), failed(call("unlisted", ""), event.Facts{}))
		tools := r.after(time.Minute).by("gen_ai.tool.name")
		assert.Subset(t, tools, map[string]int64{"always_fails": 1, "unlisted": 2, "_OTHER": 980})
		assert.Len(t, tools, 20+3)
	})
}

func TestListedToolsSurviveAServerThatAcceptsAnyName(t *testing.T) {
	run(t, nil, func(t *testing.T, r *rig) {
		r.send(listing("find_order"))
		r.after(2 * time.Hour)
		for i := range 1000 {
			r.send(call(fmt.Sprint("invented_", i), ""))
		}
		r.send(call("find_order", ""))
		assert.Subset(t, r.after(time.Minute).by("gen_ai.tool.name"), map[string]int64{"find_order": 1, "_OTHER": 480})
	})
}

func TestClientsThatChangeTheirNameLeaveRoomForOthers(t *testing.T) {
	run(t, func(c *Config) { c.Clients = []string{"pinned"} }, func(t *testing.T, r *rig) {
		for i := range 2000 {
			r.send(call("find_order", fmt.Sprint("agent-", i)))
			if i >= 1000 && i%10 == 0 {
				r.send(call("find_order", "regular"))
			}
		}
		// This one repeats its names, and so takes the remaining places.
		for i := range 1000 {
			r.send(call("find_order", fmt.Sprint("persistent-", i/10)))
		}
		r.send(call("find_order", "pinned"), call("find_order", "late"))
		all := r.after(time.Minute)
		clients := all.by("mcp.client.name")
		assert.Subset(t, clients, map[string]int64{"regular": 100 - 9, "pinned": 1})
		assert.NotContains(t, clients, "late")
		assert.Len(t, clients, 30+2)
		assert.Equal(t, map[string]int64{"find_order": 3102}, all.by("gen_ai.tool.name"))

		r.after(time.Hour)
		r.send(call("find_order", "late"))
		assert.Equal(t, map[string]int64{"late": 1}, r.after(time.Minute).by("mcp.client.name"))
	})
}

func TestValuesAreShortAndPrintable(t *testing.T) {
	run(t, nil, func(t *testing.T, r *rig) {
		long := strings.Repeat("é", 64)
		for _, client := range []string{long + "a", long + "b", " cursor\n", "cursor", "a\x00b\n\u202ec", `"} 1`} {
			r.send(call(strings.Repeat("t", 1000), client))
		}
		all := r.after(time.Minute)
		assert.Equal(t, map[string]int64{long: 2, "cursor": 2, "a�b��c": 1, `"} 1`: 1}, all.by("mcp.client.name"))
		assert.Equal(t, map[string]int64{strings.Repeat("t", 255): 6}, all.by("gen_ai.tool.name"))
	})
}

func TestCombinationsLoseDetailButNeverTheToolOrTheOutcome(t *testing.T) {
	run(t, func(c *Config) { c.Limits.Series = 2 }, func(t *testing.T, r *rig) {
		r.send(call("a", "one"), call("a", "two"), call("b", "one"), failed(call("b", "one"), event.Facts{}),
			call("c", "one"), failed(call("c", "one"), event.Facts{StatusCode: "-32603"}), failed(call("c", "one"), event.Facts{StatusCode: "-32602"}),
			call("a", "one"), call("b", "two"))
		var got []string
		for _, p := range r.after(time.Minute) {
			l := p.labels
			got = append(got, fmt.Sprintln(l["gen_ai.tool.name"], l["mcp.client.name"], l["service.version"], l["error.type"], l["rpc.response.status_code"], p.calls))
		}
		assert.ElementsMatch(t, []string{
			"a one 1.4.0 <nil> <nil> 2\n", "a two 1.4.0 <nil> <nil> 1\n",
			"b _OTHER 1.4.0 <nil> <nil> 2\n", "b _OTHER 1.4.0 tool_error <nil> 1\n",
			"c _OTHER _OTHER <nil> <nil> 1\n", "c _OTHER _OTHER _OTHER <nil> 1\n", "c _OTHER _OTHER <nil> _OTHER 1\n",
		}, got)
	})
}

func TestIdleServersMakeRoom(t *testing.T) {
	run(t, func(c *Config) { c.Limits.Servers = 2 }, func(t *testing.T, r *rig) {
		send := func(names ...string) map[string]int64 {
			for _, name := range names {
				c := call("find_order", "")
				c.ServerName = name
				r.send(c)
			}
			return r.after(time.Minute).by("service.name")
		}
		assert.Equal(t, map[string]int64{"a": 2, "b": 1, "_OTHER": 2}, send("a", "b", "c", "d", "a"))
		r.after(time.Hour)
		assert.Equal(t, map[string]int64{"c": 1, "d": 1, "_OTHER": 1}, send("c", "d", "a"))
	})
}

func TestRandomTrafficStaysWithinTheLimitsAndLosesNoCall(t *testing.T) {
	limits := Limits{Servers: 3, Tools: 10, Clients: 4, Versions: 3, Series: 100}
	run(t, func(c *Config) { c.Limits = limits }, func(t *testing.T, r *rig) {
		const n = 20000
		random := rand.New(rand.NewPCG(1, 2))
		text := func() string { return fmt.Sprint("v", random.IntN(1+random.IntN(200))) }
		for range n {
			c := call(text(), text())
			c.ServerName, c.ServerVersion, c.ProtocolVersion, c.Transport = text(), text(), text(), text()
			c.EventType = []string{"mcp:tools/call", "mcp:prompts/get", "mcp:" + text()}[random.IntN(3)]
			c.StatusCode, c.ErrorType = []string{"", "-32602", text()}[random.IntN(3)], []string{"", text()}[random.IntN(2)]
			r.send(c)
		}
		servers, total := map[any]points{}, int64(0)
		for _, p := range r.after(time.Minute) {
			servers[p.labels["service.name"]] = append(servers[p.labels["service.name"]], p)
			total += p.calls
		}
		assert.EqualValues(t, n, total)
		require.Len(t, servers, limits.Servers+1)
		for _, all := range servers {
			// With no listing there are proven and unproven names, and three of _OTHER.
			assert.LessOrEqual(t, len(all), 2*limits.Series+3*(2*limits.Tools+3))
			for label, limit := range map[string]int{
				"mcp.client.name": limits.Clients, "service.version": limits.Versions, "error.type": 50, "rpc.response.status_code": 50,
				"mcp.protocol.version": 5, "network.transport": 5,
			} {
				values := all.by(label)
				delete(values, "")
				delete(values, "_OTHER")
				assert.LessOrEqual(t, len(values), limit, label)
			}
		}
	})
}
