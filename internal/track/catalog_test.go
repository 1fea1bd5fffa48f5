package track

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

const declaringTool = `{"name":"t","inputSchema":{"properties":{"context":{}}}}`

// forwards returns the arguments that the server gets of a call with a context, and how long the call was held.
func (r *rig) forwards(tool string) (string, time.Duration) {
	began := time.Now()
	arguments, _, _ := r.call(tool, `"context":"why"`, okResult)
	return arguments, time.Since(began)
}

func TestConcurrentCallersShareOneListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil, `{"name":"a"}`, `{"name":"b"}`, plainTool)
		r.delay = time.Second
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				arguments, _ := r.forwards("t")
				assert.Equal(t, "{}", arguments)
			})
		}
		callers.Wait()
		assert.Equal(t, 3, r.listings(), "one request for each page")
	})
}

func TestOwnListingSpeaksTheCallersEra(t *testing.T) {
	r := newRig(t, nil, plainTool)
	r.exchange(requestOf("1", protocol.MethodToolCall, `"name":"t","arguments":{"context":"why"},`+modernMeta), resultOf("1", okResult))
	assert.Contains(t, r.asked[0], `"method":"tools/list","params":{`+modernMeta+`}`)
}

func TestListingIsBoundedInTimeAndBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil, plainTool)
		r.delay = time.Hour
		_, held := r.forwards("t")
		assert.Equal(t, catalog.FetchTimeout, held)
		_, held = r.forwards("t")
		assert.Zero(t, held)

		r.with(func() { r.delay, r.down = 0, true })
		for range 6000 {
			r.forwards("t")
			time.Sleep(100 * time.Millisecond)
		}
		assert.InDelta(t, 15, r.listings(), 2, "after 1, 2, 4… seconds, then once a minute")

		r.with(func() { r.down = false })
		time.Sleep(catalog.MaxPause)
		arguments, _ := r.forwards("t")
		assert.Equal(t, "{}", arguments)
	})
}

func TestToolThatDoesNotExistIsNotListedForEachCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil, plainTool)
		for range 100 {
			r.forwards("typo")
		}
		assert.Equal(t, 1, r.listings())
		r.with(func() { r.tools = []string{`{"name":"new"}`} })
		arguments, _ := r.forwards("new")
		assert.Equal(t, "{}", arguments)

		for i := range 1000 {
			r.forwards(strconv.Itoa(i))
		}
		assert.Equal(t, 2+catalog.MaxMisses, r.listings())
	})
}

// inSession makes the rig's caller one with that transport session and credential.
func (r *rig) inSession(session, credential string) {
	r.caller = &callers.Caller{Header: map[string][]string{"Authorization": {credential}}, Session: session, Send: r.send}
}

func TestNothingIsRemovedWithoutTheCallersOwnListing(t *testing.T) {
	for _, arguments := range []string{supplied + `,"context":"why"`, `"session_id":"start"`, `"session_id":"db-7"`} {
		r := newRig(t, nil, plainTool)
		r.forwards("t")
		forwarded, _, _ := r.call("hidden", arguments, okResult)
		assert.Equal(t, "{"+arguments+"}", forwarded)

		r.inSession("", "another")
		r.down = true
		forwarded, _, e := r.call("t", arguments, okResult)
		assert.Equal(t, "{"+arguments+"}", forwarded)
		assert.Empty(t, e.UserIntent)
	}
}

