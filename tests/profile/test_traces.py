"""Traces of a real program's execution: perf must read the same branches from them, and what
hotloop makes of them must be what the program did."""

import json
import platform
import random
import re
from collections import Counter

import pytest

from support import Event, PerfData, long_traces, note, note_codes, require, traces
from support.execution import Execution, Kind
from support.scenes import Scenes, follow, follow_text

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the traces are of x86-64")

SCENES = ["recursion", "tail_calls", "long_jump", "exception", "signals", "retpolines", "threads"]
CUT = "[cut stack]"


@pytest.fixture(scope="module")
def scenes(module_workspace):
    return Scenes(module_workspace)


def write(workspace, execution, source):
    if source == "injected":
        require("perf")
        raw = write(workspace, execution, "pt-by-cpu")
        workspace.run("perf", "inject", "--itrace=b", "-i", raw, "-o", "injected.data")
        return workspace / "injected.data"
    data = {
        "pt-by-thread": lambda: traces.pt_by_thread(
            execution, period=211, packets_per_record=40, defers=True, long_outcomes=True
        ),
        "pt-by-cpu": lambda: traces.pt_by_cpu(execution, period=53, padding=1500),
        "pt-with-cycles": lambda: traces.pt_by_cpu(
            execution, period=71, padding=1500, defers=True, cycles=True
        ),
        "bts": lambda: traces.bts(execution),
    }[source]()
    return data.write(workspace / "perf.data")


SOURCES = ["pt-by-thread", "pt-by-cpu", "pt-with-cycles", "bts", "injected"]


def edges_of(answer):
    edges = Counter()
    for row in answer["branches"]:
        edges[int(row["from"], 16), int(row["to"], 16)] += row["count"]
    return edges


def folded(workspace, recording, *arguments):
    """Instructions by their stack of function names, outermost first."""
    command = ["export", "--to", "folded", "--no-inline", "-i", recording, *arguments]
    lines = workspace.hotloop(*command).stdout.splitlines()
    rows = (line.rsplit(" ", 1) for line in lines)
    return Counter({tuple(stack.split(";")): int(count) for stack, count in rows})


def true_stacks(workspace, execution, steps=None):
    """The same from the truth. hotloop is asked only how it spells the function at an address."""
    steps = execution.steps if steps is None else steps
    addresses = sorted({address for step in steps for address in (*step.callers, step.address)})
    data = traces.describe(execution, Event())
    for number, address in enumerate(addresses):
        data.sample(address, pid=execution.pid, tid=number + 1)
    report = workspace.json("report", "-s", "tid,sym", "-i", data.write(workspace / "names.data"))
    name = {addresses[row["tid"] - 1]: row["symbol"] for row in report["rows"]}
    stacks = Counter()
    for step in steps:
        callers = (name[address] for address in step.callers)
        # A retpoline's inner call is no call.
        stacks[(*(c for c in callers if "_thunk" not in c), name[step.address])] += 1
    return stacks


@pytest.mark.parametrize("source", SOURCES[:-1])
@pytest.mark.parametrize("scene", SCENES)
def test_perf_reads_the_true_branches_from_the_made_up_files(workspace, scenes, scene, source):
    execution = scenes[scene]
    lines = workspace.perf_script(write(workspace, execution, source), "tid,ip,addr", "--itrace=be")
    read = {tid: [] for tid in execution.tids}
    for line in lines:
        tid, source_address, target = re.fullmatch(r"(\d+) +(\w+) => +(\w+)", line).groups()
        if source_address != "0" and target != "0":
            read[int(tid)].append((int(source_address, 16), int(target, 16)))
    for tid, branches in read.items():
        assert branches == [(s.address, s.next) for s in execution.of_thread(tid) if s.is_taken]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("scene", SCENES)
def test_edges_and_stacks_are_the_true_ones(workspace, scenes, scene, source):
    execution = scenes[scene]
    recording = write(workspace, execution, source)
    answer = workspace.json("branches", "-i", recording)
    assert edges_of(answer) == execution.edges()
    assert answer["exact"] and "trace-gap" not in note_codes(answer)
    assert folded(workspace, recording) == true_stacks(workspace, execution)


@pytest.mark.parametrize("source", SOURCES)
def test_calls_are_counted_tail_calls_too(workspace, scenes, source):
    recording = write(workspace, scenes["tail_calls"], source)
    calls = workspace.functions(recording, "-e", "calls")
    assert calls == {"tail_calls": 1, "ping": 6, "pong": 5, "leaf": 6}


