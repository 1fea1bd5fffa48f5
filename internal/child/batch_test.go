package child

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBatchCommandLine(t *testing.T) {
	const npx = `C:\Program Files\nodejs\npx.CMD`
	assert.True(t, isBatchFile(npx))
	assert.False(t, isBatchFile(`C:\Program Files\nodejs\node.exe`))
	for arg, want := range map[string]string{
		"@example/server@1.2":     `@example/server@1.2`,
		`C:\My Documents`:         `"C:\My Documents"`,
		`C:\My Documents\`:        `"C:\My Documents\\"`,
		"":                        `""`,
		"postgres://h/db?a=1&b=2": `"postgres://h/db?a=1&b=2"`,
		`{"a":"b\" | c"}`:         `"{""a"":""b\\"" | c""}"`,
		"%PATH%":                  `"%%cd:~,%PATH%%cd:~,%"`,
	} {
		line, err := batchCommandLine(npx, []string{"-y", arg})
		require.NoError(t, err)
		assert.Equal(t, `cmd.exe /d /e:on /v:off /s /c ""`+npx+`" -y `+want+`"`, line)
	}
	_, err := batchCommandLine(npx, []string{"a\nb"})
	require.ErrorContains(t, err, "line break")
}
