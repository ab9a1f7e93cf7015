"""What `hotloop record` saves of generated code, and of processes in containers."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BUILD, note_codes, require
from support.carried import GONE, JITDUMP, OTHER_USER, PERF_MAP, REFUSED, TURNED_OFF, carried_in
from support.recorder import NOBODY, WITHOUT_PRIVILEGES, needs_root, require_recorder, running
from support.workspace import wait_until

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="generates x86-64 code")

RECORD = (BUILD / "hotloop", "record", "-e", "cpu-clock:u")


def function(mark):
    return b"\x55\x48\x89\xe5\x48\xb8" + mark.encode() + b"\x48\xff\xcf\x75\xfb\x5d\xc3"


@pytest.fixture(scope="module")
def generator(module_workspace):
    require_recorder()
    return module_workspace.compile("generator.c", flags=["-static", "-pthread"]).path


def record(workspace, *command, recorder=RECORD):
    """Gives the generator's pid and function address, what was carried, and the messages."""
    result = workspace.run(*recorder, *command)
    pid, address = map(int, result.stdout.split())
    carried = carried_in(workspace / "perf.data")
    if all(file.pid in (pid, -1) for file in carried.files):  # else the pid is a container's
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    return pid, address, carried, result.stderr


@pytest.mark.parametrize("steps", ["run=AAAAAAAA", "memfd run=AAAAAAAA", "run=AAAAAAAA thread"])
def test_the_function_is_saved_and_the_data_around_it_is_not(workspace, generator, steps):
    pid, address, carried, _ = record(workspace, "-g", generator, *steps.split())
    (code,) = carried.code
    assert (code.pid, code.address, code.bytes) == (pid, address, function("AAAAAAAA"))
    assert code.since < code.until and not code.changed
    assert b"SWORDFISH" not in (workspace / "perf.data").read_bytes()


def test_code_is_saved_again_when_it_changes(workspace, generator):
    _, address, carried, _ = record(workspace, generator, "run=AAAAAAAA", "run=BBBBBBBB")
    first, second = carried.code
    assert (first.bytes, second.bytes) == (function("AAAAAAAA"), function("BBBBBBBB"))
    assert first.address == second.address == address
    assert first.since < first.until < first.changed <= second.since < second.until


def test_saving_can_be_turned_off(workspace, generator):
    pid, _, carried, _ = record(workspace, "--no-save-code", generator, "run=AAAAAAAA")
    assert (carried.code, carried.omissions) == ([], [(pid, TURNED_OFF)])
    assert function("AAAAAAAA") not in (workspace / "perf.data").read_bytes()


@needs_root
def test_another_users_code_is_saved_only_on_request(workspace, generator):
    workspace.environment.pop("SUDO_UID", None)
    # By its descriptor, since that user may not enter the test's folder.
    command = ("sh", "-c", f'exec "$@" /proc/self/fd/3 run=AAAAAAAA 3<{generator}', "-", *NOBODY)
    pid, _, carried, messages = record(workspace, *command)
    assert (carried.code, carried.omissions) == ([], [(pid, OTHER_USER)])
    assert "--save-all-code" in messages
    _, _, carried, _ = record(workspace, "--save-all-code", *command)
    assert [code.bytes for code in carried.code] == [function("AAAAAAAA")]


def test_recording_goes_on_where_the_kernel_refuses(workspace, generator):
    steps = ("untraceable", "run=AAAAAAAA")
    recorder = (*WITHOUT_PRIVILEGES, *RECORD)
    pid, _, carried, messages = record(workspace, generator, *steps, recorder=recorder)
    assert carried.omissions == [(pid, REFUSED)] and carried.samples > 100
    assert f"code of process {pid} is not saved" in messages and "ptrace_scope" in messages


def test_a_process_that_is_gone_is_told_of(workspace, generator):
    script = f"kill -STOP $PPID; {generator} run=AAAAAAAA; kill -CONT $PPID"
    pid, _, carried, messages = record(workspace, "sh", "-c", script)
    assert (carried.code, carried.omissions) == ([], [(pid, GONE)])
    assert "it ended too soon" in messages


