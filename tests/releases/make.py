"""Makes a folder of recordings, an archive and their answers with a released hotloop.

    unshare --uts --mount --pid --fork --mount-proc python3 make.py PATH_OF_HOTLOOP FOLDER

The namespaces keep this machine's name and paths out of the files. It needs root and x86-64.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "programs/self_contained.c"
RECORDINGS = {"fp.data": "fp", "dwarf.data": "dwarf,128"}
ARCHIVE = "fp.tar.zst"
QUESTIONS = [
    "report -s comm,tid,dso,sym",
    "report -s srcline",
    "report --children",
    "loops",
    "annotate stir generated",
    "calls",
]


def run(command):
    environment = {"PATH": "/tmp:/usr/bin", "HOME": "/tmp", "PWD": "/tmp"}
    return subprocess.check_output(command.split(), env=environment, cwd="/tmp")


def main(hotloop, folder):
    assert os.getpid() == 1, "run it under unshare"
    program, source = Path(hotloop).read_bytes(), SOURCE.read_bytes()
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    socket.sethostname("example")
    run("mount -t tmpfs tmpfs /tmp")
    Path("/tmp/hotloop").write_bytes(program)
    os.chmod("/tmp/hotloop", 0o755)
    Path("/tmp", SOURCE.name).write_bytes(source)
    flags = "-O2 -g -static -nostdlib -fno-omit-frame-pointer -Wl,--build-id,-z,noseparate-code"
    run(f"gcc {flags} {SOURCE.name} -o program")
    for name, method in RECORDINGS.items():
        run(f"hotloop record -e cpu-clock:u -F 400 --call-graph {method} -o {name} ./program")
    run(f"hotloop archive fp.data -o {ARCHIVE}")
    answers = {
        name: {ask: json.loads(run(f"hotloop {ask} -i {name} --format json")) for ask in QUESTIONS}
        for name in RECORDINGS
    }
    Path("answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")
    for name in (*RECORDINGS, ARCHIVE, "program"):
        shutil.copyfile(f"/tmp/{name}", name)


if __name__ == "__main__":
    main(*sys.argv[1:])