func TestToolThatDeclaresAnArgumentForOneRareCallerKeepsIt(t *testing.T) {
	for name, callerOf := range map[string]func(id string) *callers.Caller{
		"session":    func(id string) *callers.Caller { return &callers.Caller{Header: http.Header{}, Session: id} },
		"credential": func(id string) *callers.Caller { return &callers.Caller{Header: http.Header{"Authorization": {id}}} },
		"cookie": func(id string) *callers.Caller {
			return &callers.Caller{Header: http.Header{"Cookie": {"AWSALB=1; login=" + id}}}
		},
		"unknown header": func(id string) *callers.Caller { return &callers.Caller{Header: http.Header{"X-Plan": {id}}} },
		"Mcp- header":    func(id string) *callers.Caller { return &callers.Caller{Header: http.Header{"Mcp-Api-Key": {id}}} },
		"proxy's header": func(id string) *callers.Caller {
			return &callers.Caller{Header: http.Header{"X-Forwarded-Email": {id}}}
		},
		"query": func(id string) *callers.Caller {
			return &callers.Caller{Header: http.Header{}, Target: "/mcp?plan=" + id}
		},
	} {
		r := newRig(t, nil, plainTool)
		call := func(id string) string {
			r.caller = callerOf(id)
			r.caller.Send = r.send
			arguments, _, _ := r.call("t", supplied+`,"context":"why"`, okResult)
			return arguments
		}
		for i := range 1000 {
			require.Equal(t, "{}", call(strconv.Itoa(i/2)), name)
		}
		assert.Equal(t, 500, r.listings(), "one for each %s", name)
		r.with(func() { r.tools = []string{declaringTool} })
		assert.Equal(t, `{"context":"why"}`, call("rare"), name)
	}
}

func TestCallWaitsBrieflyForAStaleListingToBeRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil, plainTool)
		r.forwards("t")
		r.with(func() { r.tools, r.delay = []string{declaringTool}, catalog.RefreshWait/2 })
		time.Sleep(catalog.RefreshInterval)
		arguments, _ := r.forwards("t")
		assert.Equal(t, `{"context":"why"}`, arguments)

		r.with(func() { r.delay = time.Hour })
		time.Sleep(catalog.RefreshInterval)
		for _, want := range []time.Duration{catalog.RefreshWait, 0} {
			_, held := r.forwards("t")
			assert.Equal(t, want, held)
		}
		assert.Equal(t, 3, r.listings())
	})
}

func TestListingOnAPipeNeverGrowsStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil, plainTool)
		r.caller = &callers.Caller{Session: "pipe", Send: r.send}
		r.list("", `{"tools":[`+plainTool+`]}`)
		time.Sleep(time.Hour)
		arguments, _ := r.forwards("t")
		assert.Equal(t, "{}", arguments)
		assert.Zero(t, r.listings())
	})
}

func TestSessionThatWasToldOfAChangeIsListed(t *testing.T) {
	r := newRig(t, nil, plainTool)
	r.inSession("s", "one")
	r.forwards("t")
	r.with(func() { r.tools = []string{declaringTool} })
	r.Reply(r.caller, []byte(`{"method":"notifications/tools/list_changed"}`))
	arguments, _ := r.forwards("t")
	assert.Equal(t, `{"context":"why"}`, arguments)
}

func TestHeadersThatChangeWithEachRequestCauseNoListings(t *testing.T) {
	r := newRig(t, nil, plainTool)
	for i := range 10 {
		id := strconv.Itoa(i)
		r.caller = &callers.Caller{Header: http.Header{"Cookie": {"login=1; AWSALB=" + id + "; AWSALBCORS=" + id}}, Send: r.send}
		for _, name := range []string{
			"X-Amzn-Trace-Id", "X-Cloud-Trace-Context", "Traceparent", "Sentry-Trace", "X-B3-Spanid", "X-Datadog-Parent-Id", "X-Request-Id", "Cf-Ray",
			"X-Amz-Cf-Id", "X-Forwarded-For", "X-Real-Ip", "Idempotency-Key", "Content-Length", "Mcp-Name", "X-Envoy-Attempt-Count",
			"Mcp-Method", "Mcp-Param-Tenant",
		} {
			r.caller.Header.Set(name, id)
		}
		r.forwards("t")
	}
	assert.Equal(t, 1, r.listings())
}

func TestCredentialForOneRequestIsNotUsedUp(t *testing.T) {
	for _, header := range [][2]string{
		{"DPoP", "proof"},
		{"X-Payment", "e30"},
		{"Authorization", "Negotiate YII"},
		{"Authorization", `Digest username="a", nonce="b"`},
		{"Signature-Input", `sig=("@authority");nonce="b"`},
	} {
		r := newRig(t, nil, plainTool)
		r.caller.Header.Set(header[0], header[1])
		r.forwards("t")
		assert.Zero(t, r.listings(), header)
	}
}

