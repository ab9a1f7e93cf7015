"""Measures the serial part of each phase of a job, and the bound that it sets on more cores."""

import argparse
import functools
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .. import environment
from ..environment import FOLDER, BenchError, run
from ..job import Job, jobs_named
from ..tools import commands_of

CORES = (2, 16)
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


@functools.cache
def clocks_library() -> Path:
    source, library = Path(__file__).with_name("clocks.c"), FOLDER / "clocks.so"
    run("gcc", "-O2", "-shared", "-fPIC", "-o", library, source)
    return library


@functools.cache
def phase_name(program: str, stack: tuple[str, ...]) -> str:
    lines = run("addr2line", "--functions", "--inlines", "-e", program, *stack).stdout.splitlines()
    return next(name for name in lines[::2] if not name.startswith(PLUMBING))


def run_with_clocks(words: tuple[str, ...]) -> tuple[list[list[str]], float]:
    """The words of each line on standard error, and the milliseconds of CPU time in all."""
    with subprocess.Popen(
        [*words, "--jobs", "2"],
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


def phases_of_one_run(words: tuple[str, ...]) -> dict[str, Cost]:
    lines, left = run_with_clocks(words)
    phases: dict[str, Cost] = defaultdict(Cost)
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


def print_job(job: Job, runs: int) -> None:
    words = commands_of(job)[0].words
    measured = [phases_of_one_run(words) for _ in range(runs + 1)][1:]
    print(f"\n{job.name:36} Serial ms    CPU ms")
    total = Cost()
    for name in list(measured[0]):
        serial = statistics.median(phases[name].serial for phases in measured)
        whole = statistics.median(phases[name].whole for phases in measured)
        total.add(serial, whole)
        print(f"  {name:34} {serial:9.2f} {whole:9.2f}")
    share = total.serial / total.whole
    print(f"  {'in all':34} {total.serial:9.2f} {total.whole:9.2f}")
    bounds = [f"{1 / (share + (1 - share) / cores):.2f}x on {cores} cores" for cores in CORES]
    print(f"  {share:.0%} is serial, which allows at most {' and '.join(bounds)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.serial", description=__doc__)
    parser.add_argument("names", nargs="+", metavar="JOB", help="part of a benchmark job's name")
    parser.add_argument("--runs", type=int, default=11, help="how many to take the median of")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    environment.enter()
    for job in jobs_named(options.names):
        if job.on_terminal or "&&" in job.hotloop or job.hotloop.startswith("record"):
            print(f"\n{job.name} is left out: it is not one run that only reads and prints")
        else:
            print_job(job, options.runs)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
