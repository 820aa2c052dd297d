"""The files of R, Weka, Stata, SAS and SPSS, and formats that are refused by name.

R wrote those in samples/ by make.R. ReadStat's converter wrote trial.sas7bdat, which holds TRIAL.
"""

import gzip
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pyreadstat
import pytest
from gapbench.problems.data import load
from numpy.testing import assert_array_equal

SAMPLES = Path(__file__).with_name("samples")
TRIAL = pd.DataFrame({"dose": [0, 1.5, -2, 4], "arm": ["b", "a", "b", "a"], "y": [1.0, 0, 1, 0]})
GENES = np.array([[1, 0], [0, 6], [3, 7], [4, 0]])
SURVIVAL = [[5, 1], [6, 0], [7, 1], [8, 1]]
ARFF = """% a remark
@RELATION trial
@ATTRIBUTE 'the dose' NUMERIC
@ATTRIBUTE grade {1,2}
@ATTRIBUTE site STRING
@ATTRIBUTE class {sick,well}
@DATA
0,1,'Zürich',sick
1.5,2,Bern,well
?,1,Bern,sick
{0 4, 1 2, 2 Bern}
"""


@pytest.mark.parametrize("name", ["trial.rds", "workspace.RData"])
def test_an_r_data_frame(name):
    data = load(SAMPLES / name, drop_missing=True)
    assert data.feature_names == ["age", "dose", "arm=NA", "arm=a", "arm=b", "arm=c", "smokes", "site=Zürich"]
    assert_array_equal(
        data.X, [[30, 1, 0, 0, 1, 0, 1, 1], [41, 0, 0, 1, 0, 0, 0, 0], [63, 4, 1, 0, 0, 0, 1, 1]]
    )
    assert_array_equal(data.y, [1.5, 2, 4])
    assert "left out as dates: 'seen'" in data.notes
    with pytest.raises(ValueError, match="row 3, column 'dose': the value is missing"):
        load(SAMPLES / name)


def test_an_object_of_a_workspace_is_chosen_by_name():
    assert "read 'trial'" in load(SAMPLES / "workspace.RData", exclude="dose").notes[0]
    assert load(SAMPLES / "workspace.RData", sheet="small").feature_names == ["age"]
    with pytest.raises(ValueError, match="no object 'smal'; nearest: 'small'"):
        load(SAMPLES / "workspace.RData", sheet="smal")


def test_a_matrix_and_a_factor():
    data = load(SAMPLES / "xy.rda", drop_missing=True)
    assert_array_equal(data.X, GENES[[0, 1, 3]])
    assert (data.y.tolist(), data.feature_names) == (["sick", "well", "sick"], ["g1", "g2"])
    with pytest.raises(ValueError, match="row 3, the response: the value is missing"):
        load(SAMPLES / "xy.rda")


def test_a_workspace_with_a_function_and_names_of_its_own():
    data = load(SAMPLES / "session.RData", "outcome")
    assert_array_equal(data.X.toarray(), GENES)
    assert (data.y.tolist(), data.feature_names) == ([1.5, 2, 3, 4], ["g1", "g2"])


def test_a_list_of_a_sparse_matrix_survival_times_and_weights():
    data = load(SAMPLES / "sparse.rda", weights="w")
    assert_array_equal(data.X.toarray(), GENES)
    assert (data.y.tolist(), data.weights.tolist()) == (SURVIVAL, [1, 2, 3, 4])


def test_a_list_of_a_data_frame_and_y():
    data = load(SAMPLES / "frame_and_y.rds")
    assert (data.y.tolist(), data.feature_names) == (SURVIVAL, ["age", "site=Zürich"])


def test_a_matrix_inside_a_data_frame():
    data = load(SAMPLES / "spectra.rds")
    assert_array_equal(data.X, GENES)
    assert data.feature_names == ["NIR.g1", "NIR.g2"]


def test_r_names_match_a_transposed_matrix_to_its_response():
    data = load(SAMPLES / "genes.rds", transpose=True, y_file=SAMPLES / "named.rds")
    assert_array_equal(data.X, GENES)
    assert (data.y.tolist(), data.feature_names) == ([10, 20, 30, 40], ["g1", "g2"])


