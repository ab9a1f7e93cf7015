"""Comparing recordings. unit/test_diff.c checks the statistics."""

import re

import pytest
from support import PROGRAMS, Event, PerfData, note, note_codes, recording_of

OLD_SOURCE = """\
volatile int sink;
__attribute__((noinline)) void scale(int count, int by)
{
    for (int i = 0; i < count; i++)
        sink = i / by;
    for (int i = 0; i < count; i++)
        sink += i;
}
int main(int count, char **words) { scale(count, sink); }
"""
NEW_SOURCE = "// Two lines\n// of comment.\n" + OLD_SOURCE.replace("i / by", "i * by").replace(
    "    for (int i = 0; i < count; i++)\n        sink +=",
    "    // One more.\n    for (int i = 0; i < count; i++)\n        sink +=",
)


def rows_by(answer, key="symbol"):
    return {row[key]: row for row in answer["rows"]}


def write(workspace, name, binary, samples, event="cpu-clock"):
    return recording_of(binary, samples, PerfData(Event(event))).write(workspace / name)


def test_only_the_function_that_was_made_faster_is_flagged(workspace):
    old = workspace.compile("two_jobs.c", output="before")
    new = workspace.compile("two_jobs.c", flags=["-DTUNED_MILLISECONDS=20"], output="after")
    sides = []
    for run in range(5):
        sides += ["--old", workspace.record(old, output=f"old{run}")]
        sides += ["--new", workspace.record(new, output=f"new{run}")]
    answer = workspace.json("diff", *sides)
    # The shorter run also asks the time less often, which may show in the vdso and libc.
    own = [row for row in answer["rows"] if row["dso"] in (str(old), str(new))]
    assert [row["symbol"] for row in own if row["significant"]] == ["tuned"]
    tuned = rows_by(answer)["tuned"]
    assert 3 < tuned["old_period"] / tuned["new_period"] < 5
    assert "single-run" not in note_codes(answer)


def test_cost_is_absolute_and_not_a_share(workspace, trio):
    old = write(workspace, "old", trio, {"alpha": 400, "beta": 100, "omega": 3})
    new = write(workspace, "new", trio, {"alpha": 100, "beta": 100})
    answer = workspace.json("diff", old, new)
    assert [
        (row["symbol"], row["old_period"], row["new_period"], row["significant"])
        for row in answer["rows"]
    ] == [
        ("alpha", 400_000, 100_000, True),
        ("omega", 3000, 0, False),
        ("beta", 100_000, 100_000, False),
    ]
    assert "single-run" in note_codes(answer)
    changed, unchanged = workspace.hotloop("diff", old, new).stdout.split("Within the error")
    assert "alpha" in changed and "-75.00%" in changed and "beta" in unchanged


def test_spread_between_runs_widens_the_error(workspace, trio):
    def answer(old_counts, new_counts):
        sides = [
            f"--{side}={write(workspace, f'{side}{run}', trio, {'alpha': count})}"
            for side, counts in [("old", old_counts), ("new", new_counts)]
            for run, count in enumerate(counts)
        ]
        return workspace.json("diff", *sides)["rows"][0]

    steady = answer([1000, 1001, 999], [1200, 1201, 1199])
    erratic = answer([700, 1000, 1300], [900, 1200, 1500])
    assert steady["old_period"] == erratic["old_period"] == 1_000_000
    assert steady["significant"] and not erratic["significant"]


@pytest.mark.parametrize("new_count, status", [(1000, 0), (1400, 3), (1600, 1), (200, 0)])
def test_fail_above_serves_a_ci_job(workspace, trio, new_count, status):
    old = write(workspace, "old", trio, {"alpha": 1000})
    new = write(workspace, "new", trio, {"alpha": new_count})
    result = workspace.hotloop("diff", old, new, "--fail-above", "50", status=status)
    assert "alpha" in result.stdout and ("grew by 60.0%" in result.stderr) == (status == 1)


@pytest.mark.parametrize("event, status", [("cycles", 1), ("cpu-clock:u", 1), ("cpu-clock:pp", 0)])
def test_different_events_are_refused(workspace, trio, event, status):
    old, new = write(workspace, "old", trio, {"alpha": 5}), workspace / "new"
    write(workspace, "new", trio, {"alpha": 5}, event)
    result = workspace.hotloop("diff", old, new, status=status)
    assert ("cannot be compared" in result.stderr) == bool(status)


def test_an_object_that_one_side_cannot_name_is_compared_whole(workspace, trio):
    old = recording_of(trio, {"alpha": 90, "beta": 10}, path="/gone/trio").write(workspace / "old")
    answer = workspace.json("diff", old, write(workspace, "new", trio, {"alpha": 95, "beta": 5}))
    assert [(row["symbol"], row["old_period"], row["new_period"]) for row in answer["rows"]] == [
        (None, 100_000, 100_000)
    ]
    assert "missing-binary" in note_codes(answer)


def test_without_arguments_the_last_two_recordings_are_compared(workspace, trio):
    write(workspace, "perf.data.old", trio, {"alpha": 40})
    write(workspace, "perf.data", trio, {"alpha": 10})
    (row,) = workspace.json("diff")["rows"]
    assert row["old_period"] == 4 * row["new_period"] > 0
    assert workspace.json("diff", "alpha") == workspace.json(
        "diff", "perf.data.old", "perf.data", "alpha"
    )


def test_a_focus_needs_to_fit_only_one_side(workspace, trio):
    write(workspace, "old", trio, {"alpha": 40, "beta": 5})
    write(workspace, "new", trio, {"beta": 5})
    answer = workspace.json("diff", "old", "new", "--focus", "alpha")
    assert [(row["symbol"], row["new_period"]) for row in answer["rows"]] == [("alpha", 0)]
    assert note(answer, "no-match")["message"].startswith("new: --focus")


