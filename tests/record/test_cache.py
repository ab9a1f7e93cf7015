"""`hotloop cache` and `hotloop cache prune`."""

import os
import time

import pytest

from support.recorder import require_recorder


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


def test_only_what_is_asked_for_is_removed(workspace, cache):
    assert "--all" in workspace.hotloop("cache", "prune", status=2).stderr
    assert not builds(workspace, "prune", "--older-than", "1")
    long_ago = time.time() - 3 * 86400
    for label in cache.glob("hotloop/*/path"):
        os.utime(label, (long_ago, long_ago))
    assert list(builds(workspace, "prune", "--older-than", "2")) == ["one"]
    listed = workspace.run("perf", "buildid-cache", "--list").stdout
    assert "sub/two" in listed and "/one" not in listed
    workspace.hotloop("cache", "prune", "--all")
    assert not list(cache.iterdir())
    assert (workspace / "sub/two").exists()


def test_a_link_out_of_the_cache_is_not_followed(workspace):
    outside = workspace / "abcdef"
    outside.mkdir()
    (outside / "elf").write_text("mine")
    for folder, name in [(".build-id/ab", "cdef"), ("hotloop", "0123456789abcdef")]:
        (workspace.home / ".debug" / folder).mkdir(parents=True)
        (workspace.home / ".debug" / folder / name).symlink_to(outside)
    assert not builds(workspace, "prune", "--all")
    assert (outside / "elf").exists()
