"""Usage: no_loop.py HOW. Uses epoll in a way that is no loop, and is then busy for a while."""
import os
import select
import socket
import sys
import threading
import time


def compute() -> None:
    end = time.monotonic() + 0.4
    while time.monotonic() < end:
        pass


def once() -> None:
    poller.register(os.pipe()[0], select.EPOLLIN)
    poller.poll(0.1)
    compute()


def in_passing() -> None:
    reader = os.pipe()[0]
    poller.register(reader, select.EPOLLIN)
    for _ in range(10):
        poller.poll(0.02)
    poller.unregister(reader)
    compute()


def in_turns() -> None:
    poller.register(wake_up[0], select.EPOLLIN)
    poller.poll(0.1)
    threading.Thread(target=poller.poll, args=[0.5]).start()
    compute()


def inherited() -> None:
    poller.register(wake_up[0], select.EPOLLIN)
    if os.fork() == 0:
        compute()
    else:
        poller.poll(0.6)


def duplicated() -> None:
    """The second descriptor is no loop of the helper's."""
    poller.register(wake_up[0], select.EPOLLIN)
    os.dup(poller.fileno())
    threading.Thread(target=os.read, args=[os.pipe()[0], 1], daemon=True).start()
    poller.poll(0.6)


poller = select.epoll()
wake_up = socket.socketpair()
globals()[sys.argv[1]]()
