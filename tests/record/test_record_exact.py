"""`hotloop record --exact`, against a program whose counts are known."""

import platform
import re
import shutil
import subprocess

import pytest
from support import BUILD, note_codes, require
from support.recorder import require_recorder
from support.workspace import wait_until

ROUNDS = 1_000_000


@pytest.fixture(autouse=True)
def program(workspace):
    require_recorder()
    require("valgrind")
    if platform.machine() != "x86_64":
        pytest.skip("it needs x86-64")
    return workspace.compile("repeatable.c", flags=["-pthread"])


def record(workspace, kind, *options, **settings):
    command = ("record", "--exact", "-e", "cpu-clock:u", *options, "./repeatable", kind)
    return workspace.hotloop(*command, **settings)


def loop_of(workspace, function, *options):
    (loop,) = workspace.json("loops", function, *options)["loops"]
    return loop


def trips(workspace, function, *options):
    loop = loop_of(workspace, function, *options)
    return loop["entries"], loop["iterations"]


def test_a_loop_has_its_iterations_and_their_time_also_in_an_archive(workspace):
    record(workspace, "same")
    loop = loop_of(workspace, "work")
    assert (loop["entries"], loop["iterations"]) == (1, 4 * ROUNDS)
    assert loop["ns_per_iteration"] == pytest.approx(loop["period"] / (4 * ROUNDS), abs=1e-3)
    assert "ns/iteration" in workspace.hotloop("loops").stdout
    assert loop_of(workspace, "work", "-e", "cpu-clock") == loop
    profile = workspace.hotloop("export", "--to", "llvm-sample").stdout
    assert f": {4 * ROUNDS}\n" in profile and " work:1" in profile

    workspace.hotloop("archive", "-o", "packed")
    (workspace / "repeatable").unlink()
    assert loop_of(workspace, "work", "-i", "packed") == loop


def test_counts_do_not_pass_for_a_part_of_the_run_or_for_more_runs(workspace):
    record(workspace, "same")
    workspace.hotloop("record", "-e", "cpu-clock:u", "-o", "plain.data", "./repeatable", "same")
    for options in (["--time", "0%,90%"], ["-i", "perf.data", "-i", "plain.data"]):
        answer = workspace.json("loops", "work", *options)
        assert "uncounted-code" in note_codes(answer)
        assert answer["loops"][0].get("iterations") is None
        assert answer["loops"][0]["ns_per_iteration"] is None

    shutil.copy(workspace / "perf.data", workspace / "copy.data")
    assert trips(workspace, "work", "-i", "perf.data", "-i", "copy.data") == (2, 8 * ROUNDS)

    data = (workspace / "perf.data").read_bytes()
    (workspace / "perf.data").write_bytes(data.replace(b"\ntotals: ", b"\ntotals:1"))
    answer = workspace.json("loops", "work")
    assert "damaged-file" in note_codes(answer) and "iterations" not in answer["loops"][0]


def test_threads_forks_and_execs_are_each_counted_once(workspace):
    record(workspace, "everywhere")
    assert trips(workspace, "work") == (5, (3 + 2 * 4) * ROUNDS)


@pytest.mark.parametrize("source", ["pipe", "file"])
def test_both_runs_read_the_input_and_only_the_first_is_heard(workspace, source):
    (workspace / "input").write_text(f"1 {ROUNDS}\n")
    with open(workspace / "input", "rb", buffering=0) as file:
        file.read(2)
        settings = {"stdin": file} if source == "file" else {"input": file.read()}
        result = record(workspace, "input", status=7, **settings)
    assert result.stdout == f"read {ROUNDS}\n"
    assert result.stderr.count("a complaint") == 1
    assert trips(workspace, "work") == (1, ROUNDS)


def test_a_program_may_print_its_time(workspace):
    assert "once more" in record(workspace, "self-timed").stderr
    assert trips(workspace, "work") == (1, ROUNDS)


def test_code_that_differs_under_valgrind_has_no_counts(workspace):
    record(workspace, "variants")
    assert trips(workspace, "work") == (1, 4 * ROUNDS)
    assert trips(workspace, "wide_variant") == trips(workspace, "spin") == (None, None)
    answer = workspace.json("annotate", "wide_variant")
    assert {row["executed"] for row in answer["functions"][0]["instructions"]} == {None}
    assert "uncounted-code" in note_codes(answer)
    for command in (
        ["branches", "--percent-limit=0"],
        ["export", "--to", "llvm-sample"],
        ["report", "-eIr"],
    ):
        output = workspace.hotloop(*command).stdout
        assert "work" in output and "narrow_variant" not in output


def test_a_total_that_lacks_counts_says_so_and_passes_no_gate(workspace):
    record(workspace, "variants")
    assert "uncounted-code" in note_codes(workspace.json("report", "-e", "Ir"))
    record(workspace, "everywhere", "-o", "more.data")
    words = ("diff", "more.data", "perf.data", "-e", "Ir", "--fail-above", "5")
    assert "withheld" in workspace.hotloop(*words, status=3).stderr


def test_the_temporary_folder_may_have_any_name(workspace):
    (workspace / "100%p").mkdir()
    record(workspace, "same", env={"TMPDIR": str(workspace / "100%p")})
    assert trips(workspace, "work") == (1, 4 * ROUNDS)


