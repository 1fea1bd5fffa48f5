package agentcat_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// The expected values are those of AgentCat's SDKs.
func TestDeriveID(t *testing.T) {
	for _, tc := range [][3]string{
		{"customer-abc", "proj_1", "ses_2cOHEO0LYGADMzRvWTXXVbbgxgm"},
		{"customer-abc", "", "ses_2cZY3tvyI25O2AmL2CGVo2B1IIj"},
		{" x ", "p", "ses_2c3yR5mYKQdLaXsJNgZH6erbfQK"},
		{"x", "p", "ses_2bw285VY9apdgUgTPXKFnT6P4G0"},
		{"mcp-session-abc-123", "proj_test123", "ses_2bnWqnQqYsZ7lqMDFWpkqB9Ebay"},
		{"mcp-session-abc-123", "", "ses_2awGVYhEGzrfGtJmPAo5Jc28EV7"},
		{"some-other-session", "proj_test123", "ses_2bcgkVQlG56y9St4NcfT7DarkO4"},
		{"user-session-12345", "proj_abc123xyz", "ses_2aTphr3eCURA3wWq3LqL1JIsNm2"},
		{"task-123", "proj_abc", "ses_2bCg3fv09poapZdDQUDJsT2UCvG"},
		{"task-123", "", "ses_2byhyhQcncJjB3r3pH4Km9uAD3w"},
		{"héllo 😀 世界", "proj_1", "ses_2aVrCYPm4S2BdB34VtFYlRrNXdM"},
		{"a:b", "c", "ses_2btXwgICEW5eVF5eCBvN6V88rTt"},
		{"a", "b:c", "ses_2btXwgICEW5eVF5eCBvN6V88rTt"},
	} {
		assert.Equal(t, tc[2], agentcat.DeriveID(agentcat.PrefixSession, tc[0], tc[1]), tc[0])
	}
}

func TestNewID(t *testing.T) {
	for prefix, text := range map[agentcat.IDPrefix]string{agentcat.PrefixSession: "ses", agentcat.PrefixEvent: "evt", agentcat.PrefixAgent: "agt"} {
		id := agentcat.NewID(prefix)
		assert.Regexp(t, "^"+text+"_[0-9A-Za-z]{27}$", id)
		assert.True(t, agentcat.ValidID(prefix, id))
		assert.NotEqual(t, id, agentcat.NewID(prefix))
	}
}

func TestValidID(t *testing.T) {
	z := strings.Repeat("z", 25)
	assert.True(t, agentcat.ValidID(agentcat.PrefixSession, "ses_zz"+z), "the shape counts, though this is too large for a KSUID")
	for _, id := range []string{"", "start", "evt_zz" + z, "ses_z" + z, "ses_zzz" + z, "ses_é" + z, "ses_z" + z + "\n", " ses_zz" + z} {
		assert.False(t, agentcat.ValidID(agentcat.PrefixSession, id), id)
	}
}
