"""Each cause is found in a made-up recording that has its evidence, and not without it."""

import random
import re

import pytest
from support import Event, Field, PerfData, note_codes
from support.perf_event import USUAL_FIELDS

PERIOD = 250_000  # nanoseconds
SAMPLES = 400
HEAP = 0x2000_0000_0000
# In the order of the kernel's bits, of which those for flags and segments are left out.
REGISTERS = "ax bx cx dx si di bp sp ip r8 r9 r10 r11 r12 r13 r14 r15".split()
MASK = 0xFF01FF
COUNTED = "xor %ecx,%ecx; 1: {}; add $1,%rcx; cmp %r8,%rcx; jne 1b"


def record(workspace, code, registers, ns, threads=((0, 0),), has_registers=True):
    """A loop that takes `ns` an iteration, and whose samples fall on the places marked with `*`.

    `registers(i, thread)` gives those in iteration i. %rcx is i, and %r8 a distant bound.
    """
    places = iter(range(code.count("*")))
    labelled = re.sub(r"\*", lambda _: f"place{next(places)}: ", code)
    (workspace / "loop.s").write_text(
        f".globl main; .type main,@function; main: {labelled}; ret; .size main,.-main\n"
        '.section .note.GNU-stack,"",@progbits\n'
    )
    program = workspace.compile(workspace / "loop.s", flags=["-g0"])
    labels = workspace.run("nm", program).stdout
    addresses = [int(at, 16) for at in re.findall(r"(\w+) t place", labels)]
    fields = USUAL_FIELDS | (Field.REGS_USER if has_registers else 0)
    data = PerfData(Event(fields=fields, period=PERIOD, register_mask=MASK))
    base, start = data.load(program), data.time
    for sample in range(1, SAMPLES + 1):
        for thread, cpu in threads:
            ip, i = base + addresses[sample % len(addresses)], int(sample * PERIOD / ns)
            known = {"ip": ip, "cx": i, "r8": 10**10, **registers(i, thread)}
            values = [known.get(name, 0) for name in REGISTERS]
            time = start + sample * PERIOD + thread
            data.sample(ip, registers=values, time=time, tid=100 + thread, cpu=cpu)
    data.write(workspace / "perf.data")


def explain(workspace, *scene, **options):
    record(workspace, *scene, **options)
    return workspace.json("why")["spots"][0]


def codes(spot):
    return [finding["code"] for finding in spot["findings"]]


def anywhere(limit, i):
    return random.Random(i).randrange(limit)


def walk(stride):
    return lambda i, _: {"di": HEAP + i * stride, "si": stride}


def lookup(entries):
    return lambda i, _: {"si": HEAP, "di": 2 * HEAP, "r9": anywhere(entries, i)}


def pair(distance):
    return lambda i, _: {"di": HEAP, "si": HEAP + distance}


WALK = COUNTED.format("mov (%rdi),%rax; *or %rax,%rdx; add %rsi,%rdi")
LOOKUP = COUNTED.format("mov (%rsi,%rcx,8),%r9; mov (%rdi,%r9,8),%rax; *or %rax,%rdx")
VECTORS = COUNTED.format("vmovdqu (%rdi),%ymm0; *vpor %ymm0,%ymm1,%ymm1; add $32,%rdi")
HASH = COUNTED.format("imul %rsi,%rax; *xor %rcx,%rax")
THROUGH_MEMORY = COUNTED.format("mov (%rdi),%rax; imul %rdx,%rax; *mov %rax,(%rsi)")
PATCHED = COUNTED.format("mov %cx,(%rsi); mov (%rdi),%rax; *or %rax,%rdx")
DIVIDING = "mov %rcx,%rax; xor %edx,%edx; div %rsi; {}add %rax,%rbx; {}or %rax,%r10"
FILTER = "cmpb $0,(%rdi,%rcx); je 2f; add $1,%rax; {}add $2,%rbx; 2: add $1,%rdx; *add $3,%rsi"
ADDING = COUNTED.format("mov (%rdi,%rcx,4),%eax; *add $1,%eax; mov %eax,(%rsi,%rcx,4)")


def adding(trips):
    return lambda i, _: {"di": HEAP, "si": 2 * HEAP, "cx": anywhere(trips, i), "r8": trips}


