"""Names from ELF files, against binutils and against programs whose answer is known."""

import random
import re
import shutil
from pathlib import Path

import pytest
from support import PROGRAMS, Binary, require
from support.images import Found, Image, offset_of

LINKERS = ["bfd", "gold", "lld", "mold"]


def assemble(workspace, text, target="x86_64-linux-gnu"):
    require("clang", "ld.lld")
    (workspace / "code.s").write_text(text)
    flags = [f"--target={target}", "-nostdlib", "-shared", "-fuse-ld=lld"]
    workspace.run("clang", *flags, "code.s", "-o", "code.so")
    return Binary(workspace / "code.so")


def unwind_ranges(workspace, binary):
    listing = workspace.run("readelf", "--debug-dump=frames,no-follow-links", binary).stdout
    pairs = re.findall(r"FDE .*pc=(\w+)\.\.(\w+)", listing)
    return [(int(start, 16), int(end, 16)) for start, end in pairs if start != end]


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("layout", ["-pie", "-no-pie", "-static", "-m32"])
def test_file_offsets_lead_to_the_functions_that_nm_lists(workspace, linker, layout):
    require(f"ld.{linker}")
    program = workspace.compile("trio.c", flags=[f"-fuse-ld={linker}", layout])
    code = program.code_segment
    # In a static program mold 2 moves each ifunc, with its resolver's size, to its stub; and one
    # that has no stub to an address far beyond the end.
    stubs = {s.address: s.name for s in program.symbols if s.name.endswith("$pltgot")}
    sized = [s for s in program.symbols if s.size and s.address < code.address + code.size]
    sized = [s for s in sized if s.address not in stubs]
    shift = code.offset - code.address
    ends = [at + shift for s in sized for at in (s.address, s.address + s.size - 1)]
    found = Image(workspace, program).find(ends, "offset")
    assert len(sized) >= 3
    assert set(found) <= set(sized)
    assert [each.address for each in found[::2]] == [symbol.address for symbol in sized]
    assert all(f.address <= at - shift < f.address + f.size for f, at in zip(found, ends))
    expected = [label.replace("$pltgot", "@plt") for label in stubs.values()]
    assert Image(workspace, program).names(stubs) == expected


