"""Total cost, folded stacks and every sample's stack.

samply reads no inlining and leaves most naming to its browser page, so it stands only beside the
jobs without inlined calls, where it still does less than the others.
"""

from pathlib import Path

from .. import environment
from ..environment import REPOSITORY, WORKLOADS, run
from ..inputs import VARIED_PYTHON, recording
from ..job import Input, Job

SMALL_SOURCE = REPOSITORY / "examples" / "matmul.c"

NODE = recording("node-fp", "-F 10000 -g", "node", WORKLOADS / "varied.js", "29")
BUILD = recording("build-fp", "-F 4000 -g", WORKLOADS / "build.sh", "300", SMALL_SOURCE)
PYTHON = recording("python-dwarf", "-F 4000 --call-graph dwarf,16384", *VARIED_PYTHON, "1", "6.2")


def record_whole_stacks(path: Path) -> None:
    run(environment.BUILD / "hotloop", "record", "-o", path, "--", *VARIED_PYTHON, "1", "25")


WHOLE_STACKS = Input("python-whole.data", record_whole_stacks)

CHILDREN = "report -i {0} --children"
PERF_CHILDREN = "perf report -i {0} --stdio --children -g none --sort dso,sym"
# perf 6.1 adds no rows for inlined calls to a table without call graphs.
PERF_INLINE = PERF_CHILDREN.replace("perf", "perf7") + " --inline"
PERF_TREE = "perf report -i {0} --stdio --children -g graph,0.5,caller --sort comm --no-inline"
PERF_SCRIPT = "perf script -i {0} --no-inline"
SAMPLY = "samply import {0} --save-only -o /dev/stdout"


def jobs_on(name: str, data: Input, shows: str) -> list[Job]:
    without_inlining = [f"{PERF_CHILDREN} --no-inline", SAMPLY]
    return [
        Job(f"children/{name}", [data], f"{CHILDREN} --no-inline", without_inlining, shows),
        Job(f"children-inline/{name}", [data], CHILDREN, [PERF_INLINE], shows),
        # perf has yet to be piped through a script that folds its text.
        Job(
            f"folded/{name}", [data], "export -i {0} --to folded --no-inline", [PERF_SCRIPT], shows
        ),
        Job(f"firefox/{name}", [data], "export -i {0} --to firefox --no-inline", [SAMPLY], shows),
        Job(f"calls/{name}", [data], "calls -i {0} --no-inline", [PERF_TREE], shows),
        Job(f"script/{name}", [data], "script -i {0} --no-inline", [PERF_SCRIPT], shows),
    ]


JOBS = [
    *jobs_on("node-fp", NODE, "node::Start"),
    *jobs_on("build-fp", BUILD, "ggc_internal_alloc"),
    *jobs_on("python-dwarf", PYTHON, "Py_BytesMain"),
    *jobs_on("python-whole", WHOLE_STACKS, "Py_BytesMain"),
]
