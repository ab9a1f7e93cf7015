"""Archives: the same answers without the originals, and what goes in and stays out."""

import csv
import io
import os
import re
import shutil
import stat

import pytest
from support import (
    BUILD,
    OTHER_NAMES,
    PROGRAMS,
    TRIO_COUNTS,
    Binary,
    Mode,
    PerfData,
    counts,
    note,
    note_codes,
    recording_of,
    require,
)
from support.archive import ARCHIVE, build_trio, members, pack, remove_all_but
from support.files import put
from support.freebsd import LINKER_PATH, FreeBsdTree
from support.jit import ADDING, CODE, LOOP, MAP, Dump, jit_recording, map_lines
from support.perf_data import PID
from support.pmclog import PmcLog

QUESTIONS = [
    [],
    ["info"],
    ["report", "-s", "dso,sym,srcline,inline"],
    ["loops"],
    ["annotate", "--all", "--open-inlined"],
    ["annotate", "--format", "json"],
    ["script"],
    ["export", "--to", "folded"],
    ["export", "--to", "pprof"],
]

SOURCE_LINE = "return now.tv_sec"

KERNEL, MODULE = 0xFFFFFFFF81000000, 0xFFFFFFFFC0100000
KALLSYMS = f"""\
{KERNEL:x} T _text
{KERNEL + 0x100:x} T schedule
{KERNEL + 0x180:x} t never_hit
{KERNEL + 0x200:x} t helper
{KERNEL + 0x280:x} T _etext
{MODULE:x} t card_read\t[card]
{MODULE + 0x40:x} t card_idle\t[card]
{MODULE + 0x80:x} t card_end\t[card]
"""


def answers(workspace, *arguments, questions=QUESTIONS):
    results = [workspace.hotloop(*question, *arguments, text=False) for question in questions]
    # `info` describes the archive's copy, which is one plain file without private data.
    differing = rb"(?m)^(Format|Command) .*\n|stack copies|unwound stacks"
    return [(re.sub(differing, b"", result.stdout), result.stderr) for result in results]


def assert_stands_alone(workspace, *arguments, questions=QUESTIONS):
    """Archives, removes all else and compares. Returns the list of files."""
    expected = answers(workspace, *arguments, questions=questions)
    files = pack(workspace, *arguments)
    remove_all_but(workspace, ARCHIVE)
    assert answers(workspace, "-i", ARCHIVE, questions=questions) == expected
    return files


def included(files, kind):
    return [os.path.basename(f["path"]) for f in files if f["kind"] == kind and f["included"]]


def reason(files, path):
    (file,) = (file for file in files if file["path"] == str(path))
    assert not file["included"]
    return file["reason"]


def write_trio(workspace, *flags, **options):
    binary = build_trio(workspace, *flags)
    recording_of(binary, **options).write(workspace / "perf.data")
    return binary


def kernel_recording(*addresses):
    data = PerfData()
    data.map_kernel(KERNEL, 0x280)
    data.mmap(MODULE, 0x1000, "[card]", version=1, pid=-1, time=0)
    data.build_id("[kernel.kallsyms]", bytes(range(1, 21)), Mode.KERNEL)
    for address in addresses:
        data.sample(address, Mode.KERNEL)
    return data


@pytest.mark.parametrize(
    "options", [["-g"], ["--call-graph", "dwarf,2048", "-F", "500"], ["--threads"], ["-z"]]
)
def test_real_recording(workspace, options):
    workspace.record(build_trio(workspace), options=options)
    has_stacks = options[0] in ("-g", "--call-graph")
    questions = [q for q in QUESTIONS if q[:1] != ["annotate"]] + [["annotate", "alpha"]]
    files = assert_stands_alone(workspace, questions=questions + [["calls"]] * has_stacks)
    assert "trio" in included(files, "code") and "spin.h" in included(files, "source")


def test_a_folder_is_packed_unchanged_on_request(workspace):
    workspace.record(build_trio(workspace), options=["--threads"])
    expected = workspace.hotloop("script").stdout
    assert included(pack(workspace, "--keep-private"), "recording-part")
    remove_all_but(workspace, ARCHIVE)
    assert workspace.hotloop("script", "-i", ARCHIVE).stdout == expected


