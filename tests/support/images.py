"""Asks one image directly, through tools/dump_symbols.c."""

from collections import namedtuple

Found = namedtuple("Found", "name address size")
Sources = namedtuple("Sources", "problem message code symbols dwarf")


def _or_none(field):
    return None if field == "-" else field


class Image:
    """Settings are dump_symbols's. Bytes are passed in hexadecimal."""

    def __init__(self, workspace, path, env=None, **settings):
        self.workspace = workspace
        self.env = env
        self.words = [
            f"{name}={value.hex() if isinstance(value, bytes) else value}"
            for name, value in {"path": path, **settings}.items()
        ]

    def ask(self, question="", numbers=()):
        questions = "".join(f"{question} {number:x}\n" for number in numbers).encode()
        result = self.workspace.tool(
            "dump_symbols", *self.words, input=questions, env=self.env, text=False
        )
        lines = result.stdout.decode(errors="replace").split("\n")[:-1]
        return [line.split("\t") for line in lines]

    @property
    def sources(self):
        return Sources(*map(_or_none, self.ask()[0]))

    def find(self, numbers, question="function"):
        """For each number what was found there, or None."""
        return [
            Found(_or_none(row[3]), int(row[1], 16), int(row[2], 16)) if row[1] else None
            for row in self.ask(question, numbers)[1:]
        ]

    def names(self, numbers, question="function"):
        return [found and found.name for found in self.find(numbers, question)]

    def name(self, number, question="function"):
        return self.names([number], question)[0]

    def bytes_at(self, address):
        return bytes.fromhex(self.ask("bytes", [address])[1][1])


def offset_of(binary, name):
    """The file offset of a function."""
    return binary.address(name) - binary.code_segment.address + binary.code_segment.offset
