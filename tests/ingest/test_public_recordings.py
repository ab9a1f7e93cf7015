"""Recordings from other hardware, kernels and recorders give what perf 7.2 reads in them."""

import csv
from collections import defaultdict

import pytest

from support import SHARED_RECORDINGS, counts


def read_expectations():
    expected = defaultdict(dict)
    if SHARED_RECORDINGS.is_dir():
        with open(SHARED_RECORDINGS / "expected.tsv", newline="") as table:
            for row in csv.DictReader(table, delimiter="\t"):
                expected[row["file"]][row["event"]] = (int(row["samples"]), int(row["period"]))
    return expected


EXPECTED = read_expectations()
each_file = pytest.mark.parametrize("name", list(EXPECTED) or ["absent"])


@each_file
def test_samples_and_periods(workspace, recordings, name):
    events = workspace.json("info", "-i", recordings / name)["events"]
    found = {each["name"]: (each["samples"], each["period"]) for each in events if each["samples"]}
    assert found == EXPECTED[name]


@each_file
def test_every_sample_is_in_some_row(workspace, recordings, name):
    for event, expected in EXPECTED[name].items():
        rows = workspace.report(recordings / name, "-e", event, "-s", "comm,dso,sym")["rows"]
        assert (sum(row["samples"] for row in rows), sum(row["period"] for row in rows)) == expected


@each_file
def test_summary_names_each_event(workspace, recordings, name):
    summary = workspace.hotloop(recordings / name).stdout
    assert [event for event in EXPECTED[name] if event not in summary] == []


def test_a_foreign_kernel_gets_no_names_from_this_one(workspace, recordings):
    rows = workspace.report(recordings / "perf/callgraph-3.8.data")["rows"]
    assert set(counts([row for row in rows if "kernel" in row["dso"]], "symbol")) == {None}


def test_simpleperf_files_carry_their_own_symbols(workspace, recordings):
    functions = workspace.functions(recordings / "simpleperf/perf_with_jit_symbol.data")
    assert functions.get(None, 0) < sum(functions.values()) / 2
