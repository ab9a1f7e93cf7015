"""Go programs: what their own table says once they are stripped, and their stacks.

HOTLOOP_GO names another go command than the one on PATH, since the table changes with releases.
"""

import os
import platform
import random
import re

import pytest
from support import PROGRAMS, Binary, PerfData, note, recording_of, require
from support.lines import ask
from support.recorder import require_recorder
from support.stacks import CUT, GAP, USER_MARKER, chain_event, folded

GO = os.environ.get("HOTLOOP_GO", "go")
ON_X86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="checked on x86-64 only")
WAYS = {"fp": ["-g"], "dwarf": ["--call-graph", "dwarf,4096", "-F", "2000"]}


def build(workspace, output, *options, source=PROGRAMS / "goroutines.go", **settings):
    require(GO)
    env = {"GO111MODULE": "off", "GOCACHE": str(workspace / "cache"), **settings}
    workspace.run(GO, "build", *options, "-o", output, source, env=env)
    return workspace / output


def without_symbols(workspace, program):
    """A twin with the same addresses."""
    workspace.run("strip", program, "-o", f"{program}.stripped")
    return f"{program}.stripped"


def plain(name):
    """The symbol table marks assembly, and spells some characters in another way."""
    return name.removesuffix(".abi0").replace("·", ".")


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["-buildmode=pie"],
        ["-ldflags=-linkmode=external"],
        ["-buildmode=pie", "-ldflags=-linkmode=external -extldflags=-fuse-ld=lld"],
    ],
    ids=["plain", "pie", "external", "pie-lld"],
)
def test_a_stripped_program_has_the_names_and_lines_of_its_twin(module_workspace, options):
    workspace = module_workspace
    require("ld.lld")
    program = build(workspace, "twin", *options)
    symbols = [s for s in Binary(program).symbols if re.match(r"(main|runtime)\.\w+$", s.name)]
    wanted = [(s.name, s.address + s.size * i // 4) for s in symbols if s.size for i in range(4)]
    addresses = [address for _, address in wanted]
    with_dwarf = ask(workspace, program, addresses)
    stripped = ask(workspace, without_symbols(workspace, program), addresses)
    assert stripped.problem == "" and len(wanted) > 1000
    assert [place.scopes[-1].name for place in stripped.places] == [name for name, _ in wanted]

    def frames(place):
        calls = [position[:2] for position in place.positions[1:]]
        return [scope.name for scope in place.scopes[:-1]], calls

    # Go's DWARF leaves out a few inlined calls that its table has.
    pairs = [(frames(a), frames(b)) for a, b in zip(stripped.places, with_dwarf.places)]
    inlined = [(ours, theirs) for ours, theirs in pairs if ours[0] or theirs[0]]
    assert sum(ours == theirs for ours, theirs in inlined) > 0.9 * len(inlined) > 100

    if "-buildmode=pie" not in options:  # addr2line cannot read the others
        questions = "".join(f"{address:#x}\n" for address in addresses).encode()
        env = {"GOCACHE": str(workspace / "cache")}
        answers = workspace.run(GO, "tool", "addr2line", program, input=questions, env=env).stdout
        ours = ["{}:{}".format(*place.positions[0][:2]) for place in stripped.places]
        assert ours == answers.splitlines()[1::2]


@pytest.fixture(scope="module", params=["whole", "stripped"])
def program(module_workspace, request):
    options = ["-ldflags=-s -w"] if request.param == "stripped" else []
    return build(module_workspace, request.param, *options)


def stacks_of(workspace, way, *command):
    recording = workspace.record(*command, options=WAYS[way])
    return {tuple(map(plain, stack)) for stack in folded(workspace, recording, "--no-inline")}


MAIN = ("runtime.goexit", "runtime.main", "main.main")


@ON_X86_64
@pytest.mark.parametrize("way", WAYS)
def test_short_calls_have_their_callers_at_every_instruction(workspace, program, way):
    chains = [
        (*MAIN, "main.calls", "main.framed", "main.leaf"),
        (*MAIN, "main.copies", "main.copyBlock", "runtime.duffcopy"),
    ]
    own = {name for chain in chains for name in chain[len(MAIN) :]}
    found = {stack for stack in stacks_of(workspace, way, program, "calls") if stack[-1] in own}
    found = {stack for stack in found if any(name.startswith("main.") for name in stack)}
    assert chains[0] in found
    assert found <= {chain[:length] for chain in chains for length in range(len(chain) + 1)}


@ON_X86_64
@pytest.mark.parametrize("way", WAYS)
def test_a_switch_of_stacks_is_followed_or_marked(workspace, program, way):
    stacks = stacks_of(workspace, way, program, "switches")
    walking = {stack for stack in stacks if "runtime.callers.func1" in stack}
    outer = {stack[: stack.index("runtime.callers.func1")] for stack in walking}
    if way == "fp":
        assert (*MAIN, "main.onSystemStack") in {stack[:4] for stack in outer}
        assert {stack[0] for stack in outer} <= {"runtime.goexit", "runtime.rt0_go"}
    else:
        assert outer == {(CUT, "runtime.systemstack")}
        cut = note(workspace.json("report", "--children"), "cut-stacks")
        assert "switched stacks" in cut["message"] and "without --call-graph" in cut["message"]
    scheduling = {stack for stack in stacks if "runtime.gosched_m" in stack and GAP not in stack}
    assert {stack[0] for stack in scheduling} - {CUT} == {"runtime.mcall"}


CGO = """package main

// #cgo CFLAGS: -O2 -fno-omit-frame-pointer
// static __attribute__((noinline)) void in_c(void) { for (volatile int i = 0; i < 1e7; i++); }
// static __attribute__((noinline)) void enter(void) { in_c(); __asm__ volatile(""); }
import "C"

//go:noinline
func callsC() { C.enter() }

func main() { callsC() }
"""


@ON_X86_64
@pytest.mark.parametrize("way", WAYS)
def test_c_that_go_calls(module_workspace, way):
    (module_workspace / "c.go").write_text(CGO)
    program = build(module_workspace, "with_c", source="c.go", CGO_ENABLED="1")
    (stack,) = [s for s in stacks_of(module_workspace, way, program) if s[-1] == "in_c"]
    assert stack[-2:] == ("enter", "in_c") and "runtime.asmcgocall" in stack
    if way == "fp":
        assert stack[:4] == (*MAIN, "main.callsC") and "runtime.cgocall" in stack
    else:
        assert stack[:2] == (CUT, "runtime.asmcgocall")


def test_aarch64_has_its_caller_at_every_instruction(workspace):
    require("llvm-objdump")
    program = Binary(build(workspace, "arm", GOARCH="arm64"), "llvm-objdump")
    data = PerfData(chain_event(), arch="aarch64")
    data.load(program, 0)
    outer = [program.after_call("main.main", "main.calls")]
    first = program.after_call("main.calls", "main.framed")
    is_linked = False
    for address, text in program.instructions("main.framed"):
        data.sample(address, callchain=[USER_MARKER, address, *[first] * is_linked, *outer])
        if "x29" in text and not text.startswith("st"):
            is_linked = text.startswith("sub")
    stacks = folded(workspace, data.write(workspace / "perf.data"), "--no-inline")
    assert set(stacks) == {(CUT, "main.main", "main.calls", "main.framed")}


def test_a_damaged_table_ends_every_question(workspace):
    program = workspace.compile("go_table.s", flags=["-shared", "-nostdlib", "-s", "-g0"])
    sections = workspace.run("readelf", "-SW", program).stdout
    text = int(re.search(r"\.text +\w+ +(\w+)", sections)[1], 16)
    (place,) = ask(workspace, program, [text + 20]).places
    assert [(scope.name, scope.line) for scope in place.scopes] == [
        ("main.inner", 19),
        ("main.outer", 9),
    ]
    assert [position.line for position in place.positions] == [20, 10]

    start, size = (
        int(n, 16) for n in re.search(r"\.gopclntab +\w+ +\w+ (\w+) (\w+)", sections).groups()
    )
    chance = random.Random(3)
    for _ in range(60):
        content = bytearray(program.path.read_bytes())
        for _ in range(3):
            content[start + chance.randrange(size)] = chance.choice([0, 1, 16, 128, 255])
        (workspace / "damaged").write_bytes(content)
        assert len(ask(workspace, "damaged", range(text, text + 32, 4)).places) == 8


GROWING = """package main

//go:noinline
func deep(n int) int {
    if n == 0 {
        return 0
    }
    return deep(n-1) + 1
}

func main() {
    done := make(chan int)
    for i := 0; i < 300; i++ {
        go func() { done <- deep(5000) }()
        <-done
    }
}
"""


@ON_X86_64
def test_pure_go_gets_no_advice_about_c(module_workspace):
    require_recorder()
    (module_workspace / "growing.go").write_text(GROWING)
    build(module_workspace, "growing", source="growing.go", CGO_ENABLED="0")
    module_workspace.hotloop("record", "-o", "growing.data", module_workspace / "growing")
    cut = note(module_workspace.json("report", "--children", "-i", "growing.data"), "cut-stacks")
    assert "switched stacks" in cut["message"] and "C code" not in cut["message"]


def test_the_standard_library_is_not_own_code(workspace):
    (workspace / "main.go").write_text(
        """package main
        import ("container/list"; "math/rand"; "os"; "sort")
        func main() { sort.Ints(rand.Perm(len(os.Args))); println(list.New().Remove) }"""
    )
    program = build(workspace, "sorts", "-gcflags=all=-l", source=workspace / "main.go")
    theirs = ["sort.Ints", "math/rand.Perm", "container/list.New", "runtime.main"]
    data = recording_of(Binary(program), dict.fromkeys(["main.main", *theirs], 1))
    data.write(workspace / "perf.data")
    rows = workspace.json("report", "--show", "@library")["rows"]
    assert set(theirs) <= {row["symbol"] for row in rows}
    assert "main.main" not in {row["symbol"] for row in rows}