# A scene with the cause, and one that differs only in the evidence that decides.
SCENES = {
    "strided-access": ((WALK, walk(4096), 5), (WALK, walk(16), 5)),
    "scattered-access": ((LOOKUP, lookup(30_000_000), 6), (LOOKUP, lookup(500), 6)),
    "pointer-chase": (
        ("1: mov (%rdi),%rdi; *test %rdi,%rdi; jne 1b", lambda i, _: {"di": HEAP + 64 * i}, 50),
        (LOOKUP, lookup(30_000_000), 50),
    ),
    "streaming": ((VECTORS, walk(32), 2), (VECTORS, lambda i, _: walk(32)(i % 512, 0), 2)),
    "dependency-chain": ((HASH, pair(0), 1.2), (HASH, pair(0), 12)),
    "memory-dependency": ((THROUGH_MEMORY, pair(0), 2.5), (THROUGH_MEMORY, pair(8), 2.5)),
    "store-forwarding": ((PATCHED, pair(2), 4), (PATCHED, pair(8), 4)),
    "division": (
        (COUNTED.format(DIVIDING.format("*", "")), pair(7), 4),
        (COUNTED.format(DIVIDING.format("", "*")), pair(7), 4),
    ),
    "unpredictable-branch": (
        (COUNTED.format(FILTER.format("*")), pair(0), 4),
        (COUNTED.format(FILTER.format("*")), pair(0), 0.6),
    ),
    "short-loop": ((ADDING, adding(3), 0.4), (ADDING, adding(3000), 0.4)),
    "not-vectorised": ((ADDING, adding(3000), 0.4), (ADDING, adding(12), 0.4)),
}


@pytest.mark.parametrize("code", SCENES)
def test_a_cause_needs_its_evidence(workspace, code):
    planted, cured = SCENES[code]
    spot = explain(workspace, *planted)
    assert codes(spot)[:1] == [code]
    assert 0 < spot["findings"][0]["samples"] <= spot["samples"] == SAMPLES
    assert code not in codes(explain(workspace, *cured))


@pytest.mark.parametrize(
    "distance, cpus, expected",
    [
        (8, (0, 1), ["false-sharing"]),
        (0, (0, 1), ["contention"]),
        (64, (0, 1), []),
        (8, (1, 1), []),
    ],
)
def test_a_line_is_shared_only_between_cpus(workspace, distance, cpus, expected):
    spot = explain(
        workspace,
        COUNTED.format("lock addq $1,(%rdi); *nop"),
        lambda i, thread: {"di": HEAP + thread * distance},
        20,
        threads=list(enumerate(cpus)),
    )
    assert codes(spot) == expected


@pytest.mark.parametrize(
    "file, is_count", [("/usr/include/bits/shared_ptr_base.h", True), ("a.c", False)]
)
def test_a_contended_reference_count_is_told_by_its_source(workspace, file, is_count):
    code = f'.file 1 "{file}"; .loc 1 5; ' + COUNTED.format("lock addl $1,(%rdi); *nop")
    spot = explain(workspace, code, pair(0), 20, threads=[(0, 0), (1, 1)])
    assert codes(spot) == ["contention"]
    assert ("reference count" in spot["findings"][0]["message"]) == is_count


def test_the_figures_are_those_of_the_scene(workspace):
    spot = explain(workspace, WALK, walk(4096), 5)
    assert spot["ns_per_iteration"] == pytest.approx(5) and spot["trips"] == 10**10
    (access,) = spot["accesses"]
    assert (access["pattern"], access["stride"], access["store"]) == ("strided", 4096, False)
    assert access["span"] == pytest.approx(SAMPLES * PERIOD / 5 * 4096, rel=0.02)

    access = explain(workspace, LOOKUP, lookup(30_000_000), 6)["accesses"][0]
    assert (access["pattern"], access["stride"]) == ("scattered", None)
    assert access["span"] == pytest.approx(8 * 30_000_000, rel=0.03)


def test_lanes_across_an_outer_loop_are_not_iterations(workspace):
    column = COUNTED.format("addps (%rdi),%xmm0; *movaps %xmm0,(%rdi); add %rsi,%rdi")
    spot = explain(workspace, column, walk(1024), 5)
    assert (spot["accesses"][0]["stride"], spot["trips"]) == (1024, 10**10)


def test_vectors_that_overlap_are_one_iteration(workspace):
    pairs = COUNTED.format("movq (%rdi),%xmm0; *paddd %xmm0,%xmm0; movq %xmm0,(%rdi); add $4,%rdi")
    spot = explain(workspace, pairs, walk(4), 5)
    assert (spot["accesses"][0]["stride"], spot["trips"]) == (4, 10**10)


@pytest.mark.parametrize(
    "body",
    [
        "add (%rdi,%rcx,4),%eax; *mov %eax,(%rsi,%rcx,4)",
        "mov (%rsi,%rcx,4),%eax; or (%rdi,%rcx,4),%eax; *mov %eax,4(%rsi,%rcx,4)",
    ],
    ids=["in a register", "through memory"],
)
def test_a_recurrence_is_not_said_to_lack_vectors(workspace, body):
    assert "not-vectorised" not in codes(
        explain(workspace, COUNTED.format(body), adding(3000), 0.4)
    )


def test_a_mispredicted_branch_over_one_instruction(workspace):
    body = "mov (%rdi,%rcx),%al; test $1,%al; je 2f; xor %dl,%al; 2: *mov %al,(%rsi,%rcx); *nop"
    assert codes(explain(workspace, COUNTED.format(body), pair(4096), 4)) == [
        "unpredictable-branch"
    ]


