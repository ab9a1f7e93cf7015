"""Turns a job into the commands that can run on this machine."""

import functools
import shlex
import shutil
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from .environment import BUILD, FOLDER, REPOSITORY, run
from .inputs import prepare
from .job import Job

VERSIONS = {"perf": ["perf", "perf7"]}
FLOOR_SOURCE = REPOSITORY.parent / "shared" / "tools" / "floor.c"

# What shows success in the output of programs that print no function names.
SHOWS_INSTEAD = {"floor": r"^[1-9]\d* samples", "samply": r'"samples":\{"length":[1-9]'}


class Role(Enum):
    HOTLOOP = auto()
    PEER = auto()
    FLOOR = auto()
    PROGRAM = auto()


@dataclass(frozen=True)
class Command:
    role: Role
    tool: str
    words: tuple[str, ...]
    shows: str
    on_terminal: bool
    key: str
    writes: str


@functools.cache
def floor_program() -> Path:
    run("gcc", "-O2", "-o", FOLDER / "floor", FLOOR_SOURCE)
    return FOLDER / "floor"


def commands_of(job: Job) -> list[Command]:
    """hotloop's command, then those of the peers that are installed, then the floor's."""
    paths = [prepare(wanted) for wanted in job.inputs]

    def command(role: Role, program: Path, arguments: str) -> Command:
        words = (str(program), *(word.format(*paths) for word in shlex.split(arguments)))
        if "&&" in words:
            steps = shlex.join(words).split(" '&&' ")
            words = ("/bin/sh", "-c", f" && {shlex.quote(str(program))} ".join(steps))
        shows = "" if role is Role.PROGRAM else SHOWS_INSTEAD.get(program.name, job.shows)
        tool = "program" if role is Role.PROGRAM else program.name
        return Command(role, tool, words, shows, job.on_terminal, job.key, job.writes)

    commands = [command(Role.HOTLOOP, BUILD / "hotloop", job.hotloop)]
    for line in job.peers:
        tool, arguments = line.split(maxsplit=1)
        for version in VERSIONS.get(tool, [tool]):
            if program := shutil.which(version):
                commands.append(command(Role.PEER, Path(program), arguments))
    if job.floor and FLOOR_SOURCE.exists():
        commands.append(command(Role.FLOOR, floor_program(), "{0}"))
    if job.program:
        commands.append(command(Role.PROGRAM, Path(job.program), ""))
    return commands
