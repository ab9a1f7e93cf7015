"""What stacks and memory samples add to listings and loops."""

import re

import pytest
from support import Event, Field, PerfData, counts, recording_of
from support.perf_event import USUAL_FIELDS
from support.stacks import USER_MARKER

FLAGS = ["-O0", "-fno-omit-frame-pointer"]


@pytest.fixture(scope="module")
def program(module_workspace):
    return module_workspace.compile("busy_callees.c", flags=FLAGS)


@pytest.fixture
def recording(workspace, program):
    """5 samples under main > drive > work, and 3 under main > descend (thrice) > drive > work."""
    sites = lambda *pairs: [program.after_call(*pair) for pair in pairs]  # noqa: E731
    into_work = ("drive", "work")
    direct = sites(into_work, ("main", "drive"))
    again = ("descend", "descend")
    deep = sites(into_work, ("descend", "drive"), again, again, ("main", "descend"))
    data = PerfData(Event(fields=USUAL_FIELDS | Field.CALLCHAIN))
    base = data.load(program)
    leaf = base + program.address("work") + 4
    for chain, count in [(direct, 5), (deep, 3)]:
        data.sample(leaf, repeat=count, callchain=(USER_MARKER, leaf, *(base + at for at in chain)))
    data.write(workspace / "perf.data")


def test_a_loop_can_rank_by_what_it_calls_with_recursion_counted_once(workspace, recording):
    loops = workspace.json("loops", "--children")["loops"]
    assert [(loop["symbol"], loop["total_samples"], loop["samples"]) for loop in loops] == [
        ("drive", 8, 0),
        ("descend", 3, 0),
        ("work", 0, 0),
    ]
    (loop,) = workspace.json("loops")["loops"]
    assert loop["symbol"] == "work" and "total_samples" not in loop


def test_a_function_with_no_samples_of_its_own_shows_its_calls(workspace, recording):
    (function,) = workspace.json("annotate", "descend")["functions"]
    assert (function["samples"], function["total_samples"]) == (0, 3)
    calls = counts(function["instructions"], "text", of="total_samples")
    assert {text.split()[-1]: total for text, total in calls.items()} == {
        "<descend>": 3,
        "<drive>": 3,
    }

    text = workspace.hotloop("annotate", "descend", "--view", "source", "--unit", "samples").stdout
    assert "37.5% with its callees" in text
    assert re.search(r"loop 1 +busy_callees.c:\d+ +3 ", text)
    assert re.search(r"^ +3 \d+ +descend\(depth - 1\);", text, re.M)


def test_a_real_recording_puts_the_cost_on_the_calling_line(workspace, program):
    workspace.record(program, options=["-g"])
    text = workspace.hotloop("annotate", "drive", "--view", "source").stdout
    assert float(re.search(r"([\d.]+) \d+ +work\(\); // calls work", text)[1]) > 90


def test_memory_samples_give_latency_and_level(workspace, program):
    recording_of(program, {"work": 1}).write(workspace / "perf.data")
    header = workspace.json("loops")["loops"][0]["header"]
    hit, miss = 0x2 << 5, 0x4 << 5
    l1, ram_by_number = hit | 0x8 << 5, hit | 0xD << 33
    data = PerfData(Event("mem-loads", fields=USUAL_FIELDS | Field.WEIGHT | Field.DATA_SRC))
    load = data.load(program) + int(header, 16)
    data.sample(load, repeat=6, weight=300, data_source=ram_by_number)
    data.sample(load, repeat=3, weight=10, data_source=l1)
    data.sample(load, weight=170, data_source=miss | 0x40 << 5)
    data.write(workspace / "perf.data")

    expected = {"latency": 200, "memory_levels": "RAM 60%, L1 30%, other 10%"}
    instructions = workspace.json("annotate")["functions"][0]["instructions"]
    (sampled,) = (found for found in instructions if found["latency"])
    assert sampled.items() >= {"address": header, **expected}.items()
    assert workspace.json("loops")["loops"][0].items() >= expected.items()
    assert "200 cycles: RAM 60%, L1 30%, other 10%" in workspace.hotloop("annotate").stdout
