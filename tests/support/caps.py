"""Runs hotloop within the time and memory that no small input may exceed."""

import re

from .paths import BUILD

MOST_BYTES, MOST_CPU_SECONDS = 2 << 30, 5
IS_SANITIZED = bool(re.search(r"HOTLOOP_SANITIZE:STRING=.", (BUILD / "CMakeCache.txt").read_text()))

# Sanitizers reserve terabytes of addresses, and take several times as long.
CAPS = (
    [f"--cpu={5 * MOST_CPU_SECONDS}"]
    if IS_SANITIZED
    else [f"--cpu={MOST_CPU_SECONDS}", f"--as={MOST_BYTES}"]
)


def capped(workspace, *arguments, **options):
    """As `workspace.hotloop`. The result also has `peak_kib`, of resident memory."""
    measured = ["time", "--quiet", "--format=%M", "--output=peak", BUILD / "hotloop"]
    result = workspace.run("prlimit", *CAPS, *measured, *arguments, **options)
    result.peak_kib = int((workspace / "peak").read_text())
    return result
