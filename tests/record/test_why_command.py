"""`hotloop why -- COMMAND`, and the findings that need no registers."""

import json

import pytest
from support import REPOSITORY
from support.recorder import require_recorder

BANK = REPOSITORY / "examples/bank.c"


@pytest.fixture(autouse=True)
def recorder():
    require_recorder()


def explain(workspace, *command):
    return json.loads(workspace.hotloop("why", "--format", "json", "--", *command).stdout)


def line_with(path, text):
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def waits(answer):
    """Their codes, by line."""
    findings = [f for spot in answer["spots"] if not spot["loop"] for f in spot["findings"]]
    return {f["line"]: f["code"] for f in findings if f["code"] in ("waiting", "contention")}


def test_waits_are_spots_at_the_programs_lines_and_a_join_is_none(workspace):
    answer = explain(workspace, workspace.compile(BANK, flags=["-pthread"]).path)
    assert waits(answer) == {
        line_with(BANK, "pthread_mutex_lock"): "contention",
        line_with(BANK, "usleep"): "waiting",
    }
    assert sum(spot["percent"] for spot in answer["spots"]) <= 100.01
    assert workspace.json("why") == answer

    text = workspace.hotloop("why").stdout
    assert "pthread_mutex_lock(&lock);\n        Contention: " in text
    assert max(map(len, text.splitlines())) <= 100
    assert "Contention at bank.c:" in workspace.hotloop().stdout
    listing = workspace.hotloop("annotate", "-e", "off-cpu", "serve").stdout
    assert any("pthread_mutex_lock@plt" in x and "# Contention" in x for x in listing.splitlines())


def test_a_helper_that_sleeps_beside_the_work_is_no_finding(workspace):
    (workspace / "busy.c").write_text(
        """#include <pthread.h>
        #include <time.h>
        #include <unistd.h>
        static void *doze(void *unused) { for (;;) usleep(100000); return unused; }
        int main(void) {
            pthread_t helper;
            pthread_create(&helper, NULL, doze, NULL);
            while (clock() < CLOCKS_PER_SEC / 4)
                for (volatile int i = 0; i < 1000000; i++) {}
        }"""
    )
    answer = explain(workspace, workspace.compile(workspace / "busy.c", flags=["-pthread"]).path)
    assert answer["spots"][0]["symbol"] == "main" and not waits(answer)


def test_the_command_keeps_its_options_output_and_status(workspace):
    script = 'echo "$@"; exit 7'
    command = ("why", "-o", "kept.data", "--", "sh", "-c", script, "sh", "--", "-i")
    result = workspace.hotloop(*command, status=7)
    assert result.stdout.startswith("-- -i\n") and "ended with status 7" in result.stderr
    assert (workspace / "kept.data").exists() and not (workspace / "perf.data").exists()

    result = workspace.hotloop("why", "--format", "json", "--", "echo", "hello")
    assert "spots" in json.loads(result.stdout) and "hello\n" in result.stderr


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("--", 2, "put a command after --"),
        ("-i a.data -- true", 2, "either a recording or a command"),
        ("-o a.data", 2, "put a command after --"),
        ("-- ./absent", 1, "command not found"),
    ],
)
def test_mistakes_are_explained(workspace, words, status, message):
    assert message in workspace.hotloop("why", *words.split(), status=status).stderr
