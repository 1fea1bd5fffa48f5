package browser

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/pages"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
	"github.com/otelcol-agentcat/collector/internal/listening"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
	"github.com/otelcol-agentcat/collector/test/browser/internal/chromium"
)

// serve shows the pages without a collector. An event is there once keep has returned.
func serve(t *testing.T, records ...*event.Record) (home string, keep func(...*event.Record)) {
	t.Helper()
	store := storetest.NewReference()
	server := httptest.NewServer(pages.New(explorer.New(store, explorer.Options{Timeout: time.Minute}), new(listening.Directory)))
	t.Cleanup(server.Close)
	keep = func(records ...*event.Record) {
		var entries []*storage.Entry
		for _, r := range records {
			entries = append(entries, storage.NewEntry(r))
		}
		require.NoError(t, store.Write(t.Context(), entries))
	}
	keep(records...)
	return server.URL + "/", keep
}

func (b *tab) fill(name, value string) {
	b.t.Helper()
	eval[string](b, `document.querySelector(".fields [name=" + %s + "]").value = %s`, name, value)
}

const (
	github     = "@modelcontextprotocol/server-github"
	filesystem = "@modelcontextprotocol/server-filesystem"
	longTool   = "repository_pull_request_review_comments_list"
)

// unusual is a server of 300 tools with two versions, beside one that has no version and no sessions.
func unusual() (records []*event.Record) {
	at := time.Now().Add(-3 * time.Hour)
	call := func(server, version, session, tool, arguments string) *event.Record {
		at = at.Add(20 * time.Second)
		r := awkward.Call(fmt.Sprint("evt_", len(records)), at, session, server, tool, arguments)
		r.ServerVersion, records = version, append(records, r)
		return r
	}
	var own, listed [][]byte
	for i := range 300 {
		name := fmt.Sprint(longTool, "_", i)
		own = append(own, fmt.Appendf(nil, `{"bytes":700,"tool":{"name":%q}}`, name))
		listed = append(listed, fmt.Appendf(nil, `{"name":%q,"added":%q}`, name, strings.Repeat("x", 340)))
	}
	for _, version := range []string{"2026.11.4-nightly.20261104", "2026.11.4-nightly.20261105"} {
		description := call(github, version, "", "", `{}`)
		description.EventType, description.OwnTools = event.TypeServerInfo, rawjson.Array(own...)
		description.ServerInfo = json.RawMessage(`{"features":{"tools":` + string(rawjson.Array(listed...)) + `}}`)
		for i := range 60 {
			session := fmt.Sprint("ses_", version[len(version)-1:], i/6)
			r := call(github, version, session, fmt.Sprint(longTool, "_", i%2), fmt.Sprintf(`{"page":%d}`, i))
			r.UserIntent = "Reading the review comments of the pull request, to find what the reviewers still want changed"
			r.IdentifyActorGivenID = fmt.Sprint("auth0|5f7c8ec7c33c6c004bbafe8", i/30)
			r.IdentifyActorName = "Maximiliane Featherstonehaugh-Cholmondeley"
			if strings.HasSuffix(version, "5") && i%4 == 0 {
				awkward.Fail(r, "Request failed with status code 403: Resource not accessible by personal access token")
			}
		}
	}
	for i := range 35 {
		r := call(github, "", fmt.Sprint("ses_asks_", i), storage.ReportTool, `{}`)
		r.UserIntent = fmt.Sprint("I need a way to merge with strategy ", i*i%13)
	}
	for i := range 4 {
		awkward.Fail(call(github, "", "", longTool+"s_1", `{}`), "Unknown tool: "+longTool+"s_1")
		call(filesystem, "", "", "read_text_file", `{}`).Redactions = []string{
			fmt.Sprint("email at response.structuredContent.repository.pull_requests[].reviews[].author.contact_", i%2),
		}
	}
	arguments := func(mark string) string {
		fields := fmt.Sprintf(`{"body":"%s%s and so on","cc":"[redacted:email]"`, strings.Repeat("word ", 600), mark)
		for i := range 10 {
			fields += fmt.Sprintf(`,"option_%c":%q`, 'a'+i, mark)
		}
		return fields + "}"
	}
	awkward.Fail(call(filesystem, "", "ses_retry", "write_file", arguments("cat")), "Bad options")
	retry := call(filesystem, "", "ses_retry", "write_file", arguments("cut"))
	retry.Response = json.RawMessage(`{"content":[{"type":"text","text":"Written"}],"structuredContent":{"bytes":3013}}`)
	return records
}

