"""What `hotloop record` keeps of the files that ran, and how readers recognise them."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
import time
import zipfile

import pytest

from support import Event, PerfData
from support.answers import note_codes
from support.paths import BUILD, PROGRAMS
from support.recorder import NOBODY, WITHOUT_PRIVILEGES, needs_root, require_recorder
from support.workspace import require

RECORD = (BUILD / "hotloop", "record", "-e", "cpu-clock:u")
PLUGIN = "void plugin_run(void) { for (volatile int i = 0; i < 1000000; i++); }\n"
PAGE = 4096

each_build_id = pytest.mark.parametrize("build_id", ["sha1", "none"])


@pytest.fixture(autouse=True)
def recorder():
    require_recorder()


def build(workspace, output, *flags, build_id="sha1"):
    return workspace.compile("trio.c", flags=[f"-Wl,--build-id={build_id}", *flags], output=output)


def names(workspace, *arguments, recording="perf.data"):
    return {name for name, count in workspace.functions(recording, *arguments).items() if count > 9}


def empty_cache(workspace):
    shutil.rmtree(workspace.home / ".debug")


@each_build_id
def test_a_program_that_is_overwritten_in_place(workspace, build_id):
    build(workspace, "p", build_id=build_id)
    other = build(workspace, "other", "-Dalpha=other", build_id=build_id)
    workspace.run(*RECORD, "./p")
    workspace.run("cp", "-p", other.path, "p")
    assert "alpha" in names(workspace)
    empty_cache(workspace)
    assert names(workspace, "-d", "p") == {None}
    assert "build-id-mismatch" in note_codes(workspace.report("perf.data"))


@each_build_id
def test_two_builds_that_ran_from_one_inode(workspace, build_id):
    build(workspace, "p", build_id=build_id)
    build(workspace, "other", "-Dalpha=other", build_id=build_id)
    workspace.run(*RECORD, "sh", "-c", "./p; cp other p; ./p; rm p")
    assert {"alpha", "other"} <= names(workspace)


@each_build_id
def test_one_build_that_was_installed_twice_has_one_row(workspace, build_id):
    build(workspace, "p", build_id=build_id)
    workspace.run(*RECORD, "sh", "-c", "./p; cp p new; mv new p; ./p")
    assert [row["symbol"] for row in workspace.report("perf.data")["rows"]].count("alpha") == 1


def test_without_a_build_id_a_file_is_known_by_its_content(workspace):
    program = build(workspace, "p", build_id="none")
    workspace.run(*RECORD, "-N", "./p")
    shutil.copy(program.path, workspace / "copy")
    os.replace(workspace / "copy", program.path)
    assert "alpha" in names(workspace)


def test_perf_reads_the_kept_copy(workspace):
    require("perf")
    program = build(workspace, "p")
    workspace.run(*RECORD, "./p")
    program.path.write_bytes(b"")
    assert "alpha" in workspace.run("perf", "report", "-i", "perf.data", "--stdio").stdout


def test_the_unstripped_twin_is_kept_beside_the_stripped_one(workspace):
    build(workspace, "p")
    workspace.run("strip", "p", "-o", "stripped")
    workspace.run(*RECORD, "./stripped")
    workspace.run(*RECORD, "./p")
    workspace.run("strip", "p")
    assert "alpha" in names(workspace)


def move_by_a_page(path, target):
    """As patchelf does to a 64-bit program that is not position-independent."""
    data = bytearray(path.read_bytes())
    segments, sections = struct.unpack_from("=QQ", data, 32)
    segment_count, _, section_count = struct.unpack_from("=HHH", data, 56)
    offsets = [segments + 56 * i + 8 for i in range(segment_count)]
    offsets += [sections + 64 * i + 24 for i in range(1, section_count)]
    for at in [*offsets, 32, 40]:
        struct.pack_into("=Q", data, at, struct.unpack_from("=Q", data, at)[0] + PAGE)
    target.write_bytes(data[:64].ljust(PAGE, b"\0") + data)
    target.chmod(0o755)


@pytest.mark.parametrize("tool", ["hotloop", "perf"])
def test_offsets_are_not_applied_to_another_layout(workspace, tool):
    program = build(workspace, "tree/p", "-no-pie")
    move_by_a_page(program.path, workspace / "p")
    if tool == "perf":
        workspace.record("./p")
    else:
        workspace.run(*RECORD, "-o", "first.data", program.path)
        workspace.run(*RECORD, "./p")
    os.unlink(workspace / "p")
    assert "alpha" in names(workspace, "--symfs", "tree")
    empty_cache(workspace)
    report = workspace.report("perf.data", "-d", "p", "--symfs", "tree")
    assert [row["dso"] for row in report["rows"] if row["symbol"]] == []
    assert "missing-binary" in note_codes(report)


def test_patched_instructions_are_not_listed_as_those_that_ran(workspace):
    program = build(workspace, "p")
    workspace.run(*RECORD, "-N", "./p")
    (function,) = workspace.json("annotate", "alpha")["functions"]
    data = bytearray(program.path.read_bytes())
    data[int(function["address"], 16)] ^= 0xFF
    program.path.write_bytes(data)
    assert "build-id-mismatch" in note_codes(workspace.report("perf.data"))


@pytest.mark.parametrize("option", ["--symfs", "--debug-dir"])
def test_a_build_is_found_under_any_name(workspace, option):
    program = build(workspace, "p")
    build(workspace, "store/p", "-Dalpha=other")
    data = PerfData(Event("cycles"))
    data.sample(data.load(program, build_id=program.build_id) + program.address("alpha"))
    (workspace / "store/v1").mkdir()
    os.rename(program.path, workspace / "store/v1/renamed")
    assert workspace.functions(data, option, "store") == {"alpha": 1}


def build_plugin(workspace, *flags):
    (workspace / "plugin.c").write_text(PLUGIN)
    flags = ["-shared", "-fPIC", *flags]
    workspace.compile("loader.c")
    return workspace.compile(workspace / "plugin.c", flags=flags, output="plugin.so")


@pytest.mark.parametrize("user", [(), WITHOUT_PRIVILEGES], ids=["as-is", "unprivileged"])
@pytest.mark.parametrize("way", ["unlink", "memfd", "closed-memfd"])
@pytest.mark.parametrize("flags", ["-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv,--build-id=none"])
def test_a_library_that_has_no_path(workspace, user, way, flags):
    build_plugin(workspace, flags)
    workspace.run(*user, *RECORD, "./loader", way, "./plugin.so")
    functions = workspace.functions("perf.data")
    assert max(functions, key=functions.get) == "plugin_run"
    (function,) = workspace.json("annotate", "plugin_run")["functions"]
    assert all(instruction["text"] for instruction in function["instructions"])


@needs_root
@each_build_id
def test_another_users_memfd_is_kept_only_if_asked(workspace, build_id):
    plugin = build_plugin(workspace, f"-Wl,--build-id={build_id}").path.read_bytes()
    workspace.environment.pop("SUDO_UID", None)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        loader, library = (
            shutil.copy(workspace / name, folder) for name in ["loader", "plugin.so"]
        )
        for options in [(), ("--save-all-code",)]:
            result = workspace.run(*RECORD, *options, *NOBODY, loader, "memfd", library)
            kept = [path.read_bytes() for path in workspace.home.glob(".debug/hotloop/*/elf")]
            assert (plugin in kept) == bool(options) != ("--save-all-code" in result.stderr)


def test_a_library_in_a_zip(workspace):
    plugin = build_plugin(workspace, "-fno-stack-protector")
    with zipfile.ZipFile(workspace / "app.zip", "w") as archive:
        member = zipfile.ZipInfo("plugin.so")
        padding = 2 * PAGE - 30 - len(member.filename) - 4
        member.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
        archive.writestr(member, plugin.path.read_bytes())
        archive.writestr("after", "more")
    workspace.run(*RECORD, "./loader", "zip", "app.zip", 2 * PAGE, plugin.address("plugin_run"))
    assert names(workspace, "-d", "app.zip") == {"plugin_run"}
    kept = [path.read_bytes() for path in workspace.home.glob(".debug/hotloop/*/elf")]
    assert plugin.path.read_bytes() in kept


def test_a_cache_that_cannot_be_written_is_told_of(workspace):
    build(workspace, "p")
    result = workspace.run(*RECORD, "./p", env={"PERF_BUILDID_DIR": "p/cache"})
    assert "p/cache: Not a directory" in result.stderr
    assert "alpha" in names(workspace)


def test_the_vdso_of_a_32_bit_process(workspace):
    source = workspace / "clock.c"
    source.write_text(
        "#include <time.h>\nint main(void) { struct timespec t;"
        "for (int i = 0; i < 2000000; i++) clock_gettime(CLOCK_MONOTONIC, &t); }"
    )
    attempt = ["sh", "-c", "gcc -m32 -O2 clock.c -o clock && ./clock"]
    if subprocess.run(attempt, cwd=workspace.path, capture_output=True).returncode != 0:
        pytest.skip("32-bit programs cannot be built or run here")
    workspace.run(*RECORD, "./clock")
    assert any(name and "vdso" in name or name == "__kernel_vsyscall" for name in names(workspace))


@pytest.fixture
def source(workspace):
    for header in PROGRAMS.glob("*.h"):
        shutil.copy(header, workspace.path)
    path = workspace / "main.c"
    shutil.copy(PROGRAMS / "trio.c", path)
    return path


def listing(workspace, *arguments):
    """The text of alpha's listing, and the state of its source."""
    (function,) = workspace.json("annotate", "alpha", *arguments)["functions"]
    text = workspace.hotloop("annotate", "alpha", "--view", "source", *arguments).stdout
    return text, function["source"]


