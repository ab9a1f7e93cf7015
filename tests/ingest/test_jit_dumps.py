"""Jitdumps: loads, moves, times, line tables and unwind tables."""

import random
import struct
from collections import Counter

import pytest
from support import Event, Field, counts, note, note_codes
from support.files import put
from support.jit import ADDING, CODE, LOOP, MAP, XORING, Dump, jit_recording, map_lines, texts
from support.perf_data import PID
from support.perf_event import USUAL_FIELDS

V8 = 0xDEADBEEF


def start(workspace, monotonic=True, event=None, **options):
    data = jit_recording(monotonic, event=event)
    return data, Dump(data, workspace / f"jit-{PID}.dump", **options)


def ask(workspace, dump, *arguments):
    dump.write()
    dump.data.write(workspace / "perf.data")
    return workspace.json(*arguments)


def names(answer):
    return counts(answer["rows"], "symbol")


def reuse_an_address(workspace, **options):
    data, dump = start(workspace, **options)
    dump.load(CODE + 0x40, "alone", ADDING)
    dump.load(CODE, "adding", ADDING)
    data.sample(CODE + LOOP, repeat=2)
    dump.load(CODE, "xoring", XORING)
    data.sample(CODE + LOOP, repeat=3)
    data.mmap(CODE - 4096, 1 << 24, "//anon")
    data.sample(CODE + 0x40)
    return dump


@pytest.mark.parametrize("order", "<>")
def test_an_address_used_twice_is_split_by_time(workspace, order):
    answer = ask(workspace, reuse_an_address(workspace, order=order), "annotate")
    assert [
        (entry["symbol"], entry["samples"], texts(entry)[1]) for entry in answer["functions"]
    ] == [
        ("xoring", 3, "xor %edx,%esi"),
        ("adding", 2, "add %ecx,%eax"),
        ("alone", 1, "add %ecx,%eax"),
    ]
    assert note_codes(answer) == {"no-debug-info"}
    loops = workspace.json("loops")["loops"]
    assert counts(loops, "symbol", "header") == {
        ("xoring", hex(CODE + LOOP)): 3,
        ("adding", hex(CODE + LOOP)): 2,
    }


@pytest.mark.parametrize("options", [{"monotonic": False}, {"flags": 1}], ids=["perf", "tsc"])
def test_without_a_common_clock_only_what_is_certain_is_named(workspace, options):
    answer = ask(workspace, reuse_an_address(workspace, **options), "report")
    assert names(answer) == {"alone": 1, None: 5}
    doubt = note(answer, "ambiguous-jit")
    assert doubt["samples"] == 5 and "-k mono" in doubt["message"]


@pytest.mark.parametrize("seed", range(5))
def test_each_sample_goes_to_what_was_there(workspace, seed):
    chance = random.Random(seed)
    data, dump = start(workspace)
    memory, expected = {}, Counter()
    for number in range(150):
        at, size = chance.randrange(1000), chance.randrange(1, 80)
        dump.load(CODE + at, f"f{number}", bytes([0x90]) * size)
        memory.update(dict.fromkeys(range(at, at + size), f"f{number}"))
        for offset in chance.sample(range(1100), 10):
            data.sample(CODE + offset)
            expected[memory.get(offset)] += 1
    assert names(ask(workspace, dump, "report")) == expected


def test_moved_code_keeps_its_name_and_lines(workspace):
    data, dump = start(workspace)
    dump.lines(CODE, [(0, 1, b"a.js"), (LOOP, 2, b"\xff")])
    index = dump.load(CODE, "adding", ADDING)
    data.sample(CODE + LOOP)
    for old, new in ((0, 0x100), (0x100, 0x200)):
        dump.move(index, CODE + old, CODE + new, len(ADDING))
    data.sample(CODE + 0x200 + LOOP, repeat=2)
    data.sample(CODE + LOOP)
    data.sample(CODE + 0x100 + LOOP)
    rows = ask(workspace, dump, "report")["rows"]
    assert {row["symbol"]: row["samples"] for row in rows} == {"adding": 3, None: 2}
    rows = workspace.json("report", "-s", "srcline")["rows"]
    assert counts(rows, "file", "line") == {("a.js", 2): 3, (None, None): 2}
    assert note(workspace.json("annotate", "adding"), "moved-code")["samples"] == 2


