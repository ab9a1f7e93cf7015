"""Small DWARF that could cost much: huge tables that are shared, overlap or are compressed."""

import json
import random
import struct
import zlib

import pytest

from support import BUILD, PerfData
from support.archive import zstd
from support.caps import capped

MANY = 20_000
UNIT, FUNCTION, INLINED = 0x11, 0x2E, 0x1D
NAME, LINES, LOW_PC, HIGH_PC, DIRECTORY, RANGES, DWO_NAME = 0x03, 0x10, 0x11, 0x12, 0x1B, 0x55, 0x76
SKELETON, SPLIT = 4, 5
ADDRESS, WORD, STRING, OFFSET = 0x01, 0x06, 0x08, 0x17
EXTENT = (LOW_PC, ADDRESS, HIGH_PC, WORD)
SHF_COMPRESSED, ZLIB, ZSTD = 0x800, 1, 2
MOST_KIB, MOST_CPU_SECONDS = 500_000, 20  # read again for each entry, these take gigabytes


def abbreviation(code, tag, *layout):
    return bytes([code, tag, tag == UNIT, *layout, 0, 0])


NESTING = b"%b%b%b\0" % (
    abbreviation(1, UNIT, *EXTENT),
    bytes([2, FUNCTION, True, NAME, STRING, *EXTENT, 0, 0]),
    bytes([3, INLINED, True, NAME, STRING, *EXTENT, 0, 0]),
)


def sized(content):
    return struct.pack("<I", len(content)) + content


def unit(entries, version=4, abbreviations=0):
    fields = ("<HIB", 4, abbreviations, 8) if version == 4 else ("<HBBI", 5, 1, 8, abbreviations)
    return sized(struct.pack(*fields) + entries + b"\0")


def unit_with_id(kind, number, entries):
    return sized(struct.pack("<HBBIQ", 5, kind, 8, 0, number) + entries + b"\0")


def line_program(start, files, rows):
    header = bytes([1, 1, 1, 0, 1, 5, 0, 1, 1, 1]) + files
    code = b"\0\x09\2" + struct.pack("<Q", start) + rows + b"\0\1\1"
    return sized(b"\4\0" + sized(header) + code)


def extent(address, size=1):
    return struct.pack("<QI", address, size)


@pytest.fixture
def program(module_workspace):
    """Its function `main` is MANY bytes long."""
    source = module_workspace / "long.c"
    source.write_text(f'int main(void) {{ __asm__(".skip {MANY}"); }}')
    return module_workspace.compile(source, flags=["-g0"])


def mark_compressed(path, content):
    """Sets the flag in the header of the section that has this content."""
    file = bytearray(path.read_bytes())
    offset_field = file.rindex(struct.pack("<QQ", file.index(content), len(content)))
    struct.pack_into("<Q", file, offset_field - 16, SHF_COMPRESSED)
    path.write_bytes(file)


def examine(workspace, program, count, compressed=None, **sections):
    """The problem, and all that is said of the first `count` bytes of `main`."""
    for name, content in sections.items():
        (workspace / name).write_bytes(content)
    options = [f"--add-section=.debug_{name}={name}" for name in sections]
    workspace.run("objcopy", *options, program, "program")
    if compressed:
        mark_compressed(workspace / "program", sections[compressed])
    start = program.address("main")
    questions = "".join(f"{start + offset:x}\n" for offset in range(count)).encode()
    limited = ["prlimit", f"--cpu={MOST_CPU_SECONDS}", "time", "-f", "%M"]
    result = workspace.run(*limited, BUILD / "tests" / "dump_lines", "program", input=questions)
    assert int(result.stderr) < MOST_KIB
    return result.stdout.split("\t")[1], result.stdout


