"""FreeBSD's hwpmc logs: real ones, and made-up ones around files that are built for FreeBSD."""

import os
import random
import re
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest
from support import counts, note, note_codes
from support.freebsd import LINKER_PATH, FreeBsdTree
from support.perf_data import PAGE
from support.pmclog import CHAINS, JOINED_CHAINS, KERNEL, SECOND, SYSTEM_COUNTER, PmcLog

LINKER, LIBRARY, PIE = 0x800200000, 0x800400000, 0x1021000
KERNEL_START, MODULE = 0xFFFFFFFF80200000, 0xFFFFFFFF82100000

every_version = pytest.mark.parametrize("version", [3, 9, 10])


@pytest.fixture(scope="module")
def tree(module_workspace):
    tree = FreeBsdTree(module_workspace)
    return SimpleNamespace(
        root=tree.root,
        static=tree.build("/bin/static", "static"),
        other=tree.build("/bin/other", "other"),
        fixed=tree.dynamic_program("/bin/fixed", "fixed"),
        pie=tree.dynamic_program("/bin/pie", "pie", "-pie"),
        linker=tree.build(LINKER_PATH, "linker", "-shared"),
        library=tree.build("/lib/libm.so.5", "library", "-shared"),
        kernel=tree.build("/boot/kernel/kernel", "kernel", f"--image-base={KERNEL_START:#x}"),
        module=tree.build("/boot/kernel/linked.ko", "linked", "-shared"),
        relocatable=tree.build("/boot/modules/loose.ko", "loose", "-r"),
    )


def ask(workspace, log, *arguments, root=None):
    symfs = ["--symfs", root] if root else []
    return workspace.json(*arguments, "-i", log.write(workspace / "log"), *symfs)


def report(workspace, log, *keys, root=None):
    sort = ",".join("sym" if key == "symbol" else key for key in keys)
    return counts(ask(workspace, log, "report", "-s", sort, root=root)["rows"], *keys)


def start_dynamic(log, tree, program, pid=7, bias=0):
    log.exec(pid, program.recorded, LINKER + tree.linker.entry, LINKER, bias)
    log.map_in(pid, LIBRARY + tree.library.code_page, tree.library.recorded)


def start_static(log, program, pid=7):
    log.exec(pid, program.recorded, program.entry)


def graph_totals(path):
    """pmcstat's samples: in all for each counter, and by the object of each function."""
    text = path.read_text()
    by_object = Counter()
    for count, name in re.findall(r"^\S+% +\[(\d+)\] .* @ (\S+)$", text, re.M):
        by_object[os.path.basename(name)] += int(count)
    return [int(count) for count in re.findall(r"^@ \S+ \[(\d+) samples\]", text, re.M)], by_object


@pytest.mark.parametrize("name", ["fbsd12", "fbsd15"])
def test_real_logs_give_the_totals_of_pmcstats_graphs(workspace, recordings, name):
    log = recordings / "pmclog" / f"{name}.pmc.out"
    by_counter, by_object = graph_totals(log.with_suffix(".graph"))
    (event,) = workspace.json("info", "-i", log)["events"]
    assert event["samples"] == sum(by_counter)
    rows = workspace.report(log, "-s", "cpu,dso,sym")["rows"]
    assert sorted(counts(rows, "cpu").values()) == sorted(by_counter)
    assert {os.path.basename(dso): n for dso, n in counts(rows, "dso").items()} == by_object
    assert set(counts(rows, "symbol")) == {None}


@every_version
def test_samples_land_on_their_instructions_and_lines(workspace, tree, version):
    log = PmcLog(version).allocate(flags=0)
    log.map_in(KERNEL, KERNEL_START, "kernel" if version == 3 else tree.kernel.recorded)
    log.map_in(KERNEL, MODULE, "linked.ko")
    start_dynamic(log, tree, tree.fixed)
    start_static(log, tree.static, pid=8)
    log.map_in(9, PIE + tree.pie.code_page, tree.pie.recorded)
    expected = {}
    for file, name, pid, bias in [
        (tree.fixed, "fixed", 7, 0),
        (tree.linker, "linker", 7, LINKER),
        (tree.library, "library", 7, LIBRARY),
        (tree.static, "static", 8, 0),
        (tree.pie, "pie", 9, PIE),
        (tree.kernel, "kernel", 0, 0),
        (tree.module, "linked", 0, MODULE),
    ]:
        for count, (address, _) in enumerate(file.instructions(f"{name}_leaf")[4:10:2], 1):
            log.sample(pid, bias + address, count=count, flags=int(pid > 0))
            expected[f"{name}_leaf", hex(address), file.line(address) or None] = count
    answer = ask(workspace, log, "annotate", "leaf", root=tree.root)
    found = {
        (function["symbol"], row["address"], row["line"]): row["samples"]
        for function in answer["functions"]
        for row in function["instructions"]
        if row["samples"]
    }
    assert found == expected
    assert answer["notes"] == []


