"""What no peer does, on a small recording and a large one."""

from ..inputs import PYTHON_4K, PYTHON_750K
from ..job import Job
from .stacks import PYTHON as PYTHON_DWARF

FUNCTION = "_PyEval_EvalFrameDefault"
COMPRESSED = "."  # only that there is output can be checked

QUESTIONS = {
    "summary": ("", FUNCTION),
    "info": ("info", "cpu-clock"),
    "listings-json": ("annotate --format json", FUNCTION),
    "html": ("export --to html", FUNCTION),
    "pprof": ("export --to pprof", COMPRESSED),
    "llvm-sample": ("export --to llvm-sample", FUNCTION),
    "archive": ("archive -o profile.tar.zst", "python3"),
}

JOBS = [
    Job(f"alone/{name}-{size}", [data], f"{arguments} -i {{0}}", [], shows, floor=False)
    for name, (arguments, shows) in QUESTIONS.items()
    for size, data in (("4k", PYTHON_4K), ("750k", PYTHON_750K))
]

# DWARF stacks come with registers. `why` should take at most twice as long as `loops`.
JOBS += [
    Job(f"alone/{name}-dwarf", [PYTHON_DWARF], f"{name} -i {{0}}", [], FUNCTION, floor=False)
    for name in ("loops", "why")
]
