"""summary.csv, figures/ and report.html, from the store alone."""

import re
from pathlib import Path
from typing import Any

from ..analysis import analyse
from ..spreadsheet import as_text

FIGURE_LIMIT = 30
OWN_FIGURE = re.compile(r"(case-\d{3,}|profile)-[\w-]*\.svg")


def write_report(directory: str | Path, figure_limit: int | None = FIGURE_LIMIT) -> Path:
    """Report on the folder's latest race, drawing at most `figure_limit` cases. Returns the page's path."""
    from .page import render

    directory = Path(directory)
    analysis = analyse(directory)
    _write(directory / "summary.csv", _as_csv(analysis.summary))
    page, figures = render(analysis, figure_limit)
    folder = directory / "figures"
    folder.mkdir(exist_ok=True)
    for name, svg in figures.items():
        _write(folder / name, svg)
    for file in folder.iterdir():
        if OWN_FIGURE.fullmatch(file.name) and file.name not in figures:
            file.unlink()
    return _write(directory / "report.html", page)


def _as_csv(summary: Any) -> str:
    texts = {name: summary[name].map(as_text) for name in ("problem", "solver", "message")}
    return str(summary.assign(**texts).to_csv(index=False, lineterminator="\n"))


def _write(path: Path, text: str) -> Path:
    """Replace the file in one step, so that a full disk leaves the old one whole."""
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_text(text, encoding="utf-8")
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