def test_a_position_independent_program_is_placed_by_its_exec(workspace, tree):
    log = PmcLog(10).allocate()
    start_dynamic(log, tree, tree.pie, bias=0x3F1234567000)
    log.sample(7, 0x3F1234567000 + tree.pie.address("pie_leaf"))
    assert report(workspace, log, "symbol", root=tree.root) == {"pie_leaf": 1}


@pytest.fixture(scope="module")
def sprawling(module_workspace):
    """A position-independent program with many pages of calls at uneven distances."""
    chance, source = random.Random(1), module_workspace / "calls.s"
    calls = (f".skip {chance.randrange(300)}, 0x90; call large_late\n" for _ in range(400))
    source.write_text(f".globl calls; .type calls, @function; calls:\n{''.join(calls)}")
    tree = FreeBsdTree(module_workspace)
    module_workspace.run("clang", "--target=x86_64-unknown-freebsd14", "-c", source)
    return tree.dynamic_program("/bin/large", "large", "-pie", "calls.o")


@pytest.mark.parametrize("version", [3, 9])
def test_in_older_logs_its_samples_place_it(workspace, tree, sprawling, version):
    chance, log = random.Random(version), PmcLog(version).allocate()
    returns = [at + 5 for at, text in sprawling.instructions("calls") if "call" in text]
    for pid in range(1, 30):
        bias = chance.randrange(0x1000, 0x100000) * PAGE
        start_dynamic(log, tree, sprawling, pid)
        for address in chance.sample(returns, 10) + [chance.randrange(50_000)]:
            log.sample(pid, bias + sprawling.address("large_late"), bias + address)
    start_dynamic(log, tree, tree.pie, 30)  # which has less than a page of code
    log.sample(30, PIE + tree.pie.address("pie_leaf"))
    answer = ask(workspace, log, "report", root=tree.root)
    assert counts(answer["rows"], "symbol") == {"large_late": 29 * 11, "pie_leaf": 1}
    assert note_codes(answer) == {"inferred-address"}


def test_with_too_few_samples_it_stays_unnamed(workspace, tree, sprawling):
    log = PmcLog(9).allocate()
    start_dynamic(log, tree, sprawling)
    log.sample(7, PIE + sprawling.address("large_leaf"), count=3)
    log.sample(7, LINKER + tree.linker.address("linker_leaf"))
    answer = ask(workspace, log, "report", root=tree.root)
    assert counts(answer["rows"], "dso", "symbol") == {
        ("/bin/large", None): 3,
        (LINKER_PATH, "linker_leaf"): 1,
    }
    assert note(answer, "unplaced-program")["samples"] == 3


def test_every_code_section_of_a_relocatable_module(workspace, tree):
    late = tree.relocatable.load_offset("late_code")
    log = PmcLog().allocate()
    log.map_in(KERNEL, MODULE, "loose.ko")
    log.sample(0, MODULE + tree.relocatable.load_offset(".text"), count=2, flags=0)
    log.sample(0, MODULE + late, flags=0)
    log.map_out(KERNEL, MODULE, MODULE + 16 * PAGE)
    log.sample(0, MODULE + late, flags=0)
    rows = ask(workspace, log, "report", "-s", "sym,srcline", root=tree.root)["rows"]
    lines = {
        name: tree.static.line(tree.static.address(f"static_{name}")) for name in ("leaf", "late")
    }
    assert counts(rows, "symbol", "line") == {
        ("loose_leaf", lines["leaf"]): 2,
        ("loose_late", lines["late"]): 1,
        (None, None): 1,
    }


