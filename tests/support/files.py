"""Makes files, and the folders that lead to them."""

import shutil
from pathlib import Path


def put(path, content):
    """Text or bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def copy(file, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(file, path))
