"""Each shape that a perf.data file takes, on made-up recordings whose answer is known."""

import random
import signal

import pytest

from support import (
    BUILD,
    TRIO_COUNTS,
    Event,
    Field,
    PerfData,
    Read,
    counts,
    note,
    note_codes,
    recording_of,
)
from support.perf_data import Record
from support.perf_event import BRANCH_ANY, BRANCH_HW_INDEX, HARDWARE, USUAL_FIELDS

HOSTS = {
    "usual": {},
    "32-bit": {"word_bits": 32},
    "big-endian": {"order": ">"},
    "big-endian 32-bit": {"order": ">", "word_bits": 32},
    "oldest attributes": {"attribute_size": 64},
    "future attributes": {"attribute_size": 200},
}
USER_CONTEXT = 2**64 - 512


def totals(workspace, data):
    events = workspace.json("info", "-i", data.write(workspace / "perf.data"))["events"]
    return {event["name"]: (event["samples"], event["period"]) for event in events}


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("compression", [None, Record.COMPRESSED, Record.COMPRESSED2])
def test_containers(workspace, trio, host, pipe, compression):
    data = PerfData(Event("cycles:pp"), Event("instructions"), **HOSTS[host])
    recording_of(trio, data=data, build_id=trio.build_id, period=7)
    data.sample(0x1234, event=data.events[1])
    if compression:
        data.compress(compression, piece_size=100)
    answer = workspace.report(data.write(workspace / "perf.data", pipe), "-s", "comm,sym")
    assert (answer["event"], answer["samples"], answer["period"]) == ("cycles:pp", 12, 84)
    assert counts(answer["rows"], "symbol") == TRIO_COUNTS
    assert counts(answer["rows"], "comm") == {"trio": 12}
    assert answer["notes"] == []


@pytest.mark.parametrize("order", "<>")
def test_the_old_magic(workspace, trio, order):
    data = recording_of(trio, data=PerfData(order=order, attribute_size=64))
    assert workspace.functions(data.write(workspace / "old", old_magic=True)) == TRIO_COUNTS


@pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
def test_standard_input(workspace, trio, pipe):
    path = recording_of(trio).write(workspace / "recording", pipe)
    piped = workspace.json("report", "-i", "-", input=path.read_bytes())
    with open(path) as file:
        redirected = workspace.json("report", "-i", "-", stdin=file)
    assert counts(piped["rows"], "symbol") == counts(redirected["rows"], "symbol") == TRIO_COUNTS


def test_a_pipe_given_by_name(workspace, trio):
    stream = recording_of(trio).as_pipe()
    rows = workspace.json("report", "-i", "/dev/stdin", input=stream)["rows"]
    assert counts(rows, "symbol") == TRIO_COUNTS


@pytest.mark.parametrize("seed", range(20))
def test_any_choice_of_sample_fields(workspace, trio, seed):
    """The two events differ, so only the identifier tells how to read a record."""
    choose = random.Random(seed)

    def event(name):
        fields = Field(choose.getrandbits(len(Field)) if seed else 2 ** len(Field) - 1)
        fields &= ~choose.choice([Field.WEIGHT, Field.WEIGHT_STRUCT])
        fields |= Field.IP | Field.TID | Field.TIME | Field.IDENTIFIER
        read = Read(choose.getrandbits(len(Read))) | Read.ID
        return Event(
            name, fields, 50, read=read, branch_type=BRANCH_ANY | seed % 2 * BRANCH_HW_INDEX
        )

    data = PerfData(event("cycles"), event("instructions"), order=choose.choice("<>"))
    ip = data.load(trio) + trio.address("beta")
    for count in range(1, 4):
        for each in data.events:
            data.sample(
                ip,
                event=each,
                counters=[(each.ids[0], 50 * count)],
                callchain=[USER_CONTEXT] + [ip] * count,
                branches=[(ip, ip, 0)] * (count - 1),
                registers=(1, 2, 3) * (count % 2),
                stack=bytes(8 * (count - 1)),
                aux=bytes(8 * count),
            )
    for name in ("cycles", "instructions"):
        answer = workspace.report(data, "-e", name)
        assert (counts(answer["rows"], "symbol"), answer["period"]) == ({"beta": 3}, 150)


def test_a_sample_without_a_period_weighs_its_events(workspace, trio):
    event = Event("cycles", Field.IP | Field.TID, period=123, sample_id_all=False)
    assert totals(workspace, recording_of(trio, data=PerfData(event))) == {"cycles": (12, 12 * 123)}