@pytest.mark.parametrize("version", [4, 5])
def test_functions_that_share_a_range_list(workspace, program, version):
    start = program.address("main")
    if version == 4:
        lists = {"ranges": struct.pack("<QQ", 0, 1) * MANY + bytes(16)}
    else:
        lists = {"rnglists": b"\4\0\1" * MANY + b"\0"}
    problem, _ = examine(
        workspace,
        program,
        1,
        abbrev=abbreviation(1, UNIT, *EXTENT) + abbreviation(2, FUNCTION, RANGES, OFFSET) + b"\0",
        info=unit(b"\1" + extent(start) + b"\2\0\0\0\0" * MANY, version),
        **lists,
    )
    assert problem == "damaged-debug-info"


@pytest.mark.parametrize("overlaps", [False, True])
def test_units_that_share_abbreviations(workspace, program, overlaps):
    start, unused = program.address("main"), abbreviation(3, FUNCTION)
    used = abbreviation(1, UNIT, *EXTENT) + abbreviation(2, FUNCTION, NAME, STRING, *EXTENT)
    units = (
        unit(b"\1%b\2named\0%b" % (extent(start + i), extent(start + i)), 4, overlaps * i * 5)
        for i in range(MANY)
    )
    table = unused * MANY + used + b"\0"
    problem, text = examine(workspace, program, MANY, abbrev=table, info=b"".join(units))
    assert (problem == "damaged-debug-info") == overlaps
    assert overlaps or text.count("named") == MANY


def test_units_that_share_a_line_program(workspace, program):
    start = program.address("main")
    problem, text = examine(
        workspace,
        program,
        MANY,
        abbrev=abbreviation(1, UNIT, LINES, OFFSET, *EXTENT) + b"\0",
        info=b"".join(unit(b"\1" + bytes(4) + extent(start + i)) for i in range(MANY)),
        line=line_program(start, b"\0shared.c\0\0\0\0\0", b"\1" + b"\6" * MANY),
    )
    assert problem == "" and text.count("shared.c") == MANY


def test_one_line_header_under_many_directories(workspace, program):
    start = program.address("main")
    rows = b"\1\2\xff\xff\1"  # one, and a step past all of `main`
    problem, text = examine(
        workspace,
        program,
        MANY,
        abbrev=abbreviation(1, UNIT, LINES, OFFSET, DIRECTORY, STRING, *EXTENT) + b"\0",
        info=b"".join(unit(b"\1\0\0\0\0/%d\0%b" % (i, extent(start + i))) for i in range(MANY)),
        line=line_program(start, b"\0" + b"a.c\0\0\0\0" * MANY + b"\0", rows),
    )
    assert problem == "damaged-debug-info" and "/0/a.c" in text


