"""Writes the fuzz targets' first inputs with the tests' own writers, the same in every run.

Each function yields the seeds of the target of its name. The workspace is the harness's scratch
folder, and the root under which it looks for what a recording names.
"""

import gzip
import itertools
import lzma
import platform
import re
import shutil
import struct
import sys

from support import BUILD, PROGRAMS, Event, Field, Mode, PerfData, Read, Workspace
from support import carried, jit, traces
from support.archive import zstd
from support.carried import Entry
from support.execution import Execution
from support.freebsd import LINKER_PATH, FreeBsdTree
from support.llvm_profile import BASE, Function, name_hash, raw_profile
from support.perf_data import PID, Record
from support.perf_event import USUAL_FIELDS
from support.pmclog import KERNEL, PmcLog
from support.scenes import Scenes, follow_text
from support.stacks import KERNEL_MARKER, USER_MARKER

FOLDER = BUILD / "tests" / "fuzz"
KERNEL_START = 0xFFFFFFFF81000000
SMALL = ["-nostdlib", "-shared", "-fPIC", "-Wl,-z,noseparate-code,-z,max-page-size=16"]
KALLSYMS = (
    f"{KERNEL_START:x} T _text\n{KERNEL_START + 0x80:x} t idle\n{KERNEL_START + 0x200:x} T _etext\n"
    "ffffffffc0a01010 t ext4_open\t[ext4]\nffffffffc0a01000 d ext4_table\t[ext4]\n"
).encode()
MAP = jit.map_lines((0, 12, "shader"), (16, 12, "JS:*collatz /hot.js:1:17")).encode()
ASM = f"shader {jit.CODE:x}:\n     0:\tpushq\t%rbp\n     1:\tjne\t-5 # back\n     b:\tretq\n\n"
NAMES = [
    "_ZNSt6vectorIiSaIiEE9push_backERKi.isra.0",
    "_ZNSt6vectorIlSaIlEE9push_backERKl.llvm.12AB@plt",
    "_ZZN3app4scanIJiRKdEEEDTcl1fspfp_EEDpOT_ENKUlvE_clEv",
    "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
    "_RINvNtCs1a_4core3mem4swapRShNtB2_u6f_5gaaE",
    "auto (anonymous namespace)::größe<(a)>(b)>::operator<<(int (*)[3]) const (inlined)",
]
INDIRECT_CALLS = """
void (*hook)(int);
int main(int count, char **words) { while (count--) { hook(0);
    hook(count); } }
"""
PART_DIVIDER = b"<next part>"  # as in harness.h
QUESTION_COUNT = 15  # as in fuzz_archive.c


def library(workspace, *flags, compiler="gcc"):
    return workspace.compile("inlining.c", flags=[*SMALL, *flags], compiler=compiler, output="so")


def with_stubs(workspace):
    return workspace.compile("stub_calls.c", flags=[*SMALL, "-g0", '-DIFUNC_VISIBILITY="hidden"'])


def section(workspace, binary, name):
    workspace.run("objcopy", f"--dump-section={name}=section", binary, "copy")
    return (workspace / "section").read_bytes()


def sampled(program, event, **options):
    data = PerfData(event, **options)
    data.comm("trio", exec=True)
    data.map_kernel(KERNEL_START, 0x1000)
    data.ksymbol(KERNEL_START + 0x2000, 64, "bpf_prog")
    base = data.load(program, path="/trio")
    data.build_id("/trio", program.build_id)
    alpha, beta = (base + program.address(name) for name in ("alpha", "beta"))
    details = dict(
        callchain=(KERNEL_MARKER, KERNEL_START, USER_MARKER, alpha, beta + 5),
        branches=((alpha + 9, alpha, 2), (beta, alpha, 1)),
        registers=(0x7010, 0x7000, alpha),
        stack=data.pack("4Q", beta + 5, 0, 0x7020, alpha + 5),
        counters=((1000, 7),),
    )
    data.fork(PID, pid=PID + 1)
    data.sample(alpha, repeat=2, **details)
    data.sample(KERNEL_START + 0x90, Mode.KERNEL, pid=PID + 1, **details)
    data.lost(3)
    data.exit(pid=PID + 1)
    return data


def with_simpleperf_features(data, feature, entry):
    data.features[129] = b"event_type_info\0cpu-clock,1,0\0simpleperf_version\x001\0"
    data.features[feature] = data.pack("I", len(entry)) + entry
    return data


