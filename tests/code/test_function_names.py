"""A function answers to all its names, its parts count as it, and no two functions look alike."""

import pytest

from support import PerfData, counts, note, note_codes, recording_of, require
from support.binary import Binary
from support.stacks import USER_MARKER, chain_event, folded


def build(workspace, name, text, **options):
    (workspace / name).write_text(text)
    return workspace.compile(workspace / name, **options)


def assemble(workspace, *files):
    """A library of functions of two bytes. Each file has a list of names for each function."""
    for number, functions in enumerate(files):
        text = f'.file "unit{number}.c"\n'
        for names in functions:
            for name in names:
                text += f'.type "{name}",@function\n.size "{name}",2\n"{name}":\n'
            text += "nop\nret\n"
        (workspace / f"unit{number}.s").write_text(text)
    sources = [workspace / f"unit{number}.s" for number in range(len(files))]
    return workspace.compile(*sources, flags=["-g0", "-shared", "-Wa,--noexecstack"])


def sample_each(workspace, binary, addresses):
    """Writes perf.data with one sample at the first address, two at the second, four, and so on."""
    data = PerfData()
    base = data.load(binary)
    for index, address in enumerate(addresses):
        data.sample(base + address, repeat=2**index)
    return data.write(workspace / "perf.data")


def sample_functions(workspace, binary, *names):
    return sample_each(workspace, binary, map(binary.address, names))


def focused(workspace, pattern, option="--focus"):
    return workspace.json("report", option, pattern)["samples"]


def labels(workspace, *arguments):
    lines = workspace.hotloop("report", "-s", *arguments).stdout.splitlines()
    return [line.split(maxsplit=2)[2] for line in lines if line.split()[:1] and "%" in line]


def test_a_function_answers_to_its_aliases(workspace):
    library = assemble(workspace, [["cfree", "free", "__libc_free"], ["free_list"], ["other"]])
    recording = sample_functions(workspace, library, "free", "free_list", "other")
    assert workspace.functions(recording) == {"free": 1, "free_list": 2, "other": 4}
    for name in "free", "cfree", "__libc_free", "^c.*e$":
        assert (focused(workspace, name), focused(workspace, name, "--ignore")) == (1, 6)
    assert counts(workspace.json("annotate", "cfree")["functions"], "symbol") == {"free": 1}


@pytest.mark.parametrize("stripping", [[], ["-s"]])
def test_an_obsolete_version_is_not_shown(workspace, stripping):
    (workspace / "versions").write_text("V1 { global: seek; old; local: *; };")
    source = (
        '__attribute__((weak)) void seek(void) {} void was(void) __attribute__((alias("seek")));'
    )
    source += '__asm__(".symver was, old@V1");'
    flags = ["-shared", "-fPIC", f"-Wl,--version-script={workspace / 'versions'}"]
    library = build(workspace, "seek.c", source, flags=flags)
    data = recording_of(library, {"seek": 1})
    if stripping:
        workspace.run("strip", library)
    assert workspace.functions(data) == {"seek": 1}
    assert focused(workspace, "old") == 1


def test_an_ifunc_answers_for_its_implementations(workspace):
    source = """
        static void __copy_wide(void) {}
        static void *choose(void) { return __copy_wide; }
        void copy(void) __attribute__((ifunc("choose")));
        int main(void) { copy(); }"""
    program = build(workspace, "copy.c", source, flags=["-O0"])
    (stub,) = (address for name, address in program.stubs.items() if name.startswith("*ABS*"))
    sample_each(workspace, program, [program.address("__copy_wide"), stub])
    assert focused(workspace, "copy") == 1


def test_parts_join_their_function_and_clones_answer_to_its_name(workspace):
    parts = ["f.cold", "f.__part.1", "f.eh", "f.part.0.cold", "f.part.1.isra.0"]
    others = ["f.constprop.0.cold", "f._omp_fn.0", "f.partner"]
    unsampled = ["f", "f.part.0", "f.constprop.0"]
    library = assemble(workspace, [[name] for name in parts + others + unsampled])
    found = workspace.functions(sample_functions(workspace, library, *parts, *others))
    assert found == {"f": 31, "f.constprop.0": 32, "f._omp_fn.0": 64, "f.partner": 128}
    assert focused(workspace, "f") == 127
    listed = workspace.json("annotate", "f")["functions"]
    assert set(counts(listed, "symbol")) == {*parts, *others} - {"f.partner"}
    assert "f.cold+0x0" in workspace.hotloop("script").stdout


