"""Comparing two recordings."""

from ..inputs import PYTHON_4K, PYTHON_750K
from ..job import Job

PEERS = ["perf diff {0} {1}"]
SHOWS = "_PyEval_EvalFrameDefault|_Py_dg_dtoa"

JOBS = [
    Job(
        "diff/python-750k",
        [PYTHON_750K, PYTHON_750K],
        "diff {0} {1} --percent-limit 0",
        PEERS,
        shows=SHOWS,
        floor=False,
    ),
    Job(
        "diff/python-4k",
        [PYTHON_4K, PYTHON_4K],
        "diff {0} {1} --percent-limit 0",
        PEERS,
        shows=SHOWS,
        floor=False,
    ),
]
