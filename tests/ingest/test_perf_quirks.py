"""What kernels, processors and perf's options write otherwise than one would expect."""

import os
import struct

import pytest
from support import Event, Field, PerfData, counts, note
from support.perf_data import MISC_MMAP_BUILD_ID, padded
from support.perf_event import USUAL_FIELDS, Mode

KERNEL = 0xFFFFFFFF9A200000


@pytest.mark.parametrize("arch, address", [("x86_64", KERNEL), ("armv7l", 0xC0200000)])
def test_kernel_samples_without_a_mapping_are_the_kernels(workspace, arch, address):
    data = PerfData(arch=arch)
    data.sample(address, Mode.KERNEL, repeat=3)
    data.sample(0x1000, mode=0)
    answer = workspace.report(data)
    assert counts(answer["rows"], "dso") == {"[kernel.kallsyms]": 3, "[unknown]": 1}
    assert any("kptr_restrict" in entry["message"] for entry in answer["notes"])


@pytest.mark.parametrize("major", [8, 254, 259])
def test_a_device_that_is_flagged_as_a_build_id(workspace, trio, major):
    data = PerfData()
    base = data.load(trio)
    record = bytearray(data.records.pop())
    struct.pack_into("<H", record, 4, Mode.USER | MISC_MMAP_BUILD_ID)
    struct.pack_into("<IIQQ", record, 40, major, 1, os.stat(trio.path).st_ino, 0)
    data.records.append(bytes(record))
    data.sample(base + trio.address("beta"))
    assert workspace.functions(data) == {"beta": 1}


@pytest.mark.parametrize("build_id", [b"\xab" * 8, bytes(4) + b"\xab" * 16])
def test_a_build_id_that_the_kernel_was_not_asked_for_counts(workspace, trio, build_id):
    data = PerfData()
    data.sample(data.load(trio, build_id=build_id) + trio.address("beta"))
    assert note(workspace.report(data), "build-id-mismatch")


def test_patches_of_the_kernel_and_bpf_metadata_change_no_name(workspace):
    bpf_event, text_poke, bpf_metadata = 18, 20, 84
    data = PerfData()
    data.ksymbol(KERNEL, 64, "bpf_prog_filter")
    data.add(bpf_event, struct.pack("<HHI8s32x", 1, 0, 7, b"tag"))
    data.add(
        bpf_metadata, padded("bpf_prog_filter", 512) + struct.pack("<Q256s256s", 1, b"a", b"b")
    )
    data.add(text_poke, struct.pack("<QHH4s32x", KERNEL, 2, 2, b"\x66\x90\xeb\x10"), Mode.KERNEL)
    data.sample(KERNEL, Mode.KERNEL)
    answer = workspace.report(data)
    assert counts(answer["rows"], "symbol") == {"bpf_prog_filter": 1} and not answer["notes"]


@pytest.fixture
def load(workspace):
    """A program, and the address of a load and of the instruction after it."""
    source = workspace / "load.c"
    source.write_text("int main(int count, char **words) { return (long)words[1] >> 5; }")
    program = workspace.compile(source)
    first, second, *_ = (address for address, _ in program.instructions("main"))
    return program, first, second


@pytest.mark.parametrize("is_exact", [False, True])
def test_only_the_samples_tell_whether_an_event_is_precise(workspace, load, is_exact):
    program, _, after = load
    data = PerfData(Event("cycles:ppp", is_precise=True))
    data.sample(data.load(program) + after, repeat=100, is_exact=is_exact)
    data.write(workspace / "perf.data")
    assert ("likely from the load" in workspace.hotloop("annotate").stdout) != is_exact


def test_ibs_samples_of_other_operations_are_no_accesses(workspace, load):
    not_available = 0x1 | 0x1 << 5 | 0x1 << 19 | 0x1 << 24 | 0x1 << 26 | 0xF << 33
    load_from_l1 = 0x2 | (0x2 | 0x8) << 5
    program, first, second = load
    data = PerfData(Event("ibs_op//", fields=USUAL_FIELDS | Field.WEIGHT | Field.DATA_SRC))
    base = data.load(program)
    data.sample(base + first, weight=4, data_source=load_from_l1)
    data.sample(base + second, weight=0, data_source=not_available)
    data.write(workspace / "perf.data")
    instructions = workspace.json("annotate")["functions"][0]["instructions"]
    assert [found["memory_levels"] for found in instructions[:2]] == ["L1 100%", None]


@pytest.mark.parametrize("name", ["работник-12", "処理スレッド", "a処理スレッド", "worker-of-the-pool"])
def test_a_thread_name_that_the_kernel_cut_within_a_character(workspace, name):
    kept = name.encode()[:15]
    data = PerfData()
    data.comm(kept)
    data.sample(0x1000)
    data.write(workspace / "perf.data")
    (row,) = workspace.json("report", "-s", "comm")["rows"]
    assert row["comm"] == kept.decode(errors="ignore")
