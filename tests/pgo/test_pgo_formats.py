"""Public and made-up LLVM profiles: every layout, the rules of merging, and bad input."""

import csv
import random
import re
import struct

import pytest

from support import note, note_codes, require
from support.llvm_profile import BASE, IR_LEVEL, Function, contents, raw_profile

# LLVM 14 finds no call target in a big-endian profile.
PROFDATA_OF_RAW = {(8, "<"): 14, (10, "<"): 19, (10, ">"): 19}
HIGHEST = 2**64 - 1

PAIR = [
    Function("caller", [7, 0, 2**40], 0xABC, 0x1000, [{0x2000: 5, 0x3000: 2}, {}], [{8: 3}]),
    Function("file.c:_Z6calleei", [5], 0xDEF, 0x2000),
]


def write(workspace, name, functions, **layout):
    (workspace / name).parent.mkdir(exist_ok=True)
    (workspace / name).write_bytes(raw_profile(functions, **layout))
    return name


def counters(answer):
    return {each["raw_name"]: each["counters"] for each in answer["functions"]}


def calls(answer, name="caller"):
    [function] = [each for each in answer["functions"] if each["name"] == name]
    sites = function["indirect_calls"]
    return [[(target["name"], target["count"]) for target in site["targets"]] for site in sites]


def refusal(workspace, *inputs, status=1):
    message = workspace.hotloop("pgo", "merge", "-o", "out", *inputs, status=status).stderr
    assert not (workspace / "out").exists()
    return message


def indexed_version(path):
    return struct.unpack_from("<I", path.read_bytes(), 8)[0]


@pytest.mark.parametrize("name", ["v4.profdata", "v7.profdata", "v10.profdata", "v10.profraw"])
def test_public_files_merge_to_what_llvm_reads_in_them(workspace, recordings, name):
    require("llvm-profdata-19")
    workspace.hotloop("pgo", "merge", "-o", "out", recordings / "llvm" / name)
    expected = contents(workspace, "llvm-profdata-19", recordings / "llvm" / name)
    assert contents(workspace, "llvm-profdata-19", "out") == expected


def test_public_raw_files_of_older_versions(workspace, recordings):
    def read(name):
        return counters(workspace.json("pgo", "show", recordings / "llvm" / name))

    # The second is the first, merged with --sparse.
    ran = {name: counts for name, counts in read("v8.profraw").items() if any(counts)}
    assert ran == read("v7.profdata")
    # Three compilers ran one program, whose loops have 100 rounds each.
    for name in ("v5.profraw", "v7.profraw", "v10.profraw"):
        assert (len(read(name)), read(name)["simple_loops"]) == (12, [1, 100, 100, 75])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("version", range(5, 12))
def test_every_raw_layout(workspace, version, bits, order):
    name = write(workspace, "a.profraw", PAIR, version=version, bits=bits, order=order)
    answer = workspace.json("pgo", "show", name)
    assert counters(answer) == {function.name: function.counters for function in PAIR}
    assert calls(answer) == [[("file.c:callee(int)", 5), (None, 2)], []]

    workspace.hotloop("pgo", "merge", "-o", "out", name)
    assert indexed_version(workspace / "out") == {5: 5, 9: 11, 10: 12, 11: 13}.get(version, 7)
    assert workspace.json("pgo", "show", "out") == answer
    if release := PROFDATA_OF_RAW.get((version, order)):
        profdata = f"llvm-profdata-{release}"
        require(profdata)
        assert contents(workspace, profdata, "out") == contents(workspace, profdata, name)


@pytest.mark.parametrize("version", range(4, 13))
def test_llvm_reads_every_indexed_version(workspace, version):
    require("llvm-profdata-19")
    name = write(workspace, "a.profraw", PAIR, version=10)
    workspace.hotloop("pgo", "merge", "-o", "out", "--indexed-version", version, name)
    assert indexed_version(workspace / "out") == version
    expected = contents(workspace, "llvm-profdata-19", name)
    assert contents(workspace, "llvm-profdata-19", "out") == expected


