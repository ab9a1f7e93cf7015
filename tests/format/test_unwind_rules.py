"""Every row of real libraries' unwind tables, against readelf."""

import platform
import re

import pytest

REGISTERS = "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 ra".split()


def rows_by_readelf(text):
    """The rule from each address at which one begins."""
    rules = {}
    for entry in text.split("\n\n"):
        span = re.search(r"FDE cie=\w+ pc=\w+\.\.(\w+)\n +LOC +CFA +(.*)\n", entry)
        if not span:
            continue
        columns = span[2].split()
        for row in entry[span.end() :].splitlines():
            address, cfa, *cells = re.sub(r" \(\w+\)", "", row).split()
            cfa = re.sub(r"^r\w+", lambda name: str(REGISTERS.index(name[0])), cfa)
            saved = [
                f"{REGISTERS.index(column)}={cell}"
                for column, cell in zip(columns, cells)
                if column in REGISTERS and cell not in ("u", "s")
            ]
            if int(address, 16) < int(span[1], 16):
                rules[address] = " ".join([f"cfa={cfa}", *saved])
    return rules


@pytest.mark.skipif(platform.machine() != "x86_64", reason="knows the registers of x86-64 only")
@pytest.mark.parametrize("name", ["libc.so.6", "libstdc++.so.6", "libm.so.6"])
def test_rules_are_readelfs(workspace, name):
    library = workspace.run("gcc", f"-print-file-name={name}").stdout.strip()
    dump = workspace.run("readelf", "--debug-dump=frames-interp,no-follow-links", library).stdout
    expected = rows_by_readelf(dump)
    ours = workspace.tool("dump_unwind_rules", library, input="\n".join(expected).encode()).stdout
    assert len(expected) > 1000
    assert dict(zip(expected, ours.splitlines())) == expected
