"""Writes an Execution as the recordings that hardware would have made of it."""

import itertools

from .execution import Kind
from .perf_data import PerfData
from .perf_event import Event, Field
from .pt_packets import COUNTS_PER_TICK, TICK_SHIFT, Packets

AUXTRACE_INFO, AUXTRACE = 70, 71
INTEL_PT, INTEL_BTS, CORESIGHT, ARM_SPE = 1, 2, 3, 4
FEATURE_BRANCH_STACK, FEATURE_AUXTRACE = 15, 18
TRACE_TYPE = 8
TSC_BIT, NO_RETURN_COMPRESSION_BIT, BRANCHES_ON = 0x400, 0x800, 0x2001
MTC_BIT, MTC_PERIOD_SHIFT, CYCLES_BIT = 0x200, 14, 0x2
TIMED_CONFIG = BRANCHES_ON | TSC_BIT | MTC_BIT | TICK_SHIFT << MTC_PERIOD_SHIFT
CONTEXT_SWITCH_BIT = 26
START = 2_000_000_000  # the time stamp counter counts nanoseconds
MISPREDICTED, PREDICTED = 1, 2

UNTIMED_FIELDS = Field.IP | Field.TID | Field.IDENTIFIER
TIMED_FIELDS = UNTIMED_FIELDS | Field.TIME | Field.CPU


def describe(execution, *events):
    """A recording with the process, its threads and its mappings."""
    data = PerfData(*events)
    data.comm("traced", pid=execution.pid)
    for mapping in execution.mappings:
        size = mapping.end - mapping.start
        data.mmap(mapping.start, size, mapping.path, mapping.offset, pid=execution.pid)
    for tid in execution.tids[1:]:
        data.fork(execution.pid, pid=execution.pid, tid=tid)
    return data


def add_trace_info(data, hardware, is_timed=False):
    words = [TRACE_TYPE, 0, int(is_timed), 0, int(is_timed)]
    if hardware == INTEL_PT:
        switches = 2 * is_timed  # 2: there are SWITCH records
        words += [TSC_BIT, NO_RETURN_COMPRESSION_BIT, switches, 0, int(is_timed)]
        words += [MTC_BIT, 0xF << MTC_PERIOD_SHIFT, COUNTS_PER_TICK, 1, CYCLES_BIT]
    else:
        words += [0]
    data.add(AUXTRACE_INFO, data.pack(f"II{len(words)}Q", hardware, 0, *words))
    data.records.insert(0, data.records.pop())
    data.features[FEATURE_AUXTRACE] = data.pack("Q", 0)


def add_trace(data, buffer, content, tid=-1, cpu=-1, offset=0, counter=0):
    content = bytes(content) + bytes(-len(content) % 8)
    data.add(AUXTRACE, data.pack("QQQIiiI", len(content), offset, counter, buffer, tid, cpu, 0))
    data.records[-1] += content


def stays(steps, longest):
    """Cuts a thread's steps at its system calls, and as a timer's interrupts would."""
    stay = []
    for step in steps:
        stay.append(step)
        if step.kind == Kind.SYSTEM_CALL or len(stay) == longest:
            yield stay
            stay = []
    if stay:
        yield stay


class Tracer:
    """Traces into one buffer, with a sync point every `period` instructions."""

    def __init__(self, period=10**9, **options):
        self.packets, self.period, self.count = Packets(**options), period, 0

    def trace(self, stay, time=0, lost=range(0)):
        """Each instruction takes a nanosecond. Those numbered in `lost` fall into an overflow."""
        if not self.count:
            self.packets.sync(0, time)
        self.packets.resume(stay[0].address, time)
        for index, step in enumerate(stay):
            self.count += 1
            if index in lost:
                continue
            if index - 1 in lost:
                self.packets.overflow(step.address)
            if time and index:
                self.packets.pass_time(time + index)
            if self.count % self.period == 0:
                self.packets.sync(step.address, time and time + index)
            self.packets.step(step)
        if stay[-1].kind != Kind.SYSTEM_CALL:
            self.packets.time(time and time + len(stay))
            self.packets.interrupt(stay[-1].next)


