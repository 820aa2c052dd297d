"""A table as LaTeX that fits a given width, and needs no package."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..text import printable
from .floats import continued
from .selection import MATHEMATICS

TEXT_WIDTH = 4.75  # inches: that of the class `article`
SIZE, PADDING = 8, 2.5  # points: the font, and the space on each side of a cell
HEADING = 28  # a heading wraps between words rather than widen its column past this
MOST_LINES = 50  # in one float: they leave a page of `article` room for a caption
FONT = rf"\begingroup\fontsize{{{SIZE}}}{{{SIZE + 2}}}\selectfont\setlength{{\tabcolsep}}{{{PADDING}pt}}"
LAMBDA_MAX = "\0"  # stands for that symbol, as one character that printable text never has

GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
GREEK |= {letter: GREEK[letter.lower()].title() for letter in "ΓΔΘΛΞΠΣΦΨΩ"}
SYMBOLS = GREEK | {"µ": "mu", "ℓ": "ell", "×": "times", "÷": "div", "≈": "approx", "≥": "geq", "≤": "leq"}
ESCAPES = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # these would be read as options of \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "–": "--", "—": "---", "−": "$-$", "’": "'"}
    | {character: f"${{\\{name}}}$" for character, name in SYMBOLS.items()}
)
# The letters that pdfLaTeX's default font can set, once their accents are split off.
SETTABLE = re.compile("[ -~ßæÆœŒøØłŁ][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]?")
# Upper bounds on widths in Computer Modern at 8 points, in font sizes.
WIDTHS = (
    dict.fromkeys("ijl.,:;!'[]|", 0.33)
    | dict.fromkeys(" -f", 0.36)
    | dict.fromkeys("rst()_", 0.43)
    | dict.fromkeys("0123456789acegoz–/", 0.54)
    | dict.fromkeys("bdhknpquvxy", 0.6)
    | dict.fromkeys("λµ", 0.66)
    | dict.fromkeys("MW—", 1.1)
    | dict.fromkeys("≈≥>=×", 0.83)
)
OTHER_WIDTH, BOLD = 0.89, 1.17


class Cell(NamedTuple):
    text: str
    typeset: bool = False  # $...$ is mathematics
    bold: bool = False
    below: str = ""  # a second line


class Setting(NamedTuple):
    source: str
    width: float
    lines: int


def tabulars(header: list[Cell], rows: list[list[Cell]], stubs: int, note: str, inches: float) -> str:
    """Columns that do not fit go into further tabulars below, each with the first `stubs` columns again."""
    room = 72.27 * inches
    most = 0.35 * room
    body = [[_set(cell, most, most, "t", place < stubs) for place, cell in enumerate(row)] for row in rows]
    widths = [max(setting.width for setting in column) for column in zip(*body, strict=True)]
    head = [
        _set(cell, max(widths[place], HEADING), most, "b", place < stubs) for place, cell in enumerate(header)
    ]
    widths = [max(width, setting.width) + 2 * PADDING for width, setting in zip(widths, head, strict=True)]

    blocks = [[*range(stubs), *block] for block in _blocks(widths, stubs, room + 2 * PADDING)]
    widest = max(sum(widths[place] for place in columns) for columns in blocks)
    note_width = int(min(room, max(widest, 200)))
    free_lines = max(MOST_LINES - math.ceil(_width(note) / note_width), MOST_LINES // 2)
    parts = []
    for columns in blocks:
        names, *cells = ([row[place] for place in columns] for row in (head, *body))
        above = _height(names) + 1  # with the rules, and the space between tabulars
        for run in _packed(cells, _height, free_lines - above):
            parts.append(Setting(_tabular(names, run, stubs), room, above + sum(map(_height, run))))
    pages = [[part.source for part in page] for page in _packed(parts, lambda part: part.lines, free_lines)]
    pages[-1].append(rf"\noindent\parbox{{{note_width}pt}}{{\raggedright {_text(note)}}}\par")
    return continued(["\n".join([FONT, *page, r"\endgroup", ""]) for page in pages])


def _tabular(names: list[Setting], rows: list[list[Setting]], stubs: int) -> str:
    lines = [rf"\noindent\begin{{tabular}}{{@{{}}{'l' * stubs}{'r' * (len(names) - stubs)}@{{}}}}"]
    lines += [r"\hline", " & ".join(name.source for name in names) + r" \\", r"\hline"]
    for previous, row in zip([None, *rows], rows, strict=False):
        cells = [cell.source for cell in row]
        if stubs > 1 and previous and previous[0] == row[0]:
            cells[0] = ""
        lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\hline", r"\end{tabular}\par\smallskip"])


def _blocks(widths: list[float], stubs: int, room: float) -> list[range]:
    """As few runs of columns as fit, of about equal length."""
    count, spare = len(widths) - stubs, room - sum(widths[:stubs])
    for parts in range(1, count + 1):
        ends = [stubs - (-count * part // parts) for part in range(parts + 1)]
        blocks = [range(start, end) for start, end in pairwise(ends)]
        if all(sum(widths[place] for place in block) <= spare for block in blocks):
            return blocks
    raise ValueError("not even one column of the table fits; give a larger width, or shorter labels")


def _height(row: list[Setting]) -> int:
    return max(setting.lines for setting in row)


def _packed[Item](items: list[Item], height: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    """Runs of items, each of at most so many lines."""
    run: list[Item] = []
    lines = 0
    for item in items:
        if run and lines + height(item) > most:
            yield run
            run, lines = [], 0
        run.append(item)
        lines += height(item)
    yield run


@lru_cache(maxsize=4096)
def _set(cell: Cell, room: float, most: float, anchor: str, left: bool) -> Setting:
    """The cell's LaTeX, in lines that break between words past `room`, and inside one past `most`."""
    scale = BOLD if cell.bold else 1
    lines = _wrapped(_pieces(cell, " " if left else " ="), room / scale, most / scale)
    sources = [rf"\textbf{{{source}}}" if cell.bold else source for source, _ in lines]
    width = scale * max(width for _, width in lines)
    if cell.below:
        sources.append(_text(cell.below))
        width = max(width, _width(cell.below))
    if len(sources) == 1:
        return Setting(sources[0], width, 1)
    stack = r" \\ ".join(sources)
    column = "l" if left else "r"
    return Setting(
        rf"\begin{{tabular}}[{anchor}]{{@{{}}{column}@{{}}}}{stack}\end{{tabular}}", width, len(sources)
    )


