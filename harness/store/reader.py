"""Reading the latest race of a store as pandas tables."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..records import Sample
from .database import JSON_COLUMNS, connect

if TYPE_CHECKING:
    from pandas import DataFrame

_FLAGS = ("convex", "sparse", "intercept", "outside", "reused", "restarted")
_NULLABLE = (*Sample._fields, "true_support", "peak_memory", "disturbance")

_RUNS = """
SELECT run, problem, mode, entries.lam_ratio, solver, repeat, status, seconds, gap, kkt, primal, dual, scale,
    support, true_positives, epochs, convex, outside, rung IS NOT NULL AS restarted, message, peak_memory,
    disturbance, timed_seconds, timed_in != race AS reused
FROM entries JOIN runs USING (run) JOIN problems USING (race, problem)
LEFT JOIN (SELECT *, max(step) FROM samples GROUP BY run) USING (run)
WHERE race = ? ORDER BY problem_order, case_order, solver_order, repeat
"""


@dataclass(frozen=True)
class Results:
    """One race. `run` joins `runs` to the last three tables, and `problem` joins it to `problems`."""

    race: dict[str, Any]  # title, command, started, finished (None if cut short), settings, notes
    problems: "DataFrame"  # the fields of `Description`
    runs: "DataFrame"  # a row per problem, mode, λ, solver and repeat, with its last sample
    samples: "DataFrame"  # run, step, and the fields of `Sample`
    points: "DataFrame"  # run, step, position, lam_ratio, and the fields of `Sample`
    coefficients: "DataFrame"  # run, position, feature, value: the largest ones along a path


def read_results(directory: str | Path) -> Results:
    """The latest race in a results folder that has any run."""
    with closing(connect(Path(directory))) as db:
        db.execute("BEGIN")  # one snapshot, even while a race is writing
        (race,) = db.execute("SELECT max(race) FROM entries").fetchone()
        if race is None:
            raise ValueError(f"{directory} holds no finished run")
        of_race = "WHERE run IN (SELECT run FROM entries WHERE race = ?)"
        header = _table(db, "SELECT * FROM races WHERE race = ?", race)
        return Results(
            race={str(name): value for name, value in header.iloc[0].items()},
            problems=_table(db, "SELECT * FROM problems WHERE race = ? ORDER BY problem_order", race),
            runs=_table(db, _RUNS, race),
            samples=_table(db, f"SELECT * FROM samples {of_race} ORDER BY run, step", race),
            points=_table(db, f"SELECT * FROM points {of_race} ORDER BY run, step, position", race),
            coefficients=_table(db, f"SELECT * FROM coefficients {of_race}", race),
        )


def _table(db: sqlite3.Connection, query: str, race: int) -> "DataFrame":
    import pandas as pd

    table = pd.read_sql_query(query, db, params=(race,))
    for name in table.columns.intersection(JSON_COLUMNS):
        table[name] = table[name].map(json.loads)
    types = dict.fromkeys(_FLAGS, bool) | dict.fromkeys(_NULLABLE, float)
    return table.astype({name: types[name] for name in table.columns if name in types})


def last_race_has_runs(directory: Path) -> bool:
    with closing(connect(directory)) as db:
        return bool(db.execute("SELECT 1 FROM entries WHERE race = (SELECT max(race) FROM races)").fetchone())
