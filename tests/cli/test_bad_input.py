"""Bad input gets a clear line and the right status, and never a crash or a hang."""

import gzip
import json
import platform
import random

import pytest

from support import Event, Field, Mode, PerfData, Read, counts, note_codes, recording_of
from support.perf_data import PID, Record
from support.perf_event import USUAL_FIELDS

NOT_RECORDINGS = {
    "empty": b"",
    "text": b"These are not the samples that you are looking for.\n" * 10,
    "zeros": bytes(4096),
    "gzip": gzip.compress(b"PERFILE2"),
    "only the magic": b"PERFILE2",
    "half a header": PerfData().as_file()[:60],
    "no attributes": PerfData().as_file()[:110],
}


def assert_one_line_naming(result, name):
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1 and name in result.stderr


@pytest.mark.parametrize("command", [[], ["info"], ["report"], ["annotate"]], ids=str)
def test_no_recording_in_the_folder(workspace, command):
    result = workspace.hotloop(*command, status=1)
    assert_one_line_naming(result, "perf.data")


@pytest.mark.parametrize("kind", NOT_RECORDINGS)
def test_a_file_that_is_no_recording(workspace, kind):
    (workspace / "input.bin").write_bytes(NOT_RECORDINGS[kind])
    assert_one_line_naming(workspace.hotloop("report", "-i", "input.bin", status=1), "input.bin")
    piped = workspace.hotloop("report", "-i", "-", input=NOT_RECORDINGS[kind], status=1)
    assert_one_line_naming(piped, "standard input")


def test_a_program_a_folder_and_a_device(workspace, trio):
    for path in (trio, workspace.home, "/dev/null", "/dev/zero"):
        assert_one_line_naming(workspace.hotloop("report", "-i", path, status=1), str(path))


def test_one_bad_file_among_several(workspace, trio):
    recording_of(trio).write(workspace / "good")
    assert_one_line_naming(workspace.hotloop("info", "-i", "good", "-i", "gone", status=1), "gone")


def test_a_recording_without_samples_says_so(workspace):
    data = PerfData()
    data.comm("brief")
    answer = workspace.report(data)
    assert answer["rows"] == [] and "no samples" in answer["notes"][0]["message"]


@pytest.mark.parametrize(
    "arguments",
    [
        "report --no-such-option",
        "report -i",
        "report -s colour",
        "report --format yaml",
        "report --color sometimes",
        "report --pid twelve",
        "report --pid 12x",
        "report --pid 99999999999999999999",
        "report -C 3-1",
        "report --time soon",
        "report --time 5,2",
        "report --percent-limit much",
        "report --percent-limit nan",
        "report -j -1",
        "annotate -M motorola",
    ],
)
def test_wrong_usage(workspace, trio, arguments):
    recording_of(trio).write(workspace / "perf.data")
    result = workspace.hotloop(*arguments.split(), status=2)
    assert result.stdout == ""
    assert any(word in result.stderr for word in arguments.split()[1:])


@pytest.mark.parametrize("command", ["", "info", "report", "annotate"])
def test_help_has_examples(workspace, command):
    text = workspace.hotloop(*command.split(), "--help").stdout
    assert f"hotloop {command}" in text.partition("Example")[2]


@pytest.mark.parametrize("size", [0, 4])
def test_a_record_too_short_for_its_own_header(workspace, trio, size):
    data = recording_of(trio)
    data.records.insert(8, data.pack("IHH", Record.SAMPLE, 0, size))
    answer = workspace.report(data)
    assert counts(answer["rows"], "symbol")["alpha"] == 6 and note_codes(answer)


def test_a_process_that_is_its_own_ancestor(workspace):
    data = PerfData()
    data.fork(200, pid=PID, time=5)
    data.fork(PID, pid=200, time=5)
    data.fork(300, pid=300, time=5)
    for pid in (PID, 200, 300):
        data.sample(0x1000, pid=pid)
    assert workspace.functions(data) == {None: 3}


def test_a_long_chain_of_forks(workspace, trio):
    data = PerfData()
    ip = data.load(trio) + trio.address("alpha")
    for pid in range(PID, PID + 20_000):
        data.fork(pid, pid=pid + 1)
        data.sample(ip, pid=pid + 1)
    assert workspace.functions(data) == {"alpha": 20_000}


