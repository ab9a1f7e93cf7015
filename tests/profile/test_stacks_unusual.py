"""Stacks through assembly without unwind entries, fibers and realigned frames."""

import platform

import pytest
from support import PROGRAMS, note
from support.stacks import CUT, GAP, folded

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="checked on x86-64 only")

WAYS = {"fp": ["-g"], "dwarf": ["--call-graph", "dwarf,1024"]}
FRAME_POINTERS = "-fno-omit-frame-pointer"


def record(workspace, way, *command):
    return workspace.record(*command, options=WAYS[way])


def stacks_through(workspace, recording, name):
    return {stack for stack in folded(workspace, recording, "--no-inline") if name in stack}


def from_main(stacks):
    return {stack[stack.index("main") :] if "main" in stack else stack for stack in stacks}


ASSEMBLY = [
    "plain",
    "saves_registers",
    "keeps_frame",
    "realigns_by_register",
    "realigns_by_slot",
    "calls_plain",
]
CALLERS = f"""
#include "spin.h"
#define EACH(do) {" ".join(f"do({name})" for name in ASSEMBLY)}
#define DEFINE(name) void name(long); __attribute__((noipa)) void to_##name(void) \\
    {{ for (int i = 0; i < 10000; i++) name(1 + i % 8); }}
#define CALL(name) to_##name();
EACH(DEFINE)
int main(void) {{ REPEAT_FOR(150) {{ EACH(CALL) }} }}
"""


@pytest.fixture(scope="module")
def assembly(module_workspace):
    (module_workspace / "callers.c").write_text(CALLERS)
    flags = [FRAME_POINTERS, "-I", PROGRAMS]
    return module_workspace.compile(module_workspace / "callers.c", "without_cfi.s", flags=flags)


@pytest.mark.parametrize("way", WAYS)
def test_assembly_has_its_caller_at_every_instruction(workspace, assembly, way):
    stacks = from_main(folded(workspace, record(workspace, way, assembly), "--no-inline"))
    in_assembly = {stack for stack in stacks if stack[-1] in ASSEMBLY}
    expected = {("main", f"to_{name}", name) for name in ASSEMBLY}
    if way == "dwarf":
        expected.add(("main", "to_calls_plain", "calls_plain", "plain"))
    else:
        expected.add(("main", "to_calls_plain", GAP, "plain"))
    assert in_assembly <= expected and len(in_assembly) >= len(expected) - 1


def test_assembly_needs_no_symbols_to_be_unwound(workspace, assembly):
    stripped = workspace / "stripped"
    options = [f"--strip-symbol={name}" for name in ASSEMBLY]
    workspace.run("objcopy", "-g", "-R.note.gnu.build-id", *options, assembly, stripped)
    stacks = from_main(folded(workspace, record(workspace, "dwarf", stripped)))
    unnamed = {stack for stack in stacks if stack[-1] == "[stripped]"}
    assert {stack[:2] for stack in unnamed} == {("main", f"to_{name}") for name in ASSEMBLY}


@pytest.fixture(scope="module", params=["-m64", "-m32"])
def fibers(module_workspace, request):
    flags = [FRAME_POINTERS, request.param]
    program = module_workspace.compile("fibers.c", flags=flags, output=f"fibers{request.param}")
    try:
        module_workspace.run(program, "makecontext")
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    return program


@pytest.mark.parametrize("way", WAYS)
def test_a_context_is_whole_and_has_no_frame_of_its_maker(workspace, fibers, way):
    stacks = stacks_through(workspace, record(workspace, way, fibers, "makecontext"), "work")
    ((root, *rest),) = {stack for stack in stacks if stack[-1] == "work"}
    assert rest == ["fiber", "work"] and ("context" in root or root.startswith("[libc"))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("end, root", [("zero", ()), ("function", (CUT,))])
def test_a_stack_made_by_hand_gets_no_invented_caller(workspace, way, end, root):
    program = workspace.compile("fibers.c", flags=[FRAME_POINTERS])
    recording = record(workspace, way, program, end)
    stacks = stacks_through(workspace, recording, "work")
    assert {stack for stack in stacks if stack[-1] == "work"} == {(*root, "fiber", "work")}
    if root:
        message = note(workspace.report(recording, "--children"), "cut-stacks")["message"]
        assert "switched stacks" in message and "-fno-omit" not in message


@pytest.mark.parametrize("way", WAYS)
def test_a_realigned_frame_has_its_caller_at_every_instruction(workspace, fibers, way):
    stacks = stacks_through(workspace, record(workspace, way, fibers, "realigned"), "realigned")
    whole = ("main", "calls_realigned", "realigned")
    assert {stack[:3] for stack in from_main(stacks)} == {whole}
