"""`perf record --off-cpu`, in its first layout and with everything in the raw data."""

import struct

import pytest
from support import Event, Field, PerfData, counts
from support.perf_event import SOFTWARE, USUAL_FIELDS, Mode
from support.stacks import USER_MARKER

CLOSING_TIME = 0xFFFFFFFF << 32
SECOND = 10**9


@pytest.fixture(params=["raw", "fields"])
def off_cpu(request, workspace, trio):
    """Two seconds of cycles in alpha, and sleeps in beta and omega that perf writes at the end."""
    is_raw = request.param == "raw"
    fields = USUAL_FIELDS | Field.IDENTIFIER
    cycles = Event("cycles", fields)
    extra = Field.RAW if is_raw else Field.CALLCHAIN
    sleeps = Event("offcpu-time", fields | extra, period=1, code=(SOFTWARE, 10))
    data = PerfData(cycles, sleeps)
    base = data.load(trio)
    for time in (2, 3, 4):
        data.sample(base + trio.address("alpha"), time=time * SECOND)
    for index, (name, duration) in enumerate([("beta", 700), ("omega", 300)]):
        chain = [USER_MARKER, base + trio.address(name)]
        common = {"event": sleeps, "time": CLOSING_TIME + index}
        if is_raw:
            raw = struct.pack("<iiQQ2QQ4x", 100, 101, duration, 2, *chain, 0)
            data.sample(0, Mode.KERNEL, pid=0, period=0, raw=raw, **common)
        else:
            data.sample(chain[1], tid=101, period=duration, callchain=chain, **common)
    return data.write(workspace / "perf.data")


def test_sleeps_have_their_thread_function_and_length(workspace, off_cpu):
    rows = workspace.report(off_cpu, "-e", "offcpu-time", "-s", "pid,tid,sym")["rows"]
    assert counts(rows, "pid", "tid", "symbol", of="period") == {
        (100, 101, "beta"): 700,
        (100, 101, "omega"): 300,
    }
    assert workspace.functions(off_cpu, "-e", "offcpu-time", "--focus", "beta") == {"beta": 1}


def test_sleeps_do_not_stretch_the_recording(workspace, off_cpu):
    assert workspace.functions(off_cpu, "--time", "0%-60%") == {"alpha": 2}
    assert len(workspace.functions(off_cpu, "-e", "offcpu-time", "--time", "60%-100%")) == 2


def test_sleeps_are_the_event_off_cpu_too(workspace, off_cpu):
    folded = workspace.hotloop("export", "--to", "folded", "-e", "off-cpu", "-i", off_cpu).stdout
    assert sorted(folded.splitlines()) == [
        "[cut stack];beta;[waiting] 700",
        "[cut stack];omega;[waiting] 300",
    ]
