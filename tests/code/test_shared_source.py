"""Which source files go into a page: being named by a binary is not enough."""

import pytest
from support import recording_of

MARK = "the secret ingredient"
PROGRAM = f"int main(void) {{ return 0; }} // {MARK}\n" + "\n" * 40 + "// far from any code\n"


def write(path, text=PROGRAM):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def export(workspace, source, *arguments, directory="tree/build", claimed=None):
    """Compiles in `directory`, which the binary then calls `claimed`."""
    folder = workspace / directory
    folder.mkdir(parents=True, exist_ok=True)
    renaming = [f"-fdebug-prefix-map={folder}={claimed}"] if claimed else []
    workspace.run("env", "-C", folder, "gcc", "-g", *renaming, "-xc", source, "-c", "-o", "a.o")
    program = workspace.compile(folder / "a.o", output="program")
    recording_of(program, {"main": 1}).write(workspace / "perf.data")
    assert MARK in workspace.hotloop("annotate").stdout
    return workspace.hotloop("export", "--to", "html", *arguments)


def assert_left_out(result, source, why="is outside the tree"):
    assert MARK not in result.stdout
    assert f"{source} {why}" in result.stderr


def test_only_lines_that_are_shown_go_in_and_the_user_is_told(workspace):
    result = export(workspace, write(workspace / "tree/build/deep/a.c"))
    assert MARK in result.stdout and "far from any code" not in result.stdout
    assert "the page holds 1 line of source from 1 file" in result.stderr


def test_no_source_leaves_it_out(workspace):
    result = export(workspace, write(workspace / "tree/build/a.c"), "--no-source")
    assert MARK not in result.stdout and "source" not in result.stderr


@pytest.mark.parametrize("marker", [".git/HEAD", "CMakeLists.txt"])
def test_a_build_folder_vouches_for_the_project_around_it(workspace, marker):
    source = write(workspace / "tree/src/a.c")
    assert_left_out(export(workspace, source), source)
    write(workspace / "tree" / marker, "")
    assert MARK in export(workspace, source).stdout


def test_and_for_the_tree_that_cmake_was_given(workspace):
    source = write(workspace / "beside/src/a.c")
    entry = f"#\r\nCMAKE_HOME_DIRECTORY:INTERNAL={workspace / 'beside'}\r\n"
    write(workspace / "tree/build/CMakeCache.txt", entry)
    assert MARK in export(workspace, source).stdout


def test_a_source_map_vouches_for_its_target(workspace):
    source = write(workspace / "tree/build-secrets/a.c")
    assert_left_out(export(workspace, source), source)
    mapping = f"{source.parent}={source.parent}"
    assert MARK in export(workspace, source, "--source-map", mapping).stdout


def test_a_file_needs_the_extension_of_source(workspace):
    source = write(workspace / "tree/build/notes.txt")
    assert_left_out(export(workspace, source), source, "has no extension of source code")


@pytest.mark.parametrize(
    "target, why", [("elsewhere/a.c", "is outside"), ("tree/build/key", "has no")]
)
def test_a_link_is_judged_by_its_target(workspace, target, why):
    link = workspace / "tree/build/a.c"
    link.parent.mkdir(parents=True)
    link.symlink_to(write(workspace / target))
    assert_left_out(export(workspace, link), link, why)


def test_the_root_as_compilation_directory_opens_nothing(workspace):
    source = write(workspace / "elsewhere/a.c")
    assert_left_out(export(workspace, source, claimed="/"), source)


def test_a_home_vouches_only_for_what_is_directly_in_it(workspace):
    write(workspace.home / ".git/HEAD", "")
    assert MARK in export(workspace, write(workspace.home / "a.c"), directory="home").stdout
    source = write(workspace.home / "private/a.c")
    for directory in "home", "home/build":
        assert_left_out(export(workspace, source, directory=directory), source)
