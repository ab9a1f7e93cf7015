"""The ways of recording stacks that this machine may lack, on made-up and public recordings."""

import random
import re
import shutil
import struct

import pytest
from support import PROGRAMS, Binary, Field, Mode, PerfData, note, note_codes, require
from support.stacks import (
    CUT,
    DEFERRED_MARKER,
    GAP,
    KERNEL_MARKER,
    USER_MARKER,
    chain_event,
    folded,
)

COPY = Field.REGS_USER | Field.STACK_USER
X86_BP_SP_IP = 0b111 << 6
AARCH64_FP_LR_SP_PC = 0b1111 << 29
CALL_STACK = 1 << 11
DEFERRED_RECORD = 22
DATA_MAPPING = 1 << 13
KERNEL, STACK = 0xFFFFFFFF81000000, 0x7FFC00000000


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def stacks_of(workspace, data):
    return folded(workspace, data.write(workspace / "perf.data"), "--no-inline")


@pytest.fixture(scope="module")
def chain(module_workspace):
    return module_workspace.compile("chain.c", flags=["-fno-omit-frame-pointer"])


class Running:
    """A made-up process of chain.c."""

    def __init__(self, program, event):
        self.data = PerfData(event)
        self.data.map_kernel(KERNEL, 1 << 20, 0)
        self.program, self.base = program, self.data.load(program)

    def returns(self, *names):
        """The return addresses of a chain of calls, the innermost first."""
        pairs = list(zip(names, names[1:]))[::-1]
        return [self.base + self.program.after_call(*pair) for pair in pairs]

    def in_inner(self):
        """A place in `inner` where it has its frame."""
        return self.base + self.program.call("inner", "leaf")


def test_deferred_user_chains_are_joined_by_cookie(workspace, chain):
    process = Running(chain, chain_event())
    data = process.data

    def in_kernel(cookie):
        entries = [KERNEL_MARKER, KERNEL + 8, KERNEL + 99, DEFERRED_MARKER, cookie]
        data.sample(KERNEL + 8, Mode.KERNEL, callchain=entries)

    in_kernel(7)
    in_kernel(8)  # its record was lost
    in_kernel(7)
    data.sample(process.in_inner(), callchain=[DEFERRED_MARKER, 7])
    user = [process.in_inner(), *process.returns("main", "outer", "inner")]
    data.add(DEFERRED_RECORD, words(7, len(user), *user) + bytes(32), Mode.USER)
    kernel = ("[kernel.kallsyms]",) * 2
    assert stacks_of(workspace, data) == {
        ("main", "outer", "inner", *kernel): 2,
        (CUT, *kernel): 1,
        ("main", "outer", "inner"): 1,
    }


def test_a_chain_is_cut_where_it_leaves_the_code(workspace, chain):
    process = Running(chain, chain_event())
    to_outer, to_main = process.returns("main", "outer", "inner")
    place = process.in_inner()
    process.data.sample(place, callchain=[USER_MARKER, place, to_outer, 0x1234, to_main])
    process.data.sample(place, callchain=[USER_MARKER, place, to_outer, to_main, 0x1234])
    assert stacks_of(workspace, process.data) == {
        (CUT, "outer", "inner"): 1,
        ("main", "outer", "inner"): 1,
    }


@pytest.mark.parametrize("markers", [1, 2], ids=["from the kernel", "unwound"])
def test_the_same_chain_follows_what_is_mapped_at_its_time(workspace, chain, markers):
    process = Running(chain, chain_event())
    data, place = process.data, process.in_inner()
    entries = [*[USER_MARKER] * markers, place, *process.returns("main", "outer", "inner")]
    renamed = workspace / "renamed"
    workspace.run("objcopy", "--redefine-sym=outer=other", "-R.note.gnu.build-id", chain, renamed)
    data.sample(place, callchain=entries, repeat=2)
    data.load(Binary(renamed))
    data.sample(place, callchain=entries, repeat=3)
    data.sample(place, callchain=entries, time=data.time - 4500)
    assert stacks_of(workspace, data) == {
        ("main", "outer", "inner"): 3,
        ("main", "other", "inner"): 3,
    }


