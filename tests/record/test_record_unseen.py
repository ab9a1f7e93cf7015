"""`hotloop record` samples what it was asked to, and says what it missed."""

import re
import signal

import pytest
from support import BUILD, counts, note, note_codes
from support.recorder import NOBODY, WITHOUT_PRIVILEGES, needs_root, require_recorder, running
from support.workspace import wait_until

HOTLOOP = BUILD / "hotloop"

# Uses 0.6 s of CPU time: in threads of 0.1 ms, in its first thread, or in the kernel.
WORKER = r"""
#include <fcntl.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>
static long microseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
static void *work(void *unused) {
    for (volatile int i = 0; i < 50000; i++) {}
    return unused;
}
int main(int count, char **words) {
    static char room[1 << 20];
    int source = open("/dev/urandom", O_RDONLY);
    for (pthread_t thread; microseconds(CLOCK_PROCESS_CPUTIME_ID) < 600000;) {
        if (*words[1] == 't') pthread_create(&thread, 0, work, 0), pthread_join(thread, 0);
        if (*words[1] == 'k') read(source, room, sizeof room);
        for (int i = 0; *words[1] == 'm' && i < 20; i++) work(0);
    }
}
"""


@pytest.fixture(scope="module")
def worker(module_workspace):
    require_recorder()
    (module_workspace / "worker.c").write_text(WORKER)
    return module_workspace.compile(module_workspace / "worker.c", flags=["-pthread"]).path


def unsampled(workspace):
    """The note's share, and its text."""
    message = note(workspace.json("report"), "unsampled-time")["message"]
    return int(re.match(r"(\d+)%", message)[1]), message


@needs_root
def test_threads_that_end_before_their_first_sample(workspace, worker):
    result = workspace.hotloop("record", "-F", 200, worker, "threads")
    share, message = unsampled(workspace)
    assert share > 40 and "many threads" in message and message in result.stderr


def test_a_program_that_was_sampled_throughout_has_no_note(workspace, worker):
    workspace.hotloop("record", "-F", 200, worker, "main")
    assert "unsampled-time" not in note_codes(workspace.json("report"))


def test_time_in_a_kernel_that_was_left_out(workspace, worker):
    workspace.hotloop("record", "-e", "cpu-clock:u", worker, "kernel")
    share, message = unsampled(workspace)
    assert share > 80 and "in the kernel" in message


def test_time_before_attaching_is_not_missed(workspace, worker):
    with running(workspace, "sh", "-c", f"{worker} main; echo; read line") as process:
        process.stdout.readline()
        workspace.hotloop("record", "-p", process.pid, "true")
    assert "unsampled-time" not in note_codes(workspace.json("report"))


def record_until_a_line(workspace, server, *options, before=()):
    """Records from when the server has printed a line, sends it one, and waits for the next."""
    server.stdout.readline()
    with running(
        workspace, *before, HOTLOOP, "record", *options, "-p", server.pid, "cat"
    ) as recording:
        wait_until((workspace / "perf.data").exists)
        server.stdin.write("\n")
        server.stdin.flush()
        server.stdout.readline()
        _, messages = recording.communicate()
        assert recording.returncode == 0
    return messages


@needs_root
def test_short_threads_of_a_running_process(workspace, worker):
    script = f"echo; read line; {worker} threads; echo; read line"
    with running(workspace, "sh", "-c", script) as server:
        record_until_a_line(workspace, server, "-F", 200)
    assert unsampled(workspace)[0] > 40


def test_children_that_already_run_are_recorded(workspace, worker, trio):
    script = f"( (echo; read line; exec {trio.path} >/dev/null); true); echo; read line"
    with running(workspace, "sh", "-c", script) as server:
        record_until_a_line(workspace, server)
    assert workspace.functions("perf.data")["alpha"] > 10


@needs_root
def test_a_child_of_another_user_is_left_out(workspace, worker, trio):
    other = f"{' '.join(NOBODY)} sh -c 'echo; exec sleep 100'"
    own = f"read line; {trio.path} >/dev/null; echo; read line"
    script = f"{other} & exec {' '.join(WITHOUT_PRIVILEGES)} sh -c '{own}'"
    with running(workspace, "sh", "-c", script) as server:
        wait_until(lambda: "CapPrm:\t0000000000000000" in open(f"/proc/{server.pid}/status").read())
        messages = record_until_a_line(workspace, server, before=WITHOUT_PRIVILEGES)
    assert "are left out" in messages
    assert workspace.functions("perf.data")["alpha"] > 10


def test_the_recorder_is_no_child_to_record(workspace, worker):
    workspace.run("sh", "-c", f"{HOTLOOP} record -p $$ {worker} main; true")
    names = counts(workspace.report("perf.data", "-s", "comm")["rows"], "comm")
    assert set(names) <= {"sh"}


@needs_root
def test_the_machine_is_sampled_only_once_its_processes_are_read(workspace, worker):
    """Reading them is the recorder's longest job, so it would be in many samples."""
    script = f"""for i in $(seq 500); do sleep 100 & done
                 {HOTLOOP} record -g -N -a true & wait $!; echo $? $!"""
    with running(workspace, "sh", "-c", script) as shell:
        status, recorder = shell.stdout.readline().split()
    assert status == "0"
    stacks = workspace.hotloop("export", "--to", "folded", "--pid", recorder, status=(0, 1)).stdout
    assert sum("show_map" in line for line in stacks.splitlines()) < 3


def test_of_recorders_that_start_at_once_one_gets_the_name(workspace, worker):
    (workspace / "perf.data").write_text("earlier")
    script = f"for i in 1 2 3 4; do ({HOTLOOP} record cat <&3; echo $?) & done 3<&0; wait"
    with running(workspace, "sh", "-c", script) as shell:
        assert [shell.stdout.readline() for _ in range(3)] == ["1\n"] * 3
        status, messages = shell.communicate()
    assert status == "0\n" and messages.count("being written by another") == 3
    assert (workspace / "perf.data.old").read_text() == "earlier"
    assert not list(workspace.path.glob(".perf*"))


def test_a_killed_recorder_does_not_keep_the_name(workspace, worker):
    with running(workspace, HOTLOOP, "record", "cat") as recording:
        wait_until((workspace / "perf.data").exists)
        recording.send_signal(signal.SIGKILL)
        recording.wait()
        workspace.hotloop("record", "true")


def test_the_command_is_told_that_it_is_profiled_as_perf_tells_it(workspace, worker):
    command = ("record", "printenv", "PERF_BUILDID_DIR")
    assert workspace.hotloop(*command).stdout == f"{workspace.home}/.debug\n"
    assert workspace.hotloop(*command, env={"PERF_BUILDID_DIR": "mine"}).stdout == "mine\n"
