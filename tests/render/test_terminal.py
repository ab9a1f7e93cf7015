"""Progress and colour appear on a terminal, and only there."""

import os
import select
import subprocess
import time

import pytest

from support import BUILD, recording_of
from support.workspace import TIMEOUT_SECONDS

ERASE_LINE = b"\r\x1b[K"
LONGER_THAN_THE_QUIET_START = 0.5


class Terminal:
    def __init__(self):
        self.screen, self.device = os.openpty()
        self.shown = b""

    def read(self, seconds):
        """Everything shown so far, once it has been quiet for this long."""
        while select.select([self.screen], [], [], seconds)[0]:
            self.shown += os.read(self.screen, 65536)
        return self.shown


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    os.close(terminal.screen)
    os.close(terminal.device)


def start_report(workspace, *arguments, env=None, **streams):
    command = [BUILD / "hotloop", "report", "--stdio", *arguments]
    environment = {**workspace.environment, "TERM": "xterm", **(env or {})}
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **streams}
    return subprocess.Popen(command, cwd=workspace.path, env=environment, bufsize=0, **streams)


def test_a_long_read_shows_progress_and_then_erases_it(workspace, trio, terminal):
    data = recording_of(trio)
    process = start_report(workspace, "-i", "-", stderr=terminal.device)
    process.stdin.write(data.as_pipe())
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not terminal.read(0.05):
        assert time.monotonic() < deadline
        process.stdin.write(data.records[-1])
    assert b"alpha" in process.communicate(timeout=TIMEOUT_SECONDS)[0]
    assert process.returncode == 0
    assert terminal.read(0.05).endswith(ERASE_LINE) and b"\n" not in terminal.shown


def test_progress_stays_out_of_logs(workspace, trio):
    data = recording_of(trio)
    process = start_report(workspace, "-i", "-", stderr=subprocess.PIPE)
    process.stdin.write(data.as_pipe())
    time.sleep(LONGER_THAN_THE_QUIET_START)
    assert process.communicate(data.records[-1], TIMEOUT_SECONDS)[1] == b""
    assert process.returncode == 0


@pytest.mark.parametrize(
    "arguments, env, coloured",
    [
        ([], {}, True),
        ([], {"NO_COLOR": "1"}, False),
        (["--color", "never"], {}, False),
        (["--color", "always"], {"NO_COLOR": "1"}, True),
        (["--format", "json"], {}, False),
    ],
)
def test_colour(workspace, trio, terminal, arguments, env, coloured):
    recording_of(trio).write(workspace / "perf.data")
    with start_report(workspace, *arguments, env=env, stdout=terminal.device) as process:
        assert process.wait(TIMEOUT_SECONDS) == 0
    shown = terminal.read(0.05)
    assert b"alpha" in shown and (b"\x1b[" in shown) == coloured
