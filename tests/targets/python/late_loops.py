"""Loads for long, and stalls as soon as its loop runs. Then it stalls in a loop of another make."""
import asyncio
import select
import socket
import time


async def start_up() -> None:
    time.sleep(0.2)  # blocks


time.sleep(2.2)
asyncio.run(start_up())
poller = select.epoll()
wake_up = socket.socketpair()
poller.register(wake_up[0], select.EPOLLIN)
poller.poll(0.7)
time.sleep(0.2)
poller.poll(0.05)
