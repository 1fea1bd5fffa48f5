package findings

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// resultsWith returns each result in which a tool can give this text.
func resultsWith(text string) []string {
	quoted := string(rawjson.Quote(text))
	block := `"content":[{"type":"text","text":` + quoted + `}]`
	results := []string{
		`{` + block + `}`,
		`{` + block + `,"structuredContent":{"result":` + quoted + `}}`,
		`{` + block + `,"structuredContent":{"rows":[]}}`,
		`{"content":[],"structured_content":{"result":` + quoted + `}}`,
	}
	if _, isObject := rawjson.ParseObject([]byte(text)); isObject {
		results = append(results, `{"content":[{"type":"text","text":"See the data"}],"structuredContent":`+text+`}`,
			`{"structuredContent":{"result":`+text+`}}`)
	}
	return results
}

func TestHiddenFailures(t *testing.T) {
	failures := map[string]string{
		`{"error":"no such user"}`:                      "no such user",
		"\n  {\n \"error\": {\"message\": \"denied\"}}": "denied",
		`{"error":{"code":7}}`:                          `{"code":7}`,
		`{"error":{"code":0,"message":"denied"}}`:       "denied",
		`{"error":true}`:                                "error is true",
		`{"status":"ERROR","message":"quota"}`:          "quota",
		`{"success":false}`:                             "success is false",
		`{"ok":false,"error":"not_authed"}`:             "not_authed",
		`{"status":404,"object":"error"}`:               "status 404",
		`{"status":"404","message":"Not Found"}`:        "Not Found",
		`{"data":null,"errors":[{"message":"denied"}]}`: "denied",
	}
	for _, text := range []string{
		"Error: no route", "Failed to connect", "error: bad flag", "Error opening depot: it is locked", "Error fetching parcels",
		"❌ Error: no route", "⚠️ Error: no route", "**Error:** no route", "**Error**: no route", "[ERROR] no route",
		"An error occurred while loading the depot", "Sorry, something went wrong: no route", "Error handling request: timeout",
		"Error 503: try later", "TypeError: x is not a function", "API error: 401", "Unable to connect to the depot",
		"Error: " + strings.Repeat(`é"\`, 500),
	} {
		failures[text] = text
	}
	for _, success := range []string{
		`{"error":null}`, `{"error":""}`, `{"error":false}`, `{"error":{}}`, `{"error":0.02}`, `{"error":"none"}`,
		`{"data":{"id":7},"error":{"code":"ok"}}`, `{"data":{},"error":{"code":"ok","message":"","log_id":"7f"}}`,
		`{"error":{"code":0,"message":"success"}}`, `{"error":{"code":null,"message":null}}`,
		`{"success":true,"error":"one row skipped"}`, `{"status":"failed","id":7}`, `{"url":"/x","status":404,"message":"Not Found"}`,
		`{"file":"a.ts","errors":[{"message":"unused"}]}`, `{"errors":[]}`, `{"rows":[{"error":"x"}]}`, `[{"error":"x"}]`, `{"error":"cut off`,
		"ERROR: first\nINFO: second", "Error handling in depots", "Error handling in depots: a guide\n\nFirst, …", "Error rate: 2%",
		"Errors: 0", "Failed tokens: 0", "No Error: fine", "Standard error: 0.02", "❌ 3 of 9 checks did not pass", "# Error: a history",
		"Could not find any parcels", "Something went wrong in 1929, and the banks closed", "",
	} {
		failures[success] = ""
	}
	for text, want := range failures {
		for _, result := range resultsWith(text) {
			assert.Equal(t, want, ReadResult([]byte(result)).HiddenFailure(), result)
		}
	}
	for result, want := range map[string]string{
		`{"content":[{"type":"text","text":"no"}],"is_error":true}`: "no", `{"isError":true}`: UnknownError,
		`{"content":[{"type":"image"}]}`: "", `"text"`: "", ``: "",
	} {
		assert.Equal(t, want, ReadResult([]byte(result)).HiddenFailure(), result)
	}
}

func TestTheAuthorsPatterns(t *testing.T) {
	ticket, err := CompilePattern(`^Ticket \d+ not found`)
	require.NoError(t, err)
	state, err := CompilePattern(`"state":"refused"`)
	require.NoError(t, err)
	for text, fails := range map[string]bool{
		"Ticket 7 not found": true, "\nTicket 7 not found" + strings.Repeat("\n…", 2000): true, `{"state":"refused"}`: true,
		"Ticket 7 is open": false, "Comment: Ticket 7 not found": false, strings.Repeat("x", patternBytes) + `"state":"refused"`: false,
	} {
		for _, result := range resultsWith(text) {
			assert.Equal(t, fails, ReadResult([]byte(result)).HiddenFailure(ticket, state) != "", result)
			assert.Empty(t, ReadResult([]byte(result)).HiddenFailure())
		}
	}
	for pattern, want := range map[string]string{"(": "missing closing )", "": "every result", "not found|": "every result", "(?!x)": "unsupported"} {
		_, err := CompilePattern(pattern)
		assert.ErrorContains(t, err, want)
	}
}
