"""What the reading commands say of the limits of a profile."""

import pytest
from support import Event, PerfData, note, note_codes
from support.perf_event import Mode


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


@pytest.mark.parametrize(
    "event, period, samples, points",
    [
        (Event("cycles", period=100, frequency=True), 10**7, 25, 20),
        (Event("cycles", period=100, frequency=True), 10**7, 100, None),
        (Event("cpu-clock", period=10**7), 10**7, 4, 50),
        (Event("page-faults", period=1), 1, 4, None),
        (Event("page-faults", period=4000, frequency=True), 1, 4, None),
    ],
)
def test_too_few_samples_are_told_of(workspace, trio, event, period, samples, points):
    data = PerfData(event)
    data.sample(data.load(trio) + trio.address("alpha"), repeat=samples, period=period)
    answer = workspace.report(data)
    if points:
        assert f"off by {points} percentage points" in note(answer, "few-samples")["message"]
    else:
        assert "few-samples" not in note_codes(answer)


def test_kernel_code_outside_its_mappings_is_not_blamed_on_lost_records(workspace):
    data = PerfData()
    data.map_kernel(0xFFFFFFFF81000000, 0x1000)
    data.sample(0xFFFFFFFFC0000000, Mode.KERNEL, repeat=3)
    found = note(workspace.report(data), "unnamed-code")
    assert found["samples"] == 3 and "module" in found["message"]
