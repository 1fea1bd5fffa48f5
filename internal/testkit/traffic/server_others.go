package traffic

import (
	"fmt"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
)

// These are how long ago shipping 1.9.0 and 1.9.1 came out.
const shippingReleased, shippingPatched = 9*day + 5*time.Hour, 3*day + 17*time.Hour

// shippingServer leaks a key in its errors, reports a failure as a success, and keeps agents asking for a label.
// Version 1.9.0 is a good release: it makes track_parcel faster, and fixes get_rates. Version 1.9.1 undoes that fix.
func shippingServer(age time.Duration) *server {
	version, trackLatency := "1.8.2", 640.0
	switch {
	case age < shippingPatched:
		version, trackLatency = "1.9.1", 260
	case age < shippingReleased:
		version, trackLatency = "1.9.0", 260
	}
	return &server{name: "shipping", version: version, sdk: pythonSDK, tools: []tool{
		{"track_parcel", "Asks the carrier where a parcel is.", []parameter{{name: "parcel", description: "The carrier's tracking number"}}, trackLatency, trackParcel},
		{"get_rates", "Compares carriers' prices for a parcel.", []parameter{
			{name: "country", description: "The destination, as an ISO 3166 code"}, {name: "grams", description: "The parcel's weight", keywords: `"type":"integer"`},
		}, 180, func(r request) reply {
			if version != "1.9.0" && r.chance(80) {
				return fail("KeyError: 'express'")
			}
			return ok(`{"rates":[{"service":"standard","days":%d,"price":4.9},{"service":"express","days":1,"price":%d.5}]}`, 2+r.IntN(4), 11+r.IntN(9))
		}},
		{"create_label", "Books a shipment for an order.", []parameter{
			{name: "order_id", description: "The order's number"},
			{name: "postal_code", description: "The destination's postal code"},
			{name: "service", description: "How fast it travels", keywords: `"type":"string","enum":["standard","express"]`},
		}, 420, func(r request) reply {
			if code := r.String("postal_code"); strings.Contains(code, " ") {
				return ok(`{"success":false,"error":"The carrier rejected the postal code '%s'"}`, code)
			}
			return ok(`{"success":true,"shipment":"S-%06d"}`, r.IntN(1e6))
		}},
		{"get_label", "Returns a shipment's label.", []parameter{{name: "shipment", description: "The shipment's ID"}}, 45, func(r request) reply {
			if r.chance(45) {
				return ok(`{"shipment":%q,"label_url":null}`, r.String("shipment"))
			}
			return ok(`{"shipment":%[1]q,"label_url":"https://labels.example/%[1]s.pdf"}`, r.String("shipment"))
		}},
	}}
}

func trackParcel(r request) reply {
	if r.chance(7) {
		failure := fail("Timed out after 3000 ms: GET https://carrier.example/parcels/%s?api_key=%s", r.String("parcel"), orders.CarrierKey)
		failure.latency = 3*time.Second + r.around(8)
		return failure
	}
	return ok(`{"parcel":%q,"state":%q,"depot":%q,"days_in_transit":%d}`, r.String("parcel"),
		favourite(r.dice, "in transit", "out for delivery", "held at customs", "no scan for 5 days"), pick(r.dice, "Leipzig", "Lyon", "Leeds", "Malmö"), 1+r.IntN(9))
}

