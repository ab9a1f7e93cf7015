"""`record --registers`: perf reads them, and nothing that hotloop makes of them shows one."""

import gzip
import os
import platform
import struct

import pytest
from support import note_codes, require
from support.archive import zstd
from support.recorder import require_recorder

METHODS = {"whole": (), "none": ("--call-graph", "none"), "fp": ("--call-graph", "fp")}


@pytest.fixture(scope="module")
def program(module_workspace):
    require_recorder()
    return module_workspace.compile("secret_register.c")


def record(workspace, program, *options):
    """Gives the secret."""
    return int(workspace.hotloop("record", "-e", "cpu-clock:u", *options, program.path).stdout)


def holds(content, secret):
    """In any spelling. A double keeps only the first digits, and pprof has 7 bits in a byte."""
    forms = [struct.pack("=Q", secret), bytes(secret >> 7 * i & 127 | 128 for i in range(8))]
    forms += [f"{secret:{style}}"[:14].encode() for style in ("d", ",", "x", "X", ".17e")]
    return any(form in content for form in forms)


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_registers_reach_the_file_only_on_request(workspace, program, method):
    secret = record(workspace, program, *method)
    assert not holds((workspace / "perf.data").read_bytes(), secret)
    assert "no-registers" in note_codes(workspace.json("why"))

    record(workspace, program, *method, "--registers")
    lines = workspace.perf_script("perf.data", "ip,sym,cpu,uregs")
    in_loop = [line for line in lines if " mix " in line]
    assert in_loop and all(f":{secret:#x}" in line for line in in_loop)
    assert workspace.functions("perf.data")["mix"] == len(in_loop)
    assert "no-registers" not in note_codes(workspace.json("why"))


@pytest.mark.parametrize("option", ["--user-regs", "--user-regs=ax,bx"])
def test_perfs_spelling_is_accepted(workspace, program, option):
    secret = record(workspace, program, option)
    assert holds((workspace / "perf.data").read_bytes(), secret)


@pytest.mark.parametrize("option", ["--registers", "--call-graph=dwarf"])
def test_no_answer_or_export_shows_a_register(workspace, program, option):
    secret = record(workspace, program, option)
    assert holds((workspace / "perf.data").read_bytes(), secret)
    views = ("why", "info", "report", "loops", "annotate", "calls")
    questions = ["", "script", "why --format csv", "diff perf.data perf.data mix"]
    questions += [f"{name} --format {to}" for name in views for to in ("text", "json")]
    questions += [f"export --to {to}" for to in "folded pprof llvm-sample".split()]
    questions += [f"export --to {to} --keep-private" for to in ("html", "svg", "firefox")]
    for question in questions:
        answer = workspace.hotloop(*question.split(), text=False).stdout
        answer = gzip.decompress(answer) if answer.startswith(b"\x1f\x8b") else answer
        assert answer and not holds(answer, secret), question


def test_only_a_private_archive_has_them_and_gives_the_same_answer(workspace, program):
    secret = record(workspace, program, "--registers")
    workspace.hotloop("archive", "-o", "public.tar.zst")
    workspace.hotloop("archive", "-o", "private.tar.zst", "--keep-private")
    assert not holds(zstd((workspace / "public.tar.zst").read_bytes(), "-d"), secret)
    assert holds(zstd((workspace / "private.tar.zst").read_bytes(), "-d"), secret)

    assert workspace.json("why", "private.tar.zst")["spots"] == workspace.json("why")["spots"]
    notes = workspace.json("why", "public.tar.zst")["notes"]
    assert any(n["code"] == "no-registers" and "--keep-private" in n["message"] for n in notes)


def machine_of(workspace, recording):
    (facts,) = workspace.json("info", "-i", recording)["inputs"]
    return {name: value for name, value in facts.items() if name.endswith(("_size", "_per_ns"))}


def test_the_machine_is_as_perf_and_the_kernel_describe_it(workspace, program):
    record(workspace, program, "--registers")
    ours = machine_of(workspace, "perf.data")
    workspace.hotloop("archive")
    assert machine_of(workspace, "perf.data.tar.zst") == ours

    perfs = machine_of(workspace, workspace.record("true", output="perfs.data"))
    assert perfs["cycles_per_ns"] is None
    if not os.path.exists("/sys/devices/cpu_atom"):  # whose cores differ
        require("lscpu")
        rows = workspace.run("lscpu", "--bytes", "--caches=NAME,ONE-SIZE").stdout.splitlines()
        sizes = {name: int(size) for name, size in map(str.split, rows[1:])}
        for field, name in {"l1_size": "L1d", "l2_size": "L2", "l3_size": "L3"}.items():
            assert ours[field] == perfs[field] == sizes.get(name)
    if platform.machine() == "x86_64":
        with open("/proc/cpuinfo") as file:
            flags = file.read().split()
        assert ours["vector_size"] == (64 if "avx512vl" in flags else 32 if "avx2" in flags else 16)
        assert ours["line_size"] == perfs["line_size"] == 64
        assert 0 < ours["cycles_per_ns"] < 7
