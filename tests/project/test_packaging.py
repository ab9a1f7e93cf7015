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


SHELLS = {
    "bash": ". {}/share/bash-completion/completions/hotloop",
    "zsh": "exec zsh -f\nfpath+={}/share/zsh/vendor-completions; autoload compinit; compinit -uD",
}
COMPLETIONS = {
    "anno": "annotate",
    "help ann": "help annotate",
    "pgo m": "pgo merge",
    "--asc": "--ascii",
    "-i ann": "-i annual.data",
    "annual.data ann": "annual.data annual.data",
    "report --sor": "report --sort",
    "report -s dso,srcl": "report -s dso,srcline",
    "report --format=j": "report --format=json",
    "annotate main --view as": "annotate main --view asm",
    "export --to ht": "export --to html",
    "info --vie": "info --vie",
    "record --call-graph dw": "record --call-graph dwarf",
    "record -g sha256su": "record -g sha256sum",
    "record -o ann": "record -o annual.data",
    "record ./ann": "record ./annual.data",
    "record sha256sum ann": "record sha256sum annual.data",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_choices_and_files(workspace, prefix, tmux, shell):
    require(shell)
    (workspace / "annual.data").touch(mode=0o755)
    tmux.start("--version")
    for line in SHELLS[shell].format(prefix).splitlines():
        tmux.run(line)
    tmux.run("PS1='> '; clear")
    tmux.wait(r"\A>$")
    for typed, completed in COMPLETIONS.items():
        tmux.type(f"hotloop {typed}\t@")
        screen = tmux.wait("@")
        assert screen.lines[0].rstrip(" ,=@") == f"> hotloop {completed}"
        tmux.after("C-u", without="@")


@pytest.mark.parametrize("command, option", [("report", "--sort"), ("export", "--to")])
def test_help_offers_the_choices_that_there_are(workspace, command, option):
    offered = re.search(rf"{option} (\w+\|[\w|-]+)", workspace.hotloop(command, "--help").stdout)
    refusal = workspace.hotloop(command, option, "other", status=2).stderr
    assert re.search(r"choose from (.*) \(", refusal)[1].split(", ") == offered[1].split("|")
