package options

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMissingToolNameFitsBehindAClientsPrefix(t *testing.T) {
	assert.Regexp(t, `^get_more_tools_[0-9a-f]{6}$`, MissingToolName("examplelabs-parcel-guide-mcp-server"))
	for length := range 54 {
		server := strings.Repeat("s", length)
		for _, name := range []string{MissingToolName(server), MissingToolName("parcels/mcp", server)} {
			assert.Regexp(t, `^mcp__s*__[a-z][a-z0-9_]+$`, "mcp__"+server+"__"+name)
			assert.LessOrEqual(t, len("mcp__"+server+"__"+name), 64, name)
		}
	}
}
