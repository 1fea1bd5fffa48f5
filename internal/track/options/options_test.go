package options

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOptionsForWhatAgentsSee(t *testing.T) {
	older := Options{Mode: ModeInject, HeaderValidation: ValidationObserve}
	require.NoError(t, older.Validate(), "a program that knows none of these options")
	for want, change := range map[string]func(*Options){
		`session_notice: "end"`:     func(o *Options) { o.SessionNotice = "end" },
		`schema_size_limits: 0`:     func(o *Options) { o.SchemaSizeLimits = []int{4096, 0} },
		`missing_tool::name: "a.b"`: func(o *Options) { o.MissingTool.Name = "a.b" },
		`missing_tool::name: "aaaa`: func(o *Options) { o.MissingTool.Name = strings.Repeat("a", 65) },
	} {
		opts := Default()
		change(&opts)
		assert.ErrorContains(t, opts.Validate(), want)
	}
}

func TestMissingToolNames(t *testing.T) {
	assert.Equal(t, "get_more_tools_order-service", MissingToolName("order-service"))
	assert.Equal(t, "get_more_tools_a_b_c8687a", MissingToolName("a b"))
	long := strings.Repeat("x", 100)
	servers := []string{"", "_", "/", "a b", "a.b", "a_b", "a-b", "A_b", "/a/b", "注文", "在庫", long, long + "y", "\xff"}
	names := map[string]bool{}
	for _, server := range servers {
		name := MissingToolName(server)
		assert.Regexp(t, `^[A-Za-z0-9_-]{1,35}$`, name)
		names[name] = true
	}
	assert.Len(t, names, len(servers))
}
