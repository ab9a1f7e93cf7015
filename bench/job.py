"""The terms in which jobs/ describes what to measure."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .environment import BenchError


@dataclass(frozen=True)
class Input:
    """A file that is made on first use and kept. `make` is given the path to write."""

    name: str
    make: Callable[[Path], None]


@dataclass(frozen=True)
class Job:
    """One question, as each tool is asked it.

    `hotloop` holds arguments and `peers` whole commands, in which {0}, {1}... are the inputs.
    A command for perf also runs with every other version of it. After `&&` come the arguments for
    a second run of the same program. A run counts only if it succeeds and its output matches the
    regular expression `shows`.
    """

    name: str
    inputs: Sequence[Input]
    hotloop: str
    peers: Sequence[str]
    shows: str
    floor: bool = True  # whether the first input is a plain perf.data, which the floor can read
    on_terminal: bool = False  # time the wait until `shows` is on the screen
    key: str = ""  # time this key instead, pressed after that
    program: str = ""  # a command that every tool runs, whose own time is left out of theirs
    writes: str = ""  # the file that holds the output, where that is not standard output


def all_jobs() -> list[Job]:
    """The JOBS of each module in jobs/."""
    modules = pkgutil.iter_modules([str(Path(__file__).with_name("jobs"))])
    return [
        job
        for module in modules
        for job in importlib.import_module(f"{__package__}.jobs.{module.name}").JOBS
    ]


def jobs_named(names: Sequence[str]) -> list[Job]:
    """Those with one of these in their names; all, if none is given."""
    jobs = all_jobs()
    for name in names:
        if not any(name in job.name for job in jobs):
            raise BenchError(f"no job matches {name}; `scripts/bench --list` shows them")
    return [job for job in jobs if any(name in job.name for name in names or [""])]