@pytest.mark.parametrize("habit", ["plain", "shifted", "garbage", "url"])
def test_lines_lead_to_the_source(workspace, habit):
    source = put(workspace / "my app.js", "function add() {\n  while (n--) sum += n;\n}")
    script = f"file://{source}" if habit == "url" else str(source)
    file = script.encode()
    if habit == "garbage":
        file = (b"q\x16\x03\0\0\0\0\0\xbf\xe1V~" * 50)[: len(file)]
    shift = 0 if habit == "plain" else 0x40
    data, dump = start(workspace, padding=V8)
    dump.lines(CODE, [(shift + at, line, file) for at, line in ((0, 1), (LOOP, 2), (11, 3))])
    dump.load(CODE + 0x80, "between", XORING)
    dump.load(CODE, f"JS:*add {script}:1:13", ADDING)
    data.sample(CODE + LOOP)
    answer = ask(workspace, dump, "annotate", "add")
    places = [(entry["file"], entry["line"]) for entry in answer["functions"][0]["instructions"]]
    assert places == [(str(source), line) for line in (1, 2, 2, 2, 3)]
    assert answer["notes"] == []
    assert "while (n--) sum += n;" in workspace.hotloop("annotate", "add").stdout


@pytest.mark.parametrize("firsts, line", [((64, 64), 2), ((64, 0, 4), 1)], ids=["llvm", "other"])
def test_lines_are_shifted_only_if_most_tables_say_so(workspace, firsts, line):
    data, dump = start(workspace)
    for number, first in enumerate(firsts):
        dump.lines(CODE + 0x100 * number, [(first, 1, b"a.c"), (first + 32, 2, b"a.c")])
        dump.load(CODE + 0x100 * number, f"f{number}", b"\x90" * 127 + b"\xc3")
    data.sample(CODE + 70)
    assert counts(ask(workspace, dump, "report", "-s", "srcline")["rows"], "line") == {line: 1}


@pytest.mark.parametrize("is_marked", [False, True])
def test_cpythons_marker_is_not_taken_for_code(workspace, is_marked):
    code = bytes.fromhex("4883ec08 ffd1 4883c408 c3")  # sub; call; add; ret
    if is_marked:  # its low half here reads as a jump to itself
        code = code[:-8] + ((PID ^ 1) << 32 | 0x90FEEB08).to_bytes(8, "little")
    data, dump = start(workspace)
    dump.load(CODE, "py::work:/app.py", code)
    data.sample(CODE + 4)
    (function,) = ask(workspace, dump, "annotate", "work")["functions"]
    listed = [text.split()[0] for text in texts(function) if text]
    assert listed == ([] if is_marked else ["sub", "call", "add", "ret"])
    assert workspace.json("loops")["loops"] == []


def test_a_load_without_its_code_does_not_end_the_dump(workspace):
    data, dump = start(workspace)
    dump.add(0, dump.pack("II4Q", PID, PID, CODE, CODE, 0x100, 0) + b"stubs\0")
    dump.load(CODE + 0x100, "adding", ADDING)
    data.sample(CODE + 8)
    data.sample(CODE + 0x100, repeat=2)
    answer = ask(workspace, dump, "report")
    assert counts(answer["rows"], "symbol") == {"adding": 2, "stubs": 1}
    assert "truncated-file" not in note_codes(answer)


def test_the_bytecode_lines_of_baseline_code_are_not_used(workspace):
    data, dump = start(workspace, padding=V8)
    dump.lines(CODE, [(0x40 + at, line, b"/a.js") for at, line in ((0, 1), (1, 2), (2, 3))])
    dump.load(CODE, "JS:^add /a.js:1:13", ADDING)
    data.sample(CODE + LOOP)
    (function,) = ask(workspace, dump, "annotate")["functions"]
    assert {entry["line"] for entry in function["instructions"]} == {None}


