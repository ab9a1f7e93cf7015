"""Real JIT compilers, and a toy one with a known answer, under perf and under our own recorder."""

import platform
import re
from pathlib import Path

import pytest
from support import PROGRAMS, counts, note, note_codes, require
from support.jit import texts
from support.recorder import require_recorder

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="expects x86-64 code")

SCRIPT = PROGRAMS / "collatz.js"
TOY_WORK = {"adding": "add %ecx,%eax", "xoring": "xor %ecx,%eax", "negating": "neg %eax"}


@pytest.fixture
def record(workspace):
    """Records a command into perf.data, and afterwards removes the maps that it left in /tmp."""
    pids = set()

    def run(recorder, *command):
        require(command[0])
        if recorder == "hotloop":
            require_recorder()
            workspace.hotloop("record", "-e", "cpu-clock:u", "-F", "2000", "--", *command)
        else:
            workspace.record(*command, options=["-F", "2000", *recorder.split()[1:]])
        pids.update(counts(workspace.json("report", "-s", "pid")["rows"], "pid"))

    yield run
    for pid in pids:
        for suffix in ("", ".asm"):
            Path(f"/tmp/perf-{pid}.map{suffix}").unlink(missing_ok=True)


@pytest.fixture(scope="module")
def toy(module_workspace):
    return str(module_workspace.compile("toy_jit.c"))


def is_generated(row):
    return re.search(r"\.dump$|\.map$|^\[generated", row["dso"])


def hottest_loop(workspace):
    """The generated loop with the most samples of its own, and its instructions."""
    loops = filter(is_generated, workspace.json("loops")["loops"])
    loop = max(loops, key=lambda loop: loop["self_samples"])
    functions = workspace.json("annotate", loop["header"])["functions"]
    return loop, [
        instruction
        for function in functions
        for instruction in function["instructions"]
        if instruction["loop"] == loop["header"]
    ]


def mnemonics(instructions):
    return " ".join(instruction["text"].split()[0] for instruction in instructions)


def share_of_generated(workspace, loop):
    rows = workspace.json("report")["rows"]
    return loop["self_samples"] / sum(
        row["samples"] for row in rows if is_generated(row) or row["dso"] == "//anon"
    )


def are_thirds(samples):
    return len(samples) == 3 and min(samples) > sum(samples) / 6


@pytest.mark.parametrize("recorder", ["perf -k mono", "hotloop"])
@pytest.mark.parametrize("memory", [[], ["memfd"]], ids=["anonymous", "memfd"])
def test_the_toys_dump_is_split_by_time(workspace, record, toy, recorder, memory):
    record(recorder, toy, "dump", *memory)
    functions = list(filter(is_generated, workspace.json("annotate")["functions"]))
    assert {function["symbol"]: texts(function)[1] for function in functions} == TOY_WORK
    assert are_thirds([function["samples"] for function in functions])
    assert "ambiguous-jit" not in note_codes(workspace.json("report"))


@pytest.mark.parametrize("kind, reused", [("dump", None), ("map", "xoring")])
def test_without_times_the_toys_reused_address_is_doubted(workspace, record, toy, kind, reused):
    record("perf", toy, kind, "memfd")
    answer = workspace.json("report")
    rows = [row for row in answer["rows"] if is_generated(row) or "memfd" in row["dso"]]
    samples = counts(rows, "symbol")
    assert samples.keys() == {reused, "negating"}
    assert note(answer, "ambiguous-jit")["samples"] == samples[reused]


def test_the_silent_toy_is_listed_from_saved_code(workspace, record, toy):
    record("hotloop", toy, "silent")
    functions = filter(is_generated, workspace.json("annotate")["functions"])
    samples = counts(
        (
            {"work": text, "samples": function["samples"]}
            for function in functions
            for text in set(texts(function)) & set(TOY_WORK.values())
        ),
        "work",
    )
    assert samples.keys() == set(TOY_WORK.values())