def dump_of(workspace, data, **options):
    eh_frame = section(workspace, library(workspace), ".eh_frame")
    dump = jit.Dump(data, f"/jit-{PID}.dump", **options)
    dump.lines(jit.CODE, [(0, 1, b"hot.js"), (jit.LOOP, 2, b"hot.js")])
    dump.frames(eh_frame[:128])
    dump.move(dump.load(jit.CODE, "adding", jit.ADDING), jit.CODE, jit.CODE + 64, len(jit.ADDING))
    return dump.content()


def carrying(workspace):
    data = jit.jit_recording()
    data.map_kernel(KERNEL_START, 0x1000)
    carrier = carried.Carrier(data)
    carrier.file(carried.JITDUMP, f"/jit-{PID}.dump", dump_of(workspace, data))
    carrier.file(carried.PERF_MAP, f"/{jit.MAP}", MAP)
    carrier.file(carried.MAP_ASM, f"/{jit.MAP}.asm", ASM.encode())
    carrier.file(carried.KALLSYMS, "/proc/kallsyms", KALLSYMS)
    carrier.held(carrier.save(jit.CODE + 128, jit.XORING))
    carrier.omit(carried.TURNED_OFF)
    for offset in (0, 16, 64, 128):
        data.sample(jit.CODE + offset + jit.LOOP)
    data.sample(KERNEL_START + 0x90, Mode.KERNEL)
    return data


def with_waits_and_facts(program):
    """The entries of docs/recording-format.md that are not about generated code."""
    data = sampled(program, Event("cpu-clock", USUAL_FIELDS | Field.CALLCHAIN))
    carrier = carried.Carrier(data)
    carrier.add(Entry.TIMING, carrier.now(), True)
    data.switch(True, time=carrier.now())
    chain = data.pack("3Q", USER_MARKER, USER_MARKER, program.address("alpha"))
    carrier.add(Entry.SIGHTING, PID, PID, carrier.now(), carrier.now(), 4, content=chain)
    data.switch(False, time=carrier.now())
    carrier.add(Entry.USAGE, 9000, 5000, 1000, 2000)
    carrier.add(Entry.BUILD, 0, 1, 2, 3, 2, 0, 5, 7, 9, 0, 11, content=b"id/trio")
    carrier.add(Entry.RUN, 20000, 9000, 100)
    carrier.add(Entry.SIZE_LIMIT, 4096)
    carrier.add(Entry.SOURCE, 7, 13, 15)
    carrier.add(Entry.MACHINE, 1 << 15, 1 << 20, 1 << 25, 64, 32, 3000)
    counts = (
        f"positions: instr\nevents: Ir\nob=/trio\nfn=f\n{program.address('alpha')} 3\ntotals: 3\n"
    )
    carrier.file(carried.EXACT_COUNTS, "counts", counts.encode(), pid=-1)
    return data


def traced(workspace):
    program = Scenes(workspace).program()
    text = follow_text(workspace, program, "recursion").replace(str(workspace.path), "")
    execution = Execution.parse(re.sub(r"^step \d+", f"step {PID}", text, flags=re.M))
    del execution.steps[300:]
    yield traces.pt_by_thread(execution, period=53, packets_per_record=40)
    yield traces.pt_by_cpu(execution, period=71, cycles=True)
    yield traces.bts(execution)
    yield traces.lbr(execution, period=97)


def perf(workspace):
    program = workspace.compile("trio.c")
    unwound = USUAL_FIELDS | Field.REGS_USER | Field.STACK_USER
    every = Field(sum(Field) & ~Field.WEIGHT_STRUCT)
    for fields in (USUAL_FIELDS | Field.CALLCHAIN, unwound, every):
        event = Event("cycles", fields, read=Read.ID | Read.GROUP, register_mask=0b111 << 6)
        yield sampled(program, event).as_file()
        yield sampled(program, event, order=">").as_pipe()
    for kind in (Record.COMPRESSED, Record.COMPRESSED2):
        data = sampled(program, Event())
        data.compress(kind, piece_size=200)
        yield data.as_file()
    packed = b"/trio\0" + struct.pack("<IQIQI", 2, 0x1000, 1, 0x1000, 0x400) + b"alpha\0"
    protobuf = b"\x0a\x05/trio\x10\x02\x22\x09\x08\x01\x10\x7f\x1a\x03one\x32\x02\x08\x00"
    yield with_simpleperf_features(sampled(program, Event()), 128, packed).as_file()
    yield with_simpleperf_features(sampled(program, Event()), 132, protobuf).as_file()
    yield carrying(workspace).as_file()
    yield with_waits_and_facts(program).as_file()
    if platform.machine() == "x86_64":
        yield from (data.as_file() for data in traced(workspace))


