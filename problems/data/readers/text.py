"""Open a text file, compressed or not."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any

ENCODING = "utf-8-sig"
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SAMPLE_LINES = 200
FEWEST_SAMPLE_LINES = 8
SAMPLE_CHARACTERS = 100_000


def opened(path: Path, mode: str = "rb", **options: Any) -> Any:
    return OPENERS.get(path.suffix.lower(), open)(path, mode, **options)


def first_lines(path: Path) -> list[str]:
    """Enough of the file's start to tell its layout."""
    with opened(path, "rt", encoding=ENCODING) as file:
        lines: list[str] = [file.readline() for _ in range(FEWEST_SAMPLE_LINES)]
        lines += file.readlines(SAMPLE_CHARACTERS)
    return [line for line in lines[:SAMPLE_LINES] if line]
