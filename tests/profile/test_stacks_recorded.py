"""Stacks of programs whose calls are known, as perf records them."""

import platform
import re
import sys

import pytest
from support import PROGRAMS, counts, note, require
from support.stacks import CUT, folded

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="checked on x86-64 only")

# With so little of each stack, a whole run fits into perf's buffer, however late perf empties it.
WAYS = {
    "fp": (["-fno-omit-frame-pointer"], ["-g"]),
    "dwarf": (["-fomit-frame-pointer"], ["--call-graph", "dwarf,2048", "-F", "2000"]),
}
LARGE_STACKS = ["--call-graph", "dwarf,16384", "-F", "1000"]
LINKS = {
    "bfd": ["-fuse-ld=bfd"],
    "lld": ["-fuse-ld=lld"],
    "mold": ["-fuse-ld=mold"],
    "static": ["-static"],
}
OUTER_CHAINS = {("main", "outer", "inner", "leaf"), ("main", "outer", "leaf")}


def record(workspace, way, *arguments, flags=(), options=(), **more):
    program = workspace.compile("chain.c", flags=[*WAYS[way][0], *flags])
    return workspace.record(program, *arguments, options=[*WAYS[way][1], *options], **more)


def ending_in(workspace, recording, name, first="main", inlined=False):
    """The distinct stacks of the samples in a function, from `first` on. None may be cut."""
    stacks = folded(workspace, recording, *([] if inlined else ["--no-inline"]))
    wanted = [stack for stack in stacks if stack[-1] == name]
    assert all(first in stack and CUT not in stack for stack in wanted), wanted
    return {stack[stack.index(first) :] for stack in wanted}


def line_of(comment):
    lines = (PROGRAMS / "chain.c").read_text().splitlines()
    return 1 + next(number for number, line in enumerate(lines) if line.endswith(comment))


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("way", WAYS)
def test_known_chains_come_out_exactly(workspace, way, link):
    require({"lld": "ld.lld", "mold": "mold"}.get(link, "ld"))
    recording = record(workspace, way, flags=LINKS[link])
    assert ending_in(workspace, recording, "leaf") == OUTER_CHAINS
    assert ending_in(workspace, recording, "spin", inlined=True) == {
        ("main", "outer", "folded_in", "inner", "leaf", "spin"),
        ("main", "outer", "leaf", "spin"),
    }


@pytest.mark.parametrize("flags", [[], ["-gz"]], ids=["plain", "compressed"])
def test_debug_frame_stands_in_for_eh_frame(workspace, flags):
    recording = record(workspace, "dwarf", flags=["-fno-asynchronous-unwind-tables", *flags])
    assert ending_in(workspace, recording, "leaf") == OUTER_CHAINS


@pytest.mark.parametrize("way", WAYS)
def test_32_bit_programs(workspace, way):
    program = workspace.compile("chain.c", flags=[*WAYS[way][0], "-m32"])
    try:
        workspace.run(program, "recurse", 1)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    recording = workspace.record(program, options=WAYS[way][1])
    assert ending_in(workspace, recording, "leaf") == OUTER_CHAINS


@pytest.mark.parametrize("way", WAYS)
def test_a_thread_is_whole_without_main(workspace, way):
    recording = record(workspace, way, "thread")
    assert ending_in(workspace, recording, "leaf", "thread") == {("thread", "inner", "leaf")}


@pytest.mark.parametrize("way", WAYS)
def test_a_leaf_without_a_frame_keeps_its_caller_and_the_line(workspace, way):
    recording = record(workspace, way, "frameless")
    assert ending_in(workspace, recording, "frameless") == {
        ("main", "calls_frameless", "frameless")
    }
    (function,) = workspace.json("calls", "frameless")["functions"]
    assert [(call["symbol"], call["line"]) for call in function["calls"]] == [
        ("calls_frameless", line_of("calls_frameless calls frameless"))
    ]


def test_unwinds_through_a_signal(workspace):
    recording = record(workspace, "dwarf", "signal", options=LARGE_STACKS)
    (stack,) = ending_in(workspace, recording, "leaf")
    assert stack[:2] == ("main", "interrupted") and stack[-2:] == ("handler", "leaf")


@pytest.mark.parametrize("link", ["bfd", "lld"])
def test_unwinds_through_the_vdso_and_stubs(workspace, link):
    require("ld.lld")
    recording = record(workspace, "dwarf", "time", flags=LINKS[link])
    within = workspace.report(recording, "--focus", "asks_the_time", "-s", "dso")
    everything = workspace.report(recording, "-s", "dso")
    assert counts(within["rows"], "dso")["[vdso]"] == counts(everything["rows"], "dso")["[vdso]"]


@pytest.mark.parametrize("way", WAYS)
def test_kernel_frames_stand_on_the_users(workspace, way):
    recording = record(workspace, way, "kernel", event="cpu-clock")
    calls = [stack for stack in folded(workspace, recording) if "do_syscall_64" in stack]
    calls = [stack for stack in calls if any("getppid" in name for name in stack)]
    if not calls:
        pytest.skip("the kernel may not be sampled, or not be named")
    for stack in calls:
        assert re.search(r"main;enters_the_kernel;\w*getppid;entry_SYSCALL", ";".join(stack))


@pytest.mark.parametrize("way", WAYS)
def test_recursion_counts_once(workspace, way):
    recording = record(workspace, way, "recurse", 20)
    assert ending_in(workspace, recording, "leaf") == {("main", *["recurse"] * 20, "leaf")}
    rows = workspace.report(recording, "--children")["rows"]
    totals = counts(rows, "symbol", of="total_samples")
    assert totals["leaf"] <= totals["recurse"] <= totals["main"]


