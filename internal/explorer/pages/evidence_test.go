package pages

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
)

func TestTimeRangesAsPeopleGiveThem(t *testing.T) {
	noon := time.Now().UTC().Truncate(day).Add(-12 * time.Hour)
	s := newSite(t, explorer.Options{},
		awkward.Call("evt_1", noon, "", "orders", "find", `{}`), awkward.Call("evt_2", noon.Add(-day), "", "orders", "find", `{}`))
	date := noon.Format(time.DateOnly)
	assert.Equal(t, 1, s.get("/events?from="+date+"&to="+date).rows(), "a date is its whole day")
	assert.Equal(t, 1, s.get("/events").click("Yesterday").rows())

	sent := s.get("/events?from=2026-03-01&from_time=06:00&to=&to_time=07:00")
	assert.Equal(t, prefix+"/events?from=2026-03-01T06%3A00%3A00Z", sent.resolve(sent.header.Get("Location")).String())

	backwards := s.get("/events?from=" + date + "&to=2020-01-01")
	require.Equal(t, http.StatusOK, backwards.status)
	assert.Equal(t, []string{"To must be later than From, so it was left out."}, backwards.texts(".field-note"))
}

func TestALiveTailCountsWhatItDoesNotShow(t *testing.T) {
	s := newSite(t, explorer.Options{}, awkward.Call("evt_old", time.Now().Add(-day), "", "orders", "find", `{}`))
	var since string
	for _, div := range s.get("/events?live=1").all("div") {
		since += div.attr("data-tail")
	}
	for i := range 5 {
		s.write(awkward.Call(fmt.Sprint("evt_", i), time.Now(), "", "orders", "find", `{}`))
	}
	poll := httptest.NewRequestWithContext(t.Context(), http.MethodGet, prefix+"/events?live=1&limit=2", http.NoBody)
	reply := httptest.NewRecorder()
	poll.Header.Set(tailHeader, since)
	s.handler.ServeHTTP(reply, poll)
	rows := parse(t, reply.Body)
	assert.Len(t, rows.all("tbody tr"), 2)
	assert.Equal(t, "5", rows.all("span")[0].attr("data-count"))
}

func TestAUserIsFoundByName(t *testing.T) {
	read := awkward.Call("evt_1", time.Now(), "", "orders", "file:///a", `{}`)
	read.EventType, read.IdentifyActorGivenID, read.IdentifyActorName = "mcp:resources/read", "u-1", "Dana Scully"
	s := newSite(t, explorer.Options{}, read)
	assert.Equal(t, []string{"Dana Scully"}, s.get("/users?name="+url.QueryEscape("dana s")).texts("tbody .strong"))
	assert.Equal(t, []string{"No user has that name or ID"}, s.get("/users?name=fox").texts(".empty h2"))
}

func TestAResultShowsItsTextAndItsStructuredContent(t *testing.T) {
	shown := resultHTML([]byte(`{"content":[{"type":"text","text":"One order"}],"structuredContent":{"id":4711}}`), stepPayload)
	assert.Regexp(t, `One order.*structuredContent.*4711`, shown)
	shown = resultHTML([]byte(`{"content":[{"type":"text","text":"first"},{"type":"text","text":"second"}]}`), 1)
	assert.Contains(t, shown, "1 more text")
}

func TestChartsTellVersionsApart(t *testing.T) {
	for name, test := range map[string]struct{ versions, labels []string }{
		"short":              {[]string{"0.1.0", "1.0.0-rc.1", "1.0.0-rc.2"}, []string{"1.0.0-rc.1", "1.0.0-rc.2"}},
		"by their start":     {[]string{"0.1.0", "1.12.3-alpine", "1.12.4-alpine"}, []string{"1.12.3-al…", "1.12.4-al…"}},
		"by their end":       {[]string{"0.1.0", "2.0.0-nightly.20261104", "2.0.0-nightly.20261105"}, []string{"….20261104", "….20261105"}},
		"from the first":     {[]string{"2.0.0-nightly.20261104", "2.0.0-nightly.20261105"}, []string{"….20261105"}},
		"beside a whole":     {[]string{"0.1.0", "2026.11.4", "2026.11.40-beta"}, []string{"2026.11.4", "…1.40-beta"}},
		"only in the middle": {[]string{"0.1.0", "2.0.0-beta.1+linux.amd64", "2.0.0-beta.2+linux.amd64"}, []string{"", ""}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, explorer.Options{})
			for i, version := range test.versions {
				for n := range 5 {
					at := time.Now().Add(time.Duration(i-3)*day + time.Duration(n)*time.Hour)
					call := awkward.Fail(awkward.Call(fmt.Sprint("evt_", i, "_", n), at, "", "orders", "find", `{}`), "The index is locked")
					call.ServerVersion = version
					s.write(call)
				}
			}
			home := s.get("/")
			for _, p := range []page{home, home.click("Open the finding")} {
				chart := p.all(".chart")[0]
				var labels []string
				for _, text := range chart.all("text") {
					if text.attr("class") == "mark" {
						labels = append(labels, text.text())
					}
				}
				assert.Equal(t, test.labels, labels, p.url)
				for _, version := range test.versions[1:] {
					assert.Contains(t, chart.text(), "Release: orders "+version, p.url)
				}
			}
		})
	}
}

func TestAReleaseAndItsOnlyToolHaveOneLatency(t *testing.T) {
	s := newSite(t, explorer.Options{})
	for i := range 20 {
		call := awkward.Call(fmt.Sprint("evt_", i), time.Now().Add(time.Duration(i-30)*time.Minute), "", "orders", "find", `{}`)
		call.ServerVersion, call.Duration = fmt.Sprint("1.", i/10), new(80*time.Millisecond)
		if i%10 < 6 {
			awkward.Fail(call, "The index is locked").Duration = new(5 * time.Millisecond)
		}
		s.write(call)
	}
	p := s.get("/releases")
	rows := p.all("tbody tr")
	require.Len(t, rows, 2)
	assert.Equal(t, rows[1].texts("td"), rows[0].texts("td"))
	assert.Equal(t, rows[1].texts(".minor"), p.texts(".facts dd"), "the first version's card")
	assert.Equal(t, 4, p.follow(rows[0].all("td")[2].all("a")[1]).rows(), "its p50 leads to the successes")
}
