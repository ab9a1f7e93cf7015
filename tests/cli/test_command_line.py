"""Other ways to type a command give the same answer, and a refusal says what to try."""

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


@pytest.mark.parametrize(
    "typed, advice",
    [("reprot", "`hotloop report`?"), ("stat ./program", "`perf stat`"), ("top", "`perf top`")],
)
def test_a_word_that_is_no_command_is_not_taken_for_a_missing_file(workspace, trio, typed, advice):
    assert advice in workspace.hotloop(*typed.split(), status=2).stderr
    recording_of(trio).write(workspace / typed.split()[0])
    assert "alpha" in workspace.hotloop(typed.split()[0]).stdout


def test_a_name_that_may_be_in_unnamed_code_is_not_just_denied(workspace):
    recording_of(workspace.compile("trio.c")).write(workspace / "perf.data")
    assert "no name" not in workspace.hotloop("annotate", "sigma", status=1).stderr
    workspace.run("objcopy", "--strip-debug", "--strip-symbol", "beta", workspace / "trio")
    assert "of the cost has no name" in workspace.hotloop("annotate", "beta", status=1).stderr


def test_diff_neither_offers_nor_takes_the_option_for_inputs(workspace):
    assert "--input" in workspace.hotloop("report", "--help").stdout
    assert "--input" not in workspace.hotloop("diff", "--help").stdout
    assert "-i is no option" in workspace.hotloop("diff", "-i", "a", status=2).stderr


@pytest.mark.parametrize("command", ["annotate", "loops", "calls"])
def test_a_missing_recording_among_symbols_is_named(workspace, trio, command):
    assert "typo.data: no such file" in workspace.hotloop(command, "typo.data", status=1).stderr
    recording_of(trio).write(workspace / "perf.data")
    assert "no such file" not in workspace.hotloop(command, "main.T.data", status=1).stderr
