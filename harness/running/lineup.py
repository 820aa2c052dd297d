"""From the solvers that a suite names to the ones that race. A user's code is imported only in workers."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...problems.arrays import unknown
from ...solvers import Solver, find_solver
from ..records import Outcome
from ..suite.model import ProblemSpec, SolverSpec, labelled
from ..timing.loading import locate
from ..timing.task import Entrant, Source
from .host import Host


@dataclass(frozen=True)
class Lineup:
    problems: list[tuple[ProblemSpec, list[Entrant]]]
    failures: dict[str, Outcome]  # by label: solvers whose code could not be imported

    @property
    def entrants(self) -> list[Entrant]:
        return list({each.label: each for _, entrants in self.problems for each in entrants}.values())


def line_up(problems: list[ProblemSpec], host: Host) -> Lineup:
    specs = {id(spec): spec for problem in problems for spec in problem.solvers}
    located = {key: locate(spec.solver) for key, spec in specs.items()}
    users = (source for source, _ in located.values() if not source.built_in)
    introductions = {
        source: future.result() for source, future in host.introduce(users, host.lanes[0]).items()
    }
    entrants = {
        key: _entrants(specs[key], source, name, introductions.get(source))
        for key, (source, name) in located.items()
    }
    # Two files may well use one name for their solvers.
    sources = Counter(
        label for label, _ in {(e.label, e.source) for group in entrants.values() for e in group}
    )
    for group in entrants.values():
        for place, each in enumerate(group):
            if sources[each.label] > 1 and each.source.kind == "file":
                group[place] = replace(each, label=f"{_short(each.source, introductions)}:{each.label}")

    lineup = Lineup([], {})
    for problem in problems:
        own = [each for spec in problem.solvers for each in entrants[id(spec)]]
        for label, count in Counter(each.label for each in own).items():
            if count > 1:
                raise ValueError(f"the solver {label!r} is listed twice; drop one, or give it a `label`")
        lineup.problems.append((replace(problem, solvers=()), own))
    for each in lineup.entrants:
        if isinstance(failure := introductions.get(each.source), Outcome):
            lineup.failures[each.label] = replace(
                failure, message=f"could not be imported: {failure.message}"
            )
    return lineup


def _entrants(spec: SolverSpec, source: Source, name: str, introduction: Any) -> list[Entrant]:
    if isinstance(introduction, Outcome):
        name = name or Path(str(source.where)).stem
        return [Entrant(spec.label or labelled(name, spec.settings), source, name)]
    parameters = {name: list(find_solver(name).parameters)} if source.built_in else introduction.parameters
    if not parameters:
        raise ValueError(
            f"{source.where!s} defines no solver: decorate a function with gapbench.solvers.solver"
        )
    if name and name not in parameters:
        raise unknown(f"solver in {source.where!s} named", name, parameters)
    entrants = []
    for each in [name] if name else parameters:
        for setting in spec.settings.keys() - parameters[each]:
            known = ", ".join(parameters[each]) or "none"
            raise ValueError(f"solver {each!r} has no parameter {setting!r}; its parameters: {known}")
        preset = spec.solver.settings if isinstance(spec.solver, Solver) else {}
        label = spec.label or labelled(each, {**preset, **spec.settings})
        entrants.append(
            Entrant(label, source, each, spec.settings, "" if source.built_in else introduction.code_hash)
        )
    return entrants


def _short(source: Source, others: dict[Source, Any]) -> str:
    """A file's name, or its whole path if another file has that name."""
    names = [Path(str(other.where)).name for other in others if other.kind == "file"]
    name = Path(str(source.where)).name
    return name if names.count(name) == 1 else str(source.where)
