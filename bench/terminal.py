"""Measures full-screen programs, on a pseudo-terminal that draws nothing."""

import fcntl
import os
import re
import select
import shlex
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

from .environment import BenchError
from .tools import Command

COLUMNS, ROWS = 160, 50
PATIENCE_SECONDS = 300
QUIET_SECONDS = 0.3  # a frame is over when nothing has come for this long


def read_until(screen: int, command: Command) -> None:
    shown = b""
    while not re.search(command.shows.encode(), shown):
        try:
            if not select.select([screen], [], [], PATIENCE_SECONDS)[0]:
                raise TimeoutError
            shown += os.read(screen, 65536)
        except OSError as error:
            raise BenchError(f"no {command.shows!r} from {shlex.join(command.words)}") from error


def last_output(screen: int) -> float | None:
    """When the last byte of the frame under way arrived."""
    last = None
    while select.select([screen], [], [], QUIET_SECONDS)[0]:
        os.read(screen, 65536)
        last = time.perf_counter()
    return last


def key_seconds(screen: int, key: str) -> float:
    last_output(screen)
    start = time.perf_counter()
    os.write(screen, key.encode())
    select.select([screen], [], [], PATIENCE_SECONDS)
    if (end := last_output(screen)) is None:
        raise BenchError(f"the key {key!r} changed nothing")
    return end - start


def run_on_terminal(command: Command) -> tuple[float, int]:
    """The seconds until its text shows, or that its key then takes; and peak resident bytes."""
    screen, device = os.openpty()
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    environment = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
    words = ["setsid", "--ctty", *command.words]
    start = time.perf_counter()
    with subprocess.Popen(
        words, env=environment, stdin=device, stdout=device, stderr=device
    ) as run:
        os.close(device)
        try:
            read_until(screen, command)
            seconds = time.perf_counter() - start
            if command.key:
                seconds = key_seconds(screen, command.key)
            status = Path(f"/proc/{run.pid}/status").read_text()
        finally:
            os.killpg(run.pid, signal.SIGKILL)
            os.close(screen)
    return seconds, int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024