def test_nodes_map_names_what_perf_names(workspace, record):
    record("perf", "node", "--perf-basic-prof", SCRIPT)
    named = [line for line in workspace.perf_script("perf.data", "ip,sym") if "collatz " in line]
    samples = workspace.functions("perf.data")
    assert sum(samples[name] for name in samples if "collatz " in (name or "")) == len(named) > 50


@pytest.mark.parametrize(
    "recorder, option",
    [("perf -k mono", "--perf-prof"), ("hotloop", "--perf-prof"), ("hotloop", "--perf-basic-prof")],
)
def test_node(workspace, record, recorder, option):
    record(recorder, "node", option, SCRIPT)
    loop, instructions = hottest_loop(workspace)
    assert "*collatz " in loop["raw_symbol"] and "sar" in mnemonics(instructions)
    assert share_of_generated(workspace, loop) > 0.3
    if option == "--perf-prof":
        assert loop["file"] == str(SCRIPT)
        assert SCRIPT.read_text().splitlines()[loop["line"] - 1].endswith("// hot")
        assert "// hot" in workspace.hotloop("annotate", "collatz").stdout


def test_nodes_interpreted_functions_have_names_but_no_loops_or_lines(workspace, record):
    (workspace / "cold.js").write_text(
        "function fill() { return Array(3e6).fill(1.5).join(); }\nfill();"
    )
    options = ["--perf-prof", "--interpreted-frames-native-stack"]
    record("perf -k mono -g", "node", *options, workspace / "cold.js")
    answer = workspace.json("annotate", f"fill {workspace / 'cold.js'}")
    (function,) = answer["functions"]
    assert ":~fill " in function["raw_symbol"] and function["total_samples"] > 10
    assert "not optimised" in note(answer, "no-debug-info")["message"]
    loops = workspace.json("loops")["loops"]
    assert loops and not [loop for loop in loops if ":~" in (loop["raw_symbol"] or "")]


def test_java(workspace, record):
    require("javac")
    # Without this, a JVM leaves a folder in /tmp.
    workspace.run("javac", "-J-XX:-UsePerfData", "-d", ".", PROGRAMS / "Collatz.java")
    options = ["-XX:-UsePerfData", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]
    record("hotloop", "java", *options, "Collatz")
    loop, instructions = hottest_loop(workspace)
    assert "Collatz." in loop["symbol"] and "sar" in mnemonics(instructions)
    assert workspace.json("annotate", "longest")["functions"][0]["symbol"].endswith("longest(int)")


def test_luajit(workspace, record):
    record("hotloop", "luajit", PROGRAMS / "roots.lua")
    loop, instructions = hottest_loop(workspace)
    assert "sqrtsd" in mnemonics(instructions) and len(instructions) < 20
    assert share_of_generated(workspace, loop) > 0.8


def test_llvmpipe(workspace, record):
    if not Path("/usr/include/GL/osmesa.h").exists():
        pytest.skip("OSMesa is not installed")
    record("hotloop", str(workspace.compile("shader.c", flags=["-lOSMesa"])))
    loop, instructions = hottest_loop(workspace)
    assert "sqrtps" in mnemonics(instructions)
    assert share_of_generated(workspace, loop) > 0.5


TWO_LOOPS = """\
volatile long sum;
int main(void)
{
    for (long i = 0; i < 100000000; i++) sum = sum * 3 + i;
    for (long i = 0; i < 1000; i++) sum ^= i;
}
"""


def test_llvms_jit_has_its_lines(workspace, record):
    require("clang", "lli")
    (workspace / "two.c").write_text(TWO_LOOPS)
    workspace.run("clang", "-O1", "-g", "-S", "-emit-llvm", "two.c")
    record("hotloop", "env", f"JITDUMPDIR={workspace.path}", "lli", "--jit-kind=mcjit", "two.ll")
    assert workspace.json("loops", "main")["loops"][0]["line"] == 4
