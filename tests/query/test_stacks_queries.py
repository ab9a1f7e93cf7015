"""Totals, trees, filters and exports of made-up stacks, against a model of them in Python."""

import os
import random
import stat
from collections import Counter, namedtuple

import pytest
from support import BUILD, PerfData, counts, note, note_codes, recording_of
from support.stacks import USER_MARKER, chain_event, folded

NAMES = [f"f{number}" for number in range(9)]
FUNCTION_SIZE = 32
Taken = namedtuple("Taken", "time tid period stack")


@pytest.fixture(scope="module")
def program(module_workspace):
    """Functions without unwind tables, so that any chain of them is plausible."""
    source = module_workspace / "plain.s"
    function = ".type {0}, @function\n{0}: .skip {1}\n.size {0}, {1}\n"
    source.write_text("".join(function.format(name, FUNCTION_SIZE) for name in NAMES))
    return module_workspace.compile(source, flags=["-shared", "-nostdlib", "-g0"])


def write(path, program, samples, offset=lambda: 4):
    data = PerfData(chain_event())
    data.comm("plain", exec=True, time=1)
    base = data.load(program, time=2)
    for time, tid, period, stack in samples:
        chain = [base + program.address(name) + offset() for name in reversed(stack)]
        data.sample(chain[0], time=time, tid=tid, period=period, callchain=[USER_MARKER, *chain])
    return data.write(path)


@pytest.fixture(scope="module")
def model(module_workspace, program):
    """Enough samples for several chunks, out of order as those of several CPUs are."""
    chance = random.Random(4)
    samples = [
        Taken(
            1000 * (number + 1 + 10000 * (number % 3 == 0)) + number % 2 * 10**9,
            chance.choice([11, 12, 13]),
            chance.randint(1, 50),
            tuple(chance.choices(NAMES[: chance.randint(2, 9)], k=chance.randint(2, 9))),
        )
        for number in range(12000)
    ]
    write(module_workspace / "perf.data", program, samples, lambda: chance.choice([4, 9]))
    return samples


def weigh(samples, keys_of):
    """The period under each key, of which a sample has any number and counts once for each."""
    periods = Counter()
    for sample in samples:
        periods.update(dict.fromkeys(keys_of(sample), sample.period))
    return dict(periods)


def paths_of(nodes, field="total_period"):
    paths = []
    for node in nodes:
        paths.append((*(() if node["parent"] is None else paths[node["parent"]]), node["symbol"]))
        assert len(paths[-1]) == node["depth"]
    assert len(set(paths)) == len(paths)
    return {path: node[field] for path, node in zip(paths, nodes) if node[field]}


def prefixes(stack):
    return [stack[: length + 1] for length in range(len(stack))]


def test_totals_count_each_sample_once(module_workspace, model):
    rows = module_workspace.json("report", "--children")["rows"]
    assert counts(rows, "symbol", of="total_period") == weigh(model, lambda s: s.stack)
    assert counts(rows, "symbol", of="period") == weigh(model, lambda s: s.stack[-1:])
    totals = [row["total_period"] for row in rows]
    assert totals == sorted(totals, reverse=True)


def test_totals_by_thread_and_by_object(module_workspace, model):
    rows = module_workspace.json("report", "--children", "-s", "tid,sym")["rows"]
    assert counts(rows, "tid", "symbol", of="total_period") == weigh(
        model, lambda s: [(s.tid, name) for name in s.stack]
    )
    (row,) = module_workspace.json("report", "--children", "-s", "dso")["rows"]
    assert row["total_samples"] == row["samples"] == len(model)


def test_the_trees(module_workspace, model):
    down = module_workspace.json("calls")["nodes"]
    assert paths_of(down) == weigh(model, lambda s: prefixes(s.stack))
    assert paths_of(down, "period") == weigh(model, lambda s: [s.stack])
    up = module_workspace.json("calls", "--bottom-up")["nodes"]
    assert paths_of(up) == weigh(model, lambda s: prefixes(s.stack[::-1]))