@pytest.mark.parametrize("scene", ["recursion", "tail_calls", "indirect"])
def test_callers_say_how_often_they_called(workspace, scenes, scene):
    recording = write(workspace, scenes[scene], "bts")
    for name, count in workspace.functions(recording, "-e", "calls").items():
        answer = workspace.json("calls", name, "-e", "calls", "-i", recording)
        (function,) = answer["functions"]
        callers = [row for row in function["calls"] if row["direction"] == "caller"]
        assert sum(row["times"] for row in callers) == count


def test_a_trace_that_starts_deep_learns_its_callers_from_returns(workspace, scenes):
    whole = scenes["recursion"]
    deepest = max(range(len(whole.steps)), key=lambda index: len(whole.steps[index].callers))
    execution = Execution(whole.steps[deepest:], whole.mappings)
    recording = write(workspace, execution, "pt-by-thread")
    assert len(execution.steps[0].callers) == 9
    assert folded(workspace, recording) == true_stacks(workspace, execution)


def test_callers_that_never_show_are_marked_as_cut(workspace, scenes):
    whole = scenes["recursion"]
    execution = Execution([step for step in whole.steps if step.callers], whole.mappings)
    execution.steps.pop()  # the return to main
    recording = write(workspace, execution, "pt-by-thread")
    truth = true_stacks(workspace, execution)
    assert folded(workspace, recording) == {(CUT, *s[1:]): count for s, count in truth.items()}
    assert "trace" in note(workspace.report(recording, "--children"), "cut-stacks")["message"]


def test_decoding_goes_on_after_an_overflow_and_invents_nothing(workspace, scenes):
    execution = scenes["recursion"]
    # An overflow is noticed at the first branch that needs a packet.
    first = next(i for i in range(300, 400) if execution.steps[i].kind == Kind.CONDITIONAL)
    lost = range(first, first + 200)
    recording = traces.pt_by_thread(execution, lost=lost).write(workspace / "perf.data")
    answer = workspace.json("branches", "-i", recording)
    assert " 1 where the processor dropped" in note(answer, "trace-gap")["message"]

    kept = Execution(execution.steps[:first] + execution.steps[lost.stop :], execution.mappings)
    assert not edges_of(answer) - kept.edges() and (kept.edges() - edges_of(answer)).total() <= 2
    stacks, truth = folded(workspace, recording), true_stacks(workspace, kept)
    assert not stacks - truth and (truth - stacks).total() < 20


def test_decoding_goes_on_after_code_that_is_missing(workspace):
    program = workspace.compile("traced.cpp", flags=["-Wl,-z,now"], compiler="g++")
    execution = follow(workspace, program, "signals")
    own = execution.mappings[0]
    for mapping in execution.mappings[1:]:
        mapping.path = "/nowhere" + mapping.path
    answer = workspace.json("branches", "-i", write(workspace, execution, "pt-by-cpu"))
    assert "not to be had" in note(answer, "trace-gap")["message"]
    assert "libc" in note(answer, "missing-binary")["message"]
    # The handler is reached only from there.
    calls = [row for row in answer["branches"] if row["kind"] == "call" and row["dso"] == own.path]
    assert (
        sum(r["count"] for r in calls if (r["symbol"], r["to_symbol"]) == ("handler", "leaf")) == 2
    )


def test_a_switch_of_stacks_is_a_gap_and_loses_no_instruction(workspace, scenes):
    execution = scenes["switch_stacks"]
    answer = workspace.report(write(workspace, execution, "pt-by-thread"), "--children")
    assert answer["samples"] == len(execution.steps)
    assert "another stack" in note(answer, "trace-gap")["message"]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])
def test_trip_counts_are_exact(workspace, scenes, level, source):
    recording = write(workspace, scenes.follow("loops", level), source)
    loops = workspace.json("loops", "nest", "-i", recording)["loops"]
    assert [(loop["entries"], loop["iterations_per_entry"]) for loop in loops] == [(2, 5), (10, 20)]
    assert all(loop["iterations_exact"] for loop in loops)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-Os"])
def test_an_exact_trip_count_is_that_of_the_source(workspace, compiler, level):
    program = workspace.compile("trips.c", compiler=compiler, flags=[level, "-fno-unroll-loops"])
    write(workspace, follow(workspace, program, ""), "bts")
    loops = {loop["symbol"]: loop for loop in workspace.json("loops")["loops"]}
    assert len(loops) == 11
    for name, loop in loops.items():
        if loop["iterations_exact"]:
            assert (name, loop["iterations"]) == (name, 10)
        else:  # the start of its first pass stands before it
            assert (name, loop["iterations"]) == ("broken_off_after_work", 9) and level != "-O0"
            assert "~9 iterations" in workspace.hotloop("annotate", name).stdout
            assert "~Iterations" in workspace.hotloop("loops", name).stdout


