import bz2
import gzip
import io
import lzma
import subprocess
import sys
from types import SimpleNamespace
from urllib.error import URLError

import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.io
from gapbench.problems.data import load
from scipy import sparse
from sklearn import datasets
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Bunch

CLEAN = "dose,city,y\n-1.5,Oslo,1\n2.25,Zürich,2\n3,Oslo,3\n0.5,None,4\n"
X = np.array([[-1.5, 0, 1, 0], [2.25, 0, 0, 1], [3, 0, 1, 0], [0.5, 1, 0, 0]])
Y = np.array([1.0, 2, 3, 4])
HEADER, *BODY = CLEAN.splitlines()
SAVED_FORMS = {
    "clean": CLEAN,
    "excel utf-8": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "title": "Trial 7,,\n\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n3", "\n\n  \n3") + ",,\n\n",
    "totals": CLEAN + "4.25,Total,10\n",
    "closing separators": CLEAN.replace("\n", ",\n"),
    "closing separators below the header": "\n".join([HEADER, *(row + "," for row in BODY)]),
    "R row names": "\n".join([HEADER, *(f'"{i}",{row}' for i, row in enumerate(BODY))]),
    "pandas index": "\n".join(["," + HEADER, *(f"{i},{row}" for i, row in enumerate(BODY))]),
    "names": "\n".join(["who," + HEADER, *(f"P{i},{row}" for i, row in enumerate(BODY))]),
    "dates": "\n".join(["day," + HEADER, *("31/01/2024," + row for row in BODY)]),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "names in a comment": "# made on a Monday\n# " + CLEAN.replace(",", " ") + "# end\n",
    "names in a tight comment": "#" + CLEAN,
    "comment as wide as the table": "# one, two, three\n" + CLEAN,
    "source line": CLEAN + "\nSource: survey of 2024\n",
    "typography": CLEAN.replace("-", "−").replace("ü", "u\u0308"),
}


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def assert_is_the_sample(data):
    np.testing.assert_array_equal(dense(data.X), X)
    np.testing.assert_array_equal(data.y, Y)


@pytest.fixture
def frame(saved):
    return pd.read_csv(saved(CLEAN), keep_default_na=False)


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_table_reads_the_same_however_it_was_saved(form, saved):
    data = load(saved(SAVED_FORMS[form]), "Y")
    assert_is_the_sample(data)
    assert data.feature_names == ["dose", "city=None", "city=Oslo", "city=Zürich"]
    assert list(data.groups) == [0, 1, 1, 1]


def test_notes_say_what_was_done(saved):
    assert load(saved(SAVED_FORMS["names"])).notes == (
        "one-hot encoded: 'city'",
        "left out as row labels: 'who'",
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("2.25", "high"), {}, "row 3, column 'dose': 'high' is not"),
        (CLEAN.replace("\n3,", "\n\n,"), {}, "row 5, column 'dose': the value is missing"),
        (CLEAN.replace("2.25", "inf"), {}, "row 3, column 'dose': 'inf' is not"),
        (CLEAN.replace("Zürich", "NA"), {"target": "city"}, "row 3, column 'city': the value is missing"),
        (CLEAN.replace(",4", ",four"), {}, "row 5, column 'y'"),
        (
            CLEAN.replace("2.25", '"1,234"'),
            {"drop_missing": True},
            "row 3, column 'dose': '1,234' is not a plain",
        ),
        ("a;y\n1,5;1\n1.234;2\n2,5;3\n", {}, "'1.234' is not a plain"),
        (CLEAN.replace("Oslo,1", "Oslo,1,9"), {}, "row 2 has 4 cells"),
        (CLEAN, {"target": "does"}, "nearest: 'dose'"),
        (CLEAN, {"exclude": ["cty"]}, "nearest: 'city'"),
        (CLEAN, {"exclude": ["city", "dose"]}, "no column is left"),
        (CLEAN, {"target": ["y", "city"]}, "must all be numbers"),
        (CLEAN.replace(",y", ",z"), {}, "say which column"),
        (CLEAN.replace("dose", "y"), {"target": "y"}, "2 columns are named 'y'"),
        (CLEAN.encode("utf-16-le"), {}, "--encoding"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "--encoding"),
        (CLEAN, {"encoding": "utf-9"}, "unknown encoding"),
        (CLEAN.replace(",", ":"), {}, "--sep"),
        (CLEAN, {"sep": "::"}, "one character"),
        (CLEAN, {"decimal": ";"}, "decimal must be"),
        (CLEAN, {"header": 0}, "header must be true or false"),
        (HEADER, {}, "no rows"),
        ("", {}, "empty"),
    ],
)
def test_faults_are_named(text, options, message, saved):
    with pytest.raises(ValueError, match=message):
        load(saved(text), **options)


