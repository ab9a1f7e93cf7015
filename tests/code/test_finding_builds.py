"""Names come from the build that was recorded, wherever it now is, or from nowhere."""

import os
import shutil

import pytest

from support import OTHER_NAMES, TRIO_COUNTS, PerfData, counts, note, note_codes, recording_of
from support.files import copy
from support.perf_data import Feature

TRIO = set(TRIO_COUNTS)
ABSENT = "/absent/bin/trio"


def hot_names(workspace, recording):
    return {name for name, samples in workspace.functions(recording).items() if samples >= 10}


def assert_unnamed(answer, code):
    assert counts(answer["rows"], "symbol") == {None: 12}
    assert note(answer, code)["samples"] == 12
    assert "trio" in note(answer, code)["message"]


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-static"])
def test_each_linker_and_kind_of_program(workspace, linker, kind):
    if not shutil.which(f"ld.{linker}"):
        pytest.skip(f"{linker} is not installed")
    program = workspace.compile("trio.c", flags=[f"-fuse-ld={linker}", kind])
    recording = workspace.record(program)
    assert TRIO <= hot_names(workspace, recording)
    (function,) = workspace.json("annotate", "alpha")["functions"]
    assert (int(function["address"], 16), function["size"]) == program.symbol("alpha")[1:]
    offsets = [
        int(line.split("+")[1], 16)
        for line in workspace.perf_script(recording, "ip,sym,symoff")
        if " alpha+" in line
    ]
    assert counts(function["instructions"], "offset") == {at: offsets.count(at) for at in offsets}


@pytest.mark.parametrize(
    "place_of_debug_file",
    ["bin/trio.debug", "bin/.debug/trio.debug", "bin/.debug/trio", "root/{bin}/trio", "root/{id}"],
)
def test_a_separate_debug_file(workspace, trio, place_of_debug_file):
    stripped, digits = workspace / "bin/trio", trio.build_id.hex()
    by_id = f".build-id/{digits[:2]}/{digits[2:]}.debug"
    debug_file = workspace / place_of_debug_file.format(bin=stripped.parent, id=by_id)
    copy(trio, stripped)
    copy(trio, debug_file)
    workspace.run("objcopy", "--only-keep-debug", debug_file)
    link = [] if "{id}" in place_of_debug_file else [f"--add-gnu-debuglink={debug_file}"]
    workspace.run("objcopy", "--strip-all", *link, stripped)
    options = ["--debug-dir", "root"] if place_of_debug_file.startswith("root") else []
    assert workspace.functions(recording_of(trio, path=stripped), *options) == TRIO_COUNTS


def test_symbols_compressed_into_the_stripped_file(workspace, trio):
    workspace.run("objcopy", "--only-keep-debug", trio, "mini")
    workspace.run("xz", "mini")
    workspace.run("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini.xz", trio, "small")
    assert workspace.functions(recording_of(trio, path=workspace / "small")) == TRIO_COUNTS


def test_a_debug_file_of_another_build_is_not_used(workspace, trio):
    workspace.run("objcopy", "--only-keep-debug", trio, "trio.debug")
    workspace.run("objcopy", "--strip-all", "--add-gnu-debuglink=trio.debug", trio, "trio")
    workspace.compile("trio.c", flags=OTHER_NAMES, output="trio.debug")
    assert workspace.functions(recording_of(trio, path=workspace / "trio")) == {None: 12}


@pytest.mark.parametrize("fate", ["rebuilt", "deleted"])
def test_the_recorded_build_comes_from_perfs_cache(workspace, fate):
    program = workspace.compile("trio.c")
    recording = workspace.record(program)
    program.path.unlink()
    if fate == "rebuilt":
        workspace.compile("trio.c", flags=[*OTHER_NAMES, "-O1"])
    assert TRIO <= hot_names(workspace, recording)
    assert workspace.json("annotate", "alpha")["functions"][0]["instructions"]


@pytest.mark.parametrize("options", [["-N"], ["--buildid-mmap"], ["--no-buildid"]], ids=" ".join)
def test_a_rebuilt_program_lends_no_names(workspace, options):
    """Without a build-id, the mapping's inode and generation tell the files apart."""
    program = workspace.compile("trio.c")
    recording = workspace.record(program, options=options)
    os.replace(workspace.compile("trio.c", flags=[*OTHER_NAMES, "-O1"], output="new"), program)
    answer = workspace.report(recording, "-d", "trio")
    assert set(counts(answer["rows"], "symbol")) == {None}
    assert note(answer, "build-id-mismatch")["samples"] == answer["samples"]