def test_indexed_version_14_packs_its_bitmaps(workspace):
    functions = [Function("f", [3], bitmap=b"\x05\x81\x07"), *PAIR]
    name = write(workspace, "a.profraw", functions, version=11, uniform=5)
    notes = workspace.hotloop("pgo", "merge", "-o", "14", "--indexed-version", 14, name).stderr
    assert "GPU" in notes
    # A hash, one counter, the bitmap, and no uniformity.
    assert struct.pack("<4Q8sQ", 1, 1, 3, 3, b"\x05\x81\x07", 0) in (workspace / "14").read_bytes()
    for output, source in (("direct", name), ("through-14", "14")):
        workspace.hotloop("pgo", "merge", "-o", output, "--indexed-version", 12, source)
    assert (workspace / "direct").read_bytes() == (workspace / "through-14").read_bytes()


@pytest.mark.parametrize(
    "hashes, version, is_certain",
    [
        ([0x18] * 9, 12, True),
        ([0xFABC << 48] + [0x0ABC << 48] * 8, 12, True),
        ([0x0ABC << 48] * 9, 13, True),
        ([0x0ABC << 48], 12, False),
    ],
)
def test_front_end_hashes_tell_the_compiler(workspace, hashes, version, is_certain):
    functions = [Function(f"f{i}", [1], each) for i, each in enumerate(hashes)]
    name = write(workspace, "a.profraw", functions, version=10, flags=0)
    notes = workspace.hotloop("pgo", "merge", "-o", "out", name).stderr
    assert (indexed_version(workspace / "out"), notes == "") == (version, is_certain)


def random_functions(generator):
    """Some of 40 functions, each of which has the same shape every time."""

    def site(values):
        chosen = generator.sample(values, generator.randrange(4))
        return {value: generator.randrange(1, 1000) for value in chosen}

    numbers = generator.sample(range(40), 30)
    addresses = [0x1000 + number for number in numbers]
    return [
        Function(
            f"f{number // 2}",
            [generator.randrange(10**number % 10**9 + 1) for _ in range(1 + number % 5)],
            hash=number,
            address=0x1000 + number,
            calls=[site([a for a in addresses if a % 2]) for _ in range(number % 3)],
            sizes=[site(range(9)) for _ in range(number % 2)],
            bitmap=generator.randbytes(number % 4),
        )
        for number in numbers
    ]


@pytest.mark.parametrize("seed", range(3))
def test_random_merges_are_llvms_for_any_order_and_jobs(workspace, seed):
    require("llvm-profdata-19")
    generator = random.Random(seed)
    lines, repeated = [], []
    for i in range(40):
        name = write(workspace, f"{i}.profraw", random_functions(generator), version=10)
        weight = generator.randrange(1, 5)
        lines.append(f"{weight},{name}\n")
        repeated += [name] * weight
    results = set()
    for jobs in (1, 2, 5):
        generator.shuffle(lines)
        (workspace / "list").write_text("".join(lines))
        workspace.hotloop("pgo", "merge", "-o", "out", "-f", "list", "-j", jobs)
        results.add((workspace / "out").read_bytes())
    assert len(results) == 1
    # llvm-profdata forgets the weight of a value that a site did not have before.
    workspace.run("llvm-profdata-19", "merge", "-o", "theirs", *repeated)
    expected = contents(workspace, "llvm-profdata-19", "theirs")
    assert contents(workspace, "llvm-profdata-19", "out") == expected


@pytest.mark.parametrize("version, highest", [(8, HIGHEST), (10, HIGHEST - 2)])
def test_sums_saturate_as_the_compiler_expects(workspace, version, highest):
    caller = Function("caller", [2**62, 2**63, 1], address=1, calls=[{1: 2**63}])
    name = write(workspace, "a.profraw", [caller], version=version)
    result = workspace.hotloop("pgo", "merge", "-o", "out", name, "-w", f"3,{name}")
    assert "do not fit into 64 bits" in result.stderr
    answer = workspace.json("pgo", "show", "out")
    assert counters(answer) == {"caller": [highest, highest, 4]}
    assert calls(answer) == [[("caller", HIGHEST)]]


