"""Writes made-up raw LLVM profiles, and reads any profile through llvm-profdata."""

import hashlib
import struct
import zlib
from dataclasses import dataclass, field

IR_LEVEL = 1 << 56
BASE = 0x7F0000000000  # where a position-independent module could lie


@dataclass
class Function:
    name: str
    counters: list
    hash: int = 1
    address: int = 0
    calls: list = field(default_factory=list)  # for each site, {address: count}
    sizes: list = field(default_factory=list)  # the same for memcpy
    bitmap: bytes = b""


def name_hash(name):
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


def _padded(data):
    return data + bytes(-len(data) % 8)


def _uleb128(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _uleb128(number >> 7)


def _value_data(function, order):
    kinds = [(kind, sites) for kind, sites in enumerate([function.calls, function.sizes]) if sites]
    data = b""
    for kind, sites in kinds:
        data += struct.pack(f"{order}II", kind, len(sites)) + _padded(bytes(map(len, sites)))
        data += b"".join(struct.pack(f"{order}QQ", *pair) for s in sites for pair in s.items())
    return struct.pack(f"{order}II", 8 + len(data), len(kinds)) + data if kinds else b""


def raw_profile(functions, version=8, flags=IR_LEVEL, bits=64, order="<", compress=True, uniform=0):
    pointer, mask = ("Q" if bits == 64 else "I"), (1 << bits) - 1
    counters_at, bitmaps_at = 0x5000, 0x6000
    records, counters, bitmaps = b"", b"", b""
    for function in functions:
        own = len(records) if version >= 8 else 0
        pointers = [counters_at + len(counters) - own & mask]
        pointers += [0] * (version >= 11)
        pointers += [bitmaps_at + len(bitmaps) - own & mask] * (version >= 9)
        pointers += [function.address, 0]
        sizes = [len(function.counters), len(function.calls), len(function.sizes)]
        layout = f"{order}QQ{len(pointers)}{pointer}IHH" + "4x" * (version >= 10)
        record = struct.pack(layout, name_hash(function.name), function.hash, *pointers, *sizes)
        records += _padded(record + struct.pack(f"{order}I", len(function.bitmap)) * (version >= 9))
        counters += struct.pack(f"{order}{len(function.counters)}Q", *function.counters)
        bitmaps += function.bitmap

    text = "\x01".join(function.name for function in functions).encode()
    stored = zlib.compress(text) if compress else b""
    names = _uleb128(len(text)) + _uleb128(len(stored)) + (stored or text)
    ids = struct.pack(f"{order}Q", 8) + b"build-id" if version >= 6 else b""
    header = [0xFF6C70726F667281 if bits == 64 else 0xFF6C70726F665281, flags | version]
    header += [len(ids)] * (version >= 7) + [len(functions), 0, len(counters) // 8, 0]
    header += [len(bitmaps), -len(bitmaps) % 8] * (version >= 9)
    header += [uniform, 0, 0] * (version >= 11) + [len(names), counters_at]
    header += [bitmaps_at] * (version >= 9) + [0x7000] + [0, 0] * (version >= 10)
    header += [1 + (version >= 10)] + [len(ids)] * (version == 6)
    sections = [ids, records, counters, _padded(bitmaps), bytes(8 * uniform), _padded(names)]
    values = [_value_data(function, order) for function in functions]
    return b"".join([struct.pack(f"{order}{len(header)}Q", *header), *sections, *values])


def contents(workspace, profdata, profile):
    """All that this llvm-profdata reads in a profile, with values of equal count in one order."""
    lines = workspace.run(profdata, "merge", "-text", profile, "-o", "-").stdout.splitlines()
    found, values = [], []
    for line in lines:
        if not line.startswith("#") and ":" in line and line.rpartition(":")[2].isdigit():
            values.append(line)
        else:
            found += [*sorted(values), line]
            values = []
    return found + sorted(values)


def summary(workspace, profdata, profile):
    """The totals and cutoffs that an indexed profile stores."""
    return workspace.run(profdata, "show", "-detailed-summary", profile).stdout
