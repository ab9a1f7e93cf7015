"""Writes made-up perf.data files, for inputs that this machine cannot record.

    data = PerfData(Event("cycles"))
    data.comm("demo")
    base = data.load(binary)
    data.sample(base + binary.address("main"), repeat=3)
    data.write(workspace / "perf.data")

Each record happens a microsecond after the last unless it is given a `time`, and belongs to
process PID unless it is given a `pid` or `tid`. `records` may be shuffled or edited.
"""

import os
import struct
from enum import IntEnum

from .perf_event import Event, Mode, Sample
from .zstd import zstd_stream

PID = 100
PAGE = 4096
KERNEL_PID = -1
MISC_COMM_EXEC = MISC_FORK_SYNTHESIZED = MISC_SWITCH_OUT = 1 << 13
MISC_SWITCH_PREEMPTED = 1 << 14
MISC_MMAP_BUILD_ID = MISC_EXACT_IP = 1 << 14
MISC_BUILD_ID_SIZE = 1 << 15


class Record(IntEnum):
    MMAP = 1
    LOST = 2
    COMM = 3
    EXIT = 4
    FORK = 7
    SAMPLE = 9
    MMAP2 = 10
    LOST_SAMPLES = 13
    SWITCH = 14
    KSYMBOL = 17
    HEADER_ATTR = 64
    HEADER_BUILD_ID = 67
    FINISHED_ROUND = 68
    HEADER_FEATURE = 80
    COMPRESSED = 81
    COMPRESSED2 = 83


class Feature(IntEnum):
    BUILD_ID = 2
    HOSTNAME = 3
    ARCH = 6
    EVENT_DESC = 12
    COMPRESSED = 27


def padded(text, multiple=8):
    """Text or bytes with at least one NUL after them."""
    raw = text if isinstance(text, bytes) else str(text).encode(errors="surrogateescape")
    return raw + bytes(multiple - len(raw) % multiple)


