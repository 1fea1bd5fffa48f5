package browser

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/traffic"
	"github.com/otelcol-agentcat/collector/test/browser/internal/chromium"
)

// start runs the configuration that a newcomer runs.
func start(t *testing.T, overrides string) *harness.Collector {
	t.Helper()
	return harness.Start(t, harness.Setup{File: "configs/local.yaml", Overrides: overrides})
}

func post(t *testing.T, c *harness.Collector, records ...*event.Record) {
	t.Helper()
	require.NoError(t, traffic.Post(harness.Context(t), c.EventsURL, records))
}

// postAndWait returns once the explorer at home has the records.
func postAndWait(t *testing.T, c *harness.Collector, home string, records []*event.Record) {
	t.Helper()
	post(t, c, records...)
	want := 0
	for _, r := range records {
		if r.EventType == "mcp:tools/call" && r.ResourceName != "get_more_tools" {
			want++
		}
	}
	harness.Until(t, "the explorer has every call", func() bool { return calls(t, home) == want })
}

func calls(t *testing.T, home string) int {
	t.Helper()
	reply, err := http.Get(home + "api/v1/overview")
	require.NoError(t, err)
	defer reply.Body.Close()
	var overview struct{ Calls int }
	require.NoError(t, json.NewDecoder(reply.Body).Decode(&overview))
	return overview.Calls
}

func TestAnEmptyExplorerFillsByItself(t *testing.T) {
	t.Parallel()
	c := start(t, "")
	home := c.ExplorerURL + "/"
	for name, screen := range map[string]chromium.Screen{"light": light, "dark phone": darkPhone} {
		b := open(t, screen, "")
		for _, list := range lists {
			if b.visit(home + list); list == "" || list == "events" || list == "tools" {
				b.check(name + " " + list)
			}
		}
	}

	b := open(t, light, home)
	assert.Contains(t, b.texts(".command code"), "export AGENTCAT_API_URL="+c.EventsURL)
	assert.Contains(t, b.texts(".command code"), c.GatewayURL+"mcp")
	post(t, c, awkward.Call("evt_first", time.Now(), "ses_first", "orders", "first_tool", `{}`))
	b.until(`document.querySelector("h1").textContent === "What to fix next"`)
	assert.Equal(t, "1", b.text(`[aria-label=Calls] .figure`))
	b.check("one call")

	b.visit(home + "events?tool=tailed")
	b.follow("a", "Live tail")
	post(t, c, awkward.Call("evt_tail_1", time.Now(), "", "orders", "tailed", `{}`))
	b.until(`document.querySelector("tr[data-id=evt_tail_1]")`)
	tabTo(b, "tbody a", "tailed")
	post(t, c, awkward.Call("evt_wrong_clock", time.Now().AddDate(1, 0, 0), "", "orders", "tailed", `{}`))
	b.until(`document.querySelector("tr[data-id=evt_wrong_clock]")`)
	marked := awkward.Call("evt_tail_2", time.Now(), "", "orders", "tailed", `{}`)
	marked.UserIntent = awkward.Markup
	post(t, c, marked, awkward.Call("evt_other", time.Now(), "", "orders", "other", `{}`))
	b.until(`document.querySelector("tbody tr").dataset.id === "evt_tail_2"`)
	assert.Len(t, b.texts("tbody tr"), 3)
	assert.Equal(t, awkward.Markup, b.text("tbody .fill"))
	assert.NotContains(t, b.text("tbody time"), "UTC")
	assert.Equal(t, "evt_tail_1", eval[string](b, `document.activeElement.closest("tr").dataset.id`), "the focus stays where it was")
	b.check("live tail")

	b.expectInConsole("net::ERR_")
	require.NoError(t, c.Stop())
	b.until(`document.querySelector("[data-tail-status]").textContent.includes("No answer")`)
	assert.Len(t, b.texts("tbody tr"), 3)
}

func TestAwkwardData(t *testing.T) {
	t.Parallel()
	c, now := start(t, ""), time.Now()
	home := c.ExplorerURL + "/"
	postAndWait(t, c, home, slices.Concat(awkward.Marked(now), awkward.Odd(now), awkward.Many(now)))

	for name, screen := range map[string]chromium.Screen{"light": light, "dark phone": darkPhone} {
		t.Run(name, func(t *testing.T) {
			b := open(t, screen, "")
			for _, list := range lists {
				b.visit(home + list)
				b.check("list " + list)
			}
			for _, page := range []string{
				"sessions/" + awkward.ScriptsSession, "sessions/" + awkward.LongNamesSession, "sessions/" + awkward.LongSession,
				"events/" + awkward.LargeEvent, "events/" + awkward.LoneEvent, "events/" + awkward.FutureEvent, "events/evt_long_001",
			} {
				b.visit(home + page)
				b.check(page)
			}
		})
	}

	t.Run("markup stays text", func(t *testing.T) {
		b := open(t, light, home+"?server="+url.QueryEscape(awkward.Markup+"server"))
		assert.Contains(t, b.text(".first .statement"), awkward.Markup)
		b.click("summary", "All clients")
		b.check("overview")
		b.follow(".first a", "Open the tool")
		assert.Equal(t, awkward.Markup+"tool", b.text("h1"))
		b.check("tool")
		b.follow("a.group", "")
		b.check("error group")
		b.follow(".calls a", "")
		eval[bool](b, `(document.querySelector(".timeline .target[data-order='2']").focus(), true)`)
		assert.Contains(t, b.text(".tooltip"), "<img class=injected")
		b.check("replay")
		b.follow(".current a", "The whole event")
		assert.Equal(t, awkward.Markup+"intent", b.text(".quote"))
		assert.Contains(t, b.texts(".json mark"), "[redacted:email]")
		b.check("event")
		b.follow(".pairs a", awkward.Markup+"name")
		b.check("user")
		b.follow("a", "Erase")
		b.check("erase")
	})

	t.Run("the end of a session of 10,000 calls", func(t *testing.T) {
		b := open(t, light, home+"sessions/"+awkward.LongSession)
		b.follow(".pager a", "Last")
		assert.Equal(t, "Steps 9,901 to 10,000 of 10,000", b.text(".pager span"))
		b.follow(".pager a", "Earlier")
		assert.Equal(t, "Steps 9,801 to 9,900 of 10,000", b.text(".pager span"))
		b.click(".timeline .target[data-order='9850']", "")
		b.until(`document.querySelector("#step-9850 details").open`)
	})
}
