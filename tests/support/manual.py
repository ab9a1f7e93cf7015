"""Takes the manual apart: its tables, code blocks and links."""

import re
from collections import namedtuple

from .paths import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)

Block = namedtuple("Block", "heading language text")


def sections(page):
    """The text under each heading."""
    parts = re.split(r"^#+ (.*)\n(?=\n)", page.read_text(), flags=re.M)
    return list(zip(parts[1::2], parts[2::2]))


def blocks(page):
    return [
        Block(title, *found) for title, text in sections(page) for found in FENCED.findall(text)
    ]


def quoted(text):
    """What stands between backticks, outside code blocks."""
    spans = re.findall(r"`([^`]+)`", FENCED.sub("", text))
    return [" ".join(span.replace("\\|", "|").split()) for span in spans]


def rows(text, *titles):
    """The rows of the tables whose columns begin with these titles, as lists of cells."""
    for table in re.findall(r"(?:^\|.*\n)+", text, re.M):
        lines = [re.split(r"(?<!\\)\|", line)[1:-1] for line in table.splitlines()]
        header, _, *body = [[cell.strip() for cell in line] for line in lines]
        if header[: len(titles)] == list(titles):
            yield from body