def edit(path):
    path.write_text("// a new first line\n" * 3 + path.read_text())
    later = path.stat().st_mtime + 5
    os.utime(path, (later, later))


@each_build_id
def test_an_old_recording_shows_the_old_text(workspace, source, build_id):
    workspace.compile(source, flags=[f"-Wl,--build-id={build_id}"])
    workspace.run(*RECORD, "./main")
    text, state = listing(workspace)
    assert state == "found" and "alpha(" in text
    assert b"alpha(" not in (workspace / "perf.data").read_bytes()
    edit(source)
    workspace.compile(source)
    assert listing(workspace) == (text, "kept")
    source.unlink()
    workspace.hotloop("archive", "-o", "a.tar.zst")
    empty_cache(workspace)
    assert listing(workspace, "-i", "a.tar.zst")[0] == text


def test_each_recording_of_one_binary_has_its_own_comments(workspace, source):
    text = source.read_text()
    for word in ["earlier", "later"]:
        source.write_text(text.replace("\n", f" // {word}\n"))
        workspace.compile(source)
        workspace.run(*RECORD, "-o", f"{word}.data", "./main")
        time.sleep(0.02)  # file times are coarse
    edit(source)
    for word in ["earlier", "later"]:
        assert word in listing(workspace, "-i", f"{word}.data")[0]


