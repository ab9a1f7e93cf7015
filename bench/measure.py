"""Measures commands side by side. Memory is measured in runs of its own, which are not timed."""

import os
import re
import shlex
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .environment import BenchError, run
from .terminal import run_on_terminal
from .tools import Command, Role

NO_INPUT_OR_OUTPUT = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)]
ENOUGH_SECONDS = 5  # a command is timed no more once its runs have taken this long
LONGEST_SECONDS = 30
SEARCHED_BYTES = 64 << 20


@dataclass(frozen=True)
class Measurement:
    command: Command
    median_seconds: float
    least_seconds: float
    peak_resident_bytes: int | None  # None if it was stopped after LONGEST_SECONDS
    peak_heap_bytes: int | None


def run_into(output: str, *words: str) -> str:
    """Gives what it said on standard error."""
    return run("/bin/sh", "-c", 'exec "$@" >"$0"', output, *words).stderr


def first_run(command: Command) -> int | None:
    """Checks the output, brings the files into the page cache, and gives the peak resident size.

    That includes the pages of mapped files. A child of Python's would start at Python's size.
    """
    if command.on_terminal:
        return run_on_terminal(command)[1]
    with tempfile.NamedTemporaryFile() as output:
        result = Path(command.writes or output.name)
        if command.writes:
            result.unlink(missing_ok=True)
        limit = ["timeout", "--kill-after=1", str(LONGEST_SECONDS)]
        start = time.perf_counter()
        try:
            said = run_into(output.name, *limit, "/usr/bin/time", "-f", "\n%M", *command.words)
        except BenchError:
            if command.role is Role.PEER and time.perf_counter() - start >= LONGEST_SECONDS:
                return None
            raise
        with result.open(encoding="utf-8", errors="replace") as text:
            if not re.search(command.shows, text.read(SEARCHED_BYTES)):
                raise BenchError(f"no {command.shows!r} from {shlex.join(command.words)}")
    return int(said.split()[-1]) * 1024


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


def peak_heap_bytes(command: Command) -> int | None:
    """The most that any one of its processes held from malloc, as glibc's memusage counts it."""
    if command.on_terminal:
        return None
    summary = run_into(os.devnull, "env", "LD_PRELOAD=libmemusage.so", *command.words)
    return max(map(int, re.findall(r"heap peak: (\d+)", summary)), default=None)


def measure(commands: list[Command], runs: int, with_heap: bool) -> list[Measurement]:
    """The commands take turns, so that a busy spell on the machine slows them all alike."""
    resident = {command: first_run(command) for command in commands}
    times: dict[Command, list[float]] = {
        command: [] if resident[command] else [LONGEST_SECONDS] for command in commands
    }
    for _ in range(runs):
        for command in commands:
            if sum(times[command]) < ENOUGH_SECONDS:
                times[command].append(wall_seconds(command))
    for program in (command for command in commands if command.role is Role.PROGRAM):
        own_time = statistics.median(times[program])
        for command in set(commands) - {program}:
            times[command] = [each - own_time for each in times[command]]
    return [
        Measurement(
            command,
            statistics.median(times[command]),
            min(times[command]),
            resident[command],
            peak_heap_bytes(command) if with_heap and resident[command] else None,
        )
        for command in commands
    ]
