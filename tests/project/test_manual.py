"""The manual's examples run and print what they show, and its links and paths lead somewhere.

A page's blocks run in order, in one folder. A `sh` block must succeed. In a `console` block each
command follows a `$`, and must also print lines of the same shape as those beneath it. A `diff`
block is applied, and the tests in a `python` block must pass. Any other must be in NOT_RUN.
"""

import inspect
import re
import shlex
import shutil

import pytest

from support import BUILD, REPOSITORY, manual, require, traces
from support.scenes import Scenes

# By page and by how the block begins.
NOT_RUN = {
    ("README.md", "scripts/demo"): "it runs these tests, and installs",
    ("testing.md", "export HOTLOOP_BUILD"): "it runs these tests",
    ("testing.md", "HOTLOOP_SEED"): "it runs these tests",
    ("testing.md", "JOBS = "): "it belongs to the benchmark",
    ("freebsd.md", "pmcstat"): "it needs FreeBSD",
    ("export.md", "hotloop record -a"): "it samples the whole machine, and needs a server",
    ("branches.md", "147,712 taken branches"): "it shows a recording from hardware with LBR",
    ("branches.md", "  self   runs"): "it shows a recording from hardware with LBR",
}
TERMINAL_PAGE = "browser.md"
EARLIER_RECORDINGS = "perf.data.old before.data after.data a1 a2 a3 a4 a5 b1 b2 b3 b4 b5".split()

# The examples were recorded by the clock, which is the default only where there are no counters.
# None may sample what it did not start.
LAUNCHER = f"""#!/bin/sh
case "$* " in record*" -"[ptaC]" "*) echo "list this block in NOT_RUN" >&2; exit 1 ;; esac
if [ "$1" = record ]; then shift; set -- record -e cpu-clock:u "$@"; fi
exec {shlex.quote(str(BUILD / "hotloop"))} "$@"
"""

# What differs between runs, machines and compilers.
INSTRUCTION = re.compile(r"^[^a-z]*[a-z][a-z0-9]+ +[-%$(*0-9]\S*( +#.*)?$")
VARYING = re.compile(
    r"""  \ \ \#\ .*               # a remark in a listing
        | ,\ [\d.]+\ ns\ each      # which a busy machine may not let `why` measure
        | /[\w./-]*/               # a folder
        | :u\b | \.constprop\.\d+ | \b(?:[mµ]?s|[kKMG]i?B)\b
        | [-+]?\d[\w,.]*%?         # a number
        | [│├╰╭─▶█]
    """,
    re.X,
)

# Numbers for placeholders, and a path that exists where an option checks that.
STAND_INS = {r"\bPID\b": "1", r"(--symfs|--binary) \S+": r"\1 ."}

each_page = pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)


def shape(line):
    return "an instruction" if INSTRUCTION.match(line) else " ".join(VARYING.sub("", line).split())


def is_run(page, block):
    return not any(name == page.name and block.text.startswith(start) for name, start in NOT_RUN)


def bash(workspace, script):
    """What it prints on both streams."""
    path = {"PATH": f"{workspace / 'bin'}:{workspace.environment['PATH']}"}
    result = workspace.run("bash", "-euo", "pipefail", "-c", script, env=path)
    return result.stdout + result.stderr


def furnish(workspace):
    (workspace / "bin").mkdir()
    (workspace / "bin/hotloop").write_text(LAUNCHER)
    (workspace / "bin/hotloop").chmod(0o755)
    for folder in ("examples", "tests"):
        (workspace / folder).symlink_to(REPOSITORY / folder)


@pytest.fixture(scope="module")
def recorded(module_workspace):
    """A folder with `program`, its perf.data and an archive."""
    workspace = module_workspace
    program = workspace.compile(REPOSITORY / "examples/matmul.c", output="program")
    workspace.record(program, 2, options=["-g"])
    workspace.hotloop("archive", "-o", "fast.tar.zst")
    return workspace


@pytest.fixture
def reader(workspace, recorded, page):
    """A folder with the files that the page takes for granted."""
    furnish(workspace)
    for name in ("program", "perf.data", "fast.tar.zst"):
        shutil.copy(recorded / name, workspace.path)
    if page.name == "diff.md":
        for name in EARLIER_RECORDINGS:
            shutil.copy(recorded / "perf.data", workspace / name)
    if page.name == "branches.md":
        traces.pt_by_cpu(Scenes(workspace)["indirect"]).write(workspace / "perf.data")
    if page.name == "pgo.md":
        require("clang", "clang++")
    return workspace


