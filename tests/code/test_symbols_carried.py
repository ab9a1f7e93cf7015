"""Kernel symbols that come with a recording, and kernel functions that the compiler split."""

import pytest
from support import Mode, PerfData, carried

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


def boot_that_hit(slide, offset, name, in_module, carries=True):
    """A recording with the list that `hotloop record` makes: only what was hit."""
    text, module = KERNEL + slide, KERNEL + 0x3F000000 + slide
    data = PerfData()
    data.map_kernel(text, 0x400)
    data.mmap(module, 0x400, "[card]", version=1, pid=-1, time=0)
    data.build_id("[kernel.kallsyms]", bytes(range(20)), Mode.KERNEL)
    data.build_id("[card]", bytes(range(1, 21)), Mode.KERNEL)
    start, tag = (module, "\t[card]") if in_module else (text, "")
    data.sample(start + offset + 8, Mode.KERNEL)
    lines = [f"{text:x} T _text"]
    lines += [f"{module:x} t first{tag}"] if in_module else []
    lines += [f"{start + 16:x} - -{tag}", f"{start + offset:x} t {name}{tag}"]
    lines += [f"{start + offset + 16:x} - -{tag}", ""]
    if carries:
        carrier = carried.Carrier(data)
        carrier.file(carried.KALLSYMS, "/proc/kallsyms", "\n".join(lines).encode(), pid=-1)
    return data


@pytest.mark.parametrize("in_module", [False, True])
@pytest.mark.parametrize("first_carries", [False, True])
def test_the_lists_of_several_recordings_and_boots_all_give_names(
    workspace, in_module, first_carries
):
    boot_that_hit(0, 0x100, "one", in_module, first_carries).write(workspace / "a")
    boot_that_hit(0, 0x200, "two", in_module).write(workspace / "b")
    boot_that_hit(0x200000, 0x300, "three", in_module).write(workspace / "c")
    boot_that_hit(0x400000, 0x100, "one", in_module).write(workspace / "d")
    inputs = ("a", "-i", "b", "-i", "c", "-i", "d")
    assert workspace.functions(*inputs) == {"one": 2, "two": 1, "three": 1}


def test_a_cold_part_joins_a_function_that_was_sampled(workspace):
    (workspace / "kallsyms").write_bytes(KALLSYMS)
    found = workspace.functions(sampled_kernel(0x110, 0x210, 0x310), "--kallsyms", "kallsyms")
    assert found == {"schedule": 2, "idle.cold": 1}
