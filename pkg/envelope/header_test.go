package envelope_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/pkg/envelope"
)

func TestHeaderValues(t *testing.T) {
	for value, field := range map[string]string{
		// The specification's table.
		"us-west1":           "us-west1",
		"Hello, 世界":          "=?base64?SGVsbG8sIOS4lueVjA==?=",
		" padded ":           "=?base64?IHBhZGRlZCA=?=",
		"line1\nline2":       "=?base64?bGluZTEKbGluZTI=?=",
		"=?base64?literal?=": "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=",

		"":                "=?base64??=",
		"a b":             "a b",
		"a\tb":            "=?base64?YQli?=",
		"\x7f":            "=?base64?fw==?=",
		"=?base64?a?b?=":  "=?base64?PT9iYXNlNjQ/YT9iPz0=?=",
		"=?base64?=":      "=?base64?PT9iYXNlNjQ/PQ==?=",
		"=?BASE64?YQ==?=": "=?BASE64?YQ==?=",
		"=?base64?YQ==":   "=?base64?YQ==",
	} {
		assert.Equal(t, field, envelope.EncodeHeaderValue(value))
		decoded, err := envelope.DecodeHeaderValue(field)
		require.NoError(t, err)
		assert.Equal(t, value, decoded)
	}
}

func TestDecodeTakesWhatHTTPAllows(t *testing.T) {
	for want, field := range map[string]string{"": "", "a\tb": "a\tb", "a": " =?base64?YQ==?=\t"} {
		got, err := envelope.DecodeHeaderValue(field)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestDecodeRefuses(t *testing.T) {
	for _, field := range []string{"é", "a\n", "\xff", "=?base64?YQ?=", "=?base64?YR==?=", "=?base64?a?b?=", "=?base64?-_-_?=", "=?base64?YQ\r\n==?="} {
		_, err := envelope.DecodeHeaderValue(field)
		assert.Error(t, err, field)
	}
}

func roundTrip(t *testing.T, value string) {
	t.Helper()
	field := envelope.EncodeHeaderValue(value)
	require.Regexp(t, `^[!-~]([ -~]*[!-~])?$`, field)
	decoded, err := envelope.DecodeHeaderValue(field)
	require.NoError(t, err)
	require.Equal(t, value, decoded)
}

func TestDecodeUndoesEncode(t *testing.T) {
	g := newGenerator()
	for range 2000 {
		roundTrip(t, g.text())
	}
}

func FuzzHeaderValue(f *testing.F) {
	f.Add("=?base64?YQ==?=")
	f.Add(" é\xff")
	f.Fuzz(func(t *testing.T, text string) {
		roundTrip(t, text)
		if decoded, err := envelope.DecodeHeaderValue(text); err == nil {
			require.LessOrEqual(t, len(decoded), len(text))
		}
	})
}
