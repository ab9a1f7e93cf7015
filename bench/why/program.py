"""The planted programs, what each expects, and the ways to build it.

A program's `// expect:` comment gives the finding's `code`, and may give the costly access's
`stride` and `name`. `// planted` marks the lines on which the finding may be placed. Where the
cause is in the build, `flags` is `unoptimised` or `baseline`.
"""

import itertools
import random
import re
from dataclasses import dataclass
from pathlib import Path

from ..environment import BenchError

SOURCES = Path(__file__).with_name("programs")
COMPILERS = ("gcc", "clang", "rustc")
LEVELS = (1, 2, 3)
CPP_DRIVERS = {"gcc": "g++", "clang": "clang++"}


@dataclass(frozen=True)
class Program:
    source: Path
    code: str
    lines: frozenset[int]
    stride: int | None
    data_name: str | None
    flags: str | None


@dataclass(frozen=True)
class Build:
    program: Program
    compiler: str
    level: int
    native: bool

    @property
    def name(self) -> str:
        return f"{self.program.source.stem}-{self.compiler}-O{self.level}{'-native' * self.native}"

    def command(self, cured: bool, output: Path) -> list[str | Path]:
        source, flags = self.program.source, self.program.flags
        level = 0 if flags == "unoptimised" and not cured else self.level
        # An optimised build for the oldest CPU could have the other cause of `build-flags`.
        native = cured if flags else self.native
        if self.compiler == "rustc":
            words = ["rustc", "--edition=2021", f"-Copt-level={level}", "-Ccodegen-units=1"]
            words += ["-Ctarget-cpu=native"] * native + ["--cfg=cured"] * cured
            return [*words, "-g", "-o", output, source]
        words = [CPP_DRIVERS[self.compiler] if source.suffix == ".cpp" else self.compiler]
        words += [f"-O{level}"] + ["-march=native"] * native + ["-DCURED"] * cured
        return [*words, "-g", "-pthread", "-o", output, source, "-lm"]


def read_program(source: Path) -> Program:
    text = source.read_text()
    comment = re.search(r"^// expect: (.*)", text, re.MULTILINE)
    if not comment:
        raise BenchError(f"{source} has no `// expect:` comment")
    fields = dict(field.split("=") for field in comment[1].split())
    lines = enumerate(text.splitlines(), 1)
    return Program(
        source=source,
        code=fields["code"],
        lines=frozenset(number for number, line in lines if line.endswith("// planted")),
        stride=int(fields["stride"]) if "stride" in fields else None,
        data_name=fields.get("name"),
        flags=fields.get("flags"),
    )


def all_programs() -> list[Program]:
    return [read_program(path) for path in sorted(SOURCES.iterdir()) if path.stem != "planted"]


def builds_of(program: Program, seed: int) -> list[Build]:
    """In a seeded order, so that a larger sample includes every smaller one."""
    compilers = ["rustc"] if program.source.suffix == ".rs" else list(CPP_DRIVERS)
    natives = [False] if program.flags else [False, True]
    builds = [Build(program, *way) for way in itertools.product(compilers, LEVELS, natives)]
    random.Random(f"{seed} {program.source.name}").shuffle(builds)
    return builds
