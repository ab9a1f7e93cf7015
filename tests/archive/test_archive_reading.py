"""Archives that hotloop did not write as they are: later ones, altered ones and damaged ones."""

import random
import re
import tarfile

import pytest
from support import OTHER_NAMES, TRIO_COUNTS, counts, note, recording_of
from support.archive import ARCHIVE, MANIFEST, build_trio, members, pack, repack, zstd


@pytest.fixture(scope="module")
def original(module_workspace):
    binary = build_trio(module_workspace)
    recording_of(binary, build_id=binary.build_id).write(module_workspace / "perf.data")
    pack(module_workspace)
    return module_workspace / ARCHIVE


@pytest.fixture
def contents(original):
    return members(original)


def read(workspace, archive, *arguments, status=0):
    """Also checks that nothing is left behind."""
    (workspace / ARCHIVE).write_bytes(archive)
    temporary = workspace / "temporary"
    temporary.mkdir(exist_ok=True)
    arguments = arguments or ["report"]
    result = workspace.hotloop(*arguments, ARCHIVE, env={"TMPDIR": str(temporary)}, status=status)
    assert {path.name for path in workspace.path.rglob("*")} == {ARCHIVE, "home", "temporary"}
    return result


def refusal(workspace, archive):
    message = read(workspace, archive, status=1).stderr
    assert ARCHIVE in message
    return message


def report(workspace, contents):
    (workspace / ARCHIVE).write_bytes(repack(contents.items()))
    return workspace.report(ARCHIVE)


def edit(contents, pattern, replacement):
    contents[MANIFEST], count = re.subn(pattern, replacement, contents[MANIFEST], count=1)
    assert count


def test_version_1_as_the_manual_describes_it(workspace):
    """Written by hand, so this fails if a release stops reading what earlier ones wrote."""
    binary = build_trio(workspace)
    recording = recording_of(binary, path="/gone/a%b", build_id=binary.build_id).as_file()
    code, source = binary.path.read_bytes(), b"archived line\n" * 100
    image = f"object=/gone/a%25b\tbuild={binary.build_id.hex()}"
    name = workspace / "project/trio.c"
    manifest = (
        "hotloop-archive 1\n"
        f"recording\tinput=1\tpath=first.data\tmember=r\tsize={len(recording)}\n"
        f"code\t{image}\tpath=/found/here\tmember=c\tsize={len(code)}\n"
        f"source\t{image}\tname={name}\tpath=trio.c\tmember=s\tsize={len(source)}\n"
    )
    contents = {MANIFEST: manifest.encode(), "c": code, "s": source, "r": recording}
    assert counts(report(workspace, contents)["rows"], "symbol") == TRIO_COUNTS
    assert workspace.json("info", ARCHIVE)["objects"][0]["code_file"] == "/found/here"
    assert "archived line" in workspace.hotloop("annotate", "alpha", ARCHIVE).stdout


def test_a_newer_version_is_refused_by_name(workspace, contents):
    contents[MANIFEST] = b"hotloop-archive 3\n\0 anything"
    message = refusal(workspace, repack(contents.items()))
    assert "version 3" in message and "newer hotloop" in message


@pytest.mark.parametrize("newline", [b"\r\n", b"\r"])
def test_additions_and_other_line_ends_change_nothing(workspace, contents, newline):
    edit(contents, rb"\ncode\t", b"\nnovelty\tpath=x\tmember=new\tsize=1\ncode\tcolour=red\t")
    contents[MANIFEST] = contents[MANIFEST].replace(b"\n", newline).rstrip()
    contents["new"] = b"!"
    assert counts(report(workspace, contents)["rows"], "symbol") == TRIO_COUNTS


@pytest.mark.parametrize("name", ["../escaped", "escaped", "{workspace}/escaped"])
def test_a_members_name_is_never_a_path(workspace, contents, name):
    name = name.format(workspace=workspace.path)
    assert "not in its manifest" in refusal(workspace, repack([*contents.items(), (name, b"x")]))
    contents[MANIFEST] += f"source\tpath={name}\tmember={name}\tsize=1\n".encode()
    assert "alpha" in read(workspace, repack([*contents.items(), (name, b"x")])).stdout
    assert not (workspace.path.parent / "escaped").exists()


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_links_and_special_files_are_refused(workspace, contents, kind):
    contents[list(contents)[-1]] = b""
    archive = repack(contents.items(), type=kind, linkname="/etc/passwd")
    assert "not a regular file" in refusal(workspace, archive)