def rich_recording(trio, form):
    """Has most kinds of record, for damage to land in."""
    fields = USUAL_FIELDS | Field.READ | Field.CALLCHAIN | Field.BRANCH_STACK
    read = Read.GROUP | Read.ID
    data = PerfData(Event("cycles", fields, read=read), Event("instructions", fields, read=read))
    data.map_kernel(0xFFFFFFFF81000000, 0x1000000)
    data.build_id("[kernel.kallsyms]", b"k" * 20, Mode.KERNEL)
    data.build_id(trio, trio.build_id)
    data.comm("trio", exec=True)
    ip = data.load(trio) + trio.address("alpha")
    data.fork(PID, pid=200)
    data.ksymbol(0xFFFFFFFFC0000000, 0x100, "bpf_prog_filter")
    data.lost(3)
    for count in range(1, 7):
        counters = [(event.ids[0], 100 * count) for event in data.events]
        data.sample(ip, pid=200, counters=counters, callchain=[ip] * 3, branches=[(ip, ip, 0)])
    data.exit(pid=200)
    if form == "compressed":
        data.compress(Record.COMPRESSED2, 300)
    return data.as_pipe() if form == "pipe" else data.as_file()


def damaged(whole, choose):
    spoilt = bytearray(whole)
    for _ in range(choose.randint(1, 6)):
        width = choose.choice([1, 2, 4, 8])
        at = choose.randrange(len(whole) // width) * width
        extremes = [0, 1, 2 ** (8 * width - 1), 2 ** (8 * width) - 1, choose.getrandbits(8 * width)]
        spoilt[at : at + width] = choose.choice(extremes).to_bytes(width, "little")
    return spoilt


def answer_or_refusal(workspace, *arguments):
    result = workspace.hotloop(*arguments, "--format", "json", status=(0, 1))
    assert result.returncode == 0 or result.stderr
    return json.loads(result.stdout) if result.returncode == 0 else None


FORMS = ["file", "pipe", "compressed"]


@pytest.mark.parametrize("form", FORMS)
def test_a_longer_cut_never_gives_fewer_samples(workspace, trio, form):
    whole, found = rich_recording(trio, form), []
    for length in sorted(random.Random(form).sample(range(len(whole)), 50)) + [len(whole)]:
        (workspace / "perf.data").write_bytes(whole[:length])
        answer = answer_or_refusal(workspace, "report")
        found.append(answer["samples"] if answer else 0)
    assert found == sorted(found) and found[-1] == 6


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("command", ["info", "report -s comm,cpu,dso,sym", "annotate"])
def test_changed_bytes_in_a_recording(workspace, trio, form, command):
    whole, choose = rich_recording(trio, form), random.Random(form + command)
    for _ in range(40):
        (workspace / "perf.data").write_bytes(damaged(whole, choose))
        answer = answer_or_refusal(workspace, *command.split())
        if answer and "rows" in answer:
            assert sum(row["samples"] for row in answer["rows"]) == answer["samples"]


def test_changed_bytes_in_a_program(workspace, trio):
    recording_of(trio, path=workspace / "trio").write(workspace / "perf.data")
    whole, choose = trio.path.read_bytes(), random.Random(1)
    for _ in range(60):
        # The headers and tables are at the two ends.
        spoilt = damaged(whole[:2048], choose) + whole[2048:-4096] + damaged(whole[-4096:], choose)
        (workspace / "trio").write_bytes(spoilt)
        assert workspace.report("perf.data")["samples"] == 12
        answer_or_refusal(workspace, "annotate")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is x86 assembly")
def test_a_loop_with_a_line_only_at_its_header(workspace):
    """The instructions that are probed for its statement have none."""
    body = ".loc 1 0; jmp 1f; 0: " + "inc %edx; " * 17
    body += ".loc 1 1; 1: inc %ecx; .loc 1 0; inc %edx; dec %eax; jne 0b"
    (workspace / "bare.c").write_text(f'int main(void) {{ __asm__("{body}"); }}\n')
    program = workspace.compile(workspace / "bare.c", flags=["-gdwarf-4"], compiler="clang")
    data = PerfData()
    data.sample(data.load(program) + program.address("main") + 2)
    data.write(workspace / "perf.data")
    assert "int main(void)" in workspace.hotloop("annotate", "--all", "--view=source").stdout
