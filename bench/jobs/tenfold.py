"""Ten times the usual sizes, to show that time grows no faster and the heap hardly at all."""

from ..inputs import PYTHON_750K
from ..job import Job
from ..repeat import repeated
from .report import PERF, REPORT
from .stacks import CHILDREN, PERF_CHILDREN, PYTHON

FLAT = repeated("python-10m", PYTHON_750K, 14)

JOBS = [
    Job("tenfold/python-10m", [FLAT], REPORT, [PERF], shows="_PyEval_EvalFrameDefault"),
    Job("tenfold/script-10m", [FLAT], "script -i {0}", ["perf script -i {0}"], shows="_PyEval"),
    Job(
        "tenfold/dwarf-4g",
        [repeated("python-dwarf-4g", PYTHON, 10)],
        f"{CHILDREN} --no-inline",
        [f"{PERF_CHILDREN} --no-inline"],
        shows="Py_BytesMain",
    ),
]
