// Asks the explorer's MCP server what to fix, with an official client, and prints the argument at fault.
// Usage: node explorer.mjs legacy|modern URL
import assert from "node:assert/strict";

const [era, url] = process.argv.slice(2);
const modern = era === "modern";
const { Client } = await import(modern ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = await import(modern ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/streamableHttp.js");
const client = new Client({ name: "coding-agent", version: "1.0.0" }, modern ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {});
client.onerror = (error) => assert.fail(error);
await client.connect(new StreamableHTTPClientTransport(new URL(url)));

const { tools } = await client.listTools();
const unasked = new Set(tools.map((tool) => tool.name));
assert.ok(tools.every((tool) => tool.annotations.readOnlyHint));

async function ask(name, args) {
  const { content, isError } = await client.callTool({ name, arguments: args });
  assert.ok(!isError, content[0].text);
  const { notice, result } = JSON.parse(content[0].text);
  assert.match(notice, /data from third parties/);
  unasked.delete(name);
  return result;
}

assert.ok((await ask("get_overview", { from: "7d" })).calls > 1000);
const finding = (await ask("list_findings", {})).find((f) => f.kind === "regression");
assert.equal((await ask("list_tools", { sort: "errors" }))[0].tool, finding.tool);
const [failure] = await ask("search_events", { filter: finding.filter, limit: 1 });
assert.deepEqual((await ask("get_event", { id: failure.id })).arguments, failure.arguments);
const [session] = await ask("list_sessions", { filter: finding.filter });
assert.ok((await ask("get_session", { id: session.id })).steps.some((step) => step.outcome === "error"));
const tool = await ask("get_tool", { tool: finding.tool });
assert.deepEqual([...unasked], []);
assert.equal((await client.callTool({ name: "get_event", arguments: { id: "none" } })).isError, true);

client.onerror = undefined;
await client.close();
console.log(finding.tool, tool.definition_changes[0].changes[0].path);
