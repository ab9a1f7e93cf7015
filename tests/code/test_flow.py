"""Flow graphs and loops, on programs whose answer is known and on whole real ones."""

import json
import random
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest
from support import PROGRAMS, Binary, require

FREESTANDING = ["-nostdlib", "-ffreestanding", "-fno-unroll-loops", "-fno-tree-vectorize"]
PIE, FIXED = ["-fPIE", "-pie"], ["-fno-pie", "-static"]
AARCH64 = ["--target=aarch64-linux-gnu", "-march=armv8.1-a", "-fuse-ld=lld"]
RISCV = ["--target=riscv64-linux-gnu", "-mno-relax", "-fuse-ld=lld"]
BUILDS = {
    "gcc-pie": ("gcc", PIE),
    "gcc-fixed": ("gcc", FIXED),
    "gcc-i386": ("gcc", ["-m32", "-msse2", *PIE]),
    "clang-pie": ("clang", ["-fuse-ld=lld", *PIE]),
    "clang-fixed": ("clang", FIXED),
    "clang-i386": ("clang", ["-m32", "-msse2", *PIE]),
    "aarch64": ("clang", [*AARCH64, *PIE]),
    "riscv64-pie": ("clang", [*RISCV, *PIE]),
    "riscv64-fixed": ("clang", [*RISCV, *FIXED]),
}


def read_flow(workspace, binary, questions, *options):
    """dump_flow's answer for each list of addresses."""
    lines = "".join(" ".join(f"{at:x}" for at in addresses) + "\n" for addresses in questions)
    output = workspace.tool("dump_flow", *options, binary, input=lines.encode()).stdout
    return [json.loads(line) for line in output.splitlines()]


def read_functions(workspace, binary):
    """The flow of each function by name, with source lines."""
    symbols = [symbol for symbol in binary.symbols if symbol.size]
    answers = read_flow(workspace, binary, [[symbol.address] for symbol in symbols])
    return {symbol.name: answer for symbol, answer in zip(symbols, answers, strict=True)}


@cache
def marked_loops():
    """(line, depth) of each loop that known_loops.c marks, by function."""
    loops, function = defaultdict(list), None
    for number, line in enumerate((PROGRAMS / "known_loops.c").read_text().splitlines(), 1):
        if start := re.match(r"KEPT .*?(\w+)\([\w *,]*\)$", line):
            function = start[1]
        if mark := re.search(r"// loop (\d)(?: in (\w+))?", line):
            loops[mark[2] or function].append((number, int(mark[1])))
    return loops


def clang_version(workspace):
    require("clang")
    return int(workspace.run("clang", "-dumpversion").stdout.split(".")[0])


def build(workspace, name, level):
    compiler, flags = BUILDS[name]
    flags = [level, *FREESTANDING, *flags]
    if name == "aarch64" and clang_version(workspace) >= 18:
        flags += ["-mllvm", "-aarch64-min-jump-table-entries=4"]  # else small switches get none
    return workspace.compile("known_loops.c", compiler=compiler, flags=flags, output=name + level)


@pytest.fixture(
    scope="module",
    params=[(name, level) for name in BUILDS for level in ("-O0", "-O2")],
    ids="".join,
)
def functions(request, module_workspace):
    return read_functions(module_workspace, build(module_workspace, *request.param))


def test_loops_have_their_depth_and_line(functions):
    for name, expected in marked_loops().items():
        loops = functions[name]["loops"]
        # A compiler may make several copies of a loop.
        assert {(loop["line"], loop["depth"]) for loop in loops} == set(expected), name


def test_switches_have_their_cases(functions):
    (table,) = functions["with_switch"]["tables"]
    assert (len(table), len(set(table))) == (8, 8)
    tables = functions["with_two_switches"]["tables"]
    assert sorted(len(set(table)) for table in tables) == [6, 7]
    assert not functions["with_switch"]["unreached"]


@pytest.mark.parametrize("name", ["interpret", "interpret_threaded"])
def test_computed_gotos_make_one_loop(functions, name):
    assert [len(table) for table in functions[name]["tables"]] == [4]
    (loop,) = functions[name]["loops"]
    assert (loop["calls"], loop["irreducible"]) == (3, False)


def test_bodies_show_their_work(functions):
    def work(name):
        (loop,) = functions[name]["loops"]
        return {key for key in ("floats", "divisions", "atomics", "vector_bits") if loop[key]}

    assert work("flat") == set()
    assert work("divide") == {"floats", "divisions"}
    assert work("count_atomically") == {"atomics"}
    assert functions["with_fatal_check"]["loops"][0]["calls"] == 1


