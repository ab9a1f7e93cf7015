"""Perf maps: reading, finding and trusting them, and Mesa's assembly text."""

import os
import random
import re
import time
from collections import Counter

import pytest
from support import counts, note, note_codes, require
from support.files import put
from support.jit import CODE, MAP, jit_recording, map_lines, texts
from support.perf_data import PID


def report(workspace, data, text):
    put(workspace / "root" / MAP, text)
    return workspace.report(data, "--symfs", "root")


def names(answer):
    return counts(answer["rows"], "symbol")


def sampled(*offsets, **options):
    data = jit_recording(**options)
    for offset in offsets:
        data.sample(CODE + offset)
    return data


TWO = map_lines((0, 0x10, "first one"), (0x20, 0x10, "second"))


@pytest.mark.parametrize(
    "text",
    [
        TWO,
        TWO.replace("\n", "\r\n"),
        TWO.replace("\n", "\r"),
        TWO.replace("\n", "\r", 1),
        "\ufeff" + TWO,
        TWO.rstrip(),
        TWO + f"\n{CODE + 0x10:x} 1",
        f"0x{CODE:016X} 0x0000000000000010 first one\n0x{CODE + 0x20:x}\t0x10  second\n",
        TWO + TWO + map_lines((0x10, 0, "empty")),
    ],
    ids=["plain", "crlf", "cr", "mixed", "bom", "no-newline", "half-written", "java", "repeated"],
)
def test_spellings_of_a_map(workspace, text):
    answer = report(workspace, sampled(0, 0xF, 0x10, 0x20), text)
    assert counts(answer["rows"], "symbol", "dso") == {
        ("first one", f"/{MAP}"): 2,
        ("second", f"/{MAP}"): 1,
        (None, "//anon"): 1,
    }
    assert note_codes(answer) == {"unnamed-code"}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_cr_in_a_name_ends_no_line(workspace, ending):
    text = map_lines((0, 0x10, "a\rb\rc"), (0x20, 0x10, "d\re")).replace("\n", ending)
    answer = report(workspace, sampled(0, 0x20), text)
    assert names(answer) == {"a\rb\rc": 1, "d\re": 1} and not note_codes(answer)


def test_bad_lines_are_told(workspace):
    answer = report(workspace, sampled(0x20), "what is this\n" + TWO)
    assert names(answer) == {"second": 1}
    assert "1 line" in note(answer, "damaged-file")["message"]


@pytest.mark.parametrize(
    "path", ["/memfd:doublemapper (deleted)", "/tmp/code (deleted)", "/dev/shm/code"]
)
def test_code_in_memory_that_once_had_a_name(workspace, path):
    answer = report(workspace, sampled(0x20, path=path), TWO)
    assert (names(answer), answer["notes"]) == ({"second": 1}, [])


