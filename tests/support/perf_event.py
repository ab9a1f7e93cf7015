"""The kernel's side of a recording, after linux/perf_event.h: attributes and sample layout."""

import struct
from dataclasses import dataclass
from enum import IntEnum, IntFlag

Field = IntFlag(
    "Field",
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
    "WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE "
    "CODE_PAGE_SIZE WEIGHT_STRUCT",
)
Read = IntFlag("Read", "TIME_ENABLED TIME_RUNNING ID GROUP LOST")
Mode = IntEnum("Mode", "KERNEL USER HYPERVISOR GUEST_KERNEL GUEST_USER")

USUAL_FIELDS = Field.IP | Field.TID | Field.TIME | Field.ID | Field.CPU | Field.PERIOD
HARDWARE, SOFTWARE, RAW = 0, 1, 4
KNOWN_EVENTS = {
    "cycles": (HARDWARE, 0),
    "instructions": (HARDWARE, 1),
    "cache-misses": (HARDWARE, 3),
    "branch-misses": (HARDWARE, 5),
    "cpu-clock": (SOFTWARE, 0),
    "task-clock": (SOFTWARE, 1),
    "page-faults": (SOFTWARE, 2),
    "dummy": (SOFTWARE, 9),
}
MMAP_BIT, COMM_BIT, FREQUENCY_BIT, PRECISE_BIT, SAMPLE_ID_ALL_BIT = 8, 9, 10, 15, 18
CLOCK_BIT, CLOCK_MONOTONIC = 25, 1
BRANCH_ANY, BRANCH_HW_INDEX = 1 << 3, 1 << 17
FILLER = 0x5A5A5A5A5A5A5A5A  # for fields that a test does not set, so that a misread shows


@dataclass(eq=False)
class Event:
    name: str = "cpu-clock"
    fields: Field = USUAL_FIELDS
    period: int = 1000  # or the frequency; 0 for a group member that is only read
    frequency: bool = False
    read: Read = Read(0)
    code: tuple = None  # (type, config), where the name does not imply them
    branch_type: int = BRANCH_ANY
    register_mask: int = 0b111
    sample_id_all: bool = True
    is_precise: bool = False
    is_monotonic: bool = False  # as with `perf record -k mono`
    more_bits: tuple = ()  # of the attribute's flags
    ids: tuple = ()  # PerfData numbers the events that have none

    def attributes(self, order, size):
        """A perf_event_attr, cut or padded to the size that another perf would write."""
        kind, config = self.code or KNOWN_EVENTS.get(self.name.split(":")[0], (RAW, 0xC4))
        bits = [MMAP_BIT, COMM_BIT, *self.more_bits] + [PRECISE_BIT] * self.is_precise
        bits += [FREQUENCY_BIT] * self.frequency + [SAMPLE_ID_ALL_BIT] * self.sample_id_all
        bits += [CLOCK_BIT] * self.is_monotonic
        # Big-endian compilers fill bit fields from the top.
        flags = sum(1 << (63 - bit if order == ">" else bit) for bit in bits)
        packed = struct.pack(
            order + "IIQQQQQ24xQQIIQ",
            *(kind, size, config, self.period, self.fields, self.read, flags),
            self.branch_type if self.fields & Field.BRANCH_STACK else 0,
            self.register_mask if self.fields & Field.REGS_USER else 0,
            8192 if self.fields & Field.STACK_USER else 0,
            CLOCK_MONOTONIC * self.is_monotonic,
            self.register_mask if self.fields & Field.REGS_INTR else 0,
        )
        return packed[:size].ljust(size, b"\0")


@dataclass
class Sample:
    """The values of a sample. Other records end in a few of the same fields."""

    event: Event
    pid: int
    tid: int
    time: int
    cpu: int = 0
    id: int = None
    ip: int = 0
    period: int = None
    counters: tuple = ()  # (id, value) for each event of the group, or for the one event
    callchain: tuple = ()
    branches: tuple = ()  # (from, to, flags)
    registers: tuple = ()  # none, or one for each bit of the event's mask
    stack: bytes = b""
    raw: bytes = b"1234"  # with its 4-byte length, a multiple of 8
    aux: bytes = b""
    weight: int = FILLER
    data_source: int = FILLER

    def body(self, order):
        layout = (
            "IDENTIFIER IP TID TIME ADDR ID STREAM_ID CPU PERIOD READ CALLCHAIN RAW BRANCH_STACK "
            "REGS_USER STACK_USER WEIGHT WEIGHT_STRUCT DATA_SRC TRANSACTION REGS_INTR PHYS_ADDR "
            "CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE AUX"
        )
        return self._pack(order, layout)

    def trailer(self, order):
        layout = "TID TIME ID STREAM_ID CPU IDENTIFIER" if self.event.sample_id_all else ""
        return self._pack(order, layout)

    def _pack(self, order, layout):
        present = (name for name in layout.split() if self.event.fields & Field[name])
        return b"".join(self._field(order, name) for name in present)

    def _field(self, order, name):
        def words(*values):
            return struct.pack(f"{order}{len(values)}Q", *values)

        match name:
            case "IP" | "TIME":
                return words(getattr(self, name.lower()))
            case "ID" | "IDENTIFIER" | "STREAM_ID":
                return words(self.event.ids[0] if self.id is None else self.id)
            case "TID":
                return struct.pack(order + "ii", self.pid, self.tid)
            case "CPU":
                return struct.pack(order + "II", self.cpu, 0)
            case "PERIOD":
                return words(self.event.period if self.period is None else self.period)
            case "READ":
                return words(*self._counter_words())
            case "CALLCHAIN":
                return words(len(self.callchain), *self.callchain)
            case "RAW":
                return struct.pack(order + "I", len(self.raw)) + self.raw
            case "BRANCH_STACK":
                index = [0] * bool(self.event.branch_type & BRANCH_HW_INDEX)
                return words(len(self.branches), *index, *sum(self.branches, ()))
            case "REGS_USER" | "REGS_INTR":
                return words(2, *self.registers) if self.registers else words(0)  # 2: 64-bit
            case "STACK_USER":
                size = words(len(self.stack))
                return size + self.stack + size if self.stack else size
            case "WEIGHT":
                return words(self.weight)
            case "DATA_SRC":
                return words(self.data_source)
            case "AUX":
                return words(len(self.aux)) + self.aux
        return words(FILLER)

    def _counter_words(self):
        read = self.event.read
        times = [self.time] * bin(read & (Read.TIME_ENABLED | Read.TIME_RUNNING)).count("1")
        counters = [
            [value] + [id] * bool(read & Read.ID) + [0] * bool(read & Read.LOST)
            for id, value in self.counters
        ]
        if read & Read.GROUP:
            return [len(counters), *times, *sum(counters, [])]
        return [counters[0][0], *times, *counters[0][1:]]