SAVED_IN_RBX = """
    .globl main
main:   .cfi_startproc; call aligned; ret; .cfi_endproc; .size main, . - main
aligned: .cfi_startproc; push %rbx; .cfi_adjust_cfa_offset 8
        mov %rsp, %rbx; .cfi_def_cfa_register %rbx
        and $-64, %rsp; call saver; ret; .cfi_endproc; .size aligned, . - aligned
saver:  .cfi_startproc; push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16
        nop; ret; .cfi_endproc; .size saver, . - saver
    .section .note.GNU-stack
"""


def test_a_frame_found_by_a_register_that_its_callee_saved(workspace):
    (workspace / "rbx.s").write_text(SAVED_IN_RBX)
    program = workspace.compile(workspace / "rbx.s")
    process = Running(program, chain_event(more=COPY, register_mask=X86_BP_SP_IP))
    place = process.base + program.address("saver") + 1
    stack = words(
        STACK + 32,
        *process.returns("aligned", "saver"),
        1,
        1,
        1,
        *process.returns("main", "aligned"),
        0,
    )
    process.data.sample(place, callchain=[], registers=(0, STACK, place), stack=stack)
    assert stacks_of(workspace, process.data) == {("main", "aligned", "saver"): 1}


def test_mapped_data_is_no_caller(workspace, chain):
    process = Running(chain, chain_event(more=COPY, register_mask=X86_BP_SP_IP))
    heap, place = 0x10000, process.base + chain.address("leaf")
    process.data.mmap(heap, 0x1000, "//anon", version=1)
    record = bytearray(process.data.records.pop())
    record[5] |= DATA_MAPPING >> 8  # the upper byte of its flags
    process.data.records.append(bytes(record))
    process.data.sample(place, registers=(0, STACK, place), stack=words(heap + 16))
    assert stacks_of(workspace, process.data) == {(CUT, "leaf"): 1}


def test_a_pointer_to_a_function_is_no_caller(workspace, chain):
    process = Running(chain, chain_event())
    entry, pointer = (process.base + chain.address(name) for name in ("leaf", "thread"))
    process.data.sample(entry, callchain=[USER_MARKER, entry, pointer])
    assert stacks_of(workspace, process.data) == {(CUT, "leaf"): 1}


def test_a_kernel_thread_needs_no_users_part(workspace, chain):
    data = Running(chain, chain_event()).data
    data.sample(KERNEL + 8, Mode.KERNEL, callchain=[KERNEL_MARKER, KERNEL + 8, KERNEL + 99])
    assert "cut-stacks" not in note_codes(workspace.report(data, "--children"))


def test_a_caller_that_a_prologue_hides_is_restored_or_marked(workspace, chain):
    process = Running(chain, chain_event())
    entry = process.base + chain.address("leaf")
    passing_over_inner = [entry, *process.returns("main", "outer", "inner")]
    process.data.sample(entry, callchain=[USER_MARKER, *passing_over_inner])
    process.data.mmap(0x10000, 0x1000, "//anon")
    process.data.sample(entry, callchain=[USER_MARKER, entry, 0x10010])
    assert stacks_of(workspace, process.data) == {
        ("main", "outer", "inner", "leaf"): 1,
        ("[anon]", GAP, "leaf"): 1,
    }
    assert note(workspace.json("report", "--children"), "missing-callers")["samples"] == 1


def test_a_restored_caller_is_not_joined_to_a_function_that_it_never_calls(workspace, chain):
    process = Running(chain, chain_event())
    entry = process.base + chain.address("leaf")
    passing_over_two = process.returns("main", "calls_frameless")
    process.data.sample(entry, callchain=[USER_MARKER, entry, *passing_over_two])
    assert stacks_of(workspace, process.data) == {("main", "calls_frameless", GAP, "leaf"): 1}


