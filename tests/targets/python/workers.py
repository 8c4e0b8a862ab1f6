"""Usage: workers.py asyncio|uvloop. Forks two workers, as gunicorn does, and one of them stalls.

A third child is forked from within a loop, as a ProcessPoolExecutor's are, and only computes.
"""
import asyncio
import importlib
import os
import sys
import time


async def serve(seconds: float) -> None:
    await asyncio.sleep(0.2)
    time.sleep(seconds)  # blocks


async def compute_in_child() -> None:
    if os.fork() == 0:
        end = time.monotonic() + 0.5
        while time.monotonic() < end:
            pass
        os._exit(0)
    await asyncio.sleep(0.6)


if sys.argv[1] == "uvloop":
    importlib.import_module("uvloop").install()
for seconds in (0, 0.3):
    if os.fork() == 0:
        asyncio.run(serve(0))
        asyncio.run(serve(seconds))
        os._exit(0)
asyncio.run(compute_in_child())
for _ in range(3):
    os.wait()
