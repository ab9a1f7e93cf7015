"""A precise sample's address is from an earlier moment than its stack."""

import platform
import struct

import pytest
from support import Field, Mode, PerfData, note
from support.stacks import CUT, GAP, KERNEL_MARKER, USER_MARKER, chain_event, folded

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="checked on x86-64 only")

KERNEL, STACK = 0xFFFFFFFF81000000, 0x7FFC00000000
IN_KERNEL = "[kernel.kallsyms]"


@pytest.fixture(scope="module")
def chain(module_workspace):
    return module_workspace.compile("chain.c", flags=["-fno-omit-frame-pointer"])


class Precise:
    def __init__(self, program, **options):
        self.data = PerfData(chain_event("cycles", is_precise=True, **options))
        self.data.map_kernel(KERNEL, 1 << 20, 0)
        self.program, self.base = program, self.data.load(program)

    def within(self, name):
        """A place where the function has its frame."""
        return self.base + self.program.address_of(name, "%rsp,%rbp", after=1)

    def returns(self, *names):
        pairs = list(zip(names, names[1:]))[::-1]
        return [self.base + self.program.after_call(*pair) for pair in pairs]

    def chain(self, *names):
        return [USER_MARKER, self.within(names[-1]), *self.returns(*names)]

    def stacks(self, workspace):
        return set(folded(workspace, self.data.write(workspace / "perf.data"), "--no-inline"))


@pytest.mark.parametrize(
    "sampled, interrupted, expected",
    [
        ("inner", "main outer inner", "main outer inner"),
        ("outer", "main outer inner", "main outer"),
        ("outer", "main outer inner leaf", "main outer"),
        ("inner", "main outer", "main outer inner"),
        ("inner", "main outer leaf", "main outer inner"),
        ("thread", "main outer inner", "main outer GAP thread"),
    ],
    ids=["same", "called", "called-twice", "returned", "returned-and-called", "unrelated"],
)
def test_a_chain_is_joined_as_the_code_allows(workspace, chain, sampled, interrupted, expected):
    process = Precise(chain)
    address = process.base + chain.address(sampled)
    process.data.sample(address, callchain=process.chain(*interrupted.split()))
    assert process.stacks(workspace) == {tuple(GAP if n == "GAP" else n for n in expected.split())}


def test_the_kernel_calls_no_user_code(workspace, chain):
    process = Precise(chain)
    entries = [KERNEL_MARKER, KERNEL + 8, KERNEL + 99, *process.chain("main", "outer", "inner")]
    process.data.sample(process.within("inner"), callchain=entries)
    assert process.stacks(workspace) == {("main", "outer", "inner")}


def test_a_kernel_that_had_been_left_lacks_its_callers(workspace, chain):
    process = Precise(chain)
    process.data.sample(KERNEL + 8, Mode.KERNEL, callchain=process.chain("main", "outer"))
    assert process.stacks(workspace) == {("main", "outer", GAP, IN_KERNEL)}
    assert "precise" in note(workspace.json("report", "--children"), "missing-callers")["message"]


def with_copy(chain, address_of, stack_of):
    """The registers have the sample's address, as the kernel leaves them."""
    process = Precise(chain, more=Field.REGS_USER | Field.STACK_USER, register_mask=0b111 << 6)
    address, words = address_of(process), stack_of(process)
    stack = struct.pack(f"<{len(words)}Q", *words)
    process.data.sample(address, callchain=[], registers=(STACK, STACK, address), stack=stack)
    return process


def records(process, *names):
    """A frame record for each call, and a zero after the last."""
    returns = [*process.returns(*names), 0]
    return [word for i, to in enumerate(returns) for word in (STACK + 16 * (i + 1), to)]


@pytest.mark.parametrize(
    "sampled, interrupted",
    [("inner", "main outer inner"), ("inner", "main outer inner leaf"), ("inner", "main outer")],
    ids=["same", "called", "returned"],
)
def test_a_copy_from_another_frame_is_mended(workspace, chain, sampled, interrupted):
    process = with_copy(
        chain, lambda p: p.within(sampled), lambda p: records(p, *interrupted.split())
    )
    assert process.stacks(workspace) == {("main", "outer", "inner")}


@pytest.mark.parametrize(
    "stack_of",
    [lambda _: [], lambda _: [0x1234], lambda _: [0], lambda p: [p.within("outer"), *[0] * 9]],
    ids=["in-kernel", "data", "zero", "no-call"],
)
def test_a_copy_that_does_not_fit_names_the_cause(workspace, chain, stack_of):
    process = with_copy(chain, lambda p: p.base + chain.address("inner"), stack_of)
    assert process.stacks(workspace) == {(CUT, "inner")}
    message = note(workspace.json("report", "--children"), "cut-stacks")["message"]
    assert "precise" in message and "65528" not in message
