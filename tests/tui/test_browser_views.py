"""The browser's table of time, its units and the keys that reshape stacks, driven in tmux."""

import pytest

from support.browsed import browsed_recording
from support.stacks import USER_MARKER

WORK = r"70\.00% +70 +browsed +work"


@pytest.fixture
def browser(tmux, workspace, browsed):
    browsed_recording(browsed).write(workspace / "perf.data")
    tmux.start()
    tmux.wait(cursor=WORK)
    return tmux


def test_a_row_of_time_zooms_into_its_interval(browser):
    browser.after("7", cursor=r"^ *\+0\.0,\+0\.5 +10\.00% +10 .*work")
    browser.after("Down " * 10 + "Enter", "no samples under the cursor")
    browser.after("Home Enter", r"Only 0\.0+ s to 0\.50* s", "cpu-clock: 10 samples", "Function")
    browser.after("Left", "cpu-clock: 100 samples", "Hottest function")


def test_hiding_rooting_and_going_back(browser):
    browser.after("x", "Stacks: hiding work", cursor=r"50\.00% .*scramble \(inlined\)")
    browser.after("x", "hiding work, hiding scramble", cursor=r"90\.00% .*helper")
    browser.after("6", "needs all frames")
    browser.after("3 R", "rooted by thread name", r"70\.00%.*first", r"30\.00%.*second")
    browser.after("R R", r"second \[tid 101\]")
    browser.after("F", "recursion folded")
    browser.after("Left " * 6, cursor=WORK, without="Stacks:")
    browser.after("O", "showing @own")
    browser.after("O", cursor=WORK, without="Stacks:")


def test_milliseconds_in_tables_and_listings(browser):
    browser.after("m", r"ms\W+Samples", without="%")
    browser.after("Enter", r"loop 1 .* ms")
    browser.after("m Left", cursor=WORK)
    browser.after("Tab m", "page-faults is no clock")


def test_a_loop_opens_at_its_costliest_line_and_not_at_one_hot_instruction(
    tmux, workspace, browsed
):
    data = browsed_recording(browsed)
    base, code = 0x7F0000000000, browsed.instructions("work")
    after_call = next(i for i, (_, text) in enumerate(code) if "<unsampled>" in text) + 1
    # The loop's condition now has 30 samples in three instructions, and the call's line 15 + 5.
    for (address, _), count in zip(code[after_call:], (9, 12, 9)):
        data.sample(base + address, repeat=count, callchain=[USER_MARKER, base + address])
    data.write(workspace / "perf.data")
    tmux.start("loops", "--tui")
    tmux.wait(cursor="work")
    tmux.after("Down Enter", cursor=r"\btest\b")
