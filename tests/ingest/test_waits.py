"""Switch records and sightings as the events off-cpu and wall."""

import struct

import pytest
from support import Event, Field, PerfData, counts
from support.carried import Carrier
from support.perf_event import SOFTWARE, USUAL_FIELDS
from support.stacks import USER_MARKER

MS = 10**6
START = 1000 * MS
TIMING, SIGHTING, RUN = 12, 13, 14
LOCK, CONDITION, SLEEP, READ = 2, 3, 4, 5


class Scene:
    """A recording of cpu-clock, in which times are milliseconds from its start."""

    def __init__(self, workspace, trio, *more_events):
        fields = USUAL_FIELDS | Field.IDENTIFIER
        self.data = PerfData(Event("cpu-clock", fields), *more_events)
        self.workspace, self.trio = workspace, trio
        self.base = self.data.load(trio, time=1)
        self.carrier = Carrier(self.data)
        self.timing(0, True)

    def at(self, time):
        return START + round(time * MS)

    def address(self, function):
        return self.base + self.trio.address(function)

    def timing(self, time, is_on):
        self.carrier.add(TIMING, self.at(time), is_on)

    def switch(self, time, is_out=False, **options):
        self.data.switch(is_out, time=self.at(time), **options)

    def see(self, begin, end, function, kind, tid=100):
        chain = struct.pack("<3Q", USER_MARKER, USER_MARKER, self.address(function))
        self.carrier.add(SIGHTING, 100, tid, self.at(begin), self.at(end), kind, content=chain)

    def wait(self, begin, end, function=None, kind=SLEEP, tid=100):
        self.switch(begin, is_out=True, tid=tid)
        self.switch(end, tid=tid)
        if function:
            self.see(begin + 0.01, begin + 0.02, function, kind, tid)

    def stacks(self, event="off-cpu", *options):
        path = self.data.write(self.workspace / "perf.data")
        command = (
            "export",
            "--to",
            "folded",
            "--weight",
            "period",
            "-e",
            event,
            "-i",
            path,
            *options,
        )
        lines = self.workspace.hotloop(*command).stdout.splitlines()
        return {s: int(n) / MS for s, n in (line.rsplit(" ", 1) for line in lines)}


@pytest.fixture
def scene(workspace, trio):
    return Scene(workspace, trio)


def test_wall_time_is_running_and_waiting(scene):
    scene.switch(0)
    scene.data.sample(scene.address("alpha"), time=scene.at(5), period=8 * MS)
    scene.switch(10, is_out=True, is_preempted=True)
    scene.switch(30)
    scene.wait(31, 131, "beta", LOCK)
    scene.data.exit(time=scene.at(132))
    waits = {"alpha;[waiting for a CPU]": 20, "beta;[waiting: lock]": 100}
    assert scene.stacks() == waits
    assert scene.stacks("wall") == {**waits, "alpha": 8, "[running, not sampled]": 4}


def test_a_listing_has_columns_for_waits_only_on_request(scene):
    scene.data.sample(scene.address("alpha"), time=scene.at(5), period=8 * MS)
    scene.wait(31, 131, "beta", LOCK)
    scene.data.write(scene.workspace / "perf.data")

    def rows(*options):
        text = scene.workspace.hotloop("annotate", "alpha", *options).stdout
        return [row.split() for row in text.splitlines()[1:]]

    assert not {"off-cpu", "wall"} & set(rows()[0])
    assert sum(row.count("100.0") for row in rows()) == 1
    assert rows("-e", "cpu-clock,wall")[0] == ["cpu-clock", "wall"]


def test_a_choice_of_times_takes_part_of_a_wait(scene):
    scene.wait(0, 100, "beta")
    assert scene.stacks("off-cpu", "--time", "1.0,1.025") == {"beta;[waiting: sleep]": 25}


def test_a_sighting_during_which_the_thread_ran_is_dropped(scene):
    scene.wait(0, 50)
    scene.see(49, 52, "beta", READ)
    scene.wait(51, 100)
    assert scene.stacks() == {"[waiting]": 99}


def test_seen_short_waits_stand_only_for_those_of_their_length(scene):
    for i in range(100):
        scene.wait(10 * i, 10 * i + 2, "alpha" if i < 6 else "beta" if i < 8 else None)
        scene.wait(10 * i + 3, 10 * i + 3.1, "omega" if i == 0 else None)
    scene.wait(1000, 1040)
    assert scene.stacks() == {
        "alpha;[waiting: sleep]": 150,
        "beta;[waiting: sleep]": 50,
        "omega;[waiting: sleep]": 0.1,
        "[waiting]": 49.9,
    }


def test_a_pause_of_the_recording_is_no_wait(scene):
    scene.switch(0, is_out=True)
    scene.timing(20, False)
    scene.timing(500, True)
    scene.switch(530)
    assert scene.stacks() == {"[waiting]": 50}


