package loopguard

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func marked(mark string) http.Header {
	h := http.Header{}
	h.Set(Header, mark)
	return h
}

func TestOnlyOurOwnDestinationsLoop(t *testing.T) {
	theirs, release := Register("http://this-collector:4330")
	release()
	ours, release := Register("http://next-collector:4330/token")
	defer release()

	assert.Regexp(t, `^[0-9a-f]{32}$`, ours, "the mark shows no token")
	assert.True(t, Looped(marked(ours)))
	assert.False(t, Looped(marked(theirs)), "a collector in front of this one")
	assert.False(t, Looped(http.Header{}), "an SDK")
}

func TestDestinationLastsUntilEveryExporterReleasesIt(t *testing.T) {
	mark, releaseFirst := Register("http://shared:4330")
	_, releaseSecond := Register("http://shared:4330")
	releaseFirst()
	releaseFirst()
	assert.True(t, Looped(marked(mark)))
	releaseSecond()
	assert.False(t, Looped(marked(mark)))
}
