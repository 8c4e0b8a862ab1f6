"""Usage: obedient.py asyncio|uvloop. Runs a loop that does what each line of its input says."""
import asyncio
import importlib
import os
import sys
import time


def say(word: str) -> None:
    print(word, flush=True)


async def obey(order: str) -> None:
    if order == "hang":
        say("hanging")
        time.sleep(60)
    elif order == "work":
        for _ in range(40):
            await asyncio.sleep(0.01)
            sum(range(10000))
    await asyncio.sleep(0.05)
    say("done")


async def main() -> None:
    orders: asyncio.Queue[bytes] = asyncio.Queue()
    asyncio.get_running_loop().add_reader(0, lambda: orders.put_nowait(os.read(0, 100)))
    say("ready")
    while order := await orders.get():
        await obey(order.decode().strip())


if sys.argv[1] == "uvloop":
    importlib.import_module("uvloop").install()
asyncio.run(main())
