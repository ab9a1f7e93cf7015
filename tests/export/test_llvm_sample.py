"""export --to llvm-sample: we agree with llvm-profgen, and clang applies what we write."""

import random
import re
from collections import Counter

import pytest

from support import PROGRAMS, REPOSITORY, Event, Field, PerfData, recording_of, require

FOR_PROFILING = ["-gline-tables-only", "-fdebug-info-for-profiling"]
NUMBERS = REPOSITORY / "examples" / "numbers.c"
each_clang = pytest.mark.parametrize("version", [14, 19])


def parse(text):
    """Each count that is not zero, by its path through functions and lines; then each head."""
    counts, heads, path = {}, {}, []
    for line in text.splitlines():
        depth = len(line) - len(line.lstrip())
        if not depth:
            name, _, head = line.rsplit(":", 2)
            path, heads[name] = [name], int(head)
            continue
        place, first, *targets = line.split()
        if not first.isdigit():
            path[depth:] = [place + first.rpartition(":")[0]]
            continue
        counts[(*path[:depth], place)] = int(first)
        for name, count in (target.rsplit(":", 1) for target in targets):
            counts[(*path[:depth], place, name)] = int(count)
    return {key: count for key, count in counts.items() if count}, heads


def export(workspace, data, *options):
    data.write(workspace / "perf.data")
    return workspace.hotloop("export", "--to", "llvm-sample", *options)


def branch_pairs(code):
    """Each direct branch within the code, with the first branch that can follow it."""
    branches = {}
    for address, text in code:
        direct = re.match(r"(j\w+|call) +(\w+) <[^@]*$", text)
        if direct or re.search("jmp|call|ret", text):
            branches[address] = direct and int(direct[2], 16)
    known = {address for address, _ in code}
    for source, target in branches.items():
        following = min((each for each in branches if each >= (target or 0)), default=None)
        if target in known and branches.get(following):
            yield (following, branches[following]), (source, target)


@pytest.mark.parametrize(
    "source, compiler", [(NUMBERS, "clang-19"), (PROGRAMS / "inlining.cpp", "clang++-19")]
)
def test_branch_records_give_llvm_profgens_counts(workspace, source, compiler):
    require("llvm-profgen-19")
    flags = [*FOR_PROFILING, "-fno-pic", "-no-pie"]
    binary = workspace.compile(source, compiler=compiler, flags=flags)
    symbols = workspace.run("nm", "-n", binary).stdout
    names = re.findall(r" [TtW] (main|format|_Z\w+)$", symbols, re.MULTILINE)
    code = [each for name in names for each in binary.instructions(name)]

    data = PerfData(Event("cycles", Field.IP | Field.TID | Field.TIME | Field.BRANCH_STACK))
    data.load(binary, base=0)
    generator, script = random.Random(0), ""
    for pair in branch_pairs(code):
        repeat = generator.randrange(1, 30)
        data.sample(pair[0][0], branches=[(*branch, 0) for branch in pair], repeat=repeat)
        records = " ".join(f"{source:#x}/{target:#x}/P/-/-/0" for source, target in pair)
        script += f" {pair[0][0]:x} {records}\n" * repeat
    (workspace / "script").write_text(script)
    profgen = ["--binary", binary.path, "--perfscript=script", "--format=text", "--output=theirs"]
    workspace.run("llvm-profgen-19", *profgen)

    ours, _ = parse(export(workspace, data).stdout)
    theirs, _ = parse((workspace / "theirs").read_text())
    # It also gathers all code without a line at line 0, which wraps to a large offset.
    assert ours == {key: n for key, n in theirs.items() if not re.match(r"6\d{4}", key[-1])}
    assert any("." in key[-1] for key in ours), "a discriminator"
    assert source == NUMBERS or max(map(len, ours)) > 3, "calls inlined into inlined calls"


