"""The pprof export, as `go tool pprof` reads it."""

import re

import pytest
from support import Event, PerfData, counts, recording_of, require


def pprof(workspace, *arguments):
    require("go")
    command = ["go", "tool", "pprof", "-symbolize=none", *arguments, "out.pb.gz"]
    return workspace.run(*command).stdout


def top(workspace, index, *arguments):
    """(flat, cumulative) by function."""
    options = ["-top", "-nodefraction=0", f"-sample_index={index}", "-unit=ns", *arguments]
    rows = re.findall(
        r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", pprof(workspace, *options), re.M
    )
    return {re.sub(r" \(.*inline\)", "", name): (int(a), int(b)) for a, b, name in rows}


def export(workspace, *arguments):
    workspace.hotloop("export", "--to", "pprof", "-o", "out.pb.gz", *arguments)
    return (workspace / "out.pb.gz").read_bytes()


@pytest.fixture(scope="module")
def trio(module_workspace):
    return module_workspace.compile("trio.c")


def test_totals_of_a_real_recording_are_ours(workspace):
    program = workspace.compile("two_jobs.c", flags=["-fno-omit-frame-pointer"])
    workspace.record(program, options=["-g"])
    assert export(workspace, "-j", "1") == export(workspace, "-j", "3")
    theirs = top(workspace, "samples")
    rows = workspace.report("perf.data", "--children")["rows"]
    # To pprof, an inlined call has the cost of its own instructions.
    own = counts(workspace.report("perf.data", "-s", "inline")["rows"], "inline")
    totals = counts(rows, "symbol", of="total_samples")
    for name in ("work_for", "tuned", "untouched", "main"):
        assert theirs[name] == (own.get(name, 0), totals[name])
    assert sum(flat for flat, _ in theirs.values()) == sum(own.values())


def test_events_threads_lines_and_build_ids_are_carried(workspace, trio):
    data = PerfData(Event("cycles"), Event("cache-misses", period=7))
    recording_of(trio, data=data, build_id=trio.build_id)
    data.comm("helper \udcff", tid=7777)
    alpha = data.load(trio) + trio.address("alpha")
    data.sample(alpha, repeat=3, tid=7777, event=data.events[1])
    data.write(workspace / "perf.data")
    export(workspace)

    assert top(workspace, "cycles", "-noinlines")["beta"] == (4000, 4000)
    assert top(workspace, "cache-misses", "-noinlines", "-tagfocus=comm=helper") == {
        "alpha": (21, 21)
    }
    raw = pprof(workspace, "-raw")
    assert "tid:[7777" in raw and f"{trio} {trio.build_id.hex()}" in raw
    line = workspace.json("annotate", "alpha")["functions"][0]["instructions"][0]
    assert re.search(rf"{line['address']} M=\d+ \S+ {line['file']}:{line['line']}[: ]", raw)


def test_code_without_its_file_is_left_for_the_store_to_name(workspace):
    data = PerfData()
    data.mmap(0x400000, 0x2000, "/no/such/program")
    data.sample(0x400010, repeat=3)
    data.write(workspace / "perf.data")
    export(workspace)
    assert top(workspace, "samples") == {"[program]": (3, 3)}
