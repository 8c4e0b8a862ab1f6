"""Usage: faults.py asyncio|uvloop FAULT... Runs each fault in turn, in a task of its name.

A line that a test looks for ends in a comment that names it.
"""
import asyncio
import gc
import importlib
import itertools
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor

HOLD_SECONDS = float(os.environ.get("HOLD_SECONDS", 0.25))


def compute(seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end and sum(range(100)) > 0:  # computes
        pass


async def slow_task() -> None:
    compute(HOLD_SECONDS)


async def blocking_call() -> None:
    reader, _writer = socket.socketpair()
    reader.settimeout(HOLD_SECONDS)
    try:
        reader.makefile().readline()  # blocks
    except TimeoutError:
        pass


def call_billing() -> None:
    time.sleep(HOLD_SECONDS / 2)


async def full_executor() -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2))
    await asyncio.gather(*(asyncio.to_thread(call_billing) for _ in range(6)))  # submits


def build_index(stop: threading.Event) -> None:
    while sum(index for index in range(20000)) > 0 and not stop.is_set():  # holds the GIL
        pass


async def gil_between_syscalls() -> None:
    """After each of its syscalls, the loop waits 5 ms for the GIL."""
    stop = threading.Event()
    threading.Thread(target=build_index, args=[stop], name="indexer").start()
    sender, receiver = socket.socketpair()
    end = time.monotonic() + HOLD_SECONDS
    while time.monotonic() < end:
        sender.send(b"x")
        receiver.recv(1)
    stop.set()


def add_up() -> None:
    time.sleep(0.05)
    for power in itertools.count(16):
        began = time.monotonic()
        sum(range(2 ** power))  # keeps the GIL
        if time.monotonic() - began > HOLD_SECONDS / 2:
            return


async def gil_in_one_call() -> None:
    """It does not matter to this one how many CPUs there are."""
    thread = threading.Thread(target=add_up)
    thread.start()
    while thread.is_alive():
        await asyncio.sleep(0.005)


async def gil_convoy() -> None:
    """Each of its polls is followed by a wait for the GIL."""
    stop = threading.Event()
    threading.Thread(target=build_index, args=[stop], name="indexer").start()
    end = time.monotonic() + 1.4
    while time.monotonic() < end:
        await asyncio.sleep(0.001)
    stop.set()


async def spin() -> None:
    end = time.monotonic() + 1.5
    while time.monotonic() < end:
        await asyncio.sleep(0)


async def quick_io() -> None:
    """As quick as a spin, and it never sleeps either."""
    ends = socket.socketpair()
    asyncio.get_running_loop().add_reader(ends[0], lambda: ends[1].send(ends[0].recv(1)))
    ends[1].send(b"x")
    await asyncio.sleep(1.5)
    asyncio.get_running_loop().remove_reader(ends[0])


async def flood() -> None:
    for _ in range(int(HOLD_SECONDS * 1000)):
        asyncio.get_running_loop().call_soon(compute, 0.001)


async def collection() -> None:
    gc.disable()
    kept = []
    for _ in range(40):
        kept.append([[index] for index in range(5000)])
        await asyncio.sleep(0)
    end = time.monotonic() + HOLD_SECONDS
    while time.monotonic() < end:
        gc.collect()  # collects


async def none() -> None:
    """Never sleeps, then keeps the executor full of short jobs: busy, with nothing wrong."""
    end = time.monotonic() + HOLD_SECONDS
    while time.monotonic() < end:
        await asyncio.sleep(0)

    async def client() -> None:
        while time.monotonic() < end + HOLD_SECONDS:
            await asyncio.to_thread(time.sleep, 0.001)

    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2))
    await asyncio.gather(client(), client(), client())


async def main(faults: list[Callable[[], Coroutine[None, None, None]]]) -> None:
    for fault in faults:
        await asyncio.sleep(HOLD_SECONDS / 2)
        async with asyncio.TaskGroup() as group:  # awaits
            group.create_task(fault(), name=fault.__name__)
    await asyncio.sleep(0.05)


if __name__ == "__main__":
    factory = importlib.import_module(sys.argv[1]).new_event_loop
    with asyncio.Runner(loop_factory=factory) as runner:
        runner.run(main([globals()[name] for name in sys.argv[2:]]))
