"""Builds and records both forms of a program, and keeps what each run says of itself."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..environment import BUILD, run
from .program import Build

HOTLOOP = BUILD / "hotloop"
MAY_WAIT = ("waiting", "contention")


@dataclass(frozen=True)
class Truth:
    """By the program's own counts and clock. A count is 0 where the program does not know it."""

    round_ns: float
    trips: int
    iterations: int


@dataclass(frozen=True)
class Recording:
    folder: Path
    build: Build
    cured: bool

    def path(self, suffix: str = "") -> Path:
        return self.folder / f"{self.build.name}{'-cured' * self.cured}{suffix}"

    def exists(self) -> bool:
        return self.path(".json").exists()

    def make(self) -> None:
        self.path(".json").unlink(missing_ok=True)
        run(*self.build.command(self.cured, self.path()))
        options = ["--registers"] + ["--off-cpu"] * (self.build.program.code in MAY_WAIT)
        printed = run(HOTLOOP, "record", *options, "-o", self.path(".data"), self.path()).stdout
        self.path(".json").write_text(printed)

    def truth(self) -> Truth:
        return Truth(**json.loads(self.path(".json").read_text()))
