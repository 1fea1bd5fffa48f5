package inject

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextsGiveNoOrders(t *testing.T) {
	orders := regexp.MustCompile(`(?i)\b(you|your|must|should|always|never|please|important|instructions?|do not|don't)\b|(^|[.\n] ?)(use|call|pass|send|include|ignore|repeat)\b`)
	texts := []string{
		textIssuedHeader, textIssued, textAboutContext, textUnrecognized,
		textMissingTool, textMissingContext, textMissingReply,
	}
	for _, w := range []wording{shortWording, shortestWording} {
		texts = append(texts, w.session, w.agent, w.context)
	}
	for _, text := range texts {
		assert.NotRegexp(t, orders, text)
	}
}

func TestCostInContext(t *testing.T) {
	in := New(Options{Arguments: ours})
	growth := func(members string) int {
		d := read(in, members)
		return len(d.Injected()) - len(d.Raw)
	}
	const input = `"inputSchema":{"type":"object","properties":{"a":{}}}`
	const toolsOfAServer = 7.5
	assert.LessOrEqual(t, float64(growth(input))+float64(len(in.MissingTool(MissingToolName))+1)/toolsOfAServer, 320.0)
	assert.LessOrEqual(t, growth(`"inputSchema":{}`), 320)
	assert.LessOrEqual(t, growth(input+`,"outputSchema":{"additionalProperties":false}`)-growth(input), 200)
}