LIBRARY = """
__attribute__((noinline)) static int hidden(int n) { return n * n; }
int exported(int n) { return hidden(n) + 1; }
int unused(int n) { return n + 2; }
static int variant(int n) { return n + 3; }
static void *resolve(void) { return variant; }
int chosen(int) __attribute__((ifunc("resolve")));
"""
CLIENT = """
int exported(int), chosen(int);
__attribute__((noinline)) int client(int n) {
    n = exported(n);
    return chosen(n) + 1;
}
int main(int count) { return client(count) + 1; }
"""


@pytest.mark.parametrize("flags", [[], ["-fno-plt"]], ids=["plt", "got"])
def test_a_restored_caller_is_joined_only_to_what_it_imports(workspace, flags):
    (workspace / "library.c").write_text(LIBRARY)
    (workspace / "client.c").write_text(CLIENT)
    library = workspace.compile(workspace / "library.c", flags=["-shared", "-fPIC"])
    flags = [*flags, "-fno-omit-frame-pointer", library]
    process = Running(workspace.compile(workspace / "client.c", flags=flags), chain_event())
    base = process.data.load(library, base=0x7E0000000000)
    for name in "exported", "variant", "hidden", "unused":
        place = base + library.address(name)
        chain = [USER_MARKER, place, *process.returns("main", "client")]
        process.data.sample(place, callchain=chain)
    assert set(stacks_of(workspace, process.data)) == {
        ("main", "client", "exported"),
        ("main", "client", "variant"),
        ("main", "client", GAP, "hidden"),
        ("main", "client", GAP, "unused"),
    }
    rows = workspace.report("perf.data", "--children", "-s", "sym,srcline")["rows"]
    assert {4, 5} <= {row["line"] for row in rows if row["symbol"] == "client"}


def test_a_sample_during_exec_blames_no_compiler_flag(workspace, chain):
    data = Running(chain, chain_event()).data
    entries = [KERNEL_MARKER, KERNEL + 8, USER_MARKER, 0x1234, 0x5678]
    data.sample(KERNEL + 8, Mode.KERNEL, callchain=entries)
    message = note(workspace.report(data, "--children"), "cut-stacks")["message"]
    assert "exec" in message and "-f" not in message


def test_no_note_asks_to_rebuild_a_library_of_the_system(workspace, chain):
    path = "/usr/lib/libchain.so"
    (workspace / "root/usr/lib").mkdir(parents=True)
    shutil.copy(chain, workspace / f"root{path}")
    data = PerfData(chain_event())
    place = data.load(chain, path=path) + chain.address("leaf")
    data.sample(place, callchain=[USER_MARKER, place, 0x1234])
    report = workspace.report(data, "--children", "--symfs", "root")
    message = note(report, "cut-stacks")["message"]
    assert "libchain.so" in message and "dwarf" in message and "build" not in message


@pytest.mark.parametrize("size, can_grow", [(8192, True), (65000, False)])
def test_a_larger_copy_is_asked_for_only_if_there_is_one(workspace, chain, size, can_grow):
    process = Running(chain, chain_event(more=COPY, register_mask=X86_BP_SP_IP))
    place = process.in_inner()
    process.data.sample(place, registers=(STACK + 70000, STACK, place), stack=bytes(size))
    message = note(workspace.report(process.data, "--children"), "cut-stacks")["message"]
    assert ("65528" in message) == can_grow


def test_focus_tells_of_the_stacks_that_it_cannot_judge(workspace, chain):
    process = Running(chain, chain_event())
    to_outer, to_main = process.returns("main", "outer", "inner")
    place = process.in_inner()
    for callers in [to_outer, to_main], [to_outer], [to_outer], [to_outer]:
        process.data.sample(place, callchain=[USER_MARKER, place, *callers])
    report = workspace.report(process.data, "--focus", "main")
    doubt = note(report, "doubtful-focus")
    assert (report["samples"], doubt["samples"]) == (1, 3)
    assert "75.00%" in doubt["message"] and "--call-graph dwarf" in doubt["message"]
    assert "doubtful-focus" not in note_codes(workspace.report(process.data, "--focus", "outer"))