def test_every_export_of_the_c_library_is_found(workspace):
    library = Path(workspace.run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve()
    listing = workspace.run("nm", "-DS", "--defined-only", library).stdout
    starts = sorted({int(at, 16) for at in re.findall(r"^(\w+) \w+ [TWi] ", listing, re.M)})
    found = Image(workspace, library).find(starts)
    assert len(starts) > 1000
    assert [each.address for each in found] == starts
    assert not [each for each in found if "@" in each.name]


def test_aliases_are_preferred_as_people_write_them(workspace):
    # The second of each pair wins by one rule, although it loses by all later ones.
    pairs = [
        (("without_a_size", ".globl", 0), ("__w", ".weak", 4)),
        (("_IO_puts", ".globl", 4), ("local_and_long", ".local", 4)),
        (("__GI_inner", ".local", 4), ("__in", ".local", 4)),
        (("l", ".local", 4), ("weak_and_long", ".weak", 4)),
        (("index", ".weak", 4), ("strchr", ".globl", 4)),
        (("map64", ".globl", 4), ("mmap", ".globl", 4)),
        (("strtoq", ".globl", 4), ("strtol", ".globl", 4)),
        (("__memcpy_avx", ".local", 4), ("__memmove_avx", ".local", 4)),
    ]
    text = "".join(
        "".join(f"{bind} {n}\n.type {n},@function\n.size {n},{size}\n{n}:\n" for n, bind, size in p)
        + ".fill 4\n"
        for p in pairs
    )
    library = assemble(workspace, text)
    winners = [winner for _, (winner, _, _) in pairs]
    assert Image(workspace, library).names(map(library.address, winners)) == winners


@pytest.mark.parametrize("seed", range(4))
def test_random_nested_and_unsized_symbols_agree_with_a_plain_search(workspace, seed):
    chance, length = random.Random(seed), 6000
    starts = sorted(chance.sample(range(length - 1), chance.choice([20, 400])))
    sizes = {at: min(chance.choice([0, 1, 3, 9, 40, 40, 700]), length - at) for at in starts}
    text = f".Lbase: .fill {length}\n" + "".join(
        f".set s{at}, .Lbase+{at}\n.type s{at},@function\n.size s{at},{size}\n"
        for at, size in chance.sample(list(sizes.items()), len(sizes))
    )
    library = assemble(workspace, text)
    base = library.address(f"s{starts[0]}") - starts[0]

    def covering(place):
        return max((at for at in starts if at <= place < at + sizes[at]), default=None)

    def expected(place):
        if (at := covering(place)) is not None:
            return Found(f"s{at}", base + at, sizes[at])
        at = max((at for at in starts if at <= place), default=None)
        if at is None or sizes[at] or covering(at) is not None:
            return None
        return Found(f"s{at}", base + at, min([s for s in starts if s > at] + [length]) - at)

    places = chance.sample(range(length), 1500)
    found = Image(workspace, library).find([base + place for place in places])
    assert found == [expected(place) for place in places]


def test_a_version_is_not_part_of_a_name(workspace):
    (workspace / "versions").write_text("V1 { global: copy; local: *; };")
    (workspace / "copy.s").write_text(
        ".globl i\n.type i,@function\ni: ret\n.size i,1\n.symver i,copy@@V1,remove\n"
    )
    workspace.run("gcc", "-nostdlib", "-shared", "-Wl,--version-script=versions", "copy.s")
    library = Binary(workspace / "a.out")
    assert Image(workspace, library).name(library.symbols[0].address) == "copy"


@pytest.mark.parametrize(
    "target", ["powerpc-linux-gnu", "aarch64_be-linux-gnu", "riscv32", "powerpc64le-linux-gnu"]
)
def test_any_class_and_byte_order(workspace, target):
    require("clang", "ld.lld")
    (workspace / "two.c").write_text("int f(int x) { return x + 1; } int g(int x) { return -x; }")
    workspace.run("clang", f"--target={target}", "-funwind-tables", "-fPIC", "-c", "two.c")
    workspace.run("ld.lld", "-shared", "--eh-frame-hdr", "two.o", "-o", "two.so")
    library = Binary(workspace / "two.so")
    image = Image(workspace, library)
    found = image.find([offset_of(library, name) + 2 for name in "fg"], "offset")
    assert found == [library.symbol("f"), library.symbol("g")]


def test_arm_mapping_symbols_and_the_thumb_bit_do_not_show(workspace):
    text = ".thumb\n.type f,%function\nf: bx lr\n.size f,2\nlabel: nop\n.word 1\nnop\n"
    library = assemble(workspace, text, "armv7-linux-gnueabihf")
    start = library.code_segment.address
    found = Image(workspace, library).find([start, start + 2, start + 5, start + 8])
    assert found == [Found("f", start, 2)] + [Found("label", start + 2, 8)] * 3


@pytest.mark.parametrize("flags", [["-pie"], ["-static"], ["-m32"], ["-fuse-ld=mold"]], ids=str)
def test_a_stripped_program_has_one_unnamed_function_for_each_unwind_entry(workspace, flags):
    program = workspace.compile("trio.c", flags=flags)
    functions = {symbol.address for symbol in program.symbols if symbol.size}
    ranges = [pair for pair in unwind_ranges(workspace, program) if pair[0] in functions]
    workspace.run("strip", program)
    found = Image(workspace, program).find([end - 1 for _, end in ranges])
    assert len(ranges) >= 3
    assert found == [Found(None, start, end - start) for start, end in ranges]


def test_an_export_without_a_size_does_not_swallow_stripped_functions(workspace):
    function = ".type {0},@function\n{0}: .cfi_startproc\n.fill 8\n.cfi_endproc\n"
    library = assemble(workspace, ".globl open\n" + function.format("open") + function.format("s"))
    start = library.address("open")
    workspace.run("strip", library)
    found = Image(workspace, library).find([start + 7, start + 8])
    assert found == [Found("open", start, 8), Found(None, start + 8, 8)]


def test_exports_are_named_when_strip_kept_a_few_symbols(workspace):
    library = workspace.compile("odd_symbols.s", flags=["-shared"])
    names = ["exported", "hidden_second"]
    addresses = [library.address(name) for name in names]
    workspace.run("strip", "--keep-symbol=hidden_second", library)
    assert Image(workspace, library).names(addresses) == names


X86_VARIANTS = [[], ["-znow"], ["-zibtplt"], ["-static"]]
STUB_CASES = [
    *[(cpu, ld, flags) for cpu in ("x86_64", "i386") for ld in LINKERS for flags in X86_VARIANTS],
    *[
        (cpu, ld, flags)
        for cpu in ("aarch64", "riscv64")
        for ld in ("bfd", "lld", "mold")
        for flags in ([], ["-static"])
    ],
    ("aarch64", "gold", []),
    ("aarch64", "bfd", ["-zforce-bti", "-zpac-plt"]),
    ("aarch64", "lld", ["-zforce-bti", "-zpac-plt"]),
    ("x86_64", "lld", ["-zforce-ibt"]),
    ("i386", "lld", ["-zforce-ibt"]),
    ("x86_64", "lld", ["-zretpolineplt"]),
]


def link_stub_calls(workspace, cpu, linker, flags):
    """Gives the binary and the prefix of the binutils for it."""
    prefix = "" if cpu in ("x86_64", "i386") else f"{cpu}-linux-gnu-"
    command = f"{prefix if linker in ('bfd', 'gold') else ''}ld.{linker}"
    require("clang", command, f"{prefix}objdump")
    is_static = "-static" in flags
    options = ["-DSTATIC", "-fno-pic"] if is_static else ["-fPIC"]
    options += ["-mno-relax"] if cpu == "riscv64" else []
    # ld refuses the call that clang makes to a hidden ifunc on i386.
    visibility = "default" if (cpu, linker) == ("i386", "bfd") else "hidden"
    options += [f'-DIFUNC_VISIBILITY="{visibility}"']
    source = PROGRAMS / "stub_calls.c"
    workspace.run("clang", f"--target={cpu}-linux-gnu", "-O2", *options, "-c", source)
    emulation = {"i386": ["-m", "elf_i386"]}.get(cpu, [])
    mode = ["-e", "call_picked"] if is_static else ["-shared"]
    workspace.run(command, *emulation, *mode, *flags, "stub_calls.o", "-o", "stubs")
    return Binary(workspace / "stubs"), prefix


@pytest.mark.parametrize(
    "cpu, linker, flags",
    [case for case in STUB_CASES if case[2] != ["-zibtplt"] or case[1] == "bfd"],
    ids=str,
)
def test_a_call_through_a_stub_leads_to_its_name(workspace, cpu, linker, flags):
    binary, prefix = link_stub_calls(workspace, cpu, linker, flags)
    targets = {}
    for symbol in binary.symbols:
        if symbol.name.startswith("call_"):
            span = f"--start-address={symbol.address}", f"--stop-address={sum(symbol[1:])}"
            listing = workspace.run(f"{prefix}objdump", "-d", *span, binary).stdout
            target = re.findall(r"\t(?:jmp|call|b|jr|j)\s.*?(\w+) <", listing)[-1]
            targets[symbol.name.removeprefix("call_") + "@plt"] = int(target, 16)
    assert len(targets) == (1 if "-static" in flags else 5)
    image = Image(workspace, binary)
    for distance in (0, 5):
        found = image.find([address + distance for address in targets.values()])
        assert [each and each[:2] for each in found] == list(targets.items())


def test_stubs_of_the_c_library_are_where_objdump_has_them(workspace):
    library = Path(workspace.run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve()
    listing = workspace.run("objdump", "-d", "-j.plt", "-j.plt.got", "-j.plt.sec", library).stdout
    stubs = re.findall(r"^(\w+) <(.*@plt)>:$", listing, re.M)
    exports = workspace.run("nm", "-D", library).stdout
    found = Image(workspace, library).names([int(address, 16) for address, _ in stubs])
    assert len(stubs) > 10
    for (_, expected), name in zip(stubs, found):
        if resolver := re.match(r"\*ABS\*\+0x(\w+)", expected):
            ifuncs = re.findall(rf"^0*{resolver[1]} i (\w+)", exports, re.M)
            assert name.removesuffix("@plt") in ifuncs or not ifuncs
        else:
            assert name == expected


def test_variables_and_got_slots_have_names_but_are_no_functions(workspace):
    binary, _ = link_stub_calls(workspace, "x86_64", "bfd", [])
    relocations = workspace.run("readelf", "-rW", binary).stdout
    slots = {
        f"{n}@got": int(a, 16) for a, n in re.findall(r"^(\w+) .* (\w+) \+ 0$", relocations, re.M)
    }
    counter = re.search(r"(\w+) B counter", workspace.run("nm", binary).stdout)[1]
    expected = {**slots, "counter": int(counter, 16) + 3}
    image = Image(workspace, binary)
    assert len(slots) == 4
    assert image.names(expected.values(), "name") == list(expected)
    assert image.find(expected.values()) == [None] * len(expected)


def test_bytes_are_those_of_the_file(workspace):
    program = workspace.compile("trio.c", flags=["-fuse-ld=lld"])
    image = Image(workspace, program)
    content = program.path.read_bytes()[offset_of(program, "main") :]
    assert image.bytes_at(program.address("main")) == content[:16]
    assert image.bytes_at(1 << 40) == b""


@pytest.mark.parametrize("flags", [["-s", "-rdynamic"], ["-m32"]], ids=str)
def test_damaged_files_are_survived(workspace, flags):
    program = workspace.compile("trio.c", flags=["-g0", *flags])
    whole, chance = program.path.read_bytes(), random.Random(1)
    in_use = [at for at in range(len(whole)) if any(whole[max(at - 4, 0) : at + 4])]
    addresses = range(0, len(whole) + 0x1000, 24)
    for attempt in range(60):
        damaged = bytearray(whole[: chance.randrange(len(whole))] if attempt < 6 else whole)
        for at in chance.sample(in_use, chance.choice([3, 30, 200])):
            damaged[at : at + 1] = [chance.choice([0, 1, 0x7F, 0xFF, chance.randrange(256)])]
        (workspace / "damaged").write_bytes(damaged)
        Image(workspace, workspace / "damaged").ask("name", addresses)
    shutil.copy(program, workspace / "damaged")
    assert "main" in Image(workspace, workspace / "damaged").names(addresses, "name")