def pmclog(workspace):
    tree = FreeBsdTree(workspace, folder=".")
    program = tree.dynamic_program("/bin/pie", "pie", "-pie")
    linker = tree.build(LINKER_PATH, "linker", "-shared")
    kernel = tree.build("/boot/kernel/kernel", "kernel", f"--image-base={KERNEL_START:#x}")
    linker_base, bias = 0x800200000, 0x1021000
    for version in (3, 9, 10):
        log = PmcLog(version)
        log.allocate()
        log.map_in(KERNEL, KERNEL_START, kernel.recorded)
        log.exec(7, program.recorded, linker_base + linker.entry, linker_base, bias)
        log.map_in(7, 0x800400000, "/lib/libneeded.so.1")
        log.fork(7, 8)
        log.sample(8, bias + program.address("pie_leaf"), bias + program.return_address("_start"))
        log.sample(7, kernel.address("kernel_leaf"), flags=0)
        log.map_out(7, 0x800400000, 0x800401000)
        log.dropped()
        yield bytes(log)


def callgrind(workspace):
    program = workspace.compile("trio.c")
    start = program.address("main")
    yield (
        "# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\npid: 7\ncmd: ./trio 1\n"
        "thread: 2\npositions: instr line\nevents: Ir Dr\nsummary: 99 9\n"
        f"ob=(1) {program.path}\nfl=(1) trio.c\nfn=(1) main\n{start:#x} 5 3 1\n+1 * 3\n"
        "jfi=(2) a.h\njcnd=2/3 -1 +2\n* *\nfi=(2)\n+3 -1 1\njump=1 +9 *\n* *\n"
        "cob=(2) ???\ncfn=(2) f'2\ncalls=1 0x40 1\n* * 9\nob=(2)\nfn=(2)\n0x40 1 9\ntotals: 16 1\n"
    ).encode()
    yield b"desc: I1 cache: 1\ncmd: a b\nevents: Ir Bc\nfl=a.c\nfn=f\n1 2 .\nsummary: 2 0\n"


def jitdump(workspace):
    yield dump_of(workspace, PerfData())
    yield dump_of(workspace, PerfData(), order=">", padding=0xDEADBEEF)  # as V8 pads it


def perf_map(_):
    yield MAP
    for name in NAMES:
        yield jit.map_lines((0, 1, name), (1, 1, name.replace("i", "j"))).encode()


def map_asm(_):
    yield jit.map_lines((0, 12, "shader")).encode() + ASM.encode()


def remarks(_):
    yield b"k.c:8:3: missed: couldn't vectorize loop\nk.c:9:1: missed: not vectorized: a call.\n"
    document = "--- !{}\nPass: loop-vectorize\nName: {}\nDebugLoc: {}\nArgs:\n  - String: {}\n...\n"
    place = "{ File: 'a b/k.c',\n  Line: 8, Column: 3 }"
    reason = document.format("Analysis", "Bounds", place, "'it''s unknown'")
    yield (reason + document.format("Missed", "MissedDetails", place, '"a \\"b"')).encode()


def kallsyms(_):
    yield KALLSYMS
    yield b"".join(reversed(KALLSYMS.splitlines(keepends=True)))


def recorder(_):
    """The kernel's own files would differ from run to run."""
    modules = b"ext4 8192 1 - Live 0xffffffffc0a01000\njbd2 4096 1 ext4, Live 0xffffffffc0a02000\n"
    yield KALLSYMS + b"ffffffffc0a03000 t bpf_prog_1\t[bpf]\n" + modules
    yield (
        b"1000-2000 r--p 00000000 fe:01 14   /trio\n2000-3000 r-xp 00001000 fe:01 14   /trio\n"
        b"4000-8000 rwxp 00000000 00:00 0 \n8000-9000 r-xp 00000000 00:00 0   [vdso]\n"
        b"9000-a000 r-xp 00000000 fe:01 15   /jit-7.dump\n"
        b"a000-b000 r-xs 00000000 00:01 16   /memfd:code (deleted)\n"
    )
    yield b"7 (a) b) S" + b" 12" * 20 + b"\nTgid:\t7\nUid:\t0\t1\nNStgid:\t7\t1\nmodel name\t: A\n"
    yield b"0,4-7\n"
    yield struct.pack("=III4s8s", 4, 8, 3, b"GNU", b"build-id")
    yield b"\x55\x48\x89\xe5" + jit.ADDING + b"\xe8\xf0\xff\xff\xff" + jit.XORING


