"""`gapbench report`, which is also how `gapbench run` ends."""

from argparse import Namespace
from pathlib import Path

from ..records import FAILURES
from .tables import case_name, print_table, seconds_text


def main(arguments: Namespace) -> int:
    publish(arguments.directory, arguments.all_figures)
    return 0


def publish(directory: Path, all_figures: bool = False) -> int:
    """Write the report and print the closing table. Returns the race's exit code."""
    from ..analysis import summarize
    from ..report import write_report
    from ..store import read_results

    page = write_report(directory, figure_limit=None) if all_figures else write_report(directory)
    results = read_results(directory)
    summary = summarize(results)
    rows, messages = [], []
    for _, case in summary.groupby(["problem", "mode", "lam_ratio"], sort=False):
        lines = case.to_dict("records")
        best = min((line["seconds"] for line in lines if line["status"] == "converged"), default=0)
        for line in sorted(lines, key=lambda line: (line["status"] != "converged", line["seconds"])):
            done = line["status"] == "converged"
            spread = f"{seconds_text(line['seconds_min'])} – {seconds_text(line['seconds_max'])}"
            gap = (
                ""
                if line["gap"] != line["gap"]
                else f"{line['gap']:.1e}{'' if line['measure'] == 'gap' else '*'}"
            )
            ratio = f"{line['seconds'] / best:,.1f}×" if done and best else ""
            times = (seconds_text(line["seconds"]), spread, ratio) if done else ("", "", "")
            rows.append((line["problem"], case_name(line), line["solver"], line["status"], *times, gap))
            if line["status"] in (*FAILURES, "unsupported") or "warm-up" in str(line["message"]):
                cause = line["message"].partition("\nIts last output")[0]
                messages.append(f"{line['solver']}: {line['status']}: {cause}")
    print_table(
        ("problem", "λ/λmax", "solver", "status", "median", "range", "vs best", "gap"), rows, right=4, merge=2
    )
    if (summary["measure"] != "gap").any():
        print("* not convex: a stationarity residual, not a gap")
    for message in dict.fromkeys(messages):
        print(f"\n{message}")

    runs = results.runs
    if reused := int(runs["reused"].sum()):
        counts = runs[runs["reused"]].groupby("solver", sort=False).size()
        which = ", ".join(f"{solver} {count}" for solver, count in counts.items())
        print(f"\nreused {reused} of {len(runs)} runs from the store ({which}); --fresh times them again")
    print(f"\nreport: {page}")
    return int(runs["status"].isin(FAILURES).any())
