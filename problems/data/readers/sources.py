"""Open a source of any kind, and have its faults reported under its name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .content import Content, Table
from .formats import read
from .formats.text import NOT_TEXT
from .request import Request
from .transpose import transposed


def content_of(source: Any, request: Request) -> Content:
    """With a row for each sample."""
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        content: Content = Table(source)
    elif isinstance(source, str | os.PathLike):
        content = read(os.fspath(source), request)
    else:
        raise ValueError(f"data comes from a path, a name or a pandas DataFrame, not {type(source).__name__}")
    return transposed(content, request) if request.transpose else content


@contextmanager
def naming(source: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each library has its own exceptions for a damaged file
        if not isinstance(source, str | os.PathLike):
            raise
        reason = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        raise ValueError(f"{source}: {NOT_TEXT if isinstance(error, UnicodeError) else reason}") from error
