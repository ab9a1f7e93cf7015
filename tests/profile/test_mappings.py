"""Each sample goes to what was mapped at its time."""

import random
from collections import Counter

import pytest

from support import OTHER_NAMES, Event, Field, PerfData, counts, recording_of
from support.perf_data import PAGE, PID

TRIO = {"alpha", "beta", "omega"}
OTHER = {"first", "second", "third"}


@pytest.fixture(scope="module")
def other(module_workspace, trio):
    other = module_workspace.compile("trio.c", flags=OTHER_NAMES, output="other")
    assert other.address("first") == trio.address("alpha")
    return other


def hot_functions(workspace, recording, binary):
    rows = workspace.report(recording, "-d", binary.path.name)["rows"]
    return {name for name, samples in counts(rows, "symbol").items() if samples >= 10}


def test_exec_into_a_program_at_the_same_address(workspace):
    first = workspace.compile("succession.c", flags=["-no-pie"])
    second = workspace.compile("trio.c", flags=["-no-pie"])
    recording = workspace.record(first, "exec", second)
    assert hot_functions(workspace, recording, first) == {"before_exec"}
    assert hot_functions(workspace, recording, second) == TRIO
    rows = workspace.report(recording, "-s", "comm,sym")["rows"]
    assert {("succession", "before_exec"), ("trio", "alpha")} <= set(counts(rows, "comm", "symbol"))


def test_a_library_at_an_unloaded_ones_address(workspace):
    first = workspace.compile("trio.c", flags=["-shared", "-fPIC"], output="first.so")
    second = workspace.compile("trio.c", flags=["-shared", "-fPIC", *OTHER_NAMES], output="next.so")
    recording = workspace.record(workspace.compile("succession.c"), "load", first, second)
    assert hot_functions(workspace, recording, first) == TRIO
    assert hot_functions(workspace, recording, second) == OTHER


def test_text_copied_onto_anonymous_pages(workspace):
    program = workspace.compile("remapped_text.c", flags=["-D_GNU_SOURCE"])
    answer = workspace.report(workspace.record(program))
    hottest = answer["rows"][0]
    assert (hottest["dso"], hottest["symbol"]) == (str(program), "moved_function")
    assert any("anonymous" in entry["message"] for entry in answer["notes"])


def test_a_child_has_its_parents_mappings_as_of_the_fork(workspace, trio, other):
    data = PerfData()
    ip = data.load(trio) + trio.address("alpha")
    data.fork(PID, pid=200)
    data.load(other)
    data.sample(ip, pid=200)
    data.sample(ip)
    rows = workspace.report(data, "-s", "pid,sym")["rows"]
    assert counts(rows, "pid", "symbol") == {(200, "alpha"): 1, (PID, "first"): 1}


def test_a_synthesized_fork_passes_on_no_mappings(workspace, trio):
    data = PerfData()
    ip = data.load(trio, time=0) + trio.address("alpha")
    data.fork(PID, pid=200, synthesized=True, time=0)
    data.sample(ip, pid=200)
    assert workspace.functions(data) == {None: 1}


def test_exec_drops_the_old_mappings(workspace, trio):
    data = PerfData()
    ip = data.load(trio) + trio.address("alpha")
    data.comm("renamed")
    data.sample(ip)
    data.comm("replaced", exec=True)
    data.sample(ip)
    rows = workspace.report(data, "-s", "comm,sym")["rows"]
    assert counts(rows, "comm", "symbol") == {("renamed", "alpha"): 1, ("replaced", None): 1}


def test_a_later_mapping_trims_what_it_overlaps(workspace, trio):
    data, start = PerfData(), 0x10000
    in_file = trio.address("beta") - trio.code_segment.address + trio.code_segment.offset
    data.mmap(start, 4 * PAGE, trio)
    data.mmap(start + 16, 16, "/absent/middle.so")
    for address in (start + 15, start + 16, start + 31, start + in_file, start + 4 * PAGE):
        data.sample(address)
    found = counts(workspace.report(data)["rows"], "dso", "symbol")
    assert (found[str(trio), "beta"], found["/absent/middle.so", None]) == (1, 2)
    assert (found[str(trio), None], sum(found.values())) == (1, 5)


