"""The store's tables, and opening it."""

import sqlite3
from pathlib import Path

FILE_NAME = "results.sqlite"
FORMAT_VERSION = 1
JSON_COLUMNS = ("settings", "parameters", "notes", "environment")

_MEASURES = """seconds REAL, gap REAL, kkt REAL, primal REAL, dual REAL, scale REAL, support INTEGER,
    true_positives INTEGER, epochs REAL, columns INTEGER, rung REAL"""
_OF_RUN = "run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE"

_SCHEMA = f"""
BEGIN;
CREATE TABLE races (
    race INTEGER PRIMARY KEY, title TEXT, command TEXT, started TEXT, finished TEXT, settings TEXT, notes TEXT
);
CREATE TABLE problems (
    race INTEGER NOT NULL REFERENCES races, problem TEXT, problem_order INTEGER, family TEXT, data_hash TEXT,
    loss TEXT, penalty TEXT, convex INTEGER, n INTEGER, p INTEGER, nonzeros INTEGER, sparse INTEGER,
    intercept INTEGER, lambda_max REAL, true_support INTEGER, parameters TEXT, notes TEXT, environment TEXT,
    PRIMARY KEY (race, problem)
);
CREATE TABLE runs (
    run INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, timed_in INTEGER NOT NULL REFERENCES races,
    status TEXT, message TEXT, timed_seconds REAL, peak_memory INTEGER, disturbance REAL
);
CREATE TABLE entries (
    race INTEGER NOT NULL REFERENCES races, {_OF_RUN}, problem TEXT, mode TEXT, lam_ratio REAL, solver TEXT,
    repeat INTEGER, outside INTEGER, case_order INTEGER, solver_order INTEGER,
    PRIMARY KEY (race, problem, case_order, solver_order, repeat)
);
CREATE INDEX entries_by_run ON entries (run);
CREATE TABLE samples ({_OF_RUN}, step INTEGER, {_MEASURES}, PRIMARY KEY (run, step)) WITHOUT ROWID;
CREATE TABLE points (
    {_OF_RUN}, step INTEGER, position INTEGER, lam_ratio REAL, {_MEASURES}, PRIMARY KEY (run, step, position)
) WITHOUT ROWID;
CREATE TABLE coefficients (
    {_OF_RUN}, position INTEGER, feature INTEGER, value REAL, PRIMARY KEY (run, position, feature)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def connect(directory: Path, create: bool = False) -> sqlite3.Connection:
    """Open the store of a results folder, refusing one that a later gapbench wrote."""
    file = directory / FILE_NAME
    if not create and not file.is_file():
        raise ValueError(f"{directory} holds no results: there is no {FILE_NAME} in it")
    connection = sqlite3.connect(file, timeout=60, check_same_thread=False)
    try:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{file} has format version {version}, newer than the version {FORMAT_VERSION} "
                "that this gapbench reads; upgrade gapbench, or use another folder"
            )
        if version == 0 and create:
            connection.executescript(_SCHEMA)
    except (sqlite3.DatabaseError, ValueError):
        connection.close()
        raise
    return connection
