"""The wheel, built from a copy of the sources and installed where the checkout cannot be imported."""

import csv
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("problems", "solvers", "harness")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_wheel_is_complete_and_races(tmp_path):
    source, environment = tmp_path / "source", tmp_path / "environment"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    expected = {f"gapbench/{file.relative_to(source)}" for file in source.rglob("*") if file.is_file()}
    for file in filter(Path.is_file, ROOT.iterdir()):
        shutil.copy(file, source)
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("gapbench/")} == expected

    venv.create(environment, symlinks=True)
    run(sys.executable, "-m", "pip", "--python", environment, "install", "--no-deps", wheel, cwd=tmp_path)
    # Borrow the dependencies. A folder named in a .pth file does not bring along its editable installs.
    (site,) = environment.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)

    race = "run --data sklearn:diabetes --lam-ratio 0.1 --solver cyclic --solver sklearn --out out"
    run(environment / "bin" / "gapbench", *race.split(), cwd=tmp_path)
    with (tmp_path / "out" / "summary.csv").open() as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["converged"] * 2
    assert "Plotly.react" in (tmp_path / "out" / "report.html").read_text("utf-8")
