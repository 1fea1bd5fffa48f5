package track

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

func TestServerKeepsItsNameInSessionsThatOpenedBeforeUs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, func(o *options.Options) { o.SendServerInfo = false })
		r.as("dana", "older")
		r.Request(t.Context(), r.caller, []byte(callOf("0", "t", ""))).Fail(outcome.HTTPFailure(http.StatusNotFound))
		for i := range 3 {
			r.as("dana", []string{"one", "another"}[i%2])
			r.exchange(callOf(fmt.Sprint(i+1), "t", ""), resultOf(fmt.Sprint(i+1), okResult))
		}
		r.Close()
		require.Len(t, r.emitted(), 4)
		for i, e := range r.emitted() {
			assert.Equal(t, []string{fmt.Sprint(i), "orders", "1"}, []string{e.RequestID, e.ServerName, e.ServerVersion})
		}
		assert.Equal(t, []string{protocol.MethodInitialize}, r.asked)
	})
}

func TestServerThatMayHoldOneSessionGetsNoneOfOurs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, nil)
		for _, session := range []string{"", "ended"} {
			r.as("dana", session)
			r.Request(t.Context(), r.caller, []byte(callOf("0", "t", ""))).Fail(outcome.HTTPFailure(http.StatusBadRequest))
			time.Sleep(time.Minute)
		}
		for _, session := range []string{"786512e2-9e0d-44bd-8f29-789f320fe840", "next"} {
			r.as("dana", session)
			r.show(protocol.MethodToolList, toolsNamed("t"))
			r.show(protocol.MethodToolCall, okResult)
		}
		assert.NotContains(t, r.asked, protocol.MethodInitialize)
		assert.Equal(t, "fallback", r.last().ServerName)
	})
}

func TestRefusedCallGetsTheNameFromItsClientsNextHandshake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, nil)
		r.as("dana", "ended")
		r.Request(t.Context(), r.caller, []byte(callOf("0", "t", ""))).Fail(outcome.HTTPFailure(http.StatusNotFound))
		r.exchange(requestOf("1", protocol.MethodInitialize, ""), resultOf("1", opening))
		synctest.Wait()
		assert.Equal(t, "orders", r.last().ServerName)
		assert.Empty(t, r.asked)
	})
}

func TestOnlyAServerWithoutSessionsIsAskedAtOnce(t *testing.T) {
	for _, session := range []string{"", "JBSWY3DPEHPK3PXPJBSWY3DPEH", "786512e29e0d44bd8f29789f320fe840"} {
		synctest.Test(t, func(t *testing.T) {
			r := newDescribedRig(t, nil)
			r.as("dana", session)
			r.show(protocol.MethodToolCall, okResult)
			assert.Equal(t, session == "", r.last().ServerName == "orders", "the form of %q proves nothing", session)
		})
	}
}

func TestServerThatGivesNoNameIsSeldomAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, func(o *options.Options) { o.SendServerInfo = false })
		delete(r.results, protocol.MethodInitialize)
		for range 360 {
			r.show(protocol.MethodToolCall, okResult)
		}
		assert.Len(t, r.emitted(), 360)
		assert.Equal(t, "fallback", r.last().ServerName)
		assert.Less(t, r.listings(), 14)
	})
}

func TestModernServerIsAskedForItsName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, func(o *options.Options) { o.SendServerInfo = false })
		r.results[protocol.MethodDiscover] = `{"capabilities":{},"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"orders"}}}`
		r.exchange(requestOf("1", protocol.MethodToolCall, modernMeta), `{"id":1,"error":{"code":-32602}}`)
		r.Close()
		assert.Equal(t, []string{"orders", protocol.MethodDiscover}, []string{r.last().ServerName, r.asked[0]})
	})
}

