// Package traffic plays two weeks in the life of an invented web shop, whose support agents use four MCP servers.
//
// The jobs that agents do are written once, and are played in two ways. [History] runs them against a simulated clock,
// and returns the events that SDKs would have posted. [Start] posts those to a collector, and then has real MCP clients
// do the same jobs against real MCP servers, through its gateway.
//
// The servers have faults on purpose, one for each kind of finding: see [Faults].
package traffic

// Fault is something wrong with a server, as the explorer's findings name it.
type Fault struct {
	Kind   string `json:"kind"`
	Server string `json:"server"`
	Tool   string `json:"tool"`
}

// Faults are what the explorer must find open in the traffic. The tool of the first hurts the most sessions.
var Faults = []Fault{
	{"regression", "orders", "search_orders"},
	{"regression", "orders", "get_customer"},
	{"missing_tool", "orders", "get_orders"},
	{"unused_tool", "orders", "sync_legacy_inventory"},
	{"failing_tool", "shipping", "track_parcel"},
	Regressed,
	{"hidden_failure", "shipping", "create_label"},
	{"loop", "shipping", "get_label"},
	{"large_result", "helpdesk", "list_tickets"},
	{"failing_tool", "billing", "export_statement"},
}

// A release has mended Fixed. One mended Regressed too, and the next brought it back.
var (
	Fixed     = Fault{"failing_tool", "orders", "check_stock"}
	Regressed = Fault{"regression", "shipping", "get_rates"}
)
