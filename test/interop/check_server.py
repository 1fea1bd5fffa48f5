"""The releases of check_server.mjs, on FastMCP. With a port it speaks Streamable HTTP.

Usage: check_server.py RELEASE FILE [PORT]
"""

import sys
from typing import Annotated

from fastmcp import FastMCP
from pydantic import Field

release, refunds, *port = sys.argv[1:]
server = FastMCP("shop", version=release)
read_only = {"readOnlyHint": True}


@server.tool(annotations=read_only)
def get_order(id: int) -> str:
    # The failure is hidden in a result that counts as a success.
    return "Error: the archive is offline" if release != "3" and id > 100 else "Sent"


def first(query: str | None = None) -> str:
    return "One order"


def second(text: str) -> str:
    return "One order"


def third(query: str | None = None, limit: int = 9) -> str:
    return "One order"


server.tool({"1": first, "2": second, "3": third}[release], name="search", annotations=read_only)


@server.tool(annotations=read_only)
def customer(email: Annotated[str, Field(json_schema_extra={"format": "email"})]) -> str:
    return "Dana"


@server.tool()
def refund(id: int) -> str:
    with open(refunds, "a") as file:
        print(id, file=file)
    return "Done"


server.run(show_banner=False, **({"transport": "http", "port": int(port[0]), "log_level": "warning"} if port else {}))
