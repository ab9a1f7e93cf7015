"""Text, JSON and CSV agree, and names from a recording stay text in each."""

import csv
import io
import re

import pytest

from support import TRIO_COUNTS, Event, PerfData, counts, recording_of

HOSTILE_NAMES = [
    b'a"b,c\\d',
    b"two\nlines\r\t",
    b"\x1b[2J\x1b]0;x\x07",
    b"\xc2\x9b2J\x7f",
    b"caf\xe9 \xff\xc3",
    b"\xed\xa0\x80\xc0\xaf",
    "\u202eright".encode(),
    b"%s%n%999d",
    "日本語".encode(),
]
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e]")
COMMANDS = [["perf.data"], ["info"], ["report", "-s", "comm,dso,sym"], ["annotate"]]


def csv_rows(workspace, *arguments):
    text = workspace.hotloop(*arguments, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text, newline=""), strict=True))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


def write_recording_named(workspace, trio, name):
    """Uses the name for the event, the host, the thread, a missing file and a function's file."""
    renamed = workspace / name.decode(errors="surrogateescape")
    new_symbol = "alpha=" + renamed.name
    workspace.run("objcopy", "--redefine-sym", new_symbol, trio, renamed, text=False)
    data = PerfData(Event(renamed.name))
    data.features[3] = data.string(name)
    data.comm(name, exec=True)
    data.sample(data.load(trio, path=renamed) + trio.address("alpha"), repeat=2)
    data.mmap(0x1000, 0x1000, b"/absent/" + name)
    data.sample(0x1000)
    data.write(workspace / "perf.data")


@pytest.mark.parametrize("name", HOSTILE_NAMES)
def test_names_cannot_drive_a_terminal(workspace, trio, name):
    write_recording_named(workspace, trio, name)
    for command in COMMANDS:
        result = workspace.hotloop(*command)
        assert not CONTROLS.search(result.stdout + result.stderr), command
        assert not re.search("^lines", result.stdout + result.stderr, re.M), command


@pytest.mark.parametrize("name", HOSTILE_NAMES)
def test_names_survive_json(workspace, trio, name):
    write_recording_named(workspace, trio, name)
    answers = [workspace.json(*command) for command in COMMANDS]
    row = answers[2]["rows"][0]
    if "\ufffd" in name.decode(errors="replace"):
        assert row["comm"].encode() and row["comm"] == row["raw_symbol"]
    else:
        assert row["comm"] == row["raw_symbol"] == answers[2]["event"] == name.decode()


@pytest.mark.parametrize("name", HOSTILE_NAMES)
def test_names_stay_in_their_csv_cells(workspace, trio, name):
    write_recording_named(workspace, trio, name)
    rows = csv_rows(workspace, "report", "-s", "comm,dso,sym")
    assert [row["samples"] for row in rows] == ["2", "1"]
    assert name != HOSTILE_NAMES[0] or rows[0]["comm"] == name.decode()


@pytest.mark.parametrize("start", "=+-@")
def test_names_are_not_spreadsheet_formulas(workspace, start):
    data = PerfData()
    data.comm(f"{start}SUM(A1)")
    data.sample(0x1000)
    data.write(workspace / "perf.data")
    (row,) = csv_rows(workspace, "report", "-s", "comm")
    assert row["comm"][0] != start and row["comm"].endswith("SUM(A1)")


def test_the_formats_agree(workspace, trio):
    rows = workspace.report(recording_of(trio))["rows"]
    columns = ("dso", "symbol", "raw_symbol", "samples", "period")
    assert [[row[column] for column in columns] for row in csv_rows(workspace, "report")] == [
        [str(row[column]) for column in columns] for row in rows
    ]
    text = workspace.hotloop("report", "--stdio").stdout
    assert re.search(r"50\.0.*alpha.*\n.*33\.3.*beta.*\n.*16\.[67].*omega", text)


def test_json_and_csv_hold_every_row(workspace):
    data = PerfData()
    data.sample(0x1000, period=10**6, repeat=1000)
    for pid in range(1000, 4000):
        data.sample(0x1000, pid=pid, period=1)
    assert len(workspace.report(data, "-s", "pid")["rows"]) == 3001
    assert len(csv_rows(workspace, "report", "-s", "pid")) == 3001


def test_notes_go_to_standard_error(workspace, trio):
    data = recording_of(trio)
    data.lost(5)
    (entry,) = workspace.report(data)["notes"]
    result = workspace.hotloop("report", "-i", workspace / "perf.data")
    assert entry["message"] in " ".join(result.stderr.split())
    assert "lost" not in result.stdout


