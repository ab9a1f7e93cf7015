"""Small inputs that could cost much: one thing repeated tens of thousands of times."""

import json
import platform

import pytest

from support import Mode, PerfData, counts, jit, note_codes, recording_of
from support.archive import zstd
from support.caps import IS_SANITIZED, capped
from support.carried import PERF_MAP, Carrier
from support.perf_data import PAGE, PID

MANY = 50_000
KERNEL = 0xFFFFFFFF81000000


def report(workspace, data, *arguments):
    data.write(workspace / "perf.data")
    return json.loads(capped(workspace, "report", "--format=json", *arguments).stdout)


def test_a_chain_of_forks_that_each_map_something(workspace):
    """Each child sees what its parent mapped before the fork, and not what it mapped after."""
    data = PerfData()
    data.mmap(PAGE, PAGE, "/absent/first")
    for pid in range(PID, PID + MANY):
        data.mmap(pid * PAGE, PAGE, "/absent/before", pid=pid)
        data.fork(pid, pid=pid + 1)
        data.mmap(PAGE, PAGE, "/absent/after", pid=pid)
        data.sample(PAGE, pid=pid + 1)
        data.sample(pid * PAGE, pid=pid + 1)
    rows = report(workspace, data, "-s", "dso")["rows"]
    assert counts(rows, "dso") == {"/absent/first": MANY, "/absent/before": MANY}


@pytest.mark.parametrize("length", [200, 300])
def test_a_chain_of_forks_that_each_generate_code(workspace, length):
    data = jit.jit_recording()
    carried = Carrier(data)
    for number, pid in enumerate(range(PID, PID + length)):
        data.mmap(jit.CODE, jit.CODE_SIZE, "//anon", pid=pid)
        lines = jit.map_lines((number, 1, f"made{number}"))
        carried.file(PERF_MAP, f"/tmp/perf-{pid}.map", lines.encode(), pid=pid)
        data.fork(pid, pid=pid + 1)
    data.sample(jit.CODE, pid=PID + length)
    if length < 256:
        assert workspace.functions(data) == {"made0": 1}
    else:
        refusal = workspace.hotloop("report", data.write(workspace / "perf.data"), status=1)
        assert "over 256 forks" in refusal.stderr


def test_many_loads_at_one_address(workspace):
    data = jit.jit_recording()
    dump = jit.Dump(data, workspace / f"jit-{PID}.dump")
    sampled = {f"load{number}": 1 for number in (0, 1, 123_456, 199_999)}
    for name in (f"load{number}" for number in range(200_000)):
        dump.load(jit.CODE, name, jit.ADDING)
        data.sample(jit.CODE, repeat=sampled.get(name, 0))
    dump.write()
    data.write(workspace / "perf.data")
    result = capped(workspace, "report", "--format=json")
    assert counts(json.loads(result.stdout)["rows"], "symbol") == sampled
    assert IS_SANITIZED or result.peak_kib < 120_000


def test_many_loads_at_one_address_that_all_ran(workspace):
    data = jit.jit_recording()
    dump = jit.Dump(data, workspace / f"jit-{PID}.dump")
    for number in range(MANY):
        dump.lines(jit.CODE, [(0, number + 1, b"made.js")])
        dump.load(jit.CODE, f"load{number}", jit.ADDING)
        data.sample(jit.CODE)
    dump.write()
    data.write(workspace / "perf.data")
    result = capped(workspace, "report", "-s", "sym,srcline", "--format=json")
    lines = {row["symbol"]: row["line"] for row in json.loads(result.stdout)["rows"]}
    assert lines == {f"load{number}": number + 1 for number in range(MANY)}
    assert IS_SANITIZED or result.peak_kib < 130_000


def test_a_function_of_many_pieces_that_is_patched_as_often(workspace):
    data = jit.jit_recording()
    carried = Carrier(data)
    carried.file(PERF_MAP, jit.MAP, jit.map_lines((0, jit.CODE_SIZE, "vast")).encode())
    for number in range(1, 20_001):
        carried.save(jit.CODE + 16 * number, jit.ADDING)
        patched = carried.save(jit.CODE, jit.ADDING[:1] + bytes([number % 256]) + jit.ADDING[2:])
        data.sample(jit.CODE + jit.LOOP)
        carried.held(patched, carried.now(), changed=carried.now())
    assert counts(report(workspace, data)["rows"], "symbol") == {"vast": 20_000}


def test_many_kernels(workspace):
    data = PerfData()
    for number in range(1, 2 * MANY + 1):
        name, build_id = "[kernel.kallsyms]_text", number.to_bytes(20, "big")
        data.mmap(KERNEL + number * PAGE, PAGE, name, KERNEL, pid=-1, build_id=build_id)
    data.sample(KERNEL + PAGE, Mode.KERNEL)
    assert report(workspace, data)["samples"] == 1