def test_listing_has_source_and_tar_lists_the_archive(workspace):
    write_trio(workspace)
    files = assert_stands_alone(workspace)
    assert SOURCE_LINE in workspace.hotloop("annotate", "alpha", ARCHIVE).stdout
    require("zstd")
    listed = workspace.run("tar", "tf", ARCHIVE).stdout.split()
    assert listed[0] == "hotloop-manifest"
    assert set(listed[1:]) == {file["member"] for file in files if file["included"]}


def test_only_what_ran_goes_in(workspace):
    data = recording_of(build_trio(workspace))
    data.load(workspace.compile("trio.c", flags=OTHER_NAMES, output="idle"), base=0x7E0000000000)
    data.write(workspace / "perf.data")
    assert included(pack(workspace), "code") == ["trio"]


def test_through_pipes_both_ways(workspace):
    stream = recording_of(build_trio(workspace)).as_pipe()
    pack(workspace, "-i", "-", input=stream)
    remove_all_but(workspace, ARCHIVE)
    answer = workspace.json("report", "-i", "-", input=(workspace / ARCHIVE).read_bytes())
    assert counts(answer["rows"], "symbol") == TRIO_COUNTS


def test_several_inputs_with_a_renamed_event(workspace):
    other = Binary(build_trio(workspace, *OTHER_NAMES).path.rename(workspace / "other"))
    write_trio(workspace)
    os.utime(other)  # or its source, which was copied again, would be stale
    recording_of(other, {"first": 3}).write(workspace / "other.data")
    event = workspace.json("info")["events"][0]["name"]
    inputs = ["-i", "perf.data", "-i", "other.data", "--event-name", f"{event}=ticks"]
    files = assert_stands_alone(workspace, *inputs)
    assert included(files, "recording") == ["other.data", "perf.data"]


def test_an_archive_of_an_archive_is_the_same(workspace):
    write_trio(workspace)
    pack(workspace)
    remove_all_but(workspace, ARCHIVE)
    workspace.hotloop("archive", ARCHIVE, "-o", "again")
    assert members(workspace / "again") == members(workspace / ARCHIVE)


def test_diff_of_two_builds_at_one_path(workspace):
    for name, flags, samples in (("old", [], 400), ("new", ["-O1"], 100)):
        write_trio(workspace, *flags, samples={"alpha": samples, "beta": 200})
        workspace.hotloop("archive", "-o", name)
    remove_all_but(workspace, "old", "new")
    text = workspace.hotloop("diff", "old", "new").stdout
    assert "alpha" in text and "beta" in text
    assert "trio.c:5" in workspace.hotloop("diff", "old", "new", "--by", "line").stdout


def test_browser(workspace, tmux):
    write_trio(workspace)
    pack(workspace)
    remove_all_but(workspace, ARCHIVE)
    tmux.start("annotate", "alpha", "--tui", "-i", ARCHIVE)
    tmux.wait(SOURCE_LINE)


def test_web_page(workspace):
    write_trio(workspace)
    assert_stands_alone(workspace, questions=[["export", "--to", "html"]])


def separate_debug_file(workspace):
    workspace.run("objcopy", "--only-keep-debug", "project/trio", "project/trio.debug")
    workspace.run(
        "objcopy", "--strip-all", "--add-gnu-debuglink=project/trio.debug", "project/trio"
    )


def shared_debug_file(workspace):
    require("dwz")
    shutil.copy(workspace / "project/trio", workspace / "twin")
    workspace.run("dwz", "-m", workspace / "common.debug", "project/trio", "twin")


def debug_package(workspace):
    require("dwp")
    workspace.run("dwp", "project/trio.dwo", "-o", "project/trio.dwp")


