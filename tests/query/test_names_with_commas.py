"""-c and -d take lists, and yet any name."""

import pytest
from support import counts
from support.perf_data import PerfData

NAMES = ["[NET 0], io", "io", "a,b", "b", " padded "]


@pytest.mark.parametrize("option, key", [("-c", "comm"), ("-d", "dso")])
@pytest.mark.parametrize(
    "value, chosen",
    [
        ("io,b", {"io", "b"}),
        ("[NET 0], io", {"[NET 0], io", "io"}),
        (r"[NET 0]\, io", {"[NET 0], io"}),
        (r"io, a\,b", {"io", "a,b"}),
        (" padded ", {" padded "}),
    ],
)
def test_a_name_can_be_chosen(workspace, option, key, value, chosen):
    data = PerfData()
    for pid, name in enumerate(NAMES, 1):
        data.comm(name, pid=pid)
        data.mmap(0x1000, 0x1000, f"/{name}", pid=pid)
        data.sample(0x1000, pid=pid)
    rows = workspace.report(data, option, value, "-s", key)["rows"]
    assert {name.lstrip("/") for name in counts(rows, key)} == chosen
