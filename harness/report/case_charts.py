"""The charts of each case: convergence for one λ, and progress along a path."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from ..analysis import Analysis
from .charts import LAMBDA, TIME, Axis, Chart, Series, Sheet
from .wording import MEASURE_NAMES, case_name

SAMPLE_BUDGET = 80_000  # over the whole page, which this keeps under 20 MB
MOST_COEFFICIENTS = 20
MEASURED = ["seconds", "gap", "suboptimality", "kkt", "support", "true_positives", "columns"]


class CaseCharts:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._most_samples = max(4, SAMPLE_BUDGET // len(analysis.runs))
        self._runs = defaultdict(list)
        for entry, run in analysis.runs[["entry", "run"]].itertuples(index=False):
            self._runs[entry].append(run)

    def sheet(self, entries: list[Any], problem: Any) -> Sheet:
        """`entries` are one case's rows of `Analysis.entries`."""
        case = entries[0]
        single = case.mode == "single"
        curves = self._curves if single else self._paths
        data = {
            "main": [
                Series(entry.solver, curves[entry.entry, run], faint=run != entry.run)
                for entry in entries
                for run in self._runs[entry.entry]
                if (entry.entry, run) in curves
            ],
            "memory": [Series(e.solver, {"memory": np.array([e.peak_memory / 1e6])}) for e in entries],
            "coefficients": [] if single else self._coefficient_paths(entries),
        }
        charts = [
            chart
            for chart in self._wanted(case, problem)
            if any(np.isfinite(series.columns[chart.y.column]).any() for series in data[chart.data])
        ]
        name = case_name(case)
        return Sheet(f"case {case.case + 1:03} {name.removesuffix(' λmax')}", name, charts, data)

    def _wanted(self, case: Any, problem: Any) -> list[Chart]:
        tol = self._analysis.tol
        x = TIME if case.mode == "single" else LAMBDA
        truth = problem.true_support if np.isfinite(problem.true_support) else None
        # An exact solver's last step, down to 1e-16, would squash every other curve.
        floor = tol / 1000
        measure = MEASURE_NAMES[case.measure]
        charts = [Chart(measure.capitalize(), x, Axis("gap", measure, floor=floor, mark=tol))]
        if case.convex:
            excess = Axis("suboptimality", MEASURE_NAMES["suboptimality"], floor=floor, mark=tol)
            charts.append(Chart("Suboptimality", x, excess))
        elif x is TIME:
            charts.append(Chart("Objective above the lowest found", x, Axis("excess", "excess", floor=floor)))
        charts += [
            Chart("KKT violation", x, Axis("kkt", "worst violation", floor=floor)),
            Chart("Support size", x, Axis("support", "non-zeros", floor=1, mark=truth)),
            Chart(
                "Support recovery", x, Axis("true_positives", "true non-zeros found", "linear", mark=truth)
            ),
            Chart("Columns surviving screening", x, Axis("columns", "columns in play", floor=1)),
        ]
        if x is LAMBDA:
            charts[:0] = [
                Chart("Time so far along the path", x, TIME),
                Chart("Time at each λ", x, TIME._replace(column="step_seconds")),
                Chart("Coefficients", x, Axis("value", "value", "linear"), "coefficients", "coefficients"),
            ]
        memory = Axis("memory", "peak memory (MB)", "linear")
        return [*charts, Chart("Peak memory", Axis("", "", "linear"), memory, "bars", "memory")]

    @cached_property
    def _curves(self) -> dict[Any, dict[str, Any]]:
        curves = self._analysis.curves.query("mode == 'single'")
        lowest = curves.groupby("case")["primal"].transform("min")
        curves = curves.assign(excess=((curves["primal"] - lowest) / curves["scale"]).mask(curves["convex"]))
        return self._by_run(curves, [*MEASURED, "epochs", "excess"])

    @cached_property
    def _paths(self) -> dict[Any, dict[str, Any]]:
        points = self._analysis.points
        points = points[points["step"] == points.groupby("run")["step"].transform("max")]
        seconds = points.groupby(["entry", "run"])["seconds"]
        step = seconds.diff().fillna(points["seconds"])
        # Where one call answered for several λ, they share its time.
        calls = step.groupby([points["entry"], points["run"], points["seconds"]])
        points = points.assign(step_seconds=calls.transform("mean"))
        return self._by_run(points, [*MEASURED, "lam_ratio", "position", "step_seconds"])

    def _by_run(self, table: Any, names: list[str]) -> dict[Any, dict[str, Any]]:
        arrays = {name: table[name].to_numpy(float) for name in names}
        thinned = {}
        for key, rows in table.groupby(["entry", "run"]).indices.items():
            kept = rows[np.linspace(0, len(rows) - 1, min(len(rows), self._most_samples)).round().astype(int)]
            thinned[key] = {name: values[kept] for name, values in arrays.items()}
        return thinned

    @cached_property
    def _coefficient_rows(self) -> Any:
        return self._analysis.results.coefficients.groupby("run").indices

    def _coefficient_paths(self, entries: list[Any]) -> list[Series]:
        """The largest coefficients of the most accurate solver."""
        stored = [(e.gap, e.entry, run) for e in entries for run in self._runs[e.entry] if e.gap >= 0]
        stored = [each for each in stored if each[2] in self._coefficient_rows and each[1:] in self._paths]
        if not stored:
            return []
        _, entry, run = min(stored)
        path = self._paths[entry, run]
        table = self._analysis.results.coefficients.iloc[self._coefficient_rows[run]]
        values = table.pivot(index="position", columns="feature", values="value")
        largest = values.abs().max().nlargest(MOST_COEFFICIENTS).index
        values = values.reindex(path["position"].astype(int)).fillna(0)
        return [
            Series(f"coefficient {j + 1}", {"lam_ratio": path["lam_ratio"], "value": values[j].to_numpy()})
            for j in largest
        ]
