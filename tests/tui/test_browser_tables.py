"""The browser's tables, zooms and texts, driven in tmux."""

import re

import pytest

from support import recording_of
from support.browsed import browsed_recording
from support.tmux import click_reports, mouse_report

WORK, HELPER = r"70\.00% +70 +browsed +work", r"20\.00% +20 +browsed +helper"
ALL_SAMPLES = "cpu-clock: 100 samples"


@pytest.fixture
def browser(tmux, workspace, browsed):
    browsed_recording(browsed).write(workspace / "perf.data")
    tmux.start()
    tmux.wait(ALL_SAMPLES, cursor=WORK)
    return tmux


def in_order(*patterns):
    return r"[\s\S]*".join(patterns)


def test_the_first_screen_has_the_reports_rows_and_the_main_keys(browser, workspace):
    screen = browser.wait("! 1 note")
    rows = [line for line in workspace.hotloop("report").stdout.splitlines() if "%" in line]
    assert len(rows) == 3 and all(row in str(screen) for row in rows)
    assert re.search("Enter open .* / filter .* h help +q quit +1/3", screen.lines[-1])
    browser.press("q")
    assert browser.exit_status() == 0


def test_moving(browser):
    steps = {"Down": HELPER, "Up": WORK, "End": "libgone", "Home": WORK, "G": "libgone", "g": WORK}
    for key, row in steps.items():
        browser.after(key, cursor=row)
    browser.resize(100, 6)
    browser.wait(without="libgone")
    for key, row in {"PageDown": HELPER, "Space": "libgone", "PageUp": HELPER}.items():
        browser.after(key, cursor=row)
    for right, left in "><", ".,":
        browser.after(right, cursor="^ *browsed", without="%")
        browser.after(left, cursor=HELPER)


def test_sorting(browser):
    browser.after("r", "Share▲", in_order("libgone", HELPER, WORK))
    browser.after("s s s", "Function▲", in_order("unnamed", HELPER, WORK))
    browser.after("r", "Function▼", in_order(WORK, HELPER, "unnamed"))
    browser.after("s", "Share▼", in_order(WORK, HELPER, "unnamed"))


def test_filtering_as_one_types(browser):
    browser.after("/ H", "Filter: H", cursor=HELPER, without=WORK)
    browser.after("x", "No row has this text")
    browser.after("BSpace Enter", "rows with H", "1/1", cursor=HELPER)
    browser.after("Left", WORK, cursor=HELPER)
    browser.after("/ g o n e", without=WORK)
    browser.after("C-u", WORK, "Filter:")
    browser.after("g o Escape", WORK, without="Filter:")
    browser.after("BSpace", "This is the top")


def test_zooming_into_an_object(browser):
    browser.after("Down d", "Only browsed", "90 samples", cursor=r"22\.22%.*helper", without="gone")
    browser.after("d", ALL_SAMPLES, cursor=HELPER, without="Only")
    browser.after("5 Down", cursor=r"10\.00% +10 +libgone")
    browser.after("Enter", "Only libgone.so", cursor=r"100\.00%.*unnamed")
    browser.after("Left", ALL_SAMPLES, cursor=r"10\.00% +10 +libgone.so$")


def test_zooming_into_a_thread(browser):
    browser.after("Down t", "Only second, thread 101", cursor=r"66\.67%.*helper", without="work")
    browser.after("t", ALL_SAMPLES, cursor=HELPER)
    browser.after("4", cursor=r"70\.00% +70 +first +100 +100")
    browser.after("Enter", "Only first, thread 100", cursor=r"100\.00% +70 .*work")
    browser.after("Escape", ALL_SAMPLES, cursor="first")


def test_zooming_into_time_narrows_every_view(browser):
    strip = browser.wait().lines[1]
    assert re.fullmatch(r" 0\.0 s [▁-█ ]{30,}[▁-█] {25,}[▁-█][▁-█ ]+ 10\.0 s", strip)
    browser.after("T", "start here")
    browser.after("Escape", without="start here")
    browser.after("T End Enter PageUp PageUp PageUp Left Right", "zoom in")
    browser.after("Enter", r"Only 6\.\d+ s to 10\.00 s", "30 samples", without="work")
    browser.after("4", cursor=r"100\.00% +30 +second")
    browser.after("Left", ALL_SAMPLES, cursor=WORK)
    browser.after("Enter", "70 samples")
    browser.after(
        "T End Home Space PageDown Space", r"Only 0\.00 s to 1\.\d+ s", r"^ work .* 2\d s"
    )
    browser.after("Left", "^ work .*70 samples", cursor="imul")


def test_events(browser):
    browser.wait("Tab shows page-faults")
    browser.after("Tab", "page-faults: 7 samples", cursor=r"100\.00% +7 +browsed +main")
    browser.after("Tab", ALL_SAMPLES)
    browser.after("BTab", "page-faults: 7 samples")


def test_loops_open_at_their_own_code(browser):
    browser.after("2", cursor=r"50\.00%.*work.*browsed\.c:18")
    browser.after("Down", cursor=r"5\.00%.*work")
    browser.after("a", "^ work ", cursor="call +unsampled")
    browser.after("1", cursor=WORK)


def test_the_call_tree(browser):
    tree = in_order(r"100\.00%.*main", r"90\.00%.*helper", r"70\.00%.*work", r"50\.00%.*scramble")
    browser.after("3", tree, "callees below")
    browser.after("/ h e l p Enter Left", tree)
    browser.after("/ s c r a Enter End Up Up Left", tree, cursor="helper")
    browser.after("-", cursor=r"^\+.*helper", without="work")
    browser.after("Enter", tree, cursor="^-.*helper")
    browser.after("r", in_order("╰ helper", "work"))
    browser.after("r C", without="helper")
    browser.after("E", tree, "├ helper")
    browser.after("/ s c r a Enter End a", "^ scramble inlined in work", cursor="imul")
    browser.after("Left Left i", "callers below", in_order("scramble", "work", "helper", "main"))