@pytest.mark.parametrize(
    "flags, reshape, kind, name",
    [
        ([], separate_debug_file, "debug", "trio.debug"),
        ([], shared_debug_file, "dwz", "common.debug"),
        (["-gsplit-dwarf"], lambda workspace: None, "dwo", "trio.dwo"),
        (["-gsplit-dwarf", "-gdwarf-4"], debug_package, "dwp", "trio.dwp"),
    ],
)
def test_debug_files(workspace, flags, reshape, kind, name):
    write_trio(workspace, *flags)
    reshape(workspace)
    assert included(assert_stands_alone(workspace), kind) == [name]
    assert not workspace.json("annotate", "alpha", ARCHIVE)["notes"]


def test_binary_from_perfs_cache(workspace):
    binary = build_trio(workspace)
    recording_of(binary, build_id=binary.build_id).write(workspace / "perf.data")
    name = binary.build_id.hex()
    put(workspace.home / f".debug/.build-id/{name[:2]}/{name[2:]}/elf", binary.path.read_bytes())
    binary.path.unlink()
    assert included(assert_stands_alone(workspace), "code") == ["elf"]


def test_stale_source_stays_stale(workspace):
    binary = write_trio(workspace)
    later = binary.path.stat().st_mtime + 10
    os.utime(workspace / "project/trio.c", (later, later))
    assert_stands_alone(workspace)
    assert "trio.c" in note(workspace.json("annotate", "alpha", ARCHIVE), "stale-source")["message"]


def test_what_an_archive_lacks_is_looked_for_only_where_the_user_says(workspace):
    binary = write_trio(workspace)
    binary.path.rename(workspace / "aside")
    assert "not found" in reason(pack(workspace), binary)
    (workspace / "aside").rename(binary)
    assert workspace.functions(ARCHIVE) == {None: 12}
    assert workspace.functions(ARCHIVE, "--symfs", "/") == TRIO_COUNTS


def test_no_source(workspace):
    write_trio(workspace)
    source = workspace / "project/trio.c"
    assert "--no-source" in reason(pack(workspace, "--no-source"), source)
    assert not any(
        SOURCE_LINE.encode() in content for content in members(workspace / ARCHIVE).values()
    )
    result = workspace.hotloop("annotate", "alpha", ARCHIVE)
    assert SOURCE_LINE not in result.stdout and "left out of the archive" in result.stderr
    mapping = f"{source.parent}={source.parent}"
    assert SOURCE_LINE in workspace.hotloop("annotate", ARCHIVE, "--source-map", mapping).stdout


def assert_has_no_passwords(workspace):
    assert not any(b"root:" in content for content in members(workspace / ARCHIVE).values())


def test_any_file_named_as_a_binary_stays_out(workspace):
    write_trio(workspace, path="/etc/passwd")
    assert "not an ELF file" in reason(pack(workspace), "/etc/passwd")
    assert_has_no_passwords(workspace)


def test_another_build_and_a_core_dump_stay_out(workspace):
    binary = write_trio(workspace, build_id=bytes(range(20)))
    assert "build-id" in reason(pack(workspace), binary)
    write_trio(workspace)
    with open(binary, "r+b") as file:
        file.seek(16)
        file.write(b"\4")  # ET_CORE
    assert "core dump" in reason(pack(workspace), binary)


@pytest.mark.parametrize("name", ["/etc/passwd", "link.c", "../elsewhere/secret.c"])
def test_any_file_named_as_source_stays_out(workspace, name):
    put(workspace / "elsewhere/secret.c", "root:x\n" * 3)
    put(workspace / "project/named.c", f'#line 1 "{name}"\nint main() {{return 0;}}\n')
    (workspace / "project/link.c").symlink_to("/etc/passwd")
    workspace.run("sh", "-c", "cd project && gcc -g named.c -o named")
    recording_of(Binary(workspace / "project/named"), {"main": 3}).write(workspace / "perf.data")
    files = pack(workspace)
    (source,) = (file for file in files if file["path"].endswith(name))
    assert not source["included"] and "not found" not in source["reason"]
    assert_has_no_passwords(workspace)
    assert "root:" not in workspace.hotloop("annotate", ARCHIVE).stdout


