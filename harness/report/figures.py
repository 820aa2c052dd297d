"""The report's figures: one for each case, and performance profiles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..analysis import Analysis
from .drawing import WIDTH, Look, as_svg, decades, log, panel, power_label, time_label
from .wording import MEASURE_NAMES, case_name, scientific, shortened

PANEL_WIDTH, PANEL_HEIGHT = 3.1, 2.1
COLUMN_PITCH, ROW_PITCH = 3.95, 2.9
LEFT, TOP = 4.85, 0.7
LINE_PITCH = 0.22
NAME_LENGTH = 26


@dataclass
class CaseFigure:
    """Times to each tolerance on the left, which also names the solvers, and curves on the right."""

    analysis: Analysis
    entries: Any
    looks: dict[str, Look]

    def draw(self) -> str:
        case = next(self.entries.itertuples())
        painters = (
            self._single_panels(case.measure) if case.mode == "single" else self._path_panels(case.measure)
        )
        rows = max(1, (len(painters) + 1) // 2)
        height = max(rows * ROW_PITCH - (ROW_PITCH - PANEL_HEIGHT), LINE_PITCH * len(self.entries))
        figure = Figure(figsize=(WIDTH, TOP + height + 0.55))
        title = shortened(case_name(case), 120) + ("" if case.convex else " (non-convex)")
        figure.text(0.005, 1 - 0.22 / figure.get_figheight(), title, size=11, weight="bold", gid="heading")
        self._tolerances(panel(figure, 1.95, TOP, 2.1, height), case.case, case.measure)
        for i, paint in enumerate(painters):
            left, top = LEFT + i % 2 * COLUMN_PITCH, TOP + i // 2 * ROW_PITCH
            paint(panel(figure, left, top, PANEL_WIDTH, PANEL_HEIGHT))
        return as_svg(figure)

    def _of_entries(self, table: Any) -> Any:
        """The rows of the repeats that stand for this case's entries."""
        return table.merge(self.entries[["entry", "run"]].assign(name=self.entries["solver"]))

    def _single_panels(self, measure: str) -> list[Callable[[Any], None]]:
        curves = self._of_entries(self.analysis.curves)
        worked = curves[curves["epochs"] > 0]
        if measure == "gap":
            second = "suboptimality", "Suboptimality against the best dual bound"
        else:
            curves["excess"] = (curves["primal"] - curves["primal"].min()) / curves["scale"]
            second = "excess", "Relative objective above the lowest found"
        title = MEASURE_NAMES[measure].capitalize()
        return self._panels(
            (curves, "seconds", "gap", title),
            (worked, "epochs", "gap", title),
            (curves, "seconds", *second),
            (curves, "seconds", "columns", "Columns still in play"),
        )

    def _path_panels(self, measure: str) -> list[Callable[[Any], None]]:
        points = self._of_entries(self.analysis.points)
        points = points[points["step"] == points.groupby("run")["step"].transform("max")]
        return self._panels(
            (points, "lam_ratio", "seconds", "Time so far along the path"),
            (points, "lam_ratio", "gap", f"{MEASURE_NAMES[measure].capitalize()} at each λ"),
            (points[points["support"] > 0], "lam_ratio", "support", "Non-zero coefficients"),
            (points, "lam_ratio", "columns", "Columns still in play"),
        )

    def _panels(self, *wanted: tuple[Any, str, str, str]) -> list[Callable[[Any], None]]:
        return [partial(self._curves, *each) for each in wanted if np.isfinite(each[0][each[2]]).any()]

    def _curves(self, table: Any, x: str, y: str, title: str, axes: Any) -> None:
        names, xs = table["name"].to_numpy(), log(table[x])
        ys = log(table[y].clip(lower=1) if y == "columns" else table[y])
        for name in self.entries["solver"]:
            drawn = (names == name) & ~np.isnan(ys)
            if drawn.any():
                self.looks[name].plot(axes, xs[drawn], ys[drawn])
        if y in ("gap", "suboptimality"):
            axes.axhline(log(self.analysis.tol), color="#888888", linewidth=0.8, linestyle=":")
        axes.set(title=title, xlabel={"seconds": "time", "epochs": "epochs", "lam_ratio": "λ / λmax"}[x])
        # An exact solver's last step, down to 1e-16, would squash every other curve.
        lowest = log(self.analysis.tol) - 2 if x != "lam_ratio" else -np.inf
        decades(axes, "x", time_label if x == "seconds" else power_label)
        decades(axes, "y", time_label if y == "seconds" else power_label, lowest=lowest)
        axes.xaxis.set_inverted(x == "lam_ratio")

    def _tolerances(self, axes: Any, case: int, measure: str) -> None:
        times, tol = self.analysis.times, self.analysis.tol
        times = times[(times["case"] == case) & (times["measure"] == measure)]
        entry, final = times["entry"].to_numpy(), times["tolerance"].to_numpy() == tol
        seconds, spread = log(times["seconds"]), log(times[["seconds_min", "seconds_max"]])
        ranked = self.entries.sort_values(["ratio", "gap"])
        beside = axes.get_yaxis_transform()
        for place, row in enumerate(ranked.itertuples()):
            look, own = self.looks[row.solver], entry == row.entry
            look.plot(
                axes, seconds[own], [place] * own.sum(), markevery=1, markerfacecolor="white", linewidth=0.7
            )
            if row.status == "converged":
                look.plot(
                    axes,
                    spread[own & final][0],
                    [place] * 2,
                    marker="",
                    linestyle="-",
                    linewidth=4,
                    alpha=0.4,
                )
                look.plot(axes, seconds[own & final], [place], markersize=6.5)
            else:
                axes.text(
                    1,
                    place - 0.08,
                    row.status,
                    transform=beside,
                    ha="right",
                    va="bottom",
                    size=7,
                    color="#a11",
                )
            name = f"{shortened(row.solver, NAME_LENGTH)} {look.symbol}"
            axes.text(-0.02, place, name, transform=beside, ha="right", va="center", color=look.colour)
        axes.set(yticks=[], ylim=(len(ranked) - 0.5, -0.5), title=f"Time to {measure} {scientific(tol)}")
        looser = ", ".join(scientific(each) for each in self.analysis.tolerances if each != tol)
        axes.set_xlabel(f"hollow: to {shortened(looser, 30)}" if looser else "time")
        decades(axes, "x", time_label, most=4)


def profile_figure(times: Any, looks: dict[str, Look], title: str) -> str:
    """Dolan and Moré's profile. A case that a solver did not finish keeps its curve below 100%."""
    by_solver = times.groupby("solver", sort=False)["ratio"]
    height = max(3.0, LINE_PITCH * len(by_solver))
    figure = Figure(figsize=(WIDTH, height + 1))
    axes = panel(figure, 0.8, 0.4, 8.0, height)
    cases = times["case"].nunique()
    end = np.ceil(np.nanmax(log(times["ratio"]), initial=0) + 0.01)
    for name, ratios in by_solver:
        steps = np.sort(log(ratios[np.isfinite(ratios)]))
        x = np.concatenate([[0], steps[steps > 0], [end]])
        share = 100 * np.searchsorted(steps, x, side="right") / cases
        looks[name].plot(axes, x, share, drawstyle="steps-post")
    names = [shortened(name, 36) for name, _ in by_solver]
    axes.legend(
        list(axes.lines), names, loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, handlelength=3
    )
    axes.set(title=title, xlabel="time ÷ the fastest solver's time", ylabel="% of cases", ylim=(-3, 103))
    decades(axes, "x", lambda exponent: f"{power_label(exponent)}×")
    return as_svg(figure)
