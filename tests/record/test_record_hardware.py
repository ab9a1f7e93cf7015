"""`hotloop record` on kernels and processors that programs/other_kernel.c stands in for."""

import os
import re

import pytest
from support import BUILD, counts, require
from support.files import put
from support.recorder import WITHOUT_PRIVILEGES, kernel_setting, needs_root, require_recorder

IN_KERNEL = ("dd", "if=/dev/urandom", "of=/dev/null", "bs=64k", "count=300")


@pytest.fixture(scope="module")
def stand_in(module_workspace):
    require_recorder()
    return module_workspace.compile("other_kernel.c", flags=["-shared", "-fPIC"]).path


@pytest.fixture
def record(workspace, stand_in):
    def run(*arguments, processor="intel", linux=612, machine="", files=None, status=0, pmu=""):
        for path, content in (files or {}).items():
            put(workspace / f"files{path}", content)
        settings = {
            **workspace.preloading(stand_in),
            "PROCESSOR": processor,
            "MACHINE": machine,
            "LINUX": str(linux),
            "FILES": str(workspace / "files"),
            **({"LIBPFM_FORCE_PMU": pmu} if pmu else {}),
        }
        return workspace.hotloop("record", *arguments, env=settings, status=status)

    return run


@pytest.fixture
def hybrid():
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    files = {"big/cpus": "0", "big/type": "4", "small/cpus": "1", "small/type": "10"}
    files = {f"/sys/bus/event_source/devices/{path}": text for path, text in files.items()}
    return {**files, "/sys/devices/system/cpu/online": "0-1"}


def event_names(workspace):
    return [event["name"] for event in workspace.json("info")["events"]]


def attributes(workspace):
    require("perf")
    return workspace.run("perf", "evlist", "-i", "perf.data", "-v").stdout


@needs_root
@pytest.mark.parametrize(
    "processor, options, name",
    [("intel", (), "cycles:ppp"), ("amd", (), "cycles:pp"), ("amd", ("-ecycles:uP",), "cycles:u")],
)
def test_cycles_are_as_precise_as_the_processor_allows(workspace, record, processor, options, name):
    record("--call-graph", "none", *options, "true", processor=processor)
    assert event_names(workspace) == [name]


@needs_root
@pytest.mark.parametrize("processor", ["intel", "amd"])
@pytest.mark.parametrize("options", [(), ("--call-graph", "dwarf")])
def test_stacks_are_copied_with_the_address_of_the_same_moment(
    workspace, record, processor, options
):
    record(*options, "true", processor=processor)
    assert event_names(workspace) == ["cycles"]


@needs_root
def test_a_precise_event_has_frame_pointers_and_no_copy(workspace, record):
    record("-e", "cycles:pp", "true")
    assert "CALLCHAIN" in attributes(workspace)
    assert "sample_stack_user" not in attributes(workspace)


@needs_root
def test_arm64_is_asked_for_no_precision_and_for_the_link_register(workspace, record):
    record("--call-graph", "fp", "true", processor="arm", machine="aarch64")
    assert event_names(workspace) == ["cycles"]
    assert "sample_regs_user: 0x40000000" in attributes(workspace)


@needs_root
def test_branches_on_amd_do_not_go_to_ibs(workspace, record):
    amd = {"processor": "amd", "files": {"/sys/bus/event_source/devices/ibs_op/type": "11"}}
    branches = ("-b", "--call-graph", "none", "-F", 1, "true")
    record(*branches, **amd)
    assert "precise_ip" not in attributes(workspace)
    assert "leave out the p" in record("-b", "-e", "cycles:pp", "true", status=1, **amd).stderr
    record(
        *branches,
        processor="intel",
        files={"/sys/bus/event_source/devices/ibs_op/type": ""},
    )
    assert "precise_ip: 3" in attributes(workspace)


def test_a_cpu_that_comes_online_is_told_of(workspace, record):
    online = "/sys/devices/system/cpu/online"
    script = f"echo 0-1 > new; mv new files{online}"
    assert "CPU 1 has come online" in record("sh", "-c", script, files={online: "0"}).stderr