def test_without_lines_a_loop_that_is_left_midway_has_no_exact_trip_count(workspace):
    program = workspace.compile("trips.c", flags=["-g0"])
    write(workspace, follow(workspace, program, ""), "bts")
    exact = {loop["symbol"]: loop["iterations_exact"] for loop in workspace.json("loops")["loops"]}
    assert exact["counted"] and not exact["two_tests"]


def test_the_listing_has_executions_outcomes_and_targets(workspace, scenes):
    execution = scenes["indirect"]
    recording = write(workspace, execution, "pt-by-cpu")
    (function,) = workspace.json("annotate", "indirect", "-i", recording)["functions"]
    ran = Counter(step.address for step in execution.steps)
    taken = Counter(step.address for step in execution.steps if step.is_taken)
    for row in function["instructions"]:
        address = int(row["address"], 16)
        assert (row["samples"], row["executed"]) == (ran[address], ran[address])
        assert row["taken"] == taken[address]
    targets = [(row["to_symbol"], row["count"]) for row in function["indirect_targets"]]
    assert targets == [("leaf", 3), ("other_leaf", 1)]
    text = workspace.hotloop("annotate", "indirect", "-i", recording).stdout
    assert (
        "to leaf 75%, other_leaf 25%" in text and "taken 75.0%" in text and "4 iterations" in text
    )


def test_samples_beside_a_trace_get_its_stacks(workspace, scenes):
    execution = scenes["threads"]
    event = Event("cycles", traces.TIMED_FIELDS, period=1)
    data = traces.pt_by_cpu(execution, longest_stay=31, sampled=event)
    recording = data.write(workspace / "perf.data")
    assert len(data.sampled) > 50
    assert folded(workspace, recording) == true_stacks(workspace, execution, data.sampled)


def test_info_counts_only_recorded_samples(workspace, scenes):
    answer = workspace.json("info", "-i", write(workspace, scenes["loops"], "pt-by-cpu"))
    assert [(event["name"], event["samples"]) for event in answer["events"]] == [("intel_pt//u", 0)]


def test_threads_cpus_and_times_can_be_told_apart(workspace, scenes):
    execution = scenes["threads"]
    recording = write(workspace, execution, "pt-by-cpu")
    rows = workspace.report(recording, "-s", "tid")["rows"]
    assert {row["tid"]: row["samples"] for row in rows} == Counter(s.tid for s in execution.steps)
    assert len(workspace.report(recording, "-s", "cpu")["rows"]) == 2
    halves = [workspace.report(recording, "--time", t)["samples"] for t in (",50%", "50%,")]
    assert min(halves) > 0 and sum(halves) == pytest.approx(len(execution.steps), abs=100)


@pytest.mark.parametrize("source", ["pt-by-cpu", "pt-with-cycles"])
def test_time_goes_to_the_function_that_spent_it(workspace, scenes, source):
    """Each instruction took a nanosecond, and the clock ticks every 16."""
    recording = write(workspace, scenes["exception"], source)
    instructions = workspace.functions(recording)
    rows = workspace.report(recording, "-e", "traced-time")["rows"]
    assert sum(row["period"] for row in rows) == pytest.approx(sum(instructions.values()), rel=0.02)
    assert rows[0]["period"] == pytest.approx(instructions[rows[0]["symbol"]], rel=0.25)


def test_a_jump_into_recursion_is_marked_as_ambiguous(workspace, scenes):
    answer = workspace.report(write(workspace, scenes["jump_in_recursion"], "bts"), "--children")
    assert "ambiguous-stack" in note_codes(answer)
    answer = workspace.report(write(workspace, scenes["long_jump"], "bts"), "--children")
    assert "ambiguous-stack" not in note_codes(answer)


@pytest.mark.parametrize("name, path", [("hello", "/hello"), ("lldb-loop", "/lldb-loop/a.out")])
def test_a_real_trace_names_the_file_that_it_needs(workspace, recordings, name, path):
    answer = workspace.json("branches", "-i", recordings / "intel-pt" / f"{name}.pt.data")
    assert path in note(answer, "missing-binary")["message"]
    assert "trace-gap" in note_codes(answer) and not answer["branches"]


