package child

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"
)

// This file is for Windows, but has no build constraint, so that its test runs everywhere.

func isBatchFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".cmd" || extension == ".bat"
}

var (
	plainArgument = regexp.MustCompile(`^[A-Za-z0-9#$*+./:?@\\_-]+$`)
	// backslashesAtQuote are those that a program would read as an escape.
	backslashesAtQuote = regexp.MustCompile(`(\\+)("|$)`)
	// A doubled quote leaves cmd.exe within the quotes, also when the script passes its arguments on with %*.
	// Nothing escapes a percent sign there, but an empty part of %cd% after it keeps it from starting a variable.
	batchEscapes = strings.NewReplacer(`"`, `""`, `%`, `%%cd:~,%`)
)

// batchCommandLine returns the command line on which cmd.exe runs a script, such as npx.cmd, with exactly these arguments.
// Left to itself, Windows gives cmd.exe a line from which it takes the first and the last quote, which breaks a path with a space.
func batchCommandLine(script string, args []string) (string, error) {
	words := []string{`"` + batchEscapes.Replace(strings.ReplaceAll(script, "/", `\`)) + `"`}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("cmd.exe cannot pass a line break in an argument")
		}
		if !plainArgument.MatchString(arg) {
			arg = `"` + batchEscapes.Replace(backslashesAtQuote.ReplaceAllString(arg, "$1$1$2")) + `"`
		}
		words = append(words, arg)
	}
	// With /s, cmd.exe takes only the outer pair of quotes.
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}