def test_no_r_column_is_lost_to_another_of_its_name():
    with pytest.raises(ValueError, match="two columns of one name"):
        load(SAMPLES / "repeated.rds")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.arff", ARFF.encode()),
        ("a.arff", ARFF.encode("utf-16")),
        ("a.arff.gz", gzip.compress(ARFF.encode())),
    ],
    ids=["plain", "utf-16", "gzip"],
)
def test_arff(saved, name, content):
    data = load(saved(content, name), drop_missing=True)
    assert data.feature_names == ["the dose", "grade=2", "site=Zürich"]
    assert_array_equal(data.X, [[0, 0, 1], [1.5, 1, 0], [4, 1, 0]])
    assert data.y.tolist() == ["sick", "well", "sick"]


@pytest.mark.parametrize("suffix", ["dta", "xpt", "sav", "sas7bdat"])
def test_stata_sas_and_spss(tmp_path, suffix):
    file = (SAMPLES if suffix == "sas7bdat" else tmp_path) / f"trial.{suffix}"
    coded, labels = TRIAL.assign(arm=[2, 1, 2, 1]), {"arm": {1: "a", 2: "b"}}
    if suffix == "xpt":
        pyreadstat.write_xport(TRIAL, str(file))
    elif suffix != "sas7bdat":
        getattr(pyreadstat, f"write_{suffix}")(coded, str(file), variable_value_labels=labels)
    data = load(file)
    assert_array_equal(data.X, [[0, 1], [1.5, 0], [-2, 1], [4, 0]])
    assert (data.y.tolist(), data.feature_names) == ([1, 0, 1, 0], ["dose", "arm=b"])


def test_one_labelled_value_does_not_make_a_measurement_categorical(tmp_path):
    frame = pd.DataFrame({"age": [30, 99, 41, 52], "y": [1, 2, 3, 4]})
    frame.to_stata(tmp_path / "a.dta", write_index=False, value_labels={"age": {99: "refused"}})
    with pytest.raises(ValueError, match="row 2, column 'age': 'refused' is not a finite number"):
        load(tmp_path / "a.dta")


@pytest.mark.parametrize(
    ("name", "module"), [("a.rds", "rdata"), ("a.arff", "arff"), ("a.sas7bdat", "pyreadstat")]
)
def test_a_missing_library_names_the_extra(saved, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValueError, match=r"pip install 'gapbench\[formats\]'"):
        load(saved("content", name))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("a.h5ad", "does not read HDF5"),
        ("a.JSON.gz", "does not read JSON"),
        ("a.csv.zip", "unpack it first"),
        ("a.dta.gz", "compressed .dta"),
        ("a.rds", "not a readable .rds file"),
    ],
)
def test_a_format_that_is_not_read_is_named(saved, name, reason):
    with pytest.raises(ValueError, match=reason):
        load(saved(b"\x89\0\0\0", name))


def test_a_pickle_in_a_numpy_file_is_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1, "a"]], object))
    with pytest.raises(ValueError, match="Object arrays cannot be loaded"):
        load(tmp_path / "a.npy", target=1)


@pytest.mark.parametrize("compression", [None, "gzip", "bzip2", "xz"])
def test_an_r_file_is_judged_by_its_unpacked_size(tmp_path, monkeypatch, compression):
    rdata = pytest.importorskip("rdata")
    rdata.write_rds(tmp_path / "a.rds", np.zeros((1000, 100)), compression=compression)
    assert load(tmp_path / "a.rds", 1).X.shape == (1000, 99)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**6))
    with pytest.raises(ValueError, match="GB of memory"):
        load(tmp_path / "a.rds", 1)


def test_a_sparse_arff_file_is_judged_by_its_cells(saved, monkeypatch):
    attributes = "".join(f"@attribute a{j} numeric\n" for j in range(500))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**6))
    with pytest.raises(ValueError, match="GB of memory"):
        load(saved(f"@relation r\n{attributes}@data\n" + "{3 1}\n" * 500, "a.arff"))