def test_a_loop_is_not_placed_at_a_check_inlined_into_it(workspace):
    code = bytes.fromhex("01c8 7004 ffc9 75f8 c3")  # 0: add; jo 1f; dec; jne 0b; 1: ret
    data, dump = start(workspace, padding=V8)
    dump.lines(CODE, [(0x40 + at, line, b"/a.js") for at, line in ((0, 9), (2, 2), (4, 10))])
    dump.load(CODE, "JS:*main /a.js:8:13", code)
    data.sample(CODE)
    assert [loop["line"] for loop in ask(workspace, dump, "loops")["loops"]] == [9]


def test_code_that_is_logged_twice_is_one_compilation(workspace):
    data, dump = start(workspace)
    for _ in range(2):
        index = dump.load(CODE, "adding", ADDING)
        data.sample(CODE + LOOP)
    dump.move(index, CODE, CODE + 0x100, len(ADDING))
    data.sample(CODE + 0x100 + LOOP)
    loops = ask(workspace, dump, "loops")["loops"]
    assert [(loop["samples"], loop["compilations"]) for loop in loops] == [(3, 2)]


def test_garbage_for_another_script_gives_no_line(workspace):
    own, other = b"\1\0\0\0\0\2\0\0", b"\1\0\0\0\0\2\0\0\0\0\0\3\0"
    data, dump = start(workspace, padding=V8)
    dump.lines(CODE, [(0x40, 1, own), (0x40 + LOOP, 77, other), (0x40 + 11, 3, own)])
    dump.load(CODE, "JS:*add /a/bc.js:1:13", ADDING)
    data.sample(CODE)
    (function,) = ask(workspace, dump, "annotate")["functions"]
    assert [entry["line"] for entry in function["instructions"]] == [1, None, None, None, 3]


def test_calls_name_other_generated_functions(workspace):
    data, dump = start(workspace)
    dump.load(CODE, "caller", b"\xe8" + struct.pack("<i", 0x40 - 5) + b"\xc3")
    dump.load(CODE + 0x40, "callee", ADDING)
    data.sample(CODE)
    (function,) = ask(workspace, dump, "annotate")["functions"]
    assert texts(function)[0] == f"call {CODE + 0x40:#x} <callee>"