def test_kernel_and_modules_are_found_by_file_or_folder(workspace, tree):
    shutil.copytree(tree.kernel.path.parent, workspace / "kernel.old")
    log = PmcLog().allocate()
    log.map_in(KERNEL, KERNEL_START, tree.kernel.recorded)
    log.map_in(KERNEL, MODULE, tree.module.recorded)
    log.sample(0, tree.kernel.address("kernel_leaf"), flags=0)
    log.sample(0, MODULE + tree.module.address("linked_late"), flags=0)
    log.map_in(KERNEL, MODULE + 0x100000, "/boot/modules/linked.ko")
    log.sample(0, MODULE + 0x100000 + tree.module.address("linked_late"), flags=0)
    for chosen in ["kernel.old", "kernel.old/kernel"]:
        rows = ask(workspace, log, "report", "-k", chosen)["rows"]
        assert counts(rows, "symbol") == {"kernel_leaf": 1, "linked_late": 1, None: 1}


def test_debug_files_are_found_where_freebsd_installs_them(workspace, tree):
    kernel = workspace / "root/boot/kernel/kernel"
    debug = workspace / "root/usr/lib/debug/boot/kernel/kernel.debug"
    for path in (kernel, debug):
        path.parent.mkdir(parents=True)
    workspace.run("objcopy", "--only-keep-debug", tree.kernel, debug)
    workspace.run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", tree.kernel, kernel)
    log = PmcLog(3).allocate()
    log.map_in(KERNEL, KERNEL_START, "kernel")
    log.sample(0, tree.kernel.address("kernel_leaf"), flags=0)
    assert report(workspace, log, "symbol", root="root") == {"kernel_leaf": 1}


def test_large_pages(workspace, tree):
    start = tree.library.code_segment.address // 0x4000 * 0x4000
    assert start != tree.library.code_page
    log = PmcLog().allocate()
    log.map_in(7, LIBRARY + start, tree.library.recorded, page_shift=14)
    log.sample(7, LIBRARY + tree.library.address("library_leaf"))
    assert report(workspace, log, "symbol", root=tree.root) == {"library_leaf": 1}


