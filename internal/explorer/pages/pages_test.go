package pages

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/listening"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
)

func TestEveryKindOfLinkLeadsToAPageWithoutRecordedMarkup(t *testing.T) {
	s := newSite(t, explorer.Options{}, awkward.Marked(time.Now())...)
	queue, seen, routes := []page{s.get("/")}, map[string]bool{}, map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		require.Empty(t, p.all(".injected"), p.url)
		require.Len(t, p.all("h1"), 1, p.url)
		for n := range p.Descendants() {
			e := element{n}
			require.False(t, n.Type == html.ElementNode && (n.Data == "style" || n.Data == "script" && n.FirstChild != nil), "%s has inline code", p.url)
			for _, a := range n.Attr {
				require.False(t, a.Key == "style" || strings.HasPrefix(a.Key, "on") || strings.Contains(a.Val, "ZgotmplZ"), "%s has %v", p.url, a)
			}
			reference := e.attr("href") + e.attr("src") + e.attr("action")
			if reference == "" || reference[0] == '#' {
				continue
			}
			require.Equal(t, ".", reference[:1], "%s has a link that is not relative", p.url)
			// Links that differ only in names and values are of one kind. Filters pile up without end, so few count.
			u := p.resolve(reference)
			segments := strings.Split(strings.TrimPrefix(u.EscapedPath(), prefix+"/"), "/")
			route := fmt.Sprint(segments[0], len(segments))
			kind := fmt.Sprint(route, slices.Sorted(maps.Keys(u.Query())))
			if seen[kind] || segments[0] == "api" || len(p.url.Query()) > 0 && routes[route] {
				continue
			}
			seen[kind], routes[route] = true, true
			next := s.request(http.MethodGet, u)
			require.Equal(t, http.StatusOK, next.status, "%s links to %s: %s", p.url, u, next.texts("main"))
			if segments[0] != "assets" {
				queue = append(queue, next)
			}
		}
	}
	assert.ElementsMatch(t, strings.Fields("1 assets2 findings2 tools1 tools3 sessions1 sessions2 events1 events2 errors1 missing1 clients1 users1 users2 users3 releases1 redactions1"),
		slices.Collect(maps.Keys(routes)))
}

func TestNamesThatAPathCannotHoldHaveAPage(t *testing.T) {
	for _, name := range []string{".", "..", "-", "a/b", `a\b`, "100%?#", "a b+c", "erase", "注文"} {
		r := awkward.Call("evt_1", time.Now(), "ses_1", name, name, `{}`)
		r.IdentifyActorGivenID = name
		s := newSite(t, explorer.Options{}, r)
		tools, users := s.get("/tools"), s.get("/users")
		assert.Equal(t, []string{name}, tools.follow(tools.all("tbody a")[0]).texts("h1"))
		assert.Equal(t, []string{"Erase " + name + "?"}, users.follow(users.all("tbody a")[0]).click("Erase…").texts("h1"))
	}
}

func TestTheEmptyFirstPageHasThisCollectorsAddresses(t *testing.T) {
	s := newSite(t, explorer.Options{})
	assert.Contains(t, s.get("/").text(), "no gateway and no events endpoint")
	defer s.addresses.Add(func() []listening.Address {
		return []listening.Address{{Kind: listening.Events, URL: "http://[::]:14330/<path token>"}, {Kind: listening.Gateway, URL: "http://127.0.0.1:14331/mcp"}}
	})()
	assert.Equal(t, []string{
		`agentcat-stdio --wrap-all --collector http://example.com:14330/"${AGENTCAT_PATH_TOKEN:?}"`,
		"http://127.0.0.1:14331/mcp",
		`export AGENTCAT_API_URL=http://example.com:14330/"${AGENTCAT_PATH_TOKEN:?}"`,
	}, s.get("/").texts(".command code"))
	for _, section := range sections[1:] {
		assert.Equal(t, []string{"Nothing here yet"}, s.get("/"+section.Path).texts(".empty h2"), section.Path)
	}

	listing := awkward.Call("evt_1", time.Now(), "", "orders", "", `{}`)
	listing.EventType = "mcp:tools/list"
	s.write(listing)
	assert.Equal(t, []string{"Waiting for the first tool call"}, s.get("/").texts(".empty h2"))
	s.write(awkward.Call("evt_2", time.Now(), "", "orders", "find_order", `{}`))
	assert.Equal(t, []string{"Too few calls to tell"}, s.get("/").texts(".empty h3"))
	assert.Equal(t, []string{"find_order"}, s.get("/").texts(".latest .code"))
	for i := range minCallsForAllClear {
		s.write(awkward.Call(fmt.Sprint("evt_more_", i), time.Now(), "", "orders", "find_order", `{}`))
	}
	assert.Equal(t, []string{"Nothing to fix so far"}, s.get("/").texts(".empty h3"))
	for _, section := range sections {
		assert.Equal(t, []string{"Nothing matches these filters"}, s.get("/"+section.Path+"?server=other").texts(".empty h2"), section.Path)
	}
}

