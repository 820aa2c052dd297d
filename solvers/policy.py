"""Every choice that the working-set solvers make, and every tuned number, each with its reason.

None of them can make an answer wrong, only slow. A cost is a time, in units of reading one entry of a dense X.
"""

import math
from typing import NamedTuple

import numpy as np

from ..problems import Problem
from ..problems.arrays import TINY, Floats
from ..problems.designs import DenseDesign, Design
from ..problems.designs.products import CACHED
from ..problems.jit import kernel_type
from ..problems.penalties.elastic_net import NetTerm
from ..problems.simd import LANES

SCANS = ("none", "exact", "quantised", "gram")
INNER_SOLVERS = ("active_set", "covariance", "naive", "owlqn")


class Route(NamedTuple):
    scan: str  # how the blocks outside the working set are checked; "none" takes every column at once
    inner: str | None = None  # what solves the subproblem; None chooses, and switches, by cost
    textbook: bool = False  # descent is plain cycling, and a path is not extrapolated
    cycle_active: bool = True  # cycling repeats the non-zero coefficients between its full sweeps


# ---- The scan ----

ROUND_COST = 700_000  # Python's share of one round of the loop
MAX_GRAM_COLUMNS = 2500  # 50 MB, and as much again for the factor
MAX_PATH_GRAM_COLUMNS = 6000  # along a path on a dense X, where descent would be several times slower
LONG_PATH = 10  # λs, from which a path's rounds go by its length rather than by its depth
WHOLE_GRAM_ROUNDS = 3.0  # that the Gram matrix of all the columns may cost and still win
WHOLE_GRAM_PATH_ROUNDS = 8.0
ROUNDS_PER_DEPTH = 1.5  # times log(λmax ÷ λ): further down, a working set takes more rounds and saves less
GRAM_SCAN_PATH_WIDTH = 1000  # columns; along a path most of them enter, so a working set saves little
GRAM_SCAN_WIDTH = 18 * LANES  # at one λ; twice this where gathering columns means reading all of X
QUANTISE_ENTRIES, QUANTISE_ROWS = 300_000, 100  # a smaller X is read about as fast as its copy
QUANTISE_SCANS = 3  # that repay making the copy, or half as many again if X fits the cache
QUANTISE_TASKS = 4  # the copy takes a pass for each task, where X takes one for all
VERY_WIDE = 50  # columns for each row, with which finding the support takes a round more


def choose_scan(problem: Problem, lams: Floats, warm: bool, inner: str | None) -> str:
    design, long_path = problem.centred.design, len(lams) >= LONG_PATH
    if not allows_working_set(problem, lams):
        return "none"
    depth = math.log(max(problem.lambda_max() / lams[-1], 1))
    if problem.n_features <= MAX_GRAM_COLUMNS:
        if not (problem.fit.least_squares and isinstance(design, DenseDesign)):
            if _whole_cost(problem, len(lams)) < _rounds_cost(design, depth, long_path):
                return "none"
        elif design.gram_cost() < ROUND_COST * _whole_gram_rounds(depth, long_path):
            return "none"
        elif inner != "naive" and problem.n_features <= _gram_scan_width(design, long_path):
            return "gram"
    scans = 1.5 + (0.0 if warm else depth) * (2 if long_path else 1.1)
    return "quantised" if _quantising_pays(problem, scans) else "exact"


def allows_working_set(problem: Problem, lams: Floats) -> bool:
    return bool(lams[-1] > 0) and problem.term.sets_zeros()


def _whole_gram_rounds(depth: float, long_path: bool) -> float:
    if long_path:
        return WHOLE_GRAM_PATH_ROUNDS
    return min(max(WHOLE_GRAM_ROUNDS, ROUNDS_PER_DEPTH * depth), WHOLE_GRAM_PATH_ROUNDS)


def _whole_cost(problem: Problem, lam_count: int) -> float:
    """What taking every column adds: their Gram matrix, or a copy and a pass at each Newton step."""
    design = problem.centred.design
    if problem.fit.least_squares:
        return design.gram_cost()
    wide = problem.n_features > problem.n_samples
    steps, slowdown = (8 + 3 * lam_count, 4) if wide else (8 + lam_count, 1)
    return slowdown * design.pass_cost * (design.take_cost + 0.7 * steps) * problem.fit.tasks


def _rounds_cost(design: Design, depth: float, long_path: bool) -> float:
    """A round scans X and gathers some of it; along a path it checks the λs in between too."""
    each = ROUND_COST + design.pass_cost * (1.5 + design.take_cost / 10) * (2 if long_path else 1)
    return (1.5 + depth * (3 if long_path else 0.7)) * each


