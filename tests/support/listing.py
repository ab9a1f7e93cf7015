"""Reads a text listing back, as a person would."""

import re
from collections import namedtuple

Row = namedtuple("Row", "share gutter label mark text")
ROW = re.compile(r"(.{6}) ([ │╭╰├┬┴┼─▶]*)(?:(\S+):)? *([↑↓←→]?) *(.*)")
NO_INSTRUCTION = re.compile(r"$|⋯|(in )?loop \d|\S+\.cold\S*$|cold part$")


def listings(text):
    """The rows under each heading, for a recording of one event."""
    found = []
    for block in text.split("\n\n\n"):
        heading, _, *lines = block.splitlines()
        rows = [Row(*ROW.fullmatch(line.ljust(7)).groups()) for line in lines]
        found.append((heading, rows))
    return found


def is_instruction(row):
    return not NO_INSTRUCTION.match(row.text)


def resolve(rows, at):
    """The row that gas would take the branch in row `at` to."""
    number, direction = re.search(r"\b(\d+)([bf])(\+\d+)?( +#.*)?$", rows[at].text).group(1, 2)
    order = range(at, -1, -1) if direction == "b" else range(at + 1, len(rows))
    return next(index for index in order if rows[index].label == number)


def arrow_ends(rows, at):
    """The rows with a head that the eye reaches by following the strokes which leave row `at`."""
    ends = set()
    step = -1 if rows[at].mark == "↑" else 1
    for column, corner in enumerate(rows[at].gutter):
        if corner not in ("╰┴├┼" if step < 0 else "╭┬├┼"):
            continue
        index = at + step
        while rows[index].gutter[column] in "│├┼":
            index += step
        assert rows[index].gutter[column] in ("╭┬" if step < 0 else "╰┴")
        if "▶" in rows[index].gutter:
            ends.add(index)
    return ends
