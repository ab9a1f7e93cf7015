"""The recordings of real programs that several jobs read."""

import sys
from pathlib import Path

from .environment import FOLDER, WORKLOADS, run
from .job import Input


def prepare(wanted: Input) -> Path:
    """The input's path, after making it unless an earlier run did."""
    path = FOLDER / wanted.name
    if not path.exists():
        print(f"Making {path}", file=sys.stderr)
        unfinished = path.with_name(f"unfinished-{path.name}")
        wanted.make(unfinished)
        unfinished.rename(path)
    return path


def recording(name: str, options: str, *command: str | Path) -> Input:
    """Samples a command by the clock: in the kernel too, where the user may."""

    def make(path: Path) -> None:
        run("perf", "record", "-e", "cpu-clock", *options.split(), "-o", path, "--", *command)

    return Input(f"{name}.data", make)


VARIED_PYTHON = ("/usr/bin/python3", WORKLOADS / "varied.py")
COMPILE_TEMPLATES = ("g++", "-O2", "-c", "-o", "/dev/null", WORKLOADS / "templates.cpp")

PYTHON_750K = recording("python-750k", "-F 10000", *VARIED_PYTHON, "2", "37.5")
PYTHON_4K = recording("python-4k", "-F 4000", *VARIED_PYTHON, "1", "0.95")
COMPILER = recording("compiler", "-F 10000", *COMPILE_TEMPLATES)
CLANG = recording("clang", "-F 10000", "clang++-19", *COMPILE_TEMPLATES[1:])
COMPILER_ZSTD = recording("compiler-zstd", "-F 10000 -z", *COMPILE_TEMPLATES)
