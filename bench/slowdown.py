"""Usage: python3 -m bench.slowdown [registers]

How much a program slows while it is recorded at 10 kHz, by its own clock, and what is lost.
With `registers`, how much more CPU time it takes for `record --registers`.
"""

import json
import statistics
import sys

from .environment import BUILD, WORKLOADS, enter, run

RUNS = 9
PAIRS = 300
HOTLOOP = BUILD / "hotloop"
WORKLOAD = ("node", str(WORKLOADS / "timed.js"))  # generated code gives hotloop the most to do
RECORDERS = {"hotloop": (str(HOTLOOP), "record"), "perf": ("perf", "record", "--no-bpf-event")}
FRAME_POINTERS, DWARF = ("--call-graph", "fp"), ("--call-graph", "dwarf")
STACKS: dict[str, dict[str, tuple[str, ...]]] = {
    "no stacks": {"hotloop": ("--call-graph", "none"), "perf": ()},
    "frame pointers": {"hotloop": FRAME_POINTERS, "perf": FRAME_POINTERS},
    "DWARF": {"hotloop": DWARF, "perf": DWARF},
    "the default, beside perf's DWARF": {"hotloop": (), "perf": DWARF},
}


def lost_samples() -> int:
    notes = json.loads(run(HOTLOOP, "info", "--format", "json", "slowdown.data").stdout)["notes"]
    return sum(note["samples"] for note in notes if note["code"] == "lost-samples")


def measure(options: dict[str, tuple[str, ...]]) -> str:
    """The recorders take turns, so that a busy spell on the machine slows them alike."""
    times: dict[str, list[float]] = {name: [] for name in ("alone", *RECORDERS)}
    lost = dict.fromkeys(RECORDERS, 0)
    for _ in range(RUNS):
        times["alone"].append(float(run(*WORKLOAD).stdout))
        for name, recorder in RECORDERS.items():
            command = (*recorder, "-F", "10000", "-o", "slowdown.data", *options[name], *WORKLOAD)
            times[name].append(float(run(*command).stdout))
            lost[name] += lost_samples()
    alone = statistics.median(times["alone"])
    return " | ".join(
        f"{statistics.median(times[name]) / alone - 1:+.1%} | {lost[name]}" for name in RECORDERS
    )


def cost_of_registers(options: tuple[str, ...]) -> str:
    """The median over pairs of runs, whose order alternates, and its 95% confidence interval."""
    record = (*RECORDERS["hotloop"], "-o", "slowdown.data", *options)
    changes = []
    for pair in range(PAIRS):
        times = {
            is_on: float(run(*record, *["--registers"] * is_on, "./timed").stdout)
            for is_on in ((False, True) if pair % 2 else (True, False))
        }
        changes.append(times[True] / times[False] - 1)
    changes.sort()
    middle, reach = PAIRS // 2, round(0.98 * PAIRS**0.5)
    return "{:+.2%} ({:+.2%} to {:+.2%})".format(*(changes[middle + i] for i in (0, -reach, reach)))


def compare_registers() -> None:
    run("cc", "-O2", "-o", "timed", WORKLOADS / "timed.c")
    print("| Stacks | At 4,000 Hz | At 10,000 Hz |\n|---|--:|--:|")
    for title, options in (("the default", ()), ("none", ("--call-graph", "none"))):
        costs = (cost_of_registers((*options, "-F", rate)) for rate in ("4000", "10000"))
        print(f"| {title} | {' | '.join(costs)} |", flush=True)


def compare_recorders() -> None:
    print("| Stacks | Under hotloop | Lost | Under perf | Lost |\n|---|--:|--:|--:|--:|")
    for title, stack_options in STACKS.items():
        print(f"| {title} | {measure(stack_options)} |", flush=True)


if __name__ == "__main__":
    enter()
    if sys.argv[1:] == ["registers"]:
        compare_registers()
    elif sys.argv[1:]:
        sys.exit(__doc__)
    else:
        compare_recorders()
