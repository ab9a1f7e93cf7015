"""What `cmake --install` and the Debian package hold."""

import re

import pytest
from support import BUILD, TRIO_COUNTS, recording_of, require


@pytest.fixture(scope="module")
def prefix(module_workspace):
    module_workspace.run("cmake", "--install", BUILD, "--prefix", module_workspace / "usr")
    return module_workspace / "usr"


def test_the_installed_program_runs_outside_the_checkout(workspace, prefix):
    recording_of(workspace.compile("trio.c")).write(workspace / "perf.data")
    text = workspace.run(prefix / "bin/hotloop", "report").stdout
    assert all(name in text for name in TRIO_COUNTS)
    assert re.fullmatch(r"hotloop \d+\.\d+\.\d+\n", workspace.hotloop("--version").stdout)


def test_the_manual_page_has_all_that_help_has(workspace, prefix):
    require("groff")
    source = workspace.run("zcat", prefix / "share/man/man1/hotloop.1.gz", text=False).stdout
    page = workspace.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=400n", input=source)
    assert page.stderr == ""
    section = workspace.hotloop("--help").stdout.split("Commands")[1].split("Examples")[0]
    names = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", section, re.M)
    assert {"report", "pgo merge"} <= set(names)
    for name in names:
        assert f"hotloop {name} " in page.stdout
        usage = workspace.hotloop(*name.split(), "--help").stdout
        for option in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage, re.M):
            assert option in page.stdout


@pytest.mark.parametrize(
    "typed, offered",
    [
        (["ann"], ["annotate"]),
        (["pgo", "m"], ["merge"]),
        (["report", "--so"], ["--sort", "--source-map"]),
        (["annotate", "main", "--view", "a"], ["auto", "asm"]),
        (["info", "--view"], []),
    ],
)
def test_bash_completes_commands_options_and_choices(workspace, prefix, typed, offered):
    script = '. "$0"; COMP_WORDS=(hotloop "$@"); COMP_CWORD=$#; _hotloop; echo "${COMPREPLY[@]}"'
    completion = prefix / "share/bash-completion/completions/hotloop"
    assert workspace.run("bash", "-c", script, completion, *typed).stdout.split() == offered


def test_zsh_is_given_each_commands_own_options(workspace, prefix):
    require("zsh")
    script = '_arguments() { print -l -- "$@" }; words=(hotloop annotate ""); CURRENT=3; . "$0"'
    completion = prefix / "share/zsh/vendor-completions/_hotloop"
    specs = workspace.run("zsh", "-fc", script, completion).stdout.splitlines()
    assert any(re.fullmatch(r"\*--view=\[.*\]:choice:\(auto asm source mixed\)", s) for s in specs)
    assert not any(spec.startswith("*--sort") for spec in specs)
