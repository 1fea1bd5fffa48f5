"""Prints what a Python server answers to calls.json. Its argument is mcp, lowlevel or fastmcp."""

import asyncio
import json
import sys
from typing import Annotated, Literal

import fastmcp
from mcp.server.fastmcp import FastMCP
from mcp.shared.memory import create_connected_server_and_client_session
from pydantic import Field

server = fastmcp.FastMCP("parcels") if sys.argv[1] == "fastmcp" else FastMCP("parcels")


@server.tool()
def ship(town: str, weight: Annotated[float, Field(le=30)], speed: Literal["standard", "express"] = "standard", note: str = "") -> str:
    return "shipped"


@server.tool()
def echo(text: str) -> str:
    return text


@server.tool()
def customer(name: str) -> str:
    raise ValueError(f"No customer named {name}")


async def main() -> None:
    if sys.argv[1] == "lowlevel":
        # The low-level server checks the arguments with jsonschema, before pydantic sees them.
        server._mcp_server.call_tool(validate_input=True)(server.call_tool)
    connection = fastmcp.Client(server) if sys.argv[1] == "fastmcp" else create_connected_server_and_client_session(server._mcp_server)
    async with connection as client:
        send = client.call_tool_mcp if sys.argv[1] == "fastmcp" else client.call_tool
        with open("calls.json", encoding="utf-8") as calls:
            for call in json.load(calls):
                result = await send(call["tool"], call["arguments"])
                print(json.dumps({"result": result.model_dump(mode="json", by_alias=True, exclude_none=True)}))


asyncio.run(main())