def test_the_trees_of_one_function_start_at_its_outermost_call(module_workspace, model):
    through = [sample for sample in model if "f3" in sample.stack]
    down = module_workspace.json("calls", "f3", "--top-down")["nodes"]
    assert paths_of(down) == weigh(through, lambda s: prefixes(s.stack[s.stack.index("f3") :]))
    up = module_workspace.json("calls", "f3", "--bottom-up")["nodes"]
    assert paths_of(up) == weigh(through, lambda s: prefixes(s.stack[s.stack.index("f3") :: -1]))


def test_callers_and_callees(module_workspace, model):
    def neighbours(sample):
        pairs = list(zip(sample.stack, sample.stack[1:]))
        callers = [("caller", caller) for caller, callee in pairs if callee == "f1"]
        return callers + [("callee", callee) for caller, callee in pairs if caller == "f1"]

    (function,) = module_workspace.json("calls", "f1")["functions"]
    assert function["total_period"] == weigh(model, lambda s: s.stack)["f1"]
    calls = counts(function["calls"], "direction", "symbol", of="total_period")
    assert calls == weigh(model, neighbours)


@pytest.mark.parametrize(
    "arguments, takes",
    [
        (["--focus", "f7"], lambda names: "f7" in names),
        (["--ignore", "f1"], lambda names: "f1" not in names),
        (["--focus", "f7", "--focus", "f8"], lambda names: names & {"f7", "f8"}),
        (["--focus", "^f[56]$", "--ignore", "f0"], lambda n: n & {"f5", "f6"} and "f0" not in n),
    ],
)
def test_focus_and_ignore_hold_in_every_view(module_workspace, model, arguments, takes):
    taken = [sample for sample in model if takes(set(sample.stack))]
    assert module_workspace.functions("perf.data", *arguments) == Counter(
        sample.stack[-1] for sample in taken
    )
    assert folded(module_workspace, "perf.data", *arguments) == weigh(taken, lambda s: [s.stack])
    for command in ("calls", "annotate", "loops"):
        assert module_workspace.json(command, *arguments)["samples"] == len(taken)
    assert module_workspace.hotloop("script", *arguments).stdout.count("\n\n") == len(taken)


@pytest.mark.parametrize(
    "command", ["report", "calls", "script", "export --to folded", "diff perf.data perf.data"]
)
def test_a_focus_that_fits_nothing_fails_as_a_symbol_does(module_workspace, model, command):
    result = module_workspace.hotloop(*command.split(), "--focus=f2", "--focus=g1(", status=1)
    assert not result.stdout
    assert '--focus: no sampled function matches "g1("; the nearest are f1' in result.stderr


def test_ignoring_what_is_not_there_gets_a_note(module_workspace, model):
    report = module_workspace.json("report", "--ignore", "g1")
    assert report["samples"] == len(model) and "f1" in note(report, "no-match")["message"]


def test_script_is_in_order_of_time(module_workspace, model):
    printed = []
    for block in module_workspace.hotloop("script").stdout.split("\n\n")[:-1]:
        heading, *frames = block.splitlines()
        _, tid, _, time, period, _ = heading.split()
        stack = tuple(frame.split()[1].split("+")[0] for frame in reversed(frames))
        printed.append(Taken(int(time[:-1].replace(".", "")) * 1000, int(tid), int(period), stack))
    assert [sample.time for sample in printed] == sorted(sample.time for sample in model)
    assert sorted(printed) == sorted(model)


@pytest.mark.parametrize(
    "command",
    ["report --children -s tid,sym", "calls --percent-limit 0", "script", "export --to folded"],
)
def test_output_is_the_same_for_any_number_of_jobs(module_workspace, model, command):
    outputs = {module_workspace.hotloop(*command.split(), "-j", jobs).stdout for jobs in (1, 2, 7)}
    assert len(outputs) == 1


SMALL = [
    *[("f0", "f1", "f2", "f3")] * 100,
    *[("f0", "f1", "f4")] * 60,
    *[("f0", "f5", "f6")] * 39,
    ("f0", "f7"),
]


@pytest.fixture
def small(workspace, program):
    samples = [Taken(10 + time, 1, 1000, stack) for time, stack in enumerate(SMALL)]
    return write(workspace / "perf.data", program, samples)


