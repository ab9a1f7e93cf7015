"""Ready-made recordings and programs for tests that are about something else."""

from .perf_data import PerfData

TRIO_COUNTS = {"alpha": 6, "beta": 4, "omega": 2}
OTHER_NAMES = ["-Dalpha=first", "-Dbeta=second", "-Domega=third"]  # for a second trio.c


def recording_of(binary, samples=TRIO_COUNTS, data=None, path=None, build_id=None, **values):
    """Adds a process that runs `binary`, with so many samples at the start of each function."""
    data = data or PerfData()
    data.comm("trio", exec=True)
    base = data.load(binary, path=path)
    if build_id:
        data.build_id(path or binary, build_id)
    for name, count in samples.items():
        data.sample(base + binary.address(name), repeat=count, **values)
    return data
