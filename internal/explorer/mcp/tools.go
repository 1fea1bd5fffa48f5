package mcp

import (
	"context"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/explorer"
)

// tool is one question that an agent can ask.
type tool struct {
	name, title, description string
	// arguments have their schemas in arguments.go. Those in required must be given.
	arguments, required []string
	// sorts are the values of the argument sort, the default first.
	sorts []string
	// limit is the default size of a page, and width the bytes of each payload that a reply shows.
	limit, width int
	notFound     string
	answer       func(context.Context, *explorer.Queries, request) (reply, error)
}

var tools = []tool{
	{
		name: "get_overview", title: "Overview",
		description: "Calls, errors, latency, sessions and users, with the names of the servers and clients. With from, also the period before.",
		arguments:   strings.Fields("server from to"), answer: getOverview,
	},
	{
		name: "list_findings", title: "What to fix",
		description: "What to fix, worst first: servers that do not start, failing tools, errors reported as success, regressions, loops, large results, " +
			"and missing or unused tools. Each has its evidence, and the change of arguments that made a failed call work. Start here. " +
			"With id, one finding and its history: is it fixed?",
		arguments: strings.Fields("server tool status id from to limit cursor"),
		notFound:  "No finding has this ID. Its calls may be past the retention.",
		limit:     10, width: 200, answer: listFindings,
	},
	{
		name: "list_tools", title: "Tools",
		description: "The tools of the recorded servers, with calls, failures, latency and token costs.",
		arguments:   strings.Fields("server version client unused from to sort limit cursor"), limit: 30, answer: listTools,
		sorts: strings.Fields("calls errors failure_rate p95_ms mean_output_tokens definition_bytes"),
	},
	{
		name: "get_tool", title: "One tool",
		description: "One tool: its definition and what changed in it, its figures in each release, its errors, why agents call it, and the tools around it.",
		arguments:   strings.Fields("server tool from to"), required: []string{"tool"}, width: 4000, answer: getTool,
		notFound: "No such tool was called or listed. list_tools has the names.",
	},
	{
		name: "list_sessions", title: "Sessions",
		description: "Agents' tasks that have a matching call.",
		arguments:   strings.Fields("server tool outcome client user filter from to sort limit cursor"), limit: 15, answer: listSessions,
		sorts: strings.Fields("started_at errors calls"),
	},
	{
		name: "get_session", title: "One session",
		description: "What an agent did in one task, step by step: intents, arguments and the start of each result, with retries and repeats marked.",
		arguments:   strings.Fields("id at limit cursor"), required: []string{"id"}, limit: 20, width: 300, answer: getSession,
		notFound: "No session has this ID. It may be past the retention.",
	},
	{
		name: "search_events", title: "Search calls",
		description: "Calls and other events, newest first, with their intents, arguments, errors and the start of each result.",
		arguments:   strings.Fields("q filter server tool outcome version client user session from to limit cursor"),
		limit:       10, width: 300, answer: searchEvents,
	},
	{
		name: "get_event", title: "One call",
		description: "One call whole: arguments, result, and error with its stack trace. To read a payload that was cut, give part and offset.",
		arguments:   strings.Fields("id part offset"), required: []string{"id"}, width: 3500, answer: getEvent,
		notFound: "No event has this ID. It may be past the retention.",
	},
}