@pytest.mark.parametrize("source", ["pt-by-thread", "pt-by-cpu"])
def test_the_timeline_has_each_call_within_its_caller(workspace, scenes, source):
    execution = scenes["long_jump"]
    command = ["export", "--to", "trace", "-i", write(workspace, execution, source)]
    events = json.loads(workspace.hotloop(*command).stdout)["traceEvents"]
    assert events[0]["args"] == {"name": "traced"}
    calls = sorted((e for e in events if e["ph"] == "X"), key=lambda e: (e["ts"], -e["dur"]))
    stack, paths = [], []
    for call in calls:
        start, end = round(1000 * call["ts"]), round(1000 * call["ts"]) + round(1000 * call["dur"])
        stack = [(name, until) for name, until in stack if until > start]
        assert all(end <= until for _, until in stack)
        stack.append((call["name"], end))
        paths.append(tuple(name for name, _ in stack))
    assert set(paths) == set(true_stacks(workspace, execution))
    assert calls[0]["args"]["instructions"] == len(execution.steps)
    assert [call["args"].get("returned") for call in calls if call["name"] == "leap"] == [False] * 4


def test_the_kernel_is_entered_like_a_call_and_left_at_once(workspace, scenes):
    execution = scenes["signals"]
    entry, exit = 0xFFFFFFFF81000000, 0xFFFFFFFF81000100
    branches = list(traces.branches_of(execution.steps))
    inner = [(source or exit, target or entry) for source, target in branches[1:-1]]
    recording = traces.bts(execution, [branches[0], *inner, branches[-1]])
    stacks = folded(workspace, recording.write(workspace / "perf.data"))
    system_calls = [step for step in execution.steps if step.kind == Kind.SYSTEM_CALL]
    in_kernel = true_stacks(workspace, execution, system_calls)
    outside = stacks - true_stacks(workspace, execution)
    assert {stack[:-1]: count for stack, count in outside.items()} == in_kernel
    assert stacks.total() == len(execution.steps) + len(system_calls)


def test_a_long_trace_gives_one_answer_for_any_number_of_workers(workspace):
    program = workspace.compile("busy_rounds.cpp", flags=["-Wl,-z,now"], compiler="g++")
    execution = long_traces.one_round(follow_text(workspace, program, "3"))
    recording = long_traces.long_pt(execution, 200).write(workspace / "perf.data")
    answers = [workspace.report(recording, "--children", "-j", jobs) for jobs in (1, 2, 7)]
    assert answers[0] == answers[1] == answers[2]
    assert answers[0]["samples"] == 200 * len(execution.steps)
    assert not {"trace-gap", "cut-stacks"} & set(note_codes(answers[0]))


@pytest.mark.parametrize("source", ["pt-by-cpu", "bts"])
def test_a_damaged_trace_still_gives_an_answer(workspace, scenes, source):
    execution = scenes["threads"]
    data = traces.bts(execution) if source == "bts" else traces.pt_by_cpu(execution, period=300)
    whole, chance = data.records[-1], random.Random(7)
    for _ in range(15):
        damaged = bytearray(whole)
        for _ in range(20):
            damaged[chance.randrange(48, len(damaged))] = chance.randrange(256)
        data.records[-1] = bytes(damaged)
        assert workspace.json("loops", "-i", data.write(workspace / "perf.data"))["samples"] > 0


@pytest.mark.parametrize(
    "hardware, name, flags",
    [(traces.CORESIGHT, "CoreSight", "--itrace=b"), (traces.ARM_SPE, "SPE", "--itrace=i1i")],
)
def test_a_raw_arm_trace_gets_the_command_that_converts_it(workspace, hardware, name, flags):
    data = PerfData()
    traces.add_trace_info(data, hardware)
    traces.add_trace(data, 0, b"trace")
    message = note(workspace.report(data), "undecoded-trace")["message"]
    assert name in message and f"perf inject {flags} -i {workspace / 'perf.data'}" in message


@pytest.mark.parametrize(
    "command, status",
    [("report --children", 0), ("branches", 0), ("calls", 1), ("export --to trace", 1)],
)
def test_a_raw_trace_is_to_be_converted_and_not_recorded_again(workspace, command, status):
    data = PerfData()
    traces.add_trace_info(data, traces.CORESIGHT)
    traces.add_trace(data, 0, b"trace")
    recording = data.write(workspace / "perf.data")
    said = workspace.hotloop(*command.split(), "-i", recording, status=status).stderr
    assert "perf inject --itrace=b" in said and "; record " not in said


def test_script_says_that_it_leaves_a_trace_out(workspace, scenes):
    result = workspace.hotloop("script", "-i", write(workspace, scenes["loops"], "bts"))
    assert not result.stdout and "nothing decoded from the trace" in result.stderr
