"""The Firefox Profiler's processed format: its invariants, and its totals against ours."""

import gzip
import json
import random
import re
import uuid
from collections import Counter, namedtuple
from itertools import accumulate

from support import REPOSITORY, Event, PerfData, counts, recording_of
from support.stacks import USER_MARKER, chain_event, folded

Sample = namedtuple("Sample", "thread time weight cpu frames")

# What each column of version 70 indexes, and what stands for none.
STRING, PLAIN = ("stringArray",), None
COLUMNS = {
    "stackTable": dict(frame=("frameTable",), prefixOffset=PLAIN),
    "frameTable": dict(
        func=("funcTable",),
        lib=("libs", -1),
        category=("categories",),
        nativeSymbol=("nativeSymbols", None),
        originalLocation=("sourceLocationTable", None),
        **dict.fromkeys("address inlineDepth subcategory innerWindowID line column".split()),
    ),
    "funcTable": dict(
        name=STRING,
        resource=("resourceTable", -1),
        source=("sources", None),
        originalLocation=("sourceLocationTable", None),
        **dict.fromkeys("isJS relevantForJS lineNumber columnNumber".split()),
    ),
    "nativeSymbols": dict(libIndex=("libs",), name=STRING, address=PLAIN, functionSize=PLAIN),
    "resourceTable": dict(name=STRING, host=(*STRING, None), type=PLAIN),
    "sources": dict(
        filename=STRING,
        sourceMapURL=(*STRING, None),
        **dict.fromkeys("id startLine startColumn content".split()),
    ),
    "sourceLocationTable": dict(source=("sources",), line=PLAIN, column=PLAIN),
}


def rows(table):
    """A table's rows as dictionaries. All its columns must have its length."""
    columns = {name: column for name, column in table.items() if isinstance(column, list)}
    assert {len(column) for column in columns.values()} == {table["length"]}
    return [dict(zip(columns, values)) for values in zip(*columns.values())]


class Profile:
    """Checks an export as it reads it, and replaces each index by what it refers to."""

    def __init__(self, workspace, *arguments):
        whole = json.loads(workspace.hotloop("export", "--to", "firefox", *arguments).stdout)
        self.meta, self.threads, shared = whole["meta"], whole["threads"], whole["shared"]
        assert self.meta["preprocessedProfileVersion"] == 70 and self.meta["interval"] > 0
        assert "grey" in [category["color"] for category in self.meta["categories"]]
        assert len(set(shared["stringArray"])) == len(shared["stringArray"])
        tables = {name: rows(shared[name]) for name in COLUMNS}
        tables.update(libs=whole["libs"], stringArray=shared["stringArray"])
        tables.update(categories=[category["name"] for category in self.meta["categories"]])
        for name, columns in COLUMNS.items():
            assert shared[name].keys() == {"length", *columns}
            for column, (target, *none) in ((c, how) for c, how in columns.items() if how):
                for row in tables[name]:
                    assert row[column] in none or row[column] >= 0
                    row[column] = None if row[column] in none else tables[target][row[column]]
        stacks = []
        for row in tables["stackTable"]:
            assert 0 <= row["prefixOffset"] <= len(stacks)
            callers = stacks[-row["prefixOffset"]] if row["prefixOffset"] else ()
            stacks.append((*callers, row["frame"]))
        self.samples = [sample for thread in self.threads for sample in self.read(thread, stacks)]

    def read(self, thread, stacks):
        deltas = thread["samples"]["timeDeltas"]
        assert isinstance(thread["pid"], str) and min(deltas) >= 0 and not rows(thread["markers"])
        for time, row in zip(accumulate(deltas), rows(thread["samples"])):
            weight, frames = row.get("weight", 1), stacks[row["stack"]]
            yield Sample(thread["tid"], round(time, 3), weight, row["threadCPUDelta"], frames)

    def weigh(self, key_of, scale=1):
        weights = Counter()
        for sample in self.samples:
            weights[key_of(sample)] += round(sample.weight * scale)
        return weights


def names(sample):
    return tuple(frame["func"]["name"] for frame in sample.frames)


def test_every_sample_keeps_its_thread_time_weight_and_stack(workspace, trio):
    chance, functions = random.Random(3), ["alpha", "beta", "omega"]
    data = recording_of(trio, {}, PerfData(chain_event("cycles")))
    base = data.load(trio)
    data.fork(100, pid=200)
    data.fork(100, tid=7)
    data.comm("helper \x1b\udcff", tid=7)
    expected = []
    for number in range(6000):
        pid, tid = chance.choice([(100, 100), (100, 7), (200, 200)])
        chain = [base + trio.address(chance.choice(functions)) + 1 for _ in range(number % 4 + 1)]
        time, period = 100_000 * (number % 3) + 37 * number, chance.randint(1, 999)
        values = dict(pid=pid, tid=tid, time=2 * 10**9 + 1000 * time, period=period)
        data.sample(chain[0], callchain=[USER_MARKER, *chain], **values)
        expected.append((tid, time / 1000, period))
    data.write(workspace / "perf.data")

    profile = Profile(workspace)
    assert sorted(sample[:3] for sample in profile.samples) == sorted(expected)
    assert profile.weigh(names) == folded(workspace, "perf.data")
    fields = "pid tid name processName isMainThread".split()
    assert [[thread[field] for field in fields] for thread in profile.threads] == [
        ["100", 100, "trio", "trio", True],
        ["100", 7, "helper \\x1bÿ", "trio", False],
        ["200", 200, "trio", "trio", True],
    ]
    assert "filtered" not in profile.meta["product"]
    for options in (
        ["--focus", "beta", "--tid", "7"],
        ["--time", "2.1,2.2", "--weight", "samples"],
        ["--ignore", "alpha", "--no-inline"],
        ["--hide", "beta", "--root", "tid"],
        ["--show", "alpha", "--ignore", "omega"],
        ["--fold-recursion", "--root", "comm"],
    ):
        profile = Profile(workspace, *options)
        assert profile.weigh(names) == folded(workspace, "perf.data", *options)
        assert profile.meta["product"].endswith("(filtered)")


