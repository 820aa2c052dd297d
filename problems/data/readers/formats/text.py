"""Open a text file, compressed or not."""

import bz2
import gzip
import io
import lzma
from collections.abc import Buffer, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ...checks import require_memory

OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
USUAL_ENCODINGS = ["utf-8", "windows-1252"]  # tried in turn, unless there is a byte-order mark
NOT_TEXT = "not a known format, nor text in the expected encoding; name its encoding with --encoding"
SAMPLE_LINES = 200
FEWEST_SAMPLE_LINES = 8
SAMPLE_CHARACTERS = 100_000


def opened(path: Path, mode: str = "rb", encoding: str | None = None) -> IO[Any]:
    opener: Callable[..., IO[Any]] = OPENERS.get(path.suffix.lower(), open)
    return opener(path, mode, encoding=encoding)


class _TextAsBytes(io.RawIOBase):
    """Latin-1 has a character for each byte, so only the line ends change on the way through."""

    def __init__(self, text: IO[str]) -> None:
        self.text = text

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        target = memoryview(buffer)
        data = self.text.read(len(target)).encode("latin-1")
        target[: len(data)] = data
        return len(data)


@contextmanager
def opened_with_line_feeds(path: Path) -> Iterator[IO[bytes]]:
    """For the parsers that take bytes, to which a bare carriage return does not end a line."""
    with opened(path, "rt", "latin-1") as text:
        yield io.BufferedReader(_TextAsBytes(text))


def encoding_of(path: Path) -> str:
    from bs4 import UnicodeDammit

    require_memory(3 * path.stat().st_size, "the table")
    with opened(path) as file:
        return UnicodeDammit(file.read(), user_encodings=USUAL_ENCODINGS).original_encoding or "utf-8"


def first_lines(path: Path, encoding: str) -> list[str]:
    """Enough of the file's start to tell its layout."""
    with opened(path, "rt", encoding=encoding) as file:
        lines: list[str] = [file.readline().removeprefix("\ufeff") for _ in range(FEWEST_SAMPLE_LINES)]
        lines += file.readlines(SAMPLE_CHARACTERS)
    return [line for line in lines[:SAMPLE_LINES] if line]
