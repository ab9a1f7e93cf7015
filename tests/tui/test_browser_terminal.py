"""The browser on all kinds of terminal, and what it leaves behind."""

import fcntl
import os
import random
import re
import select
import signal
import struct
import subprocess
import termios
import time

import pytest

from support import BUILD, PROGRAMS
from support.browsed import browsed_recording, compile_browsed
from support.tmux import click_reports
from support.workspace import TIMEOUT_SECONDS

COLOR = r"\x1b\[(?:\d+;)*3[0-8][;m]"


@pytest.fixture
def recording(workspace, browsed):
    return browsed_recording(browsed).write(workspace / "perf.data")


def test_the_terminal_is_restored_after_ctrl_z_and_ctrl_c(tmux, recording):
    tmux.start()
    tmux.wait(cursor="work")
    assert tmux.state("alternate_on", "cursor_flag", "mouse_any_flag") == ["1", "0", "1"]
    tmux.press("C-z")
    assert tmux.exit_status() == 128 + signal.SIGTSTP
    tmux.run("fg")
    tmux.wait(cursor="work")
    tmux.after("Down", cursor="helper")
    tmux.press("C-c")
    assert tmux.exit_status() == 128 + signal.SIGINT


def test_the_terminal_is_restored_before_an_error_is_told(tmux, recording):
    tmux.start()
    tmux.wait(cursor="work")
    os.truncate(recording, 0)
    tmux.after("4", "a file was cut short")
    assert tmux.exit_status() == 1


def test_a_recording_from_standard_input(tmux, recording):
    tmux.start("-i", "-", before="cat perf.data | ")
    tmux.wait(cursor="work")
    tmux.after("Down t", "Only second")


@pytest.mark.parametrize("arguments, env", [(["--stdio"], []), ([], ["TERM=dumb"])])
def test_text_in_place_of_the_browser(tmux, recording, arguments, env):
    tmux.start(*arguments, env=env)
    tmux.wait("70.00%", without="1 Functions")
    assert tmux.exit_status() == 0


def test_tui_without_a_terminal_is_refused(workspace, recording):
    assert "needs a terminal" in workspace.hotloop("report", "--tui", status=1).stderr
    assert "--format" in workspace.hotloop("--tui", "--format", "json", status=2).stderr


@pytest.mark.parametrize("env, basic", [("TERM=screen", True), ("NO_COLOR=1", False)])
def test_eight_colors_and_none(tmux, recording, env, basic):
    tmux.start(env=[env])
    screen = tmux.wait("helper", cursor="work")
    assert "38;5" not in screen.capture
    assert bool(re.search(COLOR, screen.capture)) == basic


def test_ascii_where_the_locale_is_not_utf8(tmux, recording):
    tmux.start(env=["LANG=C"])
    steps = [
        ("g", "Sharev"),
        ("3", r"\+ helper"),
        ("1 Enter", r",-+> +\d+:"),
        ("w", "^>.*return value"),
    ]
    for keys, pattern in [*steps, ("h", "Everywhere")]:
        tmux.wait("1 Functions")
        assert str(tmux.after(keys, pattern)).isascii()


def test_control_characters_and_wide_ones(tmux, workspace):
    source = workspace / "it's $(odd).c"
    source.write_text((PROGRAMS / "browsed.c").read_text().replace("is wide", "\x1b]2;set\x07"))
    program = compile_browsed(workspace, source)
    browsed_recording(program, thread_name="\x1b[2J漢字").write(workspace / "perf.data")
    tmux.start(size=(180, 40), env=['EDITOR=f() { cp "$2" opened; }; f'])
    tmux.wait(cursor="work")
    screen = tmux.after("4", r"\\x1b\[2J漢字", "first")
    (narrow,), (wide,) = ([x for x in screen.lines if name in x] for name in ("first", "漢字"))
    assert len(narrow) == len(wide) + len("漢字")
    tmux.after("1 Enter", r"漢字 \\x1b\]2;set\\x07", cursor="imul")
    assert tmux.state("pane_title") != ["set"]
    tmux.after("e Tab", cursor="0xabcd")
    assert (workspace / "opened").read_text() == source.read_text()


