"""When `hotloop record` samples: -D, --duration, --control and --max-size."""

import os
import sys

import pytest
from support import BUILD, counts, require
from support.recorder import needs_root, require_recorder, running

CONTROLLED = ("-e", "cpu-clock", "-D", "-1", "--control", "fifo:ctl,ack")
ENDLESS = ("sh", "-c", "while :; do :; done")

# Sends each argument, and prints all that was answered.
CLIENT = """
import os, sys
commands, answers = os.open("ctl", os.O_WRONLY), os.open("ack", os.O_RDONLY)
for command in sys.argv[1:]:
    os.write(commands, command.replace("@", "\\0").encode())
    if not command.startswith("unknown"):
        print(os.read(answers, 100), flush=True)
"""


@pytest.fixture(autouse=True)
def recorder():
    require_recorder()


@pytest.fixture
def fifos(workspace):
    for name in "ctl", "ack":
        os.mkfifo(workspace / name)


@pytest.fixture(scope="module")
def regions(module_workspace):
    return module_workspace.compile("regions.c", flags=["-pthread"]).path


def note_codes(workspace):
    return [note["code"] for note in workspace.report("perf.data")["notes"]]


def test_only_regions_are_sampled_and_all_in_them_is_known(workspace, fifos, regions):
    assert "has no samples" not in workspace.hotloop("record", *CONTROLLED, regions).stderr
    functions = workspace.functions("perf.data")
    assert "unwanted" not in functions and functions["wanted"] > 80
    rows = workspace.report("perf.data", "-s", "dso", "-c", "latecomer")["rows"]
    assert sum(count for dso, count in counts(rows, "dso").items() if "libm.so" in dso) > 40
    assert "unsampled-time" not in note_codes(workspace)
    assert ";work;wanted" in workspace.hotloop("export", "--to", "folded").stdout
    assert len(workspace.perf_script("perf.data", "ip")) == sum(functions.values())


def test_waits_are_timed_only_in_regions(workspace, fifos, regions):
    workspace.hotloop("record", "--off-cpu", *CONTROLLED, regions)
    folded = workspace.hotloop(
        "export", "--to", "folded", "-e", "off-cpu", "-c", "latecomer"
    ).stdout
    sleeps = [line for line in folded.splitlines() if "usleep" in line]
    assert sleeps and all(";wanted;" in line for line in sleeps)
    assert sum(int(line.split()[-1]) for line in sleeps) > 90e6


def test_a_child_that_worked_during_a_pause_is_not_missed_later(workspace, fifos):
    child = "import time\nwhile time.process_time() < 0.4: pass"
    script = f"""
import os, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", {child!r}])
os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
os.write(os.open("ctl", os.O_WRONLY), b"enable")
os.read(os.open("ack", os.O_RDONLY), 5)
child.wait()
"""
    result = workspace.hotloop("record", *CONTROLLED, sys.executable, "-c", script)
    assert "has no samples" not in result.stderr and "ended before" not in result.stderr


def test_commands_get_the_answers_that_perf_gives(workspace, fifos):
    require("perf")
    commands = ["enable\n", "ping", "unknown\n", "disable@", "enable nothing\n", "snapshot\n"]
    commands += ["enable cpu-clock\n", "evlist -F\n"]
    client = (sys.executable, "-c", CLIENT, *commands)
    ours = workspace.hotloop("record", *CONTROLLED, *client)
    perfs = workspace.run("perf", "record", "-No", "other", *CONTROLLED, *client)
    assert ours.stdout == perfs.stdout
    assert ours.stdout.splitlines() == [repr(b"ack\n\0")] * 7
    assert '"unknown" is no command' in ours.stderr and "no event is named nothing" in ours.stderr


def test_one_event_can_be_enabled_through_descriptors(workspace, fifos, trio):
    inner = f"echo enable task-clock >&3; read answer <&4; {trio.path}"
    options = "-e cpu-clock,task-clock:u -D -1 --control fd:3,4"
    workspace.run("sh", "-c", f"{BUILD}/hotloop record {options} sh -c '{inner}' 3<>ctl 4<>ack")
    samples = {event["name"]: event["samples"] for event in workspace.json("info")["events"]}
    assert samples.pop("task-clock:u") > 200 and not any(samples.values())


def test_stop_ends_the_command(workspace, fifos):
    workspace.hotloop(
        "record", "--control", "fifo:ctl", "sh", "-c", "echo stop >ctl; exec sleep 99"
    )
    assert "truncated-file" not in note_codes(workspace)


