"""Times hotloop beside each peer that is on PATH or in $PEERS/bin.

Recordings are made on first use and kept in $TMPDIR/hotloop-bench.
"""

import argparse
import sys

from . import environment
from .job import jobs_named
from .measure import measure
from .table import Table
from .tools import commands_of


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="JOB", help="part of a name; default: all jobs")
    parser.add_argument("--runs", type=int, default=11, help="most timed runs of each command")
    parser.add_argument("--heap", action="store_true", help="also measure the peak heap")
    parser.add_argument("--list", action="store_true", help="list the jobs and run none")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    jobs = jobs_named(options.names)
    if options.list:
        print("\n".join(f"{job.name}: hotloop {job.hotloop}" for job in jobs))
        return

    environment.enter()
    commands = [commands_of(job) for job in jobs]
    table = Table([job.name for job in jobs])
    for job, its_commands in zip(jobs, commands):
        table.add(job.name, measure(its_commands, options.runs, options.heap))


if __name__ == "__main__":
    try:
        main()
    except environment.BenchError as error:
        sys.exit(f"bench: {error}")
