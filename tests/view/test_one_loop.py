"""Listings of one loop, of code with hidden callees, and callers past wrappers."""

import re

import pytest

from support import PROGRAMS, PerfData, counts
from support.browsed import browsed_recording
from support.stacks import USER_MARKER, chain_event


def line_of(source, text):
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def place(text):
    return f"browsed.c:{line_of('browsed.c', text)}"


@pytest.fixture(autouse=True)
def recording(workspace, browsed):
    browsed_recording(browsed).write(workspace / "perf.data")


@pytest.mark.parametrize(
    "arguments, number, samples",
    [
        (["work", "--loop", "1"], "1", 50),
        (["--loop", "2"], "2", 5),  # the xor is hoisted out of it
        ([place("for (unsigned")], "1", 50),
        ([place("0x7777")], "1", 50),
        (["programs/" + place("0xabcd")], "2", 5),
    ],
)
def test_one_loop_is_listed_with_its_own_samples(workspace, arguments, number, samples):
    (function,) = workspace.json("annotate", *arguments)["functions"]
    assert function["samples"] == sum(row["samples"] for row in function["instructions"]) == samples
    loops = counts(workspace.json("loops", "work")["loops"], "number", of="instructions")
    assert len(function["instructions"]) == loops[number]
    for view in ("asm", "mixed", "source"):
        text = workspace.hotloop("annotate", *arguments, "--view", view).stdout
        assert re.findall(r"loop (\d) +(of)?", text) == [(number, "of"), (number, "")]
        assert "without samples" not in text


def test_a_line_outside_loops_gives_its_function(workspace):
    assert workspace.json("annotate", place("0x9999")) == workspace.json("annotate", "helper")
    assert workspace.json("loops", place("0xabcd")) == workspace.json("loops", "work")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("work --loop 1.1", "work has no loop 1.1"),
        ("browsed.c:1", "no sampled function has code from browsed.c:1"),
        ("rowsed.c:18", "no sampled function matches"),
    ],
)
def test_a_loop_that_is_not_there(workspace, arguments, message):
    assert message in workspace.hotloop("annotate", *arguments.split(), status=1).stderr


def test_a_hidden_callees_cost_lies_on_the_call(workspace):
    def instructions(*arguments):
        return workspace.json("annotate", "helper", *arguments)["functions"][0]["instructions"]

    plain, hidden = instructions(), instructions("--hide", "work", "--hide", "scramble")
    assert [row["address"] for row in hidden] == [row["address"] for row in plain]
    (gained,) = [new for old, new in zip(plain, hidden) if old["samples"] != new["samples"]]
    assert gained["samples"] == 70 and gained["text"].startswith("call")


def test_an_inlined_function_outlasts_its_hidden_host(workspace):
    assert counts(
        workspace.json("report", "--hide", "work", "-d", "browsed")["rows"], "symbol"
    ) == {
        "scramble": 50,
        "helper": 40,
    }
    lines = counts(workspace.json("report", "--hide", "scramble", "-s", "srcline")["rows"], "line")
    assert lines[line_of("browsed.c", "sum = scramble")] == 50


@pytest.mark.parametrize("command", ["why", "export --to llvm-sample"])
def test_what_needs_true_places_refuses_to_hide(workspace, command):
    assert "--hide" in workspace.hotloop(*command.split(), "--show", "@own", status=2).stderr


def test_own_callers_lie_past_inlined_wrappers(workspace):
    program = workspace.compile("wrappers.c", flags=["-O1", "-fno-omit-frame-pointer"])
    data = PerfData(chain_event())
    base = data.load(program)
    code = program.instructions("main")
    returns = [code[i + 1][0] for i, (_, text) in enumerate(code) if "<grow>" in text]
    address = base + program.address_of("grow", "ret")
    for count, caller in zip((3, 5), returns):
        data.sample(address, repeat=count, callchain=[USER_MARKER, address, base + caller])
    data.write(workspace / "perf.data")
    (grow,) = workspace.json("calls", "grow")["functions"]
    assert counts(grow["calls"], "symbol", of="total_samples") == {"checked_grow": 8}
    assert counts(grow["own_callers"], "symbol", "line", of="total_samples") == {
        ("main", line_of("wrappers.c", "// first")): 3,
        ("main", line_of("wrappers.c", "// second")): 5,
    }
    assert "Reached from" in workspace.hotloop("calls", "grow").stdout
    assert not workspace.json("calls", "push")["functions"][0]["own_callers"]


@pytest.mark.parametrize("in_library, number", [(1, "1"), (90, "1.1")])
def test_a_line_means_a_librarys_loop_only_if_that_has_cost(workspace, in_library, number):
    (workspace / "usr/include").mkdir(parents=True)
    (workspace / "usr/include/probe.h").write_text(
        "static inline int probe(volatile int *at) {\n"
        'do asm volatile("inner: nop"); while (*at);\n return 1; }'
    )
    (workspace / "main.c").write_text(
        '#include "usr/include/probe.h"\nvolatile int sink;\nint main(void) {\ndo {\n'
        'asm volatile("outer: nop"); probe(&sink);\n} while (sink);\n}'
    )
    program = workspace.compile(workspace / "main.c", flags=["-O1"])
    labels = re.findall(r"(\w+) t (inner|outer)", workspace.run("nm", program).stdout)
    data = PerfData()
    base = data.load(program)
    for address, name in labels:
        data.sample(base + int(address, 16), repeat=in_library if name == "inner" else 100)
    data.write(workspace / "perf.data")
    assert workspace.hotloop("annotate", "main.c:5").stdout.startswith(f"loop {number} of main")
