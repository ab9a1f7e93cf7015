"""Measures what a second core gains, the serial part of a job, and the bound on 16 cores."""

import argparse
import functools
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .. import environment
from ..environment import FOLDER, BenchError, run
from ..job import Job, jobs_named
from ..measure import wall_seconds
from ..table import Columns
from ..targets import LARGE_JOBS, TWO_CORE_GAIN, verdict
from ..tools import Command, commands_of

FIGURES = [
    "One core, ms",
    "Two cores, ms",
    "Gain on two",
    "Target gain",
    "Gain of two copies",
    "CPU ms, one worker",
    "CPU ms, two",
    "Serial ms",
    "Bound on 2",
    "Bound on 16",
]
# These only pass work on to threads, so a phase is named after their caller.
PLUMBING = ("work", "debug_info_run", "output_in_slices", "??")


@dataclass
class Cost:
    """CPU time in milliseconds."""

    serial: float = 0
    whole: float = 0

    def add(self, serial: float, whole: float) -> None:
        self.serial += serial
        self.whole += whole

    def least_time(self, cores: int) -> float:
        """Amdahl's law."""
        return self.serial + (self.whole - self.serial) / cores


Phases = dict[str, Cost]


@functools.cache
def clocks_library() -> Path:
    source, library = Path(__file__).with_name("clocks.c"), FOLDER / "clocks.so"
    run("gcc", "-O2", "-shared", "-fPIC", "-o", library, source)
    return library


@functools.cache
def phase_name(program: str, stack: tuple[str, ...]) -> str:
    lines = run("addr2line", "--functions", "--inlines", "-e", program, *stack).stdout.splitlines()
    return next(name for name in lines[::2] if not name.startswith(PLUMBING))


def run_with_clocks(words: tuple[str, ...], workers: int) -> tuple[list[list[str]], float]:
    """The words of each line on standard error, and the milliseconds of CPU time in all."""
    with subprocess.Popen(
        [*words, "--jobs", str(workers)],
        env={**os.environ, "LD_PRELOAD": str(clocks_library())},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stderr
        lines = [line.split() for line in process.stderr if line.strip()]
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise BenchError(f"a run failed: {' '.join(words)}")
    return lines, (usage.ru_utime + usage.ru_stime) * 1e3


def phases_of_one_run(words: tuple[str, ...], workers: int) -> Phases:
    lines, left = run_with_clocks(words, workers)
    phases: Phases = defaultdict(Cost)
    alone = 0.0
    for kind, *fields in lines:
        if kind == "overhead":
            left -= int(fields[0]) / 1e6
        elif kind == "stretch":
            serial, whole, stack = int(fields[0]) / 1e6, int(fields[1]) / 1e6, tuple(fields[2:])
            left -= whole
            if stack:
                name = phase_name(words[0], stack)
                phases[f"before {name}"].add(alone, alone)
                phases[name].add(serial, whole)
            alone = 0 if stack else whole
    phases["the rest"].add(alone, alone)
    phases["the kernel's work at exit"].add(left, left)
    return phases


def median_phases(measured: Sequence[Phases]) -> Phases:
    return {
        name: Cost(
            statistics.median(phases[name].serial for phases in measured),
            statistics.median(phases[name].whole for phases in measured),
        )
        for name in list(measured[0])
    }


def phases_by_workers(command: Command, runs: int) -> list[Phases]:
    """With one worker and with two. The first turn brings the files into the page cache."""
    turns = [[phases_of_one_run(command.words, jobs) for jobs in (1, 2)] for _ in range(runs + 1)]
    return [median_phases(measured) for measured in zip(*turns[1:])]


def sum_of(phases: Phases) -> Cost:
    total = Cost()
    for cost in phases.values():
        total.add(cost.serial, cost.whole)
    return total


def milliseconds_on(command: Command, cores: Sequence[int]) -> float:
    """hotloop starts a worker for each core that it may run on."""
    os.sched_setaffinity(0, cores)
    return wall_seconds(command) * 1e3


def wall_times(command: Command, runs: int) -> list[float]:
    """On one core, on two, and on one while a copy runs on the other."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        raise BenchError("this needs two cores")
    turns = []
    with ProcessPoolExecutor(2) as pool:
        for _ in range(runs):
            one = pool.submit(milliseconds_on, command, cores[:1]).result()
            two = pool.submit(milliseconds_on, command, cores).result()
            copies = pool.map(milliseconds_on, [command] * 2, [cores[:1], cores[1:]])
            turns.append((one, two, statistics.mean(copies)))
    return [statistics.median(times) for times in zip(*turns)]


def figures_of(job: Job, command: Command, alone: Cost, shared: Cost, runs: int) -> list[str]:
    one, two, beside_copy = wall_times(command, runs)
    return [
        f"{one:.1f}",
        f"{two:.1f}",
        f"{one / two:.2f}x",
        verdict(one / two, TWO_CORE_GAIN) if job.name in LARGE_JOBS else "",
        f"{2 * one / beside_copy:.2f}x",
        f"{alone.whole:.1f}",
        f"{shared.whole:.1f}",
        f"{shared.serial:.1f}",
        f"{alone.whole / shared.least_time(2):.2f}x",
        f"{alone.whole / shared.least_time(16):.1f}x",
    ]


def print_phases(job_name: str, phases: Phases) -> None:
    print()
    columns = Columns({job_name: max(map(len, [job_name, *phases]))}, ["CPU ms", "Serial ms"])
    for name, cost in phases.items():
        columns.print(name, f"{cost.whole:.2f}", f"{cost.serial:.2f}")


def is_one_reading(job: Job) -> bool:
    return not (job.on_terminal or "&&" in job.hotloop or job.hotloop.startswith("record"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.serial", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="JOB", help="part of a name; default: the large jobs"
    )
    parser.add_argument("--runs", type=int, default=21, help="how many to take the median of")
    parser.add_argument("--phases", action="store_true", help="also list each job's phases")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    jobs = list(filter(is_one_reading, jobs_named(options.names or LARGE_JOBS)))
    if not jobs:
        raise BenchError("choose a job that is one run, and only reads and prints")

    environment.enter()
    commands = [commands_of(job)[0] for job in jobs]
    columns = Columns({"Job": max(len(job.name) for job in jobs)}, FIGURES)
    phases = {}
    for job, command in zip(jobs, commands):
        alone, shared = phases_by_workers(command, options.runs)
        phases[job.name] = shared
        figures = figures_of(job, command, sum_of(alone), sum_of(shared), options.runs)
        columns.print(job.name, *figures)
    if options.phases:
        for name, its_phases in phases.items():
            print_phases(name, its_phases)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
