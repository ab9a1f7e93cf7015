"""Recordings and archives that a release made still give the answers that it gave.

Each folder in tests/releases/ was written by make.py there, with that release's hotloop.
"""

import json
import os
import shutil

import pytest
from support import PROGRAMS, REPOSITORY

RELEASES = sorted(path.parent for path in REPOSITORY.glob("tests/releases/*/answers.json"))

# The changelog's upgrade steps.
UPGRADED = {("0.1.0", "loops"): "loops --children"}

# 0.1.0 passed over the caller of the generated function. Without that frame the rest is the same.
CORRECTED = {("0.1.0", "dwarf.data"): ["--hide", "run_generated"]}


def as_then(now, then):
    """Today's answer without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {field: as_then(now[field], then[field]) for field in now if field in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_then(*pair) for pair in zip(now, then)]
    return now


def test_the_first_release_is_among_them():
    assert RELEASES[0].name == "0.1.0"


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["fp.data", "dwarf.data", "fp.tar.zst"])
def test_the_answers_are_those_of_the_release(workspace, release, name):
    answers = json.loads((release / "answers.json").read_text())[name.split(".")[0] + ".data"]
    options = []
    if name.endswith(".data"):
        (workspace / "tmp").mkdir()
        shutil.copy(release / "program", workspace / "tmp")
        source = shutil.copy(PROGRAMS / "self_contained.c", workspace / "tmp")
        os.utime(source, (1, 1))  # or it would count as edited since the program was built
        options = ["--symfs", workspace.path, *CORRECTED.get((release.name, name), [])]
    for question, then in answers.items():
        question = UPGRADED.get((release.name, question), question)
        now = workspace.json(*question.split(), "-i", release / name, *options)
        del then["notes"]
        assert then["samples"] and as_then(now, then) == then, question
