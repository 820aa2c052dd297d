"""A suite with its grids expanded."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...solvers import Solver
from .settings import Settings


class Case(NamedTuple):
    mode: str  # "single", "path" or "cold path"
    lam_ratios: tuple[float, ...]


@dataclass(frozen=True)
class SolverSpec:
    solver: str | Solver
    settings: Mapping[str, Any] = field(default_factory=dict)
    label: str | None = None


@dataclass(frozen=True)
class ProblemSpec:
    name: str
    family: str
    place: int
    recipe: dict[str, Any]  # the problem's table, with one value for each key
    parameters: dict[str, Any]  # its plain values, for the store
    cases: tuple[Case, ...]
    solvers: tuple[SolverSpec, ...]


@dataclass(frozen=True)
class Suite:
    title: str
    settings: Settings
    problems: list[ProblemSpec]
    notes: list[str]


def labelled(name: str, values: Mapping[str, Any]) -> str:
    """Such as `cyclic(screening=true)`."""
    shown = (f"{key}={v if isinstance(v, str) else json.dumps(v, default=repr)}" for key, v in values.items())
    return f"{name}({', '.join(shown)})" if values else name