def test_a_part_joins_the_static_function_of_its_own_file(workspace):
    library = assemble(workspace, [["twin"], ["twin.cold"]], [["twin.cold"], ["twin"]])
    first, second = sorted(each.address for each in library.symbols if each.name == "twin")
    cold = sorted(each.address for each in library.symbols if each.name == "twin.cold")
    rows = workspace.report(sample_each(workspace, library, cold))["rows"]
    assert counts(rows, "address") == {hex(first): 1, hex(second): 2}


def test_a_part_does_not_join_a_namesake_from_another_file(workspace):
    library = assemble(workspace, [["twin.part.0"]], [["twin"]])
    recording = sample_functions(workspace, library, "twin.part.0", "twin")
    assert workspace.functions(recording) == {"twin.part.0": 1, "twin": 2}


def test_a_function_that_was_inlined_in_part_does_not_call_itself(workspace):
    stores = "".join(f"sink = n * {factor};" for factor in range(3, 60))
    source = f"""
        volatile int sink;
        void step(int n) {{ if (__builtin_expect(n < 5, 1)) return; {stores} }}
        void other(int n) {{ step(n); sink = 1; }}
        int main(int n) {{ step(n); return sink; }}"""
    program = build(workspace, "split.c", source, flags=["-w"])
    data = PerfData(chain_event())
    base = data.load(program)
    in_part = base + program.address("step.part.0") + 9
    in_other = base + program.after_call("other", "step.part.0")
    data.sample(in_part, callchain=[USER_MARKER, in_part, in_other])
    (stack,) = folded(workspace, data.write(workspace / "perf.data"))
    assert stack[-2:] == ("other", "step") and stack.count("step") == 1


def test_a_loop_is_found_across_a_section_for_each_block(workspace):
    cases = "".join(f"if (i % {n} == 1) sink = {n};" for n in range(2, 60))
    source = f"volatile int sink; int main(int n) {{ for (int i = 0; i < n; i++) {{ {cases} }} }}"
    flags = ["-fbasic-block-sections=all", "-w"]
    program = build(workspace, "blocks.c", source, compiler="clang", flags=flags)
    parts = [each.name for each in program.symbols if ".__part." in each.name]
    assert len(parts) > 100
    recording = recording_of(program, {"main.__part.40": 2, "main.__part.90": 3})
    assert workspace.functions(recording) == {"main": 5}
    assert counts(workspace.json("loops")["loops"], "symbol") == {"main": 5}


OPENMP = """
    double a[999];
    void before(void) { a[0]++; }
    void solve(int n) {
        #pragma omp parallel for
        for (int i = 0; i < n; i++) a[i] += n;
        #pragma omp parallel
        #pragma omp task
        a[n]++;
    }
    void after(int n) {
        #pragma omp parallel for
        for (int i = 0; i < n; i++) a[i] *= n;
    }
    int main(void) {}"""


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", ["-fopenmp"]),
        ("clang", ["-Xclang", "-fopenmp"]),
        ("clang", ["-Xclang", "-fopenmp", "-O0", "-fno-pie", "-no-pie"]),
        ("clang-19", ["-Xclang", "-fopenmp"]),
    ],
)
def test_openmp_regions_are_found_under_their_function(workspace, compiler, flags):
    flags = [*flags, "-Wl,--unresolved-symbols=ignore-all"]  # it is never run
    program = build(workspace, "omp.c", OPENMP, compiler=compiler, flags=flags)
    regions = [each for each in program.symbols if "omp_" in each.name]
    lines = workspace.run("addr2line", "-e", program, *(hex(each.address) for each in regions))
    is_of_solve = [int(line.split(":")[1].split()[0]) < 11 for line in lines.stdout.splitlines()]
    assert sum(is_of_solve) >= 2 and not all(is_of_solve)
    sample_each(workspace, program, [each.address for each in regions])
    expected = sum(2**index for index, is_so in enumerate(is_of_solve) if is_so)
    assert focused(workspace, "solve") == expected
    assert focused(workspace, "after") == 2 ** len(regions) - 1 - expected


