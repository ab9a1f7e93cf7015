"""What binutils say of an ELF file: an account that is independent of hotloop's."""

import re
import subprocess
from collections import namedtuple
from functools import cache, cached_property
from pathlib import Path

Symbol = namedtuple("Symbol", "name address size")
Segment = namedtuple("Segment", "offset address size")


class Binary:
    """Stands for its path in a command. Each fact is read on first use and then kept."""

    def __init__(self, path, objdump="objdump"):
        self.path, self.objdump = Path(path), objdump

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

    def instructions(self, function):
        """The address and text of each."""
        only = "--disassemble-symbols" if "llvm" in self.objdump else "--disassemble"
        listing = self._ask(self.objdump, "--no-show-raw-insn", f"{only}={function}")
        found = re.findall(r"^ *(\w+): *\t(.*)", listing, re.M)
        return [(int(address, 16), text) for address, text in found]

    def address_of(self, function, text, after=0):
        """Of the first instruction that has this text, or so many after that one."""
        code = self.instructions(function)
        return next(code[i + after][0] for i, (_, own) in enumerate(code) if text in own)

    def call(self, caller, callee):
        return self.address_of(caller, f"<{callee}>")

    def after_call(self, caller, callee):
        return self.address_of(caller, f"<{callee}>", after=1)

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
        found = re.findall(r"^(\w+) <(.*@plt)>:$", self._ask(self.objdump, "-d"), re.M)
        return {name: int(address, 16) for address, name in found}


@cache
def addresses_by_name(path):
    """Of the functions in a file and in its installed debug file. Aliases have equal addresses."""
    if not Path(path).is_file():
        return {}
    build_id = Binary(path).build_id.hex()
    debug = Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    command = ["readelf", "--symbols", "--wide", debug if debug.exists() else path]
    listing = subprocess.run(command, capture_output=True, text=True).stdout
    symbols = re.findall(r": (\w+) +\w+ I?FUNC +\w+ +\w+ +\d+ ([^@\s]+)", listing)
    return {name: int(address, 16) for address, name in symbols}
