package eventfile

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func batch(ids ...string) string {
	var records []string
	for _, id := range ids {
		records = append(records, fmt.Sprintf(`{"attributes":[{"key":"agentcat.event.id","value":{"stringValue":%q}}]}`, id))
	}
	return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + strings.Join(records, ",") + `]}]}]}`
}

func single(id string) string {
	return fmt.Sprintf(`{"id":%q,"event_type":"x","parameters":{"s":"é"}}`, id)
}

// read returns the ID of each event, and the line and the reason of each skip.
func read(t *testing.T, r io.Reader) (found []string) {
	for e, err := range Events(r) {
		require.NoError(t, err)
		if e.Skipped != "" {
			found = append(found, fmt.Sprint(e.Line, " ", e.Skipped))
		} else {
			found = append(found, e.Record().ID)
		}
	}
	return found
}

func TestFilesAsPeopleKeepThem(t *testing.T) {
	clean := batch("a", "b") + "\n" + single("c") + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	array := "[" + batch("a", "b") + "," + single("c") + "]"
	for name, file := range map[string]string{
		"clean":             clean,
		"no last newline":   strings.TrimSpace(clean),
		"CRLF, blank lines": "\r\n" + strings.ReplaceAll(clean, "\n", "\r\n \r\n"),
		"joined, with BOMs": "\ufeff" + strings.Replace(clean, "\n", "\n\ufeff", 1),
		"UTF-16":            utf16,
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"an array":          array,
		"an indented array": strings.NewReplacer("{", "{\n  ", ",", ",\n  ", "[", "[\n").Replace(array),
	} {
		assert.Equal(t, []string{"a", "b", "c"}, read(t, strings.NewReader(file)), name)
		assert.Equal(t, []string{"a", "b", "c"}, read(t, iotest.OneByteReader(strings.NewReader(file))), name)
	}
}

func TestEveryCutOfALineCostsOnlyWhatWasCut(t *testing.T) {
	whole := batch("a", "b")
	for n := 1; n < len(whole); n++ {
		want := append([]string{"2 " + string(Broken)}, []string{"a", "b"}[:strings.Count(whole[:n], `"}}]}`)]...)
		file := "\n" + whole[:n] + "\n" + single("c") + "\n" + single("d")
		assert.Equal(t, append(want, "c", "d"), read(t, strings.NewReader(file)), n)
	}
}

func TestEventsBehindDamageOnTheirLineAreCounted(t *testing.T) {
	file := "[" + single("a") + `,{"event_type":NaN},` + single("c") + "]"
	assert.Equal(t, []string{"a", "1 " + string(Broken), "1 " + string(Broken)}, read(t, strings.NewReader(file)))
}

func TestObjectOverTheLimitIsSkippedAlone(t *testing.T) {
	sized := func(n int) string { return `{"a":"` + strings.Repeat("x", n-8) + `"}` }
	var found []Object
	for object, err := range objects(strings.NewReader(strings.Join([]string{sized(100), sized(101), sized(999), "{}"}, "\n")), 100) {
		require.NoError(t, err)
		found = append(found, object)
	}
	assert.Equal(t, []Object{
		{Line: 1, Text: []byte(sized(100))}, {Line: 2, Skipped: TooLong}, {Line: 3, Skipped: TooLong}, {Line: 4, Text: []byte("{}")},
	}, found)
}

func TestErrorOfTheReaderComesLast(t *testing.T) {
	var errs []error
	for _, err := range Events(io.MultiReader(strings.NewReader(single("a")), iotest.ErrReader(io.ErrClosedPipe))) {
		errs = append(errs, err)
	}
	assert.Equal(t, []error{nil, io.ErrClosedPipe}, errs)
}

func TestArrayOnOneLineIsNotHeldWhole(t *testing.T) {
	const events = 4000
	element := `{"id":"a","event_type":"x","user_intent":"` + strings.Repeat("x", 16<<10) + `"},`
	parts := []io.Reader{strings.NewReader("[")}
	for range events {
		parts = append(parts, strings.NewReader(element))
	}
	n := 0
	for e, err := range Events(io.MultiReader(parts...)) {
		require.NoError(t, err)
		require.Empty(t, e.Skipped)
		if n++; n == events {
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			assert.Less(t, memory.HeapAlloc, uint64(16<<20), "of 64 MiB")
		}
	}
	assert.Equal(t, events, n)
}