class PerfData:
    def __init__(self, *events, order="<", word_bits=64, attribute_size=128, arch="x86_64"):
        self.events = events or (Event(),)
        for index, event in enumerate(self.events):
            event.ids = event.ids or (1000 + index,)
        self.order, self.word_bits, self.attribute_size = order, word_bits, attribute_size
        self.time = 1_000_000_000
        self.records = []
        self.build_ids = []
        self.features = {
            Feature.ARCH: self.string(arch),
            Feature.EVENT_DESC: self._event_names(),
        }

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def string(self, text):
        """Text as features hold it."""
        raw = padded(text, 64)
        return self.pack("I", len(raw)) + raw

    # Records

    def add(self, kind, body=b"", misc=0):
        """Adds a record of any kind, known or not."""
        self.records.append(self._record(kind, body, misc))

    def sample(self, ip, mode=Mode.USER, repeat=1, is_exact=True, **values):
        """`values` are those of perf_event.Sample. Only a precise event's sample can be exact."""
        for _ in range(repeat):
            sample = self._values(ip=ip, **values)
            misc = mode | MISC_EXACT_IP * (is_exact and sample.event.is_precise)
            self.add(Record.SAMPLE, sample.body(self.order), misc)

    def mmap(
        self,
        start,
        size,
        path,
        offset=0,
        *,
        build_id=None,
        inode_of=None,
        version=2,
        **values,
    ):
        at = self._values(**values)
        misc = Mode.KERNEL if at.pid == KERNEL_PID else Mode.USER
        body = self.pack("iiQQQ", at.pid, at.tid, start, size, offset)
        if version == 2:
            misc |= MISC_MMAP_BUILD_ID if build_id else 0
            body += (
                self.pack("B3x20s", len(build_id), build_id) if build_id else self._inode(inode_of)
            )
            body += self.pack("II", 5, 2)  # r-x, and private
        self._add_at(at, Record.MMAP2 if version == 2 else Record.MMAP, body + padded(path), misc)

    def load(self, binary, base=0x7F0000000000, path=None, **options):
        """Maps a Binary's code as the loader would, `base` above its addresses. Returns `base`."""
        offset, address, size = binary.code_segment
        slack = offset % PAGE
        length = -(-(slack + size) // PAGE) * PAGE
        self.mmap(base + address - slack, length, path or binary, offset - slack, **options)
        return base

    def map_kernel(self, start, size, text_address=None):
        """`text_address` is where _text ran; 0 says that the kernel hid it."""
        text = start if text_address is None else text_address
        self.mmap(start, size, "[kernel.kallsyms]_text", text, version=1, pid=KERNEL_PID, time=0)

    def comm(self, name, exec=False, **values):
        at = self._values(**values)
        body = self.pack("ii", at.pid, at.tid) + padded(name)
        self._add_at(at, Record.COMM, body, MISC_COMM_EXEC if exec else 0)

    def fork(self, parent, parent_tid=None, synthesized=False, **values):
        """Starts `pid` or, where that is `parent`, its thread `tid`."""
        at = self._values(**values)
        body = self.pack("iiiiQ", at.pid, parent, at.tid, parent_tid or parent, at.time)
        self._add_at(at, Record.FORK, body, MISC_FORK_SYNTHESIZED if synthesized else 0)

    def exit(self, **values):
        at = self._values(**values)
        self._add_at(at, Record.EXIT, self.pack("iiiiQ", at.pid, 1, at.tid, 1, at.time))

    def switch(self, is_out=False, is_preempted=False, **values):
        misc = MISC_SWITCH_OUT * is_out | MISC_SWITCH_PREEMPTED * is_preempted
        self._add_at(self._values(**values), Record.SWITCH, b"", misc)

    def lost(self, count, **values):
        at = self._values(**values)
        self._add_at(at, Record.LOST, self.pack("QQ", at.event.ids[0], count))

    def lost_samples(self, count, **values):
        self._add_at(self._values(**values), Record.LOST_SAMPLES, self.pack("Q", count))

    def ksymbol(self, address, size, name, unregister=False, **values):
        body = self.pack("QIHH", address, size, 1, unregister) + padded(name)  # 1: BPF
        self._add_at(self._values(**values), Record.KSYMBOL, body)

    def build_id(self, path, build_id, mode=Mode.USER, sized=True):
        """Lists a file's build-id. Old perfs give no size, and pad short ids with zeros."""
        body = self.pack("i20sB3x", -1, build_id, len(build_id) * sized) + padded(path, 64)
        self.build_ids.append((body, mode | MISC_BUILD_ID_SIZE * sized))

    def _values(self, event=None, pid=PID, tid=None, time=None, **values):
        if time is None:
            time = self.time = self.time + 1000
        return Sample(event or self.events[0], pid, pid if tid is None else tid, time, **values)

    def _add_at(self, at, kind, body, misc=0):
        self.add(kind, body + at.trailer(self.order), misc)

    def _record(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    # Files

    def compress(self, kind=Record.COMPRESSED, piece_size=1000):
        """Replaces the records by one zstd stream, flushed with no regard for where they end."""
        plain, self.records = b"".join(self.records), []
        starts = range(0, len(plain), piece_size)
        for piece in zstd_stream(plain[start : start + piece_size] for start in starts):
            if kind == Record.COMPRESSED2:
                piece = self.pack("Q", len(piece)) + piece + bytes(-len(piece) % 8)
            self.add(kind, piece)
        # Version, zstd, level, ratio, and the size of the recorder's ring buffer.
        self.features[Feature.COMPRESSED] = self.pack("5I", 0, 1, 1, 4, 1 << 20)

    def write(self, path, pipe=False, **options):
        path.write_bytes(self.as_pipe() if pipe else self.as_file(**options))
        return path

    def as_pipe(self):
        parts = [self._magic(), self.pack("Q", 16)]
        for event in self.events:
            body = self._attributes(event) + self._ids(event)
            parts.append(self._record(Record.HEADER_ATTR, body))
        for feature, body in sorted(self.features.items()):
            body = self.pack("Q", feature) + body + bytes(-len(body) % 8)
            parts.append(self._record(Record.HEADER_FEATURE, body))
        return b"".join(parts + self._build_id_records(8) + self.records)

    def as_file(self, old_magic=False, finished=True):
        """An unfinished file is what a killed recorder leaves: data size 0 and no features."""
        header_size = 104
        ids = attributes = b""
        for event in self.events:
            section = self.pack("QQ", header_size + len(ids), len(self._ids(event)))
            attributes += self._attributes(event) + section
            ids += self._ids(event)
        attributes_at = header_size + len(ids)
        data_at = attributes_at + len(attributes)
        data = b"".join(self.records)
        features = dict(self.features)
        if self.build_ids:
            features[Feature.BUILD_ID] = b"".join(self._build_id_records(4))
        header = (b"PERFFILE" if old_magic else self._magic()) + self.pack(
            "8Q",
            *(header_size, self.attribute_size + 16, attributes_at, len(attributes)),
            *(data_at, len(data) * finished, 0, 0),
        )
        trailer = self._feature_sections(features, data_at + len(data)) if finished else b""
        return header + self._feature_bits(features) + ids + attributes + data + trailer

    def _inode(self, path):
        if not path:
            return bytes(24)
        status = os.stat(path)
        return self.pack("IIQQ", os.major(status.st_dev), os.minor(status.st_dev), status.st_ino, 0)

    def _magic(self):
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def _attributes(self, event):
        return event.attributes(self.order, self.attribute_size)

    def _ids(self, event):
        return self.pack(f"{len(event.ids)}Q", *event.ids)

    def _build_id_records(self, alignment):
        return [
            self._record(Record.HEADER_BUILD_ID, body + bytes(-len(body) % alignment), misc)
            for body, misc in self.build_ids
        ]

    def _event_names(self):
        body = self.pack("II", len(self.events), self.attribute_size)
        for event in self.events:
            body += self._attributes(event) + self.pack("I", len(event.ids))
            body += self.string(event.name) + self._ids(event)
        return body

    def _feature_bits(self, features):
        """256 bits in the host's longs."""
        bits, width = sum(1 << feature for feature in features), self.word_bits
        words = [(bits >> shift) % (1 << width) for shift in range(0, 256, width)]
        return self.pack("4Q" if width == 64 else "8I", *words)

    def _feature_sections(self, features, table_at):
        table = bodies = b""
        for _, body in sorted(features.items()):
            table += self.pack("QQ", table_at + 16 * len(features) + len(bodies), len(body))
            bodies += body
        return table + bodies
