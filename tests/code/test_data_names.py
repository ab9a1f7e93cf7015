"""The names of the data that instructions touch, against what the source says on each line."""

import collections
import platform
import random
import re
import shutil

import pytest
from support import recording_of
from support.paths import PROGRAMS
from support.workspace import require

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")

Access = collections.namedtuple("Access", "address file line name size holder_size holder result")


def accesses(workspace, binary, pattern="."):
    """What is known of each instruction, in the functions whose raw names match."""
    symbols = (line.split(maxsplit=2) for line in workspace.run("nm", binary).stdout.splitlines())
    starts = {row[0] for row in symbols if row[1] in "tT" and re.search(pattern, row[2])}
    text = workspace.tool("dump_accesses", binary, input="\n".join(sorted(starts)).encode()).stdout
    return [Access(*line.split("\t")) for line in text.splitlines()]


def promises(source):
    """For each line with a comment on it, the names that it demands and those that it allows."""
    lines = enumerate((PROGRAMS / source).read_text().splitlines(), 1)
    found = ((number, re.search(r"(?://|!) names:(.*?)(?:also:(.*))?$", s)) for number, s in lines)
    return {n: (set(m[1].split()), set((m[2] or "").split())) for n, m in found if m}


def check(workspace, source, binary, pattern="."):
    """Code that was inlined from a library counts for the line that called it."""
    found = [access for access in accesses(workspace, binary, pattern) if access.name]
    addresses = "\n".join(f"0x{access.address}" for access in found).encode()
    frames = workspace.run("llvm-symbolizer", "-e", binary, input=addresses).stdout.split("\n\n")
    names = collections.defaultdict(set)
    for access, chain in zip(found, frames):
        if lines := re.findall(rf"{source}:(\d+)", chain):
            names[int(lines[-1])].add(access.name)
    everywhere = set().union(*names.values())
    missing, wrong = {}, {}
    for line, (demanded, allowed) in promises(source).items():
        # Optimisers move a load to the line of its loop.
        if lacking := demanded - (everywhere if names[line] else set()):
            missing[line] = lacking
        if others := names[line] - demanded - allowed - {"?"}:
            wrong[line] = others
    assert (wrong, missing) == ({}, {})


LEVELS = ["-O1", "-O2", "-O3"]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_c(workspace, compiler, level):
    binary = workspace.compile("named_data.c", compiler=compiler, flags=[level])
    check(workspace, "named_data.c", binary.path)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_containers_go_by_the_users_name(workspace, compiler, level):
    flags = [level, *["-fstandalone-debug"] * (compiler == "clang++")]
    binary = workspace.compile("named_data.cpp", compiler=compiler, flags=flags)
    check(workspace, "named_data.cpp", binary.path)


@pytest.mark.parametrize("level", LEVELS)
def test_fortran(workspace, level):
    binary = workspace.compile("named_data.f90", compiler="gfortran", flags=[level])
    check(workspace, "named_data.f90", binary.path)


@pytest.mark.parametrize("level", ["2", "3"])
def test_rust(workspace, level):
    require("/usr/bin/rustc")
    source = PROGRAMS / "named_data.rs"
    workspace.run("/usr/bin/rustc", "-g", f"-Copt-level={level}", source, "-o", "program")
    check(workspace, "named_data.rs", "program", "^(total|weigh|scale)$")


def test_go(workspace):
    require("go")
    workspace.run("go", "build", "-o", "program", PROGRAMS / "named_data.go")
    check(workspace, "named_data.go", "program", r"^main\.")


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-fno-pie -no-pie"),
        ("gcc", "-fPIC -shared"),
        ("gcc", "-fno-omit-frame-pointer -mavx2 -O3"),
        ("gcc", "-flto -shared -fPIC"),
        ("clang", "-fno-pie -no-pie"),
    ],
)
def test_other_kinds_of_code(workspace, compiler, flags):
    binary = workspace.compile("named_data.c", compiler=compiler, flags=flags.split())
    check(workspace, "named_data.c", binary.path)


def test_a_frame_base_with_a_constant_added(workspace):
    """Newer versions of LLVM write it, and end the places of spilt variables at the first push."""
    binary = workspace.compile("named_data.c", compiler="clang-19")
    names = {access.name for access in accesses(workspace, binary.path, "^crowded$")}
    assert {"seen[]", *(f"{pointer}->key" for pointer in "abcdef")} <= names


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_pointer_into_the_frame_names_no_other_variable(workspace, compiler):
    binary = workspace.compile("named_data.c", compiler=compiler)
    source = (PROGRAMS / "named_data.c").read_text().splitlines()
    found = {
        (match[1], access.name.removesuffix("[]").removesuffix("s"))
        for access in accesses(workspace, binary.path, "^two_on_stack$")
        if (match := re.match(r" *(odd|even)\[", source[int(access.line) - 1]))
        and access.name.startswith(("odd", "even"))
    }
    assert found == {("odd", "odd"), ("even", "even")}


def names_by_address(workspace, binary):
    return {access.address: access[3:] for access in accesses(workspace, binary)}