def _gram_scan_width(design: DenseDesign, long_path: bool) -> int:
    """Gram rows cost arithmetic for every column, whereas other scans cost a read of X."""
    n, p = design.shape
    if p > n:
        return 0
    if long_path:
        return GRAM_SCAN_PATH_WIDTH
    return GRAM_SCAN_WIDTH * (1 if design.X.flags.f_contiguous or design.entries < CACHED else 2)


def _quantising_pays(problem: Problem, scans: float) -> bool:
    design, n, p = problem.centred.design, problem.n_samples, problem.n_features
    if not isinstance(design, DenseDesign) or design.X.itemsize == 1 or problem.fit.tasks > QUANTISE_TASKS:
        return False
    repaid = scans + (p > VERY_WIDE * n) > QUANTISE_SCANS * (1 if design.entries > CACHED else 1.5)
    return repaid and design.entries > QUANTISE_ENTRIES and n >= QUANTISE_ROWS


# ---- The loop ----

STEP_RATIO = 0.2  # the least ratio of a λ to the last: from further, most violators would never enter
MOSTLY_IN = 0.2  # the share of the blocks in the support from which descent may as well take the rest
ACTIVE_SET_STEP_RATIOS = 0.5, 0.7  # it pays for each false entry; as the support goes from none to n
SHORT_X = 150  # rows, under which a round costs more than its arithmetic
SHORT_X_STRIDE = 1.6  # times as far, in log λ, that each round then goes
ROUGH_TOL = 1e-2  # for the steps towards a far λ, and while many blocks are still coming in
NEARLY_WHOLE = 0.7  # of the blocks: descent then takes all, since each later admission would restart it
FALL = 0.7  # the share of a rough solution's objective that the final one is expected to keep
LONGEST_BATCH, BATCH_ENTRIES = 32, 4_000_000  # λs checked together; their residuals take at most 32 MB
BATCH_SPAN = 0.7  # the least ratio of a batch's last λ to its first, beyond which predictions fail
BATCH_FACTOR = 4.0  # times √(check ÷ solve): a long batch shares a check, but loses more to a violator
FEW, FEW_ACTIVE_SET, FEWEST = 2.0, 0.55, 10  # blocks that may always come in: so many √p, or that many
NEARLY_ALL, FAST_GROWTH = 0.9, 4  # if this share of a working set is non-zero, so many times more may come in
NEAR = 0.97  # a block predicted to score this share of λ is likely to enter
STAY = 0.92  # and one above this share is not dropped
MARGIN, SPARE = 1.5, 0.25  # blocks admitted for each that is predicted to violate, and this share of the few
DROP_FROM = 1.3  # quotas: dropping copies the Gram matrix, so a smaller working set is left as it is
DROP_TO = 0.75  # and so is one that would keep more than this share
FARTHEST = 1.5  # scores are extrapolated by at most this many times the distance between two scans
QUANTISED_SLACK = 1.02  # a quantised score above this share of λ is a violation; below, the exact one decides
WORTH_PICKING = 0.6  # of a pass: unscreened blocks that cost more to read are left to a scan
HIT_RATE = 0.85  # once this share of the Gram rows has been needed, more are fetched in each pass
ROW_GROWTH, VIOLATOR_SHARE = 0.6, 0.7  # by up to these shares of those known, and of the violators
SAMPLE_ROWS, SHORTLIST = 256, 4  # of X, to see which candidates are alike; candidates for each one chosen
SAMPLE_DAMPING = 0.7  # of a step on that sample, whose Gram matrix is only an estimate


def step_ratio(problem: Problem, support: int, blocks: int, active_set: bool) -> float:
    """Near the rank, columns replace one another, and need shorter steps, unless few are left to come in."""
    n = problem.n_samples
    # On a small, wide X another round would cost more than the false entries of a long first step.
    is_cheap_start = not support and problem.n_features > n and problem.centred.design.pass_cost < ROUND_COST
    if problem.fit.least_squares and not active_set and (is_cheap_start or support > MOSTLY_IN * blocks):
        return STEP_RATIO**2
    if active_set:
        first, last = ACTIVE_SET_STEP_RATIOS
        return math.pow(first + (last - first) * min(support / n, 1.0), _stride(n))
    return math.sqrt(STEP_RATIO) if 4 * support > n > 300 else STEP_RATIO


def _stride(n: int) -> float:
    return SHORT_X_STRIDE if n < SHORT_X else 1.0


