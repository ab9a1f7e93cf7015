"""`hotloop record`: what it samples, the file that it makes, and how it ends."""

import json
import os
import pty
import shlex
import shutil
import signal
import stat
import subprocess

import pytest
from support import BUILD, PROGRAMS, counts, note_codes, require
from support.carried import KALLSYMS, VDSO, carried_in
from support.recorder import (
    WITHOUT_PRIVILEGES,
    kernel_setting,
    needs_root,
    require_recorder,
    running,
)
from support.workspace import wait_until

HOTLOOP = BUILD / "hotloop"
CLOCK = ("-e", "cpu-clock:u")
ENDLESS = ("sh", "-c", "while :; do :; done")


@pytest.fixture(autouse=True)
def recorder():
    require_recorder()


def total(workspace, *arguments):
    return sum(event["samples"] for event in workspace.json("info", *arguments)["events"])


def wait_for_samples(workspace):
    wait_until(lambda: carried_in(workspace / "perf.data").samples > 50)


def assert_is_trio(functions):
    assert functions["alpha"] > functions["omega"] > 10


@pytest.mark.parametrize("perf", ["perf", "perf7"])
@pytest.mark.parametrize(
    "options",
    [(), ("-g",), ("--call-graph", "dwarf,1024"), ("-e", "cpu-clock:u,page-faults:u")],
    ids=" ".join,
)
def test_perf_reads_the_file_and_agrees(workspace, trio, perf, options):
    require(perf)
    workspace.hotloop("record", *options, trio.path)
    script = workspace.run(perf, "script", "-i", "perf.data", "-G", "-F", "event,ip,sym")
    lines = [line.split() for line in script.stdout.splitlines()]
    assert script.stderr == ""
    assert len(lines) == total(workspace)
    functions = workspace.functions("perf.data")
    assert_is_trio(functions)
    for name in ("alpha", "beta", "omega"):
        assert functions[name] == sum(w[-1] == name and "faults" not in w[0] for w in lines)