def test_group_members_weigh_their_counters_growth(workspace):
    """Each CPU has counters of its own, told apart by their ids."""
    shared = {"fields": USUAL_FIELDS | Field.READ, "read": Read.GROUP | Read.ID}
    leader = Event("cycles", ids=(1, 2), **shared)
    data = PerfData(leader, Event("cache-misses", period=0, ids=(3, 4), **shared))
    data.sample(0x1000, id=1, cpu=0, counters=[(1, 100), (3, 5)])
    data.sample(0x1000, id=2, cpu=1, counters=[(2, 1000), (4, 70)])
    data.sample(0x1000, id=1, cpu=0, counters=[(1, 250), (3, 5)])
    data.sample(0x1000, id=2, cpu=1, counters=[(2, 2000), (4, 72)])
    assert totals(workspace, data) == {"cycles": (4, 2250), "cache-misses": (3, 77)}


def test_counter_growth_is_right_across_workers(workspace, trio):
    event = Event("cycles", USUAL_FIELDS | Field.READ, read=Read.GROUP | Read.ID)
    data = PerfData(event)
    base, value = data.load(trio), 0
    for name, growth in [("alpha", 3), ("beta", 11)] * 15_000:
        value += growth
        data.sample(base + trio.address(name), counters=[(event.ids[0], value)])
    rows = workspace.report(data, "-j", "4")["rows"]
    assert counts(rows, "symbol", of="period") == {"alpha": 45_000, "beta": 165_000}


@pytest.mark.parametrize(
    "names, default",
    [
        (["instructions", "cpu-clock", "cycles:u"], "cycles:u"),
        (["page-faults", "task-clock"], "task-clock"),
        (["page-faults", "instructions"], "page-faults"),
    ],
)
def test_the_default_event(workspace, names, default):
    data = PerfData(Event("dummy"), *map(Event, names))
    for event in data.events[1:]:
        data.sample(0x1000, event=event)
    assert workspace.report(data)["event"] == default


def test_events_are_named_without_the_table_of_names(workspace):
    data = PerfData(Event("cycles"), Event("page-faults"))
    data.features.clear()
    data.sample(0x1000, event=data.events[1])
    assert totals(workspace, data) == {"cycles": (0, 0), "page-faults": (1, 1000)}


def test_a_hybrid_cpus_variants_are_shown_together(workspace, trio):
    atom = Event("cpu_atom/cycles/", code=(HARDWARE, 8 << 32))
    core = Event("cpu_core/cycles/", code=(HARDWARE, 4 << 32))
    data = recording_of(trio, {"alpha": 1}, PerfData(atom, core), event=atom)
    recording_of(trio, {"beta": 50}, data, event=core)
    assert workspace.functions(data) == {"alpha": 1, "beta": 50}
    assert workspace.functions(data, "-e", "cycles") == {"alpha": 1, "beta": 50}
    assert workspace.functions(data, "-e", "cpu_atom/cycles/") == {"alpha": 1}


@pytest.mark.parametrize("kind", ["lost", "lost_samples"])
def test_lost_samples_are_noted(workspace, trio, kind):
    data = recording_of(trio)
    getattr(data, kind)(30)
    getattr(data, kind)(12)
    answer = workspace.report(data)
    assert (answer["samples"], note(answer, "lost-samples")["samples"]) == (12, 42)


def test_an_absurd_period_is_noted(workspace, trio):
    data = recording_of(trio, {"alpha": 200})
    ordinary = workspace.report(data)
    answer = workspace.report(recording_of(trio, {"beta": 1}, data, period=2**62))
    assert counts(answer["rows"], "symbol") == {"alpha": 200, "beta": 1}
    assert counts(answer["rows"], "symbol", of="period") == {"alpha": 200_000, "beta": 2**62}
    assert (len(ordinary["notes"]), len(answer["notes"])) == (0, 1)


@pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
def test_unknown_records_and_features_are_skipped(workspace, trio, pipe):
    data = PerfData()
    data.add(50, bytes(24))
    recording_of(trio, data=data, build_id=trio.build_id)
    data.add(200, b"\xff" * 800)
    data.add(Record.FINISHED_ROUND)
    data.features.update({63: b"\xff" * 40, 200: b"\xff" * 8})
    recording_of(trio, {"alpha": 1}, data)
    assert workspace.functions(data.write(workspace / "new", pipe)) == {**TRIO_COUNTS, "alpha": 7}


def test_unknown_sample_fields_are_skipped(workspace, trio):
    data = recording_of(trio, data=PerfData(Event(fields=USUAL_FIELDS | 1 << 40)))
    for index, record in enumerate(data.records):
        if record[0] == Record.SAMPLE:
            data.records[index] = (
                record[:6] + data.pack("H", len(record) + 8) + record[8:] + bytes(8)
            )
    assert workspace.functions(data) == TRIO_COUNTS


def test_a_killed_recorders_file(workspace, trio):
    answer = workspace.report(recording_of(trio).write(workspace / "killed", finished=False))
    assert counts(answer["rows"], "symbol") == TRIO_COUNTS
    assert note_codes(answer) == {"truncated-file"}