def test_the_tree_for_readers_is_trimmed_and_indents_only_at_forks(workspace, small):
    lines = workspace.hotloop("calls").stdout.splitlines()
    column = lines[2].index("Function")
    assert [line[column:] for line in lines[3:-1]] == [
        "f0",
        "├ f1",
        "│ ├ f2",
        "│ │ f3",
        "│ ╰ f4",
        "╰ f5",
        "  f6",
    ]
    assert "under 1%" in lines[-1]
    assert "f7" in workspace.hotloop("calls", "--percent-limit", "0").stdout
    assert workspace.hotloop("calls", "--ascii").stdout.isascii()


def test_folded_counts_samples_that_weigh_the_same(workspace, small):
    assert folded(workspace, small) == Counter(SMALL)
    assert folded(workspace, small, "--weight", "period")["f0", "f7"] == 1000


def test_an_export_appears_whole_or_not_at_all(workspace, small):
    export = ["export", "--to", "folded", "-o"]
    expected = workspace.hotloop(*export, "-").stdout
    target = workspace / "stacks.txt"
    target.write_text("old")
    target.chmod(0o600)
    (workspace / "link").symlink_to(target)
    before = set(os.listdir(workspace.path))

    workspace.hotloop(*export, target, "-i", "absent.data", status=1)
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 0; exec "$@"', "sh", BUILD / "hotloop"]
    assert "stacks.txt" in workspace.run(*limited, *export, target, status=1).stderr
    assert target.read_text() == "old"

    assert workspace.hotloop(*export, "link").stdout == ""
    assert target.read_text() == expected and stat.S_IMODE(target.stat().st_mode) == 0o600
    assert set(os.listdir(workspace.path)) == before
    assert "absent/x" in workspace.hotloop(*export, "absent/x", status=1).stderr
    assert "recording itself" in workspace.hotloop(*export, "perf.data", status=2).stderr


def test_export_lists_its_formats(workspace):
    assert "folded" in workspace.hotloop("export", status=2).stderr
    assert "folded" in workspace.hotloop("export", "--to", "foldd", status=2).stderr


def test_names_cannot_break_lines_or_stacks(workspace, program):
    odd = workspace / "odd.so"
    workspace.run("objcopy", "--redefine-sym", "f1=a;b\nc\x1b", program, odd)
    data = PerfData(chain_event())
    data.comm("x\ny", exec=True)
    base = data.load(program, path=odd)
    chain = [base + program.address(name) + 4 for name in ("f1", "f0")]
    data.sample(chain[0], callchain=[USER_MARKER, *chain])
    assert folded(workspace, data.write(workspace / "perf.data")) == {("f0", r"a:b\x0ac\x1b"): 1}
    script = workspace.hotloop("script").stdout
    assert script.count("\n") == 4 and "\x1b" not in script


def test_a_recording_without_stacks_says_how_to_get_them(workspace, trio):
    recording_of(trio).write(workspace / "perf.data")
    assert "--call-graph dwarf" in workspace.hotloop("calls", "alpha", status=1).stderr
    report = workspace.json("report", "--children", "--no-inline")
    assert "-g" in note(report, "no-stacks")["message"]
    assert all(row["total_samples"] == row["samples"] for row in report["rows"])
    assert "no-stacks" not in note_codes(workspace.json("report"))


def shaped(workspace, *arguments):
    return dict(folded(workspace, "perf.data", "--weight", "period", *arguments))


def keep(stack, stays):
    return tuple(filter(stays, stack)) or ("[hidden]",)


@pytest.mark.parametrize(
    "arguments, stays",
    [
        (["--hide", "f0"], lambda name: name != "f0"),
        (["--hide", "f0", "--hide", "^f[12]$"], lambda name: name > "f2"),
        (["--show", "f[3-5]*"], lambda name: "f3" <= name <= "f5"),
        (["--show", "plain*", "--hide", "f1"], lambda name: name != "f1"),
        (["--show", "@own"], lambda name: True),
        (["--hide", "@own"], lambda name: False),
    ],
)
def test_hidden_frames_are_charged_to_their_callers(module_workspace, model, arguments, stays):
    assert shaped(module_workspace, *arguments) == weigh(model, lambda s: [keep(s.stack, stays)])
    rows = module_workspace.json("report", *arguments)["rows"]
    assert counts(rows, "symbol", of="period") == weigh(model, lambda s: keep(s.stack, stays)[-1:])


