"""What hotloop reads from or writes to goes away in the middle of its work."""

import os
import signal
import subprocess

import pytest

from support import BUILD, Event, Field, Mode, PerfData, traces
from support.archive import ARCHIVE
from support.llvm_profile import Function, raw_profile
from support.perf_data import PAGE
from support.perf_event import USUAL_FIELDS
from support.scenes import Scenes
from support.stacks import USER_MARKER
from support.workspace import TIMEOUT_SECONDS

KERNEL = 0xFFFFFFFF81000000
EXPORTS = [f"export --to {name}" for name in ("folded", "html", "pprof", "llvm-sample")]
VIEWS = ["", "info", "report", "loops", "annotate", "calls", "diff perf.data perf.data"]
READERS = [*VIEWS, "script", *(f"{export} -o out" for export in EXPORTS), "archive -o out"]
FILE_WRITERS = [*EXPORTS, "archive --keep-private", "pgo merge raw"]
PRINTERS = [
    *(
        f"{view} --format {name}"
        for view in [*VIEWS, "branches", "archive", "pgo show raw"]
        for name in ("text", "json", "csv")
    ),
    "script",
    *EXPORTS,
    "pgo merge raw -o -",
    "--help",
    "--version",
]


@pytest.fixture
def files(workspace, trio):
    """Inputs for every command, of which the program is the test's own. Gives their names."""
    (workspace / "trio").write_bytes(trio.path.read_bytes())
    data = PerfData(Event("cycles", USUAL_FIELDS | Field.CALLCHAIN | Field.BRANCH_STACK))
    ip = data.load(trio, path=workspace / "trio") + trio.address("alpha")
    data.map_kernel(KERNEL, PAGE)
    data.sample(KERNEL, Mode.KERNEL)
    data.sample(ip, repeat=300, callchain=(USER_MARKER, ip), branches=((ip + 9, ip, 0),) * 2)
    data.write(workspace / "perf.data")
    (workspace / "raw").write_bytes(raw_profile([Function("main", [1, 20])]))
    (workspace / "out").write_text("old")
    os.mkfifo(workspace / "gate")
    return set(os.listdir(workspace.path))


def start(workspace, *words, stdout=subprocess.DEVNULL, launcher=()):
    options = dict(cwd=workspace.path, env=workspace.environment, stderr=subprocess.PIPE)
    return subprocess.Popen(
        [*launcher, BUILD / "hotloop", *words], stdout=stdout, text=True, **options
    )


def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    return open(writing)


def outcome(child):
    with child:
        try:
            return child.communicate(timeout=TIMEOUT_SECONDS)[1], child.returncode
        finally:
            child.kill()


def assert_failed_cleanly(workspace, files, child, *words):
    errors, status = outcome(child)
    assert status == 1 and len(errors.splitlines()) == 1, errors
    assert all(word in errors for word in words)
    assert set(os.listdir(workspace.path)) == files and (workspace / "out").read_text() == "old"


@pytest.mark.parametrize("command", READERS)
def test_a_binary_that_is_truncated(workspace, files, command):
    """The kernel's symbols are read after the program is opened, and here they have to wait."""
    child = start(workspace, *command.split(), "-j1", "--kallsyms=gate")
    with open(workspace / "gate", "w") as gate:
        os.truncate(workspace / "trio", 0)
        gate.write(f"{KERNEL:x} T _text\n")
    assert_failed_cleanly(workspace, files, child, "/trio", "cut short")


@pytest.mark.parametrize("size", [0, 2 * PAGE + 100])
@pytest.mark.parametrize("command", [command for command in READERS if "diff" not in command])
def test_a_recording_that_is_truncated(workspace, files, command, size):
    """It is counted only once the input after it has come. A page that is cut ends in zeros."""
    whole = (workspace / "perf.data").read_bytes()
    child = start(workspace, *command.split(), "-j4", "-i", "./perf.data", "-i", "gate")
    with open(workspace / "gate", "wb") as gate:
        os.truncate(workspace / "perf.data", size)
        gate.write(whole)
    assert_failed_cleanly(workspace, files, child, "/perf.data", "cut short")


@pytest.mark.parametrize("command", PRINTERS)
def test_a_closed_pipe_ends_it_silently(workspace, files, command):
    with closed_pipe() as pipe:
        assert outcome(start(workspace, *command.split(), stdout=pipe)) == ("", -signal.SIGPIPE)


@pytest.mark.parametrize("command", PRINTERS)
def test_a_full_disk_under_standard_output(workspace, files, command):
    with open("/dev/full", "w") as full:
        errors, status = outcome(start(workspace, *command.split(), stdout=full))
    assert status == 1 and len(errors.splitlines()) == 1 and "No space left" in errors


@pytest.mark.parametrize("command", FILE_WRITERS)
def test_a_file_that_cannot_grow(workspace, files, command):
    child = start(workspace, *command.split(), "-o", "out", launcher=["prlimit", "--fsize=4"])
    assert_failed_cleanly(workspace, files, child, "out", "too large")


def test_a_timeline_that_cannot_be_written(workspace, files):
    traces.bts(Scenes(workspace)["recursion"]).write(workspace / "traced")
    files = set(os.listdir(workspace.path))
    command = ["export", "--to=trace", "traced"]
    child = start(workspace, *command, "-o", "out", launcher=["prlimit", "--fsize=4"])
    assert_failed_cleanly(workspace, files, child, "out", "too large")
    with closed_pipe() as pipe:
        assert outcome(start(workspace, *command, stdout=pipe)) == ("", -signal.SIGPIPE)


def test_no_room_to_unpack(workspace, files):
    workspace.hotloop("archive", "-o", ARCHIVE)
    child = start(workspace, "report", ARCHIVE, launcher=["prlimit", "--fsize=4"])
    assert_failed_cleanly(workspace, files | {ARCHIVE}, child, ARCHIVE, "TMPDIR")
