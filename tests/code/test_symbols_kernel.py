"""Names of the kernel and its modules, on made-up ones and on the one that is running."""

import bisect
import gzip
import lzma
import platform
import random
from pathlib import Path

import pytest
from support import Binary
from support.images import Found, Image
from support.zstd import zstd_stream

LINKED = 0xFFFFFFFF81000000
RECORDED = LINKED + 0x2400000
MODULE = 0xFFFFFFFFC0100000
KERNEL_ID = bytes(range(1, 21))
KALLSYMS = f"""\
0000000000000000 A fixed_percpu_data
{LINKED:x} T _stext
{LINKED:x} T _text
{LINKED + 0x100:x} T schedule
{LINKED + 0x180:x} t helper
{LINKED + 0x200:x} T _etext
{LINKED + 0x1000:x} D jiffies
{MODULE + 0x40:x} t card_write\t[sound_card]
{MODULE:x} t card_read\t[sound_card]
{MODULE + 0x2000:x} d card_table\t[sound_card]
{MODULE + 0x8000:x} t other_read\t[card]
"""
VMLINUX = """
.globl _text
_text: .fill 0x100, 1, 0xcc
.type schedule,@function
schedule: .fill 0x80, 1, 0x90
.size schedule, 0x80
"""
SOUND_CARD = """
.type card_read,@function
card_read: .fill 0x41
.size card_read, 0x41
.section .init.text,"ax"
card_init: .fill 0x100
.section .text.unlikely,"ax"
.balign 16
.type card_fail,@function
card_fail: .fill 8, 1, 0xcc
.size card_fail, 8
"""


def kernel(workspace, **settings):
    defaults = {"kind": "kernel", "base": RECORDED, "build_id": KERNEL_ID}
    return Image(workspace, "[kernel.kallsyms]", **{**defaults, **settings})


def module(workspace, path="[sound_card]", **settings):
    defaults = {"kind": "module", "base": MODULE, "size": 0x1000, "kernel_id": KERNEL_ID}
    return Image(workspace, path, **{**defaults, **settings})


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def cache(workspace, text=KALLSYMS, member="/kallsyms"):
    return write(workspace.home / f".debug/[kernel.kallsyms]/{KERNEL_ID.hex()}{member}", text)


def link(workspace, text, output, *flags):
    write(workspace / "code.s", text)
    workspace.run("as", "code.s", "-o", "code.o")
    workspace.run("ld", "--build-id", *flags, "code.o", "-o", output)
    return Binary(workspace / output)


def zstd_file(content):
    last_empty_block = b"\1\0\0"
    return b"".join(zstd_stream([content])) + last_empty_block


SPELLINGS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "mixed": lambda text: text.replace("\n", "\r", 3).replace("\n", "\r\n", 2),
    "bom": lambda text: "\ufeff" + text,
    "no-last-newline": lambda text: text.rstrip(),
    "blank-lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "reversed": lambda text: "".join(reversed(text.splitlines(True))),
    "by-name": lambda text: "".join(sorted(text.splitlines(True), key=lambda line: line[19:])),
    "spaces": lambda text: text.replace("\t", "  "),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("source", ["kallsyms", "carried_kallsyms", "cache", "old-cache"])
def test_kallsyms_is_slid_to_the_recorded_boot(workspace, source, spelling):
    text = SPELLINGS[spelling](KALLSYMS)
    if "cache" in source:
        settings = {}
        cache(workspace, text, "/kallsyms" if source == "cache" else "")
    else:
        settings = {source: write(workspace / "kallsyms", text)}
    assert kernel(workspace, **settings).find([0x17F, 0x180, 0x200, 0x1000], "offset") == [
        Found("schedule", RECORDED + 0x100, 0x80),
        Found("helper", RECORDED + 0x180, 0x80),
        None,
        None,
    ]
    assert module(workspace, **settings).find([0x3F, 0x40], "offset") == [
        Found("card_read", MODULE, 0x40),
        Found("card_write", MODULE + 0x40, 0xFC0),
    ]


@pytest.mark.parametrize("swaps", [0, 1, 5000])
def test_a_long_list_agrees_with_a_plain_search(workspace, swaps):
    chance = random.Random(swaps)
    offsets = [0, *sorted(chance.sample(range(1, 1 << 20), 5000))]
    names = ["_text"] + [f"f{at}" + "x" * chance.randrange(60) for at in offsets[1:]]
    lines = [f"{LINKED + at:x} T {name}\n" for at, name in zip(offsets, names)]
    for _ in range(swaps):
        a, b = chance.sample(range(len(lines)), 2)
        lines[a], lines[b] = lines[b], lines[a]
    image = kernel(workspace, kallsyms=write(workspace / "kallsyms", "".join(lines)))
    asked = offsets + [at - 1 for at in offsets[1:]]
    assert image.names(asked, "offset") == [names[bisect.bisect(offsets, at) - 1] for at in asked]