def test_a_copied_binary_does_not_vouch_for_an_earlier_edit(workspace, source):
    workspace.compile(source, output="built")
    original = shutil.copy2(source, workspace / "original")
    source.write_text("// a new first line\n" * 3 + source.read_text())
    shutil.copy(workspace / "built", workspace / "main")
    workspace.run(*RECORD, "-o", "misled.data", "./main")
    shutil.copy2(original, source)
    workspace.run(*RECORD, "./main")
    text, state = listing(workspace)
    assert state == "found" and "alpha(" in text
    workspace.hotloop("archive", "-i", "misled.data", "-o", "misled.tar.zst")
    for name in ["misled.data", "misled.tar.zst"]:
        assert listing(workspace, "-i", name)[1] == "stale"


def test_source_outside_the_tree_is_kept_but_not_shared(workspace, source):
    (workspace / "build").mkdir()
    workspace.run("sh", "-c", f"cd build && gcc -O2 -g {source} -o ../main")
    workspace.run(*RECORD, "./main")
    text, _ = listing(workspace)
    edit(source)
    assert listing(workspace) == (text, "kept")
    workspace.hotloop("archive", "-o", "a.tar.zst")
    assert listing(workspace, "-i", "a.tar.zst")[1] == "missing"
    assert "left out of the archive" in str(workspace.json("loops", "-i", "a.tar.zst")["notes"])
    assert "source was left out" in workspace.hotloop("export", "--to", "html").stderr


