"""Listings that are made and drawn side by side: many functions, and one long one."""

import csv
import io

import pytest
from support import counts, recording_of
from support.listing import is_instruction, listings

FUNCTIONS, STATEMENTS = 150, 3000  # several batches, and several slices
SAMPLES = {f"short_{number}": number + 1 for number in range(FUNCTIONS)} | {"long_one": 1}


@pytest.fixture(scope="module")
def recording(module_workspace):
    source = module_workspace / "many.c"
    source.write_text(
        "volatile int sink;\n"
        + "".join(f"void short_{i}(void) {{ sink = {i}; }}\n" for i in range(FUNCTIONS))
        + "void long_one(void) {\n"
        + "".join(f"sink = {i};\n" for i in range(STATEMENTS))
        + "}\nint main(void) {}\n"
    )
    path = module_workspace / "many.data"
    recording_of(module_workspace.compile(source, flags=["-gz"]), SAMPLES).write(path)
    return path


@pytest.mark.parametrize("form", ["text", "json", "csv"])
def test_any_number_of_workers_gives_the_same(workspace, recording, form):
    command = ["annotate", "-i", recording, "--all", "--percent-limit", "0", "--format", form]
    assert len({workspace.hotloop(*command, "-j", jobs).stdout for jobs in "125"}) == 1


def test_every_function_is_listed_once(workspace, recording):
    functions = workspace.json("annotate", "-i", recording)["functions"]
    assert len(functions) == len(SAMPLES) and counts(functions, "symbol") == SAMPLES

    text = workspace.hotloop("annotate", "-i", recording, "--format", "csv").stdout
    assert [row["address"] for row in csv.DictReader(io.StringIO(text))] == [
        instruction["address"] for function in functions for instruction in function["instructions"]
    ]


def test_a_long_function_keeps_its_order(workspace, recording):
    command = ["annotate", "-i", recording, "--all", "-j", "4", "long_one"]
    ((_, rows),) = listings(workspace.hotloop(*command).stdout)
    stores = [row.text for row in rows if is_instruction(row) and "sink(%rip)" in row.text]
    assert [int(text.split("$")[1].split(",")[0], 16) for text in stores] == list(range(STATEMENTS))
