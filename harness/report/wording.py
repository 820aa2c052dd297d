"""Numbers and names as the report writes them."""

import math
from typing import Any

MEASURE_NAMES = {
    "gap": "relative duality gap",
    "suboptimality": "relative suboptimality",
    "stationarity": "stationarity residual",
}
ABSENT = "–"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def unit(seconds: float) -> tuple[str, float]:
    """The unit that suits a time, and how many of them make a second."""
    return ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("µs", 1e6)


def duration(seconds: float) -> str:
    if not math.isfinite(seconds):
        return ABSENT
    name, scale = unit(seconds)
    return f"{_rounded(seconds * scale)} {name}"


def scientific(value: float) -> str:
    if math.isnan(value):
        return ABSENT
    return f"{value:.1e}".replace(".0e", "e").replace("e-0", "e-").replace("e+00", "")


def count(value: float) -> str:
    return _rounded(value) if math.isfinite(value) else ABSENT


def times(ratio: float) -> str:
    return f"{_rounded(ratio)}×" if math.isfinite(ratio) else ABSENT


def mean_ratio(ratio: float, bound: bool) -> str:
    return f"≥ {times(ratio)}" if bound else times(ratio)


def memory(size: float) -> str:
    return f"{size / 1e6:,.0f} MB" if math.isfinite(size) else ABSENT


def objective(value: float) -> str:
    return ABSENT if math.isnan(value) else f"{value:.10g}"


def reach(row: Any) -> str:
    return f"{'λ =' if row.mode == 'single' else f'{row.mode} to'} {row.lam_ratio:g} λmax"


def short_reach(row: Any) -> str:
    return f"{row.lam_ratio:g}" if row.mode == "single" else f"{row.mode} to {row.lam_ratio:g}"


def case_name(row: Any) -> str:
    return f"{row.problem}, {reach(row)}"


def goal(rows: Any) -> str:
    """What rows of `Analysis.times` for one tolerance had to reach."""
    first, *others = (name for measure, name in MEASURE_NAMES.items() if (rows["measure"] == measure).any())
    aside = f" (on non-convex problems, a {others[0]})" if others else ""
    return f"a {first} of {scientific(rows['tolerance'].iloc[0])}{aside}"


def how_ranked(compared: int) -> str:
    if not compared:
        return "There are no ratios, since no case that every solver was entered in was finished."
    cases = f"{compared:,} cases" if compared > 1 else "case"
    return (
        f"Ratios are to each case's fastest time, over the same {cases} for all: "
        "those that every solver was entered in and some solver finished. The mean is geometric. "
        "A failure counts at its time limit, and ≥ marks a mean or worst ratio that may therefore be larger."
    )
