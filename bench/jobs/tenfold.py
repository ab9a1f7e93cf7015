"""Ten times the usual sizes, to show that time grows no faster and the heap hardly at all."""

from ..inputs import PYTHON_750K
from ..job import Job
from ..repeat import repeated
from .report import PERF, REPORT
from .stacks import CHILDREN, PERF_CHILDREN, PYTHON

JOBS = [
    Job(
        "tenfold/python-10m",
        [repeated("python-10m", PYTHON_750K, 14)],
        REPORT,
        [PERF],
        shows="_PyEval_EvalFrameDefault",
    ),
    Job(
        "tenfold/dwarf-4g",
        [repeated("python-dwarf-4g", PYTHON, 10)],
        f"{CHILDREN} --no-inline",
        [f"{PERF_CHILDREN} --no-inline"],
        shows="Py_BytesMain",
    ),
]
