"""Callgrind's files: real ones against Valgrind's own tools and ptrace, and made-up ones."""

import os
import platform
import random
import re
from collections import Counter

import pytest
from support import counts, note_codes, require
from support.execution import Execution, Kind
from support.paths import PROGRAMS

BY_INSTRUCTION = ("--dump-instr=yes", "--collect-jumps=yes")
SIMULATED = ("--cache-sim=yes", "--branch-sim=yes")


def callgrind(workspace, program, *options, tool="callgrind"):
    require("valgrind")
    output = f"--{tool}-out-file=counts"
    workspace.run("valgrind", f"--tool={tool}", output, *options, program.path)
    return workspace / "counts"


def totals(workspace, *files):
    inputs = [word for file in files for word in ("-i", file)]
    return counts(workspace.json("info", *inputs)["events"], "name", of="period")


def annotated(workspace, file):
    """The totals that callgrind_annotate gives, and the first event by function."""
    text = workspace.run("callgrind_annotate", "--auto=no", "--threshold=100", file).stdout
    text = re.sub(r"\( *[\d.]+%\)", "", text).replace(",", "")
    events = re.search(r"Events shown: *(.*)", text)[1].split()
    figures = re.search(r"(.*)PROGRAM TOTALS", text)[1].replace(".", "0").split()
    functions = Counter()
    for count, name in re.findall(r"^ *(\d+) [\d. ]* \S+\.c:(\w+)", text, re.MULTILINE):
        functions[name] += int(count)
    return dict(zip(events, map(int, figures))), functions


@pytest.fixture
def program(workspace):
    """trips.c without its breakpoints."""
    (workspace / "trips.c").write_text((PROGRAMS / "trips.c").read_text().replace("int3", ""))
    return workspace.compile(workspace / "trips.c", flags=["-fno-unroll-loops"])


@pytest.mark.parametrize(
    "tool, options",
    [
        ("callgrind", ()),
        ("callgrind", (*BY_INSTRUCTION, *SIMULATED)),
        ("callgrind", (*BY_INSTRUCTION, "--compress-pos=no", "--compress-strings=no")),
        ("callgrind", ("--separate-callers=2",)),
        ("cachegrind", ()),
    ],
)
def test_costs_equal_those_of_callgrind_annotate(workspace, program, tool, options):
    file = callgrind(workspace, program, *options, tool=tool)
    expected, by_function = annotated(workspace, file)
    assert Counter(totals(workspace, file)) == Counter(expected)
    found = workspace.functions(file, "--percent-limit=0")
    for name in ("main", "below", "counted", "with_a_choice"):
        assert found[name] == by_function[name] > 0


def test_counts_and_branches_equal_those_that_ptrace_sees(workspace):
    if platform.machine() != "x86_64":
        pytest.skip("it needs x86-64")
    program = workspace.compile("counted_flow.c", flags=["-no-pie"])
    steps = Execution.parse(workspace.tool("follow_program", program.path, "traced").stdout).steps
    file = callgrind(workspace, program, *BY_INSTRUCTION)

    # A string instruction is stepped once for each byte.
    ran = Counter(step.address for step in steps if step.next != step.address)
    names = ["choose", "leap", "clear", "descend", "rounds", "twice", "negate"]
    functions = workspace.json("annotate", "-i", file, *names)["functions"]
    listed = {
        int(row["address"], 16): row["executed"] for f in functions for row in f["instructions"]
    }
    assert len(listed) > 60 and listed == {address: ran[address] for address in listed}

    taken = Counter(
        (step.address, step.next)
        for step in steps
        if step.is_taken and step.kind != Kind.RETURN and {step.address, step.next} <= set(listed)
    )
    rows = workspace.json("branches", "-i", file, "--percent-limit=0")["branches"]
    found = {(int(row["from"], 16), int(row["to"], 16)): row["count"] for row in rows}
    assert {ends: n for ends, n in found.items() if set(ends) <= set(listed)} == taken


def test_loops_have_their_iterations_only_with_jumps(workspace, program):
    file = callgrind(workspace, program, *BY_INSTRUCTION)
    for name in ("counted", "tested_by_a_call", "tested_last", "with_a_choice"):
        (loop,) = workspace.json("loops", "-i", file, name)["loops"]
        assert (loop["entries"], loop["iterations"], loop["ns_per_iteration"]) == (1, 10, None)
    file = callgrind(workspace, program, "--dump-instr=yes")
    answer = workspace.json("loops", "-i", file, "counted")
    assert "iterations" not in answer["loops"][0] and "uncounted-code" in note_codes(answer)