def test_samply_reads_the_file_and_agrees(workspace, trio):
    require("samply")
    workspace.hotloop("record", "-g", *CLOCK, trio.path)
    workspace.run("samply", "import", "--save-only", "-o", "profile.json", "perf.data")
    threads = json.loads((workspace / "profile.json").read_text())["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) == total(workspace)


def test_defaults(workspace, trio):
    require("perf")
    result = workspace.hotloop("record", trio.path)
    assert f"{total(workspace):,} samples in perf.data" in result.stderr
    assert stat.S_IMODE((workspace / "perf.data").stat().st_mode) == 0o600
    attributes = workspace.run("perf", "evlist", "-i", "perf.data", "-v").stdout
    frequency = min(4000, kernel_setting("perf_event_max_sample_rate"))
    assert attributes.startswith(("cycles", "cpu-clock", "cpu_"))
    assert f"sample_freq }}: {frequency}," in attributes and "clockid: 1" in attributes
    listed = workspace.run("perf", "buildid-list", "-i", "perf.data").stdout
    assert f"{trio.build_id.hex()} {trio.path}" in listed


def test_a_fixed_period_is_kept_by_software_events(workspace):
    faults = []
    for period in (1, 10):
        workspace.hotloop("record", "-e", "faults:u", "-c", period, "true")
        faults.append(total(workspace))
    assert 0 < faults[1] < faults[0] / 5


@pytest.mark.parametrize("method", ["fp", "dwarf"])
def test_stacks_reach_main(workspace, method):
    program = workspace.compile("trio.c", flags=["-O0"] if method == "fp" else [])
    workspace.hotloop("record", *CLOCK, "--call-graph", method, program.path)
    rows = workspace.report("perf.data", "--children")["rows"]
    main = next(row for row in rows if row["symbol"] == "main")
    assert main["total_samples"] > 0.8 * total(workspace)
    require("perf")
    frames = workspace.run("perf", "script", "-i", "perf.data", "-F", "ip,sym", "--no-inline")
    assert frames.stdout.split().count("main") > 0.8 * total(workspace)


def test_children_are_followed_and_their_options_left_alone(workspace, trio):
    workspace.hotloop("record", *CLOCK, "sh", "-c", f"{trio.path} & {trio.path}; wait")
    rows = workspace.report("perf.data", "-s", "pid,sym")["rows"]
    assert sum(row["symbol"] == "alpha" for row in rows) == 2


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_a_running_process_is_recorded_until_it_ends(workspace, trio, option):
    with running(workspace, "sh", "-c", f"echo; read line; exec {trio.path}") as process:
        process.stdout.readline()
        with running(workspace, HOTLOOP, "record", *CLOCK, option, process.pid) as recording:
            wait_until((workspace / "perf.data").exists)
            process.communicate("\n")
            assert recording.wait() == 0
    assert_is_trio(workspace.functions("perf.data"))


def test_what_a_process_had_mapped_is_named_with_build_ids(workspace):
    program = workspace.compile("trio.c")
    (workspace / "again.c").write_text(
        '#include <unistd.h>\nint main() { write(1, "\\n", 1); for (;;) asm(""); }'
    )
    again = workspace.compile(workspace / "again.c")
    with running(workspace, again.path) as process:
        process.stdout.readline()
        shutil.copy(program.path, workspace / "new")
        (workspace / "new").rename(again.path)
        with running(workspace, HOTLOOP, "record", *CLOCK, "-p", process.pid) as recording:
            wait_for_samples(workspace)
            recording.send_signal(signal.SIGINT)
            assert recording.wait() == 0
        assert process.poll() is None
    assert set(workspace.functions("perf.data")) == {"main"}
    assert set(counts(workspace.report("perf.data", "-s", "comm")["rows"], "comm")) == {"again"}


DEEP_MAPPING = """
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
int main(void) {
    char name[256] = "";
    int depth = 0;
    for (memset(name, 'd', 255); depth < 300 && !mkdir(name, 0700) && !chdir(name);) depth++;
    int file = open("code", O_RDWR | O_CREAT, 0600);
    if (mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE, file, 0) == MAP_FAILED) return 1;
    for (unlink("code"); depth-- && !chdir("..");) rmdir(name);
    for (write(1, "mapped\\n", 7);;) asm("");
}
"""


def test_a_mapped_path_that_no_record_has_room_for(workspace):
    (workspace / "deep.c").write_text(DEEP_MAPPING)
    with running(workspace, workspace.compile(workspace / "deep.c").path) as process:
        assert process.stdout.readline() == "mapped\n"
        with running(workspace, HOTLOOP, "record", *CLOCK, "-p", process.pid) as recording:
            wait_for_samples(workspace)
            recording.send_signal(signal.SIGINT)
            assert recording.wait() == 0
    assert workspace.functions("perf.data")["main"] > 40
    assert b"//toolong\0" in (workspace / "perf.data").read_bytes()


@needs_root
@pytest.mark.parametrize("option", ["-a", "-C"])
def test_the_machine_or_one_cpu(workspace, trio, option):
    cpu = max(os.sched_getaffinity(0))
    options = ["-a"] if option == "-a" else ["-C", cpu]
    workspace.hotloop("record", "-N", "-F", 1000, *options, "taskset", "-c", cpu, trio.path)
    assert workspace.functions("perf.data", "-d", trio.path)["alpha"] > 10
    cpus = counts(workspace.report("perf.data", "-s", "cpu")["rows"], "cpu")
    assert option == "-a" or set(cpus) == {cpu}


def test_a_binary_is_still_named_after_a_rebuild(workspace):
    program = workspace.compile("trio.c")
    workspace.hotloop("record", *CLOCK, program.path)
    workspace.compile("trio.c", flags=["-Dalpha=other"])
    assert_is_trio(workspace.functions("perf.data"))


def test_the_cache_can_be_left_alone(workspace, trio):
    workspace.hotloop("record", "-N", trio.path)
    assert not list(workspace.home.iterdir())


@needs_root
def test_hit_kernel_symbols_are_carried_and_no_others(workspace):
    if kernel_setting("kptr_restrict") > 1:
        pytest.skip("the kernel hides its addresses")
    command = ("dd", "if=/dev/urandom", "of=/dev/null", "bs=4k", "count=5000")
    workspace.hotloop("record", "-g", *command)
    (text,) = carried_in(workspace / "perf.data").contents(KALLSYMS)
    assert 2 < text.count(b"\n") < 2000
    shutil.copyfile("/proc/kallsyms", workspace / "whole")
    carried, whole = (
        workspace.report("perf.data", "--children", *options)["rows"]
        for options in ([], ["--kallsyms", "whole"])
    )
    assert carried == whole
    assert any(row["dso"] == "[kernel.kallsyms]" and row["symbol"] for row in carried)


def test_the_vdso_is_carried(workspace):
    (workspace / "clock.c").write_text(
        "#include <time.h>\nint main() { struct timespec now;"
        "for (int i = 0; i < 1000000; i++) clock_gettime(CLOCK_MONOTONIC, &now); }"
    )
    workspace.hotloop("record", *CLOCK, workspace.compile(workspace / "clock.c").path)
    (image,) = carried_in(workspace / "perf.data").contents(VDSO)
    (workspace / "vdso").write_bytes(image)
    assert "clock_gettime" in workspace.run("nm", "-D", "vdso").stdout


def test_an_earlier_recording_is_kept(workspace):
    (workspace / "perf.data").write_text("earlier")
    (workspace / "perf.data.old").write_text("earliest")
    failed = workspace.hotloop("record", "no-such-command", status=1)
    assert "no-such-command: command not found" in failed.stderr
    assert sorted(path.name for path in workspace.path.glob("perf*")) == [
        "perf.data",
        "perf.data.old",
    ]
    assert (workspace / "perf.data.old").read_text() == "earliest"
    workspace.hotloop("record", "true")
    assert (workspace / "perf.data.old").read_text() == "earlier"


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -TERM $$", 143), ("cat", 0)])
def test_status_and_streams_are_the_commands(workspace, script, status):
    result = workspace.hotloop("record", "-q", "sh", "-c", script, status=status, input=b"text")
    assert (result.stdout, result.stderr) == ("" if status else "text", "")
    assert carried_in(workspace / "perf.data").is_finished


@pytest.mark.parametrize("work, is_mentioned", [("yes", True), ("sleep 30", False)])
def test_work_that_is_left_in_the_background_is_mentioned(workspace, work, is_mentioned):
    script = f"{work} >/dev/null 2>&1 & echo $!; sleep 0.5"
    result = workspace.hotloop("record", "sh", "-c", script)
    os.kill(int(result.stdout), signal.SIGKILL)
    assert ("works on unrecorded" in result.stderr) == is_mentioned


def test_a_crash_is_mentioned(workspace):
    result = workspace.hotloop("record", "sh", "-c", "ulimit -c 0; kill -SEGV $$", status=139)
    assert "sh was ended by a signal: Segmentation fault" in result.stderr


@pytest.mark.parametrize("name", ["plain.data", "my run.data", "it's $HOME;*.data"])
def test_the_command_that_is_suggested_can_be_pasted(workspace, trio, name):
    said = workspace.hotloop("record", "-o", name, trio).stderr
    assert shlex.split(said.split("`")[1]) == ["hotloop", "-i", name]


def test_the_command_inherits_nothing_of_the_recorder(workspace):
    script = "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; ulimit -n"
    alone = workspace.run("sh", "-c", script).stdout
    assert workspace.hotloop("record", "sh", "-c", script).stdout == alone


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_command_and_finishes_the_file(workspace, number):
    defaults = ("env", "--default-signal")
    with running(workspace, *defaults, HOTLOOP, "record", *CLOCK, *ENDLESS) as recording:
        wait_for_samples(workspace)
        recording.send_signal(number)
        assert recording.wait() == 128 + number
    assert carried_in(workspace / "perf.data").is_finished
    assert "truncated-file" not in note_codes(workspace.json("info"))


def test_ctrl_c_reaches_the_command_once(workspace):
    script = "trap 'echo >>caught; done=1' INT; until [ $done ]; do :; done; sleep 0.1; exit 3"
    command = ["setsid", "-wc", "env", "--default-signal", HOTLOOP, "record", "sh", "-c", script]
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        command, cwd=workspace.path, env=workspace.environment, stdin=terminal
    ) as recording:
        wait_for_samples(workspace)
        os.write(keyboard, b"\x03")
        assert recording.wait() == 3
    os.close(keyboard)
    os.close(terminal)
    assert (workspace / "caught").read_text() == "\n"
    assert carried_in(workspace / "perf.data").is_finished


