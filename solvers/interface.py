"""What a solver is: one function, plus optional facts about it."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, overload

from ..problems import Problem
from ..problems.arrays import Floats, Ints

TOLERANCE_LADDER = tuple(10.0**-digits for digits in range(1, 15))

type Start = tuple[Floats, float | Floats] | None  # a warm start: coefficients and intercept


class Unsupported(ValueError):
    """The solver cannot do this problem; the message says why."""


class Iterate(NamedTuple):
    """A solver's current answer. A plain `(coef, intercept)` pair will do in its place."""

    coef: Floats
    intercept: float | Floats = 0.0
    epochs: float | None = None  # work so far, in passes over the columns; default: one per yield
    columns: int | None = None  # columns still in play, for screening and working sets
    seconds: float | None = None  # measured inside another process, by a built-in adapter
    dual: Floats | None = None  # a dual point θ ≈ −∇f(η), shaped like X @ coef; the certificate checks it
    route: str | None = None  # which of its methods the solver took
    violation: float | None = (
        None  # the worst KKT violation lately seen; it only tells `solve` when to certify
    )


class Stretch(NamedTuple):
    """Answers for the next few λ of a path, which a solver finished together."""

    coefs: Floats  # a row per λ
    intercepts: Floats
    gaps: Floats | None = None  # what a built-in solver proved on its way; the harness ignores it
    columns: Ints | None = None  # if given, `coefs` holds these columns only and the others are zero
    seconds: float | None = None  # as in `Iterate`
    duals: Floats | None = None  # a dual point per λ, as in `Iterate`
    route: str | None = None
    objectives: Floats | None = None  # with `gaps`: each answer's, above the loss's infimum, or a lower bound
    certified: bool = False  # whether `gaps` are the certificate's own, so that it need not be asked again


PathFunction = Callable[..., Iterator[Stretch]]


@dataclass
class Solver:
    """A named algorithm with its parameters. The `solver` decorator builds one.

    `function(problem, lam)` is a generator of iterates, or, if it is a plain function, returns one
    answer for the `tol` that it is given. Either kind may also take `start`, a `(coef, intercept)`
    warm start or None, and `tol`. Any other argument with a default is a parameter.
    """

    name: str
    function: Callable[..., object]
    supports: Callable[[Problem], str | None] | None = None  # gives the reason if it does not
    requires: Callable[[], str | None] | None = None  # says how to get it if it is not installed
    tolerances: Sequence[float] = TOLERANCE_LADDER  # loosest first, in the solver's own units
    outside: bool = False  # an adapter for someone else's solver
    version: Callable[[], str] | None = None  # of code that is not ours
    path_function: PathFunction | None = None
    settings: Mapping[str, object] = field(default_factory=dict)

    @cached_property
    def _arguments(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    @property
    def yields(self) -> bool:
        return inspect.isgeneratorfunction(self.function)

    @property
    def takes_tol(self) -> bool:
        return "tol" in self._arguments

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """Each parameter's current value."""
        defaults = {
            name: argument.default
            for name, argument in list(self._arguments.items())[2:]
            if name not in ("start", "tol") and argument.default is not argument.empty
        }
        return defaults | dict(self.settings)

    def path(self, function: PathFunction) -> PathFunction:
        """Decorate `function(problem, lams, tol, **parameters)`, a generator of `Stretch`es."""
        self.path_function = function
        return function

    def configured(self, **settings: object) -> Solver:
        for name in settings.keys() - self.parameters.keys():
            known = ", ".join(self.parameters) or "none"
            raise ValueError(f"solver {self.name!r} has no parameter {name!r}; its parameters: {known}")
        return replace(self, settings={**self.settings, **settings})

    def missing(self) -> str | None:
        return self.requires() if self.requires else None

    def refusal(self, problem: Problem) -> str | None:
        if not problem.fit.has_gradient and self.function.__module__.startswith(f"{__package__}."):
            return f"the {problem.loss.name} loss has no gradient; give a solver that is made for it"
        return self.supports(problem) if self.supports else None

    def iterates(self, problem: Problem, lam: float, tol: float, start: Start = None) -> Iterator[Iterate]:
        """Run the solver. An iterate's arrays may be overwritten by the next step."""
        offered = {"tol": tol, "start": start}
        wanted = {name: value for name, value in offered.items() if name in self._arguments}
        output = self.function(problem, lam, **wanted, **self.settings)
        for answer in output if self.yields and isinstance(output, Iterator) else [output]:
            if not isinstance(answer, tuple):
                raise TypeError(f"a solver gives (coef, intercept), not {type(answer).__name__}")
            if not isinstance(answer, Iterate) and len(answer) != 2:
                raise TypeError(
                    f"a solver gives (coef, intercept) or an Iterate, not a tuple of {len(answer)}"
                )
            yield answer if isinstance(answer, Iterate) else Iterate(*answer)

    def stretches(self, problem: Problem, lams: Floats, tol: float) -> Iterator[Stretch]:
        """Run the solver's own path routine over decreasing `lams`."""
        assert self.path_function is not None
        return self.path_function(problem, lams, tol, **self.parameters)


@overload
def solver(function: Callable[..., object], /) -> Solver: ...
@overload
def solver(*, name: str | None = None, **facts: object) -> Callable[[Callable[..., object]], Solver]: ...
def solver(
    function: Callable[..., object] | None = None, /, *, name: str | None = None, **facts: Any
) -> object:
    """Make a function a `Solver` and register it under its name. `facts` are `Solver` fields."""

    def register(function: Callable[..., object]) -> Solver:
        made = Solver(name or function.__name__, function, **facts)
        REGISTERED[made.name] = made
        return made

    return register(function) if function else register


REGISTERED: dict[str, Solver] = {}
