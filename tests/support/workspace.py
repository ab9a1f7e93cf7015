"""Runs hotloop, compilers and perf in a folder of a test's own."""

import functools
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from .answers import counts
from .binary import Binary
from .paths import BUILD, PROGRAMS
from .perf_data import PerfData

TIMEOUT_SECONDS = 120  # only a hang takes this long, even on a loaded machine
SANITIZER_STATUS = 99  # the default is 1, which would pass for one of hotloop's own failures
USER_SETTINGS = ("DEBUGINFOD_", "PERF_", "XDG_", "NO_COLOR", "COLUMNS", "LINES", "LC_")


def require(*programs):
    """Skips the test unless these programs are installed."""
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@functools.cache
def _why_perf_cannot_count(event):
    attempt = subprocess.run(["perf", "stat", "-e", event, "true"], capture_output=True, text=True)
    if attempt.returncode != 0:
        return " ".join(attempt.stderr.split())[:200]
    return None


class Workspace:
    """Commands run in `path`. `home`, and so perf's build-id cache, starts empty."""

    def __init__(self, path):
        self.path = Path(path)
        self.home = self.path / "home"
        self.home.mkdir()
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(USER_SETTINGS)
        }
        self.environment.update(HOME=str(self.home), LANG="C.UTF-8")
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
            self.environment[name] = f"{os.environ.get(name, '')}:exitcode={SANITIZER_STATUS}"
        # gcc 12's LeakSanitizer can crash on the thread-local data of a loaded library, like libdw.
        self.environment["ASAN_OPTIONS"] += ":intercept_tls_get_addr=0"

    def __truediv__(self, name):
        return self.path / name

    def run(self, *command, status=0, env=None, input=b"", stdin=None, text=True):
        """Runs a command and checks its exit status against one value or a tuple of them.

        `input` arrives through a pipe; `stdin` is an open file. The output must be UTF-8 unless
        `text` is false.
        """
        words = [str(word) for word in command]
        result = subprocess.run(
            words,
            cwd=self.path,
            env={**self.environment, **(env or {})},
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            **({"stdin": stdin} if stdin else {"input": input}),
        )
        allowed = status if isinstance(status, tuple) else (status,)
        assert result.returncode in allowed, f"{words}\n{result.stderr.decode(errors='replace')}"
        if text:
            result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        return result

    def preloading(self, library):
        """The settings that put a library before all others, also before a sanitizer's."""
        options = self.environment["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
        return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": options}

    def hotloop(self, *arguments, **options):
        return self.run(BUILD / "hotloop", *arguments, **options)

    def json(self, *arguments, **options):
        """hotloop's answer as JSON."""
        return json.loads(self.hotloop(*arguments, "--format", "json", **options).stdout)

    def tool(self, name, *arguments, **options):
        """Runs a program built from tests/tools/."""
        return self.run(BUILD / "tests" / name, *arguments, **options)

    def compile(self, *sources, flags=(), compiler="gcc", output=None):
        """Builds files of tests/programs/, or given by full path. `flags` override -O2 -g."""
        require(compiler)
        target = self.path / (output or Path(sources[0]).stem)
        target.parent.mkdir(parents=True, exist_ok=True)
        paths = [PROGRAMS / source for source in sources]
        self.run(compiler, "-O2", "-g", "-Wl,--build-id", *paths, *flags, "-o", target)
        return Binary(target)

    def record(self, *command, event="cpu-clock:u", options=(), output="perf.data", status=0):
        """Records a command with perf and returns the file, or skips where perf may not record.

        `options` may override the rate. With `output="-"`, what perf streams goes to pipe.data.
        """
        require("perf")
        if reason := _why_perf_cannot_count("cpu-clock:u"):
            pytest.skip(f"perf cannot record here: {reason}")
        rate = () if {"-c", "-F"} & set(options) else ("-F", "4000")
        # Without --no-bpf-event, perf waits a second for a thread of its own to end.
        perf = ["perf", "record", "-q", "--no-bpf-event", "-e", event, *rate, *options]
        if _why_perf_cannot_count("cpu-clock:k"):
            perf.append("--user-callchains")  # or newer kernels refuse such a user any stacks
        result = self.run(*perf, "-o", output, "--", *command, status=status, text=False)
        if output == "-":
            output = "pipe.data"
            (self.path / output).write_bytes(result.stdout)
        return self.path / output

    def perf_script(self, recording, fields, *options):
        """The lines that `perf script` prints for these fields, one a sample."""
        require("perf")
        command = ["perf", "script", "-i", recording, "-F", fields, "--hide-call-graph", *options]
        return [line.strip() for line in self.run(*command).stdout.splitlines()]

    def report(self, recording, *arguments):
        """The JSON report on a file, or on a PerfData after writing it to perf.data."""
        if isinstance(recording, PerfData):
            recording = recording.write(self.path / "perf.data")
        return self.json("report", "-i", recording, *arguments)

    def functions(self, recording, *arguments):
        """Samples by function name, with unnamed code under None."""
        return counts(self.report(recording, *arguments)["rows"], "symbol")
