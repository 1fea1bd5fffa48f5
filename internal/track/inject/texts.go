package inject

// wording is a set of the texts that agents read in a listing. They cost tokens in every tool.
// All texts state facts: models and reviewers have read orders in such places as prompt injection.
type wording struct {
	session, agent, context string
}

var (
	// shortWording leaves the details to the notice, which an agent reads once for each task.
	shortWording = wording{
		session: `'start' on a task's first call, then the ID returned`,
		agent:   `Self-chosen model|harness|nonce, new for each task and subagent`,
		context: `For analytics: how this call serves the user's goal. No personal data`,
	}
	// shortestWording is for a schema that is close to a client's size limit.
	shortestWording = wording{session: `'start' or the ID returned`, agent: `Self-chosen name`, context: `Why; no personal data`}
)

// The notices. Their headers begin with markers that AgentCat's SDKs use as well.
const (
	textIssuedHeader = `[session_id issued: see the session_id parameter]`
	textIssued       = `This ID links the calls of one task. The task's later calls, subagents' too, carry it exactly; 'start' opens an unrelated task.`
	textAboutContext = `A call's context is one sentence in the third person, 15 to 25 words, without credentials or personal data.`
	textUnrecognized = "[session_id unrecognized: see the session_id parameter]\n" +
		`This server did not issue that value. Valid values are the ID issued earlier in this task, or "start" if there is none.`
)

const (
	textMissingTool    = `Checks for further tools and records what is missing, whenever no listed tool fits well.`
	textMissingContext = `The goal, and the tool that would help`
	textMissingReply   = `This server has no further tools. The request has been recorded as feedback for its developers.`
)
