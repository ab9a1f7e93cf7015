"""Finding source files, reading them, and telling when they have changed."""

import os
import shutil

import pytest
from support import Binary, PerfData, recording_of, require
from support.files import put
from support.lines import ask, code_addresses

LINES = [b"// caf\xe9", b"int main(void) {", b"\treturn 0;", b"}"]
TEXT = b"\n".join(LINES) + b"\n"


class Tree:
    """A program whose source is in tree/src, compiled in tree and installed in bin."""

    def __init__(self, workspace, text=TEXT, compiler="gcc", flags=()):
        require(compiler)
        self.workspace = workspace
        self.root = workspace / "tree"
        self.file = put(self.root / "src/main.c", text)
        os.utime(self.file, (1000, 1000))
        (workspace / "bin").mkdir()
        self.binary = Binary(workspace / "bin/program")
        command = [compiler, "-g", "-w", *flags, "src/main.c", "-o", self.binary]
        workspace.run("env", "-C", self.root, f"PWD={self.root}", *command)

    def sources(self, *options, env=None):
        """By line number."""
        main = self.binary.symbol("main")
        addresses = range(main.address, main.address + main.size)
        places = ask(self.workspace, self.binary, addresses, "-s", *options, env=env).places
        return {place.positions[0].line: place.sources[0] for place in places}

    def source(self, *options):
        return self.sources(*options)[3]

    def move(self, name):
        (self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
        return shutil.move(self.root, self.workspace / name)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "text",
    [TEXT, TEXT[:-1], b"\xef\xbb\xbf" + TEXT, TEXT.replace(b"\n", b"\r\n"), b"\r".join(LINES)],
    ids=["clean", "no last newline", "BOM", "CRLF", "CR"],
)
def test_lines_are_those_of_the_clean_file(workspace, text, compiler):
    tree = Tree(workspace, text, compiler)
    for number, source in tree.sources().items():
        assert source == (str(tree.file), 4, False, "", "", LINES[number - 1])


@pytest.mark.parametrize("end", [b"\n", b"\r\r\n"])
def test_a_stray_cr_is_no_line_to_the_assembler(workspace, end):
    lines = [b"# a\rb", b".globl main", b".type main, %function", b"main: nop", b"ret"]
    path = put(workspace / "main.s", end.join([*lines, b".size main, . - main", b""]))
    program = workspace.compile(path, flags=["-g", "-Wl,-z,noexecstack"])
    [place] = ask(workspace, program, [program.address("main")], "-s").places
    assert (place.positions[0].line, place.sources[0].text) == (4, b"main: nop")


def test_a_checksum_of_the_clean_file_fits_it_however_it_is_saved(workspace):
    tree = Tree(workspace, compiler="clang")
    for text in (TEXT[:-1], b"\xef\xbb\xbf" + TEXT, TEXT.replace(b"\n", b"\r\n")):
        put(tree.file, text)
        assert tree.source() == (str(tree.file), 4, False, "", "", LINES[2])


def test_byte_order_mark_is_no_part_of_the_first_line(workspace):
    line = b"int main(void) { return 0; }"
    assert Tree(workspace, b"\xef\xbb\xbf" + line).sources()[1].text == line


def test_missing(workspace):
    tree = Tree(workspace)
    tree.move("elsewhere")
    source = tree.source()
    assert (source.path, source.problem, source.text) == ("", "missing-source", b"")
    assert str(tree.file) in source.message and "--source-map" in source.message


@pytest.mark.parametrize(
    "old, is_found", [("tree", True), ("tree/", True), ("./tree", True), ("tre", False)]
)
def test_source_map_takes_whole_components(workspace, old, is_found):
    tree = Tree(workspace)
    tree.move("new" if is_found else "newe")
    source = tree.source("-m", "/none=/other", "-m", f"{workspace.path}/{old}=new")
    assert source.path == ("new/src/main.c" if is_found else "")


def test_relative_compilation_directory(workspace):
    tree = Tree(workspace, flags=[f"-fdebug-prefix-map={workspace / 'tree'}=."])
    assert tree.source().path == ""
    assert tree.source("-m", ".=tree").path == "tree/src/main.c"


def test_symfs(workspace):
    tree = Tree(workspace)
    tree.move(f"root{tree.root}")
    shutil.copytree(workspace / "bin", workspace / f"root{workspace / 'bin'}")
    assert tree.source("-r", "root").path == f"root{tree.file}"