def batch_length(lams: Floats, rows: int, check_cost: float, solve_cost: float) -> int:
    """How many of `lams` to solve before the next check."""
    wanted = BATCH_FACTOR * math.sqrt(check_cost / solve_cost) if solve_cost else 2
    first = lams[: max(int(min(wanted, LONGEST_BATCH, BATCH_ENTRIES / rows)), 1)]
    return int(np.count_nonzero(first >= BATCH_SPAN ** _stride(rows) * lams[0]))


def few_blocks(blocks: int, p: int, active_set: bool) -> int:
    return max(FEWEST, int((FEW_ACTIVE_SET if active_set else FEW) * blocks / math.sqrt(p)))


def quota(few: int, support: int, size: int, rank: int) -> int:
    """How many blocks may come in at once: a few, and enough to multiply the support short of its limit."""
    growth = FAST_GROWTH if support > max(NEARLY_ALL * size, few / 2) else 1
    return few + min(growth * support, max(rank - support, support // 4))


def dropping_rounds(problem: Problem) -> int:
    """At one λ, after which nothing is dropped, which rules out a cycle. Fewer if a drop costs a Hessian."""
    return 8 if problem.fit.least_squares else 3


def admissions(violators: int, few: int, most: int) -> int:
    return min(most, int(MARGIN * violators) + int(SPARE * few))


def more_will_follow(violators: int, most: int) -> bool:
    return violators > 2 + 0.15 * most


def gram_rows_per_pass(design: Design, known: int, needed: int, violating: int) -> int:
    """A pass gives `LANES` rows for the price of one, and more for less than the price of another pass."""
    if not known and design.entries > 4 * CACHED and violating > LANES:
        return 2 * LANES
    if not needed > HIT_RATE * known:
        return LANES
    return LANES * (1 + int(min(ROW_GROWTH * known, VIOLATOR_SHARE * violating) / LANES))


def passes_are_dear(design: Design) -> bool:
    """Whether it pays to take trouble over which Gram rows to fetch."""
    return design.shape[0] >= 8 * SAMPLE_ROWS and design.entries > 2 * ROUND_COST


# ---- Least squares ----

ROOM, SPARE_ROOM = 2, 200  # a lasso's working set rarely passes so many columns for each row, and these
RIDGE_ROOM = 512  # with more columns, descent is likely to win at a single λ of an elastic net
CHEAP_GRAM = 10 * ROUND_COST  # descent could save too little of this to repay compiling it
SMALL_GRAM = 250  # columns, whose matrix fits the second-level cache
PACE = 0.5  # times √(condition number): sweeps that divide the gap by e
FIRST_ERROR, PREDICTED_ERROR = 0.03, 1e-4  # the gap at which a solve starts, and one along a path
FULLEST, FULLEST_RIDGE = 0.95, 0.3  # the most of the rank that a support is taken to fill
ENTERING = 0.5  # the share of a working set's zeros that are likely to move
CORRELATED = 1.5  # sweeps grow as this power of one over the variance that columns leave one another
PREPARING = 12  # sweeps' worth of time, in which descent copies dense columns and confirms its gap
DEEP = 1 / 30  # of λmax
ROUGH_ROUNDS = 3  # that a Gram matrix serves before most of its columns have been replaced
UNFINISHED = 1.5  # times the sweeps so far, which a solve that has not ended is expected to take
PACE_MEMORY = 0.6  # the weight of earlier λs in the expected sweeps
SWEEPS_AT_A_TIME, WORK_AT_A_TIME = 2000, 1e9  # between two looks at the clock: a tenth of a second
MOST_STALLS = 8  # rounds of sweeps without a better gap, which only rounding explains
AIM = 0.8  # of the tolerance, since the gap follows the KKT violation only roughly
LOOSEST = 10.0  # times tol·λ: near λmax a gap allows far more violation than this, but accuracy is cheap
LEAP = 1e3  # the most that one measured gap may change the violation aimed for
RELAXING = 2  # and the most that it may loosen it, since stopping early costs a second try
RECHECK = 0.003  # the active set may still be wrong, so a full sweep follows once it gains this factor
PREDICTOR_REACH = 0.7  # the least ratio of a λ to the last at which extrapolating the path helps
ROUNDED_TOL = 1e-7  # the least gap that descent on float32 columns is likely to reach on X itself
ROUNDED_SHARE = 0.7  # of the tolerance, which it aims for; the rest is left for the rounding
ROUNDED_LOSS = 1e-5  # of the null model's loss: more than such columns misjudge a loss by
ROUNDED_RANGE = 1e60  # of the squares that float32 holds with room to spare
NEWCOMERS = 32  # the most that join the active set in one step
PANEL_FROM = 4  # newcomers, from which extending the factor for them together is faster
RIDGE_DRIFT = 1.3  # how far a factor's ridge may be from the true one, as a ratio
CHEAP_FACTOR, CORRECTIONS = 48, 4  # up to this order, or after so many corrections, factoring again wins
RESTART_SWEEPS = 2  # that conjugate gradients begin with, and take after a step that fell short
PROPORTION = 0.1  # units leave zero once their squared violations come to this share of the others'
RELAPSE = 0.6  # successive gradients that overlap more than this have lost their conjugacy
SHORTFALL = 0.55  # a step gains nothing once it is about twice the best one


def allows_rounding(problem: Problem) -> bool:
    """Whether float32 can hold the entries, of which a light row may have far larger ones than the mean square."""
    design, _, curvatures, _ = problem.centred
    if not isinstance(design, DenseDesign):
        return False
    least = curvatures.min(where=curvatures > 0, initial=1.0)
    return bool(curvatures.max() < ROUNDED_RANGE * problem.fit.weights.min() and least * ROUNDED_RANGE > 1)


def allows_active_set(problem: Problem) -> bool:
    return isinstance(problem.term, NetTerm) and (problem.fit.tasks == 1 or not problem.fit.least_squares)


def gram_limit(design: Design, on_a_path: bool) -> int:
    return MAX_PATH_GRAM_COLUMNS if on_a_path and isinstance(design, DenseDesign) else MAX_GRAM_COLUMNS


def active_set_room(problem: Problem, on_a_path: bool) -> int:
    """Up to this many dense columns, the active-set method wins without any weighing of costs."""
    design = problem.centred.design
    if not (isinstance(design, DenseDesign) and allows_active_set(problem)):
        return 0
    limit = RIDGE_ROOM if problem.term.smooth_dual and not on_a_path else gram_limit(design, on_a_path)
    return min(ROOM * problem.n_samples + SPARE_ROOM, problem.n_features, limit)


def fills_rank(problem: Problem, lam: float) -> bool:
    """Whether the support may end near n. Descent then crawls, and handing over to the active set is dear."""
    wide = problem.n_features > 2 * problem.n_samples and not problem.term.smooth_dual
    return wide and lam < DEEP * problem.lambda_max()


def likely_share(nonzero: float) -> float:
    return nonzero + ENTERING * min(1 - nonzero, nonzero or 1.0)


def usual_sweeps(problem: Problem, support: float, tol: float, on_a_path: bool) -> float:
    """For one λ and independent columns, whose condition number follows from Marchenko and Pastur's law."""
    ridge = problem.term.smooth_dual
    root = math.sqrt(min(support / problem.n_samples, FULLEST_RIDGE if ridge else FULLEST))
    depth = math.log(1 + (PREDICTED_ERROR if on_a_path else FIRST_ERROR) / max(tol, 1e-16))
    return PACE * (1 + root) / (1 - root) * (2 + depth / (2 if ridge else 1))


def first_slowness(problem: Problem, unexplained: Floats) -> float:
    """`unexplained` is the share of each active column's variance that the earlier ones do not explain."""
    if not len(unexplained):
        return 1.0
    independent = 1 - min(len(unexplained) / problem.n_samples, 1) / 2
    return math.pow(max(independent / float(unexplained.mean()), 1.0), CORRELATED)


def sweep_cost(design: Design, rounded: bool) -> float:
    """A sweep reads each column twice, mostly from the cache, and pays for a prox."""
    passes = 0.6 if rounded else 1.0 if isinstance(design, DenseDesign) else 1.3
    return passes * design.pass_cost + 60 * design.shape[1]


def gram_sweep_cost(size: int, tasks: int) -> float:
    return tasks * size * (0.45 * size + 60)


def is_cheap_gram(design: Design, known: int, for_active_set: bool, on_a_path: bool) -> bool:
    """Whether the rest of a Gram matrix costs too little to think about."""
    size = design.shape[1]
    rest = design.gram_cost() * (1 - (known / size) ** 2)
    if for_active_set:
        return rest < CHEAP_GRAM
    return design.gram_cost() < CHEAP_GRAM / 2 if on_a_path else rest < CHEAP_GRAM and size < SMALL_GRAM


def gram_pays(
    problem: Problem, design: Design, known: int, share: float, sweeps: float, sweep: float, lam_count: int
) -> bool:
    """Whether to finish a Gram matrix of which `known` columns are done, rather than sweep over the columns.

    That `share` of them will be non-zero, and each λ would take so many `sweeps` of cost `sweep`.
    """
    size, sweeps = design.shape[1], sweeps * lam_count
    using = sweeps * gram_sweep_cost(size, problem.fit.tasks)
    if allows_active_set(problem):
        ridge = problem.term.smooth_dual
        support = min(share * size, size if ridge else problem.n_samples)
        factorings = 1 + lam_count / 10 if ridge else 0.5 if known else 1
        using = factorings * support**3 / 8 + lam_count * support * (4 * size + support**1.5)
    finishing = design.gram_cost() * (1 - (known / size) ** 2)
    preparing = PREPARING if isinstance(design, DenseDesign) else 0
    return finishing + using <= (sweeps + preparing) * sweep


# ---- Other losses ----

NEWTON_WORK_AT_A_TIME = 1e8  # between two looks at the clock and at the choice of model: about 10 ms
ROW_COST = 12  # of evaluating a loss in one row
STEP_COST = 400_000  # Python's share of a Newton step, or of a Hessian, where the loop is not compiled
GRAM_SWEEPS, NAIVE_SWEEPS = 1000, 200  # the most for one Newton step
CHEAP_HESSIAN = 2e6  # one that costs less always pays
HESSIAN_LIFETIME = 6  # λs that one serves
HESSIAN_REVIEW = 0.4  # doing without one is reviewed after this share of its cost
FIRST_PACE = 4.0  # steps without a Hessian that divide the violation by e, until it has been measured
FIRST_GAP, PREDICTED_GAP = 0.3, 0.01  # at which the work starts on a lone λ, and on one of a path
FRESH_RATE, WORST_RATE = 0.01, 0.9  # by which a step shrinks the violation, with a new Hessian and at worst
PATIENCE, STALL_SHARE = 30, 1 / 3  # steps without progress that only rounding explains, and this share of all
MAX_STEPS = 20_000  # at one λ
RESCALING = 0.3  # scaling a dual point by s costs at least about this times (1 − s)² times the loss
FLATTEST = 1e-7  # the least share of a column's curvature that centring leaves
INNER_SHARE, FINAL_SHARE = 0.03, 0.3  # a model's minimiser may leave these shares of the violation, or goal
NEARLY_VIOLATING = 0.85  # a model covers the units that score this share of λ
LEADING = 0.5  # and this share of the best score, since the others would mostly fall back to zero
SCALE_CHANGE = 2.0  # the most that one step may rescale a kept Hessian by
OWLQN_MEMORY = 8  # steps; more cost as much as they save
OWLQN_FIRST_SCALE = 0.3  # of the diagonal Newton step, which overshoots on correlated columns
EARLY, SELDOM = 3, 20  # OWL-QN measures the curvature at first, after so many steps, then at these intervals


@kernel_type
class NewtonCosts(NamedTuple):
    step: float  # apart from the model's share
    panel: float  # of multiplying `LANES` columns by the curvature
    product: float  # of a column with such a panel
    budget: float = 0.0  # what a Hessian is worth

    def rows(self, known: int, count: int) -> float:
        """Of a Hessian's rows from `known` to `count`."""
        return math.ceil((count - known) / LANES) * (self.panel + self.product * (known + count + LANES) / 2)

    def factor(self, support: int) -> float:
        return support * support * (40 + support / 8)

    def hessian(self, count: int, support: int) -> float:
        return self.rows(0, count) + self.factor(support)

    def exact_step(self, count: int, support: int) -> float:
        return self.step + 4.0 * count * support


def newton_costs(design: Design, tasks: int) -> NewtonCosts:
    """A step makes two passes, and evaluates the loss in each row and the penalty in each column."""
    (n, p), pass_cost = design.shape, design.pass_cost
    product = pass_cost / p * (LANES / 4 if isinstance(design, DenseDesign) else 1.4) + 100
    step = tasks * (2.0 * pass_cost + 25 * n + 100 * p) + 10_000
    return NewtonCosts(step, 5.0 * LANES * tasks * n, product)


def hessian_budget(
    costs: NewtonCosts, size: int, support: int, pace: float, depth: float, lam_count: int
) -> float:
    """What the steps would cost that a Hessian saves, if the violation must be divided `depth` times by e."""
    saving = depth * (pace * costs.step - costs.exact_step(size, support) / 2)
    return max(saving * min(lam_count, HESSIAN_LIFETIME), CHEAP_HESSIAN)


def hessian_capacity(problem: Problem, size: int, columns: int) -> int:
    """Room to double, since a larger Hessian must be computed afresh."""
    most = min(problem.fit.tasks * (problem.n_features + 1), MAX_GRAM_COLUMNS)
    return min(2 * max(size, columns // 4, 64), most)


def depth_between(start: float, end: float) -> float:
    """About how often `start` must be divided by e to reach `end`, but at least a little."""
    return math.log(1.5 + start / max(end, 1e-16 * start, TINY))
