"""Reads hotloop's stacks, and writes call chains as the kernel does."""

from collections import Counter

from .perf_event import USUAL_FIELDS, Event, Field

CUT, GAP = "[cut stack]", "[missing caller]"
KERNEL_MARKER, USER_MARKER, DEFERRED_MARKER = (2**64 - number for number in (128, 512, 640))


def chain_event(name="cpu-clock", more=Field(0), **options):
    return Event(name, USUAL_FIELDS | Field.CALLCHAIN | more, **options)


def folded(workspace, recording, *arguments):
    """The weight of each stack, which is a tuple of names with the outermost first."""
    text = workspace.hotloop("export", "--to", "folded", "-i", recording, *arguments).stdout
    stacks = Counter()
    for line in text.splitlines():
        names, weight = line.rsplit(" ", 1)
        stacks[tuple(names.split(";"))] += int(weight)
    return stacks