def test_any_file_linked_as_a_perf_map_stays_out(workspace):
    data = jit_recording()
    data.sample(CODE)
    data.write(workspace / "perf.data")
    secret = put(workspace / "root/tmp/secret", "root:x:0:0\n")
    (workspace / "root" / MAP).symlink_to(secret)
    assert "does not hold" in reason(pack(workspace, "--symfs", "root"), f"/{MAP}")
    assert_has_no_passwords(workspace)


def test_any_file_linked_as_part_of_a_folder_is_refused(workspace):
    (workspace / "perf.data").mkdir()
    recording_of(build_trio(workspace)).write(workspace / "perf.data/data")
    (workspace / "perf.data/data.0").symlink_to("/etc/passwd")
    assert "symbolic link" in workspace.hotloop("archive", "-o", ARCHIVE, status=1).stderr
    assert not (workspace / ARCHIVE).exists()


def test_perf_map(workspace):
    data = jit_recording()
    data.sample(CODE + 1)
    data.write(workspace / "perf.data")
    put(workspace / "root" / MAP, map_lines((0, 0x10, "compiled")))
    files = assert_stands_alone(workspace, "--symfs", "root")
    assert included(files, "perf-map") == [f"perf-{PID}.map"]
    assert workspace.functions(ARCHIVE) == {"compiled": 1}


def test_untrusted_perf_map_stays_out_and_can_be_given_later(workspace):
    data = jit_recording()
    data.sample(CODE + 1)
    data.write(workspace / "perf.data")
    lines = map_lines((0, 0x10, "compiled"))
    os.utime(put(workspace / "root" / MAP, lines), (1000, 1000))
    files = assert_stands_alone(workspace, "--symfs", "root")
    assert "before its process started" in reason(files, f"root/{MAP}")
    assert "untrusted-jit" in note_codes(workspace.report(ARCHIVE))
    answer = workspace.report(ARCHIVE, "--jit", put(workspace / "map", lines))
    assert counts(answer["rows"], "symbol") == {"compiled": 1} and not answer["notes"]


def test_jitdump(workspace):
    data = jit_recording()
    dump = Dump(data, workspace / f"jit-{PID}.dump")
    script = put(workspace / "scripts/sum.js", "sum += n;\n")
    dump.lines(CODE, [(0, 1, bytes(script)), (LOOP, 1, bytes(script))])
    dump.load(CODE, "adding", ADDING)
    data.sample(CODE + LOOP, repeat=3)
    data.write(workspace / "perf.data")
    dump.write()
    assert "--source-map" in reason(pack(workspace), script)
    files = assert_stands_alone(workspace, "--source-map", f"{script.parent}={script.parent}")
    assert included(files, "jitdump") == [dump.path.name] and included(files, "source") == [
        "sum.js"
    ]
    assert workspace.functions(ARCHIVE) == {"adding": 3}


def test_only_the_kernel_symbols_that_were_hit(workspace):
    kernel_recording(KERNEL + 0x110, KERNEL + 0x290, MODULE + 4).write(workspace / "perf.data")
    put(workspace / "kallsyms", KALLSYMS)
    assert_stands_alone(workspace, "--kallsyms", "kallsyms")
    assert workspace.functions(ARCHIVE) == {"schedule": 1, "card_read": 1, None: 1}
    everything = b"".join(members(workspace / ARCHIVE).values())
    assert not any(name in everything for name in (b"never_hit", b"helper", b"card_idle"))


def test_archives_merge_with_each_other_and_with_recordings(workspace):
    put(workspace / "kallsyms", KALLSYMS)
    binary = build_trio(workspace)
    for name, offset, samples in (("a", 0x110, {}), ("b", 0x210, {"alpha": 2})):
        data = recording_of(binary, samples, kernel_recording(KERNEL + offset))
        workspace.hotloop(
            "archive", data.write(workspace / "in"), "--kallsyms=kallsyms", "-o", name
        )
    recording_of(binary, {"beta": 5}).write(workspace / "plain")
    assert workspace.functions("a", "-i", "plain") == {"schedule": 1, "beta": 5}
    remove_all_but(workspace, "a", "b", "plain")
    expected = {"schedule": 1, "helper": 1, "alpha": 2, "beta": 5}
    assert workspace.functions("plain", "-i", "a", "-i", "b") == expected


