"""Usage: check_layers.py SOURCE_FOLDER

Checks that each layer includes only itself and those before it, that the same holds among the
folders of a layer, and that `format` stays away from the file system.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = (
    "base format isa archive code profile ingest query "
    "analysis view render export tui record pgo cli"
).split()

# The folders within a layer, the lowest first. "." stands for the layer's own files.
FOLDERS: dict[str, list[str]] = {
    "profile": ". spaces stacks counting traces".split(),
    "code": "elf names symbols files dwarf go image frames source flow values variables".split(),
    "analysis": ". diff why".split(),
    "export": ". html pprof firefox svg".split(),
}

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])(.*?)[">]')
FILE_SYSTEM = re.compile(
    r'["<](base/file|dirent|fcntl|ftw|glob|unistd|sys/mman|sys/stat)\.h[">]'
    r"|\b(fopen|freopen|fdopen|popen|tmpfile|mko?stemp|realpath)\("
)


def folder_of(path: str) -> str:
    parts = path.split("/")
    return parts[1] if len(parts) > 2 else "."


def fault_of_folders(layer: str, source: str, header: str) -> str | None:
    order = FOLDERS.get(layer)
    own, included = folder_of(source), folder_of(header)
    if order and own not in order:
        return f"{layer}/{own} is not among the folders in {Path(__file__).name}"
    if order and included in order and order.index(included) > order.index(own):
        return f"{layer}/{own} must not include {layer}/{included}"
    return None


def fault_of_line(source: str, line: str) -> str | None:
    layer = source.split("/")[0]
    if layer == "format" and FILE_SYSTEM.search(line):
        return "format must not use the file system"
    include = INCLUDE.match(line)
    if not include:
        return None
    bracket, header = include.groups()
    included = header.split("/")[0]
    if ".." in header or (bracket == '"' and included not in LAYERS):
        return f"name {header} by its path from the source folder"
    if included in LAYERS and LAYERS.index(included) > LAYERS.index(layer):
        return f"{layer} must not include {included}"
    return fault_of_folders(layer, source, header) if included == layer else None


def faults(root: Path) -> Iterator[str]:
    for path in sorted(root.rglob("*.[ch]")):
        layer = path.relative_to(root).parts[0]
        if layer not in LAYERS:
            yield f"{path}: {layer} is not among the layers in {Path(__file__).name}"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if fault := fault_of_line(path.relative_to(root).as_posix(), line):
                yield f"{path}:{number}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