def test_a_tree_of_long_names_fits_a_narrow_terminal(tmux, workspace):
    long = "_with_a_name_that_is_far_too_long" * 3
    program = workspace.compile(
        "browsed.c",
        flags=["-O1", "-fno-omit-frame-pointer", "-fno-shrink-wrap", f"-Dscramble=scramble{long}"],
    )
    browsed_recording(program).write(workspace / "perf.data")
    tmux.start("calls", "--tui")
    tmux.wait("Samples.*Object", r"[│ ] scramble_with.*long \(inlined\)")
    tmux.resize(60, 24)
    tmux.wait(r"[│ ] scramble_with.*long \(inlined\)", without="Samples")


def test_callers_of_a_function(browser):
    browser.after("c", "callers below", in_order(r"70\.00%.*work", "helper", "main"))
    browser.after("i", "callees below", "scramble", without="main")
    browser.after("Left", cursor=WORK)


def test_plus_on_a_function_shows_its_callers_as_in_perf(browser):
    browser.after("+", "callers below", in_order(r"70\.00%.*work", "helper", "main"))


def test_an_inlined_row_leads_to_its_own_callers_and_code(tmux, workspace, browsed):
    browsed_recording(browsed).write(workspace / "perf.data")
    tmux.start("report", "--tui", "--children")
    tmux.wait(r"scramble \(inlined\)")
    own_callers = in_order(r"50\.00%.*scramble", r"50\.00%.*work", "helper")
    tmux.after("/ s c r a Enter c", "callers below", own_callers)
    tmux.after("Left a", "^ scramble inlined in work")
    tmux.after("3 / s c r a Enter End c", "callers below", own_callers)


def test_a_recording_without_stacks_says_how_to_get_them(tmux, workspace, trio):
    tmux.start(recording_of(trio).write(workspace / "plain.data"))
    tmux.wait(cursor="alpha")
    tmux.after("3 s r Enter", "No call stacks; record with -g")


def test_notes_and_help(browser):
    browser.after("!", "missing-binary .*libgone")
    browser.after("!", cursor=WORK)
    for key in "h", "F1", "?":
        browser.after(key, in_order("In a table", "annotate", "Everywhere"))
        browser.after("Left", cursor=WORK)
    browser.after("h End", "With the mouse", without="In a table")
    browser.after("/ e d i t o r Enter", r"e +open \$EDITOR", without="mouse")
    browser.after("Left Left z", "That key does nothing here", cursor=WORK)


def test_printing_never_overwrites(browser, workspace):
    (workspace / "hotloop.0.txt").write_text("mine")
    browser.resize(100, 5)
    browser.wait(without="helper")
    browser.after("P", r"Printed to hotloop\.1\.txt")
    assert re.search(in_order(WORK, HELPER, "libgone"), (workspace / "hotloop.1.txt").read_text())
    assert (workspace / "hotloop.0.txt").read_text() == "mine"


def test_the_mouse(browser):
    screen = browser.wait()
    browser.mouse(mouse_report(65, 10, 10))
    browser.wait(cursor="libgone")
    browser.mouse(mouse_report(64, 10, 10))
    browser.wait(cursor=WORK)
    browser.click(*screen.find("helper"))
    browser.wait(cursor=HELPER)
    browser.click(*screen.find("helper"))
    browser.wait("^ helper ")
    browser.click(*screen.find("Threads"))
    browser.click(*browser.wait("Command").find("Command"))
    browser.wait("Command▲")
    browser.mouse(mouse_report(0, 60, 1), mouse_report(0, 99, 1, is_release=True))
    browser.wait("30 samples", without="first")
    browser.click(*screen.find("1 note"))
    browser.wait("missing-binary")


@pytest.mark.parametrize("terminal", ["screen-256color", "xterm-256color"])
def test_mouse_reports_that_come_at_once_all_count_in_order(tmux, workspace, browsed, terminal):
    browsed_recording(browsed).write(workspace / "perf.data")
    tmux.start(env=[f"TERM={terminal}"])
    screen, is_decimal = tmux.wait(cursor=WORK), terminal.startswith("xterm")

    def click(text):
        # In the older form, this column is sent as the byte of the Backspace key.
        return click_reports(94, screen.find(text)[1], is_decimal)

    wheel_down, other_button = (mouse_report(b, 10, 10, is_decimal=is_decimal) for b in (65, 2))
    tmux.mouse(*click("helper"), *[other_button] * 20)
    tmux.wait(cursor=HELPER)
    up = "\x1bOA"
    tmux.mouse(*click("libgone"), *click("work"), wheel_down, up, *click("helper"))
    tmux.wait("^ helper ")


@pytest.mark.parametrize(
    "arguments, cursor",
    [
        ("report -s comm", r"70\.00% +70 +first$"),
        ("report --children", r"100\.00%.*main"),
        ("report -d libgone.so", r"100\.00%.*unnamed"),
        ("loops work", r"work.*browsed\.c:18"),
        ("annotate", "imul"),
        ("annotate helper", "call +work"),
        ("annotate helper --no-children", "0x9999"),
        ("annotate work --view source", r"return value \* 0x7777"),
        ("calls", r"100\.00%.*main"),
        ("calls helper", r"90\.00%.*helper"),
    ],
)
def test_commands_open_at_their_view(tmux, workspace, browsed, arguments, cursor):
    browsed_recording(browsed).write(workspace / "perf.data")
    tmux.start(*arguments.split(), "--tui")
    tmux.wait("1 Functions", cursor=cursor)