@pytest.mark.parametrize("delay", ["60000", "60000-70000,80000-90000"])
def test_a_delay_can_outlast_the_command(workspace, trio, delay):
    result = workspace.hotloop("record", "-D", delay, trio.path)
    assert "0 samples" in result.stderr and "ended before -D" in result.stderr


def test_a_duration_begins_after_the_delay_and_ends_the_command(workspace):
    workspace.hotloop("record", "-e", "cpu-clock", "-D", 300, "--duration", 0.2, *ENDLESS)
    assert sum(workspace.functions("perf.data").values()) > 10
    events = workspace.perf_script("perf.data", "time", "--show-task-events")
    times = [(float(line.split(":")[0]), "PERF_RECORD" in line, "exec" in line) for line in events]
    start = next(time for time, _, is_exec in times if is_exec and time)
    assert min(time for time, is_task, _ in times if not is_task) >= start + 0.3


def test_a_duration_leaves_an_attached_process_running(workspace):
    with running(workspace, *ENDLESS) as process:
        workspace.hotloop("record", "-p", process.pid, "-D", 20, "--duration", 0.2)
        assert process.poll() is None
    assert sum(workspace.functions("perf.data").values()) > 10


def test_the_file_is_whole_at_its_limit_while_the_command_runs_on(workspace, fifos):
    script = f"""until {BUILD}/hotloop info 2>&1 | grep -q 'limit[ ]on size'; do :; done
        cp perf.data early.data; echo ping >ctl; read answer <ack; exit 7"""
    options = ("--max-size", "100K", "--control", "fifo:ctl,ack")
    result = workspace.hotloop("record", *options, "sh", "-c", script, status=7)
    assert "has reached its --max-size" in result.stderr
    assert 100 << 10 <= (workspace / "perf.data").stat().st_size < 2 << 20
    codes = note_codes(workspace)
    assert "size-limit" in codes and "truncated-file" not in codes
    samples = sum(workspace.functions("perf.data").values())
    assert samples == sum(workspace.functions("early.data").values())
    assert samples == len(workspace.perf_script("perf.data", "ip"))


@needs_root
def test_by_default_a_runaway_command_does_not_fill_the_disk(workspace):
    if workspace.run("unshare", "-m", "true", status=(0, 1)).returncode:
        pytest.skip("cannot make a mount namespace")
    script = f"""mkdir small; mount -t tmpfs -o size=8M none small
        {BUILD}/hotloop record -o small/perf.data --call-graph dwarf -F 1000 sh -c \
            'until grep -q reached messages; do :; done' 2>messages && cp small/perf.data ."""
    workspace.run("unshare", "-m", "sh", "-c", script)
    assert "size-limit" in note_codes(workspace)


@pytest.mark.parametrize(
    "options, status, message",
    [
        ("-D -1", 2, "add --control"),
        ("-D -2", 2, "takes milliseconds"),
        ("-D 1.5", 2, "takes milliseconds"),
        ("-D 20-10", 2, "rising ranges"),
        ("-D 10-20,30", 2, "rising ranges"),
        ("--duration 0", 2, "takes seconds"),
        ("--duration nan", 2, "takes seconds"),
        ("--duration 5m", 2, "takes seconds"),
        ("--max-size 100", 2, "from 64K up"),
        ("--max-size 99999999999G", 2, "from 64K up"),
        ("--control ctl", 2, "takes fifo:CTL"),
        ("--control fifo:missing", 1, "`mkfifo`"),
        ("--control fifo:ctl,home", 1, "home is no FIFO"),
        ("--control fifo:ctl,./ctl", 2, "two different FIFOs"),
        ("--control fd:99", 1, "descriptor 99 is no pipe"),
        ("--control fd:1", 1, "open for reading"),
        ("--no-save-code --save-all-code", 2, "give either"),
    ],
)
def test_a_bad_request_is_refused_before_the_command(workspace, fifos, options, status, message):
    result = workspace.hotloop("record", *options.split(), "touch", "ran", status=status)
    assert message in result.stderr
    assert {path.name for path in workspace.path.iterdir()} == {"home", "ctl", "ack"}


def test_an_earlier_file_that_cannot_be_kept_is_found_before_the_command(workspace):
    (workspace / "perf.data").write_text("earlier")
    (workspace / "perf.data.old").mkdir()
    result = workspace.hotloop("record", "touch", "ran", status=1)
    assert "perf.data.old: Is a directory" in result.stderr and not (workspace / "ran").exists()
