"""Writes the packets of Intel PT as a processor would for user code, after Intel's manual."""

import struct

from .execution import CALLS, Kind

PSB = b"\x02\x82" * 8
PSBEND, OVERFLOW, MODE_64_BIT = b"\x02\x23", b"\x02\xf3", b"\x99\x01"
MTC, TSC, TIP, ENABLE, DISABLE, FUP = 0x59, 0x19, 0x0D, 0x11, 0x01, 0x1D
RETURN_STACK_DEPTH = 64
NO_CYCLES = b"\x03"
COUNTS_PER_TICK, TICK_SHIFT = 2, 3  # so an MTC packet comes every 16 counts


class Packets:
    """One buffer's stream. `padding` before each sync point makes a short trace a long one.

    Some processors put off the targets of indirect branches, and some write outcomes 47 at a time.
    With `cycles`, hotloop takes no shortcut and leaves all to libipt.
    """

    def __init__(self, padding=0, defers=False, long_outcomes=False, cycles=False):
        self.bytes = bytearray()
        self.padding, self.defers, self.cycles = padding, defers, cycles
        self.most_outcomes = 47 if long_outcomes else 6
        self.outcomes, self.deferred, self.returns = [], [], []
        self.last_address = 0
        self.ends = []  # of some packets

    def flush(self):
        if not self.outcomes:
            return
        bits = 1
        for is_taken in self.outcomes:
            bits = bits << 1 | is_taken
        self.bytes += bytes([bits << 1]) if bits < 128 else b"\x02\xa3" + bits.to_bytes(6, "little")
        deferred, self.outcomes, self.deferred = self.deferred, [], []
        for target in deferred:
            self.address(TIP, target)

    def add(self, packet):
        self.flush()
        self.bytes += packet
        self.ends.append(len(self.bytes))

    def outcome(self, is_taken):
        self.outcomes.append(is_taken)
        if len(self.outcomes) == self.most_outcomes:
            self.flush()

    def address(self, opcode, address):
        """Only the bytes that differ from the last address are written."""
        self.flush()
        difference, self.last_address = address ^ self.last_address, address
        size = 2 if difference < 1 << 16 else 4 if difference < 1 << 32 else 6
        self.add(bytes([opcode | size // 2 << 5]) + address.to_bytes(8, "little")[:size])

    def time(self, counter):
        if counter:
            self.add(bytes([TSC]) + counter.to_bytes(7, "little"))
            tick, rest = divmod(counter, COUNTS_PER_TICK)
            self.add(b"\x02\x73" + struct.pack("<HxH", tick & 0xFFFF, rest))

    def pass_time(self, counter):
        """Call it for each count."""
        if counter % (COUNTS_PER_TICK << TICK_SHIFT) == 0:
            self.add(bytes([MTC, counter // COUNTS_PER_TICK >> TICK_SHIFT & 0xFF]))

    def sync(self, address, counter):
        """`address` is zero while tracing is paused."""
        self.add(bytes(self.padding) + PSB)
        self.last_address, self.returns = 0, []
        self.time(counter)
        self.add(MODE_64_BIT)
        if address:
            self.address(FUP, address)
        self.add(PSBEND + NO_CYCLES * self.cycles)

    def resume(self, address, counter):
        self.time(counter)
        self.add(MODE_64_BIT)
        self.address(ENABLE, address)

    def interrupt(self, address):
        self.address(FUP, address)
        self.add(bytes([DISABLE]))

    def overflow(self, address):
        self.add(OVERFLOW)
        self.last_address, self.returns = 0, []
        self.address(FUP, address)

    def step(self, step):
        if step.kind in CALLS and step.next != step.end:
            self.returns = self.returns[1 - RETURN_STACK_DEPTH :] + [step.end]
        if step.kind == Kind.CONDITIONAL:
            self.outcome(step.is_taken)
        elif step.kind == Kind.SYSTEM_CALL:
            self.add(bytes([DISABLE]))
        elif step.kind == Kind.RETURN and self.returns[-1:] == [step.next]:
            self.returns.pop()
            self.outcome(True)
        elif step.kind == Kind.RETURN:
            self.returns = []
            self.address(TIP, step.next)
        elif step.kind in (Kind.INDIRECT_JUMP, Kind.INDIRECT_CALL):
            if self.defers and self.outcomes:
                self.deferred.append(step.next)
            else:
                self.address(TIP, step.next)
