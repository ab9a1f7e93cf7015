"""Finding the files of the build that ran, and refusing all others."""

import fcntl
import os
import platform
import shutil
import struct

import pytest
from support import Binary, require
from support.files import copy
from support.images import Image, offset_of

FS_IOC_GETVERSION = 0x80087601
THIS_MACHINE = {"host": platform.node(), "machine": platform.machine()}


class Split:
    """A stripped program, with its debug file put aside."""

    def __init__(self, workspace, flags=(), output="bin/program"):
        self.workspace = workspace
        self.program = workspace.compile("trio.c", flags=flags, output=output)
        self.path = self.program.path
        self.main = offset_of(self.program, "main")
        self.debug = workspace / f"{self.path.name}.aside"
        workspace.run("objcopy", "--only-keep-debug", self.path, self.debug)
        self.whole = shutil.copy(self.path, workspace / f"{self.path.name}.whole")
        workspace.run("strip", self.path)

    @property
    def id(self):
        return Binary(self.whole).build_id

    def link_to(self, place):
        self.workspace.run("objcopy", f"--add-gnu-debuglink={copy(self.debug, place)}", self.path)

    def image(self, **settings):
        return Image(self.workspace, self.path, **settings)

    def is_named(self, **settings):
        return self.image(**settings).name(self.main, "offset") == "main"


def by_id(root, build_id, suffix=""):
    return root / ".build-id" / build_id.hex()[:2] / (build_id.hex()[2:] + suffix)


def identity_of(path):
    status = os.stat(path)
    device = {"major": os.major(status.st_dev), "minor": os.minor(status.st_dev)}
    return {**device, "inode": status.st_ino}


@pytest.fixture
def split(workspace):
    return Split(workspace)


@pytest.mark.parametrize("style", ["sha1", "md5", "0x" + "ab" * 32])
def test_debug_file_by_build_id(workspace, style):
    split = Split(workspace, [f"-Wl,--build-id={style}"])
    assert not split.is_named()
    placed = copy(split.debug, by_id(workspace / "root/usr/lib/debug", split.id, ".debug"))
    recorded = split.id[:20].ljust(20, b"\0")
    assert split.is_named(symfs=workspace / "root", build_id=recorded)
    sources = split.image(debug_dir=workspace / "root/usr/lib/debug").sources
    assert sources == (None, None, str(split.path), str(placed), str(placed))


@pytest.mark.parametrize("style", ["sha1", "none"])
@pytest.mark.parametrize(
    "place", ["bin/p.dbg", "bin/.debug/p.dbg", "bin/.debug/program", "d{bin}/program", "d/p.dbg"]
)
def test_debug_file_by_link_is_checked(workspace, style, place):
    split = Split(workspace, [f"-Wl,--build-id={style}"])
    place = workspace / place.format(bin=split.path.parent)
    split.link_to(place)
    assert split.is_named(debug_dir=workspace / "d")
    copy(Split(workspace, ["-O1", f"-Wl,--build-id={style}"], "other").debug, place)
    assert split.image(debug_dir=workspace / "d").sources.symbols == str(split.path)


def test_embedded_symbols_add_to_the_exported_ones(workspace):
    require("xz")
    library = workspace.compile("odd_symbols.s", flags=["-shared"])
    names = ["exported", "hidden_first"]
    addresses = [library.address(name) for name in names]
    workspace.run("objcopy", "--only-keep-debug", library, "mini")
    workspace.run("objcopy", "--strip-all", "--keep-symbol=hidden_first", "mini")
    workspace.run("xz", "mini")
    workspace.run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", library)
    assert Image(workspace, library).names(addresses) == names


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("layout", ["-pie", "-no-pie"])
def test_a_debug_file_names_a_program_that_is_gone(workspace, linker, layout):
    require(f"ld.{linker}")
    split = Split(workspace, [f"-fuse-ld={linker}", layout])
    copy(split.debug, by_id(workspace / "d", split.id, ".debug"))
    split.path.unlink()
    image = split.image(debug_dir=workspace / "d", build_id=split.id)
    assert image.find([split.main], "offset") == [split.program.symbol("main")]
    assert image.bytes_at(split.program.address("main")) == b""


