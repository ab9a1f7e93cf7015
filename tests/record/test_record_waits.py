"""`hotloop record --off-cpu`, against a program that times its own waits."""

import json
import os

import pytest
from support import BUILD, note_codes, require
from support.recorder import WITHOUT_PRIVILEGES, require_recorder, running
from support.workspace import wait_until

FRAMES = {"unwind tables": (), "frame pointers": ("-fno-omit-frame-pointer",)}
LEAVES = {"in_lock": "lock", "in_read": "read", "in_sleep": "sleep", "in_poll": "poll"}


@pytest.fixture(autouse=True)
def recorder():
    require_recorder()


def record(workspace, *arguments, flags=()):
    """Gives the program's own figures. It fails if one of its waits was interrupted."""
    program = workspace.compile("known_waits.c", flags=("-pthread", *flags))
    command = (*WITHOUT_PRIVILEGES, BUILD / "hotloop", "record", "--off-cpu", program.path)
    lines = workspace.run(*command, *arguments).stdout.splitlines()
    return {name: int(time) for name, time in map(str.split, lines)}


def stacks(workspace, event, recording="perf.data"):
    options = ("--to", "folded", "--weight", "period", "-e", event)
    folded = workspace.hotloop("export", *options, "-i", recording).stdout
    return {s: int(n) for s, n in (line.rsplit(" ", 1) for line in folded.splitlines())}


def time_under(found, function, leaf=""):
    return sum(n for s, n in found.items() if f";{function};" in s and s.endswith(leaf))


@pytest.mark.parametrize("flags", FRAMES.values(), ids=FRAMES)
def test_long_waits_have_their_time_stack_and_kind(workspace, flags):
    own = record(workspace, "long", flags=flags)
    found = stacks(workspace, "off-cpu")
    for function, leaf in LEAVES.items():
        timed = time_under(found, f"main;long_waits;{function}", f"[waiting: {leaf}]")
        assert timed == pytest.approx(own[function], rel=0.05), function


def test_a_frame_of_unknown_size_cuts_the_stack(workspace):
    record(workspace, "frames", flags=FRAMES["frame pointers"])
    polling = [stack for stack in stacks(workspace, "off-cpu") if stack.endswith("poll]")]
    switch, growing = sorted(polling, key=lambda stack: "in_growing_frame" in stack)
    assert ";main;in_switch;" in switch
    # Some C libraries save the frame pointer on their way to the system call.
    assert growing.startswith("[cut stack];in_growing_frame;") or ";main;in_growing" in growing


def test_short_waits_are_sampled(workspace):
    own = record(workspace, "short")
    found = stacks(workspace, "off-cpu")
    assert sum(found.values()) >= 0.95 * sum(own.values())
    # On a busy machine some are never seen, but then they have no stack.
    for function, time in own.items():
        assert 0.1 * time < time_under(found, function) < 1.25 * time


def test_an_idle_pool_is_set_apart_also_in_an_archive(workspace):
    record(workspace, "long", "100")
    overview = workspace.json()
    assert overview["threads"] == 102
    assert overview["cpu_time"] < overview["elapsed"] / 2
    assert set(LEAVES) <= {row["symbol"] for row in overview["waits"]}
    assert "idle-threads" in note_codes(workspace.json("report", "-e", "wall"))
    assert time_under(stacks(workspace, "wall"), "take_job", "condition or lock]") == 0
    assert time_under(stacks(workspace, "idle"), "take_job") > 50 * 0.9e9
    workspace.hotloop("archive", "-o", "all.tar.zst")
    assert stacks(workspace, "wall", "all.tar.zst") == stacks(workspace, "wall")


def test_a_thread_that_was_blocked_before_the_recording(workspace):
    with running(workspace, "cat") as cat:
        wait_until(lambda: "(cat) S" in open(f"/proc/{cat.pid}/stat").read())
        workspace.hotloop("record", "--off-cpu", "-p", cat.pid, "sleep", "0.3")
    overview = workspace.json()
    assert overview["waits"][0]["wait"] == "[waiting: read]"
    assert overview["waits"][0]["period"] == pytest.approx(overview["elapsed"], rel=0.05)


def test_a_killed_recorder_leaves_the_open_waits(workspace):
    def has_waited():
        result = workspace.hotloop("--format", "json", status=(0, 1))
        waits = json.loads(result.stdout or "{}").get("waits", [])
        return any(row["wait"] == "[waiting: read]" and row["period"] > 1e8 for row in waits)

    with running(workspace, BUILD / "hotloop", "record", "--off-cpu", "cat"):
        wait_until(has_waited)
    assert has_waited()


def test_threads_that_share_a_cpu_wait_for_it(workspace):
    loop = "i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done"
    pinned = ("taskset", "-c", min(os.sched_getaffinity(0)))
    workspace.hotloop("record", "--off-cpu", *pinned, "sh", "-c", f"({loop}) & {loop}; wait")
    found = stacks(workspace, "off-cpu")
    under_stacks = sum(n for s, n in found.items() if s.endswith(";[waiting for a CPU]"))
    assert under_stacks > workspace.json()["cpu_time"] / 3


@pytest.mark.parametrize("perf", ["perf", "perf7"])
def test_perf_reads_the_file(workspace, trio, perf):
    require(perf)
    workspace.hotloop("record", "--off-cpu", "sh", "-c", f"sleep 0.05; {trio.path}")
    script = workspace.run(perf, "script", "-i", "perf.data", "--show-switch-events")
    assert script.stderr == ""
    assert "PERF_RECORD_SWITCH OUT" in script.stdout


def test_the_overview_says_that_a_program_waited(workspace):
    workspace.hotloop("record", "sleep", "0.3")
    first, second, third = workspace.hotloop().stdout.splitlines()[:3]
    assert "s elapsed, " in first and first.endswith("1 thread")
    assert second.startswith("Most of the time was waiting") and "--off-cpu" in third


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="needs CONFIG_SCHED_INFO")
def test_a_filtered_overview_says_that_its_times_are_not(workspace):
    workspace.hotloop("record", "sleep", "0.3")
    text = workspace.hotloop("-c", "sleep").stdout
    assert "1 thread in the whole recording" in text and "Most of the time" not in text


def test_a_stripped_program_waits_in_its_own_functions(workspace):
    record(workspace, "long", flags=["-s"])
    waiters = [row["symbol"] for row in workspace.json()["waits"] if row["symbol"]]
    assert len(waiters) >= len(LEAVES) and all("0x" in name for name in waiters)


def test_a_busy_program_on_a_crowded_cpu_is_said_to_wait_for_that(workspace):
    spin = ("taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", "while :; do :; done")
    with running(workspace, *spin), running(workspace, *spin), running(workspace, *spin):
        workspace.hotloop("record", "--duration", "1", *spin)
    assert "waiting for a CPU" in workspace.hotloop().stdout.splitlines()[1]


def test_the_events_of_waits_are_not_asked_for_with_e(workspace):
    assert "--off-cpu" in workspace.hotloop("record", "-e", "wall", "true", status=2).stderr


def test_the_event_that_watches_a_pause_is_not_called_sampled(workspace):
    workspace.hotloop("record", "-D", "10", "true")
    events = {event["name"]: event["sampling"] for event in workspace.json("info")["events"]}
    assert events["dummy:u"].startswith("no")


@pytest.mark.parametrize("command", [["--stdio"], ["export", "-o", "page.html"]])
def test_waits_whose_frames_are_hidden(workspace, command):
    workspace.hotloop("record", "--off-cpu", "sleep", "0.2")
    assert workspace.hotloop(*command, "--hide", "@waiting").returncode == 0
