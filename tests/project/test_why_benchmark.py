"""The benchmark that judges `hotloop why` counts its mistakes."""

import json
import sys

import pytest

from support import REPOSITORY

# Stands in for hotloop, and prints the "recording" as its report.
ECHO = '#!/bin/sh\nexec cat "$4"\n'
SOURCE = REPOSITORY / "bench/why/programs/column_sums.c"
LINE = SOURCE.read_text().partition("// planted")[0].count("\n") + 1


def spot(*codes, line=LINE, stride=4096, name="cells[]", trips=1500, ns=2.0):
    return {
        "findings": [{"code": code, "file": str(SOURCE), "line": line} for code in codes],
        "accesses": [{"stride": stride, "name": name}],
        "trips": trips,
        "ns_per_iteration": ns,
    }


def score(workspace, planted, cured, gain=4):
    """Gives the misses, and each table row's counts."""
    folder = workspace / "kept"
    folder.mkdir()
    (folder / "hotloop").write_text(ECHO)
    (folder / "hotloop").chmod(0o755)
    for form, its_spot, round_ns in (("", planted, 6000), ("-cured", cured, 6000 / gain)):
        truth = {"round_ns": round_ns, "trips": 1500, "iterations": 3000}
        (folder / f"column_sums-gcc-O2{form}.json").write_text(json.dumps(truth))
        (folder / f"column_sums-gcc-O2{form}.data").write_text(json.dumps({"spots": [its_spot]}))
    settings = (f"HOTLOOP_BUILD={folder}", f"PYTHONPATH={REPOSITORY}")
    command = (sys.executable, "-m", "bench.why", "score", "--folder", folder)
    misses, _, tables = workspace.run("env", *settings, *command).stdout.partition("\n\n")
    rows = [line.split("|")[1:-1] for line in tables.splitlines() if line.endswith("|")]
    counts = {row[0].strip(): [cell.strip() for cell in row[1:]] for row in rows}
    return misses.splitlines(), {title: " ".join(cells) for title, cells in counts.items()}


@pytest.mark.parametrize(
    "planted, cured, gain, expected, miss_count",
    [
        (spot("strided-access", "division"), spot(), 4, "1 0 0 0 0", 0),
        (spot("division", "strided-access"), spot(), 4, "0 1 0 0 0", 1),
        (spot(), spot(), 4, "0 0 1 0 0", 1),
        (spot("division"), spot(), 1.1, "0 0 0 1 0", 0),
        (spot("strided-access"), spot("division", "strided-access"), 4, "1 0 0 0 1", 1),
    ],
)
def test_first_finding(workspace, planted, cured, gain, expected, miss_count):
    misses, rows = score(workspace, planted, cured, gain)
    assert rows["strided-access"] == rows["all"] == expected
    assert len(misses) == miss_count


@pytest.mark.parametrize(
    "said, expected",
    [
        (dict(name="table->cells[]", trips=1400, ns=2.1), "1 0 0"),
        (dict(line=1, stride=4095, name="sums[]", trips=1700, ns=1.7), "0 1 0"),
        (dict.fromkeys(("line", "stride", "name", "trips", "ns")), "0 0 1"),
    ],
)
def test_measures(workspace, said, expected):
    _, rows = score(workspace, spot("strided-access", **said), spot())
    for measure in ("line", "stride", "name", "trips", "ns_per_iteration"):
        assert rows[measure] == expected, measure