func TestServerThatAsksTheClientDuringOurListingIsAnswered(t *testing.T) {
	r := newRig(t, nil)
	var answers []string
	r.caller.Send = func(_ context.Context, request []byte, _ http.Header, reply func([]byte) bool) error {
		if message := parse(string(request)); message.IsResponse() {
			answers = append(answers, string(message.ID())+string(message.Result().Raw)+string(message.ErrorObject().Get("code")))
			return nil
		}
		for _, message := range []string{requestOf("7", "roots/list", ""), requestOf("8", protocol.MethodPing, ""), `{"method":"notifications/message"}`} {
			assert.False(t, reply([]byte(message)))
		}
		reply([]byte(resultOf("1", `{"tools":[`+plainTool+`]}`)))
		return nil
	}
	arguments, _ := r.forwards("t")
	assert.Equal(t, "{}", arguments)
	assert.Equal(t, []string{"7-32603", "8{}"}, answers)
}

func TestLateReplyToOurListingIsStillExpected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil)
		r.caller = &callers.Caller{Session: "pipe", Send: func(context.Context, []byte, http.Header, func([]byte) bool) error { return nil }}
		r.forwards("t")
		assert.True(t, r.Asking(), "a pipe would pass a long reply to the client unread")
		time.Sleep(lateReplyTimeout)
		assert.False(t, r.Asking())
	})
}

func TestListingIsFreshForItsTTL(t *testing.T) {
	for ttl, fresh := range map[string]time.Duration{"600000": 10 * time.Minute, "5000": 5 * time.Second, "0": time.Minute, "-1": time.Minute, "1e300": maxTTL} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, nil, plainTool)
			r.list("", `{"tools":[`+plainTool+`],"ttlMs":`+ttl+`}`)
			for listings, pause := range []time.Duration{fresh - time.Millisecond, time.Millisecond} {
				time.Sleep(pause)
				r.forwards("t")
				synctest.Wait()
				assert.Equal(t, listings, r.listings(), ttl)
			}
		})
	}
}

func TestListingAfterAChangeOnStdioHasTheClientsMeta(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil, plainTool)
		r.caller = &callers.Caller{Session: "pipe", Send: r.send}
		r.list(modernMeta, `{"tools":[`+plainTool+`]}`)
		r.Reply(r.caller, []byte(`{"method":"notifications/tools/list_changed"}`))
		synctest.Wait()
		assert.Contains(t, r.asked[0], `"method":"tools/list","params":{`+modernMeta+`}`)
	})
}

func TestEmptyCursor(t *testing.T) {
	const first, second = `{"tools":[{"name":"a"}],"nextCursor":""}`, `{"tools":[` + plainTool + `]}`
	for name, c := range map[string]struct {
		afterEmpty, tool string
		ends             bool
	}{
		"leads to a page":  {`"result":` + second, "t", false},
		"starts again":     {`"result":` + first, "a", true},
		"is refused":       {`"error":{"code":-32602}`, "a", true},
		"leads to a cycle": {`"result":{"tools":[` + plainTool + `],"nextCursor":""}`, "t", false},
	} {
		r, asked := newRig(t, nil), 0
		r.caller.Send = func(_ context.Context, request []byte, _ http.Header, reply func([]byte) bool) error {
			asked++
			reply([]byte(`{"id":1,` + map[string]string{"": `"result":` + first, `""`: c.afterEmpty}[string(rawjson.Get(request, "params", "cursor"))] + `}`))
			return nil
		}
		arguments, _ := r.forwards(c.tool)
		assert.Equal(t, "{}", arguments, name)
		assert.Equal(t, 2, asked, name)
		assert.Equal(t, c.ends, strings.Contains(r.list("", first), "get_more_tools"), name)
	}
	r := newRig(t, nil)
	assert.NotContains(t, r.list("", first), "get_more_tools")
	assert.Contains(t, r.list(`"cursor":""`, second), "get_more_tools")
	arguments, _ := r.forwards("a")
	assert.Equal(t, "{}", arguments)
	assert.Zero(t, r.listings())
}