@pytest.mark.parametrize("linux", [419, 504, 515])
def test_older_kernels_give_build_ids_too(workspace, record, trio, linux):
    program = workspace / "program"
    program.write_bytes(trio.path.read_bytes())
    program.chmod(0o755)
    record(program, linux=linux)
    program.unlink()
    assert workspace.functions("perf.data")["alpha"] > 10


@pytest.mark.parametrize("processor, linux", [("intel", 612), ("arm", 612), ("arm", 601)])
def test_each_kind_of_core_counts_cycles(workspace, record, hybrid, trio, processor, linux):
    both = f"taskset -c 0 {trio.path}; taskset -c 1 {trio.path}"
    record("sh", "-c", both, processor=processor, linux=linux, files=hybrid)
    assert [name.split("/")[:2] for name in event_names(workspace)] == [
        ["big", "cycles"],
        ["small", "cycles"],
    ]
    for cpu in "01":
        assert workspace.functions("perf.data", "-C", cpu)["alpha"] > 10
    assert ("config: 0xa00000000" in attributes(workspace)) == (linux > 605)


@pytest.mark.parametrize("code", ["r01c2", "r0x1c2"])
def test_a_raw_code_goes_to_each_kind_of_core(workspace, record, hybrid, code):
    record("-e", code, "true", files=hybrid)
    big, small = attributes(workspace).splitlines()
    assert re.search(r" type: 4\b", big) and re.search(r" type: 10\b", small)
    assert "config: 0x1c2," in big and "config: 0x1c2," in small


def test_a_kind_of_core_without_the_event_still_reports_mappings(workspace, record, hybrid):
    # Python's binary is mapped on the small core, and runs on the big one.
    script = "import os; os.sched_setaffinity(0, [0]); sum(range(3000000))"
    command = ("taskset", "-c", "1", "/usr/bin/python3", "-c", script)
    result = record("-e", "L1-dcache-load-misses:u", *command, files=hybrid)
    assert "small cannot sample L1-dcache-load-misses:u" in result.stderr
    objects = counts(workspace.report("perf.data", "-s", "dso")["rows"], "dso")
    assert "python" in max(objects, key=objects.get)


# The codes are those of Intel's and AMD's manuals: counter mask, unit mask and event.
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs x86-64")
@pytest.mark.parametrize(
    "pmu, name, fields",
    [
        ("skl", "mem_load_retired.l3_miss:upp", ["config: 0x20d1,", "precise_ip: 2"]),
        ("skl", "CYCLE_ACTIVITY:STALLS_L3_MISS:u", ["config: 0x60006a3,", "exclude_kernel: 1"]),
        ("skl", "uops_issued.any:c=2:u", ["config: 0x200010e,"]),
        ("skl", "frontend_retired.dsb_miss:u", ["config: 0x1c6,", "config1 }: 0x11"]),
        ("amd64_fam19h_zen3", "retired_branch_instructions_mispredicted:u", ["config: 0xc3,"]),
    ],
)
def test_a_processors_own_names_are_encoded(workspace, record, trio, pmu, name, fields):
    record("-e", name, trio.path, pmu=pmu)
    assert event_names(workspace) == [name]
    assert all(field in attributes(workspace) for field in [" type: 4", *fields])
    assert workspace.functions("perf.data", "-e", name.rpartition(":")[0])["alpha"] > 10


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs x86-64")
def test_a_processors_own_name_goes_only_to_its_kind_of_core(workspace, record, hybrid):
    result = record("-e", "uops_issued.any:u", "true", files=hybrid, pmu="skl")
    assert "small cannot sample" in result.stderr
    assert event_names(workspace) == ["big/uops_issued.any/u", "dummy:u"]
    assert "attribute" in record("-e", "uops_issued.nothing", "true", pmu="skl", status=2).stderr


def test_each_kind_of_core_has_its_own_group(workspace, record, hybrid):
    record("-e", "{cycles,instructions}:u", "true", files=hybrid)
    listed = workspace.run("perf", "evlist", "-g", "-i", "perf.data").stdout.split()
    assert listed == [f"{{{kind}/cycles/u,{kind}/instructions/u}}" for kind in ("big", "small")]