@pytest.mark.parametrize("member", ["", "/elf"])
@pytest.mark.parametrize("variable", ["HOME", "PERF_BUILDID_DIR"])
def test_the_cache_of_perf_holds_a_rebuilt_program(workspace, member, variable):
    split = Split(workspace, ["-Wl,--build-id=md5"])
    settings = {"build_id": split.id + bytes(4), "env": {variable: str(workspace / "c")}}
    workspace.compile("trio.c", flags=["-O0"], output="bin/program")
    sources = split.image(**settings).sources
    assert (sources.problem, sources.symbols) == ("build-id-mismatch", None)
    assert str(split.path) in sources.message and "--symfs" in sources.message

    cache = workspace / ("c/.debug" if variable == "HOME" else "c")
    copy(split.whole, by_id(cache, split.id, member))
    assert split.is_named(**settings)
    assert split.image(**settings).sources.problem is None


def test_a_file_under_the_wrong_id_is_refused(workspace, split):
    other = Split(workspace, ["-O1"], "other")
    copy(other.debug, by_id(workspace / "d", split.id, ".debug"))
    copy(other.whole, by_id(workspace.home / ".debug", split.id, "/elf"))
    split.path.unlink()
    sources = split.image(build_id=split.id, debug_dir=workspace / "d").sources
    assert (sources.problem, sources.code, sources.symbols) == ("missing-binary", None, None)


def test_symfs_is_trusted_without_a_build_id(workspace, split):
    copy(split.whole, workspace / "root/usr/bin/program")
    settings = {"symfs": workspace / "root", "host": "elsewhere", "inode": 7, "recorded_by": 1}
    assert Image(workspace, "/usr/bin/program", **settings).name(split.main, "offset") == "main"
    assert Image(workspace, split.whole, **settings).sources.problem == "missing-binary"
    assert Image(workspace, split.whole, build_id=split.id, **settings).sources.problem is None


def test_the_successor_of_a_deleted_file_needs_the_same_build_id(workspace, split):
    path = f"{split.whole} (deleted)"
    assert Image(workspace, path, build_id=split.id).name(split.main, "offset") == "main"
    assert Image(workspace, path).sources.problem == "build-id-mismatch"


def test_without_a_build_id_a_replaced_file_is_noticed(workspace, split):
    identity, written = identity_of(split.whole), int(os.stat(split.whole).st_mtime)

    def problem(**changes):
        settings = {**THIS_MACHINE, **identity, "recorded_by": written + 1, **changes}
        return Image(workspace, split.whole, **settings).sources.problem

    assert problem() is None
    assert problem(inode=identity["inode"] + 1) == "build-id-mismatch"
    assert problem(recorded_by=written - 1) == "build-id-mismatch"
    assert problem(minor=identity["minor"] + 1, inode=1) is None, "as on an overlay"
    assert problem(major=0, minor=0, inode=0, recorded_by=1) is None, "a made-up recording"
    assert problem(host="elsewhere", inode=1, recorded_by=1) is None, "a copy from another machine"


def test_a_reused_inode_is_noticed(workspace, split):
    with open(split.whole) as file:
        try:
            (generation,) = struct.unpack("I4x", fcntl.ioctl(file, FS_IOC_GETVERSION, bytes(8)))
        except OSError:
            pytest.skip("this file system does not tell generations")
    settings = {**THIS_MACHINE, **identity_of(split.whole)}
    assert Image(workspace, split.whole, generation=generation, **settings).sources.problem is None
    other = Image(workspace, split.whole, generation=generation ^ 1, **settings)
    assert other.sources.problem == "build-id-mismatch"


def test_our_system_files_do_not_name_those_of_another_host(workspace):
    shell = os.path.realpath("/bin/sh")
    sources = Image(workspace, shell, host="elsewhere").sources
    assert sources.symbols is None and "elsewhere" in sources.message
    assert Image(workspace, shell, host="a-container", **identity_of(shell)).sources.symbols


