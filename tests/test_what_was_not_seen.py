"""What the reading commands say of the limits of a profile."""

import pytest
from support import PerfData


@pytest.mark.parametrize(
    "path, is_library",
    [
        ("/usr/lib/x86_64-linux-gnu/libabsent.so.6", True),
        ("/lib64/libabsent.so.6", True),
        ("/usr/lib/postgresql/15/bin/postgres", False),
        ("/usr/lib/postgresql/15/lib/plpgsql.so", False),
        ("/usr/libexec/mysqld", False),
        ("/library/program", False),
    ],
)
def test_a_program_under_usr_lib_is_no_system_library(workspace, path, is_library):
    data = PerfData()
    data.mmap(0x1000, 0x1000, path)
    data.sample(0x1000)
    data.write(workspace / "perf.data")
    assert ("system libraries" in workspace.hotloop().stdout) == is_library
