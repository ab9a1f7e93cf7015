"""diff with many runs: the gate's three answers, runs that are counted together, and --run."""

import os
import random
import re
import signal
import subprocess

import pytest
from support import BUILD, PerfData, note_codes, recording_of
from support.workspace import wait_until

RUN = ["diff", "--run", "-e", "cpu-clock:u"]


@pytest.fixture(scope="module")
def trio(module_workspace):
    return module_workspace.compile("trio.c")


def write_sides(workspace, binary, old_counts, new_counts):
    """Gives `--old a0 a1 … --new b0 b1 …`, as a shell's wildcards would."""
    words = []
    for option, letter, counts in [("--old", "a", old_counts), ("--new", "b", new_counts)]:
        words.append(option)
        for run, count in enumerate(counts):
            samples = count if isinstance(count, dict) else {"alpha": count}
            recording_of(binary, samples).write(workspace / f"{letter}{run}")
            words.append(f"{letter}{run}")
    return words


@pytest.mark.parametrize(
    "old, new, verdict, status",
    [
        ([200, 201, 199, 200], [201, 200, 202, 199], "passed", 0),
        ([200, 201, 199, 200], [220, 221, 219, 220], "grew", 1),
        ([170, 230, 200, 200], [190, 250, 220, 220], "undecided", 3),
        ([170, 230, 200, 200], [170, 230, 200, 200], "undecided", 3),
        ([200], [220], "undecided", 3),
        ([10_000], [10_000], "undecided", 3),  # many samples say nothing of how runs vary
        ([1000], [600], "passed", 0),
    ],
)
def test_the_gate_passes_only_what_it_can_vouch_for(workspace, trio, old, new, verdict, status):
    words = ["diff", *write_sides(workspace, trio, old, new), "--fail-above", "5"]
    assert workspace.json(*words, status=status)["gate"] == verdict
    result = workspace.hotloop(*words, status=status)
    assert ("cannot decide" in result.stderr) == (status == 3)
    assert "Nothing" not in result.stdout


