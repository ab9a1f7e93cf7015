"""Where the tests find the build and their inputs."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HOTLOOP_BUILD", REPOSITORY / "build")).resolve()
PROGRAMS = REPOSITORY / "tests" / "programs"
SHARED_RECORDINGS = REPOSITORY.parent / "shared" / "recordings"
