"""Other ways to type a command give the same answer."""

import pytest

from support import recording_of


@pytest.mark.parametrize("command", ["annotate", "loops"])
def test_a_recording_can_be_named_among_symbols(workspace, trio, command):
    recording_of(trio).write(workspace / "old.data")
    (workspace / "alpha").touch()
    expected = workspace.json(command, "-i", "old.data", "alpha")
    assert workspace.json(command, "old.data", "alpha") == expected


@pytest.mark.parametrize(
    "habit, plain", [("annotate -f -s beta", "annotate beta"), ("report -n --force", "report")]
)
def test_flags_that_users_of_perf_type(workspace, trio, habit, plain):
    recording_of(trio).write(workspace / "perf.data")
    assert workspace.json(*habit.split()) == workspace.json(*plain.split())