@pytest.mark.parametrize("level", ["-O1", "-O2", "-O3", "-Os"])
def test_a_short_way_round_a_loop_is_an_iteration(workspace, level):
    program = workspace.compile("shortcuts.c", flags=[level, "-fno-unroll-loops"])
    file = callgrind(workspace, program, *BY_INSTRUCTION)
    # Once it optimises fully, gcc 14 joins each of the 41 odd steps with the even one after it.
    major = int(workspace.run("gcc", "-dumpversion").stdout.split(".")[0])
    steps = 111 - 41 if major >= 14 and level != "-O1" else 111
    for name, iterations in (("skipping_a_test", steps), ("triangle", 111), ("versioned", 111)):
        outer, *inner = workspace.json("loops", "-i", file, name)["loops"]
        assert (name, outer["entries"], outer["iterations"]) == (name, 1, iterations)
        assert not inner or inner[0]["entries"] in (110, 111)  # the triangle's last row is empty


def test_iterations_in_and_around_an_irreducible_loop_are_not_exact(workspace):
    program = workspace.compile("shortcuts.c", compiler="gcc", flags=["-O0"])
    file = callgrind(workspace, program, *BY_INSTRUCTION)
    loops = workspace.json("loops", "-i", file, "entered_midway")["loops"]
    assert [(loop["irreducible"], loop["iterations_exact"]) for loop in loops] == [
        (False, False),
        (True, False),
    ]


def test_a_file_by_line_says_that_it_has_no_loops(workspace):
    body = "fn=f@@V_1.2\n20 1\n3 2\n21 4\ntotals: 7\n"
    (workspace / "callgrind.out.7").write_text(HEADER + "fl=a.c\n" + body)
    assert "--dump-instr" in workspace.hotloop("loops", "callgrind.out.7").stderr
    (function,) = workspace.json("annotate", "callgrind.out.7", "f")["functions"]
    assert function["symbol"] == "f"
    assert [row["line"] for row in function["instructions"]] == [20, 21, 3]


def test_a_wildcard_may_name_the_empty_file_beside_those_of_threads(workspace, program):
    empty = callgrind(workspace, program, "--separate-threads=yes")
    assert totals(workspace, empty, f"{empty}-01") == totals(workspace, f"{empty}-01")
    assert "is empty" in workspace.hotloop("info", "-i", empty, status=1).stderr


def test_a_program_that_changed_since_is_named_by_the_file(workspace, program):
    file = callgrind(workspace, program, *BY_INSTRUCTION)
    before = workspace.functions(file, "--percent-limit=0", "-d", "trips")
    workspace.compile("trio.c", output="trips")
    os.utime(program, (file.stat().st_mtime + 10,) * 2)
    after = workspace.functions(file, "--percent-limit=0", "-d", "trips")
    assert [after[name] for name in ("main", "below")] == [before["main"], before["below"]]
    assert "build-id-mismatch" in note_codes(workspace.json("annotate", "-i", file, "below"))


def made_up(seed):
    """A file of several parts, written in all the ways that the format allows, and its costs."""
    chance, lines, costs = random.Random(seed), ["# callgrind format", "pid: 50"], Counter()
    aliases, last = set(), 0
    # Valgrind goes on from the position before a call, and others from the call's, as specified.
    is_by_valgrind = seed % 3 == 0
    lines.append("creator: " + ("callgrind-3.19.0" if is_by_valgrind else "xdebug"))

    def name(key, kind, number):
        text = f"{kind}{number}"
        if chance.random() < 0.3:
            return f"{key}={text}"
        is_known = (kind, number) in aliases
        aliases.add((kind, number))
        return f"{key}=({number})" + ("" if is_known else f" {text}")

    def position(line):
        return chance.choice([str(line), hex(line), f"{line - last:+}" if line != last else "*"])

    for part in range(3):
        thread, events = chance.randint(1, 2), chance.sample(["A", "B", "C"], 3)
        lines += [f"part: {part}", f"thread: {thread}", "events: " + " ".join(events), ""]
        for _ in range(20):
            function, file = chance.randint(1, 4), chance.randint(1, 3)
            lines += [name("fl", "file", 1), name("fn", "f", function), name("fi", "file", file)]
            for line in chance.choices(range(1, 6), k=4):
                values = chance.choices([0, 1, 2**40], k=chance.randint(0, 3))
                is_call = chance.random() < 0.3
                if is_call:
                    lines += [name("cfn", "f", chance.randint(1, 4)), f"calls=2 {position(9)}"]
                else:
                    for event, value in zip(events, values):
                        costs[event, thread, f"f{function}", f"file{file}", line] += value
                lines.append(" ".join([position(line), *map(str, values)]))
                last = last if is_call and is_by_valgrind else line
    return chance.choice(["", "\ufeff"]) + chance.choice(["\n", "\r\n"]).join(lines), costs