def test_members_that_only_count_are_not_precise(workspace, record):
    record("-e", "{cycles,instructions}:uppS", "-t", os.getpid(), "true")
    leader, member, _ = attributes(workspace).splitlines()
    assert "precise_ip: 2" in leader and "precise_ip" not in member and "freq" not in member


def test_a_group_that_the_machine_cannot_count_is_explained(workspace, record):
    result = record("-e", "{r1,r2,r3,r4,r5}:u", "true", status=1)
    assert "cannot count r5 in that group" in result.stderr
    result = record("-e", "{cycles,branches}:uS", "true", linux=601, status=1)
    assert "before Linux 6.12" in result.stderr


def test_lbr_stacks_keep_the_user_chain_that_perf_looks_for(workspace, record):
    record("--call-graph", "lbr", "-c", "1000000000", "true")
    assert "USER|CALL_STACK" in attributes(workspace)
    assert "exclude_callchain_user" not in attributes(workspace)


@pytest.fixture
def kernel_text():
    """The addresses of _stext and _etext."""
    with open("/proc/kallsyms") as lines:
        ends = [int(line[:16], 16) for line in lines if line.endswith((" _stext\n", " _etext\n"))]
    if not all(ends):
        pytest.skip("the kernel hides its addresses")
    return ends


@needs_root
def test_a_kernel_that_lists_no_text_symbol_has_names(workspace, record, kernel_text):
    start, end = kernel_text
    symbols = f"{start:x} T _stext\n{start + 1:x} T everything\n{end:x} T _etext\n"
    result = record(*IN_KERNEL, files={"/proc/kallsyms": symbols})
    assert "kptr_restrict" not in result.stderr
    assert workspace.functions("perf.data")["everything"] > 10


@needs_root
@pytest.mark.parametrize("first, second", [("module", "bpf"), ("bpf", "module")])
def test_modules_and_bpf_programs_keep_to_their_own(workspace, record, kernel_text, first, second):
    """The real kernel's hottest page is declared to be the second, right after the first."""
    record("--call-graph", "none", *IN_KERNEL)
    script = workspace.hotloop("script").stdout.splitlines()
    pages = [int(line.split()[-3], 16) & ~0xFFF for line in script if "[kernel.kallsyms]" in line]
    page = max(set(pages), key=pages.count)
    starts = {first: page - 0x1000, second: page}
    base, end = kernel_text[0] - 0x200000, kernel_text[1]
    symbols = f"""{base:x} T _text\n{base + 16:x} T _etext
{starts["module"]:x} t in_module\t[module]\n{end:x} d data\t[module]
{starts["bpf"]:x} t in_bpf\t[bpf]\n{end + 16:x} t last\t[bpf]
"""
    modules = f"module 65536 0 - Live {starts['module']:#x}\n"
    files = {"/proc/kallsyms": symbols, "/proc/modules": modules}
    record("--call-graph", "none", *IN_KERNEL, files=files)
    script = workspace.hotloop("script").stdout.splitlines()
    names = {line.split()[-2].split("+")[0] for line in script if f" {page >> 12:x}" in line}
    assert names == {f"in_{second}"}


@pytest.mark.parametrize("event", ["context-switches", "cpu-migrations"])
def test_an_event_of_the_kernel_is_not_left_to_user_space(workspace, event):
    require_recorder()
    if kernel_setting("perf_event_paranoid") < 2:
        pytest.skip("anyone may sample the kernel here")
    command = (*WITHOUT_PRIVILEGES, BUILD / "hotloop", "record", "-e", event, "true")
    assert "perf_event_paranoid=1" in workspace.run(*command, status=1).stderr


@pytest.mark.parametrize("event", ["sched:sched_switch", "cpu/event=0x3c/"])
def test_what_only_perf_records_is_sent_there(workspace, event):
    assert "`perf record`" in workspace.hotloop("record", "-e", event, "true", status=2).stderr
