"""Lines and inlined calls, against llvm-symbolizer."""

import collections
import os
import random
import re
import shutil

import pytest
from support import PROGRAMS, Binary, require
from support.images import Image
from support.lines import NOWHERE, ask, code_addresses, comparable, frames_of, llvm_frames

C_SOURCES = ("inlining.c", "inlining_other.c")
COMPILERS = ("gcc", "clang")
BARE = ("-nostdlib", "-static", "-Wl,-e,main")


def build(workspace, *flags, compiler="gcc", sources=C_SOURCES, output="program"):
    return workspace.compile(*sources, flags=flags, compiler=compiler, output=output)


def build_apart(workspace, *commands, link=()):
    """Compiles each C source by its own command, as a makefile would."""
    for source, command in zip(C_SOURCES, commands):
        require(command[0])
        workspace.run(command[0], "-O2", "-g", *command[1:], "-c", PROGRAMS / source)
    workspace.run("gcc", "inlining.o", "inlining_other.o", *link, "-o", "program")
    return Binary(workspace / "program")


def assert_matches(workspace, binary, expected=None, addresses=None, options=()):
    """`expected` is for binaries that llvm-symbolizer 14 cannot read: what it said of a twin."""
    addresses = addresses or code_addresses(workspace, binary)
    expected = expected or llvm_frames(workspace, binary, addresses)
    answer = ask(workspace, binary, addresses, *options)
    assert answer.problem == "", answer.message
    for address, place, frames in zip(addresses, answer.places, expected, strict=True):
        assert comparable(frames_of(place), frames) == comparable(frames, frames), hex(address)
    assert max(len(place.scopes) for place in answer.places) >= 3
    alone = ask(workspace, binary, addresses, "-l", "-j1", *options).places
    assert [place.positions for place in alone] == [place.positions[:1] for place in answer.places]


def llvm_on_all(workspace, binary):
    return llvm_frames(workspace, binary, code_addresses(workspace, binary))


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "flags",
    [
        "-O0",
        "-gdwarf-2",
        "-gdwarf-3",
        "-gdwarf-4",
        "-gdwarf-5",
        "-gdwarf-5 -ffunction-sections",
        "-gdwarf-4 -ffunction-sections -no-pie",
        "-gdwarf-5 -gdwarf64",
        "-g1",
        "-flto",
        "-m32",
        "-gz",
        "-gz -gdwarf-4",
        "-fuse-ld=gold",
        "-fuse-ld=lld",
        "-fuse-ld=mold",
    ],
)
def test_c(workspace, compiler, flags):
    linker = ["-fuse-ld=lld"] if (compiler, flags) == ("clang", "-flto") else []
    assert_matches(workspace, build(workspace, *flags.split(), *linker, compiler=compiler))


@pytest.mark.parametrize(
    "command",
    ["g++", "g++ -flto", "g++ -fdebug-types-section", "clang++ -fdebug-info-for-profiling"],
)
def test_cpp(workspace, command):
    compiler, *flags = command.split()
    assert_matches(workspace, build(workspace, *flags, compiler=compiler, sources=["inlining.cpp"]))


def test_rust(workspace):
    rustc = "/usr/bin/rustc"  # one from rustup needs the real home directory
    require(rustc)
    workspace.run(rustc, "-O", "-g", "-Cprefer-dynamic", PROGRAMS / "inlining.rs")
    assert_matches(workspace, workspace / "inlining")


def test_versions_and_compilers_mixed(workspace):
    """Only gcc's unit is in .debug_aranges."""
    binary = build_apart(workspace, ["gcc", "-gdwarf-4"], ["clang", "-gdwarf-5"])
    assert_matches(workspace, binary)
    workspace.run("objcopy", "--compress-debug-sections", binary)
    assert_matches(workspace, binary)


@pytest.mark.parametrize("target", ["aarch64", "aarch64_be", "armv7", "powerpc", "powerpc64"])
def test_other_architectures(workspace, target):
    flags = [f"--target={target}-linux-gnu", "-fuse-ld=lld", *BARE]
    binary = build(workspace, *flags, compiler="clang")
    assert_matches(workspace, binary)
    assert_matches(workspace, build(workspace, *flags, "-gz", compiler="clang"))


