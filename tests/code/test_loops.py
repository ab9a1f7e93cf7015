"""The table of loops. test_flow.py checks the finding of loops on many more builds."""

import pytest
from support import Event, Field, PerfData, counts, recording_of
from support.perf_event import USUAL_FIELDS
from test_flow import build, marked_loops


@pytest.mark.parametrize("name", ["gcc-pie", "clang-pie", "aarch64", "riscv64-pie"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_known_loops_have_their_depth_and_line(workspace, name, level):
    binary = build(workspace, name, level)
    machine = name.split("-")[0] if "64" in name else "x86_64"
    functions = ["flat", "one_after_another", "multiply"]
    data = recording_of(binary, dict.fromkeys(functions, 1), PerfData(arch=machine))
    loops = workspace.json("loops", "-i", data.write(workspace / "perf.data"))["loops"]
    for function in functions:
        found = [(loop["line"], loop["depth"]) for loop in loops if loop["symbol"] == function]
        assert sorted(found) == marked_loops()[function]
    assert "loop 1.1.1" in workspace.hotloop("annotate", "multiply", "--all").stdout


@pytest.fixture
def binary(workspace):
    return build(workspace, "gcc-pie", "-O2")


def headers(workspace, binary, function):
    recording_of(binary, {function: 1}).write(workspace / "perf.data")
    return [int(loop["header"], 16) for loop in workspace.json("loops", function)["loops"]]


def test_loops_rank_by_total_cost_with_inner_ones_below(workspace, binary):
    outer, middle, inner = headers(workspace, binary, "multiply")
    (flat,) = headers(workspace, binary, "flat")
    data = PerfData()
    base = data.load(binary)
    for address, count in {outer: 1, middle: 2, inner: 4, flat: 6}.items():
        data.sample(base + address, repeat=count)
    data.sample(base + binary.address("use"), repeat=7)
    data.write(workspace / "perf.data")

    loops = workspace.json("loops")["loops"]
    assert [
        (row["symbol"], row["depth"], row["samples"], row["self_samples"]) for row in loops
    ] == [
        ("multiply", 1, 7, 1),
        ("multiply", 2, 6, 2),
        ("multiply", 3, 4, 4),
        ("flat", 1, 6, 6),
    ]
    assert loops[0]["percent"] == 35 and loops[2]["body"] == "scalar float"
    assert loops[3]["calls"] == 1
    assert counts(workspace.json("loops", "flat")["loops"], "symbol") == {"flat": 6}
    assert len(workspace.json("loops", "--percent-limit", "25")["loops"]) == 3
    assert "loop 1.1.1" in workspace.hotloop().stdout


def test_events_explain_a_loop(workspace, binary):
    (flat,) = headers(workspace, binary, "flat")
    periods = {"cycles": 4000, "instructions": 1000, "branches": 200, "branch-misses": 10}
    events = [Event(name) for name in periods]
    data = PerfData(*events)
    base = data.load(binary)
    for event, period in zip(events, periods.values()):
        data.sample(base + flat, event=event, period=period)
    data.write(workspace / "perf.data")

    (loop,) = workspace.json("loops")["loops"]
    assert (loop["ipc"], loop["branch_miss_percent"]) == (0.25, 5)
    assert "IPC 0.25   Branch misses 5.00%" in workspace.hotloop("annotate").stdout


@pytest.mark.parametrize("step", [1, -1])
def test_figures_do_not_mix_inputs_that_lack_them(workspace, binary, step):
    (flat,) = headers(workspace, binary, "flat")

    def write(name, *events, **fields):
        data = PerfData(*events)
        base = data.load(binary)
        for event in events:
            data.sample(base + flat, repeat=10, event=event, **fields)
        return data.write(workspace / name)

    def ask(*inputs):
        return workspace.json("loops", *(word for path in inputs[::step] for word in ("-i", path)))

    plain = write("plain.data", Event("cycles"))
    both = write("both.data", Event("cycles"), Event("instructions"))
    user = write("user.data", Event("instructions:u"))
    fields = USUAL_FIELDS | Field.WEIGHT | Field.DATA_SRC
    memory = write("mem.data", Event("cycles", fields=fields), weight=200, data_source=0x82 << 5)

    mixed = ask(plain, both)
    assert "ipc" not in mixed["loops"][0]
    assert any("IPC is left out" in entry["message"] for entry in mixed["notes"])
    assert ask(both, user)["loops"][0]["ipc"] == 1
    assert (
        ask(both, write("again.data", Event("instructions"), Event("cycles")))["loops"][0]["ipc"]
        == 1
    )
    (loop,) = ask(plain, memory)["loops"]
    assert (loop["latency"], loop["memory_levels"]) == (200, "RAM 100%")
