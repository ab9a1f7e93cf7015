"""Profiles of real programs: we agree with llvm-profdata, and clang uses what we write."""

import re
from dataclasses import dataclass

import pytest

from support import PROGRAMS, Workspace, note, note_codes, require
from support.llvm_profile import contents, name_hash, summary

SQUARE, STRIP = "shapes::Square::area(int) const", "shapes::Strip::area(int) const"
GENERATE = ["-fprofile-generate"]
FRONT_END = ["-fprofile-instr-generate", "-mllvm", "-enable-value-profiling"]


@dataclass
class Llvm:
    version: int

    def __getattr__(self, name):
        program = {"profdata": "llvm-profdata", "cxx": "clang++"}.get(name, name)
        require(f"{program}-{self.version}")
        return f"{program}-{self.version}"


@pytest.fixture(scope="module", params=[14, 19])
def llvm(request):
    return Llvm(request.param)


def run_instrumented(workspace, program, *arguments, into="raw/%p-%m.profraw"):
    workspace.run(program, *arguments, env={"LLVM_PROFILE_FILE": into})


def profile_dispatch(workspace, llvm, flags, rounds=(1000,)):
    workspace.compile("dispatch.cpp", compiler=llvm.cxx, flags=flags)
    for count in rounds:
        run_instrumented(workspace, "./dispatch", count)


@pytest.fixture(scope="module")
def profiled(tmp_path_factory, llvm):
    workspace = Workspace(tmp_path_factory.mktemp("dispatch"))
    profile_dispatch(workspace, llvm, GENERATE, rounds=(400, 600))
    return workspace


def sites_of(answer, name):
    [function] = [each for each in answer["functions"] if name in each["name"]]
    return function["indirect_calls"]


def targets(site):
    return {target["name"]: target["count"] for target in site["targets"]}


def line_of(source, comment):
    lines = (PROGRAMS / source).read_text().splitlines()
    return 1 + [line.endswith(f"// {comment}") for line in lines].index(True)


DISPATCH_LINES = [line_of("dispatch.cpp", "virtual call"), line_of("dispatch.cpp", "pointer call")]


def assert_merges_alike(workspace, profdata, *arguments):
    workspace.hotloop("pgo", "merge", "-o", "ours.profdata", *arguments)
    workspace.run(profdata, "merge", "-o", "theirs.profdata", *arguments)
    for read in (contents, summary):
        ours, theirs = (read(workspace, profdata, f"{who}.profdata") for who in ("ours", "theirs"))
        assert ours == theirs
    assert workspace.json("pgo", "show", "ours.profdata") == workspace.json(
        "pgo", "show", "theirs.profdata"
    )


def test_targets_have_their_known_counts(profiled):
    virtual, pointer = sites_of(profiled.json("pgo", "show", "raw"), "measure")
    assert (targets(virtual), virtual["dominated"]) == ({SQUARE: 900, STRIP: 100}, True)
    local = {re.sub(r".*dispatch\.cpp[:;]", "", name): n for name, n in targets(pointer).items()}
    assert (local, pointer["dominated"]) == ({"twice(int)": 250, "negate(int)": 250}, False)
    assert (virtual["file"], virtual["line"]) == (None, None)


def test_text_ranks_sites_and_marks_the_dominant_target(profiled):
    text = profiled.hotloop("pgo", "show", "raw", "--binary", "dispatch").stdout
    rows = [line.split() for line in text.split("Indirect calls")[1].splitlines()[2:]]
    assert rows[0] == [
        "66.67%",
        "1,000",
        "measure(int)",
        "0",
        "dispatch.cpp",
        f"{DISPATCH_LINES[0]}",
    ]
    assert rows[1] == ["900", "90.00%", *SQUARE.split(), "dominant"]
    assert text.count("dominant") == 1


def test_counters_are_llvm_profdatas(profiled, llvm):
    raw = next((profiled / "raw").iterdir())
    listing = profiled.run(llvm.profdata, "show", "-all-functions", "-counts", raw).stdout
    pattern = r"  (\S+):\n +Hash: (\w+)\n(?:.*\n)*? +Block counts: (.*)"
    assert {
        (each["raw_name"], int(each["hash"], 16), str(each["counters"]))
        for each in profiled.json("pgo", "show", raw)["functions"]
    } == {(name, int(hash, 16), counts) for name, hash, counts in re.findall(pattern, listing)}