def test_many_files_in_a_folder_with_a_vast_name(workspace, program):
    start, count = program.address("main"), 10_000
    files = b"".join(b"%d.c\0\1\0\0" % i for i in range(count))
    rows = b"".join(bytes([4, 0x80 | i % 128, i // 128, 1, 2, 1]) for i in range(1, count + 1))
    _, text = examine(
        workspace,
        program,
        count,
        abbrev=abbreviation(1, UNIT, LINES, OFFSET, *EXTENT) + b"\0",
        info=unit(b"\1" + bytes(4) + extent(start, count)),
        line=line_program(start, b"d" * 100_000 + b"\0\0" + files + b"\0", rows),
    )
    assert f"d/{count - 1}.c" in text


@pytest.mark.parametrize("is_one_unit", [False, True])
def test_skeletons_that_name_one_dwo(workspace, program, is_one_unit):
    start = program.address("main")
    functions = [b"\2named\0" + extent(start + i) for i in range(MANY)]
    groups = [b"".join(functions)] if is_one_unit else functions
    split = {
        "abbrev": abbreviation(1, UNIT) + abbreviation(2, FUNCTION, NAME, STRING, *EXTENT) + b"\0",
        "info": b"".join(unit_with_id(SPLIT, i, b"\1" + group) for i, group in enumerate(groups)),
    }
    for name, content in split.items():
        (workspace / name).write_bytes(content)
    options = [f"--add-section=.debug_{name}.dwo={name}" for name in split]
    workspace.run("objcopy", *options, program, "all.dwo")
    skeletons = (
        unit_with_id(SKELETON, i % len(groups), b"\1all.dwo\0" + extent(start + i))
        for i in range(MANY)
    )
    problem, text = examine(
        workspace,
        program,
        MANY,
        abbrev=abbreviation(1, UNIT, DWO_NAME, STRING, *EXTENT) + b"\0",
        info=b"".join(skeletons),
    )
    assert (problem == "damaged-debug-info") == is_one_unit
    assert is_one_unit or text.count("named") == MANY


def test_inlining_without_end(workspace, program):
    start = program.address("main")
    calls = b"\2main\0" + extent(start) + (b"\3nested\0" + extent(start)) * MANY
    problem, text = examine(
        workspace,
        program,
        1,
        abbrev=NESTING,
        info=unit(b"\1" + extent(start) + calls + bytes(MANY + 1)),
    )
    assert (problem, text.count("nested")) == ("damaged-debug-info", 512)


@pytest.mark.parametrize("length, calls", [(32 << 10, 3), (1 << 18, 1000)])
def test_vast_names_in_each_row_of_a_listing(workspace, length, calls):
    callee, inlined = "c" * length, "é" * (length // 2)
    (workspace / "calls.c").write_text(
        f"void callee(void) {{}} int main(void) {{ {'callee();' * calls} }}"
    )
    program = workspace.compile(workspace / "calls.c", flags=["-g0", "-O0"])
    whole = extent(program.address("main"), program.symbol("main").size)
    entries = b"\1%b\2main\0%b\3%b\0%b\0\0" % (whole, whole, inlined.encode(), whole)
    (workspace / "abbrev").write_bytes(NESTING)
    (workspace / "info").write_bytes(unit(entries))
    (workspace / "renaming").write_text(f"callee {callee}\n")
    options = [f"--add-section=.debug_{name}={name}" for name in ("abbrev", "info")]
    data = PerfData()
    data.sample(data.load(program) + program.address("main"))
    workspace.run("objcopy", *options, "--redefine-syms=renaming", program)
    data.write(workspace / "perf.data")

    [function] = json.loads(capped(workspace, "annotate", "--format=json").stdout)["functions"]
    if length > 32 << 10:
        callee, inlined = callee[:64] + "…", inlined[:32] + "…"
    rows = function["instructions"]
    assert sum(row["text"].endswith(f" <{callee}>") for row in rows) == calls
    assert {row["inlined"] for row in rows} == {inlined}
    assert capped(workspace, "annotate", "--all").stdout.count(" cccc") == calls


def test_a_section_that_inflates_beyond_reason(workspace, program):
    piece, pieces = 1 << 20, 1024
    info = struct.pack("<I4xQQ", ZSTD, piece * pieces, 1) + zstd(bytes(piece)) * pieces
    problem, _ = examine(workspace, program, 1, compressed="info", info=info)
    assert problem == "damaged-debug-info"


@pytest.mark.parametrize("method, pack", [(ZLIB, zlib.compress), (ZSTD, zstd)])
@pytest.mark.parametrize("count, expected", [(1, ""), (2, "damaged-debug-info")])
def test_inflating_stops_at_the_last_unit_needed(workspace, program, method, pack, count, expected):
    """The stream is cut short inside the second unit, which only the second address needs."""
    start, noise = program.address("main"), random.Random(1).randbytes(1 << 20)
    first, second = (
        unit(b"\1%b\2%b\0%b\0%b" % (extent(at), name, extent(at), padding))
        for at, name, padding in [(start, b"first", b""), (start + 1, b"second", noise)]
    )
    header = struct.pack("<I4xQQ", method, len(first + second), 1)
    problem, text = examine(
        workspace,
        program,
        count,
        compressed="info",
        abbrev=abbreviation(1, UNIT, *EXTENT) + abbreviation(2, FUNCTION, NAME, STRING, *EXTENT),
        info=header + pack(first + second)[:-1000],
        aranges=b"".join(
            sized(struct.pack("<HIBB4xQQ16x", 2, offset, 8, 0, at, 1))
            for offset, at in [(0, start), (len(first), start + 1)]
        ),
    )
    assert problem == expected and "first" in text and "second" not in text
