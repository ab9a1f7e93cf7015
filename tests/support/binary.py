"""What binutils say of an ELF file: an account that is independent of hotloop's."""

import re
import subprocess
from collections import namedtuple
from functools import cached_property
from pathlib import Path

Symbol = namedtuple("Symbol", "name address size")
Segment = namedtuple("Segment", "offset address size")


class Binary:
    """Stands for its path in a command. Each fact is read on first use and then kept."""

    def __init__(self, path):
        self.path = Path(path)

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def _ask(self, *command):
        return subprocess.check_output([*command, self.path], text=True, errors="surrogateescape")

    @cached_property
    def symbols(self):
        """Every code symbol, by raw name. Names may repeat."""
        listing = self._ask("nm", "--defined-only", "--print-size")
        found = re.findall(r"^(\w{8,}) (?:(\w{8,}) )?[TtWi] (.*)$", listing, re.M)
        return [Symbol(name, int(at, 16), int(size or "0", 16)) for at, size, name in found]

    def symbol(self, name):
        (found,) = (symbol for symbol in self.symbols if symbol.name == name)
        return found

    def address(self, name):
        return self.symbol(name).address

    @cached_property
    def build_id(self):
        return bytes.fromhex(re.search(r"Build ID: (\w+)", self._ask("readelf", "-n"))[1])

    @cached_property
    def code_segment(self):
        pattern = r"LOAD +(\w+) +(\w+) +\w+ +(\w+) +\w+ +R.E"
        found = re.search(pattern, self._ask("readelf", "-lW"))
        return Segment(*(int(number, 16) for number in found.groups()))

    @cached_property
    def stubs(self):
        """The address of each PLT stub, by objdump's name for it."""
        found = re.findall(r"^(\w+) <(.*@plt)>:$", self._ask("objdump", "-d"), re.M)
        return {name: int(address, 16) for address, name in found}
