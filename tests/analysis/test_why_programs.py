"""`why` on real recordings of planted causes, of the kinds that a busy machine does not blur."""

import json
import re

import pytest
from support import BUILD, PROGRAMS, REPOSITORY, require
from support.recorder import needs_root, require_recorder

PLANTED = REPOSITORY / "bench/why/programs"


def costliest_spot(workspace, name, *flags):
    require_recorder()
    program = workspace.compile(PLANTED / name, flags=[*flags, "-lm"])
    workspace.hotloop("record", "--registers", program)
    return workspace.json("why")["spots"][0]


@pytest.mark.parametrize(
    "name",
    [
        "column_sums.c",
        "linked_list.c",
        "strlen_bound.c",
        pytest.param("fresh_buffer.c", marks=needs_root),
    ],
)
def test_the_first_finding_is_the_planted_one(workspace, name):
    source = (PLANTED / name).read_text()
    code = re.search(r"expect: code=(\S+)", source)[1]
    lines = [n for n, line in enumerate(source.splitlines(), 1) if line.endswith("// planted")]
    finding = costliest_spot(workspace, name)["findings"][0]
    assert finding["code"] == code and finding["line"] in lines

    cured = costliest_spot(workspace, name, "-DCURED")
    assert code not in [finding["code"] for finding in cured["findings"]]


def test_a_stripped_program_has_its_figures_but_no_names(workspace):
    spot = costliest_spot(workspace, "column_sums.c", "-s")
    access = spot["accesses"][0]
    assert (access["stride"], access["name"], access["line"]) == (4096, None, None)
    assert spot["findings"][0]["code"] == "strided-access"


def test_the_answer_is_the_same_for_any_number_of_workers(workspace):
    costliest_spot(workspace, "column_sums.c")
    answers = [workspace.json("why", "--jobs", count) for count in (1, 2, 5)]
    assert answers[0] == answers[1] == answers[2]


@pytest.mark.parametrize(
    "call, remedy",
    [
        ("fill(block, 1, sizeof block)", "move fewer bytes"),
        ("read(zero, block, sizeof block)", None),
    ],
)
def test_long_calls_are_not_said_to_be_too_many(workspace, call, remedy):
    require_recorder()
    (workspace / "clear.c").write_text(
        f"""#include <fcntl.h>
        #include <string.h>
        #include <unistd.h>
        #include "{PROGRAMS / "spin.h"}"
        char block[1 << 24];
        void *(*volatile fill)(void *, int, size_t) = memset;
        int main(void) {{
            int zero = open("/dev/zero", O_RDONLY);
            REPEAT_FOR(200) {call};
        }}"""
    )
    workspace.hotloop("record", "--registers", workspace.compile(workspace / "clear.c"))
    findings = [finding for spot in workspace.json("why")["spots"] for finding in spot["findings"]]
    remedies = [f["remedy"].partition(".")[0] for f in findings if f["code"] == "repeated-call"]
    assert remedies == [remedy] * bool(remedy)


def test_idle_threads_of_gos_runtime_are_no_findings(workspace):
    require_recorder()
    require("go")
    (workspace / "main.go").write_text(
        """package main
        import "time"
        var kept []byte
        func main() {
            for i := 0; i < 3000; i++ { kept = make([]byte, 1 << 18) }
            time.Sleep(300 * time.Millisecond)
        }"""
    )
    workspace.run("go", "build", "main.go")
    spots = json.loads(workspace.hotloop("why", "--format=json", "--", "./main").stdout)["spots"]
    assert spots and "waiting" not in [f["code"] for spot in spots for f in spot["findings"]]


def test_a_library_that_does_all_the_work_has_the_spots(workspace):
    require_recorder()
    require("xz")
    (workspace / "text").write_bytes((BUILD / "hotloop").read_bytes()[:1_000_000])
    workspace.hotloop("record", "--registers", "xz", "text")
    assert "liblzma" in workspace.json("why")["spots"][0]["dso"]


@pytest.fixture(scope="module")
def everyday(module_workspace):
    return module_workspace.compile("everyday_loops.cpp", compiler="g++")


def spot_in(workspace, program, function):
    require_recorder()
    workspace.hotloop("record", "--registers", program, function)
    return workspace.json("why", function)["spots"][0]


def test_a_column_of_separate_rows_gets_the_loops_swapped(workspace, everyday):
    remedy = spot_in(workspace, everyday, "sum_columns")["findings"][0]["remedy"]
    assert re.fullmatch(r"swap this loop with the loop at line \d+, .* moves 8 bytes\.", remedy)


def test_a_loop_with_tiles_is_not_told_to_have_tiles(workspace, everyday):
    remedies = [f["remedy"] for f in spot_in(workspace, everyday, "transpose")["findings"]]
    assert not [remedy for remedy in remedies if "work in tiles" in remedy]


def test_an_argument_that_changes_is_not_called_the_same(workspace, everyday):
    (finding,) = spot_in(workspace, everyday, "count_fields")["findings"]
    assert "strchr" in finding["message"] and "the same" not in finding["message"]


def test_two_different_calls_are_not_one_that_was_unrolled(workspace, everyday):
    assert spot_in(workspace, everyday, "call_both")["trips"] == pytest.approx(1000, rel=0.1)


def test_exceptions_count_for_the_code_that_throws(workspace, everyday):
    spot = spot_in(workspace, everyday, "count_failures")
    assert spot["percent"] > 50 and "throwing exceptions" in spot["findings"][0]["message"]


def test_a_program_without_the_dashes_gets_a_hint(workspace, everyday):
    assert "put -- before it" in workspace.hotloop("why", everyday, status=2).stderr
