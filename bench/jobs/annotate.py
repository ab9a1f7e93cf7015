"""Cost per instruction, line and loop."""

from pathlib import Path

from ..environment import FOLDER, WORKLOADS, run
from ..inputs import PYTHON_4K, PYTHON_750K, recording
from ..job import Input, Job


def record_small_program(path: Path) -> None:
    run("g++", "-O2", "-g", "-o", FOLDER / "small", WORKLOADS / "small.cpp")
    recording("small", "-F 4000", FOLDER / "small").make(path)


SMALL_PROGRAM = Input("small.data", record_small_program)

ANNOTATE = "annotate -i {0} --all --view mixed _PyEval_EvalFrameDefault"
PEERS = ["perf annotate -i {0} --stdio _PyEval_EvalFrameDefault"]
REPORT = "perf report -i {0} --stdio --no-inline --sort "

JOBS = [
    Job("annotate/python-750k", [PYTHON_750K], ANNOTATE, PEERS, shows="jmp"),
    Job("annotate/python-4k", [PYTHON_4K], ANNOTATE, PEERS, shows="jmp"),
    Job(
        "annotate/small",
        [SMALL_PROGRAM],
        "annotate -i {0} --all tally_words",
        # The versions of perf spell the name differently; the limit picks the same function.
        ["perf annotate -i {0} --stdio --percent-limit 50"],
        shows="div",
    ),
    Job(
        "srcline/python-750k",
        [PYTHON_750K],
        "report -i {0} -s srcline",
        # perf 6.1 asks addr2line about each sample, and had not finished after nine minutes.
        [REPORT.replace("perf", "perf7") + "srcline"],
        shows="ceval.c",
    ),
    # No peer finds loops, so this stands beside a plain report.
    Job(
        "loops/python-750k",
        [PYTHON_750K],
        "loops -i {0} --percent-limit 0",
        [REPORT + "dso,sym"],
        shows="_PyEval_EvalFrameDefault",
    ),
]
