"""A longer recording made of a real one, whose samples come again and again at later times."""

import struct
from pathlib import Path

from .inputs import prepare
from .job import Input

DATA_SECTION, FEATURE_BITS = 40, slice(72, 104)
SAMPLE, FINISHED_ROUND = 9, 68
TIME_IN_SAMPLE = 24  # after the header, the address and the thread


def samples_of(records: bytes) -> tuple[bytearray, list[int]]:
    """With the ends of rounds, by which perf sorts. Also gives where the times are."""
    kept, times, at = bytearray(), [], 0
    while at < len(records):
        kind, _, size = struct.unpack_from("IHH", records, at)
        if kind == SAMPLE:
            times.append((len(kept) + TIME_IN_SAMPLE) // 8)
        if kind in (SAMPLE, FINISHED_ROUND):
            kept += records[at : at + size]
        at += size
    return kept, times


def repeated(name: str, original: Input, count: int) -> Input:
    def make(path: Path) -> None:
        content = prepare(original).read_bytes()
        start, size = struct.unpack_from("QQ", content, DATA_SECTION)
        samples, times = samples_of(content[start : start + size])
        added = (count - 1) * len(samples)
        head, tail = bytearray(content[: start + size]), bytearray(content[start + size :])
        struct.pack_into("QQ", head, DATA_SECTION, start, size + added)
        for feature in range(int.from_bytes(content[FEATURE_BITS], "little").bit_count()):
            (offset,) = struct.unpack_from("Q", tail, 16 * feature)
            struct.pack_into("Q", tail, 16 * feature, offset + added)

        words = memoryview(samples).cast("Q")
        span = max(words[at] for at in times) - min(words[at] for at in times) + 1
        with path.open("wb") as file:
            file.write(head)
            for _ in range(count - 1):
                for at in times:
                    words[at] += span
                file.write(samples)
            file.write(tail)

    return Input(f"{name}.data", make)
