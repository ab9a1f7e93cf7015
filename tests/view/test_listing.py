"""The listing: labels, arrows, folds, source and inlining."""

import re
from functools import cache
from pathlib import Path

import pytest
from support import PROGRAMS, Binary, Event, PerfData, counts, note, recording_of
from support.listing import arrow_ends, is_instruction, listings, resolve


@cache
def line_of(program, comment):
    lines = (PROGRAMS / program).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


def instructions_of(workspace, binary, name):
    recording_of(binary, {name: 1}).write(workspace / "perf.data")
    return workspace.json("annotate", name)["functions"][0]["instructions"]


def sample(workspace, binary, samples, data=None):
    """Writes perf.data with so many samples at each address."""
    data = data or PerfData()
    base = data.load(binary)
    for address, count in samples.items():
        data.sample(base + int(address, 16), repeat=count)
    data.write(workspace / "perf.data")


def rows_of(workspace, *arguments):
    ((_, rows),) = listings(workspace.hotloop("annotate", *arguments).stdout)
    return rows


@pytest.fixture(scope="module")
def loops(module_workspace):
    flags = ["-nostdlib", "-shared", "-fPIC", "-fno-tree-vectorize"]
    return module_workspace.compile("known_loops.c", flags=flags)


@pytest.fixture
def multiply(workspace, loops):
    """Records 100 samples just after the multiplication, and gives the function's instructions."""
    instructions = instructions_of(workspace, loops, "multiply")
    at = next(i for i, found in enumerate(instructions) if found["text"].startswith("mulss"))
    sample(workspace, loops, {instructions[at + 1]["address"]: 100})
    return instructions


@pytest.fixture(scope="module")
def hashes(module_workspace):
    return module_workspace.compile("word_hashes.cpp", compiler="g++")


@pytest.fixture
def digest(workspace, hashes):
    """Records one sample on every instruction, and gives them."""
    name = next(symbol.name for symbol in hashes.symbols if "digest" in symbol.name)
    instructions = instructions_of(workspace, hashes, name)
    sample(workspace, hashes, {found["address"]: 1 for found in instructions})
    return instructions


def source_rows(workspace, *arguments):
    """(samples, depth of inlining, line) for each row of the source view that has samples."""
    text = workspace.hotloop("annotate", "--view", "source", "--unit", "samples", *arguments).stdout
    found = re.findall(r"^ *(\d+) +((?:│ +)*)(\S*\d+)(?:  |$)", text, re.M)
    return [(int(samples), bars.count("│"), line) for samples, bars, line in found]


@pytest.fixture(params=["/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/bin/python3"])
def binary(request):
    if not Path(request.param).exists():
        pytest.skip(f"there is no {request.param}")
    return Binary(Path(request.param).resolve())


def test_every_function_of_a_real_program_is_listed_truly(workspace, binary):
    frames = workspace.run("readelf", "--debug-dump=frames,no-follow-links", binary).stdout
    ranges = re.findall(r"FDE .* pc=(\w+)\.\.(\w+)", frames)
    sample(workspace, binary, {start: 1 for start, _ in ranges})

    options = ["annotate", "--all", "--view", "asm", "--arrows", "all", "--percent-limit", "0"]
    local = listings(workspace.hotloop(*options).stdout)
    raw = listings(workspace.hotloop(*options, "--labels", "address").stdout)
    branches = arrows = 0
    for (heading, rows), (_, addressed) in zip(local, raw, strict=True):
        assert max(len(row.gutter.rstrip()) for row in rows) <= 13
        for at, row in enumerate(rows):
            if row.mark in ("↑", "↓"):
                target = resolve(rows, at)
                wanted = int(addressed[at].text.split("#")[0].split()[-1], 16)
                past = re.search(r"[bf]\+(\d+)", row.text)
                assert int(addressed[target].label, 16) + int(past[1] if past else 0) == wanted
                branches += 1
                if row.gutter.rstrip().endswith("─"):
                    assert target in arrow_ends(rows, at), (heading, row)
                    arrows += 1
    assert branches > 30_000 and arrows > 10_000