def assert_reads_as_unfinished(workspace):
    require("perf")
    assert "truncated-file" in note_codes(workspace.json("info"))
    assert len(workspace.perf_script("perf.data", "ip")) == total(workspace) > 50


def test_a_killed_recorder_leaves_a_readable_file(workspace):
    with running(workspace, HOTLOOP, "record", *CLOCK, *ENDLESS):
        wait_for_samples(workspace)
    assert_reads_as_unfinished(workspace)


def test_a_full_disk_leaves_a_readable_file(workspace, trio):
    command = ("sh", "-c", f"{trio.path}; echo ran to its end")
    record = (HOTLOOP, "record", "-N", *CLOCK)  # a kernel's modules alone might fill the file
    result = workspace.run("prlimit", "--fsize=16000", *record, *command, status=1)
    assert "perf.data: File too large; it holds the samples up to then" in result.stderr
    assert result.stdout == "ran to its end\n"
    assert_reads_as_unfinished(workspace)


def test_lost_samples_are_counted(workspace, trio):
    command = ("sh", "-c", f"kill -STOP $PPID; {trio.path}; kill -CONT $PPID")
    result = workspace.hotloop("record", *CLOCK, "-m", 1, *command)
    assert "samples were lost" in result.stderr
    assert "lost-samples" in note_codes(workspace.json("info"))


