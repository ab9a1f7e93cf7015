"""Usage: python3 -m bench.stacks COMMAND...

How many of a command's stacks are whole, and how many bytes a sample takes, under `hotloop record`
and under `perf record --call-graph dwarf`. The command runs in the benchmark's folder.
"""

import re
import sys
from pathlib import Path

from .environment import BUILD, enter, run

HOTLOOP = BUILD / "hotloop"
OPTIONS = ("-e", "cpu-clock:u", "-F", "4000", "-o", "stacks.data")
# perf does not say whether a stack is whole, so one that reaches any of these counts.
START_UP = re.compile(
    r" (_start|_dl_start\w*|__libc_start\w*|start_thread|\w*clone3?"
    r"|runtime\.(goexit|mstart|mcall|rt0_go)\S*)$",
    re.MULTILINE,
)


def cells(whole: int, samples: int) -> str:
    return f"{whole / samples:.1%} | {Path('stacks.data').stat().st_size // samples:,}"


def under_hotloop(command: list[str]) -> str:
    run(HOTLOOP, "record", *OPTIONS, *command)
    lines = run(HOTLOOP, "export", "--to", "folded", "-i", "stacks.data").stdout.splitlines()
    counts = [(int(line.split()[-1]), line.startswith("[cut stack]")) for line in lines]
    return cells(sum(n for n, is_cut in counts if not is_cut), sum(n for n, _ in counts))


def under_perf(command: list[str]) -> str:
    run("perf", "record", "--no-bpf-event", "--call-graph", "dwarf", *OPTIONS, *command)
    script = ("perf", "script", "-i", "stacks.data", "--no-inline", "--max-stack", "1000")
    stacks = run(*script, "-F", "tid,ip,sym").stdout.strip().split("\n\n")
    return cells(sum(bool(START_UP.search(stack)) for stack in stacks), len(stacks))


if __name__ == "__main__":
    enter()
    print("| Whole, hotloop | Bytes a sample | Whole, perf | Bytes a sample |\n|--:|--:|--:|--:|")
    print(f"| {under_hotloop(sys.argv[1:])} | {under_perf(sys.argv[1:])} |")
