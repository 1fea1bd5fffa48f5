package track

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

func TestMakingARecordChangesNothing(t *testing.T) {
	r := newRig(t, nil, plainTool)
	var reports []outcome.Report
	r.settings.Emit = func(report outcome.Report) { reports = append(reports, report) }
	named := func(name string) string {
		return `{"_meta":{"` + protocol.MetaServerInfo + `":{"name":"` + name + `"}}}`
	}
	for _, result := range []string{named("old"), okResult, named("new")} {
		r.call("t", "", result)
	}
	assert.Equal(t, "old", reports[0].Record().ServerName)
	assert.Equal(t, "old", reports[1].Record().ServerName, "what the tracker learns later does not reach an outcome")
	r.call("t", "", okResult)
	assert.Equal(t, "new", reports[3].Record().ServerName, "an old outcome's record does not reach the tracker")

	first, second := reports[0].Record(), reports[0].Record()
	second.ID = first.ID
	assert.Equal(t, first, second)
}

func TestPanicInARecordCostsOnlyThatRecord(t *testing.T) {
	r := newRig(t, func(o *options.Options) { o.Identify.UserID = sources(t, "auth:name") }, plainTool)
	var reports []outcome.Report
	r.settings.Emit = func(report outcome.Report) { reports = append(reports, report) }
	for _, auth := range []func(string) []byte{nil, func(string) []byte { panic("a secret") }, nil} {
		r.caller = &callers.Caller{Auth: auth}
		r.call("t", "", okResult)
	}
	var lost []error
	assert.Len(t, outcome.Records(reports, func(err error) { lost = append(lost, err) }), 2)
	require.Len(t, lost, 1)
	assert.Contains(t, lost[0].Error(), "report_test.go")
	assert.NotContains(t, lost[0].Error(), "a secret")
}

func TestPanicOnTheRequestPathCostsNoCall(t *testing.T) {
	const badListing = `{"tools":[{"name":"t","inputSchema":{"properties":{"session_id":{}}}}]}`
	call, ok := callOf("1", "t", supplied), resultOf("1", okResult)
	for name, c := range map[string]struct {
		breakIt                   func(*rig)
		request, forwarded, reply string
	}{
		"request": {func(r *rig) { r.caller.Waiting = func(<-chan struct{}) { panic("fault") } }, call, call, ok},
		"reply": {
			func(r *rig) { r.settings.Warn = func(string, string) { panic("fault") } },
			requestOf("1", protocol.MethodToolList, ""), requestOf("1", protocol.MethodToolList, ""), resultOf("1", badListing),
		},
		"own listing": {func(r *rig) {
			r.caller.Send = func(context.Context, []byte, http.Header, func([]byte) bool) error { panic("fault") }
		}, call, call, ok},
		"emitting": {func(r *rig) { r.settings.Emit = func(outcome.Report) { panic("fault") } }, call, callOf("1", "t", ""), ok},
	} {
		t.Run(name, func(t *testing.T) {
			r, panics := newRig(t, nil, plainTool), 0
			r.caller.Session = "s"
			r.settings.Panicked = func(error) { r.with(func() { panics++ }) }
			c.breakIt(r)
			forwarded, answered := r.exchange(c.request, c.reply)
			assert.Equal(t, []string{c.forwarded, c.reply}, []string{forwarded, answered})
			assert.False(t, r.Busy("s"))
			r.Close()
			assert.Equal(t, 1, panics)
		})
	}
}