@pytest.mark.parametrize("given, prefix", [("", ""), ("gctrace=0", "gctrace=0,")])
def test_go_is_told_not_to_preempt_the_counted_run(workspace, given, prefix):
    script = 'echo "$GODEBUG" >>seen'
    workspace.hotloop("record", "--exact", "sh", "-c", script, env={"GODEBUG": given})
    assert (workspace / "seen").read_text().splitlines()[:2] == [
        given,
        prefix + "asyncpreemptoff=1",
    ]


def test_a_variant_too_brief_to_be_sampled_has_no_counts_either(workspace):
    record(workspace, "brief-variant")
    names = workspace.functions("perf.data", "-e", "Ir")
    assert "work" in names and "narrow_variant" not in names


def test_samples_show_that_the_counted_run_took_another_path(workspace):
    record(workspace, "other-later")
    answer = workspace.json("loops", "work")
    assert "uncounted-code" in note_codes(answer)
    assert answer["loops"][0].get("iterations") is None


REFUSALS = {
    "time-limit": "the counts of two runs differ",
    "less-later": "printed something else",
    "fails-later": "exit status was 0, and then 1",
    "starts-less-later": "it started 2 programs, and 1",
    "unknown-instruction": "such as those of AVX-512",
}


@pytest.mark.parametrize("kind", REFUSALS)
def test_other_work_leaves_only_the_samples(workspace, kind):
    (workspace / "scratch").mkdir()
    result = record(workspace, kind, status=1, env={"TMPDIR": str(workspace / "scratch")})
    assert REFUSALS[kind] in result.stderr
    answer = workspace.json("info")
    assert [event["name"] for event in answer["events"]] == ["cpu-clock:u"]
    assert "truncated-file" not in note_codes(answer)
    assert not list((workspace / "scratch").iterdir())


def test_nothing_runs_without_valgrind_or_for_a_part_of_a_run(workspace):
    result = record(workspace, "fails-later", status=1, env={"PATH": str(workspace.path)})
    assert "install the package valgrind" in result.stderr
    for options in (["-a"], ["--duration", "1"]):
        assert "--exact" in record(workspace, "fails-later", *options, status=2).stderr
    assert not (workspace / "has-run").exists() and not (workspace / "perf.data").exists()


def test_a_signal_ends_the_counted_run_and_keeps_the_samples(workspace):
    script = "if [ -e has-run ]; then : > counting; exec sleep 60; fi; : > has-run"
    with subprocess.Popen(
        [BUILD / "hotloop", "record", "--exact", "sh", "-c", script],
        cwd=workspace.path,
        env=workspace.environment,
        stdin=subprocess.PIPE,  # which stays open
        stderr=subprocess.PIPE,
    ) as recorder:
        wait_until((workspace / "counting").exists)
        recorder.terminate()
        assert recorder.wait(timeout=30) == 1
        assert b"interrupted" in recorder.stderr.read()
    assert "truncated-file" not in note_codes(workspace.json("info"))


def record_source(workspace, name, text, compiler="gcc", flags=()):
    (workspace / name).write_text(text)
    program = workspace.compile(workspace / name, compiler=compiler, flags=flags)
    workspace.hotloop("record", "--exact", "-e", "cpu-clock:u", program)


def test_an_exception_handler_does_not_enter_its_loop_anew(workspace):
    source = """volatile long sink;
        __attribute__((noipa)) void check(int i) { if (i % 4 == 0) throw i; }
        __attribute__((noipa)) void run(int count) {
            for (int i = 0; i < count; i++) {
                try { check(i); } catch (int) { sink = 0; }
                for (int k = 0; k < 20000; k++)
                    sink = k;
            }
        }
        int main() { run(1000); }"""
    record_source(workspace, "throws.cpp", source, "g++")
    outer = workspace.json("loops", "run")["loops"][0]
    assert (outer["entries"], outer["iterations"]) == (1, 1000)


def test_a_function_without_counts_keeps_its_weight_for_the_compiler(workspace):
    source = """volatile long sink;
        __attribute__((noipa)) void counted(void) { for (int i = 0; i < 1e7; i++) sink += i; }
        __attribute__((noipa)) void spins(void) {
            for (int i = 0; i < 1e7; i++) sink += i;
            __builtin_ia32_pause();
        }
        int main(void) { counted(); spins(); }"""
    record_source(workspace, "pauses.c", source)
    profile = workspace.hotloop("export", "--to", "llvm-sample").stdout
    totals = {name: int(total) for name, total in re.findall(r"^(\w+):(\d+)", profile, re.M)}
    assert totals["counted"] / 20 < totals["spins"] < totals["counted"] * 20


def test_each_dispatch_of_an_interpreter_is_an_iteration(workspace):
    source = """volatile long sink;
        unsigned char program[1000000];
        __attribute__((noipa)) void interpret(const unsigned char *at) {
            static void *const table[] = {&&add, &&double_it, &&negate, &&stop};
            goto *table[*at++ & 3];
            add: sink += 3; goto *table[*at++ & 3];
            double_it: sink *= 2; goto *table[*at++ & 3];
            negate: sink = -sink; goto *table[*at++ & 3];
            stop:;
        }
        int main(void) {
            for (int i = 0; i < 1000000; i++)
                program[i] = i == 999999 ? 3 : i % 3;
            for (int i = 0; i < 10; i++)
                interpret(program);
        }"""
    record_source(workspace, "threaded.c", source, "clang", ["-gdwarf-4"])
    assert trips(workspace, "interpret") == (10, 10_000_000)
