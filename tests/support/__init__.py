"""What the end-to-end tests share. What most need is here; the rest is in the modules."""

from .answers import counts, note, note_codes
from .binary import Binary
from .paths import BUILD, PROGRAMS, REPOSITORY, SHARED_RECORDINGS
from .perf_data import PerfData
from .perf_event import Event, Field, Mode, Read
from .samples import OTHER_NAMES, TRIO_COUNTS, recording_of
from .workspace import Workspace, require

__all__ = [
    "BUILD",
    "OTHER_NAMES",
    "PROGRAMS",
    "REPOSITORY",
    "SHARED_RECORDINGS",
    "TRIO_COUNTS",
    "Binary",
    "Event",
    "Field",
    "Mode",
    "PerfData",
    "Read",
    "Workspace",
    "counts",
    "note",
    "note_codes",
    "recording_of",
    "require",
]
