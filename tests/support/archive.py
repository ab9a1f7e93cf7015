"""Makes archives, and takes them apart and puts them together with tools other than hotloop."""

import io
import shutil
import subprocess
import tarfile

from .binary import Binary
from .paths import PROGRAMS
from .workspace import require

ARCHIVE = "packed.tar.zst"
MANIFEST = "hotloop-manifest"


def build_trio(workspace, *flags):
    """With its source in the folder `project`, so that both can be removed."""
    project = workspace / "project"
    project.mkdir(exist_ok=True)
    for name in ("trio.c", "spin.h"):
        shutil.copy(PROGRAMS / name, project)
    script = 'cd project && gcc -O2 -g "$@" -c trio.c && gcc -Wl,--build-id trio.o -o trio'
    workspace.run("sh", "-c", script, "sh", *flags)
    return Binary(project / "trio")


def pack(workspace, *arguments, **options):
    """Returns the list of files."""
    return workspace.json("archive", "-o", ARCHIVE, *arguments, **options)["files"]


def remove_all_but(workspace, *names):
    """The home folder, with perf's cache, is left empty."""
    for path in workspace.path.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name not in names:
            path.unlink()
    workspace.home.mkdir()


def zstd(data, *options):
    require("zstd")
    return subprocess.run(["zstd", *options], input=data, capture_output=True, check=True).stdout


def members(path):
    """Each one's content, by name and in order."""
    with tarfile.open(fileobj=io.BytesIO(zstd(path.read_bytes(), "-d"))) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def repack(contents, **attributes):
    """An archive of pairs of name and content. `attributes` are the last member's."""
    stream = io.BytesIO()
    contents = list(contents)
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for number, (name, content) in enumerate(contents, 1):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            if number == len(contents):
                for attribute, value in attributes.items():
                    setattr(member, attribute, value)
            tar.addfile(member, io.BytesIO(content))
    return zstd(stream.getvalue())