SLOW_DISK = """
#include <sys/syscall.h>
#include <unistd.h>
off_t lseek(int descriptor, off_t offset, int whence) {
    while (access("stall", F_OK) == 0) usleep(1000);
    return syscall(SYS_lseek, descriptor, offset, whence);
}
off_t lseek64(int, off_t, int) __attribute__((alias("lseek")));
"""


def test_nothing_is_lost_while_the_disk_stalls(workspace, trio):
    (workspace / "disk.c").write_text(SLOW_DISK)
    disk = workspace.compile(workspace / "disk.c", flags=["-shared", "-fPIC"])
    settings = workspace.preloading(disk)
    work = f"unset LD_PRELOAD; : >stall; for i in $(seq 12); do {trio.path}; done; rm stall"
    command = ("taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", work)
    workspace.hotloop("record", *CLOCK, "-F", 2000, "-m", "64K", *command, env=settings)
    assert "lost-samples" not in note_codes(workspace.json("info"))
    assert total(workspace) * 40 > 1.2 * (64 << 10)  # at 40 bytes or more each


def test_nothing_is_lost_at_10_khz(workspace, trio):
    if kernel_setting("perf_event_max_sample_rate") < 10000:
        pytest.skip("the kernel allows fewer samples")
    # On one CPU the program cannot run on while a virtual machine's host holds up the recorder.
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    workspace.run(*one_cpu, HOTLOOP, "record", *CLOCK, "-F", 10000, trio.path)
    assert "lost-samples" not in note_codes(workspace.json("info"))
    assert total(workspace) > 600


