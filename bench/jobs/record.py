"""What starting and finishing a recording costs. bench/slowdown.py measures the time between."""

from ..job import Job

# The recorders report on standard error, so only their exit status is checked.
RECORD = "record -o true.data true"

JOBS = [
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
