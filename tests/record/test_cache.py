"""`hotloop cache` and `hotloop cache prune`."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from support.paths import BUILD
from support.recorder import needs_root, require_recorder


@pytest.fixture
def cache(workspace):
    """Holds `one`, which hotloop recorded, and `sub/two`, which perf did."""
    require_recorder()
    workspace.compile("trio.c", flags=["-static"], output="one")
    workspace.compile("trio.c", flags=["-static", "-O1"], output="sub/two")
    workspace.record("sub/two", output="two.data")
    workspace.hotloop("record", "-e", "cpu-clock:u", "./one")
    return workspace.home / ".debug"


def builds(workspace, *arguments):
    rows = workspace.json("cache", *arguments)["builds"]
    return {os.path.basename(row["path"]): row for row in rows if row["path"][0] != "["}


def test_builds_are_listed_and_chosen(workspace, cache):
    found = builds(workspace)
    assert {name: row["kept_by"] for name, row in found.items()} == dict(one="hotloop", two="perf")
    assert found["one"]["bytes"] >= (workspace / "one").stat().st_size
    assert found["one"]["build_id"] in workspace.run("readelf", "-n", "one").stdout
    for word in ["two", "./sub", workspace / "sub/two", found["two"]["build_id"][:8]]:
        assert list(builds(workspace, word)) == ["two"]
    assert not builds(workspace, workspace / "su")
    assert builds(workspace, ".") == found


def test_only_what_is_asked_for_is_removed(workspace, cache):
    assert "--all" in workspace.hotloop("cache", "prune", status=2).stderr
    assert not builds(workspace, "prune", "--older-than", "1")
    long_ago = time.time() - 3 * 86400
    for label in cache.glob("hotloop/*/paths/*"):
        os.utime(label, (long_ago, long_ago))
    assert list(builds(workspace, "prune", "--older-than", "2")) == ["one"]
    listed = workspace.run("perf", "buildid-cache", "--list").stdout
    assert "sub/two" in listed and "/one" not in listed
    workspace.hotloop("cache", "prune", "--all")
    assert not list(cache.iterdir())
    assert (workspace / "sub/two").exists()


def test_a_build_stays_until_all_its_paths_are_pruned(workspace, cache):
    shutil.copy(workspace / "one", workspace / "sub/copy")
    workspace.hotloop("record", "-e", "cpu-clock:u", "-o", "copy.data", "sub/copy")
    size = (workspace / "one").stat().st_size
    assert size <= workspace.json("cache", "one", "copy")["bytes"] < 2 * size
    assert builds(workspace, "prune", "./sub")["copy"]["bytes"] == 0
    (workspace / "one").unlink()
    assert "alpha" in workspace.functions("perf.data")
    assert builds(workspace, "prune", "one")["one"]["bytes"] >= size
    assert not builds(workspace) and not list(cache.glob("hotloop/*"))


def test_perfs_hard_link_is_replaced_by_a_copy(workspace, cache):
    workspace.hotloop("record", "-e", "cpu-clock:u", "sub/two")
    (workspace / "sub/two").write_bytes(b"")
    assert "alpha" in workspace.run("perf", "report", "-i", "perf.data", "--stdio").stdout


@needs_root
def test_root_leaves_a_users_cache_theirs(workspace):
    require_recorder()
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        os.chown(home, 65534, 65534)
        workspace.compile("trio.c")
        workspace.run(BUILD / "hotloop", "record", "./trio", env={"HOME": home})
        assert list(Path(home).glob(".debug/hotloop/*/elf"))
        assert {path.lstat().st_uid for path in Path(home).rglob("*")} == {65534}
        assert (workspace / "perf.data").stat().st_uid == 0


def test_a_link_out_of_the_cache_is_not_followed(workspace):
    outside = workspace / "abcdef"
    outside.mkdir()
    (outside / "elf").write_text("mine")
    for folder, name in [(".build-id/ab", "cdef"), ("hotloop", "0123456789abcdef")]:
        (workspace.home / ".debug" / folder).mkdir(parents=True)
        (workspace.home / ".debug" / folder / name).symlink_to(outside)
    assert not builds(workspace, "prune", "--all")
    assert (outside / "elf").exists()