def test_weighted_merge_is_llvm_profdatas(profiled, llvm):
    first, second = sorted((profiled / "raw").iterdir())
    assert_merges_alike(profiled, llvm.profdata, first, f"--weighted-input=7,{second}")
    ours, theirs = ((profiled / f"{who}.profdata").read_bytes() for who in ("ours", "theirs"))
    assert ours[:16] == theirs[:16], "the same version and flags"


def test_adding_to_an_indexed_profile(profiled, llvm):
    profiled.run(llvm.profdata, "merge", "-o", "earlier.profdata", "raw")
    assert_merges_alike(profiled, llvm.profdata, "earlier.profdata", "raw")


KINDS = {
    "front-end": (14, FRONT_END),
    "32-bit": (14, [*GENERATE, "-m32", "-fno-rtti"]),
    "entry-first": (14, [*GENERATE, "-mllvm", "-pgo-instrument-entry"]),
    "plain-names": (14, [*GENERATE, "-mllvm", "-enable-name-compression=false"]),
    "context-sensitive": (14, ["-fcs-profile-generate"]),
    "byte-coverage": (19, [*GENERATE, "-mllvm", "-pgo-block-coverage"]),
    "vtables": (19, [*GENERATE, "-mllvm", "-enable-vtable-value-profiling"]),
    "mc/dc": (19, ["-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc"]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_instrumentation(workspace, llvm, kind):
    since, flags = KINDS[kind]
    if llvm.version < since:
        pytest.skip(f"clang {llvm.version} has no {kind}")
    # The C driver links no C++ library, of which the 32-bit one is rarely installed.
    workspace.compile(
        "dispatch.cpp", compiler=llvm.clang if "-m32" in flags else llvm.cxx, flags=flags
    )
    for rounds in (70, 100):
        run_instrumented(workspace, "./dispatch", rounds)
    assert_merges_alike(workspace, llvm.profdata, "raw")


def test_sparse_merge_is_llvm_profdatas(workspace, llvm):
    profile_dispatch(workspace, llvm, GENERATE, rounds=[1])
    assert_merges_alike(workspace, llvm.profdata, "--sparse", "raw")
    assert "twice" not in workspace.hotloop("pgo", "show", "ours.profdata").stdout


def test_clang_promotes_the_call(profiled, llvm):
    profiled.hotloop("pgo", "merge", "-o", "ours.profdata", "raw")
    promoted = "Promote indirect call to _ZNK6shapes6Square4areaEi with count 900 out of 1000"
    flags = ["-O2", "-Rpass=pgo-icall-prom", "-Werror", "-fprofile-use=ours.profdata", "-c"]
    assert promoted in profiled.run(llvm.cxx, *flags, PROGRAMS / "dispatch.cpp").stderr


@pytest.mark.parametrize(
    "flags",
    [GENERATE, [*GENERATE, "-O0"], [*GENERATE, "-Os", "-fno-pic", "-no-pie"], FRONT_END],
    ids=" ".join,
)
def test_sites_get_their_lines(workspace, llvm, flags):
    profile_dispatch(workspace, llvm, flags)
    answer = workspace.json("pgo", "show", "raw", "--binary", "dispatch")
    places = [(site["file"], site["line"]) for site in sites_of(answer, "measure")]
    assert places == [(str(PROGRAMS / "dispatch.cpp"), line) for line in DISPATCH_LINES]
    assert answer["notes"] == []


@pytest.mark.parametrize("machine", ["aarch64", "riscv64"])
def test_lines_in_other_architectures(workspace, machine):
    """The function's hash is the same everywhere, so this machine's profile serves."""
    llvm = Llvm(19)
    source = workspace / "calls.c"
    source.write_text(
        "static void nothing(void) {}\n"
        "void (*volatile hook)(void) = nothing;\n"
        "int main(int count) { for (int i = 0; i < 9 * count; i++) {\n hook();\n hook();\n} }\n"
    )
    flags = [*FRONT_END, "-w"]
    run_instrumented(workspace, workspace.compile(source, compiler=llvm.clang, flags=flags).path)
    require("ld.lld")
    target = [f"--target={machine}-linux-gnu", "-O2", "-gdwarf-4", "-fPIC", "-mno-relax"]
    workspace.run(llvm.clang, *target, *flags, "-c", source)
    workspace.run("ld.lld", "-shared", "calls.o", "-o", "foreign")
    sites = sites_of(workspace.json("pgo", "show", "raw", "--binary", "foreign"), "main")
    assert [site["line"] for site in sites] == [4, 5]


@pytest.mark.parametrize(
    "flags, code",
    [
        ([], "unplaced-sites"),
        ([*GENERATE, "-Wl,--build-id=0x0123456789abcdef"], "build-id-mismatch"),
    ],
    ids=["not instrumented", "another build"],
)
def test_the_wrong_binary_places_nothing(profiled, llvm, flags, code):
    profiled.compile("dispatch.cpp", compiler=llvm.cxx, flags=flags, output="other")
    answer = profiled.json("pgo", "show", "raw", "--binary", "other")
    assert [site["line"] for site in sites_of(answer, "measure")] == [None, None]
    assert any(each["code"] == code and "other" in each["message"] for each in answer["notes"])


def test_a_binary_without_lines_says_so(workspace, llvm):
    profile_dispatch(workspace, llvm, [*GENERATE, "-g0"])
    answer = workspace.json("pgo", "show", "raw", "--binary", "dispatch")
    assert [site["line"] for site in sites_of(answer, "measure")] == [None, None]
    assert "no-debug-info" in note_codes(answer)


@pytest.mark.parametrize("pattern", ["raw/%p-%m.profraw", "raw/%p.profraw"])
def test_a_target_in_a_shared_object(workspace, llvm, pattern):
    library = ["-DLIBRARY", "-shared", "-fPIC", *GENERATE]
    workspace.compile("plugin.c", compiler=llvm.clang, flags=library, output="libplugin.so")
    program = ["./libplugin.so", "-fPIE", "-pie", *GENERATE]
    workspace.compile("plugin.c", compiler=llvm.clang, flags=program)
    for _ in range(2):
        run_instrumented(workspace, "./plugin", into=pattern)

    answer = workspace.json("pgo", "show", "raw")
    assert targets(sites_of(answer, "main")[0]) == {"plugin_step": 1980, None: 20}
    assert "20 indirect calls" in note(answer, "unknown-target")["message"]
    workspace.hotloop("pgo", "merge", "-o", "ours.profdata", "raw")
    use = ["-O2", "-fprofile-use=ours.profdata", "-S", "-emit-llvm", "-o", "-"]
    code = workspace.run(llvm.clang, *use, PROGRAMS / "plugin.c").stdout
    [(target, count)] = re.findall(r'"VP", i32 0, i64 2000, i64 (\S+), i64 (\d+)', code)
    assert (int(target) % 2**64, int(count)) == (name_hash("plugin_step"), 1980)


def test_rustc(workspace):
    """Debian's rustc has no profile runtime, so it borrows that of the clang on the same LLVM."""
    rustc = "/usr/bin/rustc"
    require(rustc)
    llvm = Llvm(int(re.search(r"LLVM version: (\d+)", workspace.run(rustc, "-vV").stdout)[1]))
    build = [rustc, "-O", "-g", "-Ccodegen-units=1", "-Cprefer-dynamic", PROGRAMS / "dispatch.rs"]
    builtins = workspace.run(llvm.clang, "--rtlib=compiler-rt", "-print-libgcc-file-name").stdout
    archive = builtins.strip().replace("rt.builtins", "rt.profile")
    runtime = ["-Zno-profiler-runtime", f"-Clink-args=-u__llvm_profile_runtime {archive} -lc"]
    workspace.run(*build, "-Cprofile-generate", *runtime, env={"RUSTC_BOOTSTRAP": "1"})
    run_instrumented(workspace, "./dispatch", 1000)
    [site] = sites_of(workspace.json("pgo", "show", "raw", "--binary", "dispatch"), "measure")
    shapes = {re.search(r"<dispatch::(\w+) as", name)[1]: n for name, n in targets(site).items()}
    assert shapes == {"Square": 900, "Strip": 100}
    assert site["line"] == line_of("dispatch.rs", "virtual call")

    assert_merges_alike(workspace, llvm.profdata, "raw")
    use = [f"-Cprofile-use={workspace / 'ours.profdata'}", "-Cremark=pgo-icall-prom"]
    assert "with count 900 out of 1000" in workspace.run(*build, *use).stderr