def test_a_site_keeps_its_commonest_255_values(workspace):
    callees = [Function(f"f{i}", [1], address=i) for i in range(1, 301)]
    for name, part in (("a", range(1, 151)), ("b", range(151, 301))):
        write(workspace, name, [Function("caller", [1], calls=[{i: i for i in part}]), *callees])
    assert "255" in workspace.hotloop("pgo", "merge", "-o", "out", "a", "b").stderr
    expected = [(f"f{i}", i) for i in range(300, 45, -1)]
    assert calls(workspace.json("pgo", "show", "out")) == [expected]
    assert "251 other targets" in workspace.hotloop("pgo", "show", "out").stdout


def test_unknown_targets_do_not_add_up_to_a_dominant_one(workspace):
    caller = Function("caller", [1], address=1, calls=[{1: 40, 2: 35, 3: 25}])
    name = write(workspace, "a.profraw", [caller])
    expected = [[("caller", 80), (None, 70), (None, 50)]]
    assert calls(workspace.json("pgo", "show", name, name)) == expected


@pytest.mark.parametrize(
    "address, others, target, code",
    [
        (BASE, [["callee"]], "callee", None),
        (BASE, [["callee"], ["callee"]], "callee", None),
        (BASE, [["callee"], ["stranger"]], None, "ambiguous-target"),
        (BASE, [["callee", "twin"]], None, "ambiguous-target"),
        (BASE, [["caller"]], None, "unknown-target"),
        (0x401000, [["callee"]], None, "unknown-target"),
    ],
    ids=["one", "one twice", "two modules", "two functions", "own module", "fixed address"],
)
def test_targets_in_other_modules(workspace, address, others, target, code):
    write(workspace, "raw/main", [Function("caller", [1], address=BASE + 64, calls=[{address: 9}])])
    for i, names in enumerate(others):
        sites = [{}] * (names == ["caller"])
        functions = [Function(name, [9], address=address, calls=sites) for name in names]
        write(workspace, f"raw/{i}", functions)
    answer = workspace.json("pgo", "show", "raw")
    assert calls(answer) == [[(target, 9)]]
    assert code in note_codes(answer) if code else answer["notes"] == []


def test_a_folder_is_not_counted_twice_through_its_merged_profile(workspace):
    write(workspace, "raw/a.profraw", PAIR)
    write(workspace, "raw/deeper/b", PAIR)
    (workspace / "raw/README").write_text("not a profile")
    for _ in range(2):
        workspace.hotloop("pgo", "merge", "-o", "raw/all.profdata", "raw")
    answer = workspace.json("pgo", "show", "raw")
    assert answer["functions"] == workspace.json("pgo", "show", "raw/all.profdata")["functions"]
    assert counters(answer)["file.c:_Z6calleei"] == [10]
    assert "all.profdata" in note(answer, "skipped-profile")["message"]


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_list_as_people_save_it(workspace, newline):
    write(workspace, "a, b.profraw", PAIR)
    text = "\ufeff2,a, b.profraw\r\n\r\n# a comment\r\n a, b.profraw \r\n10, a, b.profraw"
    answer = workspace.json("pgo", "show", "-f", "-", input=text.replace("\r\n", newline).encode())
    assert counters(answer)["file.c:_Z6calleei"] == [5 * 13]
    for bad in ("0,a, b.profraw", "-1,a, b.profraw", "missing", "a\0"):
        (workspace / "list").write_text(f"\n{bad}\n", newline=newline)
        assert "list:2: " in refusal(workspace, "-f", "list")


