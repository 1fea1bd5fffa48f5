package track

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/describe"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/pause"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

const opening = `{"protocolVersion":"2025-06-18","serverInfo":{"name":"orders","title":"Orders","version":"1"},"instructions":"Hello",` +
	`"capabilities":{"tools":{},"resources":{},"prompts":{}}}`

// describedRig has a server that answers our own requests from results, by method and cursor.
type describedRig struct {
	*rig
	results map[string]string
}

func newDescribedRig(t *testing.T, configure func(*options.Options)) *describedRig {
	r := &describedRig{rig: newRig(t, func(o *options.Options) {
		if o.SendServerInfo, o.ProjectID = true, "proj_1"; configure != nil {
			configure(o)
		}
	})}
	r.results = map[string]string{
		protocol.MethodInitialize: opening,
		protocol.MethodToolList:   `{"tools":[` + plainTool + `]}`,
		"resources/list":          `{"resources":[{"uri":"a://1"}],"nextCursor":"2"}`, "resources/list2": `{"resources":[{"uri":"a://2"}]}`,
		"prompts/list": `{"prompts":[{"name":"p"}]}`,
	}
	r.identity.accepted, r.identity.refused = pause.Pause{}, pause.Pause{}
	r.as("dana", "")
	return r
}

func (r *describedRig) as(credential, session string) {
	r.caller = &callers.Caller{Header: http.Header{"Authorization": {credential}}, Session: session, Send: r.answer, SendAlone: r.answer}
}

func (r *describedRig) answer(ctx context.Context, request []byte, _ http.Header, reply func([]byte) bool) error {
	key := parse(string(request)).Method() + parse(string(request)).Params().String("cursor")
	var result string
	var down bool
	r.with(func() { r.asked, result, down = append(r.asked, key), r.results[key], r.down })
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return ctx.Err()
	}
	switch {
	case down:
		return errors.New("down")
	case result == "":
		reply([]byte(`{"id":1,"error":{"code":-32601}}`))
	default:
		reply([]byte(resultOf("1", result)))
	}
	return nil
}

// show plays a client's request, which must not wait, and lets what follows it finish.
func (r *describedRig) show(method, result string) {
	began := time.Now()
	r.exchange(requestOf("1", method, `"name":"t"`), resultOf("1", result))
	assert.Zero(r.t, time.Since(began))
	time.Sleep(10 * time.Second)
}

// count returns how many of our own requests had that method.
func (r *describedRig) count(method string) int {
	return len(slices.DeleteFunc(slices.Clone(r.asked), func(asked string) bool { return asked != method }))
}

func toolsNamed(names ...string) string {
	return `{"tools":[{"name":"` + strings.Join(names, `"},{"name":"`) + `"}]}`
}

func (r *describedRig) descriptions() []*event.Record {
	return slices.DeleteFunc(r.emitted(), func(e *event.Record) bool { return e.EventType != event.TypeServerInfo })
}

// described returns the server's own tools of each description.
func (r *describedRig) described() (lists []string) {
	for _, e := range r.descriptions() {
		var names []string
		for _, entry := range rawjson.Objects(e.OwnTools) {
			names = append(names, entry.Object("tool").String("name"))
		}
		lists = append(lists, strings.Join(names, " "))
	}
	return lists
}

func TestDescriptionIsSentWhenWholeWhenChangedAndHourly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, nil)
		r.show(protocol.MethodInitialize, opening)
		r.show(protocol.MethodToolList, `{"tools":[ {"name":"a"} ],"nextCursor":"2"}`)
		r.list(`"cursor":"2"`, toolsNamed("b"))
		time.Sleep(10 * time.Second)
		require.Equal(t, []string{"a b"}, r.described())
		assert.Equal(t, []string{"resources/list", "resources/list2", "resources/templates/list", "prompts/list"}, r.asked)
		e := r.last()
		info := parse(string(e.ServerInfo))
		assert.JSONEq(t, `{"project_id":"proj_1","server_name":"orders","server_version":"1","server_title":"Orders","instructions":"Hello"}`, string(info.Without("features")))
		assert.JSONEq(t, `{"resources":[{"uri":"a://1"},{"uri":"a://2"}],"prompts":[{"name":"p"}]}`, string(info.Object.Object("features").Without("tools")))
		assert.Equal(t, string(rawjson.Get([]byte(r.list("", toolsNamed("a", "b"))), "tools")), string(rawjson.Get(e.ServerInfo, "features", "tools")))
		assert.JSONEq(t, `[{"bytes":12,"tool":{"name":"a"}},{"bytes":12,"tool":{"name":"b"}}]`, string(e.OwnTools))

		r.show(protocol.MethodToolList, toolsNamed("b", "a"))
		assert.Len(t, r.described(), 1, "another order is no change")
		r.show(protocol.MethodToolList, toolsNamed("a"))
		assert.Equal(t, []string{"a b", "a"}, r.described())

		r.with(func() {
			r.results["prompts/list"], r.results[protocol.MethodToolList] = `{"prompts":[{"name":"q"}]}`, toolsNamed("a")
		})
		r.Reply(r.caller, []byte(`{"method":"notifications/prompts/list_changed"}`))
		time.Sleep(10 * time.Second)
		assert.JSONEq(t, `[{"name":"q"}]`, string(rawjson.Get(r.last().ServerInfo, "features", "prompts")))

		lists := func() (n int) {
			r.with(func() { n = len(r.asked) - r.count(protocol.MethodInitialize) })
			return n
		}
		asked := lists()
		for range 15 * 60 {
			r.show(protocol.MethodToolCall, okResult)
		}
		assert.Equal(t, []string{"a b", "a", "a", "a", "a"}, r.described(), "after two and a half hours")
		assert.Equal(t, asked+2*5, lists())
	})
}

func TestListingsThatDifferByCredentialAreNoChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, nil)
		for i := range 400 {
			user := []string{"dana", "admin", "dana", fmt.Sprint("guest", i)}[i%4]
			r.as(user, fmt.Sprint(i))
			r.with(func() { r.results[protocol.MethodToolList] = toolsNamed("read") })
			if user == "admin" {
				r.show(protocol.MethodToolList, toolsNamed("read", "drop"))
			} else {
				r.show(protocol.MethodToolList, toolsNamed("read"))
			}
			r.show("resources/list", `{"resources":[{"uri":"home://`+user+`"}]}`)
			if i == 100 {
				assert.Equal(t, "read", r.described()[0])
				assert.LessOrEqual(t, len(r.described()), 2)
			}
		}
		assert.Equal(t, []string{"read drop", "read drop"}, r.described()[len(r.described())-2:])
		assert.LessOrEqual(t, len(r.described()), 4)
		assert.Len(t, rawjson.Objects(rawjson.Get(r.last().ServerInfo, "features", "resources")), 1)
	})
}

func TestListThatChangesAllTheTimeDoesNotFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, nil)
		for i := range 300 {
			r.show(protocol.MethodToolList, toolsNamed(fmt.Sprint(i)))
		}
		assert.InDelta(t, 1+describe.MaxChanges+5, len(r.described()), 1, "in 50 minutes")
	})
}

func TestNewVersionIsDescribedOnceWhileADeploymentRolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, nil)
		for i := range 10 {
			r.show(protocol.MethodInitialize, strings.Replace(opening, `"1"`, []string{`"1"`, `"2"`}[i%2], 1))
			r.show(protocol.MethodToolList, toolsNamed("a"))
		}
		require.Len(t, r.descriptions(), 2)
		assert.Equal(t, "2", r.last().ServerVersion)
		assert.NotNil(t, rawjson.Get(r.last().ServerInfo, "features", "prompts"))
	})
}

func TestObserveDescribesWhatClientsAskFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, func(o *options.Options) { o.Mode = options.ModeObserve })
		r.show(protocol.MethodToolList, toolsNamed("a"))
		assert.Empty(t, r.described(), "the server has no name yet")
		r.exchange(requestOf("1", protocol.MethodInitialize, ""), resultOf("1", opening))
		r.list("", toolsNamed("a"))
		r.show("prompts/list", `{"prompts":[{"name":"p"}]}`)
		require.Len(t, r.descriptions(), 1)
		assert.JSONEq(t, `{"tools":[{"name":"a"}],"prompts":[{"name":"p"}]}`, string(rawjson.Get(r.last().ServerInfo, "features")))
		r.show(protocol.MethodToolCall, okResult)
		assert.Empty(t, r.asked)
	})
}

func TestListsThatFailAreAskedForAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, nil)
		r.down = true
		r.show(protocol.MethodInitialize, opening)
		r.show(protocol.MethodToolList, toolsNamed("t"))
		require.Equal(t, []string{"tools"}, featuresOf(r.last()))
		r.with(func() { r.down = false })
		for range 60 {
			r.show(protocol.MethodToolCall, okResult)
		}
		assert.Equal(t, []string{"prompts", "resources", "tools"}, featuresOf(r.descriptions()[1]))
	})
}

func featuresOf(e *event.Record) []string {
	names := map[string]bool{}
	for _, m := range parse(string(e.ServerInfo)).Object.Object("features").Members {
		names[string(m.Name)] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func TestListAboveTheLimitIsNotDescribed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDescribedRig(t, func(o *options.Options) { o.Mode, o.Name = options.ModeObserve, "orders" })
		r.show(protocol.MethodToolList, toolsNamed(strings.Repeat("x", describe.MaxListSize)))
		assert.Empty(t, r.described())
		assert.Equal(t, []string{protocol.MethodToolList}, r.warnings)
	})
}