def test_many_objects_that_each_have_a_note(workspace):
    data = PerfData()
    for number in range(MANY):
        data.ksymbol(KERNEL + 64 * number, 64, f"bpf_prog_{number}")
        data.sample(KERNEL + 64 * number, Mode.KERNEL)
    assert report(workspace, data, "-s", "sym,srcline")["samples"] == MANY


@pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the program is in its assembly language"
)
def test_loops_within_loops(workspace):
    """Each step may go back to the one before, which makes a loop around all that follow."""
    steps = "".join(f".L{i + 1}: inc %eax; je .L{i}\n" for i in range(MANY))
    (workspace / "ladder.s").write_text(f".globl main\nmain: .L0: nop\n{steps}ret\n")
    program = workspace.compile(workspace / "ladder.s", flags=["-g0", "-Wl,-z,noexecstack"])
    data = PerfData()
    data.sample(data.load(program) + program.address("main") + 4 * MANY - 3)
    data.write(workspace / "perf.data")
    loops = json.loads(capped(workspace, "loops", "--format=json").stdout)["loops"]
    assert max(loop["depth"] for loop in loops) == 128


@pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the program is in its assembly language"
)
@pytest.mark.parametrize("hot, cold", [(4 << 20, 0), (48 << 20, 0), (3 << 20, 3 << 20)])
def test_a_function_is_decoded_up_to_its_limit(workspace, hot, cold):
    def function(name, size, first):
        filling = f".fill {size // 8 - 1}, 8, 0x841f0f"  # no-ops of eight bytes
        symbol = f".type {name}, @function; .size {name}, {size}"
        return f"{symbol}; {name}: {first}; .p2align 3; {filling}\n"

    source = function("f", hot, "jz f.cold" if cold else "1: dec %eax; jnz 1b")
    (workspace / "vast.s").write_text(source + (function("f.cold", cold, "jz f+8") if cold else ""))
    program = workspace.compile(workspace / "vast.s", flags=["-g0", "-shared", "-nostdlib"])
    recording_of(program, {"f": 5}).write(workspace / "perf.data")
    loops = json.loads(capped(workspace, "loops", "--format=json").stdout)
    if hot + cold <= 4 << 20:
        assert len(loops["loops"]) == 1 and "large-function" not in note_codes(loops)
        return
    result = capped(workspace, "annotate", "--format=json")
    listing = json.loads(result.stdout)
    assert [row["samples"] for row in listing["functions"][0]["instructions"]] == [5]
    assert "large-function" in note_codes(listing) and "large-function" in note_codes(loops)
    assert IS_SANITIZED or result.peak_kib < 100_000


@pytest.mark.parametrize("count", [64, 65])
def test_functions_that_run_on_into_each_other(workspace, count):
    entries = "".join(
        f".type f{i}, %function; f{i}: nop\n.size f{i}, .Lend - f{i}\n" for i in range(count)
    )
    (workspace / "entries.s").write_text(f".globl main\nmain: nop\n{entries}ret\n.Lend:\n")
    program = workspace.compile(workspace / "entries.s", flags=["-g0", "-Wl,-z,noexecstack"])
    data = PerfData()
    base = data.load(program)
    for i in range(count):
        data.sample(base + program.address(f"f{i}"))
    data.write(workspace / "perf.data")
    if count == 64:
        assert len(workspace.json("annotate")["functions"]) == count
    else:
        refusal = workspace.hotloop("annotate", "--format=json", status=1)
        assert "over 64 functions share" in refusal.stderr and not refusal.stdout
    assert len(workspace.json("annotate", *["f1"] * 100)["functions"]) == 1


@pytest.mark.parametrize("padding_mib, is_read", [(8, True), (64, False)])
def test_a_compressed_binary(workspace, trio, padding_mib, is_read):
    padded = trio.path.read_bytes() + bytes(padding_mib << 20)
    (workspace / "packed").write_bytes(zstd(padded))
    data = recording_of(trio, path=workspace / "packed", build_id=trio.build_id)
    answer = report(workspace, data)
    assert ("alpha" in counts(answer["rows"], "symbol")) == is_read
    assert is_read or note_codes(answer)


def test_code_that_was_generated_in_one_place_at_different_times_is_not_shared(workspace):
    data = jit.jit_recording()
    dump = jit.Dump(data, workspace / f"jit-{PID}.dump")
    for number in range(100):
        dump.load(jit.CODE + number, f"load{number}", b"\x90" * 100 + jit.ADDING)
        data.sample(jit.CODE + number)
    dump.write()
    data.write(workspace / "perf.data")
    assert len(workspace.json("annotate", "--percent-limit=0")["functions"]) == 100
