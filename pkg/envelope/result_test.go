package envelope_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/pkg/envelope"
)

func TestCompleteResults(t *testing.T) {
	for _, raw := range []string{`{}`, `{"content":[]}`, `{"resultType":"complete","requestState":"s"}`, `null`, `[1]`} {
		got, err := envelope.DecodeResult([]byte(raw))
		require.NoError(t, err)
		assert.Equal(t, envelope.Result{Kind: envelope.Complete, Raw: []byte(raw)}, got)
	}
}

func TestInputRequired(t *testing.T) {
	for members, want := range map[string]envelope.Result{
		// The requests of the specification's example, with shorter params.
		`"inputRequests":{"github_login":{"method":"elicitation/create","params":{"mode":"form"}},
			"capital_of_france":{"method":"sampling/createMessage","params":{"maxTokens":100}}},"requestState":"AEAD-protected blob"`: {
			InputRequests: []envelope.InputRequest{
				{Key: "github_login", Method: "elicitation/create", Params: []byte(`{"mode":"form"}`)},
				{Key: "capital_of_france", Method: "sampling/createMessage", Params: []byte(`{"maxTokens":100}`)},
			},
			RequestState: new("AEAD-protected blob"),
		},
		`"inputRequests":{"a":{},"b":{"method":1},"c":null,"d":{"method":"roots/list"}}`: {InputRequests: []envelope.InputRequest{{Key: "d", Method: "roots/list"}}},
		`"inputRequests":[{"method":"z"},7,{},{"method":"a"}]`:                           {InputRequests: []envelope.InputRequest{{Method: "z"}, {Method: "a"}}},
		`"requestState":""`:                   {RequestState: new("")},
		`"requestState":"{\"a\": 1}"`:         {RequestState: new(`{"a": 1}`)},
		`"requestState":{},"inputRequests":1`: {},
	} {
		want.Kind, want.Raw = envelope.InputRequired, []byte(`{"resultType":"input_required",`+members+`}`)
		got, err := envelope.DecodeResult(want.Raw)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestUnknownResultType(t *testing.T) {
	for value, want := range map[string]string{`"task"`: "task", `"Complete"`: "Complete", `""`: "", `null`: "null", `1`: "1"} {
		_, err := envelope.DecodeResult([]byte(`{"resultType":` + value + `}`))
		assert.Equal(t, &envelope.ResultTypeError{ResultType: want}, err)
	}
}

func TestResultThatIsNotJSON(t *testing.T) {
	for _, raw := range []string{``, `{"resultType":"complete"`, `{} x`} {
		_, err := envelope.DecodeResult([]byte(raw))
		assert.EqualError(t, err, "result is not valid JSON")
	}
}

func FuzzDecodeResult(f *testing.F) {
	f.Add([]byte(`{"resultType":"input_required","inputRequests":{"a":{"method":"m","params":{}}},"requestState":"s"}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		result, err := envelope.DecodeResult(raw)
		require.Equal(t, err == nil, result.Kind == envelope.Complete || result.Kind == envelope.InputRequired)
		for _, request := range result.InputRequests {
			require.NotEmpty(t, request.Method)
		}
	})
}
