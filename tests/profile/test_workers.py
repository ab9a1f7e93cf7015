"""Every command gives the same answer on one thread and on several.

The inputs are large enough to take each path that uses workers, and the recorder is made to need
its draining thread, so this is what CI runs under ThreadSanitizer. A new such path needs an input
here that reaches it.
"""

import random
from collections import Counter
from pathlib import Path

import pytest

from support import Binary, Event, Field, PerfData, jit, long_traces
from support.llvm_profile import BASE, Function, raw_profile
from support.perf_data import PID
from support.perf_event import USUAL_FIELDS
from support.recorder import require_recorder
from support.scenes import follow_text
from support.stacks import USER_MARKER, chain_event, folded

LONG_FUNCTION = """
volatile int sink;
#define TEN(x) x x x x x x x x x x
int main(void) { TEN(TEN(for (int i = 0; i < sink; i++) { TEN(sink += i;) })) }
"""


def many_units(workspace, flags, output):
    """Also has a long function, and no table of its units' addresses."""
    (workspace / "long.c").write_text(LONG_FUNCTION)
    unit = workspace.compile("inlining_other.c", flags=["-c"])
    units = [unit.path] * 400
    flags = ["-Wl,-z,muldefs", *flags]
    program = workspace.compile(workspace / "long.c", *units, flags=flags, output=output)
    workspace.run("objcopy", "--remove-section=.debug_aranges", program)
    return program


def library(workspace, name):
    """libc has compressed DWARF, if that is installed, and libstdc++ has long names."""
    return Binary(Path(workspace.run("g++", f"-print-file-name={name}").stdout.strip()).resolve())


def scattered(data, binaries, choose):
    """Maps the binaries, and gives addresses all over their code."""
    addresses = []
    for number, (binary, count) in enumerate(binaries.items(), 1):
        _, start, size = binary.code_segment
        start += data.load(binary, base=number << 32)
        addresses += (start + choose.randrange(size) for _ in range(count))
    return addresses