def describe_pt_by_thread(execution):
    data = describe(
        execution, Event("intel_pt//u", UNTIMED_FIELDS, 1, code=(TRACE_TYPE, BRANCHES_ON))
    )
    add_trace_info(data, INTEL_PT)
    return data


def pt_by_thread(execution, lost=range(0), packets_per_record=10**9, **options):
    """As `perf record --per-thread -e intel_pt//u`: no times, and a buffer for each thread."""
    data = describe_pt_by_thread(execution)
    for buffer, tid in enumerate(execution.tids):
        tracer = Tracer(**options)
        for stay in stays(execution.of_thread(tid), 10**9):
            tracer.trace(stay, lost=lost)
        content = tracer.packets.bytes
        cuts = [0, *tracer.packets.ends[packets_per_record:-1:packets_per_record], len(content)]
        for start, end in itertools.pairwise(cuts):
            add_trace(data, buffer, content[start:end], tid, offset=start)
    return data


def pt_by_cpu(execution, longest_stay=97, sampled=None, **options):
    """As `perf record -e intel_pt//u`: the threads take turns and move between two CPUs.

    With a `sampled` event, each interrupt takes a sample. `data.sampled` has the steps they hit.
    """
    trace_event = Event("intel_pt//u", TIMED_FIELDS, 1, code=(TRACE_TYPE, TIMED_CONFIG))
    trace_event.more_bits = (CONTEXT_SWITCH_BIT,)
    data = describe(execution, trace_event, *[sampled] * bool(sampled))
    add_trace_info(data, INTEL_PT, is_timed=True)
    threads = [list(stays(execution.of_thread(tid), longest_stay)) for tid in execution.tids]
    turns = [stay for round in itertools.zip_longest(*threads) for stay in round if stay]
    tracers, time, data.sampled, paused = [Tracer(**options) for _ in range(2)], START, [], set()
    for number, stay in enumerate(turns):
        cpu = number // 3 % 2
        who = dict(pid=execution.pid, tid=stay[0].tid, cpu=cpu)
        if sampled and stay[0].tid in paused:
            data.sample(stay[0].address, event=sampled, time=time - 50, **who)
            data.sampled.append(stay[0])
        data.switch(time=time, **who)
        tracers[cpu].trace(stay, time + 100)
        time += len(stay) + 200
        data.switch(is_out=True, time=time, **who)
        time += 100
        (paused.discard if stay[-1].kind == Kind.SYSTEM_CALL else paused.add)(stay[0].tid)
    for cpu, tracer in enumerate(tracers):
        add_trace(data, cpu, tracer.packets.bytes, execution.pid, cpu, counter=time)
    return data


def branches_of(steps):
    """A thread's sources and targets, with zeros where tracing pauses and resumes."""
    for stay in stays(steps, 10**9):
        yield 0, stay[0].address
        yield from ((step.address, step.next) for step in stay if step.is_taken)
        yield stay[-1].address if stay[-1].kind == Kind.SYSTEM_CALL else stay[-1].next, 0


def bts(execution, branches=None):
    """`branches` takes the place of those of an execution's only thread."""
    data = describe(execution, Event("intel_bts//u", UNTIMED_FIELDS, 1, code=(TRACE_TYPE, 0)))
    add_trace_info(data, INTEL_BTS)
    for buffer, tid in enumerate(execution.tids):
        entries = (
            data.pack("QQQ", *ends, 0) for ends in branches or branches_of(execution.of_thread(tid))
        )
        add_trace(data, buffer, b"".join(entries), tid)
    return data


def lbr(execution, period, depth=16, flags=lambda step: PREDICTED, **event_options):
    """A sample at every `period` taken branches, with the last `depth` of them."""
    event = Event("branches:u", TIMED_FIELDS | Field.BRANCH_STACK, period, **event_options)
    data = describe(execution, event)
    data.features[FEATURE_BRANCH_STACK] = b""
    for tid in execution.tids:
        taken = [step for step in execution.of_thread(tid) if step.is_taken]
        for end in range(period, len(taken) + 1, period):
            last = reversed(taken[max(0, end - depth) : end])
            entries = tuple((step.address, step.next, flags(step)) for step in last)
            data.sample(entries[0][1], pid=execution.pid, tid=tid, branches=entries)
    return data