def test_a_second_segment_of_code_is_not_taken_for_the_first(workspace):
    tree = FreeBsdTree(workspace)
    split = tree.build("/lib/split.so", "split", "-shared", "--section-start=late_code=0x40000")
    log = PmcLog().allocate()
    for page in sorted(split.address(name) // PAGE * PAGE for name in ("split_leaf", "split_late")):
        log.map_in(7, LIBRARY + page, split.recorded)
    log.sample(7, LIBRARY + split.address("split_leaf"))
    log.sample(7, LIBRARY + split.address("split_late"), count=2)
    assert report(workspace, log, "symbol", root=tree.root) == {"split_leaf": 1, "split_late": 2}


@every_version
@pytest.mark.parametrize(
    "machine, processor, bits, order",
    [
        ("i386", "x86", 32, "<"),
        ("powerpc", "powerpc", 32, ">"),
        ("powerpc64", "powerpc", 64, ">"),
        ("aarch64", "arm64", 64, "<"),
    ],
)
def test_other_widths_and_byte_orders(workspace, version, machine, processor, bits, order):
    tree = FreeBsdTree(workspace, machine)
    program, library = tree.build("/bin/a", "a"), tree.build("/lib/b.so", "b", "-shared")
    log = PmcLog(version, bits, order, processor).allocate()
    start_static(log, program)
    log.map_in(7, 0x28000000 + library.code_page, library.recorded)
    log.sample(7, 0x28000000 + library.address("b_leaf"), cpu=3, count=2)
    log.sample(7, program.address("a_late"), cpu=1)
    found = report(workspace, log, "symbol", "cpu", root=tree.root)
    assert found == {("b_leaf", 3): 2, ("a_late", 1): 1}


@every_version
def test_forks_execs_and_unmapping(workspace, tree, version):
    leaf, in_library = tree.fixed.address("fixed_leaf"), tree.library.address("library_leaf")
    log = PmcLog(version).allocate()
    start_dynamic(log, tree, tree.fixed)
    log.fork(7, 8)
    log.map_out(7, LIBRARY, LIBRARY + 16 * PAGE)
    log.sample(7, LIBRARY + in_library)
    log.sample(8, LIBRARY + in_library, count=2)
    log.sample(8, leaf, count=3)
    start_static(log, tree.other, pid=8)
    log.sample(8, tree.other.address("other_leaf"), count=4)
    log.sample(8, LIBRARY + in_library, count=5)
    assert report(workspace, log, "pid", "comm", "symbol", root=tree.root) == {
        (7, "fixed", None): 1,
        (8, "fixed", "library_leaf"): 2,
        (8, "fixed", "fixed_leaf"): 3,
        (8, "other", "other_leaf"): 4,
        (8, "other", None): 5,
    }


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_cpus_buffers_does_not_matter(workspace, tree, seed):
    chance, log, expected = random.Random(seed), PmcLog(9).allocate(), Counter()
    for _ in range(200):
        name, count = chance.choice(["static", "other"]), chance.randrange(1, 200)
        start_static(log, getattr(tree, name))
        log.sample(7, getattr(tree, name).address(f"{name}_leaf"), count=count)
        expected[name, f"{name}_leaf"] += count
    log.close()
    log.records[1:] = chance.sample(log.records[1:], len(log.records) - 1)
    assert report(workspace, log, "comm", "symbol", root=tree.root) == expected


def test_threads_have_their_own_name_or_else_their_process(workspace):
    log = PmcLog().allocate()
    log.process(0, "kernel")
    log.thread(0, 100_010, "if_io_tqg_3")
    log.attach(5, "/usr/bin/attached")
    log.sample(0, 0, tid=100_010, flags=0)
    log.sample(0, 0, tid=100_011, flags=0)
    log.sample(5, 0, tid=100_012)
    log.thread(5, 100_012, "worker")
    log.sample(5, 0, tid=100_012)
    log.exec(5, "/bin/next", 0)
    log.sample(5, 0, tid=100_012)
    assert set(report(workspace, log, "tid", "comm")) == {
        (100_010, "if_io_tqg_3"),
        (100_011, "kernel"),
        (100_012, "attached"),
        (100_012, "worker"),
        (100_012, "next"),
    }


@every_version
def test_call_chains(workspace, tree, version):
    # A chain from a function's first instruction has its caller, though there is no frame yet.
    user = [tree.static.address("static_leaf"), tree.static.return_address("_start")]
    kernel = [MODULE + tree.module.address("linked_leaf"), tree.kernel.address("kernel_late") + 1]
    log = PmcLog(version).allocate(flags=CHAINS | JOINED_CHAINS)
    log.map_in(KERNEL, KERNEL_START, "kernel")
    log.map_in(KERNEL, MODULE, "linked.ko")
    start_static(log, tree.static)
    log.sample(7, *user, count=4)
    log.sample(7, *kernel, count=2, flags=0)
    log.sample(7, *kernel, *user, flags=0)
    answer = ask(workspace, log, "report", "--children", root=tree.root)
    totals = counts(answer["rows"], "symbol", of="total_samples")
    assert totals == {"static_leaf": 5, "_start": 5, "linked_leaf": 3, "kernel_late": 3}
    assert answer["notes"] == []


def test_the_processors_data_before_a_chain_is_skipped(workspace, tree):
    log = PmcLog().allocate()
    start_static(log, tree.static)
    late, leaf = tree.static.address("static_late"), tree.static.address("static_leaf")
    log.sample(7, int.from_bytes([3, 2, 1, 1], "little"), late, late, leaf, flags=3)
    assert report(workspace, log, "symbol", root=tree.root) == {"static_leaf": 1}


@every_version
def test_without_the_files_samples_go_to_the_object_below_them(workspace, tree, version):
    log = PmcLog(version).allocate()
    start_dynamic(log, tree, tree.fixed)
    log.map_in(7, LIBRARY - 0x100000, "/lib/mapped-later.so")
    log.sample(7, tree.fixed.address("fixed_leaf"))
    log.sample(7, LINKER + tree.linker.address("linker_leaf"), count=2)
    log.sample(7, LIBRARY - 0x100000, count=3)
    log.sample(7, LIBRARY + tree.library.address("library_leaf"), count=4)
    log.sample(7, 0x7FFFFFFFF000, count=5)
    answer = ask(workspace, log, "report", root=workspace.home)
    assert counts(answer["rows"], "dso") == {
        "/bin/fixed": 1,
        "[dynamic linker]": 2,
        "/lib/mapped-later.so": 3,
        "/lib/libm.so.5": 4,
        "[unknown]": 5,
    }
    assert counts(answer["rows"], "symbol") == {None: 15}
    assert "missing-binary" in note_codes(answer)


def test_a_guess_stops_at_a_file_that_is_there(workspace, tree):
    log = PmcLog().allocate()
    log.map_in(7, LIBRARY + tree.library.code_page, tree.library.recorded)
    log.map_in(7, LIBRARY - PAGE, "/lib/absent.so")
    log.sample(7, LIBRARY + tree.library.address("library_leaf"))
    log.sample(7, LIBRARY + 0x100000)
    assert report(workspace, log, "dso", root=tree.root) == {"/lib/libm.so.5": 1, "[unknown]": 1}


@pytest.mark.parametrize("root", [None, "/"])
def test_a_linux_file_of_the_same_path_lends_no_names(workspace, trio, root):
    log = PmcLog().allocate()
    log.map_in(7, LIBRARY + trio.code_segment.address // PAGE * PAGE, trio)
    log.sample(7, LIBRARY + trio.address("alpha"))
    answer = ask(workspace, log, "report", root=root)
    assert counts(answer["rows"], "dso", "symbol") == {(str(trio), None): 1}
    assert "not built for FreeBSD" in note(answer, "missing-binary")["message"]


@pytest.mark.parametrize("fault", ["processor", "address", "entry", "kind"])
def test_a_file_that_does_not_fit_the_log_lends_no_names(workspace, tree, fault):
    log = PmcLog(10 if fault == "kind" else 9, processor="arm64" if fault == "processor" else "x86")
    log.allocate()
    if fault == "address":
        log.map_in(7, tree.static.code_page - PAGE, tree.static.recorded)
    else:
        bias = PAGE * (fault == "kind")
        log.exec(7, tree.static.recorded, tree.static.entry + 16 * (fault == "entry"), bias=bias)
    log.sample(7, tree.static.address("static_leaf"))
    answer = ask(workspace, log, "report", root=tree.root)
    assert counts(answer["rows"], "dso", "symbol") == {("/bin/static", None): 1}
    assert note(answer, "build-id-mismatch")["samples"] == 1


def test_a_program_in_place_is_used_until_it_is_rebuilt(workspace, tree):
    program = shutil.copy(tree.static, workspace / "program")
    log = PmcLog().allocate()
    log.exec(7, program, tree.static.entry)
    log.sample(7, tree.static.address("static_leaf"))
    path = log.write(workspace / "log")
    assert workspace.functions(path) == {"static_leaf": 1}
    os.utime(program, (path.stat().st_mtime + 5,) * 2)
    assert workspace.functions(path) == {None: 1}


@every_version
def test_events(workspace, version):
    log = PmcLog(version)
    for cpu in range(2):
        for row, details in enumerate([{}, {}, {"event": 0x20001, "name": "CLOCK.HARD"}]):
            log.allocate(SYSTEM_COUNTER + (cpu << 24) + row, **details)
            log.sample(7, 0, counter=SYSTEM_COUNTER + (cpu << 24) + row, count=row + 1)
    log.allocate(0x10799, event=5)  # only counts
    log.sample(7, 0, counter=0x799)
    period = 1 if version == 3 else 1000
    events = ask(workspace, log, "info")["events"]
    assert [(event["name"], event["samples"], event["period"]) for event in events] == [
        ("pmc-0x6a", 2, 2 * period),
        ("pmc-0x6a#2", 4, 4 * period),
        ("CLOCK.HARD", 6, 6 * period),
        ("pmc-unknown", 1, 1),
    ]


@pytest.mark.parametrize(
    "processor, system, process, counting",
    [
        ("x86", 0x00000711, 0xFFF02712, [0x00001713, 0xFFF03714]),  # as FreeBSD 12 numbers them
        ("x86", 0x00000711, 0xFFF20712, [0x00010713, 0xFFF30714]),
        ("arm64", 0x00001101, 0xFFF21102, [0x00011103, 0xFFF31104]),
    ],
)
def test_both_layouts_of_a_counter_in_version_9(workspace, processor, system, process, counting):
    log = PmcLog(9, processor=processor).allocate(system).allocate(process)
    log.allocate(system + 8, event=0x2B)  # takes no sample
    for counter in counting:
        log.allocate(counter, event=5)
    log.sample(7, 0, counter=system)
    log.sample(7, 0, counter=process, count=2)
    events = ask(workspace, log, "info")["events"]
    assert [(event["name"], event["samples"]) for event in events] == [
        ("pmc-0x6a", 1),
        ("pmc-0x6a#2", 2),
        ("pmc-0x2b", 0),
    ]


def test_a_renamed_event_is_chosen_by_its_new_name(workspace):
    log = PmcLog().allocate().allocate(SYSTEM_COUNTER + 1, event=0x2B)
    log.sample(7, 0)
    log.sample(7, 0, counter=SYSTEM_COUNTER + 1, count=2)
    answer = ask(workspace, log, "report", "--event-name", "pmc-0x2b=cycles")
    assert (answer["event"], answer["samples"]) == ("cycles", 2)
    for renaming, status, cause in [("pmc-0x1=a", 1, '"pmc-0x1"'), ("cycles", 2, "two names")]:
        failure = workspace.hotloop("report", "-i", "log", "--event-name", renaming, status=status)
        assert cause in failure.stderr


@pytest.mark.parametrize("version, bits", [(3, 64), (9, 64), (10, 64), (10, 32)])
def test_times_are_of_the_wall_clock(workspace, version, bits):
    log = PmcLog(version, bits).allocate()
    for log.now in (250_000, 3_500_000):
        log.sample(7, 0)
    (described,) = ask(workspace, log, "info")["inputs"]
    assert described["first_time"] == SECOND * 10**9 + 250_000_000
    assert described["last_time"] == SECOND * 10**9 + 3_500_000_000


@every_version
def test_losses_and_damage_are_noted(workspace, version):
    log = PmcLog(version).allocate()
    log.sample(7, 0, count=3)
    log.add(99, b"from a newer driver")
    log.dropped()
    log.sample(7, 0)
    whole = bytes(log)
    for content, samples, codes in [
        (whole, 4, set()),
        (whole[:-3], 3, {"truncated-file"}),
        (whole + bytes(64), 4, {"damaged-file"}),
    ]:
        answer = workspace.json("report", "-i", "-", input=content)
        assert answer["samples"] == samples
        assert note_codes(answer) == codes | {"lost-samples", "unnamed-code"}


@pytest.mark.parametrize(
    "content, cause",
    [
        (bytes(PmcLog(2)), "version 2.0"),
        (bytes(PmcLog(7)), "version 7.0"),
        (bytes(PmcLog(11)), "version 11.0"),
        (bytes(PmcLog()), "no counter that takes samples"),
        (bytes(PmcLog())[:50], "ends in its first record"),
    ],
    ids=range(5),
)
def test_refusals_name_their_cause(workspace, content, cause):
    assert cause in workspace.hotloop("report", "-i", "-", input=content, status=1).stderr


@every_version
def test_changed_bytes_never_crash(workspace, tree, version):
    log = PmcLog(version).allocate(flags=CHAINS | JOINED_CHAINS)
    log.map_in(KERNEL, MODULE, "loose.ko")
    start_dynamic(log, tree, tree.pie, bias=PIE)
    log.fork(7, 8)
    log.sample(7, PIE + tree.pie.entry, PIE + tree.pie.return_address("_start"))
    log.map_out(8, LIBRARY, LIBRARY + PAGE)
    log.sample(8, MODULE, tree.fixed.entry, tree.fixed.return_address("_start"), flags=0, count=3)
    chance = random.Random(version)
    for _ in range(40):
        content = bytearray(bytes(log))
        for _ in range(4):
            content[chance.randrange(len(content))] = chance.choice([0, 255, chance.randrange(256)])
        arguments = ["report", "--children", "--symfs", tree.root, "-i", "-"]
        workspace.hotloop(*arguments, input=bytes(content), status=(0, 1))
