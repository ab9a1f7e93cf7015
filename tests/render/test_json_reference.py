"""docs/json.md has every field and note code that hotloop prints, and no others."""

import re
from collections import defaultdict

import pytest

from support import REPOSITORY, Event, Field, PerfData, manual, traces
from support.llvm_profile import Function, raw_profile
from support.perf_event import USUAL_FIELDS
from support.scenes import Scenes

PAGE = REPOSITORY / "docs/json.md"
SUMMARY_PARTS = {"events": "info", "rows": "report", "loops": "loops", "waits": ""}
TYPES = {
    "string": lambda value: type(value) is str,
    "address": lambda value: type(value) is str and re.fullmatch("0x[0-9a-f]+", value),
    "integer": lambda value: type(value) is int,
    "number": lambda value: type(value) in (int, float),
    "boolean": lambda value: type(value) is bool,
    "array": lambda value: type(value) is list,
}
UNMAPPED, L1_HIT = 0x1234, 0xA << 5
RATIO_EVENTS = "cycles instructions cache-misses branch-misses".split()
WHOLE_EVENTS = """cache-references branches L1-dcache-loads L1-dcache-load-misses LLC-loads
    LLC-load-misses""".split()

# Between them these print every field.
RUNS = {
    "": ["-i events.data", "-i waits.data"],
    "info": ["-i events.data"],
    "report": [
        "-i events.data --children -e cycles,instructions",
        "-i events.data -s comm,pid,tid,cpu,srcline,srcfile,inline",
        "-i clock.data -s time",
    ],
    "loops": ["-i events.data --children", "-i fewer.data", "-i trace.data"],
    "annotate": ["-i events.data", "-i trace.data"],
    "calls": ["-i events.data", "-i trace.data -e calls main"],
    "branches": ["-i trace.data"],
    "diff": ["events.data fewer.data --by loop", "events.data fewer.data multiply"],
    "archive": ["-i events.data"],
    "cache": [""],
    "pgo show": ["made-up.profraw"],
}


@pytest.fixture(scope="module")
def reference():
    """The type of each field, by command and by the arrays that lead to it."""
    common = {
        name: kind
        for names, kind, _ in manual.rows(PAGE.read_text(), "Field", "Type")
        for name in manual.quoted(names)
    }
    types = defaultdict(dict)
    for title, text in manual.sections(PAGE):
        command = title.strip("`").removeprefix("hotloop").strip()
        for place, names, kind, _ in manual.rows(text, "In", "Field"):
            if place:
                fields = types[command, place.strip("`").removeprefix("Top")]
            fields.update((name, kind or common[name]) for name in manual.quoted(names))
    return dict(types)


def write_samples(workspace, name, program, event_names):
    """A sample of each event, with a chain and a memory access, at each instruction."""
    fields = USUAL_FIELDS | Field.CALLCHAIN | Field.WEIGHT | Field.DATA_SRC
    events = [Event(name, fields) for name in event_names]
    data = PerfData(*events)
    base = data.load(program)
    for address in [UNMAPPED, *(base + at for at, _ in program.instructions("multiply"))]:
        for event in events:
            data.sample(address, event=event, callchain=[address], weight=9, data_source=L1_HIT)
    data.write(workspace / name)


@pytest.fixture(scope="module")
def inputs(module_workspace):
    workspace = module_workspace
    program = workspace.compile(REPOSITORY / "examples/matmul.c")
    write_samples(workspace, "events.data", program, RATIO_EVENTS + WHOLE_EVENTS)
    write_samples(workspace, "fewer.data", program, RATIO_EVENTS)
    write_samples(workspace, "clock.data", program, ["cpu-clock"])
    waits = PerfData(Event("cpu-clock", USUAL_FIELDS))
    waits.switch(is_out=True)
    waits.switch()
    waits.write(workspace / "waits.data")
    traces.bts(Scenes(workspace)["indirect"]).write(workspace / "trace.data")
    functions = [Function("f", [3], calls=[{0x10: 2, 0x20: 1}]), Function("g", [2], address=0x10)]
    (workspace / "made-up.profraw").write_bytes(raw_profile(functions))
    (workspace.home / ".debug/hotloop/0123456789abcdef").mkdir(parents=True)
    return workspace


def walk(command, place, row):
    """Yields each object with the command and place under which it is described."""
    yield (command, place), row
    for name, value in row.items():
        for inner in value if type(value) is list else ():
            if type(inner) is dict:
                owner = "Notes" if name == "notes" else command or SUMMARY_PARTS[name]
                described_as = "calls" if name == "own_callers" else name
                yield from walk(owner, f"{place}.{described_as}".lstrip("."), inner)


def check_answer(reference, command, answer):
    """Gives the fields that it has, by place."""
    seen = defaultdict(set)
    for place, row in walk(command, "", answer):
        for name, value in row.items():
            name = re.sub(r".*\.", "EVENT.", name)
            assert name in reference[place], f"{name} is not described in {place}"
            kind = reference[place][name]
            is_null = value is None and kind.endswith("?")
            assert is_null or TYPES[kind.rstrip("?")](value), f"{name} in {place} is {value!r}"
            seen[place].add(name)
    return seen


@pytest.mark.parametrize("command", RUNS)
def test_answers_have_the_fields_and_types_that_are_described(reference, inputs, command):
    seen = defaultdict(set)
    for arguments in RUNS[command]:
        answer = inputs.json(*command.split(), *arguments.split())
        for place, names in check_answer(reference, command, answer).items():
            seen[place] |= names
    described = {place: set(fields) for place, fields in reference.items() if place[0] == command}
    assert described
    for place, fields in described.items():
        assert seen[place] == fields


def test_no_view_has_a_column_that_is_not_described(reference):
    """For a field that none of the runs above brings out."""
    sources = [path for layer in ("view", "pgo") for path in REPOSITORY.glob(f"src/{layer}/**/*.c")]
    code = "".join(path.read_text() for path in sources)
    columns = set(re.findall(r'(?:_column|page_add_fact)\(\s*[^,;]+,\s*"([a-z0-9_]+)",', code))
    assert len(columns) > 50
    assert not columns - {name for fields in reference.values() for name in fields}


def test_the_note_codes_are_those_that_are_described():
    header = (REPOSITORY / "src/base/note_codes.h").read_text()
    rows = manual.rows(PAGE.read_text(), "About", "Code")
    described = [code for _, codes, _ in rows for code in manual.quoted(codes)]
    assert sorted(described) == sorted(re.findall(r'#define \w+ "(.*)"', header))
