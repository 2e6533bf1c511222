"""A program for test_clock.py. It waits in every way that it knows, and notes what its clocks say."""

import asyncio
import contextlib
import ctypes
import datetime
import json
import multiprocessing
import os
import queue
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from pathlib import Path

# Far longer than a test may really take.
SECONDS = 1000
libc = ctypes.CDLL(None)


def timespec(*seconds):
    return b"".join(struct.pack("ll", each, 0) for each in seconds)


def receive(limit):
    near, far = socket.socketpair()
    with near, far:
        limit(near)
        near.recv(1)


def until_alarmed(arm):
    signal.signal(signal.SIGALRM, lambda *_: None)
    arm()
    signal.pause()


def read_a_timer():
    timer = libc.timerfd_create(time.CLOCK_MONOTONIC, 0)
    libc.timerfd_settime(timer, 0, timespec(0, SECONDS), None)
    os.read(timer, 8)


def due():
    return struct.pack("ll", *divmod(time.time_ns() + SECONDS * 10**9, 10**9))


def wait_for_a_read_lock_to_go():
    lock = ctypes.create_string_buffer(64)
    libc.pthread_rwlock_rdlock(lock)
    libc.pthread_rwlock_timedwrlock(lock, due())


def join_a_thread_in_c():
    thread = ctypes.c_ulong()
    libc.pthread_create(ctypes.byref(thread), None, libc.pause, None)
    libc.pthread_timedjoin_np(thread, None, due())


def wait_on_a_condition():
    condition, mutex = ctypes.create_string_buffer(64), ctypes.create_string_buffer(64)
    libc.pthread_mutex_lock(mutex)
    end = due()
    while libc.pthread_cond_timedwait(condition, mutex, end) == 0:
        pass


def watch_the_date():
    end = datetime.datetime.now() + datetime.timedelta(seconds=SECONDS)
    while datetime.datetime.now() < end:
        time.sleep(1)


def join_a_fork():
    child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[SECONDS])
    child.start()
    child.join()


WAYS = {
    "sleep": lambda: time.sleep(SECONDS),
    "event": lambda: threading.Event().wait(SECONDS),
    "queue": lambda: queue.Queue().get(timeout=SECONDS),
    "future": lambda: Future().result(SECONDS),
    "queue between processes": lambda: multiprocessing.Queue().get(timeout=SECONDS),
    "event between processes": lambda: multiprocessing.Event().wait(SECONDS),
    "select": lambda: select.select([], [], [], SECONDS),
    "poll": lambda: select.poll().poll(1000 * SECONDS),
    "epoll": lambda: select.epoll().poll(SECONDS),
    "asyncio": lambda: asyncio.run(asyncio.sleep(SECONDS)),
    "socket time-out": lambda: receive(lambda near: near.settimeout(SECONDS)),
    "SO_RCVTIMEO": lambda: receive(
        lambda near: near.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timespec(SECONDS))
    ),
    "alarm": lambda: until_alarmed(lambda: signal.alarm(SECONDS)),
    "setitimer": lambda: until_alarmed(lambda: signal.setitimer(signal.ITIMER_REAL, SECONDS)),
    "sigtimedwait": lambda: signal.sigtimedwait([signal.SIGUSR1], SECONDS),
    "timerfd": read_a_timer,
    "condition": wait_on_a_condition,
    "read-write lock": wait_for_a_read_lock_to_go,
    "C's timed join": join_a_thread_in_c,
    "C's sleep": lambda: libc.sleep(SECONDS),
    "C's usleep": lambda: libc.usleep(SECONDS * 10**6),
    "datetime": watch_the_date,
    "fork": join_a_fork,
    "child with no environment": lambda: subprocess.run(["/bin/sleep", str(SECONDS)], env={}),
    "child's time-out": lambda: subprocess.run(["sleep", "infinity"], timeout=SECONDS),
    "timeout command": lambda: subprocess.run(["timeout", str(SECONDS), "sleep", "infinity"]),
    "shell's read": lambda: subprocess.run(["bash", "-c", f"read -t {SECONDS} <> <(:)"]),
    "node": lambda: subprocess.run(["node", "-e", f"setTimeout(() => 0, {1000 * SECONDS})"]),
}


def clocks(file):
    date = subprocess.run(["date", "+%s.%N"], capture_output=True, check=True).stdout
    file.write_text("")
    return {
        "time": time.time(),
        "monotonic": time.monotonic(),
        "perf_counter": time.perf_counter(),
        "datetime": datetime.datetime.now().timestamp(),
        "C's time": libc.time(None),
        "a child's": float(date),
        "a file's": file.stat().st_mtime,
    }


if __name__ == "__main__":
    taken = {}
    for name, wait in WAYS.items():
        before = clocks(Path("before"))
        with contextlib.suppress(TimeoutError, BlockingIOError, queue.Empty, subprocess.TimeoutExpired):
            wait()
        taken[name] = {clock: now - before[clock] for clock, now in clocks(Path("after")).items()}
        taken[name]["a file's age"] = time.time() - Path("before").stat().st_mtime
    Path(sys.argv[1]).write_text(json.dumps(taken))
