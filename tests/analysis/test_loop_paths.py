"""What samples say of the ways through a loop: its body, whether it repeats, what is to blame."""

import pytest
from support import Binary, PerfData, require
from support.files import put

TARGETS = {
    "x86_64": [],
    "aarch64": ["-march=armv8.1-a+sve"],
    "riscv64": ["-march=rv64gcv", "-mno-relax"],
}
REPEAT = {"x86_64": "dec %ecx; jne 0b", "aarch64": "cbnz x9,0b", "riscv64": "bnez a5,0b"}


def filler(count):
    """Instructions that are no padding."""
    return "inc %r8;" * count


def function(name, code):
    return f".type {name},@function\n{name}: {code}\n.size {name},.-{name}\n"


def sample(workspace, code, samples, machine="x86_64", callee="g"):
    """Records a function `f`, with so many samples at each of its instructions, by number."""
    require("clang", "ld.lld", "llvm-objdump")
    put(workspace / "f.s", function("f", code) + function(callee, "ret"))
    flags = [f"--target={machine}-linux-gnu", *TARGETS[machine], "-fuse-ld=lld", "-Wl,--build-id"]
    workspace.run("clang", *flags, "-nostdlib", "-shared", "f.s", "-o", "f.so")
    binary = Binary(workspace / "f.so", "llvm-objdump")
    addresses = [address for address, _ in binary.instructions("f")]
    data = PerfData(arch=machine)
    base = data.load(binary)
    for number, count in samples.items():
        data.sample(base + addresses[number], repeat=count)
    data.write(workspace / "perf.data")


def bodies(workspace, *arguments):
    return [loop["body"] for loop in workspace.json("loops", *arguments)["loops"]]


VECTOR = "128-bit vector"


@pytest.mark.parametrize(
    "machine, code, body",
    [
        ("x86_64", "movd (%rsi),%xmm1; pminsd %xmm1,%xmm0; movd %xmm0,(%rdi)", "scalar"),
        ("x86_64", "movq (%rsi),%xmm1; paddq g(%rip),%xmm1; movq %xmm1,(%rdi)", "scalar"),
        ("x86_64", "movsd (%rsi),%xmm1; cmpltpd %xmm1,%xmm0", "scalar float"),
        ("x86_64", "movq (%rsi),%xmm1; paddd %xmm1,%xmm0; movq %xmm0,(%rdi)", VECTOR),
        ("x86_64", "movd (%rsi),%xmm1; paddb %xmm1,%xmm0", VECTOR),
        ("x86_64", "movd (%rsi),%xmm1; pshufd $0,%xmm1,%xmm1; paddd %xmm1,%xmm0", VECTOR),
        ("x86_64", "movd (%rsi),%xmm1; paddd (%rdi),%xmm1", VECTOR),
        ("x86_64", "paddd %xmm1,%xmm0", VECTOR),
        ("x86_64", "movq %rax,%xmm1; punpcklqdq %xmm1,%xmm1; movaps %xmm1,16(%rsp)", "scalar"),
        ("x86_64", "movups %xmm0,(%rdi); add $16,%rdi", VECTOR),
        ("x86_64", "movups (%rsi),%xmm0; movups %xmm0,(%rdi);" + filler(20), "scalar"),
        ("x86_64", "paddd (%rdi),%xmm1;" + filler(30), "mostly scalar"),
        ("aarch64", "ldr s1,[x0]; smin v0.2s,v0.2s,v1.2s; str s0,[x1]", "scalar"),
        ("aarch64", "ldr d1,[x0]; smin v0.2s,v0.2s,v1.2s; str d0,[x1]", "64-bit vector"),
        ("aarch64", "ldr s1,[x0]; dup v1.4s,v1.s[0]; add v0.4s,v0.4s,v1.4s", VECTOR),
        ("aarch64", "fmov d0,x0; cnt v0.8b,v0.8b; addv b0,v0.8b; fmov w0,s0", "scalar"),
        ("aarch64", "ldp q0,q1,[x0]; stp q0,q1,[x1]", VECTOR),
        ("aarch64", "ldr q0,[x0];" + "add x1,x1,1;" * 10, "scalar"),
        ("riscv64", "vle32.v v1,(a0); vadd.vi v1,v1,1", "scalable vector"),
        ("riscv64", "vmv.x.s a0,v1; add a1,a1,a0", "scalar"),
    ],
)
def test_vector_means_several_elements(workspace, machine, code, body):
    sample(workspace, f"0: {code}; {REPEAT[machine]}; ret", {0: 1}, machine)
    assert bodies(workspace) == [body]


