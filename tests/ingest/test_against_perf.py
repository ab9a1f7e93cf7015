"""On real recordings, hotloop counts what `perf script` prints."""

import os
import re
from collections import Counter, namedtuple

import pytest

from support import counts, note_codes
from support.binary import addresses_by_name

Sample = namedtuple("Sample", "comm pid tid period symbol offset dso")
LINE = re.compile(r"(.*?) +(\d+)/(\d+) +(\d+) +\w+ (\S+?)(?:\+(0x\w+))? \((.*)\)")
FIELDS = "comm,pid,tid,period,ip,sym,symoff,dso"


def perf_samples(workspace, recording):
    samples = []
    for line in workspace.perf_script(recording, FIELDS, "--no-demangle"):
        comm, pid, tid, period, symbol, offset, dso = LINE.fullmatch(line).groups()
        dso = dso.replace("[vdso32]", "[vdso]")  # perf's own name for what was recorded as [vdso]
        numbers = int(pid), int(tid), int(period)
        samples.append(Sample(comm, *numbers, symbol, int(offset or "0", 16), dso))
    assert len(samples) > 100
    return samples


def is_comparable(dso, symbol):
    """Leaves out what perf gets wrong, and other tests check against objdump instead.

    It stretches symbols of size 0, such as _init, over the PLT; it gives ifunc stubs no name; and
    it names the vdso's local code after a neighbour.
    """
    stub = symbol in (None, "[unknown]", "_init") or symbol.endswith("@plt")
    return not stub and dso != "[vdso]"


def whole_of(symbol):
    return symbol and re.split(r"\.cold|\.part\.", symbol)[0]


def identity(dso, symbol, joins_parts=True):
    """perf prefers other aliases, and gives the parts of a function rows of their own."""
    name = (whole_of(symbol) if joins_parts else symbol).split("@")[0]
    return addresses_by_name(dso).get(name, name)


def assert_same_functions(workspace, recording, samples):
    rows = workspace.report(recording)["rows"]
    assert counts(rows, "dso") == Counter(sample.dso for sample in samples)
    ours = [row for row in rows if is_comparable(row["dso"], row["raw_symbol"])]
    theirs = Counter(
        (each.dso, identity(each.dso, each.symbol))
        for each in samples
        if is_comparable(each.dso, each.symbol)
    )
    identified = [{**row, "identity": identity(row["dso"], row["raw_symbol"])} for row in ours]
    assert counts(identified, "dso", "identity") == theirs


@pytest.fixture(scope="module")
def varied(module_workspace):
    return module_workspace.compile("varied.c", flags=["-pthread"])


@pytest.fixture(scope="module")
def recording(module_workspace, varied):
    return module_workspace.record(varied)


@pytest.fixture(scope="module")
def samples(module_workspace, recording):
    return perf_samples(module_workspace, recording)


def test_objects_and_functions(module_workspace, recording, samples):
    assert_same_functions(module_workspace, recording, samples)


def test_threads_and_their_names(module_workspace, recording, samples):
    rows = module_workspace.report(recording, "-s", "comm,pid,tid")["rows"]
    periods = counts([each._asdict() for each in samples], "comm", "pid", "tid", of="period")
    assert counts(rows, "comm", "pid", "tid", of="period") == periods
    assert "sorter" in counts(rows, "comm")


def test_instructions(module_workspace, recording, samples):
    samples = [each for each in samples if is_comparable(each.dso, each.symbol)]
    names = {each.symbol.split("@")[0] for each in samples}
    ours = Counter()
    for function in module_workspace.json("annotate", "-i", recording, *names)["functions"]:
        for instruction in function["instructions"] if function["dso"] != "[vdso]" else []:
            name = identity(function["dso"], function["raw_symbol"], False)
            ours[function["dso"], name, instruction["offset"]] += instruction["samples"]
    assert +ours == Counter(
        (each.dso, identity(each.dso, each.symbol, False), each.offset) for each in samples
    )


@pytest.mark.parametrize(
    "options, output",
    [
        (["-z"], "perf.data"),
        ([], "-"),
        (["--threads"], "perf.data"),
        (["--threads", "-z"], "perf.data"),
        (["--buildid-mmap"], "perf.data"),
        (["--no-buildid"], "perf.data"),
        (["-g", "--sample-cpu", "--data", "--weight", "--intr-regs", "-R"], "perf.data"),
        (["--call-graph", "dwarf,512", "--switch-events"], "perf.data"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else value,
)
def test_ways_of_recording(workspace, varied, options, output):
    recording = workspace.record(varied, options=options, output=output)
    assert_same_functions(workspace, recording, perf_samples(workspace, recording))


def test_a_recording_without_timestamps(workspace, varied):
    """On one CPU, or perf meets samples before their mappings and leaves them unknown."""
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    try:
        recording = workspace.record(varied, options=["-c", "250000", "--no-timestamp"])
    finally:
        os.sched_setaffinity(0, cpus)
    assert_same_functions(workspace, recording, perf_samples(workspace, recording))


def test_a_recording_without_times(workspace, trio):
    recording = workspace.record(trio, options=["--per-thread"])
    assert_same_functions(workspace, recording, perf_samples(workspace, recording))


@pytest.mark.parametrize(
    "events", ["cpu-clock:u,task-clock:u", "{cpu-clock,task-clock}:u", "{cpu-clock,task-clock}:uS"]
)
def test_several_events(workspace, trio, events):
    recording = workspace.record(trio, event=events)
    theirs = [line.split() for line in workspace.perf_script(recording, "period,event")]
    ours = workspace.json("info", "-i", recording)["events"]
    theirs = [{"name": name[:-1], "samples": 1, "period": int(period)} for period, name in theirs]
    assert len(counts(theirs, "name")) == 2
    for column in ("samples", "period"):
        assert counts(ours, "name", of=column) == counts(theirs, "name", of=column)


def kernel_addresses():
    with open("/proc/kallsyms") as kallsyms:
        return {fields[2]: int(fields[0], 16) for fields in map(str.split, kallsyms)}


def test_the_kernel(workspace, varied):
    recording = workspace.record(varied, event="cpu-clock")
    theirs = [each for each in perf_samples(workspace, recording) if "kernel" in each.dso]
    addresses = kernel_addresses()
    if not theirs or not any(addresses.values()):
        pytest.skip("this user may not profile the kernel")
    answer = workspace.report(recording)
    rows = [row for row in answer["rows"] if "kernel" in row["dso"]]
    # By address, since either may pick any of a function's aliases.
    ours = [{**row, "address": addresses.get(whole_of(row["raw_symbol"]))} for row in rows]
    assert counts(ours, "address") == Counter(addresses.get(whole_of(s.symbol)) for s in theirs)
    assert not note_codes(answer) & {"missing-binary", "build-id-mismatch"}


def test_a_32_bit_program(workspace):
    recording = workspace.record(workspace.compile("trio.c", flags=["-m32"]))
    assert_same_functions(workspace, recording, perf_samples(workspace, recording))
