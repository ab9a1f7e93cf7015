"""Text fits the reader's terminal, and says what it leaves out."""

import os
import re
import select
import subprocess
import termios

import pytest

from support import BUILD, recording_of
from support.workspace import TIMEOUT_SECONDS


def on_terminal(workspace, columns, *arguments):
    """The lines of standard output on a terminal of this width."""
    screen, device = os.openpty()
    termios.tcsetwinsize(device, (24, columns))
    command = [BUILD / "hotloop", *arguments, "--stdio", "--color", "never"]
    streams = {"stdout": device, "stderr": subprocess.DEVNULL}
    shown = b""
    with subprocess.Popen(command, cwd=workspace.path, env=workspace.environment, **streams) as run:
        while run.poll() is None or select.select([screen], [], [], 0)[0]:
            if select.select([screen], [], [], 0.01)[0]:
                shown += os.read(screen, 65536)
        assert run.wait(TIMEOUT_SECONDS) == 0
    os.close(screen)
    os.close(device)
    return shown.decode().splitlines()


@pytest.fixture(scope="module")
def templates(module_workspace):
    """A workspace with a recording of C++ that has long names and many loops."""
    program = module_workspace.compile("sorting.cpp", compiler="g++")
    module_workspace.record(program)
    return module_workspace


@pytest.mark.parametrize("columns", [72, 80, 100, 132, 200])
@pytest.mark.parametrize("command", ["perf.data", "loops", "report", "report -s sym,inline"])
def test_tables_fit(templates, command, columns):
    lines = on_terminal(templates, columns, *command.split())
    assert any("main" in line for line in lines)
    assert max(map(len, lines)) <= columns


@pytest.mark.parametrize("view", ["mixed", "source"])
@pytest.mark.parametrize("drawing", [[], ["--ascii"]])
def test_long_source_lines_are_cut_on_a_terminal_only(templates, view, drawing):
    command = ["annotate", "main", "--view", view, *drawing]
    sorts = [line for line in on_terminal(templates, 60, *command) if " std::sort(" in line]
    assert sorts and {len(line) for line in sorts} == {60}
    assert all(("~" if drawing else "…") in line for line in sorts)
    assert "std::sort(numbers.begin(), numbers.end()," in templates.hotloop(*command).stdout


def test_an_inlined_function_without_a_mangled_name_is_found_by_its_full_name(templates):
    found = templates.json("annotate", "std::sort")["functions"]
    assert [(each["symbol"][:10], each["inlined_in"]) for each in found] == [("std::sort<", "main")]


def test_a_heading_fits(templates):
    heading = on_terminal(templates, 90, "annotate", "__introsort_loop")[0]
    assert "__introsort_loop" in heading and heading.endswith("samples") and len(heading) <= 90


def test_columns_go_only_where_room_is_short(templates):
    def titles(lines):
        return re.split(r"\s\s+", lines[2].strip())

    every = ["Share", "Samples", "Self", "Loop", "Source", "Size", "Body", "Inlined from"]
    loops = ["loops", "-d", "sorting"]  # a stray sample in a library would change the widths
    assert titles(on_terminal(templates, 200, *loops)) == every
    assert titles(templates.hotloop(*loops).stdout.splitlines()) == every
    assert titles(on_terminal(templates, 60, *loops)) == ["Share", "Self", "Loop", "Source"]


def test_the_summary_counts_the_loops_that_it_leaves_out(templates):
    lines = templates.hotloop("perf.data").stdout.splitlines()
    first = next(at for at, line in enumerate(lines) if "Self" in line) + 1
    more = re.fullmatch(r"⋯ and (\d+) more loops? with [\d.]+%", lines[-1])
    hot = [loop for loop in templates.json("loops")["loops"] if loop["percent"] >= 1]
    assert len(lines[first:-1]) + int(more[1]) == len(hot)


def test_code_that_is_gone_is_not_said_to_have_no_hot_loop(workspace):
    program = workspace.compile("trio.c")
    recording_of(program).write(workspace / "perf.data")
    os.remove(workspace / "trio")
    assert "not all code could be read" in workspace.hotloop("loops").stdout


@pytest.mark.parametrize("key", ["srcline", "srcfile"])
def test_code_without_lines_has_a_row_that_says_so(workspace, key):
    program = workspace.compile("trio.c", flags=["-g0"])
    recording_of(program).write(workspace / "perf.data")
    assert workspace.hotloop("report", "-s", key).stdout.split()[-1] == "[unknown]"
    assert [row["file"] for row in workspace.json("report", "-s", key)["rows"]] == [None]


def test_diff_gives_up_the_object_before_the_function(workspace):
    binary = workspace.compile("trio.c", output="a-program-with-a-long-name")
    recording_of(binary, {"alpha": 4000}).write(workspace / "old")
    recording_of(binary, {"alpha": 1000}).write(workspace / "new")
    lines = on_terminal(workspace, 60, "diff", "old", "new", "--by", "line")
    (row,) = [line for line in lines if "alpha" in line]
    assert len(row) <= 60 and "name" not in row