@pytest.mark.parametrize("place", ["src/main.c", "main.c", "bin/src/main.c", "bin/main.c"])
def test_in_the_current_directory_or_beside_the_binary(workspace, place):
    tree = Tree(workspace)
    (workspace / place).parent.mkdir(exist_ok=True)
    shutil.move(tree.file, workspace / place)
    source = tree.source()
    assert workspace / source.path == workspace / place
    assert source.problem == ("" if "src/" in place else "guessed-source")


def test_unrelated_file_of_the_same_name_is_not_taken(workspace):
    tree = Tree(workspace, compiler="clang")
    tree.move("elsewhere")
    put(workspace / "main.c", TEXT + TEXT)
    assert tree.source().problem == "missing-source"


def test_checksum_decides(workspace):
    tree = Tree(workspace, compiler="clang")
    os.utime(tree.file, (4e9, 4e9))
    assert tree.source().problem == ""
    put(tree.file, TEXT.replace(b"0", b"1"))
    os.utime(tree.file, (1000, 1000))
    source = tree.source()
    assert (source.problem, source.text) == ("stale-source", b"\treturn 1;")
    put(workspace / "src/main.c", TEXT)
    assert tree.source()[:4] == ("src/main.c", 4, False, "")


def test_stale_by_time_or_length(workspace):
    tree = Tree(workspace)
    os.utime(tree.file, (4e9, 4e9))
    assert tree.source().problem == "stale-source" and "modified" in tree.source().message
    put(tree.file, b"\n".join(LINES[:3]))
    os.utime(tree.file, (1000, 1000))
    assert tree.source().problem == "stale-source" and "fewer lines" in tree.source().message


SPIN = b"""volatile int sink;
void spin(void) {
    for (;;) {
        sink++;
        if (sink > 9)
            break;
    }
}
"""
LATER = b"""__attribute__((section(".text.hot"))) void later(void) { while (sink) sink--; }
int main(void) {}
"""


def record_spin_and_later(workspace):
    """`later` lies first and is the hotter. Its line is then cut from the source."""
    tree = Tree(workspace, SPIN + LATER, flags=["-O1"])
    data = PerfData()
    base = data.load(tree.binary)
    for name, repeat in (("spin", 1), ("later", 5)):
        for address, _ in tree.binary.instructions(name):
            data.sample(base + address, repeat=repeat)
    data.write(workspace / "perf.data")
    os.utime(put(tree.file, SPIN), (1000, 1000))


@pytest.mark.parametrize("arguments", [["spin"], ["-j1"], ["-j2"]])
def test_a_loops_line_does_not_depend_on_what_else_is_studied(workspace, arguments):
    record_spin_and_later(workspace)
    loops = workspace.json("loops", *arguments)["loops"]
    assert [loop["line"] for loop in loops if loop["symbol"] == "spin"] == [3]


def test_a_loops_look_at_a_short_file_does_not_hide_the_whole_one(workspace):
    body = SPIN.replace(b"    }\n}\n", b"    }\n    sink = 77;\n}\nint main(void) {}\n")
    tree = Tree(workspace, body, flags=["-O1"])
    recording_of(tree.binary, {"spin": 1}).write(workspace / "perf.data")
    os.utime(put(tree.file, SPIN), (1000, 1000))
    os.utime(put(workspace / "src/main.c", body), (1000, 1000))
    result = workspace.hotloop("annotate", "--all", "spin")
    assert "sink = 77" in result.stdout and not result.stderr


def test_debuginfod_replaces_what_is_stale_or_missing(workspace, debuginfod):
    tree = Tree(workspace)
    put(workspace / f"served/buildid/{tree.binary.build_id.hex()}/source{tree.file}", TEXT)
    for spoil in (lambda: put(tree.file, TEXT.upper()), tree.file.unlink):
        spoil()
        assert tree.source().problem
        for number, source in tree.sources(env=debuginfod).items():
            assert (source.problem, source.text) == ("", LINES[number - 1])


def test_only_regular_files_of_a_sane_size(workspace):
    tree = Tree(workspace)
    os.truncate(tree.file, 257 << 20)
    assert tree.source().path == "" and "too large" in tree.source().message
    tree.file.unlink()
    os.mkfifo(tree.file)
    assert tree.source().path == "" and "not a regular file" in tree.source().message


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_system_headers(workspace, compiler):
    binary = workspace.compile("inlining.cpp", compiler=compiler)
    places = ask(workspace, binary, code_addresses(workspace, binary)[::3], "-s").places
    kinds = {
        (place.positions[0].file.endswith("inlining.cpp"), source.is_system)
        for place in places
        for source in place.sources
    }
    assert kinds == {(True, False), (False, True)}
