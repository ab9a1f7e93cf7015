"""A made-up recording of browsed.c, with known figures, for the tests of the browser.

It lasts ten seconds. Thread 100 runs `work` in the first four, and thread 101 runs `helper` and a
library that is missing in the last two.
"""

from .perf_data import PerfData
from .stacks import USER_MARKER, chain_event

SECOND = 1_000_000_000
LIBRARY = 0x7E0000000000


def compile_browsed(workspace, source="browsed.c"):
    flags = ["-O1", "-fno-omit-frame-pointer", "-fno-shrink-wrap"]
    return workspace.compile(source, flags=flags, output="browsed")


def browsed_recording(program, thread_name="second"):
    clock, faults = chain_event(), chain_event("page-faults")
    data = PerfData(clock, faults)
    data.comm("first", exec=True)
    base = data.load(program)
    data.mmap(LIBRARY, 0x1000, "/nowhere/libgone.so")
    data.fork(100, pid=100, tid=101)
    data.comm(thread_name, tid=101)

    def at(function, text, after=0):
        return base + program.address_of(function, text, after)

    def add(ip, callers, count, start, end, **values):
        for i in range(count):
            time = int(SECOND * (2 + start + (end - start) * i / max(count - 1, 1)))
            data.sample(ip, callchain=(USER_MARKER, ip, *callers), time=time, **values)

    in_main = [at("main", "<helper>", after=1)]
    in_helper = [at("helper", "<work>", after=1), *in_main]
    add(at("work", "0x7777"), in_helper, 50, 0, 4)
    add(at("work", "0xabcd"), in_helper, 15, 0, 4)
    add(at("work", "<unsampled>"), in_helper, 5, 0, 4)
    add(at("helper", "0x9999"), in_main, 20, 8, 10, tid=101)
    add(LIBRARY + 16, in_main, 10, 8, 10, tid=101)
    add(at("main", "<helper>"), [], 7, 1, 2, event=faults)
    return data
