"""Runs hotloop in a tmux server of a test's own, sends it keys, and waits for what it shows."""

import contextlib
import os
import re
import select
import shlex
import tempfile
import termios
import time
from pathlib import Path

from .paths import BUILD
from .workspace import require, wait_until

PATIENCE_SECONDS = 60
PROMPT = "ready$"
ESCAPE = re.compile(r"\x1b\[[\d;]*m")
REVERSE = re.compile(r"\x1b\[(?:[0-4];)*7[;m]")


def mouse_report(button, x, y, is_release=False, is_decimal=False):
    """In either of xterm's forms. 0 is the first button, and 64 and 65 are the wheel."""
    if is_decimal:
        return f"\x1b[<{button};{x + 1};{y + 1}{'m' if is_release else 'M'}"
    numbers = 3 if is_release else button, x + 1, y + 1
    return "\x1b[M" + "".join(chr(32 + number) for number in numbers)


def click_reports(x, y, is_decimal=False):
    return [mouse_report(0, x, y, is_release, is_decimal) for is_release in (False, True)]


def process_status(folder):
    """The fields after the name in a `stat` file of /proc."""
    return (folder / "stat").read_text().rpartition(")")[2].split()


class Screen:
    """One capture. As a string it is the text without colours."""

    def __init__(self, capture):
        self.capture = capture
        self.lines = [line.rstrip() for line in ESCAPE.sub("", capture).splitlines()]

    def __str__(self):
        return "\n".join(self.lines)

    @property
    def cursor_row(self):
        """The line in reverse video, not counting the top line's tab."""
        rows = [row for row, line in enumerate(self.capture.splitlines()) if REVERSE.search(line)]
        return next((row for row in rows if row > 0), None)

    @property
    def cursor(self):
        return "" if self.cursor_row is None else self.lines[self.cursor_row]

    def find(self, text):
        """The column and row of the first occurrence."""
        return next((line.index(text), row) for row, line in enumerate(self.lines) if text in line)


class Tmux:
    """A terminal with a shell in it."""

    def __init__(self, workspace):
        require("tmux")
        self.workspace = workspace
        # A socket's path must be short, which that of a test's folder is not.
        self.folder = tempfile.TemporaryDirectory()
        self.device = self.shell = None

    def __call__(self, *arguments):
        socket = Path(self.folder.name, "socket")
        return self.workspace.run("tmux", "-u", "-f", "/dev/null", "-S", socket, *arguments).stdout

    def close(self):
        if self.shell:
            os.close(self.device)
            self("kill-server")
        self.folder.cleanup()

    def start(self, *arguments, size=(100, 40), before="", env=()):
        """Types a hotloop command. `before` is shell text, such as a pipe's first half."""
        if not self.shell:
            shell = ["env", "-u", "TMUX", f"PS1={PROMPT} ", "bash", "--norc", "--noprofile"]
            self("new-session", "-d", "-x", size[0], "-y", size[1], *shell)
            device, pid = self.state("pane_tty", "pane_pid")
            self.device, self.shell = os.open(device, os.O_RDWR | os.O_NOCTTY), Path("/proc", pid)
            self.wait(re.escape(PROMPT))
        words = ["env", "TERM=screen-256color", *env, BUILD / "hotloop", *arguments]
        self.run(f"clear; {before}{shlex.join(map(str, words))}")

    def run(self, command):
        self.type(command)
        self.press("Enter")

    def press(self, *keys):
        self("send-keys", "--", *keys)

    def type(self, text):
        self("send-keys", "-l", "--", text)

    def mouse(self, *reports):
        """Sends these in one write, as they come from a touchpad or over a network."""
        self.type("".join(reports))

    def click(self, x, y):
        self.mouse(*click_reports(x, y))

    def resize(self, columns, rows):
        """tmux crops its own picture at once, but may tell the program later."""
        self("resize-window", "-x", columns, "-y", rows)
        wait_until(lambda: termios.tcgetwinsize(self.device) == (rows, columns))

    def state(self, *names):
        """tmux's own variables, such as alternate_on."""
        return self("display-message", "-p", " ".join(f"#{{{name}}}" for name in names)).split()

    def is_idle(self):
        """Whether the program in the foreground has read all that was sent, and sleeps."""
        if select.select([self.device], [], [], 0)[0]:
            return False
        foreground = process_status(self.shell)[5]
        threads = Path("/proc", foreground).glob("task/*")
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return not any(process_status(thread)[0] in "RD" for thread in threads)
        return False

    def wait(self, *patterns, cursor=None, without=None, until=None):
        """The screen, once it has these regular expressions and is the answer to the last key."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        last = None
        while True:
            is_idle = self.is_idle()
            screen = Screen(self("capture-pane", "-p", "-e", "-N"))
            if (
                is_idle
                and all(re.search(pattern, str(screen), re.M) for pattern in patterns)
                and (cursor is None or re.search(cursor, screen.cursor))
                and (without is None or not re.search(without, str(screen), re.M))
                and (until is None or until(screen))
                and screen.capture == last
            ):
                return screen
            last = screen.capture if is_idle else None
            wanted = f"{patterns}, cursor {cursor!r}, without {without!r}"
            assert time.monotonic() < deadline, f"{wanted} at {screen.cursor!r} in\n{screen}"

    def after(self, keys, *patterns, **conditions):
        """Presses keys, which are tmux's names with spaces between them, and waits."""
        self.press(*keys.split())
        return self.wait(*patterns, **conditions)

    def exit_status(self):
        """Waits for the shell, and checks that it has its terminal back as it was."""
        self.wait(re.escape(PROMPT) + "$")
        assert self.state("alternate_on", "cursor_flag", "mouse_any_flag") == ["0", "1", "0"]
        self.run("status=$?; clear; echo status $status.")
        return int(re.search(r"^status (\d+)\.", str(self.wait(r"^status \d+\.")), re.M)[1])
