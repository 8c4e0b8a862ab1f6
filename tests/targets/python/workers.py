"""Forks two workers, as gunicorn does. Each runs one loop after another, and the second one's last stalls.

A third child is forked from within a loop, as a ProcessPoolExecutor's are, and only computes.
"""
import asyncio
import os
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


for seconds in (0, 0.3):
    if os.fork() == 0:
        asyncio.run(serve(0))
        with open(os.devnull):
            asyncio.run(serve(seconds))
        os._exit(0)
asyncio.run(compute_in_child())
for _ in range(3):
    os.wait()
