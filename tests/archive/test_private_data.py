"""What is made to be handed on holds no stack memory, registers or command arguments."""

import re

import pytest
from support import SHARED_RECORDINGS, Event, Field, Mode, PerfData, note_codes, recording_of
from support.archive import ARCHIVE, members, pack, zstd
from support.perf_event import USUAL_FIELDS
from support.stacks import DEFERRED_MARKER, KERNEL_MARKER, USER_MARKER, chain_event, folded

SECRET = b"hunter2!"
COMMAND_LINE, DEFERRED_CHAIN = 11, 22
KERNEL = 0xFFFFFFFF81000000
PUBLIC = sorted(SHARED_RECORDINGS.glob("*perf/*.data"))


def packed(workspace):
    return zstd((workspace / ARCHIVE).read_bytes(), "-d")


def with_command(data, *words):
    data.features[COMMAND_LINE] = data.pack("I", len(words)) + b"".join(map(data.string, words))
    return data


def answer(workspace, *arguments):
    """The samples one by one with their stacks, and the kinds of note."""
    notes = note_codes(workspace.json("report", "--children", *arguments, status=(0, 1)))
    return workspace.hotloop("script", *arguments).stdout, sorted(notes)


@pytest.fixture
def recorded(workspace):
    """A recording whose stack copies hold a secret."""
    program = workspace.compile("keeps_secret.c")
    workspace.environment["API_TOKEN"] = "envsecret"
    options = ["-F", "500", "--call-graph", "dwarf"]
    recording = workspace.record("env", "PASSWORD=argsecret", program, options=options)
    assert b"envsecret" in recording.read_bytes() and b"argsecret" in recording.read_bytes()
    return recording


def test_an_archive_has_the_same_stacks_and_no_secret(workspace, recorded):
    pack(workspace)
    assert b"envsecret" not in packed(workspace) and b"argsecret" not in packed(workspace)
    assert answer(workspace, "-i", ARCHIVE) == answer(workspace, "-i", recorded)
    assert any(
        stack[-2:] == ("main", "alpha") for stack in folded(workspace, ARCHIVE, "--no-inline")
    )


def test_perf_reads_the_unwound_chains(workspace, recorded):
    (copy,) = (file["member"] for file in pack(workspace) if file["kind"] == "recording")
    (workspace / "copy.data").write_bytes(members(workspace / ARCHIVE)[copy])
    text = workspace.run("perf", "script", "-i", "copy.data", "-F", "ip,sym", "--no-inline").stdout
    assert re.search(r" alpha\n.* main\n", text)


def test_all_is_kept_on_request(workspace, recorded):
    pack(workspace, "--keep-private")
    assert recorded.read_bytes() in members(workspace / ARCHIVE).values()
    assert "argsecret" in workspace.hotloop("export", "--to", "html", "--keep-private").stdout


@pytest.mark.parametrize("kind", ["html", "svg", "firefox", "folded", "llvm-sample"])
def test_no_export_has_a_secret(workspace, recorded, kind):
    assert "argsecret" not in workspace.hotloop("export", "--to", kind).stdout


@pytest.mark.parametrize(
    "words, expected",
    [
        ("perf record -g -- ./trio --key=1 trio", "perf record ... ./trio ..."),
        ("perf record ./trio", "perf record ./trio"),
        ("perf record -p 7 -- curl https://key@host/trio", "perf record ..."),
        ("perf record --config=/etc/trio", "perf record ..."),
    ],
)
def test_the_command_keeps_only_names(workspace, trio, words, expected):
    with_command(recording_of(trio), *words.split()).write(workspace / "perf.data")
    pack(workspace)
    assert workspace.json("info", "-i", ARCHIVE)["inputs"][0]["command"] == expected


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "form", ["file", "pipe", "zstd", "unfinished", "cut", "cut late", "damaged"]
)
def test_every_field_that_holds_data_goes_from_every_form_of_file(workspace, trio, order, form):
    private = Field.RAW | Field.REGS_USER | Field.STACK_USER | Field.REGS_INTR | Field.AUX
    fields = USUAL_FIELDS | Field.IDENTIFIER
    events = Event("cycles", fields | private | Field.WEIGHT | Field.DATA_SRC), Event("a", fields)
    data = with_command(PerfData(*events, order=order), "perf", "record", "trio", SECRET)
    register = int.from_bytes(SECRET, "big" if order == ">" else "little")
    values = dict(raw=SECRET + b"1234", registers=[register] * 3, stack=SECRET * 9, aux=SECRET)
    recording_of(trio, data=data, weight=200, data_source=0x82 << 5 | 2, **values)
    data.sample(0x1000, event=events[1])
    data.sample(0x1000, id=77, **values)  # of no known event
    if form == "zstd":
        data.compress()
    if form == "damaged":
        data.records.insert(-3, bytes(8))
    content = data.as_pipe() if form == "pipe" else data.as_file(finished=form != "unfinished")
    end = {"cut": content.find(data.records[-3]) + 100, "cut late": -5}.get(form)
    (workspace / "perf.data").write_bytes(content[:end])

    pack(workspace)
    assert SECRET not in packed(workspace)
    assert answer(workspace, "-i", ARCHIVE) == answer(workspace)
    listing = ["annotate", "alpha", "--view", "asm"]
    assert workspace.hotloop(*listing, "-i", ARCHIVE).stdout == workspace.hotloop(*listing).stdout


@pytest.mark.parametrize("is_deferred", [False, True])
def test_data_that_the_kernel_took_for_addresses_goes(workspace, trio, is_deferred):
    data = PerfData(chain_event())
    ip = data.load(trio) + trio.address("alpha")
    words = [ip, int.from_bytes(SECRET, "little")]
    if is_deferred:
        data.add(DEFERRED_CHAIN, data.pack("4Q", 7, 2, *words))
    data.sample(ip, callchain=[DEFERRED_MARKER, 7] if is_deferred else [USER_MARKER, *words])
    data.write(workspace / "perf.data")
    pack(workspace)
    assert SECRET not in packed(workspace)
    assert answer(workspace, "-i", ARCHIVE) == answer(workspace)


def test_frames_of_the_kernel_a_guest_and_a_hypervisor_stay(workspace, trio):
    data = PerfData(chain_event())
    data.map_kernel(KERNEL, 0x1000)
    user = [USER_MARKER, data.load(trio) + trio.address("alpha")]
    kernel = [KERNEL_MARKER, KERNEL + 8, KERNEL + 99]
    data.sample(KERNEL + 8, Mode.KERNEL, callchain=kernel + user)
    data.sample(0x5000, Mode.HYPERVISOR, callchain=[2**64 - 32, 0x5000, 0x6000, *kernel, *user])
    data.sample(0x7000, Mode.GUEST_KERNEL, callchain=[2**64 - 2176, 0x7000, 0x8000, *kernel])
    data.write(workspace / "perf.data")
    pack(workspace)
    assert len(folded(workspace, ARCHIVE)) == 3
    assert answer(workspace, "-i", ARCHIVE) == answer(workspace)


@pytest.mark.parametrize("path", PUBLIC or [None], ids=lambda path: path and path.name)
def test_a_public_recording_keeps_its_samples_and_stacks(workspace, recordings, path):
    pack(workspace, "-i", path)
    script = workspace.hotloop("script", "-i", path).stdout
    assert sorted(workspace.hotloop("script", "-i", ARCHIVE).stdout.split("\n")) == sorted(
        script.split("\n")
    )
    assert folded(workspace, ARCHIVE) == folded(workspace, path)
