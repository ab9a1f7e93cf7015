"""Writes made-up logs of FreeBSD's hwpmc driver, field by field as its kernel does."""

import struct

KERNEL = -1
SYSTEM_COUNTER, PROCESS_COUNTER = 0x00000711, 0xFFF20711
CHAINS, JOINED_CHAINS = 0x80, 0x100
SECOND = 1_700_000_000  # when every log begins
TICKS_PER_SECOND = 2_000_000_000
PROCESSOR_TYPES = {"x86": 0x92, "powerpc": 0x380, "arm64": 0x600}


class PmcLog:
    """Each record is a microsecond after the last, unless `now` is set in between."""

    def __init__(self, version=10, bits=64, order="<", processor="x86"):
        self.version, self.order, self.address = version, order, "Q" if bits == 64 else "I"
        self.records, self.now = [], 0
        body = self.pack("II", version << 24, PROCESSOR_TYPES[processor])
        if version <= 3:
            self.add(2, body)
            return
        clock = "QQ" if bits == 64 else "II" if processor == "x86" else "QI4x"
        frequency = TICKS_PER_SECOND if processor == "x86" else 0
        self.add(3, body + self.pack(f"Q{clock}64s", frequency, SECOND, 0, b"Made-Up-1"))

    def pack(self, layout, *values):
        """As struct.pack, with A for an address and _ for the padding of newer versions."""
        layout = layout.replace("A", self.address).replace("_", "4x" if self.version > 3 else "")
        return struct.pack(self.order + layout, *values)

    def add(self, kind, body=b"", text=None):
        if text is not None:
            body += str(text).encode() + b"\0"
        body += b"?" * (-len(body) % 4)  # the kernel leaves what was there
        if self.version <= 3:
            stamp = self.pack("II", SECOND + self.now // 10**6, self.now % 10**6 * 1000)
        else:
            stamp = self.pack("IQ", 0xDEADBEEF, 5_000_000 + self.now * TICKS_PER_SECOND // 10**6)
        header = self.pack("I", 0xEE << 24 | kind << 16 | 4 + len(stamp) + len(body))
        self.records.append(header + stamp + body)
        self.now += 1

    def allocate(self, counter=SYSTEM_COUNTER, event=0x6A, flags=CHAINS, period=1000, name=None):
        body = self.pack("III_", counter, event, flags)
        if self.version > 3:
            body += self.pack("Q", period)
        if name:
            body += name.encode().ljust(56 if self.version > 3 else 64, b"\0")
        self.add(17 if name else 5, body)
        return self

    def attach(self, pid, path):
        self.add(6, self.pack("Ii", PROCESS_COUNTER, pid), path)

    def map_in(self, pid, start, path, page_shift=0):
        padding = bytes([page_shift, 0, 0, 0]) if self.version > 3 else b""
        self.add(14, self.pack("i", pid) + padding + self.pack("A", start), path)

    def map_out(self, pid, start, end):
        self.add(15, self.pack("i_AA", pid, start, end))

    def exec(self, pid, path, entry, linker_base=None, bias=0):
        """`entry` is the first instruction that runs, which is the linker's if there is one."""
        if self.version <= 3:
            body = self.pack("iAi", pid, entry, -1)
        elif self.version == 9:
            body = self.pack("iiA", pid, -1, entry)
        else:
            body = self.pack("iiAA", pid, -1, linker_base or bias, bias)
        self.add(9, body, path)

    def fork(self, parent, child):
        self.add(11, self.pack("ii", parent, child))

    def process(self, pid, name):
        self.add(20, self.pack("iI20s", pid, 0, name.encode()))

    def thread(self, pid, tid, name):
        self.add(18, self.pack("iiI4x20s", tid, pid, 0, name.encode()))

    def dropped(self):
        self.add(2 if self.version > 3 else 1)

    def close(self):
        self.add(1 if self.version > 3 else 0)

    def sample(self, pid, *chain, count=1, tid=None, cpu=0, counter=SYSTEM_COUNTER, flags=1):
        """`flags` is 1 for user mode and 0 for the kernel."""
        ids = [pid] if self.version <= 3 else [pid, tid or 100_000 + pid]
        body = self.pack("i" * len(ids) + "II", *ids, counter, cpu << 16 | flags)
        for _ in range(count):
            self.add(16, body + self.pack("A" * len(chain), *chain))

    def __bytes__(self):
        return b"".join(self.records)

    def write(self, path):
        path.write_bytes(bytes(self))
        return path