INLINED = """
    volatile int sink;
    namespace app { namespace { struct Box { void fill(int n) { sink = n * 77; } }; }
    void load(int n) {
        auto parse = [&] { sink = n * 1111; };
        auto check = [&] { sink = n * 2222; };
        parse(), check(), Box().fill(n);
    } }
    static void put(int n) { sink = n * 3333; }
    static void put(long n) { sink = n * 4444; }
    int main(int n, char **) { put(n), put(long(n)); }"""


@pytest.fixture
def inlined(workspace):
    program = build(workspace, "inlined.cpp", INLINED, compiler="g++")
    factors = [("_ZN3app4loadEi", n) for n in (1111, 2222, 77)] + [("main", 3333), ("main", 4444)]
    addresses = [program.address_of(function, hex(factor)) for function, factor in factors]
    sample_each(workspace, program, addresses)
    return workspace


def test_gccs_inlined_lambdas_are_named_after_their_place(inlined):
    rows = counts(inlined.json("report", "-s", "inline")["rows"], "inline")
    assert rows == {
        "app::load::{lambda:5:24}::operator()": 1,
        "app::load::{lambda:6:24}::operator()": 2,
        "app::(anonymous namespace)::Box::fill": 4,
        "put": 24,
    }
    assert focused(inlined, "Box::fill") == 4


def test_inlined_functions_of_one_name_have_a_row_each(inlined):
    assert labels(inlined, "inline")[:2] == ["put [inlined.cpp:10]", "put [inlined.cpp:9]"]
    assert "put [inlined.cpp:10] (inlined)" in inlined.hotloop("report", "--children").stdout
    assert (focused(inlined, "put"), focused(inlined, "put [inlined.cpp:9]")) == (24, 8)


def test_instances_that_differ_in_a_lambda_have_a_row_each(workspace):
    source = """volatile int sink;
        template <class F> static void twice(int n, F f) { sink = f(n); sink = f(sink); }
        int main(int n, char **) {
            twice(n, [](int i) { return i * 1111; });
            twice(n, [](int i) { return i * 2222; });
        }"""
    program = build(workspace, "twice.cpp", source, compiler="g++")
    sample_each(workspace, program, [program.address_of("main", hex(n)) for n in (1111, 2222)])
    lines = workspace.hotloop("report", "--children").stdout.splitlines()
    assert [line.split()[0] for line in lines if "twice<" in line] == ["66.67%", "33.33%"]


def test_rusts_instances_are_marked_with_their_types(workspace):
    rustc = "/usr/bin/rustc"  # one from rustup needs the real home directory
    require(rustc)
    (workspace / "work.rs").write_text(
        """#[inline(never)] fn mix<T: Into<u64>>(x: T) -> u64 { x.into() * 77 }
        #[no_mangle] pub fn both(a: u8, b: u32) -> u64 { mix(a) + mix(b) }"""
    )
    library = workspace / "work.so"
    workspace.run(
        rustc, "-O", "-g", "--crate-type=cdylib", "-Cprefer-dynamic", "-o", library, "work.rs"
    )
    library = Binary(library)
    sample_each(
        workspace, library, [each.address for each in library.symbols if "3mix" in each.name]
    )
    assert sorted(labels(workspace, "sym")) == ["work::mix [<u32>]", "work::mix [<u8>]"]
    narrow = focused(workspace, "work::mix [<u8>]")
    assert {narrow, focused(workspace, "mix<u32>")} == {1, 2}
    for name in ("mix<u8>", "work::mix::<u8>", "work::mix [<u8>]"):
        (listed,) = workspace.json("annotate", name)["functions"]
        assert listed["samples"] == narrow


def test_functions_of_one_name_are_marked(workspace):
    instances = [f"_ZN4demo4sort17h0123456789abcde{digit}E" for digit in "01"]
    alike = ["_ZN3BoxD0Ev", "_ZN3BoxD2Ev", *instances]
    library = assemble(workspace, [["twin"], ["twin2"], *([name] for name in alike)], [["twin"]])
    twins = sorted(each.address for each in library.symbols if each.name == "twin")
    addresses = [library.address(name) for name in alike]
    sample_each(workspace, library, [*twins, library.address("twin2"), *addresses])
    names = ["Box::~Box()"] * 2 + ["demo::sort"] * 2
    expected = ["twin [unit0.c]", "twin [unit1.c]", "twin2"]
    expected += [f"{name} [{address:#x}]" for name, address in zip(names, addresses)]
    assert labels(workspace, "sym") == expected[::-1]
    assert focused(workspace, "twin [unit1.c]") == 2


