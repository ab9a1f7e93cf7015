"""`why` on code that is slow for how it was built, and remedies that respect the flags."""

import json
import platform

import pytest
from support import REPOSITORY, require
from support.recorder import require_recorder

PLANTED = REPOSITORY / "bench/why/programs"
FLOAT_SUM, SMOOTH = PLANTED / "float_sum.c", PLANTED / "narrow_vectors.c"
GO_SUM = """package main
import "time"
var values [4096]int
//go:noinline
func sum() (total int) {
    for i := 0; i < len(values); i++ { total += values[i] * i }
    return
}
func main() {
    for start := time.Now(); time.Since(start) < time.Second / 3; { values[0] = sum() }
}"""
REPEAT = """
#include <time.h>
int main(void) {
    while (clock() < CLOCKS_PER_SEC / 6)
        for (int i = 0; i < 500; i++) work();
}"""


@pytest.fixture(autouse=True)
def recorder():
    require_recorder()
    if platform.machine() != "x86_64":
        pytest.skip("only x86-64 code is analysed in full")


def findings(workspace, path):
    """Those of the costliest spot."""
    workspace.hotloop("record", "--registers", path)
    return json.loads(workspace.hotloop("why", "--format=json").stdout)["spots"][0]["findings"]


def codes(workspace, path):
    return [finding["code"] for finding in findings(workspace, path)]


def compile_work(workspace, text, *flags, compiler="gcc"):
    (workspace / "work.c").write_text(text + REPEAT)
    return workspace.compile(workspace / "work.c", flags=flags, compiler=compiler).path


def require_avx2():
    with open("/proc/cpuinfo") as file:
        if "avx2" not in file.read().split():
            pytest.skip("the processor has no AVX2")


@pytest.mark.parametrize("compiler, more", [("gcc", "-g"), ("clang", "-g"), ("gcc", "-s")])
def test_unoptimised_code_has_no_finding_for_its_symptoms(workspace, compiler, more):
    program = workspace.compile(FLOAT_SUM, flags=["-O0", more], compiler=compiler)
    (only,) = findings(workspace, program.path)
    assert only["code"] == "build-flags" and "-O2" in only["remedy"]


@pytest.mark.parametrize("flags", ["-Og", "-O1 -s", "-O2 -gno-record-gcc-switches", "-O2 -flto"])
def test_optimised_code_is_not_called_unoptimised(workspace, flags):
    program = workspace.compile(FLOAT_SUM, flags=flags.split())
    assert "build-flags" not in codes(workspace, program.path)