def test_addresses_of_a_kernel(workspace):
    flags = ["-mcmodel=kernel", "-fno-pie", "-Wl,-Ttext=0xffffffff81000000", *BARE]
    assert_matches(workspace, build(workspace, *flags))


@pytest.mark.parametrize("compiler", COMPILERS)
def test_relocatable_as_a_kernel_module_is(workspace, compiler):
    """Its sections are placed otherwise, but it has the same places as the linked program."""
    module = build(workspace, "-r", "-nostdlib", compiler=compiler, output="module.ko")
    workspace.run("gcc", module, "-o", "linked")

    def lines_in_functions(binary, addresses):
        chains = map(frames_of, ask(workspace, binary, addresses).places)
        return collections.Counter(tuple(chain) for chain in chains if chain[0].name)

    linked = lines_in_functions("linked", code_addresses(workspace, "linked"))
    assert linked and linked == lines_in_functions(module, range(0x8000))


@pytest.mark.parametrize("method", ["zlib-gnu", "zstd"])
def test_compressed(workspace, method):
    binary = build(workspace)
    expected = llvm_on_all(workspace, binary)
    workspace.run("objcopy", f"--compress-debug-sections={method}", binary)
    assert re.search("ZSTD|zdebug_info", workspace.run("readelf", "-t", binary).stdout)
    assert_matches(workspace, binary, expected)


def test_separate_debug_file(workspace):
    binary = build(workspace)
    expected = llvm_on_all(workspace, binary)
    workspace.run("objcopy", "--only-keep-debug", binary, "program.debug")
    workspace.run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", binary)
    assert_matches(workspace, binary, expected)


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_split(workspace, compiler, version):
    """The same code with whole DWARF is the reference."""
    command = [compiler, f"-gdwarf-{version}", "-ffunction-sections"]
    expected = llvm_on_all(workspace, build_apart(workspace, command, command))
    binary = build_apart(workspace, *[[*command, "-gsplit-dwarf"]] * 2)
    assert_matches(workspace, binary, expected)

    # binutils' dwp knows only DWARF 4, and LLVM 14's hangs on gcc's DWARF 5.
    if (compiler, version) != ("gcc", 5):
        packer = "dwp" if compiler == "gcc" else "llvm-dwp"
        require(packer)
        workspace.run(packer, "inlining.dwo", "inlining_other.dwo", "-o", "program.dwp")
        for name in ("inlining.dwo", "inlining_other.dwo"):
            os.remove(workspace / name)
        assert_matches(workspace, binary, expected)


@pytest.mark.parametrize(
    "command",
    [
        "clang++ -gsplit-dwarf=single",
        "clang++ -gsplit-dwarf -fdebug-types-section",
        "g++ -gsplit-dwarf -fdebug-types-section",
        "g++ -gsplit-dwarf -gz",
    ],
)
def test_split_otherwise(workspace, command):
    compiler, *flags = command.split()
    expected = llvm_on_all(workspace, build(workspace, compiler=compiler, sources=["inlining.cpp"]))
    workspace.run(compiler, "-O2", "-g", *flags, "-c", PROGRAMS / "inlining.cpp")
    workspace.run(compiler, "inlining.o", "-o", "program")
    assert_matches(workspace, workspace / "program", expected)


def test_split_file_moved_replaced_and_lost(workspace):
    binary = build_apart(workspace, *[["gcc", "-gsplit-dwarf"]] * 2)
    addresses = code_addresses(workspace, binary)
    whole = ask(workspace, binary, addresses)
    moved = workspace / "moved"
    moved.mkdir()
    for name in ("program", "inlining.dwo", "inlining_other.dwo"):
        shutil.move(workspace / name, moved)
    assert ask(workspace, moved / "program", addresses) == whole

    os.replace(moved / "inlining_other.dwo", moved / "inlining.dwo")
    answer = ask(workspace, moved / "program", addresses)
    assert answer.problem == "missing-debug-file" and "inlining.dwo" in answer.message
    assert [place.positions for place in answer.places] == [
        place.positions[:1] for place in whole.places
    ]