def test_shortened_names_differ_at_any_depth_of_a_tree(workspace):
    names = [f"_Z4sortI4WrapI250{'x' * 247}{kind}EEvv" for kind in ("Cat", "Dog")]
    library = assemble(workspace, [[name] for name in [*names, "leaf"]])
    data = PerfData(chain_event())
    base = data.load(library)
    cat, dog, leaf = (base + library.address(name) + 1 for name in [*names, "leaf"])
    data.sample(dog, callchain=[USER_MARKER, dog, cat])
    data.sample(leaf, callchain=[USER_MARKER, leaf, cat])
    data.write(workspace / "perf.data")
    lines = workspace.hotloop("calls").stdout.splitlines()
    shown = [line[line.index("sort") :] for line in lines if "sort" in line]
    assert len(set(shown)) == len(shown) == 2


@pytest.mark.parametrize("linker", ["gold", "lld"])
@pytest.mark.parametrize("language", ["c", "c++"])
def test_folded_functions_are_said_to_be(workspace, linker, language):
    source = """
        int halve(int n) { return n / 2 + 77; }
        int split(int n) { return n / 2 + 77; }
        int other(int n) { return n / 3; }
        int main(void) { return 0; }"""
    flags = ["-ffunction-sections", "-fno-ipa-icf", f"-fuse-ld={linker}", "-Wl,--icf=all"]
    compiler = "gcc" if language == "c" else "g++"
    program = build(workspace, "same.c", source, compiler=compiler, flags=flags)
    wanted = ("split", "other") if language == "c" else ("_Z5spliti", "_Z5otheri")
    answer = workspace.report(sample_functions(workspace, program, *wanted))
    said = note(answer, "folded-functions")
    assert "halve" in said["message"] and "split" in said["message"] and said["samples"] == 1
    assert [label.endswith(" [+1 folded]") for label in labels(workspace, "sym")] == [False, True]
    assert focused(workspace, "halve") == focused(workspace, "split") == 1


def test_a_name_within_another_is_no_alias(workspace):
    library = assemble(workspace, [["hash", "rehash"], ["read", "read_all"]])
    sample_functions(workspace, library, "hash", "read")
    assert labels(workspace, "sym") == ["read [+1 folded]", "hash [+1 folded]"]


def test_other_spellings_are_not_called_folded(workspace):
    spellings = [
        ["_ZN3BoxC1Ev", "_ZN3BoxC2Ev"],
        ["open", "open64"],
        ["f", "f.localalias"],
    ]
    library = assemble(workspace, spellings)
    answer = workspace.report(sample_functions(workspace, library, "_ZN3BoxC1Ev", "open", "f"))
    assert "folded-functions" not in note_codes(answer)
    assert labels(workspace, "sym") == ["f", "open", "Box::Box()"]


@pytest.mark.parametrize(
    "neighbour, expected", [("__gnat_malloc", "ada.text_io.put"), ("main", "ada__text_io__put__2")]
)
def test_only_adas_double_underscores_are_dots(workspace, neighbour, expected):
    library = assemble(workspace, [["ada__text_io__put__2"], [neighbour]])
    recording = sample_functions(workspace, library, "ada__text_io__put__2")
    assert workspace.functions(recording) == {expected: 1}
    assert counts(workspace.json("annotate", expected)["functions"], "symbol") == {expected: 1}


@pytest.mark.parametrize(
    "name, patterns",
    [
        ("example.org/app/list.(*List[int]).Push", ["Push", "List.Push", "list.List.Push"]),
        ("py::Parser.parse:/srv/parser.py", ["parse", "Parser.parse"]),
        ("dgemm_", ["dgemm"]),
        ("_Z4nextPZ4nextlE14_Z4nextl.Frame.actor", ["next", "next(long)", "_Z4nextl"]),
    ],
)
def test_the_written_name_fits_better_than_a_part_of_another(workspace, name, patterns):
    decoys = [f"x{pattern}x" for pattern in patterns]
    library = assemble(workspace, [[each] for each in [name, *decoys]])
    sample_functions(workspace, library, name, *decoys)
    assert [focused(workspace, pattern) for pattern in patterns] == [1] * len(patterns)