def test_jit_files_are_carried_whole(workspace, generator):
    steps = ("dump", "map=early", "run=AAAAAAAA", "map=at exit")
    pid, address, carried, _ = record(workspace, generator, *steps)
    lines = f"{address:x} 15 early\n{address:x} 15 at exit\n"
    assert carried.contents(PERF_MAP) == [lines.encode()]
    assert carried.contents(JITDUMP) == [(workspace / f"jit-{pid}.dump").read_bytes()]


def test_a_map_that_is_written_anew_is_carried_again(workspace, generator):
    steps = ("map=first", "run=AAAAAAAA", "new-map=second and longer")
    _, address, carried, _ = record(workspace, generator, *steps)
    assert carried.contents(PERF_MAP)[-1] == f"{address:x} 15 second and longer\n".encode()


@pytest.mark.parametrize(
    "spoil", ["touch -d yesterday", pytest.param("chown 65534", marks=needs_root)]
)
def test_an_untrusted_map_is_not_carried(workspace, generator, spoil):
    path = "/tmp/perf-$$.map"
    script = f"echo 1 1 planted >{path}; {spoil} {path}; exec {generator} run=AAAAAAAA"
    _, _, carried, _ = record(workspace, "sh", "-c", script)
    assert carried.code and not carried.contents(PERF_MAP)


def test_code_and_maps_survive_a_killed_recorder(workspace, generator):
    def has_both():
        carried = carried_in(workspace / "perf.data")
        return carried.code and any(carried.contents(PERF_MAP))

    with running(workspace, *RECORD, generator, "map=f", "run=AAAAAAAA", "wait") as recording:
        pid = int(recording.stdout.readline().split()[0])
        wait_until(has_both)
    os.unlink(f"/tmp/perf-{pid}.map")
    carried = carried_in(workspace / "perf.data")
    assert not carried.is_finished
    assert [code.bytes for code in carried.code] == [function("AAAAAAAA")]


@pytest.fixture
def container(workspace):
    """A root folder, and the words that run a command in it with its own pids and mounts."""
    require_recorder()
    require("unshare")
    root = workspace / "root"
    (root / "tmp").mkdir(parents=True)
    enter = 'mount -t tmpfs none "$0/tmp" && exec chroot "$0" "$@"'
    words = ("unshare", "--map-root-user", "--mount", "--pid", "--fork", "sh", "-c", enter, root)
    if subprocess.run([*words[:5], "true"], capture_output=True).returncode != 0:
        pytest.skip("namespaces cannot be made here")
    return root, words


def test_a_containers_jit_files_are_found(workspace, generator, container):
    root, enter = container
    shutil.copy(generator, root / "generator")
    steps = ("dump", "run=AAAAAAAA", "map=written at exit")
    inner_pid, address, carried, _ = record(workspace, *enter, "/generator", *steps)
    (code,) = carried.code
    assert inner_pid == 1 != code.pid
    found = {file.path: file.content for file in carried.files if file.pid == code.pid}
    assert found == {
        "/jit-1.dump": (root / "jit-1.dump").read_bytes(),
        "/tmp/perf-1.map": f"{address:x} 15 written at exit\n".encode(),
    }


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_containers_binary_is_named_after_the_container_is_gone(workspace, container, build_id):
    root, enter = container
    # The host has another program at the same path.
    flags = ["-static", f"-Wl,--build-id={build_id}"]
    path = "/usr/bin/env"
    workspace.compile("trio.c", flags=flags, output=f"root{path}")
    workspace.run(*RECORD, *enter, path)
    shutil.rmtree(root)
    functions = workspace.functions("perf.data")
    assert functions["alpha"] > functions["omega"] > 10
    assert "build-id-mismatch" not in note_codes(workspace.report("perf.data"))