@pytest.mark.parametrize("name", ["gcc-pie", "aarch64"])
def test_vector_loop_has_its_width(workspace, name):
    (loop,) = read_functions(workspace, build(workspace, name, "-O2"))["square_vectors"]["loops"]
    assert (loop["vector_bits"], loop["floats"]) == (128, 1)


def test_loop_with_two_entries_is_irreducible(workspace):
    (loop,) = read_functions(workspace, build(workspace, "gcc-pie", "-O0"))["irreducible"]["loops"]
    assert (loop["irreducible"], loop["calls"]) == (True, 4)


def test_source_lines_part_loops_with_one_header(workspace):
    binary = build(workspace, "gcc-pie", "-O2")
    outer, inner = read_functions(workspace, binary)["shared_header"]["loops"]
    assert outer["header"] == inner["header"]
    assert len(outer["latches"]) == len(inner["latches"]) == 1
    (without_source,) = read_flow(
        workspace, binary, [[binary.address("shared_header")]], "no-source"
    )
    assert [len(loop["latches"]) for loop in without_source["loops"]] == [2]


@pytest.mark.parametrize("is_stripped", [False, True])
def test_cold_part_belongs_to_its_function(workspace, is_stripped):
    binary = build(workspace, "gcc-pie", "-O2")
    main, cold = binary.address("with_cold_path"), binary.address("with_cold_path.cold")
    if is_stripped:
        workspace.run("strip", binary)
    from_main, from_cold = read_flow(workspace, binary, [[main], [cold]])
    assert from_main == from_cold
    assert (from_main["entry"], from_main["parts"]) == (main, sorted([main, cold]))
    assert [loop["calls"] for loop in from_main["loops"]] == [2]


STRAY_LINE = """\
volatile int sink;
void scan(int *values, int count)
{
    for (int i = 0; i < count; i++) {
#line 2 "/usr/include/stdio.h"
        if (values[i] == 7) break;
#line 8 "stray.c"
        sink = i;
    }
}
int main(void) { return 0; }
"""


def test_a_line_of_a_system_header_is_not_taken_for_the_loops(workspace):
    (workspace / "stray.c").write_text(STRAY_LINE)
    (loop,) = read_functions(workspace, workspace.compile(workspace / "stray.c"))["scan"]["loops"]
    assert loop["line"] == 4


COLD_CASES = """
volatile int sink;
__attribute__((cold, noinline)) void complain(int n) { sink = n; }
__attribute__((cold, noinline, noreturn)) void give_up(void) { for (;;) sink = 0; }
#define CASES(rare) case 0: sink = 5; break; case 1: sink += 2; break; case 2: rare; break; \\
    case 3: sink *= 3; break; case 4: sink -= 7; break; case 5: sink ^= 9; break;
void comes_back(int *p) { for (; *p; p++) switch (*p) { CASES(complain(1)) } }
void ends(int *p) { for (; *p; p++) switch (*p) { CASES(complain(1); give_up()) } }
void returns(int n) { switch (n) { CASES(sink = 1; complain(1)) } }
int by_a_branch(int n) { if (n < 0) { complain(n); give_up(); } complain(sink); return n; }
void tail_caller(int n) { sink = n; if (n) { void own(int); own(n); } }
__attribute__((section(".text.unlikely"), noinline)) void own(int n) { sink = -n; }
int main(void) { return 0; }
"""


@pytest.mark.parametrize("flags", [PIE, ["-fno-pie", "-no-pie"]], ids=["pie", "fixed"])
def test_stripping_changes_no_functions_parts(workspace, flags):
    (workspace / "cases.c").write_text(COLD_CASES)
    binary = workspace.compile(workspace / "cases.c", flags=[*flags, "-fno-toplevel-reorder"])
    named = read_functions(workspace, binary)
    assert all(len(named[name]["parts"]) == 2 for name in ["comes_back", "ends", "returns"])
    questions = {name: [binary.address(name)] for name in named}
    workspace.run("strip", binary)
    stripped = dict(zip(named, read_flow(workspace, binary, questions.values())))
    assert {name: stripped[name]["parts"] for name in named} == {
        name: named[name]["parts"] for name in named
    }


def test_cold_part_that_never_comes_back_is_matched_by_name(workspace):
    functions = read_functions(workspace, build(workspace, "gcc-pie", "-O2"))
    assert functions["with_cold_end.cold"] == functions["with_cold_end"]
    assert len(functions["with_cold_end"]["parts"]) == 2


