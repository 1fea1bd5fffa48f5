package pages

import (
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
	"github.com/otelcol-agentcat/collector/internal/testkit/traffic"
)

func TestWithTheDemosTraffic(t *testing.T) {
	s := newSite(t, explorer.Options{}, append(traffic.History(time.Now()), awkward.Odd(time.Now())...)...)
	for name, test := range map[string]func(*testing.T, *site){
		"counts lead to as many rows": countsLeadToAsManyRows,
		"the first page":              theFirstPage,
		"a tool":                      aTool,
		"tables sort":                 tablesSort,
		"exports keep the filters":    exportsKeepTheFilters,
	} {
		t.Run(name, func(t *testing.T) { test(t, s.in(t)) })
	}
}

func countsLeadToAsManyRows(t *testing.T, s *site) {
	// A range would move between a page and the next.
	since := func(d time.Duration) string { return "from=" + time.Now().Add(-d).UTC().Format(time.RFC3339) }
	ranges := strings.NewReplacer("DAY", since(day), "WEEK", since(7*day))
	for _, address := range []string{
		"/?DAY", "/tools?DAY&limit=4", "/errors?WEEK&limit=3&sort=last_seen", "/missing?WEEK", "/clients?DAY", "/users?WEEK&limit=2",
		"/sessions?limit=3", "/releases?server=orders&tool=get_customer", "/redactions?DAY&limit=6", "/tools/shipping/create_label?WEEK",
	} {
		p, checked := s.get(ranges.Replace(address)), 0
		for _, a := range p.all("main a") {
			n, isCount := a.number()
			// A number with a title is a size, or counts something else than the rows.
			if list := path.Base(p.resolve(a.attr("href")).Path); isCount && a.attr("title") == "" && slices.Contains([]string{"events", "sessions", "users"}, list) {
				assert.Equal(t, n, p.follow(a).rows(), "%s links to %s", address, a.attr("href"))
				checked++
			}
		}
		assert.NotZero(t, checked, address)
	}
}

func theFirstPage(t *testing.T, s *site) {
	p := s.get("/?server=orders")
	first := p.all(".first")[0]
	assert.Equal(t, traffic.Faults[0].Tool, first.all(".statement b")[0].text())
	assert.Contains(t, p.follow(first.all(".calls a")[0]).all(".current")[0].text(), traffic.Faults[0].Tool)
	assert.Equal(t, []string{"Calls", "Failed calls", "Latency, p95", "Sessions"}, p.texts(".trends h2"))
	assert.Contains(t, p.text(), "Release: orders ")

	assert.Empty(t, s.get("/?limit=2").click("Next page").all(".first"), "only one finding is the first")
	assert.Equal(t, 1, s.get("/").click("dated in the future").rows())
}

func aTool(t *testing.T, s *site) {
	p := s.get("/tools/orders/search_orders")
	for _, heading := range []string{"What to fix", "Why it fails", "Latency distribution", "Its place in a session", "Why agents call it", "Who calls it"} {
		assert.True(t, slices.ContainsFunc(p.texts("h2"), func(h string) bool { return strings.HasPrefix(h, heading) }), heading)
	}
	assert.NotEmpty(t, p.all(".forms ins"), "the change of its definition")
	assert.Contains(t, s.get("/tools/orders/sync_legacy_inventory").texts("h1 .badge"), "Unused")

	bars := 0
	for _, a := range p.all(".columns .target") {
		if _, calls, _ := strings.Cut(a.text(), "Calls: "); a.attr("href") != "" {
			assert.Equal(t, calls, count(int64(p.follow(a).rows())), a.attr("href"))
			bars++
		}
	}
	assert.Greater(t, bars, 2)
}

func tablesSort(t *testing.T, s *site) {
	for _, list := range []string{"/tools", "/errors", "/clients", "/users", "/sessions", "/releases", "/redactions", "/events"} {
		p := s.get(list + "?server=orders&limit=5")
		heads := p.all("thead")[0].all("a")
		require.NotEmpty(t, heads, list)
		for _, a := range heads {
			sorted := slices.DeleteFunc(p.follow(a).all("thead")[0].all("th"), func(th element) bool { return th.attr("aria-sort") == "" })
			require.Len(t, sorted, 1, "%s by %s", list, a.text())
			assert.Equal(t, a.text(), sorted[0].text())
		}
	}
	byName := func(p page) page { return p.follow(p.all("thead a")[0]) }
	ascending := byName(s.get("/tools?server=orders"))
	assert.IsIncreasing(t, ascending.texts("tbody .code"))
	assert.IsDecreasing(t, byName(ascending).texts("tbody .code"))
}

func exportsKeepTheFilters(t *testing.T, s *site) {
	p := s.get("/tools?server=orders&from=2020-01-01T00:00:00Z&sort=errors&limit=2")
	var links []string
	for _, a := range p.all(".end a") {
		links = append(links, a.attr("href"))
	}
	const filters = "&from=2020-01-01T00%3A00%3A00Z&server=orders"
	assert.Equal(t, []string{
		"./api/v1/tools?format=csv" + filters + "&sort=errors", "./api/v1/tools?format=jsonl" + filters + "&sort=errors",
		"./api/v1/export?format=csv" + filters, "./api/v1/export?format=jsonl" + filters,
	}, links)
}
