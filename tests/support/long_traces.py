"""Long recordings, made by repeating one real round of tests/programs/busy_rounds.cpp.

The benchmark runs `python -m support.long_traces pt|lbr PROGRAM COUNT OUTPUT` in tests/.
"""

import subprocess
import sys
from pathlib import Path

from . import traces
from .execution import CALLS, Execution
from .paths import BUILD
from .perf_event import Event
from .pt_packets import Packets


def one_round(output):
    """The execution from main's first call up to its second, at which it can begin again."""
    execution = Execution.parse(output)
    steps = execution.steps
    first, second = (i for i, step in enumerate(steps) if step.kind in CALLS and not step.callers)
    execution.steps = steps[first:second]
    return execution


def long_pt(execution, rounds):
    packets = Packets()
    packets.sync(execution.steps[0].address, 0)
    for step in execution.steps:
        packets.step(step)
    packets.flush()
    data = traces.describe_pt_by_thread(execution)
    end = Packets()
    end.sync(execution.steps[0].address, 0)
    end.interrupt(execution.steps[0].address)
    traces.add_trace(data, 0, packets.bytes * rounds + end.bytes, execution.pid)
    return data


def long_lbr(execution, samples):
    data = traces.lbr(execution, period=7, depth=32)
    first = len(traces.describe(execution, Event()).records)
    taken = data.records[first:]
    data.records[first:] = (taken[i * 101 % len(taken)] for i in range(samples))
    return data


def main(kind, program, count, output):
    command = [BUILD / "tests" / "follow_program", program, "40"]
    execution = one_round(subprocess.check_output(command, text=True))
    if kind == "pt":
        data = long_pt(execution, -(-int(count) // len(execution.steps)))
    else:
        data = long_lbr(execution, int(count))
    data.write(Path(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