@pytest.mark.parametrize("command", COMMANDS[::3], ids=["summary", "annotate"])
def test_colour_and_ascii(workspace, trio, command):
    recording_of(trio).write(workspace / "perf.data")
    plain = workspace.hotloop(*command).stdout
    coloured = workspace.hotloop(*command, "--color", "always").stdout
    assert "\x1b" not in plain and "\x1b" in coloured
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured).split() == plain.split()
    assert workspace.hotloop(*command, "--ascii").stdout.isascii()


def test_the_summary_fits_a_screen(workspace, trio):
    data = recording_of(trio)
    for index in range(200):
        data.mmap(0x1000, 0x1000, f"/absent/{index}.so")
        data.sample(0x1000)
    data.write(workspace / "perf.data")
    result = workspace.hotloop()
    assert "alpha" in result.stdout and "cpu-clock" in result.stdout
    assert len((result.stdout + result.stderr).splitlines()) <= 50


@pytest.mark.parametrize("syntax", ["att", "intel"])
def test_a_listing_is_objdumps(workspace, trio, syntax):
    recording_of(trio).write(workspace / "perf.data")
    functions = workspace.json("annotate", "-M", syntax)["functions"]
    assert list(counts(functions, "symbol").items()) == list(TRIO_COUNTS.items())
    dump = workspace.run("objdump", "--disassemble=alpha", "--no-show-raw-insn", "-M", syntax, trio)
    theirs = re.findall(r"^ +(\w+):\t(\S+) *(?:(\w+) <)?", dump.stdout, re.M)
    ours = [
        (each["address"][2:], each["text"].split()[0], (each["target"] or "")[2:])
        for each in functions[0]["instructions"]
    ]
    assert ours == theirs


def test_a_listing_shows_events_side_by_side(workspace, trio):
    data = PerfData(Event("cycles"), Event("cache-misses"))
    start = data.load(trio) + trio.address("alpha")
    last = start + trio.symbol("alpha").size - 1
    for event, at_start, at_last in [(data.events[0], 3, 1), (data.events[1], 1, 4)]:
        data.sample(start, event=event, repeat=at_start)
        data.sample(last, event=event, repeat=at_last)
    data.write(workspace / "perf.data")
    text = workspace.hotloop("annotate", "alpha").stdout
    assert re.search(r"75\.0.* 20\.0", text) and re.search(r"25\.0.* 80\.0", text)


@pytest.mark.parametrize("others, is_shown", [(100, True), (1000, False)])
def test_text_spares_the_reader_a_note_on_a_stray_sample(workspace, trio, others, is_shown):
    data = recording_of(trio, {"alpha": others})
    data.sample(0x1000)
    (entry,) = workspace.report(data)["notes"]
    assert (entry["message"] in workspace.hotloop("report").stderr) == is_shown
    assert entry["message"] in workspace.hotloop("info").stderr


@pytest.mark.parametrize("in_library, is_told", [(4, False), (12, True)])
def test_the_summary_points_to_the_callers_of_system_libraries(
    workspace, trio, in_library, is_told
):
    data = recording_of(trio)
    data.mmap(0x1000, 0x1000, "/usr/lib/libabsent.so")
    data.sample(0x1000, repeat=in_library)
    data.write(workspace / "perf.data")
    advice = "% is in the kernel and system libraries. To see what calls them, record with -g"
    assert (advice in workspace.hotloop().stdout) == is_told


@pytest.mark.parametrize(
    "arguments, format",
    [
        ("-o a.html", "html"),
        ("-o a.htm", "html"),
        ("-o a.html.folded", "folded"),
        ("-o a.pprof", "pprof"),
        ("-o a.pb.gz", "pprof"),
        ("--to folded -o a.html", "folded"),
    ],
)
def test_a_suffix_chooses_the_export_unless_to_does(workspace, trio, arguments, format):
    recording_of(trio).write(workspace / "perf.data")
    workspace.hotloop("export", *arguments.split())
    expected = workspace.hotloop("export", "--to", format, text=False).stdout
    assert (workspace / arguments.split()[-1]).read_bytes() == expected != b""


@pytest.mark.parametrize("name", ["a.json", "a.prof", "a.html.gz", "html", "-"])
def test_an_unclear_suffix_chooses_no_export(workspace, trio, name):
    recording_of(trio).write(workspace / "perf.data")
    assert "with --to" in workspace.hotloop("export", "-o", name, status=2).stderr
    assert not (workspace / name).exists()
