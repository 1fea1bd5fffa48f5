package traffic

import (
	"fmt"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// ordersReleased is how long ago orders 2.4.0 came out.
const ordersReleased = 4*day + 3*time.Hour

// ordersServer has the worst fault. Version 2.4.0 wants a timestamp in search_orders, and its description still
// suggests a date. It also makes some calls of get_customer slow, and it fixes check_stock.
func ordersServer(released bool) *server {
	version := "2.3.1"
	search := []parameter{
		{name: "customer_id", description: "The customer's ID, such as C-20417"},
		{name: "since", description: "Only orders placed on or after this day", keywords: `"type":"string","format":"date"`, optional: true},
	}
	if released {
		version = "2.4.0"
		search[1].keywords = `"type":"string","format":"date-time"`
		search = append(search, parameter{name: "status", description: "Only orders in this state", keywords: `"type":"string","enum":["paid","shipped","delivered"]`, optional: true})
	}
	return &server{name: "orders", version: version, sdk: typeScriptSDK, tools: []tool{
		{"search_orders", "Lists a customer's orders, newest first.", search, 85, func(r request) reply { return searchOrders(r, released) }},
		{"get_order", "Returns one order, with its items, payment and parcel.", []parameter{{name: "order_id", description: "The order's number, such as A-104233"}}, 32, getOrder},
		{"get_customer", "Finds a customer by email address.", []parameter{{name: "email", description: "The address of the customer's account"}}, 38, func(r request) reply {
			customer := getCustomer(r)
			if released && r.chance(25) {
				customer.latency = r.around(1400)
			}
			return customer
		}},
		{"check_stock", "Says how many of a product each warehouse has.", []parameter{{name: "sku", description: "The product's SKU"}}, 24, func(r request) reply {
			if !released && strings.ContainsAny(r.String("sku"), "04") {
				return fail("TypeError: Cannot read properties of undefined (reading 'available')")
			}
			return ok(`{"sku":%q,"warehouses":[{"code":"LEJ","available":%d},{"code":"RNO","available":%d}],"error":null}`, r.String("sku"), r.IntN(140), r.IntN(60))
		}},
		{
			"sync_legacy_inventory", "Copies stock levels from the old warehouse system into the catalogue. Run it after a stocktake, or when the two disagree. " +
				"A full run locks the catalogue for several minutes, so prefer a list of SKUs. Rows that the old system marks as discontinued are skipped, " +
				"and rows without a warehouse code go to the default warehouse. Quantities that are reserved for open orders are subtracted first.",
			[]parameter{
				{name: "warehouse", description: "The warehouse whose stock is copied", keywords: `"type":"string","enum":["LEJ","RNO","SYD","OSA"]`},
				{name: "skus", description: "The products to copy. Leave it out to copy the whole catalogue", keywords: `"type":"array","items":{"type":"string"}`, optional: true},
				{name: "on_conflict", description: "Which side wins when both changed since the last run", keywords: `"type":"string","enum":["legacy","catalogue","lower","fail"]`},
				{name: "batch_size", description: "How many rows are written in one transaction", keywords: `"type":"integer","minimum":1,"maximum":5000`, optional: true},
				{name: "dry_run", description: "Report what would change, and change nothing", keywords: `"type":"boolean"`, optional: true},
			},
			900, func(request) reply { return ok(`{"copied":0}`) },
		},
	}}
}

func searchOrders(r request, wantsTimestamp bool) reply {
	if since := r.String("since"); wantsTimestamp && since != "" && !strings.Contains(since, "T") {
		failure := fail("Invalid value %q for since: expected a timestamp with a time zone", since)
		failure.latency = r.around(6)
		failure.thrown = []agentcat.StackFrame{
			{Function: "parseTimestamp", Filename: "src/dates.ts", Lineno: 18, Colno: 11, InApp: true},
			{Function: "searchOrders", Filename: "src/tools/search-orders.ts", Lineno: 42, Colno: 23, InApp: true},
			{Function: "McpServer.executeToolHandler", Filename: "node_modules/@modelcontextprotocol/sdk/dist/esm/server/mcp.js", Lineno: 287, Colno: 42},
		}
		return failure
	}
	first := orderID(r.dice)
	return ok(`{"latest":%q,"orders":%s}`, first, array(1+r.IntN(4), func(i int) string {
		id := first
		if i > 0 {
			id = orderID(r.dice)
		}
		return fmt.Sprintf(`{"id":%q,"status":%q,"total":%s,"currency":"EUR"}`, id, pick(r.dice, "paid", "shipped", "delivered"), price(r.dice))
	}))
}

func getOrder(r request) reply {
	id := r.String("order_id")
	if !strings.HasPrefix(id, "A-") {
		failure := fail("Order %q not found", id)
		failure.thrown = []agentcat.StackFrame{{Function: "getOrder", Filename: "src/tools/get-order.ts", Lineno: 27, Colno: 13, InApp: true}}
		return failure
	}
	items := array(1+r.IntN(3), func(int) string {
		p := pick(r.dice, products...)
		return fmt.Sprintf(`{"sku":%q,"name":%q,"quantity":%d,"price":%s}`, p.sku, p.name, 1+r.IntN(2), price(r.dice))
	})
	return ok(`{"id":%q,"status":"shipped","items":%s,"payment":{"method":"card","card":%q},"parcel":"PX%08d","invoice":"INV-%05d"}`,
		id, items, pick(r.dice, testCards...), r.IntN(1e8), r.IntN(1e5))
}

func getCustomer(r request) reply {
	return ok(`{"id":"C-%05d","email":%q,"tier":%q,"orders":%d,"newsletter":%t}`,
		10000+r.IntN(9e4), r.String("email"), favourite(r.dice, "standard", "plus", "trade"), 1+r.IntN(14), r.chance(40))
}

func orderID(d dice) string { return fmt.Sprintf("A-%06d", 100000+d.IntN(9e4)) }

func price(d dice) string { return fmt.Sprintf("%d.%s", 12+d.IntN(240), pick(d, "5", "9", "95")) }
