"""The recorder has node, Java and Python name their functions, and cleans up after them."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from support import PROGRAMS, counts, note, note_codes, require
from support.paths import BUILD
from support.recorder import require_recorder, running

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="expects x86-64 code")

JAVA_LINES = (PROGRAMS / "Inlined.java").read_text().splitlines()
SCRIPT = """\
function inner(n) { let s = 0; for (let i = 0; i < n; i++) s += Math.sqrt(i); return s; }
function outer() { for (let j = 0; j < 60; j++) inner(1e6); }
outer();
"""


def record(workspace, *arguments, **options):
    require_recorder()
    return workspace.hotloop("record", "-e", "cpu-clock:u", "-F", "1000", *arguments, **options)


def share(workspace, *frames):
    """Of the samples whose stacks have the last frame, those that have all, in this order."""
    stacks = [
        line.rsplit(" ", 1)
        for line in workspace.hotloop("export", "--to", "folded", "-o", "-").stdout.splitlines()
        if frames[-1] in line
    ]

    def has_all(stack):
        rest = iter(stack.split(";"))
        return all(any(frame in name for name in rest) for frame in frames)

    whole = sum(int(weight) for stack, weight in stacks if has_all(stack))
    return whole / sum(int(weight) for _, weight in stacks)


def left_behind(workspace):
    pids = counts(workspace.json("report", "-s", "pid")["rows"], "pid")
    names = [name for pid in pids for name in (f"perf-{pid}.map", f"jit-{pid}.dump")]
    paths = [folder / name for name in names for folder in (Path("/tmp"), workspace.path)]
    return [path for path in paths if path.exists()] + list(workspace.path.glob("isolate-*"))


def line_of(ending):
    return 1 + next(i for i, line in enumerate(JAVA_LINES) if line.endswith(ending))


@pytest.fixture(scope="module")
def java(module_workspace):
    require("javac")
    module_workspace.run("javac", "-J-XX:-UsePerfData", "-d", ".", PROGRAMS / "Inlined.java")
    return ["java", "-XX:-UsePerfData", "-Xbatch", "-cp", module_workspace.path, "Inlined"]


@pytest.fixture
def script(workspace):
    require("node")
    (workspace / "app.js").write_text(SCRIPT)
    return workspace / "app.js"


def test_the_users_settings_are_kept(workspace):
    given = {
        "NODE_OPTIONS": "--jitless",
        "JAVA_TOOL_OPTIONS": "-XX:-PreserveFramePointer",
        "PYTHONPERFSUPPORT": "0",
    }
    result = record(workspace, "printenv", *given, env=given)
    assert result.stdout.splitlines() == [
        "--perf-basic-prof-only-functions --jitless",
        f"-agentpath:{BUILD.resolve()}/libhotloop-jvm.so -XX:-PreserveFramePointer",
        "0",
    ]
    assert "no-runtime-setup" not in result.stderr
    assert not record(workspace, "--no-runtime-setup", "printenv", *given, status=1).stdout


def test_an_installed_recorder_finds_its_agent(workspace):
    require_recorder()
    for name, folder in [("hotloop", "a b/bin"), ("libhotloop-jvm.so", "a b/lib/hotloop")]:
        (workspace / folder).mkdir(parents=True)
        shutil.copy(BUILD / name, workspace / folder)
    require("java")
    result = workspace.run(workspace / "a b/bin/hotloop", "record", "java", "-version")
    assert f'"-agentpath:{workspace.path}/a b/lib/hotloop/libhotloop-jvm.so"' in result.stderr


def test_node_behind_a_script(workspace, script):
    result = record(workspace, "sh", "-c", f"node {script}; node -e 0")
    assert result.stderr.count("NODE_OPTIONS") == 1
    assert share(workspace, "_start", f"JS: {script}", "JS:outer") > 0.95
    assert not left_behind(workspace)


@pytest.mark.parametrize(
    "command", ["node --perf-basic-prof", 'NODE_OPTIONS="$NODE_OPTIONS --perf-basic-prof" node']
)
def test_a_map_that_the_user_asked_for_stays(workspace, script, command):
    (workspace / "start.sh").write_text(f"{command} {script}")
    record(workspace, "sh", "start.sh")
    (kept,) = [path for path in left_behind(workspace) if path.suffix == ".map"]
    kept.unlink()


@pytest.mark.parametrize("flag", ["--prof", "--log-deopt", "--log-all"])
def test_a_log_that_the_user_asked_for_stays(workspace, script, flag):
    record(workspace, "node", flag, script)
    assert [path.suffix for path in left_behind(workspace)] == [".log"]


def test_unnamed_code_gets_the_very_flag(workspace, script):
    record(workspace, "--no-runtime-setup", "node", script)
    messages = [each["message"] for each in workspace.json("report")["notes"]]
    assert any("start node with --perf-basic-prof" in message for message in messages)


def test_an_edited_script_is_marked(workspace, script):
    os.utime(script, (1e9, 1e9))
    record(workspace, "node", "--perf-prof", script)
    assert "stale-source" not in note_codes(workspace.json("annotate", "inner"))
    script.write_text("// moved\n" + SCRIPT)
    assert "program started" in note(workspace.json("annotate", "inner"), "stale-source")["message"]


def test_no_source_is_asked_for_a_script_without_a_file(workspace):
    require("node")
    record(workspace, "node", "--perf-prof", "-e", SCRIPT)
    assert "--source-map" not in workspace.hotloop("annotate", "inner").stderr


def test_java_has_inlined_methods_and_lines(workspace, java):
    (workspace / "src/main/java").mkdir(parents=True)
    shutil.copy2(PROGRAMS / "Inlined.java", workspace / "src/main/java")
    record(workspace, "env", *java, 300)
    assert share(workspace, "JavaMain", "Inlined.work(int)") > 0.95
    assert share(workspace, "Inlined.work(", "Inlined.step(", "Inlined.root(") > 0.8
    rows = workspace.json("report", "-s", "srcline")["rows"]
    hottest = next(row for row in rows if row["file"] == "Inlined.java")
    assert hottest["line"] == line_of("// hot")
    assert "// hot" in workspace.hotloop("annotate", "Inlined.work").stdout
    assert not left_behind(workspace)


def test_a_running_jvm_is_attached_to_again_and_again(workspace, java):
    with running(workspace, *java, 60000) as process:
        assert process.stdout.readline() == "warm\n"
        for _ in range(2):
            said = record(workspace, "-p", process.pid, "sleep", "0.3").stderr
            assert "loaded an agent" in said and "-XX:+PreserveFramePointer" in said
            assert "Inlined.work(int)" in workspace.functions("perf.data")
            assert not left_behind(workspace)
        process.terminate()  # so that it removes its socket
        process.wait()
    cut = note(workspace.json("report", "--children"), "cut-stacks")["message"]
    assert "-XX:+PreserveFramePointer" in cut and "dwarf" not in cut


def test_a_jvm_that_refuses_tools_gets_no_signal(workspace, java):
    with running(workspace, "java", "-XX:+DisableAttachMechanism", *java[1:], 60000) as process:
        assert process.stdout.readline() == "warm\n"
        assert "-agentpath:" in record(workspace, "-p", process.pid, "sleep", "0.1").stderr
        process.terminate()
        assert not process.stdout.read()


PADDED, LINKED, END_BRANCH = "4883ec08ffd14883c408c3", "554889e5ffd15dc3", "f30f1efa"


@pytest.mark.parametrize(
    "code, stride, options",
    [
        (PADDED, 11, []),
        (PADDED, 11, ["--call-graph", "dwarf"]),
        (END_BRANCH + PADDED, 16, []),
        (LINKED, 32, []),
        (END_BRANCH + LINKED, 32, []),
    ],
)
def test_each_kind_of_trampoline_is_unwound(workspace, code, stride, options):
    record(workspace, *options, workspace.compile("trampolines.c"), code, stride)
    assert share(workspace, "main", "py::outer", "evaluate", "py::inner", "spin") > 0.95
    assert not left_behind(workspace)


def test_python(workspace):
    def has_names(python):
        command = [python, "-c", "import sys; sys.activate_stack_trampoline"]
        return shutil.which(python) and not subprocess.run(command, capture_output=True).returncode

    python = next(filter(has_names, [os.environ.get("HOTLOOP_PYTHON", "python3")]), None)
    if not python:
        pytest.skip("Python is older than 3.12")
    (workspace / "app.py").write_text(
        "def inner(n): return n if n < 2 else inner(n - 1) + inner(n - 2)\n"
        "def outer(): inner(10); [inner(15) for _ in range(1000)]\n"
        "outer()\n"
    )
    record(workspace, python, "app.py")
    assert share(workspace, "_start", "py::<module>", "py::outer", "py::inner") > 0.95
    assert not left_behind(workspace)


def test_idle_threads_of_node_are_no_findings(workspace):
    require("node")
    work = "for (let i = 0; i < 8; i++) require('crypto').pbkdf2('a', 'b', 1e5, 9, 'md5', () => 0);"
    record(workspace, "--off-cpu", "node", "-e", work + "setTimeout(() => 0, 700)")
    findings = [f["code"] for spot in workspace.json("why")["spots"] for f in spot["findings"]]
    assert "waiting" not in findings


SLOW = "480fafc0" * 4  # imul %rax,%rax


@pytest.mark.parametrize(
    "code",
    [
        SLOW + "55" + "4889e5" + SLOW + "5d" + SLOW + "c3",
        SLOW + "4883ec18" + "48896c2410" + "488bec" + "4883c510" + SLOW + "4883c410" + "5dc3",
        SLOW + "c3",
        SLOW + "39c0" + "7402" + "ebfe" + "c3",  # cmp %eax,%eax; je 0f; jmp .; 0: ret
    ],
    ids=["pushed", "stored", "no frame", "past a jump"],
)
@pytest.mark.parametrize("options", [[], ["--call-graph", "dwarf"]])
def test_generated_code_has_its_caller_in_prologues_and_epilogues(workspace, code, options):
    record(workspace, *options, workspace.compile("frame_edges.c"), code)
    assert share(workspace, "JS:outer", "JS:inner") > 0.9
