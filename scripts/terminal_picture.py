"""Usage: tmux capture-pane -e -p | terminal_picture.py COLUMNS [dark|light] >picture.svg

Draws a captured terminal as SVG. Lines and blocks are drawn as shapes, so that they join up in
whichever font the viewer has.
"""

import itertools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape

WIDTH, HEIGHT, MARGIN = 9, 18, 12
THEMES = {"dark": ("#d8dce2", "#16191e"), "light": ("#1f2328", "#ffffff")}
BASIC_COLORS = "#000000 #cd3131 #0d9c4d #b58900 #2472c8 #bc3fbc #11a8cd #e5e5e5".split()
BLOCKS = "▁▂▃▄▅▆▇█"

# Each as a path through a cell whose middle is at 0,0.
LIGHT = {
    "─": "M-4.5 0h9",
    "│": "M0 -9v18",
    "╭": "M4.5 0Q0 0 0 5V9",
    "╰": "M4.5 0Q0 0 0 -5V-9",
    "├": "M0 -9v18M0 0h4.5",
    "┼": "M0 -9v18M-4.5 0h9",
    "┬": "M-4.5 0h9M0 0v9",
    "┴": "M-4.5 0h9M0 0v-9",
}
HEAVY = dict(zip("━┃┏┗┣╋┳┻", LIGHT.values()))


@dataclass(frozen=True)
class Look:
    color: str | None = None
    is_bold: bool = False
    is_dim: bool = False
    is_underlined: bool = False
    is_reversed: bool = False


def color_of(number: int) -> str:
    if number < 16:
        return BASIC_COLORS[number % 8]
    if number >= 232:
        return "#" + f"{8 + 10 * (number - 232):02x}" * 3
    levels = ((number - 16) // 36, (number - 16) // 6 % 6, (number - 16) % 6)
    return "#" + "".join(f"{level and 55 + 40 * level:02x}" for level in levels)


def after_escape(look: Look, parameters: str) -> Look:
    codes = iter(int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code == 38:
            next(codes)
            look = replace(look, color=color_of(next(codes)))
        elif 30 <= code <= 39:
            look = replace(look, color=None if code == 39 else color_of(code - 30))
        else:
            look = {
                0: Look(),
                1: replace(look, is_bold=True),
                2: replace(look, is_dim=True),
                4: replace(look, is_underlined=True),
                7: replace(look, is_reversed=True),
            }.get(code, look)
    return look


def cells_of(capture: str) -> Iterator[list[tuple[str, Look]]]:
    look = Look()
    for line in capture.splitlines():
        cells = []
        for parameters, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if character:
                cells.append((character, look))
            else:
                look = after_escape(look, parameters)
        yield cells


def shape(character: str, x: float, y: float, color: str) -> str | None:
    if path := LIGHT.get(character) or HEAVY.get(character):
        place = f'transform="translate({x + WIDTH / 2} {y + HEIGHT / 2})"'
        width = 2.5 if character in HEAVY else 1.2
        return f'<path {place} d="{path}" fill="none" stroke="{color}" stroke-width="{width}"/>'
    if character in BLOCKS:
        height = HEIGHT * (BLOCKS.index(character) + 1) / len(BLOCKS)
        return f'<path d="M{x} {y + HEIGHT}v-{height}h{WIDTH}v{height}" fill="{color}"/>'
    return None


def draw_run(text: str, look: Look, column: int, row: int, theme: str) -> Iterator[str]:
    ink, paper = THEMES[theme]
    color = look.color or ("#808080" if look.is_dim else ink)
    left, y = MARGIN + column * WIDTH, MARGIN + row * HEIGHT
    if look.is_reversed:
        yield f'<path d="M{left} {y}h{len(text) * WIDTH}v{HEIGHT}H{left}" fill="{color}"/>'
        color = paper
    style = ' font-weight="bold"' * look.is_bold
    style += ' text-decoration="underline"' * look.is_underlined
    for word in re.finditer(r"[!-~]+|\S", text):
        x = left + word.start() * WIDTH
        written = f'<text x="{x}" y="{y + 14}" fill="{color}"{style}>{escape(word[0])}</text>'
        yield shape(word[0], x, y, color) or written


def picture(capture: str, columns: int, theme: str) -> Iterator[str]:
    rows = list(cells_of(capture))
    size = f'width="{2 * MARGIN + columns * WIDTH}" height="{2 * MARGIN + len(rows) * HEIGHT}"'
    font = 'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    yield f'<rect {size} rx="8" fill="{THEMES[theme][1]}"/>'
    for row, cells in enumerate(rows):
        column = 0
        for look, run in itertools.groupby(cells, key=lambda cell: cell[1]):
            text = "".join(character for character, _ in run)
            yield from draw_run(text, look, column, row, theme)
            column += len(text)
    yield "</svg>"


if __name__ == "__main__":
    theme = sys.argv[2] if len(sys.argv) > 2 else "dark"
    print("\n".join(picture(sys.stdin.read(), int(sys.argv[1]), theme)))
