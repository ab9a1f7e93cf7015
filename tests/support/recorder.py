"""Runs `hotloop record`, and reads what it carried by following docs/recording-format.md."""

import contextlib
import functools
import os
import signal
import struct
import subprocess
from dataclasses import dataclass, field

import pytest

from .paths import BUILD

PERF_MAP, MAP_ASM, JITDUMP, VDSO, KALLSYMS = range(1, 6)
TURNED_OFF, OTHER_USER, REFUSED, GONE = range(1, 5)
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


@dataclass
class Code:
    pid: int
    address: int
    bytes: bytes
    since: int
    until: int
    changed: int = 0


@dataclass
class File:
    kind: int
    pid: int
    path: str
    content: bytes = b""


@dataclass
class Carried:
    code: list = field(default_factory=list)
    files: list = field(default_factory=list)
    omissions: list = field(default_factory=list)  # (pid, reason)
    is_finished: bool = False
    samples: int = 0

    def contents(self, kind):
        return [file.content for file in self.files if file.kind == kind]

    def _add(self, kind, fields, data):
        match kind, fields:
            case 2, _:
                self.is_finished = True
            case 3, (_, pid, address, since):
                self.code.append(Code(pid, address, data, since, since))
            case 4, (number, until, changed):
                self.code[number].until, self.code[number].changed = until, changed
            case 5, (_, file_kind, pid, _):
                self.files.append(File(file_kind, pid, data.decode()))
            case 6, (number,):
                self.files[number].content += data
            case 7, (pid, reason, _):
                self.omissions.append((pid, reason))


def carried_in(path):
    """Also reads a file that is still being written, or not yet there."""
    carried = Carried()
    data = path.read_bytes() if path.exists() else bytes(56)
    at, size = struct.unpack_from("=QQ", data, 40)
    end = at + size
    while at < end:
        kind, _, size = struct.unpack_from("=IHH", data, at)
        carried.samples += kind == 9
        if kind == 65:
            magic, version, kind, count, length = struct.unpack_from("=8s4H", data, at + 8)
            assert (magic, version) == (b"hotloop\0", 1)
            start = at + 24 + 8 * count
            fields = struct.unpack_from(f"={count}q", data, at + 24)
            carried._add(kind, fields, data[start:][:length])
        at += size
    return carried
