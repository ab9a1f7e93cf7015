"""Writes and reads what `hotloop record` carries, by following docs/recording-format.md."""

import struct
from dataclasses import dataclass, field
from enum import IntEnum

from .perf_data import PID, Record

RECORD_TYPE, MAGIC = 65, b"hotloop\0"
PERF_MAP, MAP_ASM, JITDUMP, VDSO, KALLSYMS = range(1, 6)
EXACT_COUNTS = 7
TURNED_OFF, OTHER_USER, REFUSED, GONE = range(1, 5)


class Entry(IntEnum):
    START, END, CODE, HELD, FILE, CONTENT, OMISSION, USAGE, BUILD = range(1, 10)
    TIMING, SIGHTING, RUN = 12, 13, 14
    SIZE_LIMIT, SOURCE, MACHINE = 17, 18, 24


class Carrier:
    """Adds entries to a PerfData."""

    def __init__(self, data):
        self.data, self.snapshots, self.files = data, 0, 0
        self.add(Entry.START, content=b"hotloop 0.0")
        self.add(Entry.END)

    def add(self, kind, *fields, content=b"", version=1):
        layout = f"4H{len(fields)}q"
        body = MAGIC + self.data.pack(layout, version, kind, len(fields), len(content), *fields)
        body += content
        self.data.add(RECORD_TYPE, (body + bytes(-len(body) % 8)).ljust(72, b"\0"))

    def now(self):
        self.data.time += 1000
        return self.data.time

    def save(self, address, code, time=None):
        """Returns the snapshot's number."""
        self.add(Entry.CODE, self.snapshots, PID, address, time or self.now(), content=code)
        self.snapshots += 1
        return self.snapshots - 1

    def held(self, snapshot, until=None, changed=0):
        self.add(Entry.HELD, snapshot, until or self.now(), changed)

    def file(self, kind, path, content, pid=PID):
        self.add(Entry.FILE, self.files, kind, pid, self.now(), content=path.encode())
        for start in range(0, len(content), 50000):
            self.add(Entry.CONTENT, self.files, content=content[start:][:50000])
        self.files += 1

    def omit(self, reason):
        self.add(Entry.OMISSION, PID, reason, self.now())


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
            case Entry.END, _:
                self.is_finished = True
            case Entry.CODE, (_, pid, address, since):
                self.code.append(Code(pid, address, data, since, since))
            case Entry.HELD, (number, until, changed):
                self.code[number].until, self.code[number].changed = until, changed
            case Entry.FILE, (_, file_kind, pid, _):
                self.files.append(File(file_kind, pid, data.decode()))
            case Entry.CONTENT, (number,):
                self.files[number].content += data
            case Entry.OMISSION, (pid, reason, _):
                self.omissions.append((pid, reason))


def carried_in(path):
    """Also reads a file that is still being written, or not yet there."""
    carried = Carried()
    data = path.read_bytes() if path.exists() else bytes(56)
    at, size = struct.unpack_from("=QQ", data, 40)
    end = at + size
    while at < end:
        kind, _, size = struct.unpack_from("=IHH", data, at)
        carried.samples += kind == Record.SAMPLE
        if kind == RECORD_TYPE:
            magic, version, kind, count, length = struct.unpack_from("=8s4H", data, at + 8)
            assert (magic, version) == (MAGIC, 1)
            start = at + 24 + 8 * count
            fields = struct.unpack_from(f"={count}q", data, at + 24)
            carried._add(kind, fields, data[start:][:length])
        at += size
    return carried
