"""What hotloop reads from or writes to goes away in the middle of its work."""

import os
import signal
import subprocess

import pytest

from support import BUILD, recording_of


@pytest.fixture
def script(workspace):
    """`hotloop script`, which has begun to print and has far more to print than a pipe holds."""
    program = workspace.compile("trio.c")
    recording_of(program, {"alpha": 30_000, "omega": 1}).write(workspace / "perf.data")
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    command = [BUILD / "hotloop", "script"]
    with subprocess.Popen(command, cwd=workspace.path, env=workspace.environment, **pipes) as child:
        assert child.stdout.read(1)
        yield child


def test_a_binary_that_is_truncated(workspace, script):
    os.truncate(workspace / "trio", 0)
    _, errors = script.communicate()
    assert script.returncode == 1
    assert len(errors.splitlines()) == 1 and b"cut short" in errors


def test_a_closed_pipe_ends_it_silently(script):
    script.stdout.close()
    assert script.stderr.read() == b""
    assert script.wait() == -signal.SIGPIPE
