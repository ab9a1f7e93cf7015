"""Prints measurements as a Markdown table that also lines up in a terminal."""

from collections.abc import Sequence

from .measure import Measurement
from .tools import Role

TOOL_WIDTH = 8
FIGURES = ["Median ms", "Least ms", "Peak RSS MiB", "Peak heap MiB", "Against fastest peer"]


def mebibytes(size: int | None) -> str:
    return "-" if size is None else f"{size / 2**20:.1f}"


def bound(measurement: Measurement) -> str:
    return ">" if measurement.peak_resident_bytes is None else ""


class Table:
    """Prints each job as soon as it is measured."""

    def __init__(self, job_names: Sequence[str]) -> None:
        self.job_width = max(map(len, job_names))
        self._print("Job", "Tool", FIGURES)
        rules = ["-" * (len(heading) - 1) + ":" for heading in FIGURES]
        self._print("-" * self.job_width, "-" * TOOL_WIDTH, rules)

    def add(self, job_name: str, measurements: Sequence[Measurement]) -> None:
        peers = [each for each in measurements if each.command.role is Role.PEER]
        fastest = min(peers, key=lambda peer: peer.median_seconds, default=None)
        for each in measurements:
            ours = each.command.role is Role.HOTLOOP
            ratio = ""
            if ours and fastest:
                ratio = f"{bound(fastest)}{fastest.median_seconds / each.median_seconds:.1f}x"
            figures = [
                f"{bound(each)}{each.median_seconds * 1000:.2f}",
                f"{bound(each)}{each.least_seconds * 1000:.2f}",
                mebibytes(each.peak_resident_bytes),
                mebibytes(each.peak_heap_bytes),
                ratio,
            ]
            self._print(job_name if ours else "", each.command.tool, figures)

    def _print(self, job: str, tool: str, figures: Sequence[str]) -> None:
        cells = [job.ljust(self.job_width), tool.ljust(TOOL_WIDTH)]
        cells += [figure.rjust(len(heading)) for figure, heading in zip(figures, FIGURES)]
        print(f"| {' | '.join(cells)} |", flush=True)
