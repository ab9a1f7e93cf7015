"""Follows the scenes of tests/programs/traced.cpp."""

import functools

import pytest

from .execution import Execution

RETPOLINES = ("-mindirect-branch=thunk", "-mfunction-return=thunk", "-fcf-protection=none")


def follow_text(workspace, program, argument):
    result = workspace.tool("follow_program", program, argument, status=(0, 1))
    if result.returncode:
        pytest.skip("programs cannot be followed here: that takes x86-64 and ptrace")
    return result.stdout


def follow(workspace, program, argument):
    return Execution.parse(follow_text(workspace, program, argument))


class Scenes:
    """Builds and follows each once. The program is static, so that all of it has names."""

    def __init__(self, workspace):
        self.workspace = workspace

    @functools.cache
    def program(self, *flags):
        options = dict(
            flags=["-static", *flags], compiler="g++", output="".join(["traced", *flags])
        )
        return self.workspace.compile("traced.cpp", **options)

    @functools.cache
    def follow(self, scene, *flags):
        return follow(self.workspace, self.program(*flags), scene)

    def __getitem__(self, scene):
        return self.follow("indirect", *RETPOLINES) if scene == "retpolines" else self.follow(scene)
