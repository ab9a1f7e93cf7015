"""Usage: check_layers.py SOURCE_FOLDER

Checks that each layer includes only itself and those before it, and that `format` stays away from
the file system.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = "base format isa code profile ingest query analysis view render export tui record pgo cli".split()

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])(.*?)[">]')
FILE_SYSTEM = re.compile(
    r'["<](base/file|dirent|fcntl|ftw|glob|unistd|sys/mman|sys/stat)\.h[">]'
    r"|\b(fopen|freopen|fdopen|popen|tmpfile|mko?stemp|realpath)\("
)


def fault_of_line(layer: str, line: str) -> str | None:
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
    return None


def faults(root: Path) -> Iterator[str]:
    for path in sorted(root.rglob("*.[ch]")):
        layer = path.relative_to(root).parts[0]
        if layer not in LAYERS:
            yield f"{path}: {layer} is not among the layers in {Path(__file__).name}"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if fault := fault_of_line(layer, line):
                yield f"{path}:{number}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