def test_wrong_usage(workspace):
    assert "an old and a new" in workspace.hotloop("diff", "one", status=2).stderr
    assert "one event" in workspace.hotloop("diff", "a", "b", "-e", "x,y", status=2).stderr
    assert "absent: no such file" in workspace.hotloop("diff", "absent", "too", status=1).stderr


def test_misplaced_recordings_are_refused(workspace, trio):
    for name in "abc":
        write(workspace, name, trio, {"omega": 5})
    assert "twice" in workspace.hotloop("diff", "--new=b", "--new=./b", "a", status=2).stderr
    write(workspace, "third.data", trio, {"omega": 5})
    assert "--old" in workspace.hotloop("diff", "a", "b", "third.data", status=2).stderr


def test_a_run_without_samples_does_not_pass_for_a_gain(workspace, trio):
    write(workspace, "full", trio, {"alpha": 100})
    write(workspace, "empty", trio, {})
    result = workspace.hotloop("diff", "full", "empty", "--fail-above", "5", status=1)
    assert "empty has no samples" in result.stderr
    assert "note: empty: " in workspace.hotloop("diff", "full", "empty").stderr


@pytest.mark.parametrize("sides", [("without", "with"), ("with", "without")])
def test_unsampled_code_is_not_called_added_or_removed(workspace, trio, sides):
    write(workspace, "without", trio, {"alpha": 100})
    write(workspace, "with", trio, {"alpha": 100, "beta": 100})
    answer = workspace.json("diff", *sides, "beta")
    assert {row["change"] for row in answer["functions"][0]["instructions"]} == {None}
    assert "one-sided-listing" in note_codes(answer)
    assert "in 1 function alone" in workspace.hotloop("diff", *sides, "beta").stdout


def test_growth_from_nothing_has_no_percentage(workspace, trio):
    write(workspace, "old", trio, {"alpha": 100})
    write(workspace, "new", trio, {"beta": 100})
    result = workspace.hotloop("diff", "old", "new", "beta", "--fail-above", "5", status=1)
    assert "grew from nothing" in result.stderr and "New ms" in result.stdout


def test_a_long_name_is_shortened_above_its_listings(workspace):
    name = "very_" * 60 + "long"
    (workspace / "long.c").write_text(f"void {name}(void) {{}}\nint main(void) {{}}\n")
    write(workspace, "run", workspace.compile(workspace / "long.c"), {name: 20})
    text = workspace.hotloop("diff", "run", "run", "very_very").stdout
    assert "Old code" in text and len(text.split("\n\n")[-1].splitlines()[0]) <= 120


@pytest.fixture(scope="module")
def trio(module_workspace):
    return module_workspace.compile("trio.c")


@pytest.fixture
def edited(workspace):
    """Both builds of one path, under different names, with 10 samples on every instruction."""
    for name, source in [("old", OLD_SOURCE), ("new", NEW_SOURCE)]:
        (workspace / "scale.c").write_text(source)
        binary = workspace.compile(workspace / "scale.c", flags=["-O1"], output=f"{name}-build")
        write(workspace, name, binary, {"scale": 1})
        data = PerfData()
        base = data.load(binary)
        for found in workspace.json("annotate", "-i", name)["functions"][0]["instructions"]:
            data.sample(base + int(found["address"], 16), repeat=10)
        data.write(workspace / name)


def test_lines_and_loops_are_matched_across_an_edit(workspace, edited):
    lines = workspace.json("diff", "old", "new", "--by", "line")["rows"]
    moves = {row["old_line"]: row["new_line"] for row in lines}
    assert moves.items() >= {4: 6, 5: 7, 6: 9, 7: 10}.items()
    assert rows_by({"rows": lines}, "old_line")[7]["change_percent"] == 0

    loops = workspace.json("diff", "old", "new", "--by", "loop")["rows"]
    assert {(row["old_line"], row["new_line"]) for row in loops} == {(4, 6), (6, 9)}


def test_a_loop_without_a_line_has_the_number_of_the_listing(workspace):
    binary = workspace.compile(PROGRAMS / "../../examples/matmul.c", flags=["-g0"])
    write(workspace, "first", binary, {"multiply": 1})
    data = PerfData()
    base = data.load(binary)
    for found in workspace.json("annotate", "-i", "first")["functions"][0]["instructions"]:
        data.sample(base + int(found["address"], 16))
    data.write(workspace / "perf.data")
    text = workspace.hotloop("diff", "perf.data", "perf.data", "--by", "loop").stdout
    assert set(re.findall(r"loop ([\d.]+)", text)) == {"1", "1.1", "1.1.1"}


def test_a_symbol_gives_both_listings_aligned(workspace, edited):
    (function,) = workspace.json("diff", "old", "new", "scale")["functions"]
    rows = function["instructions"]
    for side in ("old", "new"):
        listed = workspace.json("annotate", "-i", side)["functions"][0]["instructions"]
        addresses = [row[f"{side}_address"] for row in rows if row[f"{side}_address"]]
        assert addresses == [found["address"] for found in listed]
        assert sum(row[f"{side}_period"] for row in rows) == sum(row["period"] for row in listed)
        texts = [row[f"{side}_text"] for row in rows if row[f"{side}_text"]]
        assert [text.split(" ")[0] for text in texts] == [row["text"].split()[0] for row in listed]
    assert [row["change"] for row in rows if "idiv" in (row["old_text"] or "")] == ["removed"]
    assert [row["change"] for row in rows if "ret" in (row["old_text"] or "")] == ["same"]
    assert "scalar, 1 division" in workspace.hotloop("diff", "old", "new", "scale").stdout
