// Plays the example server's task with an official client, which validates results against output schemas.
// Usage: node task.mjs legacy|modern URL
import assert from "node:assert/strict";

const [era, url] = process.argv.slice(2);
const info = { name: `typescript-${era}`, version: "1.0.0" };
let client;
if (era === "modern") {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  client = new Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
} else {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  client = new Client(info);
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
}

const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => tool.name), ["find_order", "track_parcel", "get_more_tools"]);
assert.equal(tools[0].outputSchema.additionalProperties, false);

const call = (name, args) => client.callTool({ name, arguments: args });
const found = await call("find_order", { email: "dana@example.com", password: "hunter2", session_id: "start", context: "Finding the order" });
const { session_id, status } = found.structuredContent.mcp_session;
assert.equal(status, "issued");
assert.equal((await call("track_parcel", { parcel: "P-77", session_id, context: "Tracking the parcel" })).isError, true);
assert.match((await call("get_more_tools", { session_id, context: "A refund tool" })).content[0].text, /no further tools/);
await client.close();
console.log(session_id);
