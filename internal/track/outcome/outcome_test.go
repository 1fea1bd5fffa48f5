package outcome

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func TestTokenEstimates(t *testing.T) {
	for arguments, want := range map[string]int32{
		`{}`: 1, `{ "q" : "hello" }`: 4, `{"name":"caf\u00e9"}`: 5, `{"html":"\u003ca>&</a>"}`: 6, `{"t":"你好"}`: 4,
		`{"ids":[1,2,3],"opts":{"deep":true,"n":null}}`: 13,
	} {
		assert.Equal(t, want, *inputTokens([]byte(arguments)), arguments)
	}
	assert.Nil(t, inputTokens([]byte("null")))
	for result, want := range map[string]int32{
		`{"content":[{"type":"text","text":"hello world"}]}`:                     4,
		`{"content":[{"type":"text","text":"abcd"},{"type":"text","text":"e"}]}`: 2,
		`{"content":[{"type":"image","data":"AAAA"}]}`:                           0,
		`{"content":[{"type":"resource","resource":{"text":"resource body"}}]}`:  4,
		`{"content":[],"structuredContent":{"result":"ok"}}`:                     5,
		`{"content":[]}`:  0,
		`{"result":"ok"}`: 5,
		`{"content":[{"type":"text","text":"` + strings.Repeat(`\n`, 4096) + `"}]}`: 1171,
	} {
		object, _ := rawjson.ParseObject([]byte(result))
		assert.Equal(t, want, *outputTokens(object), result)
	}
}

func TestRunningTasksAreBounded(t *testing.T) {
	table := NewTaskTable(nil)
	for i := range 2 * maxTaskBytes / Overhead {
		table.Create(Outcome{Request: Request{CallID: fmt.Sprint(i)}})
	}
	assert.Equal(t, maxTaskBytes, table.bytes)
	assert.False(t, table.IsRunning("0"))
}
