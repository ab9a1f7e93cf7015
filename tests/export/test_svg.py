"""The flame graph as SVG, read back from its geometry."""

import random
import re
from collections import Counter, namedtuple
from xml.etree import ElementTree

import pytest
from support import PerfData, recording_of
from support.jit import CODE, MAP, jit_recording, map_lines
from support.stacks import CUT, USER_MARKER, chain_event, folded

WIDTH, ROW = 1180, 18
Block = namedtuple("Block", "stack left width classes tooltip label")


class Graph:
    def __init__(self, workspace, *arguments):
        text = workspace.hotloop("export", "--to", "svg", *arguments).stdout
        self.root = ElementTree.fromstring(text)
        self.caption = " ".join(line.text for line in self.root.findall("{*}text"))
        self.blocks, open_blocks = [], []
        for group in self.root.findall("{*}g/{*}g"):
            x, y, width = (float(group.find("{*}rect").get(name)) for name in ("x", "y", "width"))
            tooltip = group.findtext("{*}title")
            del open_blocks[round(y / ROW) :]
            assert len(open_blocks) == y / ROW
            stack = ()
            if open_blocks:
                caller = open_blocks[-1]
                assert caller.left - 0.01 <= x <= caller.left + caller.width - width + 0.02
                stack = (*caller.stack, tooltip.split("\n")[0])
            classes, label = group.get("class").split(), group.findtext("{*}text")
            open_blocks.append(Block(stack, x, width, classes, tooltip, label))
            self.blocks.append(open_blocks[-1])

    def block(self, name):
        return next(block for block in self.blocks if block.stack[-1:] == (name,))


def write_stacks(workspace, names, samples):
    """Gives the options that read a recording of (stack, period), with the outermost first."""
    starts = {name: 16 * number for number, name in enumerate(names)}
    (workspace / "tmp").mkdir()
    (workspace / MAP).write_text(map_lines(*((at, 16, name) for name, at in starts.items())))
    data = jit_recording(event=chain_event())
    for stack, period in samples:
        chain = [CODE + starts[name] + 4 for name in reversed(stack)]
        data.sample(chain[0], period=period, callchain=[USER_MARKER, *chain])
    data.write(workspace / "perf.data")
    return "--symfs", workspace.path


def totals(stacks):
    sums = Counter()
    for stack, weight in stacks.items():
        sums.update({stack[:length]: weight for length in range(len(stack) + 1)})
    return sums


@pytest.mark.parametrize(
    "limit, shape",
    [
        ("0", ""),
        ("0.1", ""),
        ("3", ""),
        ("0.1", "--hide function_number_0 --root comm"),
        ("0.1", "--show function_number_[12] --fold-recursion"),
    ],
)
def test_each_block_is_as_wide_as_its_stacks(workspace, limit, shape):
    chance, names = random.Random(7), [f"function_number_{n}" for n in range(8)]
    samples = [
        (
            chance.choices(names[: chance.randint(1, 8)], k=chance.randint(1, 7)),
            chance.randint(1, 9),
        )
        for _ in range(1500)
    ]
    options = *write_stacks(workspace, names, samples), *shape.split()
    stacks = folded(workspace, "perf.data", *options)
    expected, whole = totals(stacks), sum(period for _, period in samples)
    graph = Graph(workspace, *options, "--percent-limit", limit)
    assert ("the frames of function_number_" in graph.caption) == bool(shape)

    frames = {block.stack: block for block in graph.blocks if "merged" not in block.classes}
    assert frames.keys() == {s for s in expected if 100 * expected[s] / whole >= float(limit)}
    blank = {stack: block.width for stack, block in frames.items()}
    ends = {}
    for block in graph.blocks[1:]:
        blank[block.stack[:-1]] -= block.width
        assert block.left >= ends.get(len(block.stack), 0) - 0.02
        ends[len(block.stack)] = block.left + block.width
        assert 7.2 * len(block.label or "") <= block.width
    for stack, block in frames.items():
        assert block.width == pytest.approx(WIDTH * expected[stack] / whole, abs=0.01)
        assert blank[stack] == pytest.approx(WIDTH * stacks[stack] / whole, abs=0.06)
        share = float(re.search(r"Total: ([\d.]+)%", block.tooltip)[1])
        assert share == pytest.approx(100 * expected[stack] / whole, abs=0.006)