@pytest.mark.parametrize("seed", range(6))
def test_parts_threads_and_compression_are_read_and_files_add_up(workspace, seed):
    expected = Counter()
    for number in range(2):
        text, costs = made_up(2 * seed + number)
        (workspace / str(number)).write_bytes(text.encode())
        expected += costs
    found = Counter()
    for event in "ABC":
        options = ("-i", "1", "-e", event, "--percent-limit=0", "-s", "tid,sym,srcline")
        for row in workspace.report("0", *options)["rows"]:
            key = event, row["tid"], row["symbol"], row["file"], row["line"]
            assert key not in found
            found[key] = row["period"]
    assert found == expected


HEADER = "# callgrind format\ncreator: callgrind-3.19.0\ncmd: ./app secret\nevents: Ir\n"


def test_names_lose_their_context_and_a_summary_counts(workspace):
    body = "summary: 20\nfn=f\n1 1\nfn=f'2'main\n1 2\nfn=<P<'a> as I>::next'2\n1 4\ntotals: 7\n"
    (workspace / "counts").write_text(HEADER + body)
    assert workspace.functions("counts") == {"f": 3, "<P<'a> as I>::next": 4, "[unlisted]": 13}

    workspace.hotloop("archive", "-i", "counts", "-o", "packed")
    assert workspace.functions("packed") == workspace.functions("counts")
    assert "secret" in workspace.hotloop("info", "-i", "counts").stdout
    assert b"secret" not in workspace.run("zstd", "-dc", "packed", text=False).stdout


@pytest.mark.parametrize(
    "body, code",
    [
        ("1 5\n", "truncated-file"),
        ("1 5\nfn=(", "truncated-file"),
        ("1 5\ntotals: 6\n", "damaged-file"),
    ],
)
def test_a_file_that_is_not_whole_has_a_note(workspace, body, code):
    answer = workspace.json("report", "-i", "-", input=(HEADER + body).encode())
    assert answer["period"] == 5 and code in note_codes(answer)


@pytest.mark.parametrize(
    "text, complaint",
    [
        (HEADER + "fn=(3)\n1 1\n", "line 5: (3) was not given a name"),
        (HEADER + "1 1 1\n", "line 5: the costs do not fit"),
        (HEADER + f"1 {2**64}\n", "line 5: the costs do not fit"),
        (HEADER + "jcnd=1/\n", "line 5: a branch needs"),
        ("version: 2\n", "version 2"),
        ("version: 1\n1 1\n", "line 2: costs come before"),
        ("version: 1\n", 'no line "events:"'),
        ("events: " + " ".join(f"e{n}" for n in range(257)) + "\n", "more than 256 events"),
    ],
)
def test_bad_input_is_refused(workspace, text, complaint):
    (workspace / "counts").write_text(text)
    result = workspace.hotloop("report", "-i", "counts", status=1)
    assert "counts: " in result.stderr and complaint in result.stderr


def test_functions_have_the_sum_of_their_lines(workspace, program):
    """A report by function takes a shortcut, which one by line cannot."""
    file = callgrind(workspace, program, *BY_INSTRUCTION, *SIMULATED)
    by_function, by_line = (
        counts(workspace.report(file, "-e", "Dr", "-s", keys)["rows"], "dso", "symbol")
        for keys in ("dso,sym", "dso,sym,srcline")
    )
    assert len(by_function) > 50 and by_function == by_line


def test_commands_that_need_samples_say_what_to_use(workspace):
    (workspace / "counts").write_text(HEADER + "fn=f\n1 5\ntotals: 5\n")
    assert "no samples to list" in workspace.hotloop("script", "-i", "counts").stderr
    assert "hotloop branches" in workspace.hotloop("calls", "-i", "counts", status=1).stderr


@pytest.mark.parametrize("count, status", [(10**9, 0), (101 * 10**7, 0), (103 * 10**7, 1)])
def test_the_gate_takes_counts_as_free_of_noise(workspace, count, status):
    for name, total in [("old", 10**9), ("new", count)]:
        (workspace / name).write_text(f"{HEADER}fn=f\n1 {total}\ntotals: {total}\n")
    workspace.hotloop("diff", "old", "new", "--fail-above", "2", status=status)


def test_costs_by_line_stand_beside_their_lines(workspace):
    (workspace / "a.c").write_text("first();\nsecond();\n")
    (workspace / "counts").write_text(f"{HEADER}fl=a.c\nfn=f\n1 25\n2 75\ntotals: 100\n")
    lines = workspace.hotloop("annotate", "-i", "counts", "f").stdout.splitlines()
    assert ["75.0", "2", "second();"] in [line.split() for line in lines]