def test_variables_are_named_for_listings(workspace):
    cache(workspace)
    assert kernel(workspace).name(RECORDED + 0x1000, "name") == "jiffies"


@pytest.mark.parametrize(
    "text, cause",
    [("0000000000000000 T _text\n" * 3, "all addresses are zero"), ("hello\n", "not a list")],
)
def test_a_useless_list_is_explained(workspace, text, cause):
    image = kernel(workspace, kallsyms=write(workspace / "kallsyms", text))
    assert image.name(0x100, "offset") is None
    assert image.sources.message.startswith(f"{workspace / 'kallsyms'}: {cause}")


def test_a_hidden_base_needs_a_list_of_that_boot(workspace):
    listed = cache(workspace)
    assert kernel(workspace, base=0).name(LINKED + 0x100, "offset") is None
    assert "kptr_restrict" in kernel(workspace, base=0).sources.message
    assert kernel(workspace, base=0, kallsyms=listed).name(LINKED + 0x100, "offset") == "schedule"


def test_a_list_of_another_boot_does_not_name_modules(workspace):
    cache(workspace)
    for image in (
        module(workspace, "[card]"),
        module(workspace, base=MODULE - 0x1000, size=0x9000),
    ):
        assert image.names([0, 0x1000, 0x8000], "offset") == [None] * 3
        assert image.sources.problem == "missing-binary"


def test_vmlinux_gives_names_bytes_and_its_own_addresses(workspace):
    vmlinux = link(workspace, VMLINUX, "vmlinux", f"-Ttext={LINKED:#x}", "-e_text")
    for settings in ({"vmlinux": vmlinux}, {"debug_dir": workspace.path}):
        image = kernel(workspace, build_id=vmlinux.build_id, **settings)
        assert image.find([0x110], "offset") == [vmlinux.symbol("schedule")]
        assert image.bytes_at(LINKED + 0xFF) == b"\xcc" + b"\x90" * 15
    slid = write(workspace / "kallsyms", KALLSYMS.replace("ffffffff81", "ffffffff9a"))
    both = kernel(workspace, build_id=vmlinux.build_id, vmlinux=vmlinux, kallsyms=slid)
    assert both.find([0x190], "offset") == [Found("helper", LINKED + 0x180, 0x80)]

    other = kernel(workspace, vmlinux=vmlinux)
    assert (other.sources.problem, other.name(0x110, "offset")) == ("build-id-mismatch", None)


@pytest.mark.parametrize("extension", ["", ".xz", ".gz", ".zst"])
def test_a_module_is_laid_out_as_the_kernel_loads_it(workspace, extension):
    built = link(workspace, SOUND_CARD, "built.ko", "-r")
    compress = {"": bytes, ".xz": lzma.compress, ".gz": gzip.compress, ".zst": zstd_file}
    path = workspace / f"sound-card.ko{extension}"
    path.write_bytes(compress[extension](built.path.read_bytes()))
    image = module(workspace, path, build_id=built.build_id)
    assert image.names([0x40, 0x48, 0x50], "offset") == ["card_read", None, "card_fail"]
    assert image.bytes_at(0x50) == b"\xcc" * 8


def test_a_rebuilt_module_is_named_neither_by_its_file_nor_by_the_cache(workspace):
    cache(workspace)
    image = module(workspace, link(workspace, SOUND_CARD, "sound-card.ko", "-r"), build_id=b"\7")
    assert (image.sources.problem, image.name(0, "offset")) == ("build-id-mismatch", None)


def test_the_running_kernel_names_only_recordings_of_itself(workspace):
    lines = (line.split() for line in Path("/proc/kallsyms").read_text().splitlines())
    wanted = ("_text", "_etext", "schedule")
    listed = {fields[2]: int(fields[0], 16) for fields in lines if fields[2] in wanted}
    if len(listed) < len(wanted) or not listed["_text"]:
        pytest.skip("/proc/kallsyms hides its addresses")
    notes = Path("/sys/kernel/notes").read_bytes()
    running_id = notes.split(b"\x14\0\0\0\3\0\0\0GNU\0")[1][:20]
    size = listed["_etext"] - listed["_text"]

    def name(build_id=b"", **settings):
        image = kernel(workspace, build_id=build_id, **settings)
        return image.name(listed["schedule"] - listed["_text"], "offset")

    here = {"host": platform.node(), "release": platform.release()}
    assert name(running_id, host="elsewhere") == "schedule"
    assert name(**here) == "schedule"
    assert name(size=size) == "schedule"
    assert name(KERNEL_ID, size=size, **here) is None
    assert name(host="elsewhere", release=platform.release(), size=size + 16) is None
    assert name(host=platform.node(), release="2.6.32", size=size) is None
