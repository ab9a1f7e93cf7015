"""Several inputs give one answer, whatever their order and whatever some of them lack."""

import itertools

import pytest
from support import Event, Field, PerfData, note, note_codes, recording_of
from support.perf_event import USUAL_FIELDS
from support.stacks import CUT, USER_MARKER, chain_event, folded


def write(workspace, trio, name, *events, samples={"alpha": 3, "beta": 3}):
    data = PerfData(*events)
    for event in events:
        recording_of(trio, samples, data, event=event)
    data.write(workspace / name)


def inputs(*names):
    return [word for name in names for word in ("-i", name)]


@pytest.mark.parametrize(
    "question", [["report", "-s", "comm,dso,sym"], ["loops"], ["annotate"], ["script"], ["info"]]
)
def test_the_order_of_inputs_does_not_matter(workspace, trio, question):
    other = workspace.compile("trio.c", flags=["-O1"], output="other")
    write(workspace, trio, "a.data", Event("cycles"))
    write(workspace, trio, "b.data", Event("cycles:u"))
    write(workspace, other, "c.data", Event("instructions"), Event("cycles", period=77))
    answers = set()
    for order in itertools.permutations(["a.data", "b.data", "c.data"]):
        result = workspace.hotloop(*question, *inputs(*order))
        answers.add((result.stdout, result.stderr))
    assert len(answers) == 1


@pytest.mark.parametrize("name", ["all.data", "whole.data"])
def test_an_input_without_the_shown_event_gets_a_note(workspace, trio, name):
    write(workspace, trio, name, Event("cycles"))
    write(workspace, trio, "user.data", Event("cycles:u"))
    answer = workspace.json("report", *inputs("user.data", name))
    assert (answer["event"], answer["samples"]) == ("cycles", 6)
    assert note(answer, "unused-input")["message"].startswith("user.data: it has no event cycles")


def test_a_file_that_is_given_twice_gets_a_note(workspace, trio):
    write(workspace, trio, "a.data", Event("cycles"))
    write(workspace, trio, "b.data", Event("cycles"))
    (workspace / "link.data").symlink_to("a.data")
    assert "repeated-input" in note_codes(workspace.json("report", *inputs("a.data", "link.data")))
    workspace.hotloop("archive", *inputs("a.data", "b.data"), "-o", "both.tar.zst")
    for names in [("a.data", "b.data"), ("both.tar.zst",)]:
        assert "repeated-input" not in note_codes(workspace.json("report", *inputs(*names)))


def test_the_default_event_is_one_that_all_inputs_have(workspace, trio):
    write(workspace, trio, "both.data", Event("cycles"), Event("cpu-clock"))
    write(workspace, trio, "clock.data", Event("cpu-clock"))
    answer = workspace.json("report", *inputs("both.data", "clock.data"))
    assert (answer["event"], answer["samples"]) == ("cpu-clock", 12)
    assert "unused-input" not in note_codes(answer)


@pytest.mark.parametrize("name", ["a.data", "z.data"])
@pytest.mark.parametrize("field, option", [(Field.CPU, "-C0"), (Field.TIME, "--time=0,")])
def test_a_filter_refuses_the_input_that_lacks_its_field(workspace, trio, name, field, option):
    write(workspace, trio, "whole.data", Event())
    write(workspace, trio, name, Event(fields=USUAL_FIELDS & ~field))
    error = workspace.hotloop("report", option, *inputs("whole.data", name), status=1).stderr
    assert error.startswith(f"hotloop: {name}: its samples have no")


def test_samples_without_stacks_do_not_pass_for_outermost_functions(workspace, trio):
    data = PerfData(chain_event())
    base = data.load(trio)
    chain = [
        USER_MARKER,
        base + trio.address("alpha"),
        base + trio.address("main") + 1,
    ]
    data.sample(chain[1], callchain=chain)
    data.write(workspace / "stacks.data")
    write(workspace, trio, "plain.data", Event(), samples={"beta": 3})
    assert folded(workspace, "stacks.data", "-i", "plain.data", "--no-inline")[CUT, "beta"] == 3
    answer = workspace.json("report", "--children", *inputs("stacks.data", "plain.data"))
    assert "recorded without stacks" in note(answer, "cut-stacks")["message"]
