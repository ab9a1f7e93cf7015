"""The browser's listing, driven in tmux."""

import re

import pytest

from support import PROGRAMS
from support.browsed import browsed_recording

HOTTEST, SECOND, THIRD = "imul", "0xabcd", "call +unsampled"
FOLD = "instructions without samples"


@pytest.fixture
def listing(tmux, workspace, browsed):
    browsed_recording(browsed).write(workspace / "perf.data")
    editor = workspace / "editor"
    editor.write_text('#!/bin/sh\necho "editing $1 $2 $3."\nread line\n')
    editor.chmod(0o755)
    tmux.start(size=(140, 60), env=[f"EDITOR={editor} --option"])
    tmux.wait(cursor="work")
    tmux.after("Right", r"^ work +browsed\.c:15", cursor=HOTTEST)
    return tmux


def search(listing, text, key="/", **conditions):
    listing.type(key + text)
    return listing.after("Enter", without="Search:", **conditions)


def lit_rows(screen):
    return [row for row, line in enumerate(screen.lines) if re.search("[┃┏┗┣╋┳┻]", line)]


def test_hot_lines_and_loops(listing):
    listing.after("Tab", "Hot line 2 of 3", cursor=SECOND)
    listing.after("Tab", cursor=THIRD)
    listing.after("BTab", cursor=SECOND)
    listing.after("H", cursor=HOTTEST)
    listing.after("]", cursor="loop 2")
    listing.after("[", cursor=r"loop 1 +browsed\.c:18")


def test_a_forward_branch_lights_its_whole_arrow_and_nothing_shifts(listing):
    before = listing.wait()
    assert not lit_rows(before)
    listing.after("E", without=FOLD)
    search(listing, "cmp $0x3", cursor=r"cmp +\$0x3")
    branch = listing.after("Down", cursor=r"↓ j\w+ +\d+f")
    target = listing.after("Enter", cursor=r"\d+: ")
    assert lit_rows(branch) == list(range(branch.cursor_row, target.cursor_row + 1))
    assert set(lit_rows(branch)) <= set(lit_rows(target))
    assert branch.find("imul")[0] == target.find("imul")[0]

    listing.after("Left", cursor=r"↓ j")
    listing.resize(140, 7)
    screen = listing.wait(cursor="↓ j", until=lambda screen: len(screen.lines) == 7)
    assert lit_rows(screen) == list(range(screen.cursor_row, 6))


def test_going_back_restores_the_exact_place(listing):
    listing.resize(140, 14)
    listing.wait(until=lambda screen: len(screen.lines) == 14, cursor=HOTTEST)
    start = search(listing, "jne", cursor="↑ jne")
    listing.after("Enter", cursor=r"▶ +\d+: ")
    listing.after("End", cursor=FOLD)
    listing.after("Left", until=lambda screen: screen.lines == start.lines)
    listing.after("Left", "Share", cursor="work")


def test_a_label_leads_to_its_branches(listing):
    search(listing, "jne", cursor="↑ jne")
    for key in "Enter", "b":
        listing.after("Enter", cursor=r"▶ +\d+: ")
        listing.after(key, cursor="↑ jne")
    listing.after("H b", "No branch in this function leads here")


def test_n_visits_each_branch_to_a_label(listing):
    listing.after("Left Down Enter E", "^ helper ")
    search(listing, "je ", cursor="↓ je")
    listing.after("Enter b", "Branch 1 of 2", cursor="↓ je")
    second = listing.after("n", "Branch 2 of 2", cursor="↓ j")
    assert listing.after("n", "Branch 1 of 2").cursor_row < second.cursor_row


def test_following_a_call_to_a_function_without_samples(listing):
    listing.after("Tab Tab", cursor=THIRD)
    listing.after("Enter", "^ unsampled .* 0 samples", "0x5151")
    listing.after("T Enter End Enter", "Only", "^ unsampled ", "0x5151")
    listing.after("Left Left", "^ work ", cursor=THIRD)


