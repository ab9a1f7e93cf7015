"""A pytest plugin for the quick tier, and for runs in which a test must not skip unnoticed."""

import fnmatch
import re
from pathlib import Path

import pytest

from .paths import REPOSITORY

# What takes seconds: many builds, real runtimes, a browser or a terminal.
SLOW_MODULES = [
    "analysis/test_diff.py",
    "analysis/test_diff_gate.py",
    "analysis/test_why_measurements.py",
    "analysis/test_why_programs.py",
    "archive/test_archive.py",
    "cli/test_damage.py",
    "cli/test_interruptions.py",
    "cli/test_limits.py",
    "code/test_finding_builds.py",
    "code/test_flow.py",
    "code/test_go.py",
    "code/test_lines.py",
    "code/test_symbols.py",
    "code/test_symbols_finding.py",
    "export/test_html.py",
    "ingest/test_against_perf.py",
    "ingest/test_jit_runtimes.py",
    "ingest/test_pmclog.py",
    "isa/test_decoder.py",
    "pgo/test_pgo_compilers.py",
    "profile/test_stacks_recorded.py",
    "profile/test_stacks_unusual.py",
    "profile/test_traces.py",
    "profile/test_workers.py",
    "project/test_manual.py",
    "record/*",
    "tui/*",
    "view/test_listing.py",
]


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow modules")
    parser.addoption(
        "--expected-skips",
        type=Path,
        metavar="FILE",
        help="fail a test that skips for a reason which no line of FILE matches",
    )


def pytest_ignore_collect(collection_path, config):
    tests = REPOSITORY / "tests"
    if config.getoption("quick") and collection_path.is_relative_to(tests):
        name = str(collection_path.relative_to(tests))
        return any(fnmatch.fnmatch(name, pattern) for pattern in SLOW_MODULES) or None
    return None


def is_expected(reason, listing):
    patterns = (line for line in listing.read_text().splitlines() if line and line[0] != "#")
    return any(re.search(pattern, reason) for pattern in patterns)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    listing = item.config.getoption("expected_skips")
    if listing and report.skipped and not is_expected(report.longrepr[2], listing):
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[2]}\nInstall what it needs, or list that in {listing}."