@pytest.mark.parametrize("options", [[], ["-N"]], ids=["cached", "uncached"])
@pytest.mark.parametrize("change", ["mv new trio", "rm trio; cp new trio"])
def test_a_program_replaced_during_the_recording_lends_no_names(workspace, change, options):
    """perf reads the build-id from the path when it stops."""
    workspace.compile("trio.c")
    workspace.compile("trio.c", flags=[*OTHER_NAMES, "-O1"], output="new")
    recording = workspace.record("sh", "-c", f"./trio; {change}", options=options)
    answer = workspace.report(recording, "-d", "trio")
    assert set(counts(answer["rows"], "symbol")) == {None}
    assert "while it was being recorded" in note(answer, "build-id-mismatch")["message"]


@pytest.mark.parametrize("seconds_before_end, is_named", [(5, False), (15, True), (-5, True)])
def test_a_program_overwritten_in_place(workspace, trio, seconds_before_end, is_named):
    copy(trio, workspace / "trio")
    data = PerfData()
    data.features[Feature.HOSTNAME] = data.string(os.uname().nodename)
    data.build_id(workspace / "trio", trio.build_id)
    base = data.load(trio, path=workspace / "trio", inode_of=workspace / "trio", time=10**9)
    for second in 2, 12:
        data.sample(base + trio.address("alpha"), time=second * 10**9)
    recording = data.write(workspace / "perf.data")
    os.utime(workspace / "trio", (0, recording.stat().st_mtime - seconds_before_end))
    assert workspace.functions(recording) == {"alpha" if is_named else None: 2}


@pytest.mark.parametrize("when", ["before it runs", "afterwards", "before a copy is made"])
def test_a_program_installed_again_keeps_its_names(workspace, when):
    workspace.compile("trio.c")
    install = "cp trio new; mv new trio"
    first = install if when == "before it runs" else "true"
    recording = workspace.record("sh", "-c", f"{first}; ./trio")
    if when != "before it runs":
        workspace.run("sh", "-c", install)
    if when == "before a copy is made":
        recording.touch()
    assert TRIO <= hot_names(workspace, recording)


def test_a_missing_program(workspace, trio):
    data = recording_of(trio, path=ABSENT, build_id=trio.build_id)
    assert_unnamed(workspace.report(data), "missing-binary")


def test_two_builds_at_one_path(workspace, trio):
    data = PerfData()
    for build_id, samples in [(b"x" * 20, 2), (trio.build_id, 3)]:
        data.sample(data.load(trio, build_id=build_id) + trio.address("alpha"), repeat=samples)
    assert workspace.functions(data) == {None: 2, "alpha": 3}


@pytest.mark.parametrize("build_id", ["md5", "0x0123456789abcdef", "0x0123456789ab0000"])
def test_a_short_build_id_padded_with_zeros(workspace, build_id):
    program = workspace.compile("trio.c", flags=[f"-Wl,--build-id={build_id}"])
    data = recording_of(program)
    data.build_id(program, program.build_id, sized=False)
    assert workspace.functions(data) == TRIO_COUNTS


def test_a_containers_files_under_symfs(workspace, trio):
    """The host has another program at the same path."""
    on_host = workspace.compile("trio.c", flags=OTHER_NAMES)
    copy(trio, workspace / f"root{on_host}")
    assert workspace.functions(recording_of(trio, path=on_host), "--symfs", "root") == TRIO_COUNTS


@pytest.mark.parametrize("kind", ["fifo", "device", "folder", "text", "empty", "link to itself"])
def test_a_recorded_path_that_is_now_something_else(workspace, trio, kind):
    path = workspace / "trio"
    {
        "fifo": lambda: os.mkfifo(path),
        "device": lambda: path.symlink_to("/dev/zero"),
        "folder": path.mkdir,
        "text": lambda: path.write_text("#!/bin/sh\n"),
        "empty": path.touch,
        "link to itself": lambda: path.symlink_to(path),
    }[kind]()
    assert_unnamed(workspace.report(recording_of(trio, path=path)), "missing-binary")


def test_servers_that_cannot_be_asked_for_want_of_the_library_are_told_of(workspace, debuginfod):
    (workspace / "libdebuginfod.so.1").touch()
    without = {**debuginfod, "LD_LIBRARY_PATH": str(workspace.path)}
    source = workspace / "lone.c"
    source.write_text("int main(void) { return 0; }\n")
    program = workspace.compile(source)
    recording_of(program, {"main": 1}, build_id=program.build_id).write(workspace / "perf.data")
    assert not workspace.json("annotate", env=without)["notes"]
    for lost, command in (source, "annotate"), (program.path, "report"):
        lost.unlink()
        answer = workspace.json(command, env=without)
        assert "libdebuginfod.so.1" in note(answer, "no-debuginfod")["message"]
        assert "no-debuginfod" not in note_codes(workspace.json(command, env=debuginfod))
