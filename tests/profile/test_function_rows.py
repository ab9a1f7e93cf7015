"""Awkward symbols get separate, rightly named rows, and right listings."""

import pytest

from support import Mode, PerfData, counts, note, recording_of

LONG_TEMPLATE = "I" + "N7library9ContainerIiEE" * 30 + "E"


@pytest.fixture(scope="module")
def odd(module_workspace):
    return module_workspace.compile("odd_symbols.s", flags=["-shared"], output="odd.so")


def samples_at(binary, addresses, path=None):
    data = PerfData()
    base = data.load(binary, path=path)
    for address in addresses:
        data.sample(base + address)
    return data


def library_of(workspace, *raw_names):
    """A library with one function for each name, and a recording with a sample in each."""
    source = workspace / "names.s"
    source.write_text(
        "".join(f'.type "{n}",@function\n"{n}": ret\n.size "{n}",1\n' for n in raw_names)
    )
    library = workspace.compile(source, flags=["-shared", "-Wa,--noexecstack"])
    return recording_of(library, dict.fromkeys(raw_names, 1))


def test_aliases_cold_parts_and_missing_sizes(workspace, odd):
    addresses = [odd.address("weak_alias"), odd.address("exported.cold")]
    addresses += [odd.address("without_size") + 8, odd.stubs["strlen@plt"]]
    expected = {"exported": 2, "without_size": 1, "strlen@plt": 1}
    assert counts(workspace.report(samples_at(odd, addresses))["rows"], "raw_symbol") == expected


def test_padding_is_not_its_neighbours(workspace, odd):
    _, address, size = odd.symbol("skips_lock")
    found = workspace.functions(samples_at(odd, [address + size - 1, address + size]))
    assert found == {"skips_lock": 1, None: 1}


def test_stripped_functions_are_unnamed_apart_and_can_be_annotated(workspace, odd):
    workspace.run("strip", odd, "-o", "stripped.so")
    first, second = odd.address("hidden_first"), odd.address("hidden_second")
    addresses = [first, first, first + 3, second, second + 3, odd.address("exported")]
    answer = workspace.report(samples_at(odd, addresses, workspace / "stripped.so"))
    rows = [(row["symbol"], row["raw_symbol"], row["samples"]) for row in answer["rows"]]
    assert rows == [(None, None, 3), (None, None, 2), ("exported", "exported", 1)]
    assert note(answer, "unnamed-code")["samples"] == 5
    hottest = workspace.json("annotate")["functions"][0]
    listing = [(each["text"].split()[0], each["samples"]) for each in hottest["instructions"]]
    assert (hottest["address"], listing) == (hex(first), [("add", 2), ("ret", 1)])


def test_two_static_functions_of_one_name(workspace):
    for name in "ab":
        (workspace / f"{name}.c").write_text("__attribute__((used)) static void twin(void) {}")
    library = workspace.compile(workspace / "a.c", workspace / "b.c", flags=["-shared"])
    one, two = (symbol.address for symbol in library.symbols if symbol.name == "twin")
    rows = workspace.report(samples_at(library, [one, two, two]))["rows"]
    assert [(row["symbol"], row["samples"]) for row in rows] == [("twin", 2), ("twin", 1)]
    functions = workspace.json("annotate", "twin")["functions"]
    assert counts(functions, "address") == {hex(one): 1, hex(two): 2}


def test_an_ifuncs_stub(workspace):
    (workspace / "ifunc.c").write_text(
        "static void plain(void) {}\n"
        "static void *resolver(void) { return plain; }\n"
        'void chosen(void) __attribute__((ifunc("resolver")));\n'
        "int main(void) { chosen(); }\n"
    )
    program = workspace.compile(workspace / "ifunc.c")
    (stub,) = (address for name, address in program.stubs.items() if name.startswith("*ABS*"))
    assert workspace.functions(samples_at(program, [stub])) == {"chosen@plt": 1}


def test_the_vdso(workspace):
    (workspace / "clock.c").write_text(
        "#include <time.h>\n"
        "int main(void) { while (clock() < 100000) for (int i = 0; i < 100000; i++) time(0); }\n"
    )
    recording = workspace.record(workspace.compile(workspace / "clock.c"))
    assert workspace.report(recording, "-d", "[vdso]")["rows"][0]["symbol"] in (
        "time",
        "__vdso_time",
    )


def test_a_jump_past_a_lock_prefix_and_data_among_code(workspace, odd):
    _, start, size = odd.symbol("skips_lock")
    samples_at(odd, [start + 2, start + 3, start + size - 1]).write(workspace / "perf.data")
    (function,) = workspace.json("annotate", "skips_lock")["functions"]
    instructions = function["instructions"]
    targets = [int(each["target"], 16) for each in instructions if each["target"]]
    assert targets == [start + 3, odd.address("exported"), start + size - 1]
    assert sum(each["samples"] for each in instructions) == function["samples"] == 3
    assert (instructions[-1]["text"], instructions[-1]["samples"]) == ("ret", 1)
    assert "cmpxchg" in workspace.hotloop("annotate", "skips_lock").stdout


