"""The project's own checks and scripts fail when they should."""

import sys

import pytest

from support import REPOSITORY

SCRIPTS = REPOSITORY / "scripts"


def check_layers(workspace, path, line, status):
    source = workspace / "src" / path
    source.parent.mkdir(parents=True)
    source.write_text(f"// A comment.\n{line}\n")
    return workspace.run(sys.executable, SCRIPTS / "check_layers.py", "src", status=status).stderr


@pytest.mark.parametrize(
    "path, line, complaint",
    [
        ("base/a.c", '#include "cli/options.h"', "a.c:2: base must not include cli"),
        ("code/deep/a.h", "#include <view/table.h>", "code must not include view"),
        ("isa/a.c", '#include "base/../code/image.h"', "by its path"),
        ("format/a.c", '#include "base/file.h"', "file system"),
        ("format/a.c", 'FILE *file = fopen(path, "r");', "file system"),
        ("extras/a.c", "", "not among the layers"),
    ],
)
def test_layer_check_refuses(workspace, path, line, complaint):
    assert complaint in check_layers(workspace, path, line, status=1)


def test_layer_check_allows_including_downwards(workspace):
    assert check_layers(workspace, "code/a.c", '#include "base/file.h"', status=0) == ""


def stand_ins(workspace, **scripts):
    """An environment in which these shell scripts replace the programs of their names."""
    folder = workspace / "bin"
    folder.mkdir()
    for name, script in scripts.items():
        program = folder / name.replace("_", "-")
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    return {"PATH": f"{folder}:{workspace.environment['PATH']}"}


def apt_stand_ins(workspace, installed, apt_status):
    return stand_ins(
        workspace,
        dpkg_query=f"echo '{installed}'",
        apt_get=f'echo "apt-get $*"; exit {apt_status}',
        sudo='exec "$@"',
    )


def install(workspace, installed, apt_status):
    env = apt_stand_ins(workspace, installed, apt_status)
    return workspace.run(SCRIPTS / "install-packages", "record", env=env, status=apt_status).stderr


def test_installed_packages_are_left_alone(workspace):
    assert install(workspace, "installed linux-perf", apt_status=0) == ""


def test_a_removed_package_is_installed(workspace):
    said = install(workspace, "installed gcc\nconfig-files linux-perf", apt_status=0)
    assert "install -y --no-install-recommends linux-perf\n" in said


def test_packages_that_cannot_be_installed_are_named(workspace):
    assert install(workspace, "installed gcc", apt_status=1).endswith("install linux-perf\n")


@pytest.mark.parametrize("answer, status", [("\n", 0), ("yes\n", 0), ("n\n", 1)])
def test_on_a_terminal_it_asks_before_installing(workspace, answer, status):
    env = apt_stand_ins(workspace, "installed gcc", apt_status=0)
    command = ["script", "-qec", f"{SCRIPTS}/install-packages record", "/dev/null"]
    said = workspace.run(*command, env=env, input=answer.encode(), status=status).stdout
    assert "will install them: linux-perf" in said
    assert ("apt-get -q install" in said) == (status == 0)


@pytest.mark.parametrize("reason, status", [("perf7 is not installed", 0), ("gcc is missing", 1)])
def test_only_an_expected_skip_passes(workspace, reason, status):
    (workspace / "test_one.py").write_text(f"import pytest\ndef test(): pytest.skip('{reason}')")
    options = ["-p", "support.tiers", f"--expected-skips={REPOSITORY}/.ci/expected-skips"]
    env = {"PYTHONPATH": str(REPOSITORY / "tests")}
    workspace.run(sys.executable, "-m", "pytest", *options, env=env, status=status)


def test_a_sanitizer_report_does_not_pass_for_an_expected_failure(workspace):
    source = workspace / "overflow.c"
    source.write_text("int main(int count, char **words) { return (count + 2147483647) / 2; }")
    flags = ["-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    with pytest.raises(AssertionError, match="signed integer overflow"):
        workspace.run(workspace.compile(source, flags=flags), status=1)
