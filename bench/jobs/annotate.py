"""Cost per instruction."""

from ..inputs import PYTHON_4K, PYTHON_750K
from ..job import Job

ANNOTATE = "annotate -i {0} _PyEval_EvalFrameDefault"
PEERS = ["perf annotate -i {0} --stdio --no-source _PyEval_EvalFrameDefault"]

JOBS = [
    Job("annotate/python-750k", [PYTHON_750K], ANNOTATE, PEERS, shows="jmp"),
    Job("annotate/python-4k", [PYTHON_4K], ANNOTATE, PEERS, shows="jmp"),
]