def test_csv_has_every_function_site_and_target(workspace):
    name = write(workspace, "a.profraw", [Function("hottest", [2**50]), *PAIR])
    text = workspace.hotloop("pgo", "show", name, "--format", "csv").stdout
    fields = ("functions.name", "counters", "site", "name", "count")
    assert [tuple(row[field] for field in fields) for row in csv.DictReader(text.splitlines())] == [
        ("hottest", f"{2**50}", "", "", ""),
        ("caller", f"7 0 {2**40}", "0", "file.c:callee(int)", "5"),
        ("caller", f"7 0 {2**40}", "0", "", "2"),
        ("caller", f"7 0 {2**40}", "1", "", ""),
        ("file.c:callee(int)", "5", "", "", ""),
    ]


@pytest.mark.parametrize(
    "functions, layout, cause",
    [
        (PAIR, {"version": 12}, "version 12"),
        (PAIR, {"version": 4}, "version 4"),
        (PAIR, {"version": 10}, "different compilers"),
        (PAIR, {"flags": 0}, "without -fprofile-generate"),
        (PAIR, {"flags": IR_LEVEL | 1 << 58}, "-pgo-instrument-entry"),
        (PAIR, {"flags": IR_LEVEL | 1 << 59}, "counters only"),
        (PAIR, {"flags": IR_LEVEL | 1 << 40}, "flags"),
        ([Function("caller", [1], 0xABC)], {}, "caller has other counters than in raw/00"),
        ([Function("caller", [1, 2, 3], 0xABC)], {}, "caller has other value sites"),
    ],
)
def test_a_profile_that_disagrees_is_refused_by_name(workspace, functions, layout, cause):
    for i in range(32):
        write(workspace, f"raw/{i:02}", PAIR)
    write(workspace, "raw/17-odd", functions, **layout)
    message = refusal(workspace, "-j", 4, "raw")
    assert message.startswith("hotloop: raw/17-odd: ") and cause in message


def test_an_empty_file_is_left_out_with_a_note(workspace):
    (workspace / "killed.profraw").touch()
    assert "killed.profraw: empty" in refusal(workspace, "killed.profraw")
    answer = workspace.json("pgo", "show", "killed.profraw", write(workspace, "a", PAIR))
    assert "killed.profraw" in note(answer, "skipped-profile")["message"]


def test_wrong_usage(workspace):
    name = write(workspace, "a.profraw", PAIR)
    assert "name a profile" in refusal(workspace, status=2)
    assert "WEIGHT,FILE" in refusal(workspace, "-w", name, status=2)
    assert "4 to 14" in refusal(workspace, "--indexed-version", 99, name, status=2)
    assert "-o" in workspace.hotloop("pgo", "merge", name, status=2).stderr
    assert "is a raw" in workspace.hotloop("pgo", "merge", "-o", name, name, status=2).stderr
    for words in (["pgo"], ["pgo", "shw", name]):
        assert "pgo show" in workspace.hotloop(*words, status=2).stderr
    for word in ("show", "merge"):
        assert f"Usage: hotloop pgo {word}" in workspace.hotloop("pgo", word, "--help").stdout


@pytest.mark.parametrize("kind", ["raw", "indexed"])
def test_damage_is_refused_or_harmless(workspace, kind):
    write(workspace, "raw", PAIR, version=10)
    workspace.hotloop("pgo", "merge", "-o", "indexed", "raw")
    whole = (workspace / kind).read_bytes()
    generator = random.Random(1)
    for size in generator.sample(range(1, len(whole)), 40):
        (workspace / "bad").write_bytes(whole[:size])
        assert re.match("hotloop: bad: (cut short|not a raw)", refusal(workspace, "bad"))
    for _ in range(80):
        damaged = bytearray(whole)
        damaged[generator.randrange(len(whole))] = generator.choice([0, 1, 0x7F, 0xFF])
        (workspace / "bad").write_bytes(damaged)
        workspace.hotloop("pgo", "show", "bad", status=(0, 1))
