"""A large C++ library: Ceph's libceph-common, whose compressed DWARF inflates to 275 MB."""

import tempfile
from pathlib import Path

from ..environment import FOLDER, WORKLOADS, run
from ..inputs import recording
from ..job import Input, Job
from .annotate import REPORT
from .stacks import PERF_CHILDREN, PERF_INLINE

PACKAGE = FOLDER / "ceph-base"


def unpack_tools() -> None:
    """Installing their package would bring Ceph's services along."""
    with tempfile.TemporaryDirectory() as folder:
        run("env", "-C", folder, "apt-get", "download", PACKAGE.name)
        run("dpkg", "-x", *Path(folder).iterdir(), PACKAGE)


def ceph_recording(name: str, options: str) -> Input:
    tools = PACKAGE / "usr" / "bin"
    plain = recording(name, options, WORKLOADS / "place_objects.sh", tools)

    def make(path: Path) -> None:
        if not tools.exists():
            unpack_tools()
        plain.make(path)

    return Input(plain.name, make)


FLAT = ceph_recording("ceph", "-F 10000")
STACKS = ceph_recording("ceph-dwarf", "-F 1000 --call-graph dwarf")

FUNCTION = "crush_bucket_choose"  # its unit is among the last, which is the worst case

JOBS = [
    Job("report/ceph", [FLAT], "report -i {0}", [REPORT + "dso,sym"], shows=FUNCTION),
    Job(
        "srcline/ceph",
        [FLAT],
        "report -i {0} -s srcline",
        # perf 6.1 had not finished after 90 s.
        [REPORT.replace("perf", "perf7") + "srcline"],
        shows="mapper.c",
    ),
    Job(
        "annotate/ceph",
        [FLAT],
        "annotate -i {0} --all --view mixed " + FUNCTION,
        ["perf annotate -i {0} --stdio " + FUNCTION],
        shows="jmp",
    ),
    Job(
        "children/ceph",
        [STACKS],
        "report -i {0} --children --no-inline",
        [PERF_CHILDREN + " --no-inline"],
        shows="calc_pg_upmaps",
    ),
    Job(
        "children-inline/ceph",
        [STACKS],
        "report -i {0} --children",
        # perf 6.1 takes twice as long.
        [PERF_INLINE],
        shows="calc_pg_upmaps",
    ),
]