@pytest.mark.parametrize(
    "spoilt, count, status", [("b1", 100, 3), ("a1", 100, 3), ("a1", 4000, 3), ("b1", 4000, 1)]
)
@pytest.mark.parametrize("harm", ["cut short", "lost"])
def test_an_incomplete_recording_never_passes(workspace, trio, harm, spoilt, count, status):
    words = write_sides(workspace, trio, [1000] * 4, [count] * 4)
    data = recording_of(trio, {"alpha": 1000 if spoilt == "a1" else count})
    if harm == "lost":
        data.lost(500)
    content = data.write(workspace / spoilt).read_bytes()
    if harm == "cut short":
        (workspace / spoilt).write_bytes(content[: len(content) * 3 // 4])
    result = workspace.hotloop("diff", *words, "--fail-above", "5", status=status)
    verdict = result.stderr.splitlines()[-1]
    assert (harm in verdict and spoilt in verdict) == (status == 3)


@pytest.mark.parametrize("unit", ["function", "line", "object"])
def test_runs_counted_together_give_what_they_give_alone(workspace, trio, unit):
    """With --time, each run is read alone."""
    chance = random.Random(18)
    counts = [
        {name: chance.randrange(1, 90) for name in chance.sample(["alpha", "beta", "omega"], 2)}
        for _ in range(9)
    ]
    words = ["diff", *write_sides(workspace, trio, counts[:5], counts[5:]), "--by", unit]
    together, alone = workspace.json(*words), workspace.json(*words, "--time", "0%,100%")
    assert together["rows"] == alone["rows"]
    assert together["old_period"] == 1000 * sum(sum(c.values()) for c in counts[:5]) // 5
    together, alone = (workspace.json(*words, "beta", *more) for more in ([], ["--time=0%,100%"]))
    assert together["functions"] == alone["functions"]


def test_a_side_may_mix_builds(workspace, trio):
    words = write_sides(workspace, trio, [100, 100], [100, 100])
    other = workspace.compile("trio.c", flags=["-O0"], output="renamed")
    recording_of(other, {"alpha": 300}).write(workspace / "a1")
    answer = workspace.json("diff", *words)
    assert [(row["symbol"], row["old_period"]) for row in answer["rows"]] == [("alpha", 200_000)]


@pytest.mark.parametrize(
    "line, counts",
    [
        ("--old a0 a1 --new b0 b1 b2", (2, 3)),
        ("--new b0 b1 --old a0 alpha", (1, 2)),
        ("--old a0 a1 b0", (2, 1)),
        ("--old a0 b0 alpha", (1, 1)),
        ("a0 --new b0 b1 alpha", (1, 2)),
        ("--old=a0 --old=a1 --new=b0 alpha", (2, 1)),
    ],
)
def test_recordings_may_follow_their_option(workspace, trio, line, counts):
    write_sides(workspace, trio, [10, 10], [20, 20, 20])
    (workspace / "alpha").write_bytes(trio.path.read_bytes())  # a program, and no recording
    answer = workspace.json("diff", *line.split())
    assert (answer["old_runs"], answer["new_runs"]) == counts
    assert answer["new_period"] == 2 * answer["old_period"]
    assert ("functions" in answer) == ("alpha" in line)


def test_a_huge_growth_is_a_factor(workspace, trio):
    words = write_sides(workspace, trio, [2], [2044])
    result = workspace.hotloop("diff", *words, "--ascii", "--fail-above", "5", status=1)
    assert result.stdout.count("x1022") == 2 and "102100" not in result.stdout + result.stderr


def test_wall_time_is_compared_too(workspace, trio):
    for name, span in [("old", 1_000_000), ("new", 3_000_000)]:
        data = PerfData()
        base = data.load(trio, time=1)
        for time in (1, 1 + span):
            data.sample(base, time=time)
        data.write(workspace / name)
    answer = workspace.json("diff", "old", "new")
    assert (answer["old_elapsed"], answer["new_elapsed"]) == (1_000_000, 3_000_000)
    assert answer["elapsed_error"] is None


@pytest.fixture(scope="module")
def inlining(module_workspace):
    workspace = module_workspace
    for name, flags in [("old", []), ("new", ["-DINLINED"])]:
        program = workspace.compile(
            "inlined_job.c", flags=[*flags, "-fno-omit-frame-pointer"], output=f"{name}-build"
        )
        for run in range(2):
            workspace.record(program, options=["-g"], output=f"{name}{run}")
    return workspace


@pytest.mark.parametrize(
    "options, key, milliseconds",
    [
        (["--by", "inline"], "symbol", {"job": 60, "leaf": 30, "main": 20}),
        (["--children"], "symbol", {"job": 90, "leaf": 30, "main": 110}),
        (["job"], "symbol", {"job": 60}),
        (["job", "--children"], "symbol", {"job": 90}),
        (["--by", "object"], "dso", {"old-build": 110}),
    ],
)
def test_a_function_costs_the_same_when_it_is_inlined(inlining, options, key, milliseconds):
    answer = inlining.json("diff", "--old", "old0", "old1", "--new", "new0", "new1", *options)
    rows = {os.path.basename(row[key] or "").replace("new-", "old-"): row for row in answer["rows"]}
    for name, expected in milliseconds.items():
        for side in ("old", "new"):
            assert rows[name][f"{side}_period"] / 1e6 == pytest.approx(expected, rel=0.3)
    if "job" in options:
        (function,) = answer["functions"]
        assert "same" in {row["change"] for row in function["instructions"]}
        assert any(
            (row["new_file"] or "").endswith("inlined_job.c") for row in function["instructions"]
        )


@pytest.mark.parametrize("options", ["--by loop", "--by loop --children", "--by inline"])
def test_real_runs_counted_together_give_what_they_give_alone(inlining, options):
    words = f"diff --old old0 old1 --new new0 new1 {options}".split()
    together, alone = (
        sorted(str({**row, "raw_symbol": None}) for row in inlining.json(*words, *more)["rows"])
        for more in ([], ["--time=0%,100%"])
    )
    assert together == alone and len(together) >= 3


def test_totals_are_those_of_report(inlining):
    rows = inlining.json("diff", "old0", "new0", "--children")["rows"]
    totals = inlining.json("report", "--children", "-i", "new0")["rows"]
    for name in ("main", "job", "leaf"):
        (compared,), (reported,) = ([r for r in of if r["symbol"] == name] for of in (rows, totals))
        assert compared["new_period"] == reported["total_period"]


def test_one_build_on_both_sides_is_noted(inlining):
    assert "same-build" in note_codes(inlining.json("diff", "old0", "old1"))
    assert "same-build" not in note_codes(inlining.json("diff", "old0", "new0"))


def test_totals_need_stacks(workspace, trio):
    words = write_sides(workspace, trio, [5], [5])
    assert "no call stacks" in workspace.hotloop("diff", *words, "--children", status=1).stderr


@pytest.fixture
def scratch(workspace):
    (workspace / "tmp").mkdir()
    yield {"TMPDIR": str(workspace / "tmp")}
    assert not list((workspace / "tmp").iterdir())


def test_run_records_in_turns_and_finds_the_gain(workspace, scratch):
    workspace.record("true")  # skips where nothing can be recorded
    workspace.compile("two_jobs.c", output="before")
    workspace.compile("two_jobs.c", flags=["-DTUNED_MILLISECONDS=20"], output="after")
    commands = ["printf o >>order; echo noise; ./before", "printf n >>order; ./after"]
    answer = workspace.json(*RUN, *commands, "--fail-above", "5", env=scratch)
    assert answer["gate"] == "passed" and answer["old_runs"] == answer["new_runs"] >= 5
    assert (
        (workspace / "order")
        .read_text()
        .endswith("".join(("on", "no")[round % 2] for round in range(answer["old_runs"])))
    )
    assert answer["rows"][0]["symbol"] == "tuned"
    assert 3 < answer["rows"][0]["old_period"] / answer["rows"][0]["new_period"] < 5


def test_run_says_when_time_ran_out(workspace, scratch, trio):
    workspace.record("true")
    command = f"sleep 0.5; {trio}"
    answer = workspace.json(
        *RUN, command, command, "--time-limit=1", "--fail-above=1", env=scratch, status=3
    )
    assert answer["old_runs"] == 1 and "time-limit" in note_codes(answer)
    assert answer["old_elapsed"] > 500e6 > answer["old_period"]


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["true", "echo broken >&2; exit 7"], 1, "status 7 after saying: broken"),
        (["true", "'./not there' a"], 1, "./not there: command not found"),
        (["true", "CODE=9 sh -c 'exit $CODE'"], 1, "status 9"),
        (["exec true", "exit 8"], 1, "status 8"),
        (["true"], 2, "two commands"),
        (["true", " "], 2, "one is empty"),
        (["true", "true", "--old", "x"], 2, "no --old"),
    ],
)
def test_run_refuses_what_it_cannot_compare(workspace, scratch, words, status, message):
    workspace.record("true")
    assert message in workspace.hotloop(*RUN, *words, env=scratch, status=status).stderr


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 0), (signal.SIGTERM, 1)])
def test_ctrl_c_keeps_the_finished_rounds(workspace, scratch, trio, number, status):
    workspace.record("true")
    (workspace / "third-waits").write_text(
        f"echo >>count; [ $(wc -l <count) != 3 ] || {{ touch waiting; exec sleep 600; }}; {trio}"
    )
    process = subprocess.Popen(
        [BUILD / "hotloop", *RUN, "true", "sh third-waits"],
        cwd=workspace.path,
        env={**workspace.environment, **scratch},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until((workspace / "waiting").exists)
    process.send_signal(number)
    output, errors = process.communicate(timeout=60)
    assert process.returncode == status
    assert "interrupted" in errors if status else "alpha" in output


@pytest.mark.parametrize("options, status", [([], 0), (["--by", "inline"], 1)])
def test_inlined_copies_join_a_body_that_ran(workspace, options, status):
    (workspace / "both.c").write_text(
        """volatile int sink;
        static inline void mix(void) { asm volatile("place%=: nop" :); sink++; }
        void (*volatile pointer)(void) = mix;
        int main(void) { pointer(); mix(); }"""
    )
    program = workspace.compile(workspace / "both.c")
    symbols = workspace.run("nm", program).stdout
    places = {int(at, 16) for at in re.findall(r"(\w+) t place", symbols)}
    (copy,) = places - {program.address("mix")}
    for name, in_copy in [("old", 1000), ("new", 9000)]:
        data = PerfData()
        base = data.load(program)
        data.sample(base + program.address("mix"), repeat=3000)
        data.sample(base + copy, repeat=in_copy)
        data.write(workspace / name)
    workspace.hotloop("diff", "old", "new", "mix", "--fail-above", "50", *options, status=status)
