"""Workers guess where records begin. No guess may change the answer."""

import random

import pytest

from support import Event, Field, PerfData, counts, note_codes, recording_of
from support.perf_data import Record
from support.perf_event import USUAL_FIELDS

MIB = 1 << 20


def with_decoys(trio, seed, order="<"):
    """Samples of alpha whose raw data holds whole samples of beta, as stack copies do."""
    choose = random.Random(seed)
    data = PerfData(Event("cycles", USUAL_FIELDS | Field.RAW), order=order)
    decoy = recording_of(trio, {"beta": 1}, data).records.pop()
    base, size, count = data.load(trio), 0, 0
    while size < 10 * MIB:
        raw = b"1234" + decoy * choose.choice([0, 5, 100, 1000])
        data.sample(base + trio.address("alpha"), raw=raw)
        size, count = size + len(data.records[-1]), count + 1
        if choose.random() < 0.01:
            data.add(Record.FINISHED_ROUND)
    return data, count


@pytest.mark.parametrize("seed, order", [(1, "<"), (2, "<"), (3, ">")])
def test_records_inside_records_are_never_counted(workspace, trio, seed, order):
    data, count = with_decoys(trio, seed, order)
    data.write(workspace / "perf.data")
    for jobs in (1, 2, 7):
        assert workspace.functions("perf.data", "-j", jobs) == {"alpha": count}


def test_nothing_after_damage_is_counted(workspace, trio):
    data, count = with_decoys(trio, 4)
    data.records.append(bytes(8))
    recording_of(trio, {"beta": 1}, data)
    data.records += data.records[-1:] * 200_000
    data.write(workspace / "perf.data")
    answer = workspace.json("report", "-j", 4)
    assert counts(answer["rows"], "symbol") == {"alpha": count}
    assert "damaged-file" in note_codes(answer)


def test_an_event_that_a_pipe_describes_late(workspace, trio):
    fields = USUAL_FIELDS | Field.IDENTIFIER
    *early, late = events = [Event(name, fields) for name in ("cycles", "branches", "instructions")]
    data = PerfData(*events)
    data.events = early
    recording_of(trio, {"alpha": 1}, data)
    data.records += data.records[-1:] * 99_999
    data.add(Record.HEADER_ATTR, data._attributes(late) + data._ids(late))
    recording_of(trio, {"beta": 1}, data, event=late)
    data.records += data.records[-1:] * 149_999
    data.write(workspace / "perf.data", pipe=True)
    found = workspace.json("info", "-j", 4)["events"]
    assert [event["samples"] for event in found] == [100_000, 0, 150_000]