@pytest.mark.parametrize("options", [[], ["--dwarf-5"]])
@pytest.mark.parametrize("version", [4, 5])
def test_dwz(workspace, version, options):
    require("dwz")
    binary = build(workspace, f"-gdwarf-{version}", compiler="g++", sources=["inlining.cpp"])
    expected = llvm_on_all(workspace, binary)
    shutil.copy(binary, workspace / "twin")
    workspace.run("dwz", *options, "-m", "common.debug", binary, "twin")
    assert_matches(workspace, binary, expected)

    os.replace(workspace / "twin", workspace / "common.debug")
    answer = ask(workspace, binary, code_addresses(workspace, binary))
    assert answer.problem == "missing-debug-file" and "common.debug" in answer.message


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", "-fuse-ld=gold -gdwarf-4", "-fuse-ld=lld -gz"])
def test_discarded_function_lends_no_lines(workspace, compiler, flags):
    """llvm-symbolizer gets this wrong, so the reference is the source."""
    flags = [*flags.split(), "-ffunction-sections", "-Wl,--gc-sections"]
    binary = build(workspace, *flags, compiler=compiler)
    files = {"main": "inlining.c", "other": "inlining_other.c", "_start": ""}
    for name, file in files.items():
        symbol = binary.symbol(name)
        addresses = range(symbol.address, symbol.address + symbol.size)
        for place in ask(workspace, binary, addresses).places:
            assert (
                os.path.basename(place.positions[-1].file) == file or not place.positions[-1].line
            )
            assert [scope.name for scope in place.scopes[-1:]] == ([name] if file else [])
            assert place.positions[-1].line not in range(8, 12) or name != "other"


@pytest.mark.parametrize("path", ["/usr/bin/python3", "/lib/x86_64-linux-gnu/libc.so.6"])
def test_installed(workspace, path):
    if not os.path.exists(path) or ask(workspace, path, []).problem:
        pytest.skip(f"{path} has no debug package here")
    addresses = sorted(random.Random(1).sample(code_addresses(workspace, path), 2000))
    # With lines alone, the padding between functions may have one.
    functions = Image(workspace, path).find(addresses)
    addresses = [address for address, function in zip(addresses, functions) if function]
    assert_matches(workspace, path, addresses=addresses)


def test_each_inlined_copy_has_one_identity(workspace):
    binary = build(workspace)
    addresses = code_addresses(workspace, binary)
    places = ask(workspace, binary, addresses).places
    assert places == ask(workspace, binary, addresses[::-1], "-j7").places[::-1]
    chains = {}
    for place in places:
        for i, scope in enumerate(place.scopes):
            chain = (place.scopes[i:], place.positions[i + 1 :])
            assert chains.setdefault(scope.id, chain) == chain
            assert scope.depth == len(place.scopes) - 1 - i
    assert sum(scopes[0].name == "mix_all" for scopes, _ in chains.values()) == 3


def test_no_debug_information(workspace):
    binary = build(workspace, "-g0")
    answer = ask(workspace, binary, [binary.address("main")])
    assert answer.problem == "no-debug-info" and "-g" in answer.message
    assert answer.places[0].positions == [NOWHERE]


@pytest.mark.parametrize("command", ["gcc -gdwarf-4", "clang -gdwarf-5", "gcc -gz"])
def test_damage_is_survived_and_told(workspace, command):
    compiler, flag = command.split()
    binary = build(workspace, flag, "-ffunction-sections", compiler=compiler)
    listing = workspace.run("readelf", "-SW", binary).stdout
    sections = re.findall(r"\.debug_\w+ +PROGBITS +\w+ (\w+) (\w+)", listing)
    questions = "".join(f"{at:x}\n" for at in code_addresses(workspace, binary)[::5]).encode()
    whole, chance, problems = binary.path.read_bytes(), random.Random(2), set()
    for _ in range(int(os.environ.get("HOTLOOP_DAMAGE_ROUNDS", 80))):
        damaged = bytearray(whole)
        offset, size = (int(number, 16) for number in chance.choice(sections))
        for _ in range(chance.choice([1, 3, 20])):
            at = chance.randrange(chance.choice([size, min(size, 64)]))
            damaged[offset + at] = chance.choice([0, 0x80, 0xFF, chance.randrange(256)])
        binary.path.write_bytes(damaged)
        output = workspace.tool("dump_lines", "-q", binary, input=questions, text=False).stdout
        problems.add(output.split(b"\t")[1])
    assert b"damaged-debug-info" in problems