def with_instrumented_binaries(workspace):
    """Made-up profiles, each with a binary in which its call sites can be placed."""
    for machine in ("x86_64", "aarch64"):
        target = [f"--target={machine}-linux-gnu", "-O2", "-gdwarf-4", "-fPIC"]
        (workspace / "calls.c").write_text(INDIRECT_CALLS)
        workspace.run("clang", *target, "-fprofile-generate", "-c", "calls.c")
        workspace.run("ld.lld", "-shared", "-zmax-page-size=16", "calls.o", "-o", "calls")
        binary = (workspace / "calls").read_bytes()
        record = binary.index(struct.pack("<Q", name_hash("main")))
        (shape,) = struct.unpack_from("<Q", binary, record + 8)
        main = Function("main", [1, 9], shape, 0x4000, calls=[{0x4000: 9}, {7: 9}])
        yield raw_profile([main]) + PART_DIVIDER + binary


def llvm(workspace):
    functions = [
        Function("main", [1, 20], calls=[{0x4000: 5, 7: 1}], sizes=[{8: 3}]),
        Function("callee", [5], address=0x4000),
    ]
    for version, bits, order in itertools.product((5, 7, 8, 9, 10, 11), (32, 64), "<>"):
        yield raw_profile(functions, version, bits=bits, order=order, compress=bits == 32)
    # The first module calls into the second, and to an address that two others have.
    caller = Function("main", [9], address=BASE + 128, calls=[{BASE: 5, BASE + 64: 4}])
    callees = [("one", BASE), ("two", BASE + 64), ("three", BASE + 64)]
    modules = [caller, *(Function(name, [5], address=address) for name, address in callees)]
    yield b"".join(raw_profile([function]) for function in modules)
    yield from with_instrumented_binaries(workspace)
    for profdata, version in (("llvm-profdata-14", 8), ("llvm-profdata-19", 10)):
        if not shutil.which(profdata):  # each reads only its own version, and Debian 13 lacks 14
            continue
        (workspace / "raw").write_bytes(raw_profile(functions, version))
        workspace.run(profdata, "merge", "raw", "-o", "indexed")
        yield (workspace / "indexed").read_bytes()


def unwind(workspace):
    binary = library(workspace)
    header, frames = (section(workspace, binary, name) for name in (".eh_frame_hdr", ".eh_frame"))
    yield frames
    yield section(workspace, with_stubs(workspace), ".eh_frame")  # has an expression
    yield header.ljust(4 + int.from_bytes(header[4:8], "little"), b"\0") + frames
    yield section(workspace, library(workspace, "-fno-asynchronous-unwind-tables"), ".debug_frame")


def with_debug_files(workspace):
    """Builds the library in each way that leaves its DWARF in a second file, and yields both."""
    for compiler, packer, version in (("gcc", "dwp", 4), ("clang", "llvm-dwp", 5)):
        flags = ["-O2", "-fPIC", "-gsplit-dwarf", f"-gdwarf-{version}"]
        workspace.run(compiler, *flags, "-c", PROGRAMS / "inlining.c", "-o", "so.o")
        binary = workspace.compile(workspace / "so.o", flags=SMALL)
        yield binary, workspace / "so.dwo"
        workspace.run(packer, "so.dwo", "-o", "so.dwp")
        (workspace / "so.dwo").unlink()
        yield binary, workspace / "so.dwp"
        (workspace / "so.dwp").unlink()
    for options in ([], ["--dwarf-5"]):
        binary = library(workspace)
        shutil.copy(binary, workspace / "twin")
        workspace.run("dwz", *options, "-m", "common.debug", binary, "twin")
        yield binary, workspace / "common.debug"
    binary = library(workspace)
    workspace.run("objcopy", "--only-keep-debug", binary, "so.debug")
    workspace.run("objcopy", "-S", "-Kmain", "--add-gnu-debuglink=so.debug", binary)
    yield binary, workspace / "so.debug"