def test_the_source_of_a_stripped_go_program_is_kept_and_archived(workspace):
    require("go")
    source = workspace / "m.go"
    source.write_text(
        "package main\nvar sum int\n//go:noinline\nfunc alpha() {\n"
        "for i := 0; i < 1e8; i++ { sum += i }\n}\nfunc main() { alpha() }\n"
    )
    workspace.run("go", "build", "-ldflags=-s -w", "m.go")
    workspace.run(*RECORD, "./m")
    edit(source)
    workspace.hotloop("archive", "-o", "a.tar.zst")
    for name in ["perf.data", "a.tar.zst"]:
        text = workspace.hotloop("annotate", "main.alpha", "--view", "source", "-i", name).stdout
        assert re.search(r" 5 +for i", text)
    files = workspace.json("archive", "-o", "b.tar.zst")["files"]
    assert not [file for file in files if "outside the tree" in (file["reason"] or "")]


INLINED = """static inline void inner(void) { for (volatile int i = 0; i < 50000000; i++); }
int main(void) { inner(); }
"""
SEPARATE_DEBUG_FILES = {
    "debuglink": "gcc -O2 -g p.c -o p && objcopy --only-keep-debug p p.debug && strip p"
    " && objcopy --add-gnu-debuglink=p.debug p",
    "dwo": "gcc -O2 -g -gsplit-dwarf -c p.c && gcc p.o -o p",
    "dwp": "gcc -O2 -gdwarf-4 -gsplit-dwarf -c p.c && gcc p.o -o p && dwp -e p && rm p.dwo",
}


@each_build_id
@pytest.mark.parametrize("kind", SEPARATE_DEBUG_FILES)
def test_separate_debug_files_outlast_a_rebuild(workspace, kind, build_id):
    command = SEPARATE_DEBUG_FILES[kind].replace("-o p", f"-Wl,--build-id={build_id} -o p")
    (workspace / "p.c").write_text(INLINED)
    workspace.run("sh", "-c", command)
    workspace.run(*RECORD, "./p")
    before = workspace.hotloop("annotate", "main")
    assert "inner" in before.stdout
    (workspace / "p.c").write_text("int main(void) {}")
    workspace.run("sh", "-c", command)
    after = workspace.hotloop("annotate", "main")
    assert (after.stdout, after.stderr) == (before.stdout, before.stderr)


def test_text_that_was_edited_before_the_recording_is_marked(workspace, source):
    workspace.compile(source)
    edit(source)
    workspace.run(*RECORD, "./main")
    workspace.compile(source)
    text, state = listing(workspace)
    assert state == "stale" and "source may differ" in text and re.search(r"\d\? ", text)
    assert "source may differ" in workspace.hotloop("export", "--to", "html").stdout


def test_text_that_was_found_by_its_base_name_is_marked(workspace, source):
    (workspace / "gone").mkdir()
    workspace.compile(shutil.copy(source, workspace / "gone"), flags=["-I."])
    shutil.rmtree(workspace / "gone")
    workspace.run(*RECORD, "./main")
    text, state = listing(workspace)
    assert state == "guessed" and re.search(r"\d\? ", text)


def test_a_file_that_is_not_source_is_not_kept(workspace, source):
    (workspace / "secret.key").write_text("private\n" * 1000)
    source.write_text('#line 1 "secret.key"\n' + source.read_text())
    workspace.compile(source)
    workspace.run(*RECORD, "./main")
    assert "private" in listing(workspace)[0]
    kept = workspace.home.glob(".debug/hotloop/*/*/*")
    assert not any(b"private\n" in path.read_bytes() for path in kept)