func TestClientIsNamedByItsUserAgent(t *testing.T) {
	for header, want := range map[string]protocol.Implementation{
		"claude-code/2.1.0 (cli)":      {Name: "claude-code", Version: "2.1.0"},
		"node":                         {Name: "node", Version: ""},
		"openai-mcp/1.0.0 httpx/0.27":  {Name: "openai-mcp", Version: "1.0.0"},
		"Visual Studio Code/1.2":       {Name: "Visual Studio Code", Version: "1.2"},
		"Claude-User (a/b; https://c)": {Name: "Claude-User", Version: ""},
		"":                             {},
	} {
		r := newRig(t, nil)
		r.caller.Header.Set("User-Agent", header)
		_, _, e := r.call("t", "", okResult)
		assert.Equal(t, want, protocol.Implementation{Name: e.ClientName, Version: e.ClientVersion}, header)
	}
}

func openingOf(version string) string { return strings.Replace(opening, `"1"`, `"`+version+`"`, 1) }

// newDeployedRig has a server of version 1, to which a client has connected.
func newDeployedRig(t *testing.T, configure func(*options.Options)) *describedRig {
	r := newDescribedRig(t, func(o *options.Options) {
		if o.SendServerInfo = false; configure != nil {
			configure(o)
		}
	})
	r.show(protocol.MethodInitialize, opening)
	return r
}

func (r *describedRig) deploy(version string) {
	r.with(func() { r.results[protocol.MethodInitialize] = openingOf(version) })
}

// crash returns the version under which a failed call is recorded.
func (r *describedRig) crash() string {
	before := len(r.emitted())
	r.Request(r.t.Context(), r.caller, []byte(callOf("1", "t", ""))).Fail(outcome.HTTPFailure(http.StatusInternalServerError))
	time.Sleep(10 * time.Second)
	require.Len(r.t, r.emitted(), before+1)
	assert.Equal(r.t, "orders", r.last().ServerName)
	return r.last().ServerVersion
}

func TestStatelessServerThatIsRedeployedNeverGetsTheOldVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDeployedRig(t, nil)
		assert.Equal(t, "1", r.crash())
		r.deploy("2")
		assert.Equal(t, []string{"", "2", "2"}, []string{r.crash(), r.crash(), r.crash()})
		r.deploy("1")
		assert.Equal(t, []string{"", "1"}, []string{r.crash(), r.crash()}, "a rollback")
		r.with(func() { r.down = true })
		assert.Empty(t, r.crash(), "nobody can say which version that was")
	})
}

func TestCrashesHaveTheirVersionAgainAfterALongOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDeployedRig(t, nil)
		r.with(func() { r.down = true })
		for range 120 {
			r.crash()
		}
		r.with(func() { r.down = false })
		r.show(protocol.MethodToolCall, okResult)
		assert.Equal(t, "1", r.crash())
	})
}

func TestVersionsThatServeSideBySideGetNoCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDeployedRig(t, nil)
		for _, version := range []string{"2", "1", "2"} {
			r.deploy(version)
			r.crash()
		}
		assert.Empty(t, r.crash())
		time.Sleep(rolloutTime)
		assert.Equal(t, "2", r.crash())
	})
}

func TestVersionThatWeMayNotAskForIsNotGuessed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, configure := range []func(*options.Options){func(o *options.Options) { o.Mode = options.ModeObserve }, func(o *options.Options) { o.Name = "orders" }} {
			r := newDeployedRig(t, configure)
			assert.Empty(t, r.crash())
			assert.Empty(t, r.asked)
		}
	})
}

func TestBusyStatelessServerIsAskedOnceASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDeployedRig(t, nil)
		for range 1000 {
			r.exchange(callOf("1", "t", ""), resultOf("1", okResult))
			time.Sleep(10 * time.Millisecond)
		}
		r.Close()
		require.Len(t, r.emitted(), 1000)
		for _, e := range r.emitted() {
			require.Equal(t, "1", e.ServerVersion)
		}
		assert.InDelta(t, 11, r.count(protocol.MethodInitialize), 1)
	})
}