@pytest.mark.parametrize(
    "raw, readable",
    [
        ("_ZN6shapes6Circle4areaEv", "shapes::Circle::area"),
        ("_ZN4demo5parse17h0123456789abcdefE", "demo::parse"),
        ("_ZN4demo5parse17h0123456789abcdefE.llvm.123456789", "demo::parse"),
        ("_RNvCs1234_4demo5parse", "demo::parse"),
        ("_RNvCs1234_4demo5parse.llvm.123456789", "demo::parse"),
    ],
)
def test_mangled_names(workspace, raw, readable):
    (row,) = workspace.report(library_of(workspace, raw))["rows"]
    assert (row["symbol"].removesuffix("()"), row["raw_symbol"]) == (readable, raw)


def test_long_names_keep_what_tells_them_apart(workspace):
    names = [f"_ZN7library5Table{LONG_TEMPLATE}6{method}Ev" for method in ("insert", "remove")]
    assert min(map(len, workspace.functions(library_of(workspace, *names)))) > 700
    text = workspace.hotloop("report").stdout
    assert "insert" in text and "remove" in text
    assert max(map(len, text.splitlines())) < 250


@pytest.mark.parametrize(
    "wanted, found",
    [
        ("_ZN1a3runEv", {"_ZN1a3runEv"}),
        ("b::run", {"_ZN1b3runEv"}),
        ("run", {"_ZN1a3runEv", "_ZN1b3runEv"}),
        ("runn", {"runner"}),
    ],
)
def test_choosing_a_function_by_name(workspace, wanted, found):
    library_of(workspace, "_ZN1a3runEv", "_ZN1b3runEv", "runner").write(workspace / "perf.data")
    assert set(counts(workspace.json("annotate", wanted)["functions"], "raw_symbol")) == found


def test_an_unknown_name_lists_the_nearest(workspace, trio):
    recording_of(trio).write(workspace / "perf.data")
    assert "alpha" in workspace.hotloop("annotate", "alhpa", status=1).stderr


def test_overloads_are_suggested_once(workspace):
    (workspace / "over.cpp").write_text("void load(int) {} void load(char) {} int main() {}")
    program = workspace.compile(workspace / "over.cpp", compiler="g++", flags=["-O0"])
    recording_of(program, {"_Z4loadi": 1, "_Z4loadc": 1, "main": 1}).write(workspace / "perf.data")
    message = workspace.hotloop("annotate", "loed", status=1).stderr
    assert message.endswith("the nearest are load, main\n")


KERNEL = 0xFFFFFFFF81000000
MODULE = 0xFFFFFFFFC0000000
SLIDE = 0x1E00000
KALLSYMS = [
    (KERNEL, "T _text"),
    (KERNEL + 0x100, "T schedule"),
    (KERNEL + 0x200, "t idle_loop"),
    (KERNEL + 0x300, "T _etext"),
    (MODULE, "t disk_read\t[disk]"),
    (MODULE + 0x100, "t disk_write\t[disk]"),
]


def kernel_recording(workspace, slide=0, hidden=False):
    lines = (f"{0 if hidden else address:016x} {rest}\n" for address, rest in KALLSYMS)
    (workspace / "kallsyms").write_text("".join(lines))
    data = PerfData()
    data.map_kernel(KERNEL + slide, 0x1000000)
    data.build_id("[kernel.kallsyms]", b"k" * 20, Mode.KERNEL)
    data.sample(KERNEL + slide + 0x1FF, Mode.KERNEL, repeat=2)
    data.sample(KERNEL + slide + 0x200, Mode.KERNEL)
    return data


@pytest.mark.parametrize("slide", [0, SLIDE])
def test_a_kernel_named_by_a_copy_of_kallsyms(workspace, slide):
    found = workspace.functions(kernel_recording(workspace, slide), "--kallsyms", "kallsyms")
    assert found == {"schedule": 2, "idle_loop": 1}


@pytest.mark.parametrize("options", [[], ["--kallsyms", "kallsyms"]], ids=["foreign", "all zeros"])
def test_a_kernel_without_symbols(workspace, options):
    answer = workspace.report(kernel_recording(workspace, hidden=True), *options)
    assert counts(answer["rows"], "symbol") == {None: 3}
    assert any("kallsyms" in entry["message"] for entry in answer["notes"])


def test_modules_and_bpf_programs(workspace):
    data, program = kernel_recording(workspace), MODULE + 0x100000
    data.mmap(MODULE, 0x4000, "/lib/modules/9.9/disk.ko", version=1, pid=-1, time=0)
    data.sample(MODULE + 0x10, Mode.KERNEL)
    for name in ("bpf_prog_1_filter", "bpf_prog_2_trace"):
        data.ksymbol(program, 0x80, name)
        data.sample(program + 0x10, Mode.KERNEL)
        data.ksymbol(program, 0x80, name, unregister=True)
    data.sample(program + 0x10, Mode.KERNEL)
    once = dict.fromkeys(
        ["idle_loop", "disk_read", "bpf_prog_1_filter", "bpf_prog_2_trace", None], 1
    )
    assert workspace.functions(data, "--kallsyms", "kallsyms") == {"schedule": 2, **once}


def test_a_symbol_without_a_size_does_not_take_its_stripped_neighbour(workspace):
    program = workspace.compile("trio.c", flags=["-g0", "-O0"])
    data = recording_of(program)
    workspace.run("strip", "-N", "alpha", program)
    assert workspace.functions(data) == {None: 6, "beta": 4, "omega": 2}