def test_a_list_of_unknown_order_is_not_called_disordered(workspace):
    def going_round(i, _):
        return {"di": HEAP + 32 * anywhere(100_000, i)}

    spot = explain(workspace, "1: mov (%rdi),%rdi; *test %rdi,%rdi; jne 1b", going_round, 2)
    assert "order" not in spot["findings"][0]["message"]


def test_a_load_that_a_test_skips_has_no_address(workspace):
    def keys(i, _):
        # The samples alternate between the two places, and only a small key reaches the first.
        is_small = round(i * 4 / PERIOD) % 2 == 0
        return {"di": HEAP, "si": 2 * HEAP, "r9": anywhere(4096 if is_small else 1 << 28, i)}

    guarded = "mov (%rsi,%rcx,8),%r9; cmp $4096,%r9; jae 2f; add (%rdi,%r9),%al; *nop; 2: nop; *nop"
    spot = explain(workspace, COUNTED.format(guarded), keys, 4)
    assert 3000 < spot["accesses"][0]["span"] <= 4096
    assert "scattered-access" not in codes(spot)


def test_work_on_one_part_of_an_array_at_a_time_is_not_scattered(workspace):
    def in_a_window(i, _):
        return {"si": HEAP, "di": 2 * HEAP, "r9": i // 50 + anywhere(20_000, i)}

    assert "scattered-access" not in codes(explain(workspace, LOOKUP, in_a_window, 6))


def test_different_calls_without_lines_are_no_copies(workspace):
    calls = "call 3f; *call 4f; *add $1,%rcx; add $1,%rcx; cmp %r8,%rcx; jne 1b; ret; 3: ret; 4:"
    assert explain(workspace, f"xor %ecx,%ecx; 1: {calls}", pair(0), 4)["unrolling"] == 1


def test_a_loop_with_one_call_is_not_unrolled(workspace):
    code = "1: mov %rbx,%rdi; *mov %rbp,%rsi; mov %r12,%rdx; call abs@plt; add $3,%rbx; "
    code += "cmp %r14,%rbx; jne 1b"
    assert explain(workspace, code, pair(0), 5)["unrolling"] == 1


def test_a_base_that_is_loaded_again_does_not_scatter_an_access(workspace):
    column = COUNTED.format("mov (%rsi),%rbx; add %rdi,%rbx; mov (%rbx),%rax; *add %r9,%rdi")
    spot = explain(workspace, column, lambda i, _: {"bx": HEAP + i % 2048 * 16384}, 6)
    assert "scattered" not in [access["pattern"] for access in spot["accesses"]]


def test_a_division_in_a_block_of_its_own(workspace):
    guarded = COUNTED.format("cmp $-1,%rsi; je 2f; cqto; idiv %rsi; 2: *add %rax,%rbx")
    assert codes(explain(workspace, guarded, pair(7), 4)) == ["division"]


def test_a_test_before_the_body_is_no_iteration(workspace):
    code = "xor %ecx,%ecx; jmp 2f; 1: add (%rdi,%rcx,4),%eax; *inc %rcx; 2: cmp %r8,%rcx; jl 1b"
    assert explain(workspace, code, adding(4), 1)["trips"] == 4


def test_passes_of_very_different_lengths_have_no_mean(workspace):
    def triangle(i, _):
        trips = 3000 + anywhere(6000, i)
        return {"di": HEAP, "si": 2 * HEAP, "cx": i % trips, "r8": trips if i % 3 else 9 * trips}

    assert explain(workspace, ADDING, triangle, 0.7)["trips"] is None


def test_a_recording_of_any_name_is_read_if_there_is_no_other(workspace):
    spot = explain(workspace, WALK, walk(4096), 5)
    (workspace / "perf.data").rename(workspace / "run1")
    assert workspace.json("why", "run1", "main")["spots"] == [spot]


def test_without_registers_only_the_code_speaks(workspace):
    spot = explain(workspace, WALK, walk(4096), 5, has_registers=False)
    assert not codes(spot) and spot["trips"] is None and spot["accesses"][0]["stride"] is None
    assert "no-registers" in note_codes(workspace.json("why"))

    constant = WALK.replace("%rsi,", "$4096,")
    assert codes(explain(workspace, constant, walk(0), 5, has_registers=False)) == [
        "strided-access"
    ]


@pytest.mark.parametrize("code", SCENES)
def test_registers_that_make_no_sense_give_no_time(workspace, code):
    def noise(i, _):
        choice = random.Random(i)
        extremes = [0, 1, 2**31, 2**63 - 1, 2**63, 2**64 - 1]
        return {name: choice.choice([choice.getrandbits(64), *extremes]) for name in REGISTERS}

    spot = explain(workspace, SCENES[code][0][0], noise, 1)
    assert spot["samples"] == SAMPLES and spot["ns_per_iteration"] is None