def run_transcript(workspace, text):
    before, *steps = re.split(r"^\$ ", text, flags=re.M)
    assert steps and not before
    for step in steps:
        command, *shown = step.splitlines()
        printed = bash(workspace, command)
        shapes = {shape(line) for line in printed.splitlines()}
        for line in shown:
            if line and not re.search("^…|⋯", line):
                assert shape(line) in shapes, f"`{command}` has nothing like\n{line}\nin\n{printed}"


def apply_change(workspace, text):
    header, *lines = text.splitlines(keepends=True)
    file = workspace / header.split()[1]
    old, new = ("".join(line[1:] for line in lines if line[0] in marks) for marks in ("- ", "+ "))
    assert file.read_text().count(old) == 1
    file.write_text(file.read_text().replace(old, new))


def run_tests(workspace, text):
    names = {}
    exec(f"from support import *\n{text}", names)
    fixtures = {"workspace": workspace, "trio": workspace.compile("trio.c", output="fixture")}
    tests = [value for name, value in names.items() if name.startswith("test_")]
    assert tests
    for test in tests:
        test(*(fixtures[name] for name in inspect.signature(test).parameters))


RUNNERS = {"sh": bash, "console": run_transcript, "diff": apply_change, "python": run_tests}


def blocks_to_run(page):
    return [block for block in manual.blocks(page) if is_run(page, block)]


@pytest.mark.parametrize(
    "page",
    [p for p in manual.PAGES if blocks_to_run(p) and p.name != TERMINAL_PAGE],
    ids=lambda page: page.name,
)
def test_examples_run(reader, page):
    for block in blocks_to_run(page):
        assert block.language in RUNNERS, f"run this block, or list it in NOT_RUN:\n{block.text}"
        RUNNERS[block.language](reader, block.text)


@pytest.mark.parametrize("page", [REPOSITORY / "docs" / TERMINAL_PAGE], ids=[TERMINAL_PAGE])
def test_examples_open_the_browser(reader, tmux, page):
    (block,) = blocks_to_run(page)
    for line in block.text.splitlines():
        tmux.start(*shlex.split(line, comments=True)[1:])
        tmux.wait("Functions.*Loops.*Calls", "multiply|matmul")
        tmux.press("q")
        assert tmux.exit_status() == 0


def test_each_block_that_is_not_run_exists():
    pages = {page.name: page for page in manual.PAGES}
    for name, start in NOT_RUN:
        assert sum(block.text.startswith(start) for block in manual.blocks(pages[name])) == 1


def check_parses(workspace, line):
    """With --help before them, options are read and checked but nothing is done."""
    line = re.sub(r" [|>] .*", "", line)
    for pattern, value in STAND_INS.items():
        line = re.sub(pattern, value, line)
    words = shlex.split(line, comments=True)
    has_two_words = words[1:2] == ["pgo"] or words[1:3] == ["cache", "prune"]
    named = 3 if has_two_words else 2 if re.fullmatch("[a-z]+", "".join(words[1:2])) else 1
    usage = workspace.hotloop(*words[1:named], "--help", *words[named:]).stdout
    assert usage.startswith(f"Usage: {' '.join(words[:named])} "), line


@each_page
def test_every_command_line_parses(workspace, page):
    lines = [line for block in manual.blocks(page) for line in block.text.splitlines()]
    for line in [line.removeprefix("$ ") for line in lines] + manual.quoted(page.read_text()):
        if re.match("hotloop( |$)", line) and not re.search(r"[\[…]", line):
            check_parses(workspace, line)


def test_the_examples_in_help_parse(workspace):
    overview = workspace.hotloop("--help").stdout
    names = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", overview.split("Examples")[0], re.M)
    text = overview + "".join(workspace.hotloop(*n.split(), "--help").stdout for n in names)
    lines = re.findall(r"^  (hotloop(?: \S+)*)", text, re.M)
    assert len(lines) > len(names) > 10
    for line in lines:
        check_parses(workspace, line)


def anchors(page):
    titles = (title.lower() for title, _ in manual.sections(page))
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}


@each_page
def test_links_and_paths_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
    layers = {folder.name: "src" for folder in (REPOSITORY / "src").iterdir()}
    roots = {**layers, **dict.fromkeys(["src", "tests", "scripts", "docs", "examples"], "")}
    for span in manual.quoted(page.read_text()):
        if (found := re.fullmatch(r"([a-z]+)/[a-z0-9_./-]*", span)) and found[1] in roots:
            assert (REPOSITORY / roots[found[1]] / span).exists(), span


def test_the_readme_lists_every_page():
    readme, *pages = manual.PAGES
    listed = [re.search(r"\((.*)\)", row[0])[1] for row in manual.rows(readme.read_text(), "Page")]
    assert sorted(listed) == sorted(f"docs/{page.name}" for page in pages)
