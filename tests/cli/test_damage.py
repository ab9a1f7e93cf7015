"""Whole recordings, binaries and archives, cut and altered: an answer or a refusal, within caps.

The files are the fuzz targets' seeds. HOTLOOP_SEED and HOTLOOP_ROUNDS make other and longer runs.
"""

import json
import os
import random
import re

import pytest
from fuzz import seeds

from support import require
from support.archive import members, repack
from support.caps import capped

SEED = os.environ.get("HOTLOOP_SEED", "1")
ROUNDS = int(os.environ.get("HOTLOOP_ROUNDS", "6"))  # for each file

QUESTIONS = [
    "",
    "info",
    "report -s comm,pid,cpu,dso,sym",
    "report --children -s srcline,inline --format csv",
    "loops",
    "annotate --all --open-inlined",
    "annotate --format json",
    "calls --format json",
    "branches",
    "script",
    "diff perf.data perf.data --by line",
    "archive -o out",
    *(
        f"export -o out --to {name}"
        for name in ("folded", "svg", "html", "firefox", "pprof", "trace", "llvm-sample")
    ),
]
ON_RECORDINGS = [f"{question} --symfs ." for question in QUESTIONS]
ON_PROFILES = ["pgo show profile", "pgo show profile --format json", "pgo merge -o out profile"]


@pytest.fixture(autouse=True)
def tools():
    require("dwp", "dwz", "llvm-dwp", "llvm-profdata", "llvm-profdata-19")


def spoil(content, choose):
    """Cuts it, loses or repeats a part, or overwrites a few fields."""
    if not content:
        return content
    at, length = choose.randrange(len(content)), choose.choice([1, 8, 64, 512])
    before, part, after = content[:at], content[at:][:length], content[at:][length:]
    if choose.random() < 0.3:
        instead = [b"", part * 2, bytes(len(part)), choose.randbytes(len(part))]
        return choose.choice([before, before, *(before + other + after for other in instead)])
    spoilt = bytearray(content)
    for _ in range(choose.randint(1, 6)):
        width = choose.choice([1, 1, 2, 4, 8])
        at, top = choose.randrange(len(content)) // width * width, 1 << 8 * width
        old = int.from_bytes(spoilt[at : at + width], "little")
        new = choose.choice([0, 1, top // 2, top - 1, old + 1, old - 8, choose.randrange(top)])
        spoilt[at : at + width] = (new % top).to_bytes(width, "little")
    return bytes(spoilt)


def ask(workspace, question):
    """What it printed, or None for a refusal."""
    result = capped(workspace, *question.split(), status=(0, 1))
    assert not re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", result.stdout + result.stderr)
    if result.returncode:
        assert re.fullmatch(r"hotloop: .{20,}\n", result.stderr), result.stderr
        return None
    return json.loads(result.stdout) if "json" in question else result.stdout


def try_spoilt(workspace, path, questions, spoiler=spoil):
    """After a failure, the file that caused it is in the workspace. Gives how many had answers."""
    whole = path.read_bytes()
    choose = random.Random(f"{SEED} {path.name} {len(whole)}")
    answers = []
    for _ in range(ROUNDS):
        path.write_bytes(spoiler(whole, choose))
        answers.append(ask(workspace, choose.choice(questions)))
    path.write_bytes(whole)
    return sum(answer is not None for answer in answers)


def try_each(workspace, name, contents, questions, spoiler=spoil):
    answer_count = 0
    for content in contents:
        (workspace / name).write_bytes(content)
        answer_count += try_spoilt(workspace, workspace / name, questions, spoiler)
    assert answer_count, "all was refused, so little was tested"


@pytest.mark.parametrize("recordings", [seeds.perf, seeds.pmclog])
def test_recordings(workspace, recordings):
    try_each(workspace, "perf.data", recordings(workspace), ON_RECORDINGS)


def test_llvm_profiles(workspace):
    try_each(workspace, "profile", seeds.llvm(workspace), ON_PROFILES)


def test_binaries_and_their_debug_files(workspace):
    for binary, debug_file in seeds.with_debug_files(workspace):
        recording = seeds.calling(binary).write(workspace / "perf.data")
        os.utime(recording, (4e9, 4e9))  # or a rewritten binary would be taken for another build
        for path in (binary.path, debug_file):
            assert "mix" in ask(workspace, "report -s inline")
            assert try_spoilt(workspace, path, QUESTIONS)


def test_archives_and_their_members(workspace):
    def spoil_member(packed, choose):
        (workspace / "packed").write_bytes(packed)
        contents = members(workspace / "packed")
        name = choose.choice(list(contents))
        size = len(contents[name])  # which the manifest states
        contents[name] = spoil(contents[name], choose)[:size].ljust(size, b"\0")
        return choose.choice([spoil(packed, choose), *[repack(contents.items())] * 4])

    try_each(workspace, "perf.data", seeds.archives(workspace), QUESTIONS, spoil_member)


@pytest.mark.parametrize("name", ["perf.data", "so"])
def test_a_cut_that_changes_the_answer_is_told(workspace, name):
    recording = seeds.calling(seeds.library(workspace)).write(workspace / "perf.data")
    question = "report -s sym,srcline --format json"
    content, whole = (workspace / name).read_bytes(), ask(workspace, question)
    for length in random.Random(SEED).choices(range(len(content)), k=4 * ROUNDS):
        (workspace / name).write_bytes(content[:length])
        os.utime(recording, (4e9, 4e9))
        answer = ask(workspace, question)
        if answer and answer["rows"] != whole["rows"]:
            assert any(note not in whole["notes"] for note in answer["notes"])
