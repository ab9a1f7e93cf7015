"""`why` on real recordings of planted causes, of the kinds that a busy machine does not blur."""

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


def test_a_few_long_calls_are_not_a_repeated_call(workspace):
    require_recorder()
    (workspace / "clear.c").write_text(
        f"""#include <string.h>
        #include "{PROGRAMS / "spin.h"}"
        char block[1 << 24];
        void *(*volatile fill)(void *, int, size_t) = memset;
        int main(void) {{ REPEAT_FOR(200) fill(block, 1, sizeof block); }}"""
    )
    workspace.hotloop("record", "--registers", workspace.compile(workspace / "clear.c"))
    spot = workspace.json("why")["spots"][0]
    assert spot["symbol"] == "main" and spot["loop"]
    assert "repeated-call" not in [finding["code"] for finding in spot["findings"]]
    assert "above all under" in " ".join(workspace.hotloop("why").stdout.split())


def test_a_library_that_does_all_the_work_has_the_spots(workspace):
    require_recorder()
    require("xz")
    (workspace / "text").write_bytes((BUILD / "hotloop").read_bytes()[:1_000_000])
    workspace.hotloop("record", "--registers", "xz", "text")
    assert "liblzma" in workspace.json("why")["spots"][0]["dso"]