@pytest.mark.parametrize(
    "threads, kind, rounds, is_idle",
    [
        (20, CONDITION, 1, True),
        (9, CONDITION, 1, False),
        (20, LOCK, 1, False),
        (20, READ, 20, False),
    ],
)
def test_only_many_threads_at_rest_are_an_idle_pool(scene, threads, kind, rounds, is_idle):
    length = 1000 / rounds
    for tid in range(101, 101 + threads):
        for i in range(rounds):
            scene.wait(i * length, (i + 1) * length - 0.001, "omega", kind, tid)
    scene.wait(0, 300, "beta")
    pool = sum(n for s, n in scene.stacks().items() if s.startswith("omega"))
    assert pool == pytest.approx(0 if is_idle else 1000 * threads, rel=0.001)


def test_a_sample_of_the_switch_gives_its_stack(workspace, trio):
    fields = USUAL_FIELDS | Field.IDENTIFIER | Field.CALLCHAIN
    switches = Event("context-switches", fields, period=1, code=(SOFTWARE, 3))
    scene = Scene(workspace, trio, switches)
    chain = [USER_MARKER, scene.address("beta")]
    scene.data.sample(chain[1], event=switches, time=scene.at(9.99), callchain=chain)
    scene.wait(10, 60)
    scene.wait(61, 81)
    assert scene.stacks() == {"[cut stack];beta;[waiting]": 50, "[waiting]": 20}


def test_perfs_own_switch_records(workspace):
    recording = workspace.record("sleep", "0.3", options=("--switch-events",))
    waited = counts(workspace.report(recording, "-e", "off-cpu")["rows"], "symbol", of="period")
    assert 290 * MS < waited["[waiting]"] <= workspace.json(recording)["elapsed"]


def verdict(scene):
    path = scene.data.write(scene.workspace / "perf.data")
    return scene.workspace.hotloop(path).stdout.splitlines()[1]


@pytest.mark.parametrize(
    "running, is_preempted, expected",
    [
        (900, False, "cpu-clock"),
        (200, False, "Most of the time was waiting: 80% of the working threads' time"),
        (200, True, "Much of the time was waiting for a CPU: 80% of the working threads' time"),
    ],
)
def test_the_verdict_is_about_the_threads_that_work(scene, running, is_preempted, expected):
    for tid in range(101, 106):
        scene.wait(0, 1000, "omega", CONDITION, tid)
    scene.switch(0)
    scene.data.sample(scene.address("alpha"), time=scene.at(5), period=running * MS)
    scene.switch(running, is_out=True, is_preempted=is_preempted)
    scene.switch(1000)
    scene.carrier.add(RUN, 1000 * MS, running * MS)
    assert verdict(scene).startswith(expected)
    if is_preempted:
        assert scene.workspace.json()["waits"][0]["wait"] == "[waiting for a CPU]"


def test_diff_names_the_functions_that_waited(workspace, trio):
    for name, in_beta in (("old", 500), ("new", 100)):
        scene = Scene(workspace, trio)
        scene.wait(0, 200, "alpha", LOCK)
        scene.wait(201, 201 + in_beta, "beta", LOCK)
        scene.wait(800, 850)
        scene.data.write(workspace / name)
    rows = workspace.json("diff", "-e", "off-cpu", "old", "new")["rows"]
    assert {row["symbol"]: (row["old_period"] / MS, row["new_period"] / MS) for row in rows} == {
        "alpha": (200, 200),
        "beta": (500, 100),
        "[waiting]": (50, 50),
    }
    listing = workspace.hotloop("diff", "-e", "off-cpu", "old", "new", "beta").stdout
    assert listing.count("500.00") > 1


def test_a_java_methods_waits_are_one_row_without_the_jvms_stubs(scene):
    code = 0x10000
    names = ["Svc.audit()", "Svc.audit()", "monitorenter_nofpu Runtime1 stub"]
    lines = [f"{code + 0x100 * i:x} 100 {name}\n" for i, name in enumerate(names)]
    (scene.workspace / "perf-100.map").write_text("".join(lines))
    scene.data.mmap(code, 0x1000, "//anon", time=2)
    for i in range(2):
        callers = (code + 0x210, code + 0x100 * i + 0x10)
        chain = struct.pack("<4Q", USER_MARKER, USER_MARKER, *callers)
        begin = 200 * i
        scene.wait(begin, begin + 100)
        times = (scene.at(begin + 1), scene.at(begin + 2))
        scene.carrier.add(SIGHTING, 100, 100, *times, CONDITION, content=chain)
    scene.data.write(scene.workspace / "perf.data")
    waits = scene.workspace.json("--jit", "100=perf-100.map")["waits"]
    assert [(row["symbol"], row["period"]) for row in waits] == [("Svc.audit()", 200 * MS)]


def test_running_without_samples_is_spread_over_the_threads_life(scene):
    scene.switch(0)
    scene.data.sample(scene.address("alpha"), time=scene.at(0), period=MS)
    scene.data.sample(scene.address("alpha"), time=scene.at(1000), period=MS)
    scene.switch(1000, is_out=True)
    first_half = scene.stacks("wall", "--time", "0%,50%")
    assert first_half["[running, not sampled]"] == pytest.approx(500, rel=0.03)
