"""Builds a small FreeBSD tree with clang and lld, and says where the system would load it."""

import re
import subprocess
from functools import cached_property

from .binary import Binary
from .paths import PROGRAMS
from .perf_data import PAGE
from .workspace import require

LINKER_PATH = "/libexec/ld-elf.so.1"


class FreeBsdFile(Binary):
    def __init__(self, root, recorded):
        super().__init__(root / recorded.lstrip("/"), "llvm-objdump")
        self.recorded = recorded

    @cached_property
    def code_page(self):
        """What mmap is asked for, less the bias."""
        return self.code_segment.address // PAGE * PAGE

    @cached_property
    def entry(self):
        return int(re.search(r"Entry point address: +(\w+)", self._ask("readelf", "-h"))[1], 16)

    def return_address(self, function):
        """Of the function's first call."""
        return self.address_of(function, "call", after=1)

    def line(self, address):
        command = ["llvm-symbolizer", "--no-inlines", "-e", self.path, hex(address)]
        return int(subprocess.check_output(command, text=True).split()[1].split(":")[-2])

    def load_offset(self, section):
        """Of a relocatable module's section: the kernel loads them all, in order."""
        pattern = r"\] (\S+) +(\w+) +\w+ \w+ (\w+) \w+ +(\w*A\w*) +\d+ +\d+ +(\d+)"
        end = 0
        for name, kind, size, _, alignment in re.findall(pattern, self._ask("readelf", "-SW")):
            if kind != "NOTE" and int(size, 16):
                end += -end % max(int(alignment), 1)
                if name == section:
                    return end
                end += int(size, 16)
        raise KeyError(section)


class FreeBsdTree:
    def __init__(self, workspace, machine="x86_64", folder="tree"):
        require("clang", "ld.lld", "llvm-objdump", "llvm-symbolizer")
        self.workspace, self.machine, self.root = workspace, machine, workspace / folder

    def build(self, recorded, name, *link_flags):
        """Its functions are `name`_leaf, `name`_late and _start."""
        file = FreeBsdFile(self.root, recorded)
        file.path.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-O1", "-g", "-fPIC", "-fno-omit-frame-pointer", "-funwind-tables"]
        target = f"--target={self.machine}-unknown-freebsd14"
        source = PROGRAMS / "freestanding.c"
        self.workspace.run("clang", target, *flags, f"-DNAME={name}", "-c", source, "-o", "part.o")
        self.workspace.run("ld.lld", "--build-id", *link_flags, "part.o", "-o", file)
        return file

    def dynamic_program(self, recorded, name, *link_flags):
        library = self.build("/lib/libneeded.so.1", "needed", "-shared")
        return self.build(recorded, name, "--dynamic-linker", LINKER_PATH, library, *link_flags)