def test_an_indirect_call_has_its_targets_and_clang_promotes_it(workspace):
    source = workspace / "calls.c"
    source.write_text(
        "int often(int x) { return x + 1; }\n"
        "int rarely(int x) { return x - 1; }\n"
        "int (*volatile hook)(int);\n"
        "int main(int count, char **words) {\n"
        "    return 2 * hook(count);\n"
        "}\n"
    )
    binary = workspace.compile(source, compiler="clang", flags=FOR_PROFILING)
    data = PerfData(Event("cycles", Field.IP | Field.TID | Field.TIME | Field.BRANCH_STACK))
    base = data.load(binary)

    def find(function, mnemonic):
        return base + binary.address_of(function, mnemonic)

    call = find("main", "call")
    for name, count in (("often", 900), ("rarely", 100)):
        entry = (base + binary.address("_start"), base + binary.address("main"), 0)
        taken = [(find(name, "ret"), call + 2, 0), (call, base + binary.address(name), 0), entry]
        data.sample(call, branches=taken, repeat=count)
    export(workspace, data, "-o", "calls.prof")
    text = (workspace / "calls.prof").read_text()
    assert re.search(r"^ 1: 1000 often:900 rarely:100$", text, re.MULTILINE)
    assert parse(text)[1] == {"main": 1000, "often": 900, "rarely": 100}
    use = ["-O2", *FOR_PROFILING, "-fprofile-sample-use=calls.prof", "-Rpass=pgo-icall-prom", "-c"]
    assert "Promote indirect call to often" in workspace.run("clang", *use, source).stderr


def test_a_sample_counts_for_its_whole_block(workspace):
    source = workspace / "lines.c"
    source.write_text(
        "volatile int a, b;\n"
        "int main(void) {\n"
        "    a = 1;\n"
        "    b = 2;\n"
        "    return 0;\n"
        "}\n"
    )
    binary = workspace.compile(source, compiler="clang", flags=FOR_PROFILING)
    count = 100 * 12 // len(binary.instructions("main"))
    result = export(workspace, recording_of(binary, {"main": 12, "_start": 5}))
    assert result.stdout == f"main:{3 * count}:{count}\n 1: {count}\n 2: {count}\n 3: {count}\n"
    assert "left out" in result.stderr and "5 samples" in result.stderr


def test_without_debug_information_nothing_is_written(workspace):
    recording_of(workspace.compile("trio.c", flags=["-g0"])).write(workspace / "perf.data")
    result = workspace.hotloop("export", "--to", "llvm-sample", "-o", "out", status=1)
    assert "-fdebug-info-for-profiling" in result.stderr
    assert not (workspace / "out").exists()


@each_clang
def test_clang_applies_the_profile_of_a_real_recording(workspace, version):
    """What clang then inlines varies with where the few samples fell, so it is not checked."""
    clang = f"clang-{version}"
    binary = workspace.compile(NUMBERS, compiler=clang, flags=FOR_PROFILING)
    workspace.record(binary.path, 4_000_000)
    workspace.hotloop("export", "--to", "llvm-sample", "-o", "numbers.prof")

    build = [clang, "-O2", *FOR_PROFILING, "-Werror", "-c", NUMBERS]
    use = ["-fprofile-sample-use=numbers.prof", "-Rpass-analysis=sample-profile"]
    remarks = workspace.run(*build, *use).stderr
    applied = Counter(re.findall(r"numbers.c:(\d+):\d+: remark: Applied [1-9]", remarks))
    assert len(applied) >= 5


def test_gccs_discriminators_are_not_taken_for_factors(workspace):
    source = workspace / "many.c"
    tests = " && ".join(f"a != {number}" for number in range(40))
    source.write_text(f"volatile int a;\nint main(void) {{\n    return {tests};\n}}\n")
    binary = workspace.compile(source, flags=["-O0"])
    data = PerfData()
    base = data.load(binary)
    for address, _ in binary.instructions("main"):
        data.sample(base + address)
    counts, _ = parse(export(workspace, data).stdout)
    assert set(counts.values()) == {100}
