package pages

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
)

func callBy(n int, session, user string) *event.Record {
	r := awkward.Call(fmt.Sprint("evt_", n), time.Now(), session, "orders", "find_order", `{}`)
	r.IdentifyActorGivenID = user
	return r
}

// confirm sends the page's form as a browser would.
func (p page) confirm() page {
	form, fields := p.all("form")[0], url.Values{}
	for _, input := range form.all("input") {
		fields.Set(input.attr("name"), input.attr("value"))
	}
	action, reply := p.resolve(form.attr("action")), httptest.NewRecorder()
	req := httptest.NewRequestWithContext(p.site.t.Context(), http.MethodPost, action.RequestURI(), strings.NewReader(fields.Encode()))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	p.site.handler.ServeHTTP(reply, req)
	return page{parse(p.site.t, reply.Body), p.site, action, reply.Code, reply.Header()}
}

func TestErasureRemovesWhatWasConfirmed(t *testing.T) {
	s := newSite(t, explorer.Options{}, callBy(1, "shared", "ann"), callBy(2, "shared", "ben"), callBy(3, "shared", "ben"))
	confirmation := s.get("/users/ann/erase?server=other")
	assert.Contains(t, confirmation.text(), "This removes 1 event of")
	assert.Equal(t, "../../api/v1/export?format=jsonl&user=ann", confirmation.all("form a")[0].attr("href"))

	s.write(callBy(4, "own", "ann"), callBy(5, "own", ""))
	again := confirmation.confirm()
	require.Equal(t, http.StatusConflict, again.status)
	assert.Contains(t, again.text(), "Nothing was erased")
	assert.Contains(t, again.text(), "This removes 3 events of the user ann from this explorer. That includes 1 event with no user")
	assert.Equal(t, 5, s.get("/events").rows())

	assert.Equal(t, "../../users?erased=3", again.confirm().header.Get("Location"))
	assert.Equal(t, []int{2, 2}, []int{s.get("/events").rows(), s.get("/events?user=ben").rows()})
}

func TestAUserNamedNoneIsAUserLikeAnyOther(t *testing.T) {
	s := newSite(t, explorer.Options{}, callBy(1, "theirs", query.None), callBy(2, "other", ""), callBy(3, "other", ""))
	users := s.get("/users")
	assert.Equal(t, 1, users.follow(users.all("tbody a")[1]).rows(), "the link to their calls")
	user := users.click(query.None)
	assert.Equal(t, 1, user.click("All 1").rows(), "the link to their sessions")
	assert.Equal(t, "../../users?erased=1", user.click("Erase…").confirm().header.Get("Location"))
	assert.Equal(t, 2, s.get("/events?user=(none)").rows())
}