def test_the_processors_call_stack(workspace, chain):
    process = Running(chain, chain_event(more=Field.BRANCH_STACK, branch_type=CALL_STACK))
    place = process.base + chain.address("leaf")

    def sample(*names, more=()):
        pairs = [*more, *zip(names, names[1:])][::-1]
        calls = [(chain.call(*pair), chain.address(pair[1])) for pair in pairs]
        branches = [(process.base + at, process.base + to, 0) for at, to in calls]
        process.data.sample(place, callchain=[USER_MARKER, place], branches=branches)

    sample("main", "outer", "inner", "leaf")
    sample("recurse", "leaf", more=[("recurse", "recurse")] * 15)
    assert stacks_of(workspace, process.data) == {
        ("main", "outer", "inner", "leaf"): 1,
        (CUT, *["recurse"] * 16, "leaf"): 1,
    }


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_unwinds_from_a_stub(workspace, linker):
    require(f"ld.{linker}")
    program = workspace.compile("chain.c", flags=[f"-fuse-ld={linker}"])
    process = Running(program, chain_event(more=COPY, register_mask=X86_BP_SP_IP))
    listing = workspace.run("objdump", "--disassemble=enters_the_kernel", program).stdout
    found = re.search(r"call +(\w+) <getppid[@$]plt>\n +(\w+):", listing)
    stub, after = (process.base + int(address, 16) for address in found.groups())
    process.data.sample(stub, registers=(0, STACK, stub), stack=words(after))
    assert stacks_of(workspace, process.data) == {(CUT, "enters_the_kernel", "getppid@plt"): 1}


