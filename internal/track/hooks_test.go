package track

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

func workingHooks() Hooks {
	return Hooks{
		Identify: func(_ context.Context, r *HookRequest) (*outcome.UserIdentity, error) {
			user := r.Header.Get("X-User")
			r.Header.Del("X-User")
			clear(r.Params)
			return &outcome.UserIdentity{UserID: user, UserData: json.RawMessage(`{"n":9007199254740993}`)}, nil
		},
		ResolveSessionID: func(_ context.Context, r *HookRequest) (string, error) {
			return rawjson.String(rawjson.Get(r.Params, "arguments", "job")), nil
		},
		EventTags: func(_ context.Context, r *HookRequest) (map[string]string, error) {
			return map[string]string{"env": r.Server + " " + r.Name, "bad\n": "x", event.TagTask: "failed"}, nil
		},
		EventProperties: func(context.Context, *HookRequest) (json.RawMessage, error) { return json.RawMessage(`{"a":1}`), nil },
	}
}

func newHookedRig(t *testing.T, hooks Hooks) *rig {
	r := newRigWith(t, hooks, func(o *options.Options) {
		o.Identify.UserID = sources(t, "value:configured")
		o.EventTags = map[string]options.Sources{"env": sources(t, "value:configured"), "team": sources(t, "value:a")}
		o.EventProperties = map[string]options.Sources{"a": sources(t, "value:configured"), "b": sources(t, "value:2")}
	}, plainTool)
	r.caller.Header.Set("X-User", "dana")
	return r
}

func TestHooksWinOverSources(t *testing.T) {
	r := newHookedRig(t, workingHooks())
	assert.NotContains(t, r.list("", `{"tools":[`+plainTool+`]}`), "session_id")
	r.call("t", `"job":" 7 "`, okResult)
	r.Close()
	e := r.last()
	assert.Equal(t, []string{"dana", `{"n":9007199254740993}`, "7", `{"a":1,"b":"2"}`}, []string{e.IdentifyActorGivenID, string(e.IdentifyData), e.SessionKey, string(e.Properties)})
	assert.Equal(t, map[string]string{"env": "fallback t", "team": "a", event.TagSessionSource: "hook"}, e.Tags)
	assert.Contains(t, string(e.Parameters), `"job"`)
	assert.Empty(t, r.warnings)
}

func TestHookThatFailsCostsOnlyItsValue(t *testing.T) {
	for name, fail := range map[string]func(release <-chan struct{}) error{
		"error": func(<-chan struct{}) error { return errors.New("no") },
		"panic": func(<-chan struct{}) error { panic("no") },
		"exit":  func(<-chan struct{}) error { runtime.Goexit(); return nil },
		"hang":  func(release <-chan struct{}) error { <-release; return nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			release, hooks := make(chan struct{}), workingHooks()
			defer close(release)
			hooks.Identify = func(context.Context, *HookRequest) (*outcome.UserIdentity, error) {
				return &outcome.UserIdentity{UserID: "x"}, fail(release)
			}
			r, began := newHookedRig(t, hooks), time.Now()
			_, result, _ := r.call("t", `"job":"7"`, okResult)
			assert.Equal(t, okResult, result)
			assert.Zero(t, time.Since(began))
			r.Close()
			assert.Equal(t, []string{"configured", "7"}, []string{r.last().IdentifyActorGivenID, r.last().SessionKey}, name)
			assert.Equal(t, []string{"identify"}, r.warnings, name)
		})
	}
}

func TestRunsOfAHookThatHangsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		release := make(chan struct{})
		defer close(release)
		r := newHookedRig(t, Hooks{
			EventTags: func(context.Context, *HookRequest) (map[string]string, error) {
				runs.Add(1)
				<-release
				return map[string]string{}, nil
			},
			EventProperties: func(context.Context, *HookRequest) (json.RawMessage, error) { return json.RawMessage(`{"cut`), nil },
		})
		for range maxHookRuns + 50 {
			r.call("t", "", okResult)
		}
		r.Close()
		assert.Len(t, r.emitted(), maxHookRuns+50)
		assert.EqualValues(t, maxHookRuns, runs.Load())
		assert.JSONEq(t, `{"a":"configured","b":"2"}`, string(r.last().Properties))
	})
}

func TestHooksRunOnceForATaskAndItsOutcome(t *testing.T) {
	var runs atomic.Int32
	r := newHookedRig(t, Hooks{ResolveSessionID: func(context.Context, *HookRequest) (string, error) { runs.Add(1); return "job", nil }})
	r.createTask(false)
	r.see(protocol.MethodTaskResult, okResult)
	r.Close()
	require.Len(t, r.emitted(), 2)
	assert.Equal(t, []string{"job", "job"}, []string{r.emitted()[0].SessionKey, r.emitted()[1].SessionKey})
	assert.EqualValues(t, 1, runs.Load())
}
