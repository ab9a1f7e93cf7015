"""Groups of events in `hotloop record`, on this machine's software events."""

import os
import re
import sys

import pytest
from support import require
from support.recorder import require_recorder, running

# Each CPU has its own counter, and what that counts after its last sample is never read.
PAGES = 5000
TOUCH_PAGES = f"""
import mmap, os, threading, time
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
def touch():
    memory = mmap.mmap(-1, {PAGES} * mmap.PAGESIZE)
    for page in range({PAGES}):
        memory[page * mmap.PAGESIZE] = 1
    end = time.thread_time() + 0.05
    while time.thread_time() < end: sum(range(1000))
threads = [threading.Thread(target=touch) for _ in range(2)]
for thread in threads: thread.start()
"""


@pytest.fixture(autouse=True)
def recorder():
    require_recorder()


def totals(workspace, field):
    return {event["name"]: event[field] for event in workspace.json("info")["events"]}


@pytest.mark.parametrize("options", [(), ("-D", "1")])
def test_each_member_samples_and_perf_sees_the_group(workspace, options):
    require("perf")
    events = "{cpu-clock,page-faults}:u,task-clock:u"
    workspace.hotloop("record", *options, "-e", events, sys.executable, "-c", TOUCH_PAGES)
    samples = totals(workspace, "samples")
    assert min(samples[name] for name in ("cpu-clock:u", "page-faults:u", "task-clock:u")) > 10
    listed = workspace.run("perf", "evlist", "-g", "-i", "perf.data").stdout.split()
    assert listed[:2] == ["{cpu-clock:u,page-faults:u}", "task-clock:u"]


@pytest.mark.parametrize("options", [(), ("--control", "fifo:ctl", "-e", "task-clock:u")])
def test_a_leader_reads_the_counts_of_every_thread(workspace, options):
    os.mkfifo(workspace / "ctl")
    command = ("-e", "{cpu-clock,page-faults}:uS", *options, sys.executable, "-c", TOUCH_PAGES)
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 12):
        assert "before Linux 6.12" in workspace.hotloop("record", *command, status=1).stderr
        return
    workspace.hotloop("record", *command)
    assert 1.8 * PAGES < totals(workspace, "period")["page-faults:u"] < 3 * PAGES
    assert "_PyEval" in workspace.hotloop("export", "--to", "folded", "-e", "page-faults").stdout
    assert "page-faults:u" in "".join(workspace.perf_script("perf.data", "event"))


def test_perf_finds_the_same_counts_in_one_thread(workspace):
    with running(workspace, sys.executable, "-c", "while True: bytearray(1 << 26)") as process:
        group = "{cpu-clock,page-faults}:uS"
        workspace.hotloop("record", "-e", group, "-t", process.pid, "--duration", 0.4)
    lines = [line.split() for line in workspace.perf_script("perf.data", "period,event")]
    faults = sum(int(period) for period, event in lines if event == "page-faults:u:")
    assert totals(workspace, "period")["page-faults:u"] == faults > 0


@pytest.mark.parametrize(
    "events, message",
    [
        ("{cs,faults", "is no group"),
        ("{cs,{faults}}", "is no group"),
        ("{cs}u", "is no group"),
        ("{cs,}", "lacks the name"),
        ("{" + ",".join(["cs"] * 33) + "}", "at most 32 events"),
        ("{cs,faults}:x", "after the colon"),
        ("{cs,faults:S}", "after the closing brace"),
        ("{cs,fualts}", "did you mean faults?"),
        ("{cs,faults}:S --off-cpu", "cannot be combined"),
    ],
)
def test_a_bad_group_is_explained(workspace, events, message):
    assert message in workspace.hotloop("record", "-e", *events.split(), "true", status=2).stderr