def eh_frame(size, frame_size):
    """For a function whose return address lies `frame_size` bytes above the stack pointer."""
    common = b"\0\0\0\0\1zR\0\1\x78\x10\1\x1b" + b"\x0c\7\x08\x90\1\0\0"
    entry_at = 4 + len(common)
    distance = -(-size // 8) * 8 + entry_at + 8
    entry = struct.pack("<IiI", entry_at + 4, -distance, size) + bytes([0, 0x0E, frame_size + 8, 0])
    return b"".join(struct.pack("<I", len(part)) + part for part in (common, entry, b""))


def test_stacks_unwind_by_the_dumps_tables(workspace):
    fields = USUAL_FIELDS | Field.REGS_USER | Field.STACK_USER
    data, dump = start(
        workspace, event=Event(fields=fields, register_mask=0x1C0, is_monotonic=True)
    )
    call = b"\xff\xd0\xc3"
    for offset, name, code, frame in ((0, "leaf", ADDING, 16), (0x40, "middle", call, 8)):
        dump.frames(eh_frame(len(code), frame))
        dump.load(CODE + offset, name, code)
    dump.load(CODE + 0x80, "outer", call)
    stack = struct.pack("<6Q", 0, 0, CODE + 0x42, 0, CODE + 0x82, 0)
    data.sample(CODE + LOOP, registers=(0, 0x7FFC00000000, CODE + LOOP), stack=stack)
    rows = ask(workspace, dump, "report", "--children")["rows"]
    totals = counts(rows, "symbol", of="total_samples")
    assert {"leaf": 1, "middle": 1, "outer": 1}.items() <= totals.items()


def test_a_map_names_what_the_dump_does_not(workspace):
    data, dump = start(workspace)
    dump.load(CODE, "dumped", ADDING)
    data.sample(CODE)
    data.sample(CODE + 0x40)
    path = put(workspace / MAP, map_lines((0, 12, "mapped"), (0x40, 12, "other")))
    assert names(ask(workspace, dump, "report", "--jit", path)) == {"dumped": 1, "other": 1}


def test_where_a_dump_is_looked_for(workspace):
    data = jit_recording()
    dump = Dump(data, "/work-of-a-container/jit-7.dump")
    dump.load(CODE, "adding", ADDING)
    data.sample(CODE)
    data.sample(CODE + 0x40)
    assert "--jit" in note(workspace.report(data), "missing-jit")["message"]

    path = put(workspace / "root" / dump.path[1:], dump.content())
    put(workspace / "root/tmp/perf-7.map", map_lines((0x40, 4, "mapped")))
    assert workspace.functions(data, "--symfs", "root") == {"adding": 1, "mapped": 1}
    assert workspace.functions(data, "--jit", path) == {"adding": 1, None: 1}
    path.rename(workspace / path.name)
    assert workspace.functions(data) == {"adding": 1, None: 1}


def test_a_cut_dump_gives_its_whole_records(workspace):
    dump = reuse_an_address(workspace)
    dump.parts[-1] = dump.parts[-1][:-3]
    answer = ask(workspace, dump, "report")
    assert names(answer)["alone"] == 1 and "truncated-file" in note_codes(answer)


def test_a_damaged_dump_loses_no_sample(workspace):
    data, dump = start(workspace, padding=V8)
    dump.lines(CODE, [(0x40, 1, b"/a.js"), (0x45, 2, b"/a.js")])
    dump.frames(eh_frame(len(ADDING), 0))
    index = dump.load(CODE, "JS:*add /a.js:1:1", ADDING)
    data.sample(CODE + LOOP)
    dump.move(index, CODE, CODE + 0x40, len(ADDING))
    data.sample(CODE + 0x40)
    data.write(workspace / "perf.data")
    chance = random.Random(1)
    for _ in range(60):
        content = bytearray(dump.content())
        for at in chance.sample(range(len(content)), 3):
            content[at] = chance.choice((0, 1, 0x7F, 0xFF))
        dump.path.write_bytes(content[: chance.choice((None, None, chance.randrange(300)))])
        functions = workspace.json("annotate")["functions"]
        assert sum(function["samples"] for function in functions) == 2


def loads_of(content):
    """The time, address, size and name of each load."""
    at = 40
    while at < len(content):
        kind, size, time = struct.unpack_from("<IIQ", content, at)
        if kind == 0:
            (record,) = struct.unpack_from(f"{size}s", content, at)
            name = record[56:].split(b"\0")[0].decode()
            yield time, *struct.unpack_from("<QQ", content, at + 32), name
        at += size


@pytest.mark.parametrize("name, count", [("nodejs.dump", 1740), ("wasmtime.dump", 246)])
def test_public_dumps_read_whole(workspace, recordings, name, count):
    path = recordings / "jit" / name
    loads = list(loads_of(path.read_bytes()))
    data = jit_recording()
    data.mmap(0, 1 << 47, "//anon")
    for time, address, _, _ in loads:
        data.sample(address, time=time)
    data.write(workspace / "perf.data")
    answer = workspace.json("annotate", "--jit", path)
    found = [(int(f["address"], 16), f["size"], f["raw_symbol"]) for f in answer["functions"]]
    assert len(loads) == count and sorted(found) == sorted(load[1:] for load in loads)
    assert not {"truncated-file", "damaged-file"} & note_codes(answer)
    if name == "nodejs.dump":
        fib = next(f for f in answer["functions"] if f["raw_symbol"].startswith("LazyCompile:*fib"))
        assert [fib["instructions"][0][key] for key in ("file", "line")] == [
            "/usr/src/app/main.js",
            1,
        ]
