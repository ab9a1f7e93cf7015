"""The browser: how soon its first screen is there, and how long a key takes in a long listing."""

from ..inputs import PYTHON_750K
from ..job import Job

# Its 15,000 instructions are the interpreter's main loop.
LISTING = "annotate --tui -i {0} _PyEval_EvalFrameDefault"
PAGE_DOWN = "\x1b[6~"


def in_listing(name: str, key: str) -> Job:
    ours, peers = f"{LISTING} --all --view asm", [f"perf {LISTING} --no-source"]
    return Job(name, [PYTHON_750K], ours, peers, "%r", floor=False, on_terminal=True, key=key)


JOBS = [
    Job(
        "browser/first-screen",
        [PYTHON_750K],
        "{0}",
        ["perf report -i {0} --tui --sort dso,sym --no-inline"],
        shows="_PyEval_EvalFrameDefault",
        floor=False,
        on_terminal=True,
    ),
    in_listing("browser/page-down", PAGE_DOWN),
    in_listing("browser/labels", "o"),  # arranges and measures every line again
]