def test_lines_and_addresses_are_those_of_binutils(workspace):
    program = workspace.compile("two_jobs.c", flags=["-no-pie"])
    data = recording_of(program, {})
    addresses = []
    for name in ("tuned", "main"):
        listing = workspace.run("objdump", f"--disassemble={name}", program).stdout
        addresses += [int(text, 16) for text in re.findall(r"^ +(\w+):.*\t.*\t", listing, re.M)]
    base = data.load(program)
    for address in addresses:
        data.sample(base + address)
    data.write(workspace / "perf.data")
    profile = Profile(workspace)
    ours = counts(workspace.report("perf.data", "-s", "inline")["rows"], "inline")
    assert profile.weigh(lambda sample: names(sample)[-1]) == ours and ours["work_for"]

    for address, sample in zip(addresses, profile.samples, strict=True):
        frame = sample.frames[-1]
        assert frame["address"] == address - 0x400000
        command = "addr2line", "-fie", program, hex(address)
        scopes = workspace.run(*command).stdout.splitlines()
        position = f"{frame['func']['source']['filename']}:{frame['line']}"
        assert (frame["func"]["name"], position) == (scopes[0], scopes[1].split()[0])
        assert frame["inlineDepth"] == len(scopes) // 2 - 1 and frame["category"] == "Own code"
        symbol = frame["nativeSymbol"]
        assert 0x400000 + symbol["address"] == program.address(symbol["name"])
        guid = uuid.UUID(bytes_le=program.build_id[:16]).hex.upper()
        assert (frame["lib"]["breakpadId"], symbol["libIndex"]) == (guid + "0", frame["lib"])


def test_waits_are_included_and_use_no_cpu(workspace):
    program = workspace.compile(REPOSITORY / "examples/bank.c", flags=["-pthread"])
    workspace.record(program, options=["--switch-events"])
    profile = Profile(workspace)
    assert {thread["samples"]["weightType"] for thread in profile.threads} == {"tracing-ms"}
    wall = workspace.report("perf.data", "-e", "wall", "-s", "tid")["rows"]
    assert profile.weigh(lambda sample: sample.thread, 10**6) == counts(wall, "tid", of="period")
    waited = profile.weigh(lambda sample: sample.frames[-1]["category"], 10**6)["Waiting"]
    assert waited == workspace.report("perf.data", "-e", "off-cpu")["period"] > 0
    assert profile.meta["sampleUnits"]["threadCPUDelta"] == "µs"
    ran = sum(round(1000 * sample.cpu) for sample in profile.samples)
    assert ran + waited == sum(row["period"] for row in wall)
    hidden = Profile(workspace, "--show", "main")
    assert "Waiting" not in hidden.weigh(lambda sample: sample.frames[-1]["category"])
    assert sum(round(1000 * sample.cpu) for sample in hidden.samples) == ran


def test_one_event_is_exported_with_its_notes(workspace, trio):
    data = recording_of(trio, data=PerfData(Event("cycles"), Event("cache-misses")))
    data.sample(0x1234, repeat=5, event=data.events[1])
    data.write(workspace / "perf.data")
    assert len(Profile(workspace).samples) == 12
    profile = Profile(workspace, "-e", "cache-misses")
    assert profile.weigh(lambda sample: sample.frames[-1]["category"]) == {"Other": 5}
    told = {entry["label"]: entry["value"] for entry in profile.meta["extra"][0]["entries"]}
    notes = workspace.report("perf.data", "-e", "cache-misses")["notes"]
    assert notes and all(told[note["code"]] == note["message"] for note in notes)


def test_a_gz_file_is_compressed_and_an_empty_profile_refused(workspace, trio):
    recording_of(trio).write(workspace / "perf.data")
    workspace.hotloop("export", "-o", "out.json.gz")
    plain = workspace.hotloop("export", "--to", "firefox").stdout
    assert gzip.decompress((workspace / "out.json.gz").read_bytes()).decode() == plain
    result = workspace.hotloop("export", "-c", "nobody", "-o", "none.json.gz", status=1)
    assert "no samples" in result.stderr and not (workspace / "none.json.gz").exists()


def test_a_trace_is_refused_and_not_exported_empty(workspace, recordings):
    trace = recordings / "intel-pt/hello.pt.data"
    result = workspace.hotloop("export", "--to", "firefox", trace, status=1)
    assert "traced or counted" in result.stderr and not result.stdout