def test_without_privileges_the_setting_is_named(workspace, trio):
    if kernel_setting("perf_event_paranoid") != 2:
        pytest.skip("needs kernel.perf_event_paranoid=2")
    record = (*WITHOUT_PRIVILEGES, HOTLOOP, "record")
    result = workspace.run(*record, trio.path)
    assert "user space only" in result.stderr
    assert "[kernel.kallsyms]" not in counts(workspace.report("perf.data")["rows"], "dso")
    assert_is_trio(workspace.functions("perf.data"))
    for options, level in (("-a",), 0), (("-e", "cpu-clock:k"), 1):
        result = workspace.run(*record, *options, "true", status=1)
        assert f"`sudo sysctl kernel.perf_event_paranoid={level}`" in result.stderr
    result = workspace.run("prlimit", "--memlock=0", *record, "-m", "512M", "true", status=1)
    assert "`sudo sysctl kernel.perf_event_mlock_kb=" in result.stderr
    workspace.run("prlimit", "--memlock=8000000", *record, "--call-graph", "dwarf", "true")


@pytest.mark.parametrize(
    "options, status, message",
    [
        ("", 2, "say what to record"),
        ("-e cylces true", 2, "did you mean cycles?"),
        ("-e uops.retired true", 2, "a raw code such as r01c2"),
        ("-c 10000000000 true", 2, "from 1 to 2147483647"),
        ("-e cycles:x true", 2, "after the colon"),
        ("-F 10 -c 10 true", 2, "either a frequency"),
        ("-F 2000000000 true", 1, "sudo sysctl kernel.perf_event_max_sample_rate=2000000000"),
        ("--call-graph frames true", 2, "fp, dwarf"),
        ("--call-graph dwarf,70000 true", 2, "1 to 65528 bytes"),
        ("--call-graph dwarf -m 1 true", 2, "no room"),
        ("-m 4X true", 2, "a number of pages"),
        ("-a -p 1", 2, "only one of"),
        ("-p 2147483647", 1, "there is no process 2147483647"),
        ("-C 99999 true", 1, "CPU 99999 is not online"),
        ("-e cpu-clock:u -b true", 1, "no branch records"),
        ("-o - true", 2, "a regular file"),
        ("-o . true", 1, "Is a directory"),
        ("-o missing/perf.data true", 1, "No such file or directory"),
        ("-o /dev/full true", 1, "No space left on device"),
    ],
)
def test_mistakes_are_explained_and_leave_no_file(workspace, options, status, message):
    assert message in workspace.hotloop("record", *options.split(), status=status).stderr
    assert [path.name for path in workspace.path.iterdir()] == ["home"]


def test_threads_that_start_while_it_attaches_are_sampled(workspace):
    (workspace / "grows.c").write_text(
        f"""#include <pthread.h>
        #include <unistd.h>
        #include "{PROGRAMS / "spin.h"}"
        void *work(void *unused) {{
            while (access("go", F_OK) != 0)
                usleep(5000);
            spin(20);
            return unused;
        }}
        int main(void) {{
            pthread_t threads[7];
            for (int i = 0; i < 7; i++) {{
                usleep(3000);
                pthread_create(&threads[i], 0, work, 0);
            }}
            for (int i = 0; i < 7; i++)
                pthread_join(threads[i], 0);
        }}"""
    )
    program = workspace.compile(workspace / "grows.c", flags=["-pthread"])
    with running(workspace, program) as process:
        with running(workspace, BUILD / "hotloop", "record", "-p", process.pid) as recorder:
            wait_until((workspace / "perf.data").exists)
            (workspace / "go").touch()
            assert recorder.wait() == 0
    threads = counts(workspace.json("report", "-s", "tid")["rows"], "tid")
    assert len(threads.keys() - {process.pid}) == 7
