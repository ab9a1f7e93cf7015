"""The overview's pointer to the functions of a Python script."""

import pytest
from support.jit import CODE, jit_recording, map_lines
from support.stacks import USER_MARKER, chain_event


@pytest.mark.parametrize("has_names", [True, False])
def test_time_in_pythons_interpreter_points_to_the_scripts_functions(workspace, has_names):
    data = jit_recording(event=chain_event())
    data.mmap(0x1000, 0x1000, "/opt/absent/python3.13")
    data.sample(0x1000, callchain=[USER_MARKER, 0x1000, CODE + 4], repeat=10)
    data.write(workspace / "perf.data")
    (workspace / "names.map").write_text(map_lines((0, 16, "py::main:app.py")))
    options = ("--jit", "100=names.map") if has_names else ()
    assert ("look for py::" in workspace.hotloop(*options).stdout) == has_names