def test_ctrl_l_mends_what_another_program_wrote(tmux, recording):
    tmux.start()
    tmux.wait(cursor="work")
    os.write(tmux.device, b"\x1b[20;1Hintruder")
    tmux.wait("intruder")
    tmux.after("C-l", cursor="work", without="intruder")


def test_resizing_keeps_the_cursor(tmux, recording):
    tmux.start("annotate", "--tui")
    tmux.wait(cursor="imul")
    tmux.resize(2, 2)
    tmux.wait(without="imul")
    for columns, rows in (60, 8), (200, 70):
        tmux.resize(columns, rows)
        tmux.wait(cursor="imul", until=lambda screen: "q quit" in screen.lines[rows - 1])


def test_a_resize_while_a_frame_is_written_is_not_missed(tmux, recording):
    tmux.start()
    tmux.wait(cursor="work")
    termios.tcflow(tmux.device, termios.TCOOFF)
    tmux.after("Down", cursor="work")
    tmux.resize(100, 50)
    termios.tcflow(tmux.device, termios.TCOON)
    tmux.wait(cursor="helper", until=lambda screen: "q quit" in screen.lines[49])


def test_a_broken_mouse_report_does_not_spoil_the_next(tmux, recording):
    tmux.start(env=["TERM=xterm-256color"])
    place = tmux.wait(cursor="work").find("helper")
    tmux.mouse("\x1b[<0;x", *click_reports(*place, is_decimal=True))
    tmux.wait(cursor="helper")


KEYS = [
    *(bytes([key]) for key in b"12345/?!+-<>CEGHJNPT[]abcdeghijnoprstw \t\x7f\x0c\x15\xff"),
    *(b"\x1bO" + bytes([key]) for key in b"AAABBBBBBCCDDDFHP"),
    *[b"\r"] * 8,
    *(b"\x1b[5~", b"\x1b[6~", b"\x1b[Z", b"\x1b", "漢".encode()),
]


def random_input(generator, columns, rows):
    if generator.random() > 0.1:
        return generator.choice(KEYS)
    place = (generator.randint(1, columns), generator.choice([1, 2, generator.randint(1, rows)]))
    return b"\x1b[<%d;%d;%d%c" % (
        generator.choice([0, 0, 64, 65]),
        *place,
        generator.choice(b"MMm"),
    )


def test_random_keys_and_resizes(workspace, recording):
    """Finds most under the sanitizers. It skips tmux, which would be most of the time."""
    generator = random.Random(int(os.environ.get("HOTLOOP_SEED", 1)))
    screen, device = os.openpty()
    environment = {**workspace.environment, "TERM": "xterm-256color", "EDITOR": "true"}
    with open(workspace / "errors", "w") as errors:
        process = subprocess.Popen(
            ["setsid", "--ctty", BUILD / "hotloop"],
            cwd=workspace.path,
            env=environment,
            stdin=device,
            stdout=device,
            stderr=errors,
        )

    def drain_until(is_done):
        deadline, shown = time.monotonic() + TIMEOUT_SECONDS, b""
        while not is_done(shown) and process.poll() is None:
            assert time.monotonic() < deadline
            if select.select([screen], [], [], 0.002)[0]:
                shown += os.read(screen, 65536)

    def has_read_all(shown):
        return not select.select([device], [], [], 0)[0]

    try:
        drain_until(lambda shown: b"quit" in shown)
        for _ in range(400):
            columns = generator.choice([1, 2, 9, 30, 80, 80, 120, 200])
            rows = generator.choice([1, 2, 4, 10, 24, 24, 50])
            fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
            os.write(screen, b"".join(random_input(generator, columns, rows) for _ in range(25)))
            drain_until(has_read_all)
        assert process.poll() is None, (workspace / "errors").read_text()
        os.write(screen, b"\r\rq")
        drain_until(lambda shown: False)
        assert (process.returncode, (workspace / "errors").read_text()) == (0, "")
    finally:
        process.kill()
        os.close(screen)
        os.close(device)