@pytest.mark.parametrize("name", ["aarch64", "riscv64-pie"])
def test_addresses_formed_in_two_steps_are_completed(workspace, name):
    binary = build(workspace, name, "-O2")
    functions = read_functions(workspace, binary)
    sink = int(re.search(r"(\w+) B sink", workspace.run("nm", binary).stdout)[1], 16)
    assert sink in [address for _, _, address, _, _ in functions["use"]["instructions"]]
    fatal = [address for _, _, address, _, ends in functions["_start"]["instructions"] if address]
    assert fatal == [binary.address("give_up")]


@pytest.fixture(scope="module")
def odd(module_workspace):
    """Gives the flow of a function of odd_flow.s, and the binary."""
    binary = module_workspace.compile("odd_flow.s", flags=["-shared", "-Wl,-Bsymbolic"])

    def read(*names):
        return read_flow(module_workspace, binary, [map(binary.address, names)])[0]

    return read, binary


def test_jump_past_a_lock_prefix_goes_to_the_whole_instruction(odd):
    flow = odd[0]("past_lock")
    _, (_, _, target, reached, _), (locked, *_), _, _ = flow["instructions"]
    assert (target, reached) == (locked + 1, locked)
    assert [loop["instructions"] for loop in flow["loops"]] == [4]


def test_jumps_into_a_neighbour_and_to_the_last_byte(odd):
    read, binary = odd
    _, away, to_end, _, last = read("into_neighbour")["instructions"]
    assert away[2:4] == [binary.address("inside_neighbour"), 0]
    assert to_end[3] == last[0]


def test_data_among_code_hides_no_instruction(odd):
    read, binary = odd
    flow = read("among_data")
    data = [address + 2 for address, is_valid, *_ in flow["instructions"] if not is_valid]
    assert data == [binary.address("after_first_island"), binary.address("after_second_island")]
    assert [loop["instructions"] for loop in flow["loops"]] == [4]


def test_a_sample_shows_where_an_instruction_starts(odd):
    read, binary = odd
    assert not read("known_by_sample")["loops"]
    (loop,) = read("known_by_sample", "sampled")["loops"]
    assert loop["header"] == binary.address("sampled")


def test_landing_pad_is_no_second_entry(odd):
    (loop,) = odd[0]("with_landing_pad")["loops"]
    assert (loop["irreducible"], loop["instructions"]) == (False, 3)


def test_call_that_never_returns_closes_no_loop(odd):
    assert not odd[0]("after_abort")["loops"]


def read_everything(workspace, path):
    if not Path(path).exists():
        pytest.skip(f"{path} is not installed")
    frames = workspace.run("readelf", "--debug-dump=no-follow-links,frames", path).stdout
    starts = [[int(start, 16)] for start in re.findall(r"FDE.*pc=(\w+)\.\.", frames)]
    flows = read_flow(workspace, Binary(path), starts, "brief", "no-source")
    assert len(flows) == len(starts) > 1000
    assert all(flow["bytes"] == flow["size"] for flow in flows)
    return flows


@pytest.mark.parametrize("path", ["/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/lib32/libc.so.6"])
def test_all_of_glibc(workspace, path):
    flows = read_everything(workspace, path)
    # Exception handlers and some computed jumps in assembly remain. A cold part has an unwind
    # entry of its own, which leads to its function a second time.
    assert len({flow["entry"] for flow in flows if flow["unreached"]}) < len(flows) * 0.05


def test_all_of_cpython(workspace):
    flows = read_everything(workspace, Path("/usr/bin/python3").resolve())
    # This takes python3-dbg: without names, some cold parts are taken for functions.
    assert sum(bool(flow["unreached"]) for flow in flows) < len(flows) * 0.002
    interpreter = max(flows, key=lambda flow: flow["size"])
    assert max(len(set(table)) for table in interpreter["tables"]) > 100
    assert max(loop["own_instructions"] for loop in interpreter["loops"]) > 5000


@pytest.mark.parametrize("name", ["gcc-pie", "gcc-i386", "aarch64", "riscv64-pie"])
def test_damaged_code_is_still_covered_byte_for_byte(workspace, name):
    binary = build(workspace, name, "-O2")
    questions = [[symbol.address] for symbol in binary.symbols if symbol.size]
    code, clean = binary.code_segment, binary.path.read_bytes()
    generator = random.Random(1)
    for share in (0.01, 0.02, 0.05, 0.2, 1):
        damaged = bytearray(clean)
        for offset in generator.sample(range(code.size), int(code.size * share)):
            damaged[code.offset + offset] = generator.randrange(256)
        binary.path.write_bytes(damaged)
        flows = read_flow(workspace, binary, questions)
        assert [flow["bytes"] for flow in flows] == [flow["size"] for flow in flows]
        assert len(flows) == len(questions)
