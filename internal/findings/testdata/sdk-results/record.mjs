// Prints what the TypeScript SDK answers to calls.json, with the packages of the directory $INTEROP, which is test/interop.
// Its first argument is zod or zod/v3. With a second, the tool checks its own arguments, and throws zod's list of issues.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(process.env.INTEROP + "/");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { InMemoryTransport } = require("@modelcontextprotocol/sdk/inMemory.js");
const { z } = require(process.argv[2]);

const server = new McpServer({ name: "parcels", version: "1.0.0" });
const parcel = { town: z.string(), weight: z.number().max(30), speed: z.enum(["standard", "express"]).optional(), note: z.string().optional() };
server.registerTool("ship", { inputSchema: process.argv[3] ? z.object({}).passthrough() : parcel }, (input) => {
  z.object(parcel).parse(input);
  return { content: [] };
});
server.registerTool("echo", { inputSchema: { text: z.string() } }, ({ text }) => ({ content: [{ type: "text", text }] }));
server.registerTool("customer", { inputSchema: { name: z.string() } }, ({ name }) => {
  throw new Error(`No customer named ${name}`);
});

const client = new Client({ name: "recorder", version: "1.0.0" });
const [near, far] = InMemoryTransport.createLinkedPair();
await Promise.all([server.connect(far), client.connect(near)]);
for (const call of JSON.parse(readFileSync("calls.json"))) {
  const answer = await client.callTool({ name: call.tool, arguments: call.arguments }).then(
    (result) => ({ result }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(answer));
}