def test_vmlinux(workspace):
    source = ".globl _text\n_text: .fill 0x100, 1, 0xcc\nschedule: call helper\nhelper: ret\n"
    put(workspace / "vmlinux.s", source)
    link = [f"-Wl,-Ttext={KERNEL + 0x1000000:#x},-e,_text,--build-id=0x{bytes(range(1, 21)).hex()}"]
    workspace.run("gcc", "-nostdlib", "-static", *link, "vmlinux.s", "-o", "vmlinux")
    kernel_recording(KERNEL + 0x100).write(workspace / "perf.data")
    assert included(assert_stands_alone(workspace, "-k", "vmlinux"), "code") == ["vmlinux"]
    assert "helper" in workspace.hotloop("annotate", "schedule", ARCHIVE).stdout


def test_freebsd_log_with_its_tree(workspace):
    tree = FreeBsdTree(workspace)
    program = tree.dynamic_program("/bin/fixed", "fixed")
    linker = tree.build(LINKER_PATH, "linker", "-shared")
    library = tree.build("/lib/libm.so.5", "library", "-shared")
    log = PmcLog()
    log.allocate()
    log.exec(7, program.recorded, 0x800200000 + linker.entry, 0x800200000)
    log.map_in(7, 0x800400000 + library.code_page, library.recorded)
    log.sample(7, program.address("fixed_leaf"), count=2)
    log.sample(7, 0x800400000 + library.address("library_leaf"))
    log.close()
    paths = ["--symfs", tree.root, "--source-map", f"{PROGRAMS}={PROGRAMS}"]
    files = assert_stands_alone(workspace, "-i", log.write(workspace / "log"), *paths)
    assert included(files, "code") == ["fixed", "libm.so.5"]
    assert workspace.functions(ARCHIVE) == {"fixed_leaf": 2, "library_leaf": 1}


def test_odd_names(workspace):
    odd = workspace / "a\tb\n%41 \x1b[2Jé"
    shutil.copy(build_trio(workspace), odd)
    recording_of(Binary(odd)).write(workspace / "perf.data")
    assert "\x1b" not in workspace.hotloop("archive").stdout
    assert included(assert_stands_alone(workspace), "code") == [odd.name]


def test_the_list_as_text_and_csv(workspace):
    binary = write_trio(workspace)
    text = workspace.hotloop("archive", "--no-source").stdout
    packed, left_out = text.split("Left out")
    assert f"{binary.path.stat().st_size:,}" in packed and "trio.c" in left_out
    rows = csv.DictReader(io.StringIO(workspace.hotloop("archive", "--format=csv").stdout))
    assert str(binary) in [row["path"] for row in rows]


def test_writing_is_private_and_whole(workspace):
    write_trio(workspace)
    old = put(workspace / ARCHIVE, "old")
    old.chmod(0o644)
    before = set(workspace.path.iterdir())
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$@"', "sh", BUILD / "hotloop"]
    assert "cannot write" in workspace.run(*limited, "archive", "-o", ARCHIVE, status=1).stderr
    assert old.read_text() == "old" and set(workspace.path.iterdir()) == before
    pack(workspace)
    assert stat.S_IMODE(old.stat().st_mode) == 0o600
    for name in ("perf.data", ARCHIVE):
        assert "itself" in workspace.hotloop("archive", name, "-o", name, status=2).stderr


def test_public_recordings(workspace, recordings):
    """Branch stacks, traces, other architectures and other recorders; a few of each folder."""
    questions = [["info"], ["report", "-s", "dso,sym"]]
    compared = 0
    for folder in sorted(path for path in recordings.iterdir() if path.is_dir()):
        for path in sorted(folder.iterdir())[::5]:
            if workspace.hotloop("info", path, status=(0, 1)).returncode == 0:
                assert_stands_alone(workspace, "-i", path, questions=questions)
                compared += 1
    assert compared