def test_a_stray_word_is_found_deep_in_a_long_file(saved):
    with pytest.raises(ValueError, match="row 300002, column 'a': 'oops'"):
        load(saved("a;y\n" + "1,5;2\n" * 300_000 + "oops;3\n"))


def test_faulty_rows_can_be_dropped(saved):
    data = load(saved(CLEAN + "high,Oslo,5\n1,Oslo,\n"), drop_missing=True)
    assert_is_the_sample(data)
    assert "dropped 2 of 6 rows" in data.notes[-1]


def test_a_file_without_a_header_keeps_its_first_row(saved):
    data = load(saved("1,2,cat\n3,4,dog\n5,6,cat\n"), target=3)
    assert data.X.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert list(data.y) == ["cat", "dog", "cat"]


def test_several_targets_and_forced_categories(saved):
    data = load(saved("t,dead,stage\n5,true,1\n7,FALSE,2\n9,true,3\n"), ["t", "dead"], categorical="stage")
    assert data.y.tolist() == [[5, 1], [7, 0], [9, 1]]
    np.testing.assert_array_equal(data.X, np.eye(3))


def test_data_frames_spreadsheets_and_parquet(frame, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"read me": ["hello"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    frame.to_parquet(tmp_path / "a.parquet")
    assert_is_the_sample(load(tmp_path / "a.xlsx", sheet="Data"))
    assert_is_the_sample(load(tmp_path / "a.xlsx"))
    assert_is_the_sample(load(tmp_path / "a.parquet"))
    assert_is_the_sample(load(frame.convert_dtypes().astype({"city": "category"})))
    before = frame.copy()
    assert load(frame, exclude="city", standardize=True).X.std() == pytest.approx(1)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress), (".xz", lzma.compress)],
)
def test_libsvm_and_csv_compressed_or_not(suffix, compress, saved):
    libsvm = b"1 1:-1.5 3:1\n2 1:2.25 4:1\n3 1:3 3:1\n4 1:.5 2:1\n"
    assert_is_the_sample(load(saved(compress(libsvm), "sample" + suffix)))
    assert_is_the_sample(load(saved(compress(CLEAN.encode()), "sample.csv" + suffix)))


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
def test_matlab_and_matrix_market(form, tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"A": form(X), "b": Y})
    scipy.io.mmwrite(tmp_path / "a.mtx", form(X))
    scipy.io.mmwrite(tmp_path / "a_b.mtx", Y[:, None])
    scipy.io.mmwrite(tmp_path / "joined.mtx", form(np.column_stack([X, Y])))
    assert_is_the_sample(load(tmp_path / "a.mat"))
    assert_is_the_sample(load(tmp_path / "a.mtx"))
    assert_is_the_sample(load(tmp_path / "joined.mtx", target=5))


@pytest.mark.parametrize("end", [b"\r", b"\r\n"])
@pytest.mark.parametrize("name", ["a.svm", "a.txt", "a.svm.gz", "a.mtx", "a.mtx.gz"])
def test_libsvm_and_matrix_market_take_any_line_end(name, end, tmp_path):
    clean, is_matrix = io.BytesIO(), ".mtx" in name
    if is_matrix:
        scipy.io.mmwrite(clean, sparse.coo_array(np.column_stack([X, Y])), comment="é")
    else:
        datasets.dump_svmlight_file(X, Y, clean, comment="a note")
    text = clean.getvalue().replace(b"\n", end)
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    assert_is_the_sample(load(tmp_path / name, target=5) if is_matrix else load(tmp_path / name))