def _pieces(cell: Cell, word_ends: str) -> Iterator[list[tuple[str, float]]]:
    """The words between which a line may break, each as its unbreakable parts and their widths."""
    text = printable(cell.text).replace("λmax", LAMBDA_MAX)
    for place, part in enumerate(MATHEMATICS.split(text) if cell.typeset else [text]):
        if place % 2:
            if part.count("{") - part.count(r"\{") != part.count("}") - part.count(r"\}"):
                raise ValueError(f"the braces in the label {cell.text} do not match")
            visible = re.sub(r"\\[a-zA-Z]+", "m", re.sub(r"\\(math|text)[a-z]*|[${}_^ ]", "", part))
            yield [(part, _width(re.sub("[-+=<>]", " = ", visible)))]
            continue
        part = part.replace(r"\$", "$") if cell.typeset else part
        for word in re.findall(
            rf"(?=.)\(?[^({word_ends}]*[{word_ends}]*", unicodedata.normalize("NFC", part)
        ):
            yield [(_letter(each), _width(each)) for each in word]


def _wrapped(
    words: Iterator[list[tuple[str, float]]], room: float, most: float
) -> Sequence[tuple[str, float]]:
    lines = [("", 0.0)]
    for word in words:
        if lines[-1][0] and lines[-1][1] + sum(width for part, width in word if part != " ") > room:
            lines.append(("", 0.0))
        for part, width in word:
            if lines[-1][0] and part != " " and lines[-1][1] + width > most:
                lines.append(("", 0.0))
            lines[-1] = lines[-1][0] + part, lines[-1][1] + width
    return [(source.strip(), width) for source, width in lines]


def _text(text: str) -> str:
    return "".join(map(_letter, unicodedata.normalize("NFC", printable(text))))


@lru_cache
def _letter(character: str) -> str:
    if character == LAMBDA_MAX:
        return r"$\lambda_{\max}$"
    if character in ESCAPES:
        return ESCAPES[character]
    settable = SETTABLE.fullmatch(unicodedata.normalize("NFD", character)) and ord(character) < 0x17F
    return character if settable else f"U+{ord(character):04X}"


def _width(text: str) -> float:
    spelt = "".join(
        "λmax" if c == LAMBDA_MAX else _letter(c) if _letter(c).startswith("U+") else c for c in text
    )
    return SIZE * sum(WIDTHS.get(character, OTHER_WIDTH) for character in spelt)
