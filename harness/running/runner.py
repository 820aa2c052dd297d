"""A whole race, from a suite to a store."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from ..store import Store
from ..suite.model import Suite
from .host import Host
from .lineup import line_up
from .local import race_on
from .progress import Progress


@contextmanager
def holding(directory: Path) -> Iterator[None]:
    """Take a results folder. A second race waits its turn, which also keeps it off the first one's cores."""
    directory.mkdir(parents=True, exist_ok=True)
    lock = FileLock(directory / ".lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print(f"waiting for another gapbench that is writing to {directory}", file=sys.stderr)
        held = lock.acquire()
    with held:
        yield


def run_suite(
    suite: Suite,
    directory: Path,
    command: str,
    scheduler: str | None = None,
    reuse: bool = True,
    quiet: bool = False,
) -> None:
    """Race into `directory`, which the caller holds. Whatever is raised, every finished run is stored."""
    settings = suite.settings
    with ExitStack() as stack:
        store = stack.enter_context(
            closing(Store(directory, suite.title, command, asdict(settings), suite.notes))
        )
        with Host(replace(settings, jobs=1, threads=1) if scheduler else settings) as host:
            lineup = line_up(suite.problems, host)
            progress = stack.enter_context(closing(Progress(store, lineup, settings.repeats, reuse, quiet)))
            for note in suite.notes:
                progress.say(note)
            if not scheduler:
                race_on(host, lineup, progress)
        if scheduler:
            from .cluster import race_on_cluster

            race_on_cluster(scheduler, lineup, settings, progress)
        store.finish()
