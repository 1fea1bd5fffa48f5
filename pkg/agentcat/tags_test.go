package agentcat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestValidateTag(t *testing.T) {
	for _, tc := range []struct{ key, value, cause string }{
		{"aZ09$_.:- ", "", ""},
		{strings.Repeat("k", 32), strings.Repeat("é", 200), ""},
		{"k", "a\rb", ""},
		{"", "v", "1 to 32"},
		{strings.Repeat("k", 33), "v", "1 to 32"},
		{"a/b", "v", "ASCII letters"},
		{"é", "v", "ASCII letters"},
		{"k", strings.Repeat("v", 201), "at most 200"},
		{"k", "a\nb", "line feed"},
	} {
		if err := agentcat.ValidateTag(tc.key, tc.value); tc.cause == "" {
			assert.NoError(t, err, tc.key)
		} else {
			assert.ErrorContains(t, err, tc.cause, tc.key)
		}
	}
}

func TestValidateTagsKeepsFiftyAndTheReserved(t *testing.T) {
	tags := map[string]string{"agentcat_mrtr": "continuation", "a/b": "takes no room"}
	for i := range 52 {
		tags[fmt.Sprintf("a%02d", i)] = "v"
	}
	kept, dropped := agentcat.ValidateTags(tags)
	assert.Equal(t, []string{"a/b", "a50", "a51"}, dropped)
	assert.Len(t, kept, 51)
	assert.Contains(t, kept, "agentcat_mrtr")
	assert.Len(t, tags, 54)

	kept, _ = agentcat.ValidateTags(map[string]string{"": ""})
	assert.Nil(t, kept)
}
