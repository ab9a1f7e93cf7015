"""Filters and sort keys, on a recording in which each sample's period is a bit of its own."""

import pytest

from support import Event, PerfData, counts

SECOND = 10**9


@pytest.fixture(scope="module")
def recording(module_workspace, trio):
    data = PerfData(Event("cycles:u"), Event("instructions:u"))
    data.comm("server", exec=True, pid=10, time=0)
    base = data.load(trio, pid=10, time=0)
    data.mmap(0x10000, 0x1000, "/absent/libother.so", pid=10, time=0)
    data.fork(10, pid=10, tid=11, time=1)
    data.comm("worker", pid=10, tid=11, time=2)
    data.fork(10, pid=20, time=3)
    alpha, beta = base + trio.address("alpha"), base + trio.address("beta")
    data.sample(alpha, period=1, pid=10, cpu=0, time=1 * SECOND)
    data.sample(beta, period=2, pid=10, tid=11, cpu=1, time=2 * SECOND)
    data.sample(alpha, period=4, pid=20, cpu=2, time=3 * SECOND)
    data.sample(0x10000, period=8, pid=20, cpu=3, time=4 * SECOND)
    data.sample(beta, period=16, pid=10, event=data.events[1], time=5 * SECOND)
    return data.write(module_workspace / "perf.data")


@pytest.mark.parametrize(
    "options, period",
    [
        ("", 1 + 2 + 4 + 8),
        ("-e instructions:u", 16),
        ("-e instructions", 16),
        ("--pid 10", 1 + 2),
        ("--pid 10,20", 1 + 2 + 4 + 8),
        ("--tid 11", 2),
        ("-c worker", 2),
        ("-c server", 1 + 4 + 8),
        ("-d trio", 1 + 2 + 4),
        ("-d /absent/libother.so", 8),
        ("-C 2", 4),
        ("-C 0,2-3", 1 + 4 + 8),
        ("--time 1.5,3.5", 2 + 4),
        ("--time 2,3", 2 + 4),
        ("--time 2.000000001,", 4 + 8),
        ("--time ,1.999999999", 1),
        ("--pid 20 -d trio", 4),
        ("--pid 30", 0),
    ],
)
def test_filters(workspace, recording, options, period):
    answer = workspace.report(recording, *options.split())
    assert sum(row["period"] for row in answer["rows"]) == answer["period"] == period


def test_filters_apply_to_listings(workspace, recording):
    (function,) = workspace.json("annotate", "-i", recording, "--pid", "20", "alpha")["functions"]
    assert function["samples"] == function["instructions"][0]["samples"] == 1


def test_percent_limit(workspace, recording):
    text = workspace.hotloop("report", "-i", recording, "--percent-limit", "20").stdout
    assert "alpha" in text and "beta" not in text


@pytest.mark.parametrize(
    "key, field, periods",
    [
        ("sym", "symbol", {None: 8, "alpha": 5, "beta": 2}),
        ("comm", "comm", {"server": 13, "worker": 2}),
        ("pid", "pid", {20: 12, 10: 3}),
        ("tid", "tid", {20: 12, 11: 2, 10: 1}),
        ("cpu", "cpu", {3: 8, 2: 4, 1: 2, 0: 1}),
    ],
)
def test_one_row_for_each_value_heaviest_first(workspace, recording, key, field, periods):
    rows = workspace.report(recording, "-s", key)["rows"]
    assert [(row[field], row["period"]) for row in rows] == list(periods.items())


def test_objects_keep_their_recorded_paths(workspace, recording, trio):
    rows = workspace.report(recording, "-s", "dso")["rows"]
    assert counts(rows, "dso") == {str(trio): 3, "/absent/libother.so": 1}


def test_an_unknown_event_lists_the_recorded_ones(workspace, recording):
    said = workspace.hotloop("report", "-i", recording, "-e", "faults", status=(1, 2)).stderr
    assert "cycles:u" in said and "instructions:u" in said


@pytest.mark.parametrize("last", [2**60 + 3, 2**64 - 2])
def test_all_of_a_span_that_no_double_holds(workspace, last):
    data = PerfData()
    for time in (1, last):
        data.sample(0x1000, time=time)
    assert workspace.report(data, "--time", "0%,100%")["samples"] == 2
