"""Runs `hotloop record` and the processes that it is to record."""

import contextlib
import functools
import os
import signal
import subprocess

import pytest

from .paths import BUILD

NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
WITHOUT_PRIVILEGES = ("setpriv", "--bounding-set=-all") if os.geteuid() == 0 else ()

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@functools.cache
def _refusal():
    command = [BUILD / "hotloop", "record", "-N", "-o", os.devnull, "true"]
    message = subprocess.run(command, capture_output=True, text=True).stderr
    return message if "perf_event_open" in message or "forbids profiling" in message else None


def require_recorder():
    if reason := _refusal():
        pytest.skip(reason)


def kernel_setting(name):
    with open(f"/proc/sys/kernel/{name}") as file:
        return int(file.read())


@contextlib.contextmanager
def running(workspace, *command):
    """A process in a group of its own, all of which is ended afterwards."""
    with subprocess.Popen(
        [str(word) for word in command],
        cwd=workspace.path,
        env=workspace.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
