"""Usage: stuck.py asyncio|uvloop read|deep|gil|asleep. Gets stuck for good, with tasks and jobs waiting.

It prints its own stack, as JSON, as it does. A line that a test looks for ends in a comment that names it.
"""
import asyncio
import ctypes
import importlib
import json
import os
import sys
import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor


def say_stack() -> int:
    frames = []
    frame = sys._getframe().f_back
    while frame:
        frames.append([frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    print("stuck", json.dumps(frames), flush=True)
    return 0


class Größe:
    def 読む(self, _: int = 0) -> bytes:
        return os.read(say_stack(), 1)


def descend(depth: int) -> bytes:
    return descend(depth - 1) if depth else Größe().読む()


def keep_gil() -> None:
    ctypes.PyDLL(None).read(say_stack(), ctypes.create_string_buffer(1), 1)  # keeps the GIL


async def get_stuck(way: str) -> None:
    await asyncio.sleep(0.05)
    if way == "gil":
        threading.Timer(0.02, keep_gil).start()
        while True:
            await asyncio.sleep(0.001)
    if way == "asleep":
        print("asleep", flush=True)
        threading.Event().wait(600)
    # An extension calls back into Python here.
    native = ctypes.PyDLL(os.environ["EXTENSION"])
    native.call_back(ctypes.PYFUNCTYPE(None)(lambda: descend(0 if way == "read" else 600)))


async def handle(way: str) -> None:
    await asyncio.wait_for(asyncio.create_task(get_stuck(way), name="stuck"), 600)  # awaits the task


async def rows(queue: asyncio.Queue[int]) -> AsyncIterator[int]:
    yield await queue.get()  # awaits a row


async def consume() -> None:
    async for _ in rows(asyncio.Queue()):
        pass


def _worker() -> None:
    """The executor's own function has this name too."""
    threading.Event().wait()


def call_billing() -> None:
    _worker()


async def main(way: str) -> None:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(2))
    await asyncio.create_task(asyncio.sleep(0), name="done")
    waiting = [asyncio.create_task(consume(), name=f"consumer-{index}") for index in range(5)]
    jobs = [loop.run_in_executor(None, call_billing) for _ in range(5)]
    loop.call_later(600, print)
    loop.call_later(700, print).cancel()
    await asyncio.gather(handle(way), *waiting, *jobs)  # awaits all


with asyncio.Runner(loop_factory=importlib.import_module(sys.argv[1]).new_event_loop) as runner:
    runner.run(main(sys.argv[2]))