def test_names_survive_a_larger_mapping_but_not_a_file(workspace, trio):
    data = sampled(0)
    data.mmap(CODE - 0x10000, 1 << 24, "//anon")
    data.sample(CODE)
    base = data.load(trio, CODE - trio.address("alpha") // 4096 * 4096)
    data.sample(base + trio.address("alpha"))
    path = put(workspace / MAP, map_lines((0, 0x2000, "generated")))
    assert workspace.functions(data, "--jit", path) == {"generated": 2, "alpha": 1}


def test_a_forked_child_has_its_own_names_and_its_parents(workspace):
    data = jit_recording()
    data.fork(PID, pid=101)
    for pid in (PID, 101):
        data.sample(CODE, pid=pid)
        data.sample(CODE + 0x40, pid=pid)
    put(workspace / "root/tmp/perf-101.map", map_lines((0x40, 4, "child's")))
    assert names(report(workspace, data, TWO)) == {"first one": 2, "child's": 1, None: 1}


def test_a_map_is_that_of_the_last_program_with_its_pid(workspace):
    data = sampled(0)
    data.comm("next", exec=True)
    data.mmap(CODE, 4096, "//anon")
    data.sample(CODE, repeat=2)
    assert names(report(workspace, data, TWO)) == {"first one": 2, None: 1}


@pytest.mark.parametrize("seed", range(5))
def test_the_later_line_wins_and_the_doubt_is_counted(workspace, seed):
    chance = random.Random(seed)
    functions = [(chance.randrange(2000), chance.randrange(1, 60), f"f{i}") for i in range(60)]
    offsets = [chance.randrange(2100) for _ in range(500)]
    holders = [[name for at, size, name in functions if at <= x < at + size] for x in offsets]
    answer = report(workspace, sampled(*offsets), map_lines(*functions))
    assert names(answer) == Counter(found[-1] if found else None for found in holders)
    assert note(answer, "ambiguous-jit")["samples"] == sum(len(found) > 1 for found in holders)


def test_compilations_are_one_row_and_several_listings(workspace):
    script = "/app/main.js:3:14"
    tiers = [(0, 16, f"JS:^work {script}"), (16, 16, f"JS:*work {script}")]
    other = (32, 16, "JS:*workshop /app/work.js:1:1")
    answer = report(workspace, sampled(0, 16, 17, 32), map_lines(*tiers, other))
    assert [(row["symbol"], row["raw_symbol"], row["samples"]) for row in answer["rows"]] == [
        (f"JS:work {script}", f"JS:*work {script}", 3),
        ("JS:workshop /app/work.js:1:1", other[2], 1),
    ]
    for pattern in ("work", f"JS:work {script}"):
        listed = workspace.json("annotate", pattern, "--symfs", "root")["functions"]
        assert counts(listed, "raw_symbol") == {tiers[0][2]: 1, tiers[1][2]: 2}


def test_without_code_a_listing_has_offsets_and_advice(workspace):
    report(workspace, sampled(0x22, 0x22, 0x27), TWO)
    answer = workspace.json("annotate", "second", "--symfs", "root")
    assert counts(answer["functions"][0]["instructions"], "offset") == {2: 2, 7: 1}
    assert "hotloop record" in note(answer, "missing-code")["message"]


def test_two_hundred_thousand_functions(workspace):
    functions = [(4 * i, 4, f"f{i}") for i in range(200_000)]
    random.Random(1).shuffle(functions)
    answer = report(workspace, sampled(0, 4 * 123_456 + 3, 4 * 199_999), map_lines(*functions))
    assert names(answer) == {"f0": 1, "f123456": 1, "f199999": 1}


def test_nodes_public_map(workspace, recordings):
    path = recordings / "jit/nodejs-perf-map"
    lines = [line.split(" ", 2) for line in path.read_text().splitlines()]
    data = jit_recording()
    data.mmap(0x30000000, 0x30000000, "//anon")
    for start, size, _ in lines:
        data.sample(int(start, 16) + int(size, 16) - 1)
    answer = workspace.report(data, "--jit", path)
    assert counts(answer["rows"], "raw_symbol") == Counter(name for *_, name in lines)
    assert answer["notes"] == []


def make_stale(path):
    long_ago = time.time() - 3600
    os.utime(path, (long_ago, long_ago))


def give_away(path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(path, 12345, 12345)


@pytest.mark.parametrize("spoil, cause", [(make_stale, "before"), (give_away, "another user")])
def test_an_untrusted_map_needs_to_be_asked_for(workspace, spoil, cause):
    path = put(workspace / "root" / MAP, TWO)
    spoil(path)
    answer = workspace.report(sampled(0), "--symfs", "root")
    assert names(answer) == {None: 1}
    message = note(answer, "untrusted-jit")["message"]
    assert cause in message
    answer = workspace.report(sampled(0), "--symfs", "root", *message.split()[-2:])
    assert (names(answer), answer["notes"]) == ({"first one": 1}, [])


def test_a_map_from_early_in_a_long_run_is_trusted(workspace):
    make_stale(put(workspace / "root" / MAP, TWO))
    data = jit_recording()
    data.sample(CODE, time=data.time + 3700 * 10**9)
    assert workspace.functions(data, "--symfs", "root") == {"first one": 1}


def test_whose_a_given_file_is(workspace):
    put(workspace / "perf-7.map", TWO)
    data = sampled(0)
    assert workspace.functions(data, "--jit", "perf-7.map") == {"first one": 1}

    data.mmap(CODE, 4096, "//anon", pid=200)
    data.sample(CODE, pid=200, repeat=2)
    assert workspace.functions(data, "--jit", "200=perf-7.map") == {"first one": 2, None: 1}
    assert "--jit PID=" in workspace.hotloop("report", "--jit", "perf-7.map", status=1).stderr
    assert "unused-jit" in note_codes(workspace.report(data, "--jit", "300=perf-7.map"))


@pytest.mark.parametrize("name, cause", [("absent", "No such file"), ("notes", "no perf map")])
def test_a_wrong_file_is_refused(workspace, name, cause):
    put(workspace / "notes", "buy milk\n")
    sampled(0).write(workspace / "perf.data")
    error = workspace.hotloop("report", "--jit", name, status=1).stderr
    assert name in error and cause in error


SHADERS = {
    "x86_64": """
            xorl %eax, %eax
        0:  xorl %ecx, %ecx
        1:  vmulps (%rsi,%rcx), %ymm0, %ymm1
            vdivps %ymm1, %ymm2, %ymm2
            addl $32, %ecx
            cmpl $4096, %ecx
            jne 1b
            incl %eax
            cmpl %edx, %eax
            jb 0b
            retq""",
    "aarch64": """
            mov w0, wzr
        0:  mov w1, wzr
        1:  fmul v1.4s, v0.4s, v2.4s
            fdiv v2.4s, v2.4s, v1.4s
            add w1, w1, #1
            cmp w1, #64
            b.ne 1b
            sub w2, w2, #1
            nop
            cbnz w2, 0b
            ret""",
}


def disassemble_as_mesa(workspace, architecture):
    """The offset and LLVM's text of each instruction, and the size."""
    require("llvm-mc", "llvm-objcopy")
    triple = f"-triple={architecture}"
    source = SHADERS[architecture].encode()
    workspace.run("llvm-mc", triple, "-filetype=obj", "-o", "shader.o", input=source)
    workspace.run("llvm-objcopy", "-O", "binary", "-j", ".text", "shader.o", "shader")
    numbers = " ".join(map(hex, (workspace / "shader").read_bytes())).encode()
    text = workspace.run("llvm-mc", triple, "-disassemble", "-show-encoding", input=numbers).stdout
    lines, offset = [], 0
    for words, encoding in re.findall(r"(\t.*?) +(?:#|//) encoding: (.*)", text):
        lines.append((offset, words))
        offset += encoding.count(",") + 1
    return lines, offset


def mesa_block(variant, name, start, lines, size):
    """A function's line in the map, and its block of text."""
    if variant == "new":
        header, body = f"{name} {CODE + start:x}", [f"{at:6x}:{words}" for at, words in lines]
    else:
        header, body = name, [f"{at:6}:\t{words}" for at, words in lines]
    for i, (_, words) in enumerate(lines):
        if variant == "oldest" and words.startswith("\tj"):
            body[i] += f"\t\t; {lines[i + 1][0] + int(words.split()[1])}"
    size -= variant == "middle"
    return map_lines((start, size, name)), f"{header}:\n" + "\n".join(body) + "\n\n"


@pytest.mark.parametrize(
    "variant, architecture, newline",
    [
        ("oldest", "x86_64", "\n"),
        ("middle", "x86_64", "\r\n"),
        ("middle", "x86_64", "\r"),
        ("new", "x86_64", "\n"),
        ("new", "aarch64", "\n"),
    ],
)
def test_mesas_assembly_text(workspace, variant, architecture, newline):
    lines, size = disassemble_as_mesa(workspace, architecture)
    broken = mesa_block(variant, "fs_variant", 0, [(0, "\tnop"), (4, "\tinvalid")], 6)
    shader = mesa_block(variant, "fs_variant", 0x100, lines, size)
    put(workspace / "root" / MAP, broken[0] + map_lines((0x80, 4, "other")) + shader[0])
    text = (broken[1] + shader[1]).replace("\n", newline)
    put(workspace / f"root/{MAP}.asm", text)
    offsets = [at for at, _ in lines]
    hits = [0x100 + offsets[index] for index in (3, 3, 7, -1)]
    sampled(4, *hits, arch=architecture).write(workspace / "perf.data")

    answer = workspace.json("annotate", "fs_variant", "--symfs", "root")
    hot, cold = answer["functions"]
    assert (texts(cold), answer["notes"]) == (["nop", "invalid"], [])
    assert [entry["offset"] for entry in hot["instructions"]] == offsets
    assert [text.split()[0] for text in texts(hot)] == [words.split()[0] for _, words in lines]
    assert counts(hot["instructions"], "offset") == {offsets[3]: 2, offsets[7]: 1, offsets[-1]: 1}
    outer, inner = (hex(CODE + 0x100 + offsets[index]) for index in (1, 2))
    assert [entry["target"] for entry in hot["instructions"] if entry["target"]] == [inner, outer]

    given = ("--jit", f"root/{MAP}.asm")
    loops = workspace.json("loops", *given)["loops"]
    assert counts(loops, "header", "depth") == {(outer, 1): 3, (inner, 2): 2}
    listing = workspace.hotloop("annotate", "--all", *given).stdout
    assert listing.count("▶") == 2 and re.search(r"(jne|b\.ne) +\db", listing)
    assert "-bit vector float, 1 division" in listing


def test_runs_are_compared_whatever_their_pids_and_tiers(workspace):
    for pid, tier, count in ((PID, "^", 3), (200, "*", 1)):
        put(workspace / f"root/tmp/perf-{pid}.map", map_lines((0, 4, f"JS:{tier}f /a.js:1:1")))
        data = jit_recording()
        data.mmap(CODE, 4096, "//anon", pid=pid)
        data.sample(CODE, pid=pid, repeat=count)
        data.write(workspace / f"{pid}.data")
    (row,) = workspace.json("diff", f"{PID}.data", "200.data", "--symfs", "root")["rows"]
    assert (row["symbol"], row["old_period"], row["new_period"]) == ("JS:f /a.js:1:1", 3000, 1000)
