"""Solvers in another language or environment: a child process, and the loops that it runs."""

from .process import Remote, RemoteError

__all__ = ["Remote", "RemoteError"]
