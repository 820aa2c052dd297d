"""Which inner solver to use. Costs are in units of reading one entry of X."""

from typing import NamedTuple

from ...problems.designs import Design
from ..inner.descent.methods import Cycling

MAX_GRAM_COLUMNS = 2500  # 50 MB, and as much again for its factor
MAX_PATH_GRAM_COLUMNS = 6000  # along a path on a dense X, where descent would be several times slower
ROUND_OVERHEAD = 700_000  # Python's share of a working-set round


class Plan(NamedTuple):
    gram: bool | None = None  # covariance updates or naive ones; None chooses, and switches, by cost
    exact: bool = True  # the active-set method, wherever there is a Gram matrix and an elastic net
    cycling: Cycling = Cycling(conjugate=True)
    linearise: bool = False  # local linear approximation of a concave penalty, for least squares too

    def wants_gram(self, gram_cost: float, descent_cost: float) -> bool:
        return gram_cost <= descent_cost if self.gram is None else self.gram


def sweep_cost(design: Design) -> float:
    return 2.5 * design.pass_cost + 200 * design.shape[1]


def factor_cost(support: int) -> float:
    return support**3 / 8
