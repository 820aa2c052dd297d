"""Writing a race into the store, one transaction a run."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..records import Description, Entry, Outcome, Point, Sample
from .database import JSON_COLUMNS, connect


class Store:
    """A new race in a results folder. Several threads may use it."""

    def __init__(
        self,
        directory: Path,
        title: str,
        command: str,
        settings: Mapping[str, Any],
        notes: Sequence[str] = (),
    ) -> None:
        self._lock = threading.Lock()
        self._db = connect(directory, create=True)
        # A write-ahead log survives kill -9 without waiting for the disk after each run.
        self._db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON")
        with self._db:
            race = {"title": title, "command": command, "settings": settings, "notes": notes}
            self._race = self._insert("races", race | {"started": _now()})

    def describe(self, description: Description) -> None:
        """Begin a problem. Beginning it again, on another host, drops its entries from this race."""
        with self._lock, self._db:
            for table in ("entries", "problems"):
                where = f"DELETE FROM {table} WHERE race = ? AND problem = ?"
                self._db.execute(where, (self._race, description.problem))
            self._insert("problems", {"race": self._race, **description._asdict()})

    def record(self, entry: Entry, key: str, outcome: Outcome | None) -> None:
        """Enter a run in the race: a new outcome, or with None the one stored under `key`."""
        with self._lock, self._db:
            if outcome is not None:
                self._save(key, outcome)
            (run,) = self._db.execute("SELECT run FROM runs WHERE key = ?", (key,)).fetchone()
            self._insert("entries", {"race": self._race, "run": run, **entry._asdict()})

    def recall(self, key: str) -> Outcome | None:
        """The status and curve of the run that an earlier race stored under `key`."""
        with self._lock:
            query = "SELECT run, status, message FROM runs WHERE key = ? AND timed_in < ?"
            found = self._db.execute(query, (key, self._race)).fetchone()
            if found is None:
                return None
            run, status, message = found
            samples = self._db.execute("SELECT * FROM samples WHERE run = ? ORDER BY step", (run,)).fetchall()
            points = self._db.execute("SELECT * FROM points WHERE run = ?", (run,)).fetchall()
        return Outcome(
            status,
            message,
            [Sample(*row[2:]) for row in samples],
            [Point(row[1], row[2], row[3], Sample(*row[4:])) for row in points],
        )

    def keys(self, problem: str) -> list[str]:
        """The keys of the runs that any race had on a problem of this name."""
        query = "SELECT DISTINCT key FROM entries JOIN runs USING (run) WHERE problem = ?"
        with self._lock:
            return [key for (key,) in self._db.execute(query, (problem,))]

    def finish(self) -> None:
        with self._lock, self._db:
            self._db.execute("UPDATE races SET finished = ? WHERE race = ?", (_now(), self._race))

    def close(self) -> None:
        with self._lock:
            # Leave one plain file, readable on a read-only disk. With a reader open or a full disk
            # the log stays beside it, and SQLite reads both.
            with suppress(sqlite3.OperationalError):
                self._db.executescript("PRAGMA busy_timeout=0; PRAGMA journal_mode=DELETE")
            self._db.close()

    def _save(self, key: str, outcome: Outcome) -> None:
        # A run that is timed again keeps its number, so that earlier entries still point at it.
        (run,) = self._db.execute(
            "INSERT INTO runs VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (key) DO UPDATE SET "
            "(timed_in, status, message, timed_seconds, peak_memory, disturbance) = (?2, ?3, ?4, ?5, ?6, ?7) "
            "RETURNING run",
            (
                key,
                self._race,
                outcome.status,
                outcome.message,
                outcome.timed_seconds,
                outcome.peak_memory,
                outcome.disturbance,
            ),
        ).fetchone()
        self._replace("samples", run, ((step, *sample) for step, sample in enumerate(outcome.samples)))
        self._replace("points", run, ((*point[:3], *point.sample) for point in outcome.points))
        self._replace("coefficients", run, outcome.coefficients)

    def _replace(self, table: str, run: int, rows: Iterable[tuple[Any, ...]]) -> None:
        self._db.execute(f"DELETE FROM {table} WHERE run = ?", (run,))
        if whole := [(run, *row) for row in rows]:
            self._db.executemany(f"INSERT INTO {table} VALUES ({_marks(whole[0])})", whole)

    def _insert(self, table: str, row: Mapping[str, Any]) -> int | None:
        values = [json.dumps(row[name], default=str) if name in JSON_COLUMNS else row[name] for name in row]
        statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({_marks(values)})"
        return self._db.execute(statement, values).lastrowid


def _marks(values: Sequence[Any]) -> str:
    return ", ".join("?" * len(values))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
