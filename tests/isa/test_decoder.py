"""Instructions, against objdump for x86 and llvm-objdump for the rest."""

import re
from collections import namedtuple
from pathlib import Path

import pytest
from support import require

Decoded = namedtuple("Decoded", "text flow target reference traits vector_bits marked")
X86_LIBRARIES = [
    ("x86_64", "/usr/lib/x86_64-linux-gnu/libc.so.6", "att"),
    ("x86_64", "/usr/lib/x86_64-linux-gnu/libm.so.6", "intel"),
    ("x86_64", "/usr/lib/x86_64-linux-gnu/libmvec.so.1", "att"),
    ("i386", "/usr/lib32/libc.so.6", "att"),
    ("i386", "/usr/lib32/libm.so.6", "att"),
]
TARGETS = {
    "x86_64": [],
    "aarch64": ["-march=armv8.2-a+sve"],
    "riscv64": ["-march=rv64gcv", "-mno-relax"],
}


def decode(workspace, architecture, binary, syntax="att"):
    """Each instruction of .text by its address."""
    require("llvm-objcopy")
    sections = workspace.run("readelf", "-SW", binary).stdout
    start = re.search(r" \.text +PROGBITS +(\w+)", sections)[1]
    workspace.run("llvm-objcopy", "-Obinary", "-j.text", binary, "text")
    output = workspace.tool("dump_instructions", architecture, syntax, "text", start).stdout
    rows = (line.split("\t") for line in output.splitlines())
    return {int(address, 16): Decoded(*rest) for address, *rest in rows}


def read_listing(listing):
    found = re.findall(r"^ *([0-9a-f]+):\s+(.*)$", listing, re.M)
    return {int(address, 16): " ".join(text.split()) for address, text in found}


@pytest.mark.parametrize("architecture, path, syntax", X86_LIBRARIES)
def test_x86_reads_as_objdump_has_it(workspace, architecture, path, syntax):
    if not Path(path).exists():
        pytest.skip(f"{path} is not installed")
    ours = decode(workspace, architecture, path, syntax)
    machine = "i386" if architecture == "i386" else "i386:x86-64"
    options = ["-Dz", "-bbinary", f"-m{machine}", f"-M{syntax}", f"--adjust-vma={min(ours)}"]
    theirs = read_listing(workspace.run("objdump", *options, "--no-show-raw-insn", "text").stdout)
    assert ours.keys() == theirs.keys()
    wrong = []
    for address, line in theirs.items():
        text, _, reference = line.partition(" # 0x")
        own = ours[address]
        if (own.text, own.reference) != (text, reference):
            wrong.append((line, own))
        assert not own.target or own.marked == "0x" + own.target
        assert not own.reference or "rip" in own.marked
    # Other versions of objdump spell a few instructions otherwise.
    assert len(wrong) <= len(theirs) // 1000, wrong[:10]


def compile_for(workspace, architecture, source, *flags):
    require("clang")
    workspace.run("clang", f"--target={architecture}-linux-gnu", "-c", *flags, source, "-o", "a.o")
    return "a.o"


@pytest.mark.parametrize("level", ["-O0", "-O3"])
@pytest.mark.parametrize("architecture", ["aarch64", "riscv64"])
def test_others_read_as_llvm_objdump_has_them(workspace, architecture, level):
    require("llvm-objdump", "ld.lld")
    flags = [level, f"--target={architecture}-linux-gnu", *TARGETS[architecture]]
    flags += ["-nostdlib", "-static", "-fuse-ld=lld", "-mno-outline-atomics", "-w"]
    binary = workspace.compile("known_loops.c", compiler="clang", flags=flags)
    ours = decode(workspace, architecture, binary)
    features = "--mattr=" + {"aarch64": "+lse,+sve", "riscv64": "+m,+a,+d,+c,+v"}[architecture]
    options = ["-dz", "--no-show-raw-insn", "--no-print-imm-hex", features]
    listing = workspace.run("llvm-objdump", *options, binary).stdout
    theirs = read_listing(re.sub(r" *(<.*>|//.*)$", "", listing, flags=re.M))
    assert ours.keys() == theirs.keys()
    for address, text in theirs.items():
        own = ours[address]
        if own.reference and "#" in text:  # older versions give the distance
            assert own.reference == f"{address + int(text.split('#')[-1]):x}"
        elif own.reference:
            assert text.endswith(" 0x" + own.reference)
        else:
            assert own.text == text
        assert not own.target or text.endswith(" 0x" + own.target)