def test_a_file_that_the_host_could_not_run_is_refused(workspace):
    program = workspace.compile("trio.c", flags=["-m32"])
    assert Image(workspace, program, machine="x86_64").sources.problem is None
    assert "aarch64" in Image(workspace, program, machine="aarch64").sources.message


def test_what_is_no_elf_file_is_explained(workspace, split):
    os.mkfifo(workspace / "fifo")
    (workspace / "text").write_text("#!/bin/sh\n")
    (workspace / "empty").touch()
    (workspace / "cut").write_bytes(split.path.read_bytes()[:5000])
    causes = {
        "fifo": "not a regular file",
        "text": "not an ELF file",
        "empty": "not an ELF file",
        "cut": "cut short",
        "gone": "not found",
        "bin": "Is a directory",
    }
    for name, cause in causes.items():
        assert Image(workspace, workspace / name).sources.message.startswith(
            f"{workspace / name}: {cause}"
        )


def test_symbols_of_the_recording_serve_when_the_file_is_absent(workspace):
    carried = {"symbol": "f", "symbol_start": 0x5000, "symbol_size": 16, "symbol_bias": 0x1000}
    image = Image(workspace, workspace / "absent.so", **carried)
    assert image.names([0x3FFF, 0x4000, 0x400F, 0x4010], "offset") == [None, "f", "f", None]
    assert image.sources.problem is None


def test_our_vdso_serves_only_as_the_recorded_build(workspace):
    (maps,) = (line for line in open("/proc/self/maps") if "[vdso]" in line)
    start, end = (int(number, 16) for number in maps.split()[0].split("-"))
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        (workspace / "vdso").write_bytes(memory.read(end - start))
    build_id = Binary(workspace / "vdso").build_id
    exports = workspace.run("nm", "-D", "vdso").stdout.splitlines()
    (address,) = (int(line.split()[0], 16) for line in exports if "_clock_getres" in line)

    def name(**settings):
        return Image(workspace, "[vdso]", kind="vdso", **settings).name(address)

    assert name(build_id=build_id) == "clock_getres"
    assert name(**THIS_MACHINE, release=platform.release()) == "clock_getres"
    assert name(**THIS_MACHINE, release="2.6.32") is None
    assert name(build_id=bytes(range(20))) is None
    assert name(build_id=build_id, is_32_bit=1) is None


def test_the_vdso_of_another_kernel_comes_from_the_cache(workspace, split):
    copy(split.whole, by_id(workspace.home / ".debug", split.id, "/vdso"))
    image = Image(workspace, "[vdso]", kind="vdso", build_id=split.id)
    assert image.name(split.main, "offset") == "main"


def test_debuginfod_is_asked_only_when_it_is_configured(workspace, split, debuginfod):
    copy(split.debug, workspace / f"served/buildid/{split.id.hex()}/debuginfo")
    copy(split.path, workspace / f"served/buildid/{split.id.hex()}/executable")
    assert not split.is_named()
    assert split.is_named(env=debuginfod)
    split.path.unlink()
    sources = split.image(build_id=split.id, env=debuginfod).sources
    assert sources.code.endswith("/executable") and sources.dwarf.endswith("/debuginfo")


def test_debuginfod_supplies_dwarf_for_a_program_with_symbols(workspace, split, debuginfod):
    copy(split.debug, workspace / f"served/buildid/{split.id.hex()}/debuginfo")
    workspace.run("strip", "--strip-debug", split.whole)
    sources = Image(workspace, split.whole, env=debuginfod).sources
    assert sources.symbols == str(split.whole) and sources.dwarf.endswith("/debuginfo")


def test_a_wrong_file_from_debuginfod_is_refused(workspace, split, debuginfod):
    other = Split(workspace, ["-O1"], "other")
    copy(other.debug, workspace / f"served/buildid/{split.id.hex()}/debuginfo")
    assert split.image(env=debuginfod).sources.symbols == str(split.path)