def test_samples_are_chosen_before_their_frames_are_hidden(module_workspace, model):
    arguments = ["--focus", "f7", "--ignore", "f8", "--hide", "f7", "--hide", "f8"]
    chosen = [sample for sample in model if "f7" in sample.stack and "f8" not in sample.stack]
    assert shaped(module_workspace, *arguments) == weigh(
        chosen, lambda s: [keep(s.stack, "f7".__ne__)]
    )
    printed = module_workspace.hotloop("script", *arguments).stdout
    assert printed.count("cpu-clock") == len(chosen) and " f7+" not in printed


def test_hiding_what_is_not_there_is_a_note(module_workspace, model):
    answer = module_workspace.json("report", "--hide", "absent::*")
    assert note(answer, "no-match")["message"].startswith("--hide: ")
    assert answer["samples"] == len(model)


def test_each_thread_is_a_root(module_workspace, model):
    stacks = shaped(module_workspace, "--root", "tid", "--show", "f4")
    by_number = {
        (int(root.split("[tid ")[1][:-1]), *rest): n for (root, *rest), n in stacks.items()
    }
    assert by_number == weigh(model, lambda s: [(s.tid, *keep(s.stack, "f4".__eq__))])


def test_roots_and_patterns_of_named_threads(workspace, program):
    data = PerfData(chain_event())
    threads = {(10, 11): "worker-1", (10, 12): "worker-2", (20, 20): "other", (20, 21): "worker-1"}
    data.comm("server", pid=10, tid=10, exec=True, time=1)  # and never sampled
    for (pid, tid), name in threads.items():
        data.comm(name, pid=pid, tid=tid, time=2)
        address = data.load(program, pid=pid, time=3) + program.address("f1") + 4
        data.sample(address, pid=pid, tid=tid, time=9, period=tid, callchain=[USER_MARKER, address])
    data.write(workspace / "perf.data")

    def roots(*arguments):
        return {stack[0]: period for stack, period in shaped(workspace, *arguments).items()}

    assert roots("--root", "pid") == {"server [pid 10]": 23, "other [pid 20]": 41}
    assert roots("--root", "comm") == {"worker-1": 32, "worker-2": 12, "other": 20}
    assert roots("--root", "comm", "-c", "w*-?") == {"worker-1": 32, "worker-2": 12}
    assert roots("--root", "tid", "-c", "*2") == {"worker-2 [tid 12]": 12}


def fold(stack):
    kept = []
    for name in stack:
        if name in kept:
            last = len(kept) - 1 - kept[::-1].index(name)
            if set(kept[last + 1 :]) <= set(kept[:last]):
                del kept[last:]
        kept.append(name)
    return tuple(kept)


def test_folding_recursion_keeps_totals_and_invents_no_call(module_workspace, model):
    assert fold("maaab") == tuple("mab") and fold("mababc") == tuple("mabc")
    stacks = shaped(module_workspace, "--fold-recursion")
    assert stacks == weigh(model, lambda s: [fold(s.stack)])
    for sample in model:
        new = fold(sample.stack)
        assert set(zip(new, new[1:])) <= set(zip(sample.stack, sample.stack[1:]))
    totals = ["report", "--children"]
    assert (
        module_workspace.json(*totals, "--fold-recursion")["rows"]
        == module_workspace.json(*totals)["rows"]
    )


def test_reshaped_stacks_are_the_same_for_any_number_of_workers(module_workspace, model):
    arguments = ["calls", "--root", "tid", "--hide", "f2", "--fold-recursion"]
    assert module_workspace.json(*arguments, "-j1") == module_workspace.json(*arguments, "-j7")


def test_frames_that_are_no_code_get_no_note_on_their_lines(workspace, trio):
    data = PerfData()
    data.sample(data.load(trio) + trio.address("alpha"))
    data.write(workspace / "perf.data")
    result = workspace.hotloop("report", "-s", "sym,srcline", "--hide", "alpha")
    assert "[hidden]" in result.stdout and "no line information" not in result.stderr