# Each line is an instruction, then its flow if it does not just go on, its traits and its width.
MEANINGS = {
    "x86_64": """
        lea 8(%rax),%rbx                    |
        add %eax,(%rbx)                     | load store
        lock incl (%rax)                    | load store atomic
        xchg %eax,(%rbx)                    | load store atomic
        xchg %ecx,%ebx                      |
        idiv %ecx                           | divide
        sqrtsd %xmm0,%xmm1                  | float divide
        cvtsi2sd %eax,%xmm0                 | float
        fdivs (%rax)                        | load float divide
        pxor %xmm0,%xmm0                    |
        movaps %xmm0,%xmm1                  |
        xorpd (%rax),%xmm1                  | load
        movups (%rax),%xmm1                 | load 128
        movups 16(%rsp),%xmm1               | load
        movups 16(%r12),%xmm1               | load 128
        vmovups %xmm1,16(%rsp)              | store
        vmovups %xmm1,(%rsp,%r12)           | store 128
        vmovups %xmm1,(%rax)                | store 128
        pmaxsd %xmm0,%xmm1                  | 128
        pmovmskb %xmm0,%eax                 | 128
        paddd %mm0,%mm1                     | 64
        paddd %xmm0,%xmm1                   | 128
        vfmadd231ss %xmm0,%xmm1,%xmm2       | float
        vaddps %ymm0,%ymm1,%ymm2            | float 256
        vdivpd (%rax){1to8},%zmm1,%zmm2     | load float divide 512
        nopl (%rax)                         | padding
        jrcxz .                             | conditional
        jmp *%rax                           | jump
        syscall                             | system-call
        ud2                                 | trap
        .byte 6                             | invalid""",
    "aarch64": """
        ldrsw x0,[x1,x2,lsl 2]              | load
        stp x0,x1,[sp,-16]!                 | store
        ldar w0,[x1]                        | load
        ldaxr w0,[x1]                       | load atomic
        stlxr w2,w0,[x1]                    | store atomic
        ldaddal w0,w1,[x2]                  | load store atomic
        casal x0,x1,[x2]                    | load store atomic
        udiv w0,w1,w2                       | divide
        fmadd d0,d1,d2,d3                   | float
        fsqrt s0,s1                         | float divide
        fmov d0,x1                          |
        mov v0.16b,v1.16b                   |
        movi v0.2d,0                        |
        ldp q0,q1,[x0]                      | load 128
        st1 {v0.8b},[x0]                    | store 64
        add v0.2s,v1.2s,v2.2s               | 64
        fdiv v0.4s,v1.4s,v2.4s              | float divide 128
        fmla v0.4s,v1.4s,v2.s[0]            | float 128
        cnt v0.8b,v0.8b                     |
        uaddlv h0,v0.8b                     |
        cnt v0.16b,v0.16b                   | 128
        cntw x0                             |
        incd x0                             |
        addvl x0,x0,1                       |
        incd z0.d                           | 65535
        ld1w {z0.s},p0/z,[x0]               | load 65535
        st1w {z0.s},p0,[x0]                 | store 65535
        fdiv z0.s,p0/m,z0.s,z1.s            | float divide 65535
        sdiv z0.s,p0/m,z0.s,z1.s            | divide 65535
        nop                                 | padding
        tbnz w0,3,.                         | conditional
        br x1                               | jump
        blr x1                              | call
        ret                                 | return
        svc 0                               | system-call
        brk 1                               | trap""",
    "riscv64": """
        ld a0,8(sp)                         | load
        fsd fa0,8(a1)                       | store
        lr.w a0,(a1)                        | load atomic
        amoadd.d a0,a1,(a2)                 | load store atomic
        mul a0,a1,a2                        |
        remuw a0,a1,a2                      | divide
        fmadd.d fa0,fa1,fa2,fa3             | float
        fsqrt.s fa0,fa1                     | float divide
        fmv.d fa0,fa1                       |
        vsetvli a0,a1,e32,m1,ta,ma          |
        vle32.v v1,(a0)                     | load 65535
        vse8.v v1,(a0)                      | store 65535
        vfdiv.vv v1,v2,v3                   | float divide 65535
        vrem.vx v1,v2,a0                    | divide 65535
        vadd.vi v1,v2,1                     | 65535
        vmv.x.s a0,v1                       |
        vfmv.s.f v1,fa0                     |
        vcpop.m a0,v1                       | 65535
        nop                                 | padding
        beqz a0,.                           | conditional
        jr a0                               | jump
        jalr a0                             | call
        ret                                 | return
        ecall                               | system-call
        ebreak                              | trap
        unimp                               | trap""",
}


@pytest.mark.parametrize("architecture", MEANINGS)
def test_flow_and_traits(workspace, architecture):
    rows = [line.split("|") for line in MEANINGS[architecture].strip().splitlines()]
    (workspace / "a.s").write_text("".join(text + "\n" for text, _ in rows))
    binary = compile_for(workspace, architecture, "a.s", *TARGETS[architecture])
    decoded = decode(workspace, architecture, binary).values()
    for (text, expected), own in zip(rows, decoded, strict=True):
        words = [own.flow, *own.traits.split(), own.vector_bits]
        assert [word for word in words if word not in ("next", "0")] == expected.split(), text
        assert (own.text == "(bad)") == (own.flow == "invalid"), text


@pytest.mark.parametrize(
    "architecture, triple, text",
    [
        ("ppc64le", "powerpc64le", "mulld 3, 4, 5"),
        ("s390x", "s390x", "agr %r2, %r3"),
        ("armv7l", "armv7", "add r0, r1, r2"),
        ("mips", "mips", "addu $2, $4, $5"),
    ],
)
def test_any_other_gets_a_plain_listing(workspace, architecture, triple, text):
    (workspace / "a.s").write_text(f"{text}\n{text}\n")
    decoded = decode(workspace, architecture, compile_for(workspace, triple, "a.s"))
    assert {address: own.text for address, own in decoded.items()} == {0: text, 4: text}


def test_without_llvm_x86_works_and_the_rest_says_what_to_install(workspace):
    (workspace / "text").write_bytes(b"\xc3")
    without = {"HOTLOOP_LLVM": str(workspace / "absent.so")}
    arguments = ["att", "text", "0"]
    assert "ret" in workspace.tool("dump_instructions", "x86_64", *arguments, env=without).stdout
    failure = workspace.tool("dump_instructions", "aarch64", *arguments, env=without, status=1)
    assert "aarch64" in failure.stderr and "libllvm" in failure.stderr
