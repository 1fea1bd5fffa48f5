package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextThatQuotesAMessageIsReadAsText(t *testing.T) {
	const message = `{"jsonrpc":"2.0","id":1,"method":"login","params":{"password":"hunter2"}}`
	for _, text := range []string{"The client sent " + message, "[INFO] sent\n" + message, "[12:00] " + message, "[]"} {
		exitCode, out, errs := command(t, text, "--show", "-")
		assert.Zero(t, exitCode, errs)
		assert.Contains(t, out, strings.Replace(text, "hunter2", "[redacted:secrets]", 1))
	}
}