def test_a_path_in_the_manifest_is_never_opened(workspace, contents):
    """The originals are still where the manifest says."""
    for member in re.findall(rb"\n(?:code|source)\t.*member=(\S+)", contents[MANIFEST]):
        del contents[member.decode()]
        edit(contents, rb"\tmember=" + re.escape(member) + rb"\t", b"\t")
    answer = report(workspace, contents)
    assert counts(answer["rows"], "symbol") == {None: 12}
    assert "not in the archive" in note(answer, "missing-binary")["message"]


def test_another_build_in_the_archive_names_nothing(workspace, contents):
    other = workspace.compile("trio.c", flags=OTHER_NAMES).path.read_bytes()
    contents["files/1-trio"] = other
    edit(contents, rb"(files/1-trio\tsize=)\d+", rb"\g<1>%d" % len(other))
    answer = report(workspace, contents)
    assert counts(answer["rows"], "symbol") == {None: 12}
    assert "archive's copy" in note(answer, "build-id-mismatch")["message"]


@pytest.mark.parametrize(
    "pattern, replacement, message",
    [
        (rb"size=\d+", b"size=1", "another size"),
        (rb"\ncode\t", b"\n\t", "manifest is damaged"),
        (rb"\ncode\t", b"\ncode\r\t", "manifest is damaged"),
        (rb"size=\d+", b"size=%d" % (65 << 30), "at most 64 GiB"),
        (rb"size=\d+", b"size=-1", "line 2 of its manifest"),
        (rb"path=", b"path=%00", "line 2 of its manifest"),
        (rb"path=", b"problem-code=%1B\tproblem=x\tpath=", "line 2 of its manifest"),
        (rb"archive 2", b"archive two", "line 1 of its manifest"),
        (rb"\nrecording", b"\nnothing", "holds no recording"),
        (rb"\ncode.*", rb"\g<0>\g<0>", "twice"),
        (rb"\n", b"\nsource\tpath=x\tmember=absent\n", "absent is missing"),
        pytest.param(rb"\n", b"\n" + b"x\n" * 1_000_000, "at most 1000000", id="count"),
    ],
)
def test_faults_of_the_manifest(workspace, contents, pattern, replacement, message):
    edit(contents, pattern, replacement)
    assert message in refusal(workspace, repack(contents.items()))


def test_faults_of_the_tar(workspace, contents):
    pairs = list(contents.items())
    assert "twice" in refusal(workspace, repack(pairs + pairs[-1:]))
    assert "did not make" in refusal(workspace, repack(pairs[1:]))
    huge = tarfile.TarInfo(MANIFEST)
    huge.size = 257 << 20
    assert "at most 256 MiB" in refusal(workspace, zstd(huge.tobuf() + bytes(1024)))
    assert "damaged" in refusal(workspace, repack(pairs) + zstd(bytes(4 << 20)))


def test_a_compressed_recording_is_not_taken_for_an_archive(workspace, contents):
    (recording,) = (content for name, content in contents.items() if name.endswith("perf.data"))
    assert "zstdcat" in refusal(workspace, zstd(recording))


def test_no_cut_or_flipped_bit_gives_another_answer(workspace, original):
    whole = original.read_bytes()
    expected = read(workspace, whole, "annotate").stdout
    generator = random.Random(9)
    for size in [4, 20, len(whole) - 1, *generator.sample(range(4, len(whole)), 10)]:
        assert "cut short or damaged" in refusal(workspace, whole[:size])
    for _ in range(30):
        flipped = bytearray(whole)
        flipped[generator.randrange(len(whole))] ^= 1 << generator.randrange(8)
        result = read(workspace, flipped, "annotate", status=(0, 1))
        assert result.stdout == ("" if result.returncode else expected)


def test_no_manifest_crashes(workspace, contents):
    generator = random.Random(9)
    lines = [line.split(b"\t") for line in contents[MANIFEST].splitlines()]
    for _ in range(30):
        kept = [[field for field in line if generator.random() > 0.1] for line in lines[1:]]
        contents[MANIFEST] = b"\n".join(b"\t".join(line) for line in [lines[0], *kept])
        read(workspace, repack(contents.items()), "annotate", status=(0, 1))