def test_folds_stay_open_behind_a_function_without_samples(listing):
    search(listing, "0x3333", cursor="0x3333")
    listing.after("H Tab Tab", cursor=THIRD)
    listing.after("Enter", "^ unsampled .* 0 samples")
    listing.after("Left", "^ work ", "0x3333", cursor=THIRD)


def test_searching_both_ways_and_within_folds(listing):
    listing.wait(FOLD, without="0x3333")
    search(listing, "0X3333", cursor=r"movl +\$0x3333")
    search(listing, "movl $", cursor=r"movl +\$0x4444")
    listing.after("n", cursor="0x5555")
    listing.after("N", cursor="0x4444")
    search(listing, "movl", key="?", cursor=r"movl +\$0x3333")
    listing.after("n", cursor="0x2222")
    listing.after("n n", "went round", cursor="0x6666")
    listing.after("/ z z Enter", "Not found: zz", cursor="0x6666")


def test_folds(listing):
    listing.click(*listing.wait(FOLD).find(FOLD))
    listing.wait(cursor=FOLD)
    opened = listing.after("+", cursor="push")
    listing.after("C", cursor=FOLD)
    assert listing.after("Enter", cursor="push").lines == opened.lines
    listing.after("E", "0x3333", without=FOLD)
    listing.after("C", without="0x3333")


def test_the_cursor_stays_on_its_instruction_through_every_view(listing):
    listing.after("Tab Tab", r"29 +unsampled\(sum", cursor=THIRD)
    listing.after("s", cursor=THIRD, without=r"unsampled\(sum")
    listing.after("s", cursor=r"29 +unsampled\(sum", without="imul")
    both = listing.after("s", "imul", cursor=r"29 +unsampled\(sum")
    linked = [line.split("│▌")[1] for line in both.lines if "│▌" in line]
    assert any("0xabcd" in line for line in linked) and not any("imul" in line for line in linked)
    listing.after("w", cursor=THIRD)
    listing.after("H", r"^▌.*return value \* 0x7777", cursor=HOTTEST)
    listing.after("s", cursor=HOTTEST, without="▌")


def test_inlined_calls_open_and_close_in_source(listing):
    listing.after("s s", cursor="return value")
    listing.after("Up Up", cursor=r"sum = scramble")
    listing.after("+", "inlines scramble", cursor="sum = scramble", without="return value")
    listing.after("Enter", "return value", cursor="sum = scramble")
    listing.after("H Enter", "▌", cursor=HOTTEST)


def test_settings(listing, browsed):
    address = browsed.address_of("work", "0x7777")
    listing.after("o", r"jne +\+[0-9a-f]+", cursor=HOTTEST)
    listing.after("o", cursor=f"{address:x}: +imul")
    listing.after("o", r"jne +\d+b", cursor=HOTTEST)
    listing.after("J", r"↑1 +\d+:", cursor=HOTTEST)
    loops = str(listing.wait()).count("▶")
    listing.after("j", until=lambda screen: str(screen).count("▶") > loops)
    listing.after("j", cursor=HOTTEST, without="▶")
    listing.wait(cursor=r" 71\.4 ")
    listing.after("t", cursor=" 50 .*imul")
    listing.after("t", cursor=" 50,000 .*imul")
    listing.after("p", cursor=r" 50\.00 .*imul")
    listing.after("p", cursor=r" 71\.4 .*imul")


def test_the_editor_gets_the_line_and_the_terminal(listing):
    listing.after("e", re.escape(f"editing --option +12 {PROGRAMS}/browsed.c."))
    assert listing.state("alternate_on") == ["0"]
    listing.after("Enter", cursor=HOTTEST)
    listing.after("Tab", cursor=SECOND)


def test_printing_gives_what_annotate_prints(listing, workspace):
    listing.after("P", "Printed to")
    printed = (workspace / "hotloop.0.txt").read_text()
    assert printed == workspace.hotloop("annotate", "work").stdout