func TestABadAddressSaysWhatIsWrong(t *testing.T) {
	s := newSite(t, explorer.Options{}, awkward.Call("evt_1", time.Now(), "ses_1", "orders", "find_order", `{}`))
	for path, want := range map[string]string{
		"/?from=yesterday":                         "from must be an RFC 3339 time",
		"/?range=1y":                               "range must be one of",
		"/?range=1h&to=2026-01-01T00:00:00Z":       "range cannot be given together",
		"/events?outcome=" + url.QueryEscape("<b"): "outcome must be one of",
		"/events?limit=0":                          "limit must be",
		"/events?cursor=x":                         "cursor",
		"/events?tag=env":                          "tag must be a key and a value",
		"/tools?sort=colour":                       "sort",
		"/releases?sort=colour":                    "sort",
		"/sessions/ses_1?cursor=x":                 "cursor",
	} {
		p := s.get(path)
		assert.Equal(t, http.StatusBadRequest, p.status, path)
		assert.Contains(t, p.all(".message")[0].text(), want)
		p.click("Show the page without it")
		p.click("Clients")
	}
	assert.Equal(t, http.StatusBadRequest, s.get("/events?q=100%").status)

	for path, want := range map[string]string{
		"/nowhere/at/all": "There is no such page", "/tools//a": "There is no such page", "/tools/orders/other": "No such tool is kept", "/sessions/ses_2": "No such session is kept",
		"/events/evt_2": "No such event is kept", "/users/ada": "No such user is kept", "/users/ada/erase": "No such user is kept",
		"/users/-": "No such user is kept", "/users/(none)": "No such user is kept", "/sessions/-": "No such session is kept", "/events/-": "No such event is kept", "/tools/-/-": "No such tool is kept",
	} {
		p := s.get(path)
		assert.Equal(t, http.StatusNotFound, p.status, path)
		assert.Equal(t, []string{want}, p.texts("h1"), path)
		p.click("Go to the overview")
	}
}

func TestAddressesAreTidied(t *testing.T) {
	s := newSite(t, explorer.Options{})
	for path, want := range map[string]string{
		"/tools/?server=a":                     "/tools?server=a",
		"/events?q=&tool=&tag=":                "/events",
		"/events?tag=env%3Da%3Db&user=ada":     "/events?tag.env=a%3Db&user=ada",
		"/tools/a/b?from=2026-03-01T06:00&to=": "/tools/a/b?from=2026-03-01T06%3A00%3A00Z",
	} {
		p := s.get(path)
		assert.Equal(t, http.StatusSeeOther, p.status, path)
		assert.Equal(t, prefix+want, p.resolve(p.header.Get("Location")).String())
	}
}

func TestTroubleInTheStoreIsExplained(t *testing.T) {
	call := func() *event.Record { return awkward.Call("evt_1", time.Now(), "ses_1", "orders", "find_order", `{}`) }

	full := newSite(t, explorer.Options{Problem: func() error { return errors.New("the disk is full") }}, call()).get("/tools")
	assert.Equal(t, http.StatusOK, full.status)
	assert.Contains(t, full.all(".notice")[0].text(), "the disk is full")
	assert.Equal(t, 1, full.rows(), "what is kept is still shown")

	slow := newSite(t, explorer.Options{Timeout: time.Nanosecond}, call()).get("/tools")
	assert.Equal(t, http.StatusGatewayTimeout, slow.status)
	assert.Equal(t, []string{"The store took too long to answer"}, slow.texts("h1"))

	down := newSite(t, explorer.Options{}, call())
	require.NoError(t, down.store.Close())
	for _, section := range sections {
		p := down.get("/" + section.Path)
		assert.Equal(t, http.StatusServiceUnavailable, p.status, section.Path)
		assert.Equal(t, []string{"The store cannot be read"}, p.texts("h1"))
	}
}

func TestErasingAUser(t *testing.T) {
	records := func() []*event.Record {
		named, custom := awkward.Call("evt_1", time.Now(), "ses_1", "orders", "find_order", `{}`), awkward.Call("evt_3", time.Now(), "", "orders", "", `{}`)
		named.IdentifyActorGivenID, custom.IdentifyActorGivenID, custom.EventType = "a/da", "bob", "agentcat:custom"
		return []*event.Record{named, awkward.Call("evt_2", time.Now(), "ses_1", "orders", "find_order", `{}`), custom}
	}
	s := newSite(t, explorer.Options{}, records()...)
	confirmation := s.get("/users").click("a/da").click("Erase…")
	assert.Contains(t, confirmation.text(), "What it cannot reach")
	assert.Equal(t, 3, s.get("/events").rows(), "GET changes nothing")

	action := confirmation.resolve(confirmation.all("form")[0].attr("action"))
	done := s.request(http.MethodPost, action)
	require.Equal(t, http.StatusSeeOther, done.status)
	assert.Contains(t, s.request(http.MethodGet, done.resolve(done.header.Get("Location"))).text(), "Erased 2 events")
	assert.Equal(t, 1, s.get("/events").rows())
	assert.Equal(t, []string{"Erase bob?"}, s.get("/users/bob").click("Erase…").texts("h1"), "a user with no call can be erased")

	readOnly := newSite(t, explorer.Options{ReadOnly: true}, records()...)
	assert.NotContains(t, readOnly.get("/users").click("a/da").text(), "Erase")
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		assert.Equal(t, http.StatusForbidden, readOnly.request(method, action).status)
	}
	assert.Equal(t, 3, readOnly.get("/events").rows())
}

func TestOnlyTheCurrentVersionOfAnAssetIsKeptForGood(t *testing.T) {
	s := newSite(t, explorer.Options{})
	p := s.get("/")
	assert.Contains(t, p.follow(p.all("link")[1]).header.Get("Cache-Control"), "immutable")
	assert.Empty(t, s.get("/assets/explorer.css?v=other").header.Get("Cache-Control"))
	assert.Equal(t, http.StatusNotFound, s.get("/assets/other.css").status)
}
