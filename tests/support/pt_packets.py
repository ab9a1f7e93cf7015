"""Writes the packets of Intel PT as a processor would for user code, after Intel's manual."""

from .execution import CALLS, Kind

PSB = b"\x02\x82" * 8
PSBEND, OVERFLOW, MODE_64_BIT = b"\x02\x23", b"\x02\xf3", b"\x99\x01"
TSC, TIP, ENABLE, DISABLE, FUP = 0x19, 0x0D, 0x11, 0x01, 0x1D
RETURN_STACK_DEPTH = 64


class Packets:
    """One buffer's stream. `padding` before each sync point makes a short trace a long one."""

    def __init__(self, padding=0):
        self.bytes = bytearray()
        self.padding = padding
        self.outcomes = []
        self.last_address = 0
        self.returns = []
        self.ends = []  # of some packets

    def flush(self):
        if self.outcomes:
            bits = 1
            for is_taken in self.outcomes:
                bits = bits << 1 | is_taken
            self.bytes.append(bits << 1)
            self.outcomes = []

    def add(self, packet):
        self.flush()
        self.bytes += packet
        self.ends.append(len(self.bytes))

    def outcome(self, is_taken):
        self.outcomes.append(is_taken)
        if len(self.outcomes) == 6:
            self.flush()

    def address(self, opcode, address):
        """Only the bytes that differ from the last address are written."""
        difference, self.last_address = address ^ self.last_address, address
        size = 2 if difference < 1 << 16 else 4 if difference < 1 << 32 else 6
        self.add(bytes([opcode | size // 2 << 5]) + address.to_bytes(8, "little")[:size])

    def time(self, counter):
        if counter:
            self.add(bytes([TSC]) + counter.to_bytes(7, "little"))

    def sync(self, address, counter):
        """`address` is zero while tracing is paused."""
        self.add(bytes(self.padding) + PSB)
        self.last_address, self.returns = 0, []
        self.time(counter)
        self.add(MODE_64_BIT)
        if address:
            self.address(FUP, address)
        self.add(PSBEND)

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
            self.address(TIP, step.next)
