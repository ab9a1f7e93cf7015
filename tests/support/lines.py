"""Lines and inlined calls, as tools/dump_lines.c and as llvm-symbolizer give them."""

import json
import os
import re
from collections import namedtuple

from .workspace import require

Position = namedtuple("Position", "file line column discriminator")
Scope = namedtuple("Scope", "name linkage_name file line depth id")
Source = namedtuple("Source", "path line_count is_system problem message text")
Place = namedtuple("Place", "positions scopes sources")  # innermost first
Answer = namedtuple("Answer", "problem message places")
Frame = namedtuple("Frame", "position name declared_file declared_line")

NOWHERE = Position("", 0, 0, 0)


def ask(workspace, binary, addresses, *options, env=None):
    questions = "".join(f"{address:x}\n" for address in addresses).encode()
    result = workspace.tool("dump_lines", *options, binary, input=questions, env=env, text=False)
    first, *rows = result.stdout.decode(errors="replace").split("\n")[:-1]
    places = []
    for word, *fields in (row.split("\t") for row in rows):
        if word == "at":
            places.append(Place([], [], []))
        if word == "in":
            places[-1].scopes.append(Scope(*fields[:3], *map(int, fields[3:5]), fields[5]))
        elif word == "source":
            path, count, is_system, problem, message, text = fields
            source = Source(
                path, int(count), is_system == "1", problem, message, bytes.fromhex(text)
            )
            places[-1].sources.append(source)
        else:
            places[-1].positions.append(Position(fields[0], *map(int, fields[1:])))
    return Answer(*first.split("\t", 2)[1:], places)


def frames_of(place):
    scopes = place.scopes or [Scope("", "", "", 0, 0, "")]
    return [
        Frame(position, scope.linkage_name or scope.name, scope.file, scope.line)
        for position, scope in zip(place.positions, scopes, strict=True)
    ]


def _once(path):
    """LLVM 14 puts a relative compilation directory twice before the files that are in it."""
    return re.sub(r"^(\.(?:/.*)?)/\1/", r"\1/", path)


def _frame(row):
    position = Position(_once(row["FileName"]), row["Line"], row["Column"], row["Discriminator"])
    return Frame(position, row["FunctionName"], _once(row["StartFileName"]), row["StartLine"])


def llvm_frames(workspace, binary, addresses):
    """For each address its frames, innermost first."""
    require("llvm-symbolizer")
    questions = "".join(f"{address:#x}\n" for address in addresses).encode()
    options = ["--output-style=JSON", "--no-demangle", f"--obj={os.fspath(binary)}"]
    rows = workspace.run("llvm-symbolizer", *options, input=questions).stdout.splitlines()
    return [[_frame(frame) for frame in json.loads(row)["Symbol"]] for row in rows]


def comparable(frames, llvm):
    """Without what llvm-symbolizer 14 does not take from DWARF: the real function's name, the file
    of code that has no line, and a declaration's file that is stored in the abbreviation."""
    frames = [
        frame if theirs.declared_file else frame._replace(declared_file="")
        for frame, theirs in zip(frames, llvm)
    ] + frames[len(llvm) :]
    *inlined, real = frames
    if not inlined and not real.position.line:
        real = real._replace(position=NOWHERE)
    return [*inlined, real._replace(name="")]


def code_addresses(workspace, binary):
    """Every byte of every executable section, which includes every instruction."""
    listing = workspace.run("readelf", "-SW", binary).stdout
    sections = re.findall(r"(?:PROG|NO)BITS +(\w+) \w+ (\w+) \w+ +AX", listing)
    starts_and_sizes = [(int(start, 16), int(size, 16)) for start, size in sections]
    return [start + i for start, size in starts_and_sizes for i in range(size)]
