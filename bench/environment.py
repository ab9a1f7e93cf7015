"""Where the benchmark keeps its files and finds its programs."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("HOTLOOP_BUILD", REPOSITORY / "build")).resolve()
WORKLOADS = REPOSITORY / "bench" / "workloads"
FOLDER = Path(tempfile.gettempdir(), "hotloop-bench")
PEERS = Path(os.environ.get("PEERS", Path(tempfile.gettempdir(), "peers")))


class BenchError(Exception):
    """Something that makes a measurement worthless."""


def enter() -> None:
    """Gives all tools the same home, and so the same build-id cache, and no symbol server."""
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    if FOLDER.lstat().st_uid != os.getuid():
        raise BenchError(f"{FOLDER} belongs to another user; set TMPDIR")
    os.chdir(FOLDER)
    os.environ["HOME"] = str(FOLDER)
    os.environ.pop("DEBUGINFOD_URLS", None)
    if (PEERS / "bin").is_dir() and PEERS.stat().st_uid in (0, os.getuid()):
        os.environ["PATH"] += f":{PEERS / 'bin'}"


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    """Runs a command that has to succeed."""
    words = [str(word) for word in command]
    result = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if result.returncode != 0:
        raise BenchError(f"status {result.returncode} from {shlex.join(words)}\n{result.stderr}")
    return result