func TestVersionOfASession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, func(o *options.Options) { o.SendServerInfo = false })
		open := func(session, version string) {
			r.as("dana", "")
			x := r.Request(t.Context(), r.caller, []byte(requestOf("1", protocol.MethodInitialize, "")))
			x.Accepted(session)
			x.Reply([]byte(resultOf("1", openingOf(version))))
			r.as("dana", session)
		}
		open("old", "1")
		assert.Equal(t, "1", r.crash())
		r.deploy("2")
		r.as("dana", "opened on another replica")
		assert.Empty(t, r.crash())
		open("new", "2")
		assert.Equal(t, "2", r.crash())
		r.as("dana", "old")
		assert.Empty(t, r.crash(), "it may have outlived its instance")
		assert.Empty(t, r.asked)
	})
}

func TestErrorOfAModernServerGetsItsVersionOfThatTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, func(o *options.Options) { o.SendServerInfo = false })
		named := func(version string) string {
			return `{"capabilities":{},"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"orders","version":"` + version + `"}}}`
		}
		r.exchange(requestOf("1", protocol.MethodToolCall, modernMeta), resultOf("1", named("1")))
		r.results[protocol.MethodDiscover] = named("2")
		for range 2 {
			time.Sleep(time.Minute)
			r.exchange(requestOf("1", protocol.MethodToolCall, modernMeta), `{"id":1,"error":{"code":-32603}}`)
		}
		r.Close()
		got := r.emitted()
		assert.Equal(t, []string{"1", "", "2"}, []string{got[0].ServerVersion, got[1].ServerVersion, got[2].ServerVersion})
	})
}

func TestClientOfAStatelessServerKeepsItsOwnName(t *testing.T) {
	r := newRig(t, nil)
	from := func(address, token string) {
		r.caller = &callers.Caller{Header: http.Header{"User-Agent": {"node"}, "Authorization": {token}}, Address: address, HTTPVersion: "1.1"}
	}
	connect := func(client, version string) {
		r.exchange(requestOf("1", protocol.MethodInitialize, `"clientInfo":{"name":"`+client+`","version":"`+version+`"}`), resultOf("1", opening))
	}
	caller := func() string {
		r.caller.Header.Set("Mcp-Protocol-Version", "2025-06-18")
		_, _, e := r.call("t", "", okResult)
		return e.ClientName + " " + e.ClientVersion
	}
	from("192.0.2.1", "ann")
	connect("claude-code", "2")
	assert.Equal(t, "claude-code 2", caller())
	from("192.0.2.2", "ann")
	assert.Equal(t, "node ", caller())
	from("192.0.2.1", "ben")
	assert.Equal(t, "node ", caller())
	from("192.0.2.1", "ann")
	connect("claude-code", "3")
	assert.Equal(t, "claude-code ", caller(), "the older one may still be running")
	connect("cursor", "2")
	assert.Equal(t, "node ", caller(), "either of the two may be calling")
}

func TestHandshakesThatShowAnOutageAndItsEndAreRecorded(t *testing.T) {
	r := newRig(t, nil)
	r.exchange(requestOf("1", protocol.MethodInitialize, ""), resultOf("1", opening))
	r.Request(t.Context(), r.caller, []byte(requestOf("2", protocol.MethodInitialize, ""))).Fail(outcome.HTTPFailure(http.StatusUnauthorized))
	r.Request(t.Context(), r.caller, []byte(requestOf("3", protocol.MethodInitialize, ""))).Fail(outcome.Unreachable)
	for _, id := range []string{"4", "5"} {
		r.exchange(requestOf(id, protocol.MethodInitialize, ""), resultOf(id, opening))
	}
	var got []string
	for _, e := range r.emitted() {
		got = append(got, strings.Join([]string{e.RequestID, e.EventType, e.ResourceName, e.ErrorType}, " "))
	}
	assert.Equal(t, []string{"3 mcp:initialize host/mcp upstream_unreachable", "4 mcp:initialize host/mcp "}, got)
}