func TestUnusualDataIsInViewAndToldApart(t *testing.T) {
	t.Parallel()
	home, _ := serve(t, unusual()...)
	call := awkward.Call("evt_1", time.Now(), "", "orders", "find", `{}`)
	call.ServerVersion, call.ClientName, call.ClientVersion, call.Duration = "", "", "", nil
	lone, _ := serve(t, call)
	tool := "tools/-/" + longTool + "_0?server=" + url.QueryEscape(github)
	for _, width := range []int64{390, 1280} {
		b := open(t, chromium.Screen{Width: width, Height: 800}, "")
		for _, page := range slices.Concat(lists, []string{tool, "sessions/ses_retry", "users/auth0%7C5f7c8ec7c33c6c004bbafe80"}) {
			b.visit(home + page)
			assert.Empty(t, eval[[]string](b, `[...document.querySelectorAll(".scroll")]
				.filter((e) => e.scrollWidth > e.clientWidth)
				.map((e) => e.querySelector("th").textContent)`), "%s scrolls sideways at %d", page, width)
			assert.Empty(t, eval[[]string](b, `[...new Set([...document.querySelectorAll("main :is(.line, .path)")]
				.filter((e) => /^(@model|auth0|repository_|response\.|2026\.)\S*$/.test(e.textContent))
				.filter((e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight + 2)
				.map((e) => e.className + ": " + e.textContent))].slice(0, 3)`), "%s cuts names at %d", page, width)
			b.look(fmt.Sprintf("%d %.12s", width, page))
		}
		for _, page := range []string{"", "tools", "tools/orders/find", "sessions", "releases"} {
			b.visit(lone + page)
			assert.NotContains(t, b.texts("main .badge"), "Unused")
			b.look(fmt.Sprintf("%d one %.12s", width, page))
		}
	}
}

func TestWhatAPageKeepsAndForgets(t *testing.T) {
	t.Parallel()
	call := func(i int, at time.Time) *event.Record {
		return awkward.Call(fmt.Sprint("evt_", i), at, "ses_1", "orders", "find", fmt.Sprintf(`{"n":%d}`, i))
	}
	now := time.Now()
	home, keep := serve(t, call(1, now.Add(-time.Minute)), call(2, now.Add(-time.Second)))
	b := open(t, light, home+"sessions/ses_1#step-2")
	b.until(`document.querySelector("#step-2 details").open`)

	b.visit(home + "users?erased=3")
	assert.Contains(t, b.text("[role=status]"), "Erased 3 events")
	b.load(chromedp.Reload())
	assert.Empty(t, b.texts("[role=status]"))

	b.click("summary", "All time")
	b.fill("from", "2026-03-02")
	b.fill("to", "2026-03-01")
	b.click(".popover button", "Apply")
	assert.Equal(t, "To must be later than From.", b.text(".field-note"))
	b.check("range")
	assert.Regexp(t, `from=[-\d]+T0[45]%3A00%3A00Z&to=`, eval[string](b, `document.querySelector("[data-yesterday]").href`), "in New York")
	b.fill("to", "2026-03-02")
	b.follow(".popover button", "Apply")
	assert.Equal(t, home+"users?from=2026-03-02T05%3A00%3A00Z&to=2026-03-03T05%3A00%3A00Z", b.url(), "that day in New York")

	b.visit(home + "events?live=1")
	var burst []*event.Record
	for i := range 250 {
		burst = append(burst, call(10+i, now.Add(time.Duration(i)*time.Millisecond)))
	}
	keep(burst...)
	b.until(`document.querySelector("[data-tail-gap]:not([hidden]) b")?.textContent === "150 events were not shown."`)
	keep(call(3, now.Add(-8*time.Second)), call(4, now.Add(time.Second)))
	b.until(`document.querySelector("[data-tail-gap] b").textContent === "151 events were not shown."`)
	b.look("gap")
}
