package jsonrpc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func TestEdit(t *testing.T) {
	edit := func(m Message) rawjson.Pieces {
		switch m.Method() {
		case "drop":
			return nil
		case "change":
			return m.Splice(m.Params().Replace("a", []byte("2")))
		}
		return rawjson.Pieces{m.Raw}
	}
	const change, changed, drop = `{"method":"change","params":{"a":1}}`, `{"method":"change","params":{"a":2}}`, `{"method":"drop"}`
	full := "[" + strings.Repeat(drop+",", MaxBatch-1) + drop + "]"
	for body, want := range map[string]string{
		" " + change + "\n": " " + changed + "\n", `[ {}, 7 ]`: `[ {}, 7 ]`, `[]`: `[]`, drop: "", full: "",
		"\uFEFF" + change: changed, "\uFEFF{}": "\uFEFF{}", "\uFEFF[" + change + "]": "[" + changed + "]", "\uFEFF" + drop: "",
		"[7, " + drop + ", " + change + "]": "[7," + changed + "]",
	} {
		got, parsed := Edit([]byte(body), edit)
		assert.True(t, parsed, body)
		assert.Equal(t, want, string(got.Bytes()))
	}
	for _, body := range []string{"", "7", change + "x", "[" + change, "[" + change + ",]", "[{}," + full[1:]} {
		got, parsed := Edit([]byte(body), edit)
		assert.False(t, parsed, body)
		assert.Equal(t, body, string(got.Bytes()))
	}
}

func TestIDs(t *testing.T) {
	assert.Equal(t, ID("1").Key(), ID("1.0").Key())
	assert.Equal(t, ID(`"a"`).Key(), ID(`"\u0061"`).Key())
	assert.NotEqual(t, ID("1").Key(), ID(`"1"`).Key())
	assert.NotEqual(t, ID("9007199254740993").Key(), ID("9007199254740992").Key())
	assert.True(t, ID("9007199254740993").RoundsLike(ID("9007199254740992")))
	assert.False(t, ID(`"a"`).RoundsLike(ID(`"b"`)))
	assert.Empty(t, ID("null").Key())
	assert.Equal(t, ID(`"x"`), IDAtEdge([]byte(`{"result":{"a`), []byte(`"},"id":"x"}`)))
	assert.Nil(t, IDAtEdge([]byte(`{"method":"m","params":{"a`), []byte(`"},"id":1}`)))
}

func TestWriting(t *testing.T) {
	assert.Equal(t, `{"jsonrpc":"2.0","id":1,"method":"ping"}`, string(Request(ID("1"), "ping", nil)))
	assert.Equal(t, `{"jsonrpc":"2.0","error":{"code":-32603,"message":"a \"b\""}}`, string(InternalError(`a "b"`)))
	assert.True(t, Parse(Response(ID("1"), []byte("{}"))).IsResponse())
	assert.Equal(t, []string{"MISSING_REQUIRED_CLIENT_CAPABILITY", "UNSUPPORTED_PROTOCOL_VERSION"}, []string{CodeName(-32021), CodeName(-32022)})
	assert.False(t, Parse([]byte(`{"id":1,"error":null}`)).IsResponse())
	assert.False(t, Parse([]byte(`{"method":"m","result":{}}`)).IsResponse())
}
