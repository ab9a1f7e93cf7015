"""What a real program did, instruction by instruction, as tests/tools/follow_program saw it.

The true stacks come from the stack pointer alone: a call's frame lives for as long as that stays
below where it was. So they owe nothing to the rules by which hotloop rebuilds them.
"""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

Kind = IntEnum(
    "Kind",
    "CONDITIONAL JUMP INDIRECT_JUMP CALL INDIRECT_CALL RETURN SYSTEM_CALL SYSTEM_RETURN PLAIN",
)
CALLS = (Kind.CALL, Kind.INDIRECT_CALL)


@dataclass
class Step:
    """An instruction that ran."""

    tid: int
    address: int
    stack_pointer: int
    length: int
    kind: Kind
    next: int = 0  # where the thread went on; zero after its last
    callers: tuple = ()  # the addresses of the calls, and of what signals broke off

    @property
    def end(self):
        return self.address + self.length

    @property
    def is_taken(self):
        if self.kind == Kind.CONDITIONAL:
            return self.next != self.end
        return self.kind not in (Kind.PLAIN, Kind.SYSTEM_CALL)


@dataclass
class Mapping:
    start: int
    end: int
    offset: int
    path: str


@dataclass
class Execution:
    """`steps` has the threads' instructions in the order in which they were seen."""

    steps: list = field(default_factory=list)
    mappings: list = field(default_factory=list)

    @classmethod
    def parse(cls, output):
        execution, threads, signalled = cls(), {}, set()
        for line in output.splitlines():
            word, *values = line.split()
            if word == "map" and "x" in values[1] and values[-1].startswith("/"):
                start, end = (int(bound, 16) for bound in values[0].split("-"))
                execution.mappings.append(Mapping(start, end, int(values[2], 16), values[-1]))
            elif word == "signal":
                signalled.add(int(values[0]))
            elif word == "step":
                step = Step(*map(int, values[:4]), Kind(int(values[4])))
                threads.setdefault(step.tid, _Thread()).add(step, step.tid in signalled)
                signalled.discard(step.tid)
                execution.steps.append(step)
        execution.steps = [s for s in execution.steps if s.next or s.kind == Kind.SYSTEM_CALL]
        return execution

    @property
    def pid(self):
        return self.steps[0].tid

    def of_thread(self, tid):
        return [step for step in self.steps if step.tid == tid]

    @property
    def tids(self):
        return list(dict.fromkeys(step.tid for step in self.steps))

    def edges(self):
        return Counter((step.address, step.next) for step in self.steps if step.is_taken)


class _Thread:
    def __init__(self):
        self.last = self.before_last = None
        self.frames = []  # each a stack pointer and an address

    def add(self, step, is_handler):
        last = self.last
        if is_handler:  # the last step never ran
            self.frames.append((last.stack_pointer, self.before_last.address))
            last.kind, last = Kind.PLAIN, self.before_last
        elif last and last.kind in CALLS and step.address != last.end:
            self.frames.append((last.stack_pointer, last.address))
        # A repeated string instruction stops at each round, but a trace has it once.
        if last and (last.address != step.address or last.kind != Kind.PLAIN):
            last.next = step.address
        # longjmp moves the stack pointer a little before it jumps.
        has_branched = last and last.kind != Kind.PLAIN
        while has_branched and self.frames and step.stack_pointer >= self.frames[-1][0]:
            self.frames.pop()
        step.callers = tuple(address for _, address in self.frames)
        self.before_last, self.last = last, step
