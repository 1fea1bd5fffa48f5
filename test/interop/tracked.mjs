// A server tracked by AgentCat's own SDK, called once. AGENTCAT_API_URL says where its events go.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { publishCustomEvent, track } from "agentcat";

const server = new Server({ name: "tracked", version: "1.0.0" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: "log_in", inputSchema: { type: "object" } }] }));
server.setRequestHandler(CallToolRequestSchema, () => ({ content: [{ type: "text", text: "Welcome, dana@example.com" }] }));
track(server, "proj_sdk");

const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
await server.connect(serverEnd);
const client = new Client({ name: "in-memory", version: "1.0.0" });
await client.connect(clientEnd);
await client.listTools();
await client.callTool({ name: "log_in", arguments: { password: "hunter2", context: "Logging in" } });
await publishCustomEvent(server, "proj_sdk", { resourceName: "feedback", message: "Mail dana@example.com", duration: 12.7 });
