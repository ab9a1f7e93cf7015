"""The stacks that `hotloop record` unwinds as it goes, when it is given no flag."""

import collections
import re

import pytest
from support import require
from support.paths import PROGRAMS
from support.recorder import require_recorder

CLOCK = ("-e", "cpu-clock:u")
START = ["_start", "__libc_start_main", "__libc_start_call_main", "main"]
FRAME_POINTERS = ["-fno-omit-frame-pointer"]


@pytest.fixture(autouse=True)
def recorder():
    require_recorder()


def stacks_in(workspace, leaf):
    """The samples of each stack that ends in a function."""
    stacks = collections.Counter()
    for line in workspace.hotloop("export", "--to", "folded", "--no-inline").stdout.splitlines():
        frames, count = line.rsplit(" ", 1)
        if frames.split(";")[-1] == leaf:
            stacks[tuple(frames.split(";"))] += int(count)
    assert sum(stacks.values()) > 10
    return stacks


def only_stack(workspace, leaf="bottom"):
    [stack] = stacks_in(workspace, leaf)
    return list(stack)


@pytest.mark.parametrize("options", [(), ("-g",)])
def test_a_stack_of_30_kb_is_whole_without_frame_pointers(workspace, options):
    workspace.hotloop("record", *CLOCK, *options, workspace.compile("deep_stack.c").path, 29, 100)
    assert only_stack(workspace) == [*START, *["descend"] * 29, "bottom"]
    samples = sum(stacks_in(workspace, "bottom").values())
    assert (workspace / "perf.data").stat().st_size < 20000 + 400 * samples


def test_a_32_bit_program_is_unwound(workspace):
    workspace.hotloop(
        "record", *CLOCK, workspace.compile("deep_stack.c", flags=["-m32"]).path, 3, 100
    )
    stack = only_stack(workspace)
    assert (stack[0], stack[-5:]) == ("_start", ["main", *["descend"] * 3, "bottom"])


def test_perf_reads_the_same_callers(workspace):
    require("perf")
    workspace.hotloop("record", *CLOCK, workspace.compile("deep_stack.c").path, 3, 100)
    script = workspace.run("perf", "script", "-i", "perf.data", "-F", "ip,sym", "--no-inline")
    stacks = [sample.split()[1::2] for sample in script.stdout.split("\n\n")]
    callers = {tuple(stack[1:5]) for stack in stacks if stack[:1] == ["bottom"]}
    assert (callers, script.stderr) == ({("descend", "descend", "descend", "main")}, "")


def test_frame_pointers_go_on_where_the_copy_ends(workspace):
    program = workspace.compile("deep_stack.c", flags=FRAME_POINTERS)
    workspace.hotloop("record", *CLOCK, program.path, 100, 100)
    assert only_stack(workspace)[-102:] == ["main", *["descend"] * 100, "bottom"]


def test_without_them_a_deeper_stack_is_cut(workspace):
    workspace.hotloop("record", *CLOCK, workspace.compile("deep_stack.c").path, 100, 100)
    stack = only_stack(workspace)
    assert (stack[0], set(stack[1:-1])) == ("[cut stack]", {"descend"})
    note = workspace.hotloop("calls").stderr
    assert re.search("where the copy of the stack ends.*-fno-omit-frame-pointer.*dwarf,65528", note)


def test_the_copy_goes_beyond_the_kernels_limit_of_depth(workspace):
    program = workspace.compile("deep_stack.c", flags=["-DFRAME_SIZE=8", *FRAME_POINTERS])
    workspace.hotloop("record", *CLOCK, program.path, 400, 100)
    assert only_stack(workspace) == [*START, *["descend"] * 400, "bottom"]


@pytest.mark.parametrize(
    "flags, callers",
    [
        ("-fno-omit-frame-pointer", {"main.main", "main.callsC", "runtime.cgocall"}),
        ("-fomit-frame-pointer", {"[cut stack]"}),  # the kernel's chain then leads nowhere
    ],
)
def test_frame_pointers_lead_from_c_back_to_its_goroutine(workspace, flags, callers):
    source = (PROGRAMS / "calls_c.go").read_text().replace("-fno-omit-frame-pointer", flags)
    (workspace / "calls_c.go").write_text(source.replace("${SRCDIR}", str(PROGRAMS)))
    workspace.run("go", "build", "calls_c.go")
    workspace.hotloop("record", *CLOCK, "./calls_c")
    assert all(callers <= set(stack) for stack in stacks_in(workspace, "in_c"))


def test_no_stack_memory_reaches_the_file(workspace):
    program = workspace.compile("deep_stack.c").path
    local_array = b"\1" * 64
    for options, is_there in (((), False), (("--call-graph", "dwarf"), True)):
        workspace.hotloop("record", *CLOCK, *options, program, 1, 30)
        assert (local_array in (workspace / "perf.data").read_bytes()) == is_there


def test_each_program_of_one_process_is_unwound_by_its_own_tables(workspace):
    for name, size in (("small", 100), ("large", 3000)):
        flags = ["-O2", "-static", f"-DFRAME_SIZE={size}", "-o", name]
        workspace.run("gcc", *flags, PROGRAMS / "deep_stack.c")
    script = "for name in small large small; do cp $name program; ./program 2 40; done"
    workspace.hotloop("record", *CLOCK, "sh", "-c", script)
    folded = workspace.hotloop("export", "--to", "folded", "--no-inline").stdout
    whole = re.findall(r"^_start;.*;main;descend;descend;bottom (\d+)$", folded, re.MULTILINE)
    assert sum(map(int, whole)) > 0.7 * sum(stacks_in(workspace, "bottom").values())


def test_none_records_no_stacks(workspace):
    workspace.hotloop("record", "--call-graph", "none", *CLOCK, "true")
    assert "stacks" not in workspace.hotloop("info").stdout


@pytest.mark.parametrize(
    "options, cost",
    [
        (("-m", "512K"), "to fit buffers of 512 KiB, the rate is 500 Hz;"),
        (("-m", "512K", "-F", 4000), "stacks deeper than 4 KiB need frame pointers"),
        (("-m", "16K", "-F", 4000), "stacks are found by frame pointers alone"),
    ],
)
def test_small_buffers_are_fitted_with_a_note(workspace, options, cost):
    program = workspace.compile("deep_stack.c", flags=FRAME_POINTERS)
    assert cost in workspace.hotloop("record", *CLOCK, *options, program.path, 20, 100).stderr
    assert only_stack(workspace)[-22:] == ["main", *["descend"] * 20, "bottom"]
