"""The branch stacks of samples: against perf, and against what a followed program did."""

import platform
import re
from collections import Counter

import pytest

from support import Event, Field, PerfData, note_codes, traces
from support.execution import Kind
from support.scenes import Scenes

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is for x86-64")
FIELDS = traces.TIMED_FIELDS | Field.BRANCH_STACK


@pytest.fixture(scope="module")
def scenes(module_workspace):
    return Scenes(module_workspace)


def totals(answer, field):
    sums = Counter()
    for row in answer["branches"]:
        sums[int(row["from"], 16), int(row["to"], 16)] += row[field]
    return +sums


@pytest.mark.parametrize("name", ["test.lbr", "branch-4.14", "raw_callgraph_branch-3.4"])
def test_edges_are_perfs(workspace, recordings, name):
    """perf prints run-time addresses, which share their place within a page with ours."""
    recording = recordings / "perf" / f"{name}.data"
    text = " ".join(workspace.perf_script(recording, "brstack"))
    counts, misses = Counter(), Counter()
    for source, target, outcome in re.findall(r"0x(\w+)/0x(\w+)/(.)/", text):
        if (source, target) != ("0", "0"):
            counts[source[-3:].zfill(3), target[-3:].zfill(3)] += 1
            misses[source[-3:].zfill(3), target[-3:].zfill(3)] += outcome == "M"
    answer = workspace.json("branches", "-i", recording)
    for field, expected in [("count", counts), ("mispredicted", +misses)]:
        ours = Counter()
        for (source, target), count in totals(answer, field).items():
            ours[f"{source % 4096:03x}", f"{target % 4096:03x}"] += count
        assert ours == expected
    assert counts and not answer["exact"]


@on_x86
def test_edges_kinds_and_mispredictions_are_the_true_ones(workspace, scenes):
    execution = scenes["indirect"]

    def flags(step):
        return traces.MISPREDICTED if step.kind == Kind.INDIRECT_CALL else traces.PREDICTED

    recording = traces.lbr(execution, period=1, depth=1, flags=flags).write(workspace / "perf.data")
    answer = workspace.json("branches", "-i", recording)
    assert totals(answer, "count") == execution.edges()
    kinds = {step.address: step.kind.name.lower().replace("_", "-") for step in execution.steps}
    for row in answer["branches"]:
        assert row["kind"] == kinds[int(row["from"], 16)]
        assert row["mispredicted"] == row["count"] * (row["kind"] == "indirect-call")
    assert len(workspace.perf_script(recording, "brstack")) == execution.edges().total()

    rows = workspace.json("branches", "other_leaf", "-i", recording)["branches"]
    assert len(rows) == 4 and all("other_leaf" in (r["symbol"], r["to_symbol"]) for r in rows)


@on_x86
def test_trip_counts_are_estimated_from_runs(workspace, scenes):
    data = traces.lbr(scenes["loops"], period=3, flags=lambda step: traces.PREDICTED | 9 << 4)
    recording = data.write(workspace / "perf.data")
    inner = workspace.json("loops", "nest", "-i", recording)["loops"][1]
    assert inner["iterations_per_entry"] == pytest.approx(20, rel=0.15)
    assert not inner["iterations_exact"]
    text = workspace.hotloop("annotate", "nest", "-i", recording).stdout
    assert re.search(r"~[\d.]+ iterations", text) and "9.0 cycles" in text


@on_x86
def test_filtered_branches_make_no_runs(workspace, scenes):
    only_conditional = 1 << 10
    data = traces.lbr(scenes["loops"], period=3, branch_type=only_conditional)
    recording = data.write(workspace / "perf.data")
    assert "iterations" not in workspace.json("loops", "nest", "-i", recording)["loops"][0]


@pytest.mark.parametrize("order", "<>")
def test_flags_are_read_in_either_byte_order(workspace, order):
    # Mispredicted, 7 cycles, an indirect call. Big-endian compilers fill bit fields from the top.
    flags = 1 | 7 << 4 | 5 << 20 if order == "<" else 1 << 63 | 7 << 44 | 5 << 40
    data = PerfData(Event("cycles", FIELDS), order=order)
    data.sample(0x2000, branches=((0x1000, 0x2000, flags), (0, 0, 0)))
    (row,) = workspace.json("branches", "-i", data.write(workspace / "perf.data"))["branches"]
    assert (row["mispredicted"], row["cycles"], row["kind"]) == (1, 7, "indirect-call")


@pytest.mark.parametrize("last", [traces.PREDICTED, traces.MISPREDICTED])
def test_a_recording_that_calls_all_branches_predicted_gives_no_rate(workspace, last):
    data = PerfData(Event("cycles", FIELDS))
    data.sample(0x2000, branches=((0x1000, 0x2000, last), (0x800, 0x900, traces.PREDICTED)))
    recording = data.write(workspace / "perf.data")
    is_told = last == traces.MISPREDICTED
    assert workspace.json("branches", "-i", recording)["has_predictions"] == is_told
    assert ("mispredicted" in workspace.hotloop("branches", "-i", recording).stdout) == is_told


def test_a_recording_without_branches_says_how_to_get_them(workspace):
    data = PerfData()
    data.sample(0x1000)
    answer = workspace.json("branches", "-i", data.write(workspace / "perf.data"))
    assert answer["branches"] == [] and "no-branches" in note_codes(answer)
