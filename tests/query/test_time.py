"""report -s time, --time and --unit, on made-up samples whose times are known."""

import random
import re
from collections import Counter
from datetime import datetime, timezone

import pytest

from support import Event, Field, PerfData, counts
from support.perf_event import USUAL_FIELDS

SECOND = 10**9
START = 5000 * SECOND + 123
CLOCK_FEATURE = 29
# In Tokyo, midnight comes 1.5 seconds into the recording.
START_DATE = int(datetime(2026, 3, 1, 14, 59, 58, tzinfo=timezone.utc).timestamp()) * SECOND
START_DATE += SECOND // 2
TOKYO = {"TZ": "JST-9"}


def write(path, program, samples, is_dated=True, event="cpu-clock"):
    data = PerfData(Event(event, USUAL_FIELDS))
    if is_dated:
        data.features[CLOCK_FEATURE] = data.pack("IIQQ", 1, 1, START_DATE, START)
    data.comm("trio", exec=True, time=1)
    base = data.load(program, time=2)
    for time, tid, period, name in samples:
        data.sample(base + program.address(name), time=START + time, tid=tid, period=period)
    data.write(path)


@pytest.fixture(scope="module")
def program(module_workspace):
    return module_workspace.compile("spike.c", flags=["-O1", "-pthread"])


@pytest.fixture(scope="module")
def samples(module_workspace, program):
    """Out of order, over 3.9 seconds, with a gap from 2 to 3 and a burst from 1 to 2."""
    chance = random.Random(7)

    def some(count, start, end, name):
        return [
            (
                chance.randrange(start, end),
                chance.choice([11, 12]),
                chance.randint(1, 10**6),
                name,
            )
            for _ in range(count)
        ]

    samples = [(0, 11, 5, "serve"), (39 * SECOND // 10, 11, 5, "serve")]
    samples += some(4000, 0, 2 * SECOND, "serve") + some(2000, 3 * SECOND, samples[1][0], "serve")
    samples += some(9000, SECOND, 2 * SECOND, "rebuild_index")
    write(module_workspace / "perf.data", program, samples)
    return samples


def test_each_interval_has_a_row_and_every_sample_is_in_one(module_workspace, samples):
    rows = module_workspace.json("report", "-s", "time")["rows"]
    length = SECOND // 5
    assert [row["start"] for row in rows] == list(range(0, 4 * SECOND, length))
    for row in rows:
        periods = [period for time, _, period, _ in samples if 0 <= time - row["start"] < length]
        assert (row["samples"], row["period"]) == (len(periods), sum(periods))
        assert row["threads"] == pytest.approx(sum(periods) / (row["end"] - row["start"]), abs=1e-4)
    hottest = [row["symbol"] for row in rows[::5]]
    assert hottest == ["serve", "rebuild_index", None, "serve"]


def test_time_goes_with_other_keys_and_any_number_of_workers(module_workspace, samples):
    arguments = ["report", "-s", "time,tid,sym", "--time-quantum", "250ms"]
    answer = module_workspace.json(*arguments, "-j1")
    assert answer == module_workspace.json(*arguments, "-j5")
    quarter = SECOND // 4
    assert counts(answer["rows"], "start", "tid", "symbol") == Counter(
        (time - time % quarter, tid, name) for time, tid, _, name in samples
    )
    order = [(row["start"], -row["period"]) for row in answer["rows"]]
    assert order == sorted(order)


def test_the_filter_takes_what_the_table_shows(module_workspace, samples):
    arguments = ["report", "-s", "time", "--time-quantum", "1s"]
    rows = module_workspace.json(*arguments, env=TOKYO)["rows"]
    assert rows[2]["date"] == "2026-03-02T00:00:00.500000000+09:00"
    text = module_workspace.hotloop(*arguments, env=TOKYO).stdout
    shown = re.findall(r"^(\+\S+) +(\S+)", text, re.M)
    assert shown[1] == ("+1,+2", "23:59:59.500")
    for span in (
        shown[1][0],
        f"{shown[1][1]},{shown[2][1]}",
        f"{shown[1][1]}-{shown[2][1]}",
        f"{rows[1]['date']},{rows[2]['date']}",
        "2026-03-01T14:59:59.5Z,2026-03-01 10:00:00.5-05:00",
    ):
        answer = module_workspace.json("report", "--time", span, env=TOKYO)
        assert answer["period"] == rows[1]["period"], span


def test_a_span_is_divided_more_finely_from_the_recordings_start(module_workspace, samples):
    rows = module_workspace.json("report", "-s", "time", "--time", "+1.005,+1.5")["rows"]
    assert (rows[0]["time"], rows[0]["start"]) == ("+1.00,+1.02", 1_005_000_000)
    assert rows[-1]["time"] == "+1.48,+1.50"


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--time 25:00", "--time takes"),
        ("--time 23:59:61", "--time takes"),
        ("-s time --time-quantum 0", "such as 100ms"),
        ("-s time --time-quantum 1ns", "over 100000 intervals"),
    ],
)
def test_bad_times_are_refused(module_workspace, samples, arguments, message):
    assert message in module_workspace.hotloop("report", *arguments.split(), status=2).stderr


def test_what_a_recording_lacks_is_not_made_up(workspace, program):
    write(workspace / "perf.data", program, [(0, 1, 9, "serve")], is_dated=False, event="cycles")
    (row,) = workspace.json("report", "-s", "time")["rows"]
    assert row["date"] is None and "threads" not in row
    assert "time of day" in workspace.hotloop("report", "--time", "12:00,", status=1).stderr
    assert "needs a clock" in workspace.hotloop("report", "--unit", "ms", status=1).stderr

    data = PerfData(Event("cycles", USUAL_FIELDS & ~Field.TIME))
    data.sample(0x1000)
    data.write(workspace / "perf.data")
    assert "no time to sort by" in workspace.hotloop("report", "-s", "time", status=1).stderr


@pytest.mark.parametrize("command", ["report", "report --children", "annotate serve"])
def test_a_clocks_cost_in_milliseconds(module_workspace, samples, command):
    period = sum(period for _, _, period, name in samples if name == "serve")
    text = module_workspace.hotloop(*command.split(), "--unit", "ms").stdout
    assert re.search(rf"^ *{period / 1e6:.2f} ", text, re.M)
    assert module_workspace.json(*command.split(), "--unit", "ms") == module_workspace.json(
        *command.split()
    )