def test_script_names_one_file_described_twice_with_a_lost_build_between(workspace, trio):
    data = PerfData()
    descriptions = [{"build_id": trio.build_id}, {"build_id": b"?" * 20}, {"inode_of": trio}]
    for pid, description in enumerate(descriptions, 1):
        data.sample(data.load(trio, pid=pid, **description) + trio.address("alpha"), pid=pid)
    lines = workspace.hotloop("script", data.write(workspace / "perf.data")).stdout.splitlines()
    assert [line.split()[-2] for line in lines] == ["alpha+0x0", "[unknown]", "alpha+0x0"]


def test_records_of_time_zero_come_first(workspace, trio):
    data = PerfData()
    data.sample(0x400000 + trio.address("alpha"))
    data.load(trio, 0x400000, time=0, version=1)
    assert workspace.functions(data) == {"alpha": 1}


def test_without_times_the_file_is_the_clock(workspace, trio, other):
    data = recording_of(trio, {"alpha": 2}, PerfData(Event(fields=Field.IP | Field.TID)))
    recording_of(other, {"first": 3}, data)
    assert workspace.functions(data) == {"alpha": 2, "first": 3}


class History:
    """Writes random events to a recording while a naive model follows them."""

    PAGES = 12
    START = 0x10000

    def __init__(self, seed):
        self.choose = random.Random(seed)
        self.data = PerfData()
        self.threads = {PID: (PID, "init")}  # tid: (pid, name)
        self.pages = {PID: {}}  # pid: {page: path}
        self.expected = Counter()
        self.data.comm("init", exec=True)

    def step(self):
        tid = self.choose.choice(list(self.threads))
        actions = [self.sample, self.mmap, self.fork, self.clone, self.exec, self.rename, self.exit]
        (action,) = self.choose.choices(actions, [30, 10, 2, 2, 1, 2, 2])
        action(tid, *self.threads[tid])

    def sample(self, tid, pid, name):
        page = self.choose.randrange(self.PAGES)
        within = self.choose.choice([0, PAGE // 2, PAGE - 1])
        self.data.sample(self.START + page * PAGE + within, pid=pid, tid=tid)
        self.expected[pid, tid, name, self.pages[pid].get(page)] += 1

    def mmap(self, tid, pid, name):
        first, count = self.choose.randrange(self.PAGES), self.choose.randint(1, 6)
        path = f"/absent/{self.choose.randrange(20)}.so"
        self.data.mmap(self.START + first * PAGE, count * PAGE, path, pid=pid, tid=tid)
        self.pages[pid].update(dict.fromkeys(range(first, first + count), path))

    def fork(self, tid, pid, name):
        child = self.lowest_free_id()
        self.data.fork(pid, tid, pid=child)
        self.threads[child], self.pages[child] = (child, name), dict(self.pages[pid])

    def clone(self, tid, pid, name):
        thread = self.lowest_free_id()
        self.data.fork(pid, tid, pid=pid, tid=thread)
        self.threads[thread] = (pid, name)

    def exec(self, tid, pid, name):
        self.end_threads_of(pid)
        self.threads[pid], self.pages[pid] = (pid, f"program{self.choose.randrange(9)}"), {}
        self.data.comm(self.threads[pid][1], exec=True, pid=pid)

    def rename(self, tid, pid, name):
        self.threads[tid] = (pid, f"name{self.choose.randrange(9)}")
        self.data.comm(self.threads[tid][1], pid=pid, tid=tid)

    def exit(self, tid, pid, name):
        if tid == PID:
            return
        if tid == pid:
            self.end_threads_of(pid)
        self.data.exit(pid=pid, tid=tid)
        del self.threads[tid]

    def end_threads_of(self, pid):
        for tid in [tid for tid, (owner, _) in self.threads.items() if owner == pid != tid]:
            self.exit(tid, *self.threads[tid])

    def lowest_free_id(self):
        return min(set(range(PID, PID + len(self.threads) + 1)) - set(self.threads))


@pytest.mark.parametrize("seed", range(25))
def test_a_random_history_in_any_file_order(workspace, seed):
    history = History(seed)
    for _ in range(1500):
        history.step()
    if seed % 2:
        history.choose.shuffle(history.data.records)
    rows = workspace.report(history.data, "-s", "pid,tid,comm,dso")["rows"]
    for row in rows:
        row["path"] = row["dso"] if str(row["dso"]).startswith("/absent/") else None
    assert counts(rows, "pid", "tid", "comm", "path") == history.expected
