package eventlog

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestAppendingToAPayloadCopiesIt(t *testing.T) {
	buffer := []byte(`{"a":1}{"b":2}`)
	r := Read(first(ToLogs(record(agentcat.Event{ID: "evt_x", Response: buffer[:7]}))))
	assert.Equal(t, `{"a":1} `, string(append(r.Response, ' ')))
	assert.Equal(t, `{"a":1}{"b":2}`, string(buffer))
}