def test_perf_killed_while_it_records(workspace, trio):
    """The program goes on until perf has written a few of its small buffers."""
    script = f"until [ $(wc -c <perf.data) -gt 20000 ]; do {trio}; done; kill -KILL $PPID"
    recording = workspace.record("sh", "-c", script, options=["-m", "2"], status=-signal.SIGKILL)
    answer = workspace.report(recording)
    assert "alpha" in counts(answer["rows"], "symbol")
    assert "truncated-file" in note_codes(answer)


@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
@pytest.mark.parametrize("kept", [1, 8, 20])
def test_a_file_cut_inside_a_record(workspace, trio, form, kept):
    data = recording_of(trio)
    whole = getattr(data, form)()
    (workspace / "cut").write_bytes(whole[: whole.index(data.records[-1]) + kept])
    answer = workspace.report(workspace / "cut")
    assert counts(answer["rows"], "symbol") == {**TRIO_COUNTS, "omega": 1}
    assert note_codes(answer) == {"truncated-file"}


def test_a_file_cut_inside_its_features(workspace, trio):
    (workspace / "cut").write_bytes(recording_of(trio).as_file()[:-30])
    answer = workspace.report(workspace / "cut")
    assert counts(answer["rows"], "symbol") == TRIO_COUNTS
    assert note_codes(answer) == {"truncated-file"}


def test_a_compressed_file_cut_short(workspace, trio):
    data = recording_of(trio, {})
    preamble = len(b"".join(data.records))
    data.sample(0x1000, repeat=100)
    sample_size = len(data.records[-1])
    data.compress(piece_size=1000)
    whole = data.as_file()
    (workspace / "cut").write_bytes(whole[: whole.index(data.records[3]) + 10])
    answer = workspace.report(workspace / "cut")
    assert answer["samples"] == (3000 - preamble) // sample_size
    assert "truncated-file" in note_codes(answer)


def test_a_directory_of_a_file_for_each_thread(workspace, trio):
    data = recording_of(trio)
    samples, data.records = data.records[2:], data.records[:2]
    data.features[24] = data.pack("Q", 1)  # the directory format's version
    (workspace / "threads").mkdir()
    data.write(workspace / "threads/data")
    for index in range(12):
        (workspace / f"threads/data.{index}").write_bytes(
            b"".join(samples[index::11] * (index < 11))
        )
    assert workspace.functions(workspace / "threads") == TRIO_COUNTS

    (workspace / "threads/data.4").unlink()
    assert "data.4" in workspace.hotloop("report", "threads", status=1).stderr


def test_a_finished_file_without_records_is_not_called_cut(workspace):
    assert [note["code"] for note in workspace.report(PerfData())["notes"]] == ["no-samples"]


def test_merged_files_keep_their_processes_apart(workspace, trio):
    """The pid, addresses and times are the same in both, and the events in another order."""
    other = workspace.compile("trio.c", flags=["-Dalpha=first"])
    recording_of(trio, data=PerfData(Event("cycles"))).write(workspace / "one")
    data = PerfData(Event("instructions"), Event("cycles"))
    recording_of(other, {"first": 5, "beta": 1}, data, event=data.events[1]).write(
        workspace / "two"
    )
    merged = workspace.functions("one", "-i", "two", "-i", "one")
    assert merged == {"alpha": 12, "beta": 9, "omega": 4, "first": 5}


def many_samples(trio, count):
    choose = random.Random(1)
    data = PerfData()
    code = trio.code_segment
    start = data.load(trio) + code.address
    for _ in range(2000):
        data.sample(start + choose.randrange(code.size), tid=choose.randrange(100, 104))
    data.records[1:] *= count // 2000
    return data


@pytest.mark.parametrize(
    "command", ["report", "report -s tid,sym --format json", "annotate --format csv", "info"]
)
def test_any_number_of_workers_prints_the_same(workspace, trio, command):
    many_samples(trio, 100_000).write(workspace / "perf.data")
    results = [workspace.hotloop(*command.split(), "-j", workers) for workers in (1, 2, 3, 16)]
    assert results[0].stdout
    assert len({(result.stdout, result.stderr) for result in results}) == 1


def test_the_heap_does_not_grow_with_samples(workspace, trio):
    if b"libasan" in (BUILD / "hotloop").read_bytes():
        pytest.skip("the sanitizer replaces malloc")

    def peak(samples):
        many_samples(trio, samples).write(workspace / "perf.data")
        said = workspace.hotloop("report", "-j", "1", env={"LD_PRELOAD": "libmemusage.so"}).stderr
        return int(said.split("heap peak: ")[1].split(",")[0])

    assert peak(500_000) - peak(50_000) < 50_000