def test_npz_groups_names_and_faults(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, X=X, y=Y, other=-Y, groups=[7, 8, 8, 9], feature_names=list("abcd"))
    data = load(path, "other", exclude="b")
    assert (list(data.groups), data.feature_names, list(data.y)) == ([7, 8, 9], list("acd"), list(-Y))
    np.savez(path, X=np.where(X == 3, np.nan, X), y=Y)
    with pytest.raises(ValueError, match="row 3, column 1"):
        load(path)
    assert list(load(path, drop_missing=True).y) == [1, 2, 4]
    np.savez(path, X=X, y=Y[:3])
    with pytest.raises(ValueError, match="the design has 4 rows"):
        load(path)
    sparse.save_npz(path, sparse.csr_array(np.column_stack([Y, X])))
    assert_is_the_sample(load(path, target=1))


@pytest.mark.parametrize("suffix", ["npz", "mat", "mtx", "xlsx", "parquet", "svm", "csv.gz"])
def test_a_damaged_or_absent_file_is_named(suffix, saved, tmp_path):
    with pytest.raises(ValueError, match=f"broken.{suffix}: "):
        load(saved("not what it claims", f"broken.{suffix}"))
    with pytest.raises(ValueError, match="No such file"):
        load(tmp_path / f"absent.{suffix}")


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
@pytest.mark.parametrize("unit", [1, 1e200, 1e-200])
def test_standardising_agrees_with_scikit_learn(form, unit, tmp_path):
    wide = np.column_stack([X, np.zeros(4), X[:, 0] + 1e6])
    scipy.io.savemat(tmp_path / "a.mat", {"X": form(np.column_stack([wide * unit, np.full(4, 0.1)])), "y": Y})
    result = dense(load(tmp_path / "a.mat", standardize=True).X)
    centred = form is np.array
    np.testing.assert_allclose(result[:, :-1], StandardScaler(with_mean=centred).fit_transform(wide))
    assert list(result[:, -1]) == [0 if centred else 0.1] * 4


def test_what_cannot_fit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**7))
    with pytest.raises(ValueError, match="exclude 'user', which has 2,000 categories"):
        load(pd.DataFrame({"user": [f"u{i // 2}" for i in range(4000)], "y": 1.0}))
    with pytest.raises(ValueError, match="GB of memory"):
        load(saved("1 2000000000:1\n", "wide.svm"))
    with pytest.raises(ValueError, match="GB of memory"):
        load(saved("%%MatrixMarket matrix array real general\n100000 100000\n", "huge.mtx"))
    with pytest.raises(ValueError, match="the table needs"):
        load(saved("a,y\n" + "1,2\n" * 400_000))


def test_bundled_sets():
    expected = datasets.load_diabetes()
    data = load("sklearn:diabetes")
    np.testing.assert_array_equal(data.X, expected.data)
    np.testing.assert_array_equal(data.y, expected.target)
    assert load("sklearn:linnerud").y.shape == (20, 3)
    with pytest.raises(ValueError, match="nearest: 'iris'"):
        load("sklearn:irs")


def test_openml(frame, monkeypatch):
    def fetch(name=None, data_id=None):
        if name == "table":
            return Bunch(frame=frame.rename(columns={"y": "class"}), data=frame[["dose", "city"]])
        if data_id == 7:
            return Bunch(frame=None, data=sparse.csr_matrix(X), target=Y, feature_names=list("abcd"))
        raise URLError("no route")

    monkeypatch.setattr(datasets, "fetch_openml", fetch)
    assert_is_the_sample(load("openml:table"))
    assert_is_the_sample(load("openml:7"))
    with pytest.raises(ValueError, match="could not fetch it from OpenML"):
        load("openml:other")


def test_a_csv_needs_no_heavy_library(saved):
    code = "import sys; from gapbench.problems.data import load; load(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, saved(CLEAN)], text=True).split()
    assert not {"sklearn", "scipy.sparse", "scipy.io", "matplotlib"} & set(modules)