def test_any_stack_and_any_tables_end_somewhere(workspace, chain):
    chance = random.Random(9)
    content = bytearray(chain.path.read_bytes())
    sections = workspace.run("readelf", "-SW", chain).stdout
    start, size = (
        int(n, 16) for n in re.search(r"\.eh_frame .* (\w{6}) (\w{6})", sections).groups()
    )
    for _ in range(size // 12):
        content[start + chance.randrange(size)] = chance.randrange(256)
    (workspace / "damaged").write_bytes(content)

    data = PerfData(chain_event(more=COPY, register_mask=X86_BP_SP_IP))
    bases = [data.load(chain), data.load(chain, 0x10000000, workspace / "damaged")]
    _, code, code_size = chain.code_segment

    def word():
        in_code = chance.choice(bases) + code + chance.randrange(code_size)
        return chance.choice([in_code, in_code, STACK + 8 * chance.randrange(64)])

    for _ in range(1500):
        at = word()
        stack = words(*(word() for _ in range(64)))
        data.sample(at, registers=(word(), STACK, at), stack=stack)
        data.sample(at, callchain=[USER_MARKER, at, *(word() for _ in range(4))])
    assert sum(stacks_of(workspace, data).values()) == 3000


@pytest.fixture(scope="module")
def arm(module_workspace):
    """An AArch64 program, and its return addresses into middle, outer and _start."""
    require("aarch64-linux-gnu-as")
    run = module_workspace.run
    run("aarch64-linux-gnu-as", PROGRAMS / "aarch64_chain.s", "-o", "arm.o")
    run("aarch64-linux-gnu-ld", "--eh-frame-hdr", "arm.o", "-o", "arm")
    program = Binary(module_workspace / "arm", "aarch64-linux-gnu-objdump")
    calls = [("middle", "leaf"), ("outer", "middle"), ("_start", "outer")]
    return program, [program.after_call(*call) for call in calls]


ARM_STACK = {("_start", "outer", "middle", "leaf"): 1}


@pytest.mark.parametrize("address_bits", [39, 47, 48])
def test_aarch64_stack_copy_with_a_signed_return_address(workspace, arm, address_bits):
    program, (to_middle, to_outer, to_start) = arm
    data = PerfData(chain_event(more=COPY, register_mask=AARCH64_FP_LR_SP_PC), arch="aarch64")
    data.load(program, 0)
    place, signature = program.address("leaf"), 0x2D << address_bits
    stack = words(STACK + 32, to_outer | signature, 0, 0, 0, to_start, 0, 0, 0, 0)
    data.sample(place, registers=(STACK, to_middle, STACK, place), stack=stack)
    assert stacks_of(workspace, data) == ARM_STACK


@pytest.mark.parametrize("has_link_register", [False, True])
def test_aarch64_chain_gets_the_caller_of_a_leaf(workspace, arm, has_link_register):
    program, (to_middle, *outer) = arm
    more = Field.REGS_USER if has_link_register else Field(0)
    data = PerfData(chain_event(more=more, register_mask=1 << 30), arch="aarch64")
    data.load(program, 0)
    place = program.address("leaf")
    data.sample(place, callchain=[USER_MARKER, place, *outer], registers=(to_middle,))
    assert stacks_of(workspace, data) == ARM_STACK


ARM_WITHOUT_CFI = """
    .globl _start
_start: .cfi_startproc; .cfi_undefined x30; bl outer; .cfi_endproc; .size _start, . - _start
    .type outer, %function
outer:  stp x29, x30, [sp, -32]!; mov x29, sp; str x19, [sp, 16]; sub sp, sp, 16
        bl inner
        add sp, sp, 16; ldr x19, [sp, 16]; ldp x29, x30, [sp], 32; ret; .size outer, . - outer
    .type inner, %function
inner:  str x19, [sp, -16]!; nop; ldr x19, [sp], 16; ret; .size inner, . - inner
"""


def test_aarch64_assembly_without_unwind_entries(workspace):
    require("aarch64-linux-gnu-as")
    (workspace / "bare.s").write_text(ARM_WITHOUT_CFI)
    workspace.run("aarch64-linux-gnu-as", "bare.s", "-o", "bare.o")
    workspace.run("aarch64-linux-gnu-ld", "bare.o", "-o", "bare")
    program = Binary(workspace / "bare", "aarch64-linux-gnu-objdump")
    data = PerfData(chain_event(more=COPY, register_mask=AARCH64_FP_LR_SP_PC), arch="aarch64")
    data.load(program, 0)
    outer = words(0, 0, 0, program.address("outer"), 0, 0)
    for step, saved in enumerate([0, 2, 2, 0]):
        place = program.address("inner") + 4 * step
        registers = (STACK + 16, program.after_call("outer", "inner"), STACK - 8 * saved, place)
        data.sample(place, registers=registers, stack=bytes(8 * saved) + outer)
    assert stacks_of(workspace, data) == {("_start", "outer", "inner"): 4}


def test_aarch64_signal_frame(workspace, arm):
    program, (to_middle, to_outer, to_start) = arm
    data = PerfData(chain_event(more=COPY, register_mask=AARCH64_FP_LR_SP_PC), arch="aarch64")
    data.load(program, 0)
    below = STACK + 1024
    place = program.address("leaf")
    saved = words(*[0] * 29, below, to_middle, below, place)
    stack = (bytes(312) + saved).ljust(1024, b"\0") + words(0, to_outer, 0, 0, 0, to_start)
    data.sample(place, registers=(0, program.address("restorer"), STACK, place), stack=stack)
    assert stacks_of(workspace, data) == {
        ("_start", "outer", "middle", "leaf", "restorer", "leaf"): 1
    }


@pytest.mark.parametrize("name", ["callgraph-3.8", "raw_callgraph_branch-3.4", "fib2-aarch64"])
def test_public_recordings_keep_every_sample(workspace, recordings, name):
    path = recordings / "perf" / f"{name}.data"
    samples = workspace.report(path)["samples"]
    assert sum(folded(workspace, path, "--weight", "samples").values()) == samples
    rows = workspace.report(path, "--children")["rows"]
    assert sum(row["samples"] for row in rows) == samples
    assert all(row["samples"] <= row["total_samples"] <= samples for row in rows)


def test_simpleperfs_interpreted_frames_are_callers(workspace, recordings):
    stacks = folded(workspace, recordings / "simpleperf" / "perf_with_jit_symbol.data")
    assert stacks.most_common(1)[0][0][0] == "__start_thread"