def write_broad(workspace, binaries, choose):
    data = jit.jit_recording(
        event=Event("cycles", USUAL_FIELDS | Field.CALLCHAIN, is_monotonic=True)
    )
    addresses = scattered(data, binaries, choose)
    dump = jit.Dump(data, workspace / f"jit-{PID}.dump")
    first = len(data.records)
    for number, ip in enumerate(addresses):
        if number % 100 == 0:
            dump.lines(jit.CODE, [(0, 1, b"hot.js")])
            dump.load(jit.CODE, f"compiled{number}", jit.ADDING)
        callers = [*choose.choices(addresses, k=2), jit.CODE + jit.LOOP]
        data.sample(ip, callchain=[USER_MARKER, ip, *callers], tid=PID + number % 3)
    data.records += data.records[first:] * (60_000 // len(addresses))
    dump.write()
    data.write(workspace / "perf.data")


def write_stack_copies(path, binaries, choose):
    fields = USUAL_FIELDS | Field.REGS_USER | Field.STACK_USER
    data = PerfData(Event("cycles", fields, register_mask=0b111 << 6))
    addresses = scattered(data, binaries, choose)
    for ip in addresses:
        stack = data.pack("64Q", *choose.choices(addresses, k=64))
        data.sample(ip, registers=(0x7010, 0x7000, ip), stack=stack)
    data.write(path)


def write_profiles(workspace):
    """Each module calls into the next."""
    (workspace / "raw").mkdir()
    for number in range(64):
        address = BASE + 0x1000 * number
        own = Function(f"entry{number}", [7], address=address, calls=[{address + 0x1000: 5}])
        shared = [Function(f"shared{index}", [number, index]) for index in range(100)]
        (workspace / f"raw/{number}.profraw").write_bytes(raw_profile([own, *shared]))


@pytest.fixture(scope="module")
def inputs(module_workspace):
    workspace, choose = module_workspace, random.Random(1)
    binaries = {
        many_units(workspace, [], "plain"): 1000,
        many_units(workspace, ["-gz"], "compressed"): 500,
        library(workspace, "libc.so.6"): 500,
        library(workspace, "libstdc++.so"): 1500,
    }
    write_broad(workspace, binaries, choose)
    write_stack_copies(workspace / "copies.data", binaries, choose)
    write_stack_copies(workspace / "few.data", dict.fromkeys(list(binaries)[1:], 10), choose)
    write_profiles(workspace)
    return workspace


def assert_same_for_any_number(workspace, command):
    results = [workspace.hotloop(*command.split(), "-j", jobs, text=False) for jobs in (1, 4)]
    assert results[0].stdout and len({(result.stdout, result.stderr) for result in results}) == 1


@pytest.mark.parametrize(
    "command",
    [
        "",
        "report -s tid,sym",
        "report -s srcline --format csv",
        "report --children --format json",
        "report --children -i copies.data",
        "loops",
        "annotate main --all",
        "annotate --format json -i few.data",
        "annotate --format csv -i few.data",
        "calls --bottom-up",
        "script --no-inline",
        "diff few.data few.data --by line",
        "export --to folded",
        "export --to html",
        "export --to svg",
        "export --to firefox",
        "export --to pprof",
        "export --to llvm-sample -d plain",
        "archive few.data -o out",
        "pgo merge -o - raw",
    ],
)
def test_samples_and_profiles(inputs, command):
    assert_same_for_any_number(inputs, command)


def test_many_stacks_that_differ_only_in_their_order(workspace):
    """They are more than a worker remembers, in a file whose pages are given back."""
    program, choose = workspace.compile("trio.c"), random.Random(1)
    data = PerfData(chain_event())
    base = data.load(program)
    inside = {name: base + program.address(name) + 1 for name in ("alpha", "beta", "main")}
    stacks = [tuple(choose.choices(list(inside), [5, 20, 1], k=24)) for _ in range(20_000)]
    first = len(data.records)
    for stack in stacks:
        addresses = [inside[name] for name in reversed(stack)]
        data.sample(addresses[0], callchain=[USER_MARKER, USER_MARKER, *addresses])
    data.records += data.records[first:] * 3
    recording = data.write(workspace / "perf.data")
    assert recording.stat().st_size > 16 << 20

    expected = {
        name: (4 * sum(name in stack for stack in stacks), 4 * sum(s[-1] == name for s in stacks))
        for name in inside
    }
    for jobs in ("1", "4"):
        rows = workspace.report(recording, "--children", "-j", jobs)["rows"]
        assert {row["symbol"]: (row["total_samples"], row["samples"]) for row in rows} == expected
    assert folded(workspace, recording, "-j", "4") == Counter(stacks * 4)


@pytest.mark.parametrize("make, count", [(long_traces.long_pt, 300), (long_traces.long_lbr, 1500)])
def test_branches(workspace, make, count):
    program = workspace.compile("busy_rounds.cpp", flags=["-static"], compiler="g++")
    execution = long_traces.one_round(follow_text(workspace, program, "40"))
    make(execution, count).write(workspace / "perf.data")
    for command in ("report --children", "loops"):
        assert_same_for_any_number(workspace, command)


def test_the_recorder_and_its_draining_thread_take_turns(workspace):
    """The command works until they have, however long that takes."""
    require_recorder()
    holder = workspace.compile("held_recorder.c", flags=["-shared", "-fPIC"])
    settings = workspace.preloading(holder)
    work = ": >started; until [ -e met ]; do kill -0 $PPID || exit; done"
    result = workspace.hotloop("record", "-N", "-e", "cpu-clock:u", "sh", "-c", work, env=settings)
    samples = sum(row["samples"] for row in workspace.report("perf.data", "-s", "comm")["rows"])
    assert samples > 0 and f" {samples:,} sample" in result.stderr
