"""Runs ClickHouse's own HTTP handler, users and grants from the library in npm's chdb, until standard input ends.

Usage: server.py ARGUMENT..., with the arguments of clickhouse-local, which must name a configuration and an HTTP port.
"""

import ctypes
import os
import sys
import threading
from pathlib import Path

# The listener lasts only as long as the query that started it.
QUERY = "SYSTEM START LISTEN HTTP; SELECT sum(sleepEachRow(1)) FROM system.numbers SETTINGS max_block_size = 1"


def exit_with_input() -> None:
    # The library reads standard input too, so it gets an empty one.
    os.read(parent, 1)
    os._exit(0)


parent = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
threading.Thread(target=exit_with_input, daemon=True).start()

library = next(Path(__file__).parent.glob("node_modules/@chdb/lib-*/libchdb.so"), None)
if library is None:
    sys.exit("ClickHouse's library is missing: run make test-clickhouse")
chdb = ctypes.CDLL(str(library))
chdb.chdb_query_cmdline.restype = ctypes.c_void_p
chdb.chdb_result_error.restype = ctypes.c_char_p
arguments = [argument.encode() for argument in ["clickhouse", *sys.argv[1:], "--query=" + QUERY]]
result = chdb.chdb_query_cmdline(len(arguments), (ctypes.c_char_p * len(arguments))(*arguments))
sys.exit(f"ClickHouse ended: {chdb.chdb_result_error(ctypes.c_void_p(result))}")
