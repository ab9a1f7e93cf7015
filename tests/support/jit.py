"""Writes what JIT compilers write, for made-up recordings."""

import struct

from .perf_data import PID, PerfData
from .perf_event import Event

CODE = 0x7F1200000000
CODE_SIZE = 1 << 20
MAP = f"tmp/perf-{PID}.map"

# mov $1000,%ecx; 0: add %ecx,%eax; dec %ecx; jne 0b; ret
ADDING = bytes.fromhex("b9e8030000 01c8 ffc9 75fa c3")
# mov $1000,%edx; 0: xor %edx,%esi; dec %edx; jns 0b; ret
XORING = bytes.fromhex("bae8030000 31d6 ffca 79fa c3")
LOOP = 5  # where both have their loop


def jit_recording(monotonic=True, path="//anon", event=None, **options):
    """A process that has executable memory at CODE."""
    data = PerfData(event or Event(is_monotonic=monotonic), **options)
    data.comm("jit", exec=True)
    data.mmap(CODE, CODE_SIZE, path)
    return data


def map_lines(*functions):
    """Each function is its offset from CODE, its size and its name."""
    return "".join(f"{CODE + offset:x} {size:x} {name}\n" for offset, size, name in functions)


def texts(function):
    return [entry["text"] for entry in function["instructions"]]


class Dump:
    """A jitdump whose records happen between those of a PerfData."""

    def __init__(self, data, path, order="<", padding=0, flags=0):
        self.data, self.path, self.order, self.loads = data, path, order, 0
        self.parts = [self.pack("6I2Q", 0x4A695444, 1, 40, 62, padding, PID, 0, flags)]
        data.mmap(0x7F3400000000, 4096, path)

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, body):
        self.data.time += 1000
        self.parts.append(self.pack("IIQ", kind, 16 + len(body), self.data.time) + body)

    def load(self, address, name, code):
        """Returns the index that a move needs."""
        self.loads += 1
        fields = self.pack("II4Q", PID, PID, address, address, len(code), self.loads)
        self.add(0, fields + name.encode() + b"\0" + code)
        return self.loads

    def move(self, index, old, new, size):
        self.add(1, self.pack("II5Q", PID, PID, new, old, new, size, index))

    def lines(self, address, entries):
        """Each entry is an offset, a line, the bytes of a file name and perhaps V8's column."""
        body = self.pack("QQ", address, len(entries))
        for offset, line, file, *column in entries:
            body += self.pack("QII", address + offset, line, *(column or [0])) + file + b"\0"
        self.add(2, body + bytes(-len(body) % 8))

    def frames(self, eh_frame):
        header = bytes(20)
        self.add(
            4, self.pack("3Q", len(eh_frame) + len(header), len(header), 0) + eh_frame + header
        )

    def content(self):
        return b"".join(self.parts)

    def write(self):
        self.path.write_bytes(self.content())
        return self.path
