"""Counts the sampled memory accesses that hotloop names, and those that perf gives a data type.

It takes recordings that perf made on x86-64, and looks at the functions with at least 1% of the
samples, that were compiled with debug information. It needs perf 6.8 or later, as `perf7`.
"""

import argparse
import json
import linecache
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .environment import BUILD, BenchError, enter, run

MEMORY_OPERAND = re.compile(r"^(?!lea|.*nop)[^#]*\([%,]")
PERF_ROW = re.compile(r"^ *[\d.]+% +\[\.\] (\S+)\+0x(\w+) +(\S.*?) *$", re.MULTILINE)
PERF_SAYS_NOTHING = ("(unknown)", "(stack operation)", "(stack canary)")


@dataclass(frozen=True)
class Access:
    instruction: dict[str, Any]
    perf_type: str | None

    @property
    def name(self) -> str | None:
        name: str | None = self.instruction["data"]
        return name

    def __str__(self) -> str:
        row = self.instruction
        source = linecache.getline(row["file"] or "", row["line"] or 0).strip()
        return (
            f"{row['address']} {row['text']} | hotloop: {self.name} | perf: {self.perf_type}\n"
            f"    {Path(row['file'] or '').name}:{row['line']}: {source}"
        )


def perf_types(recording: Path) -> dict[tuple[str, int], str]:
    options = "--stdio --no-children --no-demangle -s symoff,typeoff -w 8,2000,200".split()
    rows = PERF_ROW.findall(run("perf7", "report", "-i", recording, *options).stdout)
    if not rows:
        raise BenchError(f"perf7 printed no rows for {recording}")
    return {
        (symbol, int(offset, 16)): text
        for symbol, offset, text in rows
        if not text.startswith(PERF_SAYS_NOTHING)
    }


def is_compiled(function: dict[str, Any]) -> bool:
    """Code without lines has no variables, and neither has assembly such as memcpy's."""
    files = (row["file"] for row in function["instructions"] if row["file"])
    return not next(files, ".s").endswith((".s", ".S"))


def sampled_accesses(recording: Path) -> list[Access]:
    types = perf_types(recording)
    options = ("-i", recording, "--format", "json", "--percent-limit", "1")
    return [
        Access(row, types.get((function["raw_symbol"], row["offset"])))
        for function in json.loads(run(BUILD / "hotloop", "annotate", *options).stdout)["functions"]
        for row in function["instructions"]
        if row["samples"] and MEMORY_OPERAND.match(row["text"]) and is_compiled(function)
    ]


def share(part: list[Access], whole: list[Access]) -> str:
    samples = [sum(access.instruction["samples"] for access in group) for group in (part, whole)]
    return f"{samples[0] / max(samples[1], 1):.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.names", description=__doc__)
    parser.add_argument("recordings", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--show", type=int, default=0, metavar="N", help="N names, with source")
    parser.add_argument("--seed", type=int, default=1, help="decides which names those are")
    options = parser.parse_args()
    enter()
    print("| Recording | Accesses | hotloop | perf | Only perf |\n|---|--:|--:|--:|--:|")
    for recording in options.recordings:
        accesses = sampled_accesses(recording)
        named = [access for access in accesses if access.name]
        typed = [access for access in accesses if access.perf_type]
        missed = [access for access in typed if not access.name]
        shares = " | ".join(share(part, accesses) for part in (named, typed, missed))
        print(f"| {recording.stem} | {len(accesses):,} | {shares} |")
        for access in random.Random(options.seed).sample(named, min(options.show, len(named))):
            print(access)


if __name__ == "__main__":
    main()
