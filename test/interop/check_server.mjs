// Three releases of a shop: 1 has a bug, 2 breaks its callers, and 3 mends the bug. Each refund is noted in a file.
// Usage: check_server.mjs RELEASE FILE
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const [release, refunds] = process.argv.slice(2);
const server = new McpServer({ name: "shop", version: release });
const text = (text) => ({ content: [{ type: "text", text }] });
const annotations = { readOnlyHint: true };

server.registerTool("get_order", { inputSchema: { id: z.number().int() }, annotations }, ({ id }) => {
  if (release !== "3" && id > 100) throw new Error("The archive is offline");
  return text("Sent");
});
const query = z.string().optional();
const search = { 1: { query }, 2: { text: z.string() }, 3: { query, limit: z.number().default(9) } };
server.registerTool("search", { inputSchema: search[release], annotations }, () => text("One order"));
server.registerTool("customer", { inputSchema: { email: z.email() }, annotations }, () => text("Dana"));
server.registerTool("refund", { inputSchema: { id: z.number().int() } }, ({ id }) => {
  appendFileSync(refunds, `${id}\n`);
  return text("Done");
});
await server.connect(new StdioServerTransport());