@pytest.mark.parametrize(
    "way, remedy", [("fp", "perf_event_max_stack"), ("dwarf", "--call-graph dwarf,65528")]
)
def test_a_stack_too_deep_is_cut_under_one_root(workspace, way, remedy):
    recording = record(workspace, way, "recurse", 5000)
    stacks = folded(workspace, recording, "--no-inline")
    deep = [stack for stack in stacks if stack[-1] == "leaf"]
    assert deep and all(stack[0] == CUT and set(stack[1:-1]) == {"recurse"} for stack in deep)
    cut = note(workspace.report(recording, "--children"), "cut-stacks")
    assert cut["samples"] == sum(count for stack, count in stacks.items() if stack[0] == CUT)
    assert remedy in cut["message"]


@pytest.mark.parametrize("link", ["bfd", "static"])
def test_code_without_frame_pointers_gets_no_invented_callers(workspace, link):
    program = workspace.compile("chain.c", flags=["-fomit-frame-pointer", *LINKS[link]])
    recording = workspace.record(program, options=["-g"])
    stacks = folded(workspace, recording, "--no-inline")
    assert {stack for stack in stacks if stack[-1] == "leaf"} == {(CUT, "leaf")}
    cut = note(workspace.report(recording, "--children"), "cut-stacks")
    assert "-fno-omit-frame-pointer" in cut["message"] and "--call-graph dwarf" in cut["message"]


@pytest.mark.parametrize("way", WAYS)
def test_callers_and_callees_have_the_lines_of_their_calls(workspace, way):
    record(workspace, way)

    def calls(*arguments):
        (function,) = workspace.json("calls", *arguments)["functions"]
        return {(call["direction"], call["symbol"], call["line"]) for call in function["calls"]}

    assert calls("outer") == {
        ("caller", "main", line_of("main calls outer")),
        ("callee", "folded_in", line_of("outer calls folded_in")),
        ("callee", "leaf", line_of("outer calls leaf")),
    }
    assert calls("folded_in") == {
        ("caller", "outer", line_of("outer calls folded_in")),
        ("callee", "inner", line_of("folded_in calls inner")),
    }
    assert ("caller", "outer", line_of("outer calls folded_in")) in calls("inner", "--no-inline")
    text = workspace.hotloop("calls", "leaf").stdout
    assert re.search(rf"inner +chain.c:{line_of('inner calls leaf')}\n", text)

    rows = workspace.report("perf.data", "--children", "-s", "srcline,sym")["rows"]
    totals = counts(rows, "symbol", "line", of="total_samples")
    assert (
        totals["outer", line_of("outer calls folded_in")]
        == totals["folded_in", line_of("folded_in calls inner")]
        == totals["inner", line_of("inner calls leaf")]
    )


@pytest.mark.parametrize(
    "keys, fields", [("sym", "symbol"), ("srcline", "file line"), ("sym,pid", "symbol pid")]
)
def test_self_beside_totals_is_the_plain_reports_share(workspace, keys, fields):
    recording = record(workspace, "fp")
    plain = workspace.report(recording, "-s", keys)["rows"]
    rows = workspace.report(recording, "-s", keys, "--children")["rows"]
    assert counts(rows, *fields.split()) == counts(plain, *fields.split())
    if keys == "sym":
        (spin,) = [row for row in rows if row["symbol"] == "spin"]
        assert spin["inlined"] and spin["total_samples"] > spin["samples"] == 0


def test_a_shortened_name_stays_marked_as_inlined(workspace):
    name = "a_name_that_is_far_too_long_" * 8
    record(workspace, "fp", flags=[f"-Dfolded_in={name}"])
    (line,) = [line for line in workspace.hotloop("calls").stdout.splitlines() if "a_name" in line]
    assert name not in line and line.endswith(" (inlined)")


def samples_in(text):
    """The heading and the named frames of each sample in the text of perf script."""
    blocks = [block.splitlines() for block in text.split("\n\n") if block.strip()]
    return [(block[0].split(), [line.split()[1:] for line in block[1:]]) for block in blocks]


def test_script_prints_what_perf_does(workspace):
    recording = record(workspace, "fp", options=["--sample-cpu"])
    ours = samples_in(workspace.hotloop("script", "--no-inline").stdout)
    perfs = samples_in(workspace.run("perf", "script", "-i", recording, "--no-inline").stdout)
    assert [heading for heading, _ in ours] == [heading for heading, _ in perfs]
    in_leaf = [(a[:3], b[:3]) for (_, a), (_, b) in zip(ours, perfs) if "leaf+" in b[0][0]]
    assert len(in_leaf) > 50 and sum(a == b for a, b in in_leaf) > 0.95 * len(in_leaf)


def test_script_without_stacks_prints_what_perf_does(workspace):
    recording = workspace.record(workspace.compile("chain.c"))
    ours = workspace.hotloop("script")
    perfs = workspace.run("perf", "script", "-i", recording).stdout

    def in_leaf(text):
        return [line.split() for line in text.splitlines() if " leaf+" in line]

    assert in_leaf(ours.stdout) == in_leaf(perfs) != []
    assert "no call stacks" not in ours.stderr


def test_as_many_python_stacks_are_whole_as_with_perf(workspace):
    work = "import json, re; [json.loads(json.dumps(dir(re))) for _ in range(3000)]"
    recording = workspace.record(sys.executable, "-c", work, options=LARGE_STACKS)
    script = workspace.run("perf", "script", "-i", recording, "-F", "ip,sym", "--no-inline").stdout
    perfs = sum("Py_BytesMain" in sample for sample in script.split("\n\n"))
    if not perfs:
        pytest.skip("perf cannot unwind this Python")
    assert workspace.report(recording, "--focus", "Py_BytesMain")["samples"] >= perfs