TWO_WAYS = """0: test %eax,%eax; jne 1f
              add %ebx,%edx; add %ebx,%esi; jmp 2f
           1: addps (%rdi),%xmm0; call g; idiv %ebx
           2: lock incl (%rsi); dec %ecx; jne 0b; ret"""


@pytest.mark.parametrize(
    "samples, body",
    [
        ({0: 100, 3: 100}, "scalar, 1 atomic"),
        ({0: 500, 3: 500, 6: 1}, "scalar, 1 atomic"),
        ({0: 100, 6: 100}, "128-bit vector float, 1 division, 1 atomic, 1 call"),
        ({0: 100, 3: 100, 8: 100}, "128-bit vector float, 1 division, 1 atomic, 1 call"),
        ({0: 9, 3: 9}, "128-bit vector float, 1 division, 1 atomic, 1 call"),
    ],
    ids=["one way", "a rare way", "the other", "skid from the division", "too few to tell"],
)
def test_the_body_is_the_path_that_ran(workspace, samples, body):
    sample(workspace, TWO_WAYS, samples)
    assert bodies(workspace) == [body]
    assert f"%   {body}\n" in workspace.hotloop("annotate").stdout


def retry(way_round):
    return f"""0: mov (%rdi),%rdx; test %rdx,%rdx; je 1f
                  {filler(6)} ret
               1: {way_round} jmp 0b"""


SLOW_PATH = filler(4) + "call g; call g;"
PASSING = {1: 100, 4: 50, 7: 50}


def test_a_retry_that_is_never_needed_is_no_hot_loop(workspace):
    sample(workspace, retry(SLOW_PATH), PASSING)
    assert bodies(workspace) == []
    assert bodies(workspace, "f") == ["scalar, not repeated"]
    assert "not repeated" in workspace.hotloop("annotate").stdout


@pytest.mark.parametrize(
    "way_round, samples",
    [
        (SLOW_PATH, {**PASSING, 11: 1}),
        (filler(4), PASSING),
        (SLOW_PATH, {1: 1000}),
        (SLOW_PATH, {1: 100, 4: 100}),
        (SLOW_PATH, {1: 1000, 4: 50, 7: 50}),
    ],
    ids=["sampled", "short", "one slow load", "two slow loads", "far hotter than its exit"],
)
def test_a_way_round_that_may_have_run_keeps_the_loop(workspace, way_round, samples):
    sample(workspace, retry(way_round), samples)
    assert len(bodies(workspace)) == 1


def test_a_loop_inside_an_idle_retry_stays(workspace):
    code = "0: inc %eax; 2: dec %ecx; jne 2b; test %rdx,%rdx; je 1f;"
    sample(
        workspace, f"{code} {filler(6)} ret; 1: {SLOW_PATH} jmp 0b", {0: 20, 1: 500, 6: 50, 8: 50}
    )
    (loop,) = workspace.json("loops")["loops"]
    assert (loop["number"], loop["depth"], loop["samples"]) == ("1.1", 1, 500)


def test_gos_stack_check_is_no_loop(workspace):
    morestack = "runtime.morestack_noctxt.abi0"
    code = f"cmp 16(%r14),%rsp; jbe 1f; ret; 1: call {morestack}; jmp f"
    sample(workspace, code, {0: 1}, callee=morestack)
    assert bodies(workspace, "f") == []


def test_lesser_inner_loops_do_not_crowd_out_the_next_loop(workspace):
    inner = "1: dec %eax; jne 1b;"
    samples = {**{1 + 2 * i: 10 for i in range(8)}, 19: 70}
    sample(workspace, f"0: inc %edx; {inner * 8} dec %ecx; jne 0b; {inner} ret", samples)
    assert "46.67%" in workspace.hotloop().stdout


BRANCHY = """0: testb $1,(%rax); jne 1f
                mov (%rsi),%rcx; inc %rax; jmp 2f
             1: mov (%rdi),%rcx; inc %rax
             2: cmp %rdx,%rax; jne 0b; ret"""


@pytest.mark.parametrize(
    "code, samples, blamed",
    [
        (BRANCHY, {1: 30, 3: 100, 6: 100}, 0),
        (BRANCHY, {1: 30, 3: 100}, 2),
        ("0: mov (%rax),%rax; test %rax,%rax; jne 0b; ret", {1: 100, 3: 1}, 1),
    ],
    ids=["goes both ways", "goes one way", "a linked list"],
)
def test_a_load_is_not_blamed_for_a_branch(workspace, code, samples, blamed):
    sample(workspace, code, samples)
    assert workspace.hotloop("annotate").stdout.count("likely from the load") == blamed
