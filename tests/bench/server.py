"""Usage: server.py asyncio|uvloop. A small JSON service on aiohttp.

It prints its port, then answers each line of stdin with the requests that it has served so far.
"""
import asyncio
import importlib
import os
import socket
import sys
from typing import Any

web: Any = importlib.import_module("aiohttp.web")
products = [{"id": index, "name": f"product {index}", "cents": 199 + 37 * index} for index in range(200)]
served = 0


async def quote(_request: object) -> object:
    global served
    served += 1
    lines = products[served % len(products):][:10]
    return web.json_response({"lines": lines})


def answer() -> None:
    if not os.read(0, 100):
        os._exit(0)
    print(served, flush=True)


async def main() -> None:
    application = web.Application()
    application.router.add_get("/", quote)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener).start()
    print(listener.getsockname()[1], flush=True)
    asyncio.get_running_loop().add_reader(0, answer)
    await asyncio.Event().wait()


with asyncio.Runner(loop_factory=importlib.import_module(sys.argv[1]).new_event_loop) as loop:
    loop.run(main())
