"""What starting and finishing a recording costs. bench/slowdown.py measures the time between."""

from ..environment import WORKLOADS
from ..job import Job
from .stacks import CHILDREN, PERF_CHILDREN, PERF_INLINE

# The recorders report on standard error, so only their exit status is checked.
RECORD = "record -o true.data true"

PROGRAM = str(WORKLOADS / "one_second.sh")


def to_first_answer(name: str, report: str, perf_report: str) -> Job:
    """Records whole stacks, and then asks for total costs."""
    # Each has its own file, since replacing perf's large one takes time.
    perf, arguments = perf_report.format("peer.data").split(maxsplit=1)
    return Job(
        name,
        [],
        f"record -o first.data {PROGRAM} && {report.format('first.data')}",
        [f"{perf} record --no-bpf-event --call-graph dwarf -o peer.data {PROGRAM} && {arguments}"],
        shows="Py_BytesMain",
        floor=False,
        program=PROGRAM,
    )


JOBS = [
    to_first_answer("record/to-answer", f"{CHILDREN} --no-inline", f"{PERF_CHILDREN} --no-inline"),
    to_first_answer("record/to-answer-inline", CHILDREN, PERF_INLINE),
    Job("record/true", [], RECORD, [f"perf {RECORD}"], shows="", floor=False),
    # By default perf waits a second for the thread that watches BPF programs.
    Job(
        "record/true-no-bpf",
        [],
        RECORD,
        ["perf record --no-bpf-event -o true.data true"],
        shows="",
        floor=False,
    ),
]