@pytest.mark.parametrize(
    "compiler, flags, then",
    [
        ("gcc", "-gdwarf-4", ""),
        ("gcc", "-gdwarf-4 -fdebug-types-section", ""),
        ("gcc", "-gz -fdebug-types-section", ""),
        ("gcc", "-gsplit-dwarf", ""),
        ("gcc", "-gsplit-dwarf -gdwarf-4", "dwp -e other"),
        ("gcc", "", "cp other twin && dwz -m shared other twin"),
        ("clang", "-gz", ""),
        ("clang", "-gsplit-dwarf", ""),
        ("clang", "-gsplit-dwarf", "llvm-dwp -e other -o other.dwp && rm *.dwo"),
    ],
)
def test_every_packing_of_dwarf_gives_the_same(workspace, compiler, flags, then):
    require(compiler)
    # The unit under test comes second, so that none of its parts begins its section.
    (workspace / "first.c").write_text(
        "int twice(int *p, int n) { while (n--) *p *= n; return n; }"
    )
    sources = ["first.c", PROGRAMS / "named_data.c"]
    for output, options in ("plain", []), ("other", flags.split()):
        workspace.run(compiler, "-O2", "-g", *options, "-c", *sources)
        workspace.run(compiler, *options, "first.o", "named_data.o", "-o", output)
    workspace.run("sh", "-c", then)
    plain = names_by_address(workspace, "plain")
    assert "node->next" in {facts[0] for facts in plain.values()}
    assert names_by_address(workspace, "other") == plain


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_damaged_dwarf_stops_nothing(workspace, compiler):
    binary = workspace.compile("named_data.c", compiler=compiler)
    content, whole = binary.path.read_bytes(), accesses(workspace, binary.path)
    headers = workspace.run("readelf", "-SW", binary.path).stdout
    sections = re.findall(r"\.debug_(?:info|abbrev|loclists) +\w+ +\w+ (\w+) (\w+)", headers)
    choose, changed = random.Random(1), 0
    for start, size in sections * 10:
        spoilt = bytearray(content)
        for _ in range(choose.choice([1, 4, 16])):
            spoilt[int(start, 16) + choose.randrange(int(size, 16))] = choose.randrange(256)
        binary.path.write_bytes(spoilt)
        found = accesses(workspace, binary.path)
        assert {a.address for a in found if a.name} == {a.address for a in whole if a.name}
        changed += found != whole
    assert changed


def test_sizes_and_registers(workspace):
    binary = workspace.compile("named_data.c")
    found = accesses(workspace, binary.path)
    facts = {access.name: access[4:7] for access in found}
    assert facts["node->next"] == ("8", "16", "node")
    assert facts.get("particles[].mass", facts.get("particles->mass")) == ("8", "40", "particle")
    assert facts["histogram[]"] == ("4", "4", "int")
    assert facts["*sum"] == ("8", "0", "")
    assert "total" in {access.result for access in accesses(workspace, binary.path, "^weigh$")}


def named_in(workspace, recording, **options):
    answer = workspace.json("annotate", "-i", recording, "walk", **options)
    return [row["data"] for row in answer["functions"][0]["instructions"] if row["data"]]


def test_listings_and_archives_show_names(workspace):
    binary = workspace.compile("named_data.c", output="build/program")
    shutil.copy(binary.path, workspace / "build/twin")
    workspace.run("dwz", "-m", workspace / "build/shared", "build/program", "build/twin")
    recording = workspace.record(binary.path, "400")
    assert named_in(workspace, recording) == ["node->key", "node->next"]
    assert re.search(r"mov.*# node->next", workspace.hotloop("annotate", "walk").stdout)
    workspace.hotloop("archive", "-o", "kept.tar.zst")
    shutil.rmtree(workspace / "build")
    shutil.rmtree(workspace.home / ".debug", ignore_errors=True)
    assert named_in(workspace, "kept.tar.zst") == ["node->key", "node->next"]


def test_a_cold_function_gets_names_when_it_is_asked_for(workspace):
    binary = workspace.compile("named_data.c")
    recording_of(binary, samples={"walk": 500, "second_key": 1}).write(workspace / "perf.data")
    assert "# q->head->next->key" in workspace.hotloop("annotate", "second_key").stdout


def test_a_very_large_function_follows_pointers_through_code_without_samples(workspace):
    cold = "".join(f"if (noise == {i}) noise = {i} * noise;\n" for i in range(1500))
    (workspace / "large.c").write_text(
        f"""struct table {{ long size, *cells; }};
        volatile int noise = -1;
        __attribute__((noipa)) long walk(struct table *table) {{
            long sum = 0;
            {cold}
            for (long i = 0; i < 300000000; i++) sum += table->cells[sum & 1];
            return sum;
        }}
        int main(void) {{ return walk(&(struct table){{2, (long[]){{0, 0}}}}); }}"""
    )
    binary = workspace.compile(workspace / "large.c", flags=["-O1"])
    assert len(binary.instructions("walk")) > 5000
    assert "table->cells[]" in named_in(workspace, workspace.record(binary.path))


@pytest.mark.parametrize("flags, is_loaded", [([], True), (["-g0"], False)])
def test_libdw_is_loaded_only_for_names(workspace, flags, is_loaded):
    workspace.record(workspace.compile("named_data.c", flags=flags).path, "400")
    env = {"LD_DEBUG": "files"}
    assert "libdw.so" not in workspace.hotloop("loops", env=env).stderr
    assert ("libdw.so" in workspace.hotloop("annotate", "walk", env=env).stderr) == is_loaded


def test_a_gather_does_not_get_the_name_of_another_field(workspace):
    (workspace / "gather.c").write_text(
        """struct account { char owner[392]; long balance; };
        long total(struct account *accounts, long count) {
            long sum = 0;
            for (long i = 0; i < count; i++) sum += accounts[i].balance;
            return sum;
        }"""
    )
    flags = ["-march=znver4", "-shared"]
    library = workspace.compile(workspace / "gather.c", compiler="clang-19", flags=flags)
    assert any("gather" in text for _, text in library.instructions("total"))
    names = {access.name for access in accesses(workspace, library, "total")}
    assert "accounts[].balance" in names and not any("owner" in name for name in names)
