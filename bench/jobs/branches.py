"""Branch stacks and Intel PT, on recordings that repeat one real round of a C++ program.

hotloop counts every instruction of the trace. perf is asked for one in 10,000, which spares it all
but the decoding, and for one in 100.
"""

import subprocess
import sys
from pathlib import Path

from ..environment import BUILD, FOLDER, REPOSITORY, run
from ..job import Input, Job

TESTS = REPOSITORY / "tests"


def repeated(name: str, kind: str, count: int) -> Input:
    def make(path: Path) -> None:
        program = FOLDER / f"busy-rounds-{kind}"
        source = TESTS / "programs" / "busy_rounds.cpp"
        run("g++", "-O2", "-g", "-Wl,-z,now", "-o", program, source)
        run("cmake", "-S", REPOSITORY, "-B", BUILD, "-DHOTLOOP_TESTS=ON")
        run("cmake", "--build", BUILD, "--target", "follow_program")
        writer = [sys.executable, "-m", "support.long_traces", kind, str(program), str(count)]
        subprocess.run([*writer, str(path)], cwd=TESTS, check=True)

    return Input(f"{name}.data", make)


LBR = repeated("lbr-100k", "lbr", 100_000)
PT = repeated("pt-100m", "pt", 100_000_000)


def trace_job(period: int) -> Job:
    peer = (
        f"perf report -i {{0}} --stdio --itrace=i{period}ig --children -g none --sort dso,sym "
        "--no-inline"
    )
    ours = "report -i {0} --children --no-inline"
    return Job(f"trace/pt-100m-every-{period}", [PT], ours, [peer], "one_round", floor=False)


JOBS = [
    Job("branches/lbr-100k", [LBR], "branches -i {0}", ["perf report -i {0} -b --stdio"], "malloc"),
    trace_job(10_000),
    trace_job(100),
]
