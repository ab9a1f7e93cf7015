"""Measures commands side by side. Memory is measured in runs of its own, which are not timed."""

import os
import re
import shlex
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from .environment import BenchError, run
from .terminal import run_on_terminal
from .tools import Command

NO_INPUT_OR_OUTPUT = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]


@dataclass(frozen=True)
class Measurement:
    command: Command
    median_seconds: float
    least_seconds: float
    peak_resident_bytes: int
    peak_heap_bytes: int | None


def check_output(command: Command) -> None:
    """Also brings the command's files into the page cache."""
    if command.on_terminal:
        run_on_terminal(command)
        return
    if command.writes:
        Path(command.writes).unlink(missing_ok=True)
    output = run(*command.words).stdout
    if command.writes:
        output = Path(command.writes).read_text(encoding="utf-8", errors="replace")
    if not re.search(command.shows, output):
        raise BenchError(f"no {command.shows!r} in the output of {shlex.join(command.words)}")


def wall_seconds(command: Command) -> float:
    if command.on_terminal:
        return run_on_terminal(command)[0]
    environment = dict(os.environ)
    start = time.perf_counter()
    pid = os.posix_spawn(
        command.words[0], command.words, environment, file_actions=NO_INPUT_OR_OUTPUT
    )
    _, status = os.waitpid(pid, 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        raise BenchError(f"a timed run failed: {shlex.join(command.words)}")
    return elapsed


def peak_resident_bytes(command: Command) -> int:
    """Includes the pages of mapped files. A child of Python's would start at Python's size."""
    if command.on_terminal:
        return run_on_terminal(command)[1]
    return int(run("/usr/bin/time", "-f", "\n%M", *command.words).stderr.split()[-1]) * 1024


def peak_heap_bytes(command: Command) -> int | None:
    """The most that any one of its processes held from malloc, as glibc's memusage counts it."""
    if command.on_terminal:
        return None
    summary = run("env", "LD_PRELOAD=libmemusage.so", *command.words).stderr
    return max(map(int, re.findall(r"heap peak: (\d+)", summary)), default=None)


def measure(commands: list[Command], runs: int) -> list[Measurement]:
    """The commands take turns, so that a busy spell on the machine slows them all alike."""
    for command in commands:
        check_output(command)
    rounds = [[wall_seconds(command) for command in commands] for _ in range(runs)]
    return [
        Measurement(
            command,
            statistics.median(times),
            min(times),
            peak_resident_bytes(command),
            peak_heap_bytes(command),
        )
        for command, times in zip(commands, zip(*rounds))
    ]