def test_small_callees_are_one_block_that_says_so(workspace):
    small = [f"small{number}" for number in range(2000)]
    samples = [(["main", "large"], 2000), *((["main", name], 1) for name in small)]
    graph = Graph(workspace, *write_stacks(workspace, ["main", "large", *small], samples))
    block = graph.block("2000 small calls")
    assert (block.label, block.width, block.stack[-2]) == ("2000 small calls", WIDTH / 2, "main")
    assert "Calls of under 0.1% each" in graph.caption


def test_a_stack_too_deep_to_draw_says_so(workspace):
    graph = Graph(workspace, *write_stacks(workspace, ["f"], [(["f"] * 1200, 1)]))
    assert len(graph.blocks) == 1001
    assert (graph.blocks[-1].label, graph.blocks[-1].width) == ("deeper calls", WIDTH)


@pytest.mark.parametrize(
    "name, label",
    [
        ("json::Parser<a::b>::parse_value(char*)", "parse_v…"),
        ("void json::parse_value<a::b>(a::b)", "parse_v…"),
        ("<json::Parser as core::Read>::parse_value", "parse_v…"),
        ("parse_value.isra.0", "parse_v…"),
        ("json::parse_value::<u8>", "parse_v…"),
        ("int org.example.json.Parser.value(int)", "Parser.…"),
        ("example.org/tools/json.parseValue", "json.pa…"),
    ],
)
def test_narrow_labels_keep_the_start_of_the_functions_own_name(workspace, name, label):
    graph = Graph(workspace, *write_stacks(workspace, [name, "f"], [([name], 55), (["f"], 945)]))
    assert graph.block(name).label == label


def test_the_caption_tells_of_filters_and_cut_stacks(workspace, trio):
    data = recording_of(trio, {}, PerfData(chain_event()))
    alpha = data.load(trio) + trio.address("alpha")
    for second in range(1, 6):
        data.sample(alpha, time=second * 10**9 + 10**6, callchain=[USER_MARKER, alpha])
    data.write(workspace / "perf.data")
    graph = Graph(workspace)
    assert "Filtered" not in graph.caption
    assert "100.00% of stacks are cut short" in graph.caption
    assert graph.block(CUT).classes == ["other"]
    caption = Graph(workspace, "-c", "trio", "--time", "2.001,4.001", "--focus", "alpha").caption
    assert "3 samples" in caption
    assert "Filtered: threads named trio; 1.000 s to 3.000 s of 4.000 s; stacks through" in caption
    assert "0 samples" in Graph(workspace, "-c", "nobody").caption


def test_names_stay_text(workspace, trio):
    name = '</text><script>&amp;]]>"é\x1b\uffff'
    program = workspace.compile("trio.c", flags=["-g0"], output="<b>&\udcff")
    workspace.run("objcopy", "--redefine-sym", f"alpha={name}", program)
    recording_of(program, {name: 1}).write(workspace / "<i>.data")
    graph = Graph(workspace, "<i>.data")
    assert graph.blocks[1].label == '</text><script>&amp;]]>"é\\x1b\\uffff'
    assert "\nIn <b>&ÿ\n" in graph.blocks[1].tooltip
    assert graph.caption.startswith("<i>.data")


def test_colours_tell_whose_code_it_is(workspace):
    program = workspace.compile("sorting.cpp", compiler="g++")
    workspace.record(program, options=["--call-graph", "dwarf", "-F", "1000"])
    graph = Graph(workspace, "--percent-limit", "0")
    assert graph.block("main").classes == ["own"]
    assert graph.block("__libc_start_main").classes == ["library"]
    standard = [block.classes for block in graph.blocks[1:] if block.stack[-1].startswith("std::")]
    assert ["library", "inlined"] in standard
    assert all(classes[0] == "library" for classes in standard)
