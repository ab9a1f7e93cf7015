"""Which notes a reader gets. JSON has all of them."""

from support import Binary, Event, PerfData, note_codes, recording_of
from support.stacks import chain_event


def notes_in_text(workspace, *arguments):
    return workspace.hotloop(*arguments).stderr.splitlines()


def write_with_missing_files(workspace, trio, samples_of_files):
    data = recording_of(trio, {"alpha": 1000})
    for number, samples in enumerate(samples_of_files):
        start = 0x10000000 * (number + 1)
        data.mmap(start, 0x1000, f"/gone/lib{number}.so")
        data.sample(start, repeat=samples)
    data.write(workspace / "perf.data")


def test_notes_that_differ_in_their_file_become_one(workspace, trio):
    write_with_missing_files(workspace, trio, [10, 50, 40, 30, 20, 5])
    (line,) = notes_in_text(workspace, "report")
    assert line.startswith("note: /gone/lib1.so: ")
    assert line.endswith("The same goes for lib2.so, lib3.so, lib4.so and 2 more (155 samples)")
    assert len(workspace.json("report")["notes"]) == 6


def test_a_note_on_a_few_samples_is_only_in_json_and_info(workspace, trio):
    write_with_missing_files(workspace, trio, [2])
    assert notes_in_text(workspace, "report") == []
    assert note_codes(workspace.json("report")) == {"missing-binary"}
    assert len(notes_in_text(workspace, "info")) == 1


def test_many_small_gaps_add_up_to_a_note(workspace, trio):
    write_with_missing_files(workspace, trio, [2] * 40)
    (line,) = notes_in_text(workspace, "report")
    assert line.endswith("and 36 more (80 samples)")


def test_a_listing_weighs_its_notes_by_its_own_samples(workspace, trio):
    bare = workspace.compile("trio.c", flags=["-g0"], output="bare")
    data = recording_of(trio, {"alpha": 1000})
    data.sample(data.load(bare, base=0x10000000) + bare.address("beta"), repeat=2)
    data.write(workspace / "perf.data")
    (line,) = notes_in_text(workspace, "annotate", "beta")
    assert "bare: no line information" in line


def libc_address(workspace, libc, name):
    symbols = workspace.run("nm", "--dynamic", libc).stdout.splitlines()
    return next(int(line.split()[0], 16) for line in symbols if f" {name}@" in line)


def test_nobody_is_asked_for_the_source_of_the_c_library(workspace):
    libc = Binary(workspace.run("gcc", "-print-file-name=libc.so.6").stdout.strip())
    data = PerfData()
    data.sample(
        data.load(libc, path=libc.path.resolve()) + libc_address(workspace, libc, "qsort_r"),
        repeat=500,
    )
    data.write(workspace / "perf.data")
    assert "missing-source" in note_codes(workspace.json("annotate"))
    assert notes_in_text(workspace, "annotate") == []


def test_an_empty_table_of_loops_points_to_totals_only_where_there_are_stacks(workspace, trio):
    for event, has_advice in ((chain_event(), True), (Event(), False)):
        recording_of(trio, {"main": 1000}, PerfData(event)).write(workspace / "perf.data")
        assert ("--children" in workspace.hotloop("loops").stdout) == has_advice
