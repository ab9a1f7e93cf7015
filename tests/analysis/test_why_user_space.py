"""`why` for a user who may not sample the kernel, on programs that spend their time there."""

import json
import platform
import re

import pytest
from support import BUILD, REPOSITORY
from support.recorder import WITHOUT_PRIVILEGES, kernel_setting, require_recorder

HOTLOOP = BUILD / "hotloop"
PAGES, ROUNDS = 128, 1500
FAULTS = f"""#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
enum {{ SIZE = {PAGES} * 4096 }};
__attribute__((noipa)) void fill(int *numbers, size_t count) {{
    for (size_t i = 0; i < count; i++) numbers[i] = i * 3;
}}
int main(void) {{
    int *numbers = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int round = 0; round < {ROUNDS}; round++) {{
        FILL(numbers, SIZE / sizeof *numbers);
        madvise(numbers, SIZE, ADVICE);
    }}
}}"""


@pytest.fixture(autouse=True)
def ordinary_user():
    require_recorder()
    if kernel_setting("perf_event_paranoid") != 2 or platform.machine() != "x86_64":
        pytest.skip("needs x86-64 and kernel.perf_event_paranoid=2")


def build(workspace, fill="fill(p,n)", advice="MADV_DONTNEED"):
    (workspace / "faults.c").write_text(FAULTS)
    flags = [f"-DFILL(p,n)={fill}", f"-DADVICE={advice}"]
    return workspace.compile(workspace / "faults.c", flags=flags).path


def explain(workspace, program):
    command = (*WITHOUT_PRIVILEGES, HOTLOOP, "why", "--format=json", "--", program)
    result = workspace.run(*command)
    assert "user space only" in result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    "fill, subject", [("fill(p,n)", "numbers[]"), ("memset(p,1,4*(n))", "memset")]
)
def test_faults_are_counted_where_they_happen(workspace, fill, subject):
    answer = explain(workspace, build(workspace, fill))
    finding = answer["spots"][0]["findings"][0]
    assert finding["code"] == "page-faults" and finding["message"].startswith(subject)
    count = int(re.search(r"about ([\d,]+) page faults", finding["message"])[1].replace(",", ""))
    assert count == pytest.approx(PAGES * ROUNDS, rel=0.25)


def test_memory_that_is_kept_has_no_such_finding(workspace):
    spots = explain(workspace, build(workspace, advice="MADV_NORMAL"))["spots"]
    assert spots[0]["symbol"] == "fill"
    assert "page-faults" not in [f["code"] for spot in spots for f in spot["findings"]]


def test_without_a_count_of_faults_the_loop_is_not_blamed(workspace):
    workspace.run(*WITHOUT_PRIVILEGES, HOTLOOP, "record", "--registers", build(workspace))
    spot = workspace.json("why")["spots"][0]
    assert spot["symbol"] == "fill" and not spot["findings"]
    assert "mostly waiting or in the kernel" in " ".join(workspace.hotloop("why").stdout.split())


def test_a_system_call_is_known_by_its_name(workspace):
    program = workspace.compile(REPOSITORY / "bench/why/programs/unbuffered_write.c")
    finding = explain(workspace, program.path)["spots"][0]["findings"][0]
    assert finding["code"] == "repeated-call" and "enter the kernel less" in finding["remedy"]