def test_instruction_counts_add_up_to_their_functions(workspace, binary):
    segment = binary.code_segment
    addresses = range(segment.address, segment.address + segment.size, segment.size // 1000)
    sample(workspace, binary, {f"{address:x}": 1 for address in addresses})
    functions = workspace.json("annotate")["functions"]
    for function in functions:
        assert sum(found["samples"] for found in function["instructions"]) == function["samples"]
    # A report has no rows for the parts of a function, and adds them to it.
    listed, reported = counts(functions, "symbol"), workspace.functions("perf.data")
    assert all(samples >= listed.get(name, 0) for name, samples in reported.items())
    assert all(".cold" in name or ".part." in name for name in set(listed) - set(reported))
    assert sum(function["samples"] for function in functions) == len(addresses)


def test_nested_loops_are_drawn_nested_and_cold_code_is_folded(workspace, multiply):
    rows = rows_of(workspace, "--view", "asm")
    titles = [row.text.split() for row in rows if row.text.startswith("loop ")]
    first = line_of("known_loops.c", "loop 2") - 1
    assert [title[1] for title in titles] == ["1", "1.1", "1.1.1"]
    assert titles[0][2] == f"known_loops.c:{first}"
    assert [row.text.split()[-1] for row in rows if row.mark == "↑"] == ["0b", "1b", "2b"]
    assert [row.gutter.index("╰") for row in rows if row.mark == "↑"] == [4, 2, 0]

    folded = [int(row.text.split()[1]) for row in rows if row.text.startswith("⋯")]
    assert folded and sum(folded) + sum(map(is_instruction, rows)) == len(multiply)
    assert sum(map(is_instruction, rows_of(workspace, "--view", "asm", "--all"))) == len(multiply)


def test_label_styles_name_the_same_targets(workspace, multiply):
    start = int(multiply[0]["address"], 16)
    targets = [int(found["target"], 16) for found in multiply if found["target"]]
    for style, spell in [("offset", lambda at: f"+{at - start:x}"), ("address", "{:x}".format)]:
        rows = rows_of(workspace, "--view", "asm", "--all", "--labels", style)
        assert [row.text.split()[1] for row in rows if row.mark in ("↑", "↓")] == [
            spell(target) for target in targets
        ]
        assert {row.label for row in rows} >= {spell(target) for target in targets}


def test_direction_marks_stay_without_arrows(workspace, multiply):
    rows = rows_of(workspace, "--view", "asm", "--all", "--arrows", "none")
    assert not any(row.gutter.strip() for row in rows)
    assert {row.mark for row in rows} == {"", "↑", "↓", "←"}
    returns = [at for at, row in enumerate(rows[:-1]) if row.mark == "←"]
    assert all(rows[at + 1].text == "" for at in returns)


def test_labels_can_count_what_arrives(workspace, multiply):
    text = workspace.hotloop("annotate", "--view", "asm", "--all", "--incoming").stdout
    directions = [int(f["target"], 16) > int(f["address"], 16) for f in multiply if f["target"]]
    assert sum(map(int, re.findall(r"↓(\d+)", text))) == directions.count(True)
    assert sum(map(int, re.findall(r"↑(\d+)", text))) == directions.count(False)


def test_ascii_draws_the_same_picture(workspace, multiply):
    drawn = workspace.hotloop("annotate").stdout
    plain = workspace.hotloop("annotate", "--ascii").stdout
    assert plain.isascii()
    assert plain == drawn.translate(str.maketrans("─│╭╰▶↑↓←", "-|,`>^v<")).replace("⋯", "...")


def test_skid_gets_a_hint_and_keeps_its_count(workspace, loops, multiply):
    (hot,) = (row for row in rows_of(workspace, "--view", "asm") if row.share.strip())
    assert hot.share.strip() == "100.0" and hot.text.endswith("likely from the load above")

    (address,) = counts(workspace.json("annotate")["functions"][0]["instructions"], "address")
    sample(workspace, loops, {address: 100}, PerfData(Event("cycles:pp", is_precise=True)))
    assert "likely" not in workspace.hotloop("annotate").stdout


def test_calls_and_variables_go_by_name(workspace):
    program = workspace.compile("known_loops.c", flags=["-nostdlib", "-static", "-Wl,-e,flat"])
    instructions_of(workspace, program, "one_after_another")
    text = workspace.hotloop("annotate", "--all").stdout
    assert re.search(r"call +use\b", text) and "sink(%rip)" in text
    assert "[sink]" in workspace.hotloop("annotate", "--all", "-M", "intel").stdout


def test_inlined_cost_rolls_up_to_the_users_line_and_can_be_opened(workspace, digest):
    line = lambda comment: str(line_of("word_hashes.cpp", comment))  # noqa: E731
    rows = source_rows(workspace)
    assert sum(samples for samples, depth, _ in rows if depth == 0) == len(digest)
    in_mix = sum(found["inlined"] == "mix" for found in digest)
    assert [row for row in rows if row[1] > 0] == [(in_mix, 1, line("in mix"))]
    in_library = sum("stl_algo" in found["file"] for found in digest)
    assert 0 < in_library <= next(row[0] for row in rows if row[2] == line("calls count"))

    assert any("stl_algo" in row[2] for row in source_rows(workspace, "--open-inlined"))
    assert all(depth == 0 for _, depth, _ in source_rows(workspace, "--no-inline"))


def test_mixed_view_shows_the_users_lines_and_not_the_librarys(workspace, digest):
    text = workspace.hotloop("annotate").stdout
    assert "// in mix" in text and "// calls count" in text and "__first" not in text
    assert "// in mix" not in workspace.hotloop("annotate", "--no-inline").stdout


def test_an_inlined_function_is_annotated_by_name(workspace, digest):
    (function,) = workspace.json("annotate", "mix")["functions"]
    own = [found["address"] for found in digest if found["inlined"] == "mix"]
    assert function["symbol"] == "mix" and function["inlined_in"].startswith("digest(")
    assert [found["address"] for found in function["instructions"]] == own
    assert function["samples"] == len(own)


def test_source_keys_of_report_agree_with_llvm_symbolizer(workspace, hashes, digest):
    addresses = "\n".join(found["address"] for found in digest).encode()
    answer = workspace.run("llvm-symbolizer", "-e", hashes, input=addresses).stdout
    chains = [re.findall(r"(.*)\n(.*):(\d+):\d+", block) for block in answer.strip().split("\n\n")]

    def expected(level):
        rows = [{"file": c[level][1], "line": int(c[level][2]), "samples": 1} for c in chains]
        return counts(rows, "file", "line")

    report = lambda *arguments: workspace.report("perf.data", *arguments)["rows"]  # noqa: E731
    assert counts(report("-s", "srcline"), "file", "line") == expected(0)
    assert counts(report("-s", "srcline", "--no-inline"), "file", "line") == expected(-1)
    assert len(report("-s", "srcfile")) == len({chain[0][1] for chain in chains})
    assert counts(report("-s", "inline"), "inline")["mix"] == sum(c[0][0] == "mix" for c in chains)


def test_missing_source_leaves_file_and_line_and_a_map_finds_it(workspace):
    source = workspace / "old/trio.c"
    source.parent.mkdir()
    source.write_text((PROGRAMS / "trio.c").read_text())
    program = workspace.compile(source, flags=["-I", PROGRAMS])
    recording_of(program, {"alpha": 3}).write(workspace / "perf.data")
    with_text = workspace.hotloop("annotate", "--view", "source").stdout
    source.parent.rename(workspace / "new")

    answer = workspace.json("annotate")
    assert answer["functions"][0]["instructions"][0]["file"] == str(source)
    assert note(answer, "missing-source")["samples"] == 3
    assert sum(samples for samples, depth, _ in source_rows(workspace) if depth == 0) == 3
    moved = f"{workspace / 'old'}={workspace / 'new'}"
    assert workspace.hotloop("annotate", "--view=source", "--source-map", moved).stdout == with_text


def test_code_that_is_not_to_be_had_gives_counts_by_address(workspace):
    data = PerfData()
    data.mmap(0x400000, 0x2000, "/no/such/program")
    data.sample(0x400010, repeat=3)
    data.sample(0x400020)
    data.write(workspace / "perf.data")
    (function,) = workspace.json("annotate")["functions"]
    assert counts(function["instructions"], "address", "text") == {
        ("0x10", None): 3,
        ("0x20", None): 1,
    }
    assert [(row.share.strip(), row.label) for row in rows_of(workspace)] == [
        ("75.0", "10"),
        ("25.0", "20"),
    ]


def test_loops_of_an_inlined_function_leave_out_its_hosts(workspace, digest):
    assert len(workspace.json("loops", "digest")["loops"]) == 2
    (loop,) = workspace.json("loops", "__count_if")["loops"]
    assert "__count_if" in loop["inlined"]
