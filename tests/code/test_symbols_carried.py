"""Kernel symbols that come with a recording, and kernel functions that the compiler split."""

import pytest
from support import Mode, PerfData

KERNEL = 0xFFFFFFFF81000000
SIMPLEPERF_KALLSYMS, SIMPLEPERF_SPLIT, SIMPLEPERF_SPLIT_END = 32769, 32772, 32773
KALLSYMS = f"""\
{KERNEL:x} T _text
{KERNEL + 0x100:x} T schedule
{KERNEL + 0x200:x} t schedule.cold
{KERNEL + 0x300:x} t idle.cold
{KERNEL + 0x400:x} T _etext
""".encode()


def sampled_kernel(*offsets):
    data = PerfData()
    data.map_kernel(KERNEL, 0x400)
    for offset in offsets:
        data.sample(KERNEL + offset, Mode.KERNEL)
    return data


@pytest.mark.parametrize("is_split", [False, True])
def test_simpleperfs_copy_of_kallsyms(workspace, is_split):
    data = sampled_kernel(0x110)
    body = data.pack("I", len(KALLSYMS)) + KALLSYMS
    body += bytes(-len(body) % 8)
    if is_split:
        whole = data.pack("IHH", SIMPLEPERF_KALLSYMS, 0, 0) + body
        data.add(SIMPLEPERF_SPLIT, whole[:64])
        data.add(SIMPLEPERF_SPLIT, whole[64:])
        data.add(SIMPLEPERF_SPLIT_END)
    else:
        data.add(SIMPLEPERF_KALLSYMS, body)
    assert workspace.functions(data) == {"schedule": 1}


def test_a_cold_part_joins_a_function_that_was_sampled(workspace):
    (workspace / "kallsyms").write_bytes(KALLSYMS)
    found = workspace.functions(sampled_kernel(0x110, 0x210, 0x310), "--kallsyms", "kallsyms")
    assert found == {"schedule": 2, "idle.cold": 1}