def test_a_function_with_its_own_level_is_judged_by_its_code(workspace):
    text = """int values[4096], total;
    __attribute__((optimize("O1"))) void work(void) {
        for (int i = 0; i < 4096; i++) total = total * 31 + values[i];
    }"""
    assert "build-flags" not in codes(workspace, compile_work(workspace, text, "-O0"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_volatile_variables_do_not_pass_for_unoptimised_code(workspace, compiler):
    text = """__attribute__((noinline)) void work(void) {
        volatile long a = 1, b = 2, c = 0;
        for (volatile int i = 0; i < 10000; i++) { a = a + b; c = a ^ c; b = c + 1; }
    }"""
    program = compile_work(workspace, text, "-s", compiler=compiler)
    assert "build-flags" not in codes(workspace, program)


def test_unoptimised_fortran_is_found_though_it_keeps_a_bound_in_a_register(workspace):
    (workspace / "blend.f90").write_text(
        """real :: a(2000) = 0, b(2000) = 1
        do k = 1, 30000; call blend(a, b, 2000); end do
        end
        subroutine blend(a, b, n)
        real a(n), b(n)
        do i = 1, n; a(i) = a(i) * 0.5 + b(i); end do
        end"""
    )
    program = workspace.compile(workspace / "blend.f90", flags=["-O0"], compiler="gfortran")
    assert codes(workspace, program.path) == ["build-flags"]


def test_the_short_functions_of_an_unoptimised_unit_are_known_by_the_others(workspace):
    source = PLANTED / "debug_iterators.cpp"
    workspace.hotloop("record", workspace.compile(source, flags=["-O0"], compiler="clang++").path)
    spots = [spot for spot in workspace.json("why")["spots"] if spot["samples"] >= 50]
    assert any("__normal_iterator" in spot["symbol"] for spot in spots)
    assert all(spot["findings"][0]["code"] == "build-flags" for spot in spots)


def test_rust_is_told_to_build_for_release(workspace):
    rustc = "/usr/bin/rustc"  # one from rustup needs the real home directory
    require(rustc)
    (workspace / "rises.rs").write_text(
        """fn main() {
            let values: Vec<u32> = (0..5000).map(|i| i * 7919 % 1000).collect();
            let mut rises = 0;
            for _ in 0..4000 {
                for i in 1..values.len() { rises += (values[i] > values[i - 1]) as usize; }
            }
            println!("{}", rises);
        }"""
    )
    workspace.run(rustc, "-g", "rises.rs")
    assert "--release" in findings(workspace, "./rises")[0]["remedy"]


@pytest.mark.parametrize("flags", ["-N -l", ""])
@pytest.mark.parametrize("stripping", ["", "-s -w"])
def test_go_is_judged_by_its_flags_or_else_its_code(workspace, flags, stripping):
    require("go")
    (workspace / "sum.go").write_text(GO_SUM)
    workspace.run("go", "build", f"-gcflags={flags}", f"-ldflags={stripping}", "sum.go")
    remedies = [f["remedy"] for f in findings(workspace, "./sum") if f["code"] == "build-flags"]
    assert ["-gcflags" in remedy for remedy in remedies] == [True] * bool(flags)


@pytest.mark.parametrize(
    "flags, is_narrow",
    [("-O3", True), ("-O3 -mavx2", False), ("-O3 -mavx2 -mprefer-vector-width=128", False)],
)
def test_sse_is_narrow_unless_the_compiler_could_have_used_avx(workspace, flags, is_narrow):
    require_avx2()
    found = findings(workspace, workspace.compile(SMOOTH, flags=flags.split()).path)
    assert any("-march=native" in finding["remedy"] for finding in found) == is_narrow


WIDTH_IS_NO_HELP = {
    "intrinsics": """#include <xmmintrin.h>
        __m128 a[1024], b[1024];
        __attribute__((noinline)) void work(void) {
            for (int i = 0; i < 1024; i++) a[i] = _mm_mul_ps(_mm_add_ps(b[i], b[i]), b[i]);
        }""",
    "memory": """float a[1 << 24];
        __attribute__((noinline)) void work(void) {
            static unsigned calls;
            if (calls++ % 100 == 0) for (int i = 0; i < 1 << 24; i++) a[i] += 1;
        }""",
}


@pytest.mark.parametrize("text", WIDTH_IS_NO_HELP.values(), ids=WIDTH_IS_NO_HELP)
def test_wider_vectors_are_not_advised_in_vain(workspace, text):
    assert "build-flags" not in codes(workspace, compile_work(workspace, text, "-O3"))


@pytest.mark.parametrize("level", ["-O2", "-O3"])
def test_a_level_that_is_there_is_not_advised(workspace, level):
    text = """int a[4096], b[4096], count = 4096;
    __attribute__((noinline)) void work(void) {
        for (int i = 0, n = count; i < n; i++) { a[i] = b[i] * 3 + (b[i] >> 2); __asm__(""); }
    }"""
    (finding,) = findings(workspace, compile_work(workspace, text, level))
    assert finding["code"] == "not-vectorised"
    assert ("-O3" in finding["remedy"]) == (level == "-O2")


def test_gccs_reason_for_a_scalar_loop_is_quoted(workspace):
    text = """int a[4096], b[4096], count = 4096;
    __attribute__((noinline)) void work(void) {
        for (int i = 0, n = count; i < n && b[i] >= 0; i++) a[i] = b[i] * 3 + (b[i] >> 2);
    }"""
    program = compile_work(workspace, text, "-O3", "-fopt-info-vec-missed=missed.txt")
    (finding,) = findings(workspace, program)
    assert finding["remark"].rstrip(".") in (workspace / "missed.txt").read_text()


@pytest.mark.parametrize("flags", ["-O1", "-O1 -ffast-math"])
def test_fast_math_is_advised_only_where_it_is_absent(workspace, flags):
    found = findings(workspace, workspace.compile(FLOAT_SUM, flags=flags.split()).path)
    assert found[0]["code"] == "dependency-chain"
    assert ("-O3 with -ffast-math" in found[0]["remedy"]) == ("-ffast-math" not in flags)
