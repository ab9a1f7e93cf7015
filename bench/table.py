"""Prints measurements as a Markdown table that also lines up in a terminal."""

from collections.abc import Sequence

from .measure import Measurement
from .targets import target_ratio, verdict
from .tools import Role

TOOL_WIDTH = 8
FIGURES = [
    "Median ms",
    "Least ms",
    "Peak RSS MiB",
    "Peak heap MiB",
    "Against fastest peer",
    "Target ratio",
]


def mebibytes(size: int | None) -> str:
    return "-" if size is None else f"{size / 2**20:.1f}"


def bound(measurement: Measurement) -> str:
    return ">" if measurement.peak_resident_bytes is None else ""


class Columns:
    """Some names, each in a column of a given width, and then figures under their headings."""

    def __init__(self, names: dict[str, int], figures: Sequence[str]) -> None:
        self.widths = [-width for width in names.values()] + [len(each) for each in figures]
        self.print(*names, *figures)
        self.print(*("-" * (abs(width) - 1) + "-:"[width > 0] for width in self.widths))

    def print(self, *cells: str) -> None:
        padded = ["%*s" % (width, cell) for width, cell in zip(self.widths, cells)]
        print(f"| {' | '.join(padded)} |", flush=True)


class Table:
    """Prints each job as soon as it is measured."""

    def __init__(self, job_names: Sequence[str]) -> None:
        self.columns = Columns({"Job": max(map(len, job_names)), "Tool": TOOL_WIDTH}, FIGURES)

    def add(self, job_name: str, measurements: Sequence[Measurement]) -> None:
        peers = [each for each in measurements if each.command.role is Role.PEER]
        fastest = min(peers, key=lambda peer: peer.median_seconds, default=None)
        for each in measurements:
            ours = each.command.role is Role.HOTLOOP
            against = ["", ""]
            if ours and fastest:
                ratio = fastest.median_seconds / each.median_seconds
                against = [f"{bound(fastest)}{ratio:.1f}x", verdict(ratio, target_ratio(job_name))]
            figures = [
                f"{bound(each)}{each.median_seconds * 1000:.2f}",
                f"{bound(each)}{each.least_seconds * 1000:.2f}",
                mebibytes(each.peak_resident_bytes),
                mebibytes(each.peak_heap_bytes),
                *against,
            ]
            self.columns.print(job_name if ours else "", each.command.tool, *figures)
