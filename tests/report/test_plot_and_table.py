import io
import itertools
import shutil
import subprocess

import pandas as pd
import pytest
from gapbench.harness import cli, plot, table
from matplotlib.text import Text
from report.made_up_race import ODD_NAME, Race, path, sample

STEPS = {f"mine(step={step})": 8 / step for step in (1, 2, 16)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with Race(folder := tmp_path_factory.mktemp("race")) as race:
        for n, lam in itertools.product((10, 300), (0.5, 0.1, 0.01)):
            about = {"problem": f"grid:(n={n})", "n": n, "lam": lam}
            race.time("cd", n / 100, n / 50, n / 25, **about)
            race.time("$close$", n / 49, **about)
            race.add("slow", [sample(1, 0.1, epochs=None), sample(99, 1e-4, epochs=None)], "timeout", **about)
            for solver, seconds in STEPS.items():
                race.time(solver, seconds + 20, **about)
        race.add("cd", problem="path", **path(3, [0, 0, 0], [0, 0, 0]))
    return folder


def lines(axes):
    return {line.get_label(): line for line in axes.lines if not line.get_label().startswith("_")}


def test_the_grid_has_the_chosen_solvers_under_one_legend(folder):
    figure = plot(folder, solvers=["mine(step=2)=Ours, $\\eta = 2$", "$close$", "cd=CD"], width=3.25)
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert b"/Type3" not in pdf.getvalue()
    assert figure.get_figwidth() == 3.25
    (legend,) = figure.legends
    assert [(text.get_text(), text.get_parse_math()) for text in legend.get_texts()] == [
        ("Ours, $\\eta = 2$", True),
        ("$close$", False),
        ("CD", False),
    ]
    corners = [axes.get_position().p0 for axes in figure.axes]
    assert (len({y for _, y in corners}), len({x for x, _ in corners})) == (2, 3)
    drawn = lines(figure.axes[0])
    assert list(drawn) == ["mine(step=2)", "$close$", "cd"]
    assert len({line.get_marker() for line in drawn.values()}) == 3
    assert drawn["cd"].get_xdata()[-1] == pytest.approx(0.2)
    (band,) = figure.axes[0].patches
    assert sorted({x for x, y in band.get_xy() if y < 1e-6}) == pytest.approx([0.1, 0.4])


@pytest.mark.parametrize("choices", [{"width": 3.25}, {"width": 3.25, "x": "n"}, {"time_scale": "linear"}])
def test_text_is_legible_whole_and_apart(folder, choices):
    figure = plot(folder, **choices)
    figure.draw_without_rendering()
    ticks = [label for axes in figure.axes for label in (*axes.get_xticklabels(), *axes.get_yticklabels())]
    texts = [text for text in (*figure.texts, *figure.legends[0].findobj(Text), *ticks) if text.get_text()]
    assert min(text.get_fontsize() for text in texts) >= 7
    boxes = [text.get_window_extent() for text in texts]
    assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert min(len(axes.get_xticks()) for axes in figure.axes) >= 2


def test_time_against_a_parameter_of_the_problem_or_the_solver(folder):
    (axes,) = plot(folder, x="n", lam_ratios=0.1).axes
    assert lines(axes)["cd"].get_xydata().tolist() == [[10, 0.2], [300, 6]]
    assert list(axes.get_xticks()) == [10, 300]
    (axes,) = plot(folder, x="step", lam_ratios=0.1, problems="grid:(n=10)", solvers=["mine=Ours", "cd"]).axes
    assert lines(axes)["mine"].get_xydata().tolist() == [[1, 28], [2, 24], [16, 20.5]]
    assert list(lines(axes)["cd"].get_ydata()) == [0.2] * 3


def test_the_other_kinds_of_figure(folder):
    (axes,) = plot(folder, profile=True, solvers=["cd", "slow"]).axes
    assert [line.get_ydata()[-1] for line in lines(axes).values()] == [100, 0]
    (axes,) = plot(folder, mode="path").axes
    assert list(lines(axes)["cd"].get_ydata()) == [1, 2, 3]
    figure = plot(folder, x="epochs", solvers=["slow", "cd"], rows="lam_ratio", columns="n")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["slow (no epochs)", "cd"]
    assert [text.get_text() for text in figure.texts if "n =" in text.get_text()] == ["n = 10", "n = 300"]


def test_a_table_marks_the_winner_ties_and_timeouts(folder):
    chosen = {"problems": "grid:(n=10)", "lam_ratios": 0.1}
    made = table(folder, solvers=["slow", "cd=$x_1$ & co", "$close$"], spread=True, **chosen)
    header, _, row = made.to_markdown().splitlines()[:3]
    assert header == r"| Problem | λ/λmax | slow | $x_1$ \& co | \$close\$ |"
    assert row == r"| grid\:(n=10) | 0.1 | \> 100 s | **≈ 200 ms** (100–400) | **≈ 204 ms** |"
    assert r"\textbf{${\approx}$ 204 ms}" in made.to_latex()
    (record,) = pd.read_csv(io.StringIO(made.to_csv())).to_dict("records")
    assert (record["slow"], record["$x_1$ & co max"]) == ("timeout", 0.4)
    assert record["Fastest"] == "$x_1$ & co = $close$"
    # The winner is the best of those shown.
    assert (
        "| **28 s** | 99 s |"
        in table(folder, solvers=["mine(step=1)", "slow"], tol=1e-3, **chosen).to_markdown()
    )
    assert (
        "| **2** | no epochs |" in table(folder, solvers=["cd", "slow"], x="epochs", tol=1e-3).to_markdown()
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("plot -o a.jpg", ".pdf, .svg or .png"),
        ("plot -o a.pdf --solver cdd", "choose from 'cd'"),
        ("plot -o a.pdf --solver cd=$\\nonsense$", "cannot typeset"),
        ("plot -o a.pdf --x depth", "'n'"),
        ("plot -o a.pdf --rows colour", "'lam_ratio'"),
        ("plot -o a.pdf --y beauty", "'kkt'"),
        ("plot -o a.pdf --width 1", "larger width"),
        ("plot -o a.pdf --width nan", "inches"),
        ("table -o a.doc", ".tex, .md or .csv"),
        ("table -o a.tex --tol 1e-9", "at least 1e-6"),
        ("table -o a.tex --solver cd=$x", "never closed"),
        ("table -o a.tex --solver cd=slow --solver slow", "two solvers"),
        ("table -o a.tex --lam-ratio 0.2", "'0.5', '0.1'"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(folder, words, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.main([*words.split(), str(folder)]) == 2
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_tables_of_14_solvers_compile_and_fit_an_article(tmp_path):
    solvers = [f"cyclic(screening=true, m={m})" for m in range(9)]
    solvers += [ODD_NAME, "W" * 40, "Émilie’s ℓ1 ñ ą ø «λ»", "[a]", "subgradient"]
    with Race(tmp_path) as race:
        for case, (place, solver) in itertools.product(range(22), enumerate(solvers)):
            problem = ODD_NAME * 2 if case == 21 else f"equicorrelated(n=10000, p={case // 3})"
            about = {"problem": problem, "lam": 0.1 ** (case % 3 + 1)}
            if place == case % 5 + 5:
                race.add(solver, [], "unsupported" if case % 2 else "timeout", **about)
            else:
                race.time(solver, 1.23e-4 * 2**place, 3e-4 * 2**place, **about)
    choices = [{}, {"spread": True}, {"standings": True}, {"solvers": {"[a]": r"$\ell_{2,1}$, 50% \$"}}]
    body = [table(tmp_path, **each).to_latex() for each in choices]
    narrow = table(tmp_path, width=3, lam_ratios=0.1, solvers=solvers[9:]).to_latex(3)
    body.append(rf"{{\hsize=3in {narrow}}}")
    # No float may overrun its page, nor lose its last part, which holds the note.
    (tmp_path / "long.tex").write_text(
        body[1].replace(r"\raggedright", r"\raggedright\write0{shipped}"), "utf-8"
    )
    body += [
        r"\begin{table}\caption{Above}\begin{center}\input{long}\end{center}\end{table}\clearpage",
        r"\begin{table*}\input{long}\caption{Below}\end{table*}\clearpage\twocolumn",
        r"\begin{table*}\input{long}\end{table*}\onecolumn\input{long}",
    ]
    (tmp_path / "paper.tex").write_text(
        "\n".join([r"\documentclass{article}\begin{document}", *body, r"\end{document}"]), encoding="utf-8"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout and "too large" not in done.stdout
    assert done.stdout.count("shipped") == 4
