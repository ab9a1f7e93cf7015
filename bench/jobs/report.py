"""Cost per object and function."""

from ..inputs import CLANG, COMPILER, COMPILER_ZSTD, PYTHON_4K, PYTHON_750K
from ..job import Job

REPORT = "report -i {0}"
PERF = "perf report -i {0} --stdio --sort dso,sym --no-inline"
PEERS = [
    PERF,
    # samply leaves most naming to its browser page, so it does less here than the others.
    "samply import {0} --save-only -o /dev/stdout",
]

JOBS = [
    Job("report/python-750k", [PYTHON_750K], REPORT, PEERS, shows="_PyEval_EvalFrameDefault"),
    Job("report/python-4k", [PYTHON_4K], REPORT, PEERS, shows="_PyEval_EvalFrameDefault"),
    Job("report/compiler", [COMPILER], REPORT, PEERS, shows="ggc_internal_alloc"),
    Job("report/clang", [CLANG], REPORT, PEERS, shows="llvm::"),
    Job("report/clang-json", [CLANG], f"{REPORT} --format json", PEERS, shows="llvm::"),
    Job("report/clang-csv", [CLANG], f"{REPORT} --format csv", [f"{PERF} -t ,"], shows="llvm::"),
    Job("script/python-750k", [PYTHON_750K], "script -i {0}", ["perf script -i {0}"], "_PyEval"),
    # samply finds no samples in a compressed file.
    Job("report/zstd", [COMPILER_ZSTD], REPORT, [PERF], shows="ggc_internal_alloc", floor=False),
]
