"""From a jitdump to a listing."""

from ..environment import REPOSITORY
from ..inputs import recording
from ..job import Job

SCRIPT = REPOSITORY / "tests" / "programs" / "collatz.js"
NODE_DUMP = recording("node-dump", "-F 10000 -k mono", "node", "--perf-prof", SCRIPT)

JOBS = [
    Job(
        "jit/node-dump",
        [NODE_DUMP],
        "annotate -i {0} collatz",
        [
            "perf inject --jit -i {0} -o injected.data && "
            f"annotate -i injected.data --stdio 'JS:*collatz {SCRIPT}:1:17'"
        ],
        shows="imul",
    )
]