def elf(workspace):
    for flags in (["-gdwarf-4"], ["-gdwarf-5", "-gdwarf64"], ["-gz"], ["-s"]):
        yield library(workspace, *flags).path.read_bytes()
    for binary, debug_file in with_debug_files(workspace):
        paths = binary.path, debug_file, PROGRAMS / "inlining.c"
        yield PART_DIVIDER.join(path.read_bytes() for path in paths)
    stripped = library(workspace, "-s").path.read_bytes()
    yield from (lzma.compress(stripped), gzip.compress(stripped, mtime=0), zstd(stripped))
    for machine in ("x86_64", "i386", "aarch64", "riscv64"):
        target = [f"--target={machine}-linux-gnu", "-fuse-ld=lld", "-ffunction-sections"]
        flags = ["-DNAME=some", "-funwind-tables", "-mno-relax", *target, *SMALL]
        yield workspace.compile("freestanding.c", flags=flags, compiler="clang").path.read_bytes()
    yield library(workspace, "-ffunction-sections", compiler="clang").path.read_bytes()
    yield workspace.compile("known_loops.c", flags=[*SMALL, "-g0"]).path.read_bytes()
    for compiler, level in (("gcc", "-O2"), ("clang", "-O0")):
        binary = workspace.compile("named_data.c", flags=[*SMALL, level], compiler=compiler)
        yield binary.path.read_bytes()
    yield with_stubs(workspace).path.read_bytes()
    yield workspace.compile("go_table.s", flags=["-shared", "-nostdlib", "-s"]).path.read_bytes()
    if platform.machine() == "x86_64":
        yield workspace.compile("odd_flow.s", flags=["-c"]).path.read_bytes()
        yield workspace.compile("without_cfi.s", flags=["-shared", "-nostdlib"]).path.read_bytes()
    yield workspace.compile("inlining.c", flags=["-c"]).path.read_bytes()


def manifest(_):
    yield (
        b"hotloop-archive 1\nrecording\tinput=1\tpath=perf.data\tmember=files/1/perf.data\tsize=9\n"
        b"code\tobject=/bin/a%09b\tbuild=15df\tmodified=7\tproblem=gone\taddress=4096\n"
    )


def calling(binary):
    """A recording of the library, with stacks and branches."""
    data = PerfData(Event("cycles", USUAL_FIELDS | Field.CALLCHAIN | Field.BRANCH_STACK))
    start = data.load(binary) + binary.address("main")
    for offset in range(0, binary.symbol("main").size, 17):
        branches = ((start + offset, start + 20, 1), (start + 40, start, 2))
        data.sample(
            start + offset, callchain=(USER_MARKER, start + offset, start + 9), branches=branches
        )
    return data


def with_registers(binary):
    """A recording of the library, in which each register moves by a step of its own."""
    data = PerfData(Event(fields=USUAL_FIELDS | Field.REGS_USER, register_mask=0xFF01FF))
    start = data.load(binary) + binary.address("main")
    for sample, address in enumerate(range(start, start + binary.symbol("main").size, 3)):
        registers = [sample << number for number in range(17)]
        registers[8] = address
        data.sample(address, registers=registers)
    return data


def archives(workspace):
    def packed(content, *options):
        (workspace / "perf.data").write_bytes(content)
        workspace.hotloop(
            "archive", "-o", "packed", f"--source-map={PROGRAMS}={PROGRAMS}", *options
        )
        return (workspace / "packed").read_bytes()

    data = calling(library(workspace))
    for _ in with_debug_files(workspace):
        yield packed(data.as_file())
    yield packed(carrying(workspace).as_file())
    (workspace / "kallsyms").write_bytes(KALLSYMS)
    yield packed(sampled(workspace.compile("trio.c"), Event()).as_file(), "--kallsyms=kallsyms")
    yield packed(list(pmclog(workspace))[-1], "--symfs=.")
    yield packed(with_registers(library(workspace)).as_file(), "--keep-private")


def archive(workspace):
    """Every question is asked of the first archive, some question of each, and why of the last."""
    tars = [zstd(packed, "-d") for packed in archives(workspace)]
    for question in range(QUESTION_COUNT):
        yield bytes([question]) + tars[0]
    for tar in tars[1:]:
        yield b"\3" + tar
    yield bytes([QUESTION_COUNT - 1]) + tars[-1]


def options(_):
    yield b"--pid=1,4-7 -C 0 --time +1.5,80% -e cpu/a=1,b=2/,cycles --percent-limit 0.5% -j2"
    yield b"--source-map a=b --jit 12=map --format json -M intel --focus a.*b -c a,b name"
    yield b"-e cycles:upp,r01c2 --call-graph dwarf,4096 -m 8M -c 1000 -b true"
    yield b"-e {cycles:p,cs}:uS -D 1-2,3-4 --duration 0.5 --max-size 1G true\nenable cs\nstop\0"
    yield b"-w 2,raw --sparse\n\xef\xbb\xbf# a list\r\n3, raw\n"


def main(names):
    shutil.rmtree(FOLDER / "scratch", ignore_errors=True)
    (FOLDER / "scratch").mkdir()
    workspace = Workspace(FOLDER / "scratch")
    for name in names:
        folder = FOLDER / "seeds" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for number, seed in enumerate(globals()[name](workspace)):
            (folder / str(number)).write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1:])