// helpdeskServer returns every ticket whole when it is given no limit.
func helpdeskServer() *server {
	ticket := parameter{name: "ticket", description: "The ticket's number", keywords: `"type":"integer"`}
	return &server{name: "helpdesk", version: "0.12.4", sdk: typeScriptSDK, tools: []tool{
		{"get_ticket", "Returns a ticket with its messages.", []parameter{ticket}, 48, func(r request) reply {
			return ok(`{"ticket":%s,"state":"open","from":%q,"channel":%q,"messages":%d}`, r.Get("ticket"), customerEmail(r.dice), favourite(r.dice, "email", "chat", "phone"), 1+r.IntN(3))
		}},
		{"list_tickets", "Lists the tickets in a queue.", []parameter{
			{name: "queue", description: "The queue's name"}, {name: "limit", description: "The most tickets to return", keywords: `"type":"integer"`, optional: true},
		}, 210, listTickets},
		{"reply_to_ticket", "Sends the customer a message.", []parameter{ticket, {name: "message", description: "The text, in Markdown"}}, 130, func(r request) reply {
			return ok("Sent. Ticket %s is waiting for the customer.", r.Get("ticket"))
		}},
		{"search_articles", "Searches the help centre.", []parameter{{name: "query", description: "Words to look for"}}, 70, func(r request) reply {
			return ok("## %s\n\n%s", r.String("query"), pick(r.dice, articles...))
		}},
		{"set_temporary_password", "Lets a customer who is locked out sign in once.", []parameter{
			{name: "email", description: "The account's address"}, {name: "password", description: "The temporary password"},
		}, 160, func(r request) reply {
			return ok(`{"email":%q,"reset_token":"%x","expires_in":3600}`, r.String("email"), r.Uint64())
		}},
		{"merge_tickets", "Moves the messages of one ticket into another, and closes the first.", []parameter{
			ticket, {name: "into", description: "The ticket that stays", keywords: `"type":"integer"`},
		}, 90, func(request) reply { return ok("Merged.") }},
	}}
}

func listTickets(r request) reply {
	if r.Has("limit") {
		return ok(`{"tickets":%s}`, array(10, func(int) string {
			return fmt.Sprintf(`{"ticket":%d,"subject":%q}`, ticketNumber(r.dice), pick(r.dice, subjects...))
		}))
	}
	all := ok(`{"tickets":%s}`, array(88+r.IntN(14), func(int) string {
		return fmt.Sprintf(`{"ticket":%d,"subject":%q,"queue":%q,"suggested_answers":[%q,%q]}`,
			ticketNumber(r.dice), pick(r.dice, subjects...), r.String("queue"), pick(r.dice, articles...), pick(r.dice, articles...))
	}))
	all.latency = r.around(780)
	return all
}

// billingServer asks before it refunds, and exports in a task.
func billingServer() *server {
	return &server{name: "billing", version: "3.0.2", sdk: stdioWrapper, tools: []tool{
		{"get_invoice", "Returns an invoice and its payments.", []parameter{{name: "invoice", description: "The invoice's number"}}, 55, func(r request) reply {
			return ok(`{"invoice":%q,"total":%s,"paid":true,"card":%q}`, r.String("invoice"), price(r.dice), pick(r.dice, testCards...))
		}},
		{"refund_order", "Pays an order back, once the user has confirmed.", []parameter{
			{name: "order_id", description: "The order's number"}, {name: "reason", description: "Why, for the books"},
		}, 510, func(r request) reply {
			if !r.confirmed {
				return reply{question: fmt.Sprintf("Refund order %s in full?", r.String("order_id")), latency: r.around(30)}
			}
			return ok(`{"refund":"RF-%05d","amount":%s,"arrives_in_days":3}`, r.IntN(1e5), price(r.dice))
		}},
		{"export_statement", "Builds a spreadsheet of a trade customer's invoices. It takes a while.", []parameter{
			{name: "customer_id", description: "The customer's ID"}, {name: "months", description: "How far back", keywords: `"type":"integer"`},
		}, 40, func(r request) reply {
			outcome := ok(`{"url":"https://files.example/statements/%s.xlsx"}`, r.String("customer_id"))
			if string(r.Get("months")) == "24" {
				outcome = fail("The statement has %d rows, and a sheet holds 10000", 10001+r.IntN(9000))
			}
			outcome.latency = r.around(14000)
			return reply{task: &outcome}
		}},
	}}
}
