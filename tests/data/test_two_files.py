"""y in a file of its own, samples in columns, and weights and offsets."""

import numpy as np
import pandas as pd
import pytest
from gapbench.problems.data import Dataset, load, standardized
from gapbench.problems.data.products import with_products
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import StandardScaler

X = np.array([[1.5, 0], [2.5, 6], [0, 7], [4, 1]])
Y = [10.5, 20, 30, 40]
LABELLED = "sample,a,b\ns1,1.5,0\ns2,2.5,6\ns3,0,7\ns4,4,1\n"
NUMBERS = "1.5,0\n2.5,6\n0,7\n4,1\n"


@pytest.mark.parametrize("x", [LABELLED, NUMBERS])
@pytest.mark.parametrize(
    "y",
    [
        "10.5\n20\n30\n40\n",
        "price\n10.5\n20\n30\n40\n",
        "price\n10,5\n20\n30\n40\n",
        "price,\n10.5,\n20,\n30,\n40,\n",
        ",y\n0,10.5\n1,20\n2,30\n3,40",
        ",0\n0,10.5\n1,20\n2,30\n3,40",
        '"","x"\n"1",10.5\n"2",20\n"3",30\n"4",40',
        "y,z\n10.5,1\n20,1\n30,1\n40,1",
    ],
)
def test_rows_are_matched_by_position(saved, x, y):
    data = load(saved(x), y_file=saved(y, "y.txt"))
    assert_array_equal(data.X, X)
    assert data.y.tolist() == Y


def test_a_series_of_classes_as_pandas_saves_it(saved):
    y = saved(",state\ns2,ill\ns1,well\ns4,ill\ns3,well", "y.csv")
    assert load(saved(LABELLED), y_file=y).y.tolist() == ["well", "ill", "well", "ill"]


def test_labels_with_spaces_are_one_column(saved):
    y = saved("state\nnot sick\nsick\nnot sick\nnot sick\n", "y.txt")
    assert load(saved(NUMBERS), y_file=y).y.tolist() == ["not sick", "sick", "not sick", "not sick"]


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (LABELLED, "name,price\ns3,30\ns9,90\ns1,10.5\ns4,40\ns2,20\n"),
        ("case,a,b\n1,1.5,0\n2,2.5,6\n3,0,7\n4,4,1", "case,y\n4,40\n3,30\n2,20\n1,10.5"),
        (LABELLED, "id,y\nS3,30\nS1,10.5\nS4,40\nS2,20\n"),
        (LABELLED.replace("\ns", "\nX01.A"), "id,y\n01-A3,30\n01-A1,10.5\n01-A4,40\n01-A2,20\n"),
        (LABELLED.replace("s2", "S1"), "id,y\nS1,20\ns1,10.5\ns4,40\ns3,30\n"),
    ],
)
def test_rows_are_matched_by_their_labels(saved, x, y):
    data = load(saved(x), y_file=saved(y, "y.csv"))
    assert_array_equal(data.X, X)
    assert data.y.tolist() == Y


@pytest.mark.parametrize(
    ("y", "reason"),
    [
        ("y\n1\n2\n3\n", "X has 4 rows, but the y file has 3"),
        ("id,y\ns1,1\ns2,2\ns3,3\ns5,4", "no row labelled 's4'"),
        ("id,y\ns1,1\ns2,2\ns3,3\ns4,4\ns4,5", "several rows labelled 's4'"),
        ("y\n1\nNA\n3\n4\n", "y.csv: row 3, column 'y': the value is missing"),
        (
            "id,y\np3,1\np1,2\np2,3\np4,4",
            "labelled 's1', 's2', 's3' here, but 'p3', 'p1', 'p2' in the y file",
        ),
        ("id,y\ns1,\ns2,\ns3,\ns4,", "'y' holds neither numbers nor labels"),
        ("id\ns1\ns2\ns3\ns4", "say which column to predict"),
        ("u,v\n1,1\n2,2\n3,3\n4,4", "say which column to predict"),
    ],
)
def test_a_y_file_that_does_not_fit_is_refused(saved, y, reason):
    with pytest.raises(ValueError, match=reason):
        load(saved(LABELLED), y_file=saved(y, "y.csv"))


@pytest.mark.parametrize("y", ["y\n1\nNA\n3\n4\n", "y\n1\n\n3\n4\n", "y\nno\nNA\nyes\nno\n"])
def test_a_missing_response_drops_its_row_of_x(saved, y):
    data = load(saved(NUMBERS), y_file=saved(y, "y.csv"), drop_missing=True)
    assert_array_equal(data.X, X[[0, 2, 3]])


def test_a_missing_last_response_is_no_blank_line(saved):
    data = load(saved(NUMBERS), y_file=saved("y\n1\n2\n3\nNA\n\n", "y.csv"), drop_missing=True)
    assert_array_equal(data.X, X[:3])


def test_empty_rows_do_not_shift_one_file_against_the_other(saved):
    with pytest.raises(ValueError, match="empty rows in different places"):
        load(saved("a,b\n1,2\nNA,NA\n3,4\n5,6"), y_file=saved("y,z\n1,1\n2,2\nNA,NA\n4,4", "y.csv"))


def test_a_feature_that_both_files_have_stays_a_feature(saved):
    table = saved("age,y\n30,1\n41,2\n41,3\n52,4")
    assert load(table, y_file=table).X.tolist() == [[30], [41], [41], [52]]


def test_a_copy_of_the_response_is_no_feature(saved):
    data = load(saved("a,price\n1,5\n2,6\n3,8"), y_file=saved("price\n5\n6\n8", "y.csv"))
    assert data.feature_names == ["a"]


@pytest.mark.parametrize("kind", [np.float32, np.int8])
def test_a_compact_matrix_keeps_its_type(tmp_path, kind):
    np.save(tmp_path / "X.npy", (10 * X).astype(kind))
    np.save(tmp_path / "y.npy", Y)
    data = load(tmp_path / "X.npy", y_file=tmp_path / "y.npy")
    assert (data.X.dtype, data.y.tolist()) == (kind, Y)
    assert with_products(data).X[:, -1].tolist() == [0, 3600, 4900, 100]


def test_survival_times_and_weights_beside_a_matrix(tmp_path, saved):
    np.save(tmp_path / "X.npy", X.T)
    y = saved("days,status,w\n5,dead,1\n6,alive,2\n7,dead,0\n8,dead,1", "y.csv")
    data = load(tmp_path / "X.npy", ["days", "status"], y_file=y, weights="w", transpose=True)
    assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.weights.tolist()) == ([[5, 1], [6, 0], [7, 1], [8, 1]], [1, 2, 0, 1])


@pytest.mark.parametrize(
    ("text", "target", "names"),
    [
        ("gene,s1,s2,s3,s4\na,1.5,2.5,0,4\ny,10.5,20,30,40\nb,0,6,7,1", None, ["a", "b"]),
        (
            "s1\ts2\ts3\ts4\n1007_s_at\t1.5\t2.5\t0\t4\n117_at\t0\t6\t7\t1\ny\t10.5\t20\t30\t40",
            None,
            ["1007_s_at", "117_at"],
        ),
        ("gene,s1,s2,about,s3,s4\na,1.5,2.5,kinase,0,4\nb,0,6,,7,1\ny,10.5,20,price,30,40", None, ["a", "b"]),
        ("1.5,2.5,0,4\n0,6,7,1\n10.5,20,30,40", 3, ["1", "2"]),
        ("a,1.5,2.5,0,4\nb,0,6,7,1\nprice,10.5,20,30,40", "price", ["a", "b"]),
        ("price,10.5,20,30,40\na,1.5,2.5,0,4\nb,0,6,7,1", "price", ["a", "b"]),
    ],
)
def test_samples_in_columns(saved, text, target, names):
    data = load(saved(text), target, transpose=True)
    assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.feature_names) == (Y, names)


LEVELS = np.random.default_rng(0).normal(size=(12, 6)).round(2)
COUNTS = np.random.default_rng(0).integers(500, size=(12, 6))
IDS = np.random.default_rng(0).permutation(12) * 977 + 7157
NUMBERED, NAMED = [f"s{i}" for i in range(6)], ["ann", "bob", "cy", "di", "ed", "flo"]


def with_ids(saved, values, samples, place, name, ids=IDS):
    frame = pd.DataFrame(values, columns=samples)
    if place == 1:
        frame.insert(0, "symbol", list("abcdefghijkl"))
    frame.insert(place, name, ids)
    return saved(frame.to_csv(index=False, header=bool(samples)))


@pytest.mark.parametrize("values", [LEVELS, COUNTS])
@pytest.mark.parametrize(
    ("place", "name"), [(0, "gene"), (0, "ID_REF"), (0, "Geneid"), (1, "Entrez_Gene_Id"), (6, "Length")]
)
def test_numeric_feature_ids_are_no_sample(saved, values, place, name):
    data = load(
        with_ids(saved, values, NUMBERED, place, name), y_file=saved("1\n2\n" * 3, "y"), transpose=True
    )
    assert_array_equal(data.X, values.T)
    assert place or data.feature_names == list(map(str, IDS))


def test_numeric_feature_ids_beside_the_targets_name(saved):
    data = load(with_ids(saved, COUNTS, NAMED, 0, "code", [*IDS[:-1], "y"]), transpose=True)
    assert_array_equal(np.c_[data.X, data.y], COUNTS.T)


@pytest.mark.parametrize("values", [LEVELS, COUNTS])
@pytest.mark.parametrize("samples", [NUMBERED, NAMED, None])
@pytest.mark.parametrize(
    ("place", "ids"),
    [
        (0, IDS),
        (0, np.arange(12) + 1),
        (0, 900.5 - np.arange(12)),
        (0, IDS // 1500 * 1500),
        (1, IDS),
        (6, IDS),
    ],
)
def test_numbers_that_may_be_feature_ids_must_be_declared(saved, values, samples, place, ids):
    file, y = with_ids(saved, values, samples, place, "code", ids), saved("y\n" + "1\n" * 6, "y")
    name = "code" if samples else place + 1
    with pytest.raises(ValueError, match=f"whether column '{name}' is a sample.*--annotations"):
        load(file, y_file=y, transpose=True)
    assert_array_equal(load(file, y_file=y, annotations=name, transpose=True).X, values.T)
    assert len(load(file, y_file=saved("y\n" + "1\n" * 7, "y"), annotations="none", transpose=True).X) == 7


@pytest.mark.parametrize("values", [LEVELS, COUNTS])
@pytest.mark.parametrize("samples", [NUMBERED, NAMED, None])
def test_a_table_of_samples_alone_is_not_ambiguous(saved, values, samples):
    file = saved(pd.DataFrame(values, columns=samples).to_csv(index=False, header=bool(samples)))
    assert_array_equal(load(file, 12, transpose=True).X, values[:-1].T)


def test_a_transposed_table_with_a_row_of_classes_and_decimal_commas(saved):
    data = load(saved(";s1;s2;s3;s4\ny;u;v;v;u\na;1,5;2,5;0;4\nb;0;6;7;1"), transpose=True)
    assert_array_equal(data.X, X)
    assert data.y.tolist() == ["u", "v", "v", "u"]


def test_a_row_of_units_is_no_feature_of_a_transposed_table(saved):
    with pytest.raises(ValueError, match="row 2 has no name"):
        load(saved("gene,s1,s2\n,mg,g\na,1,2\nb,2,1\ny,3,4"), transpose=True)


def test_a_transposed_header_labels_the_rows(saved):
    x, y = saved("gene,s1,s2,s3,s4\na,1.5,2.5,0,4\nb,0,6,7,1"), "id,y\ns4,40\ns3,30\ns2,20\ns1,10.5"
    assert load(x, y_file=saved(y, "y.csv"), transpose=True).y.tolist() == Y


@pytest.mark.parametrize("name", ["a.csv", "arrays.npz", "columns.npz"])
def test_weights_and_an_exposure_are_no_features(tmp_path, name):
    frame = pd.DataFrame({"w": [1, 2, 3, 0], "a": X[:, 0], "t": [1, np.nan, 4, 8], "b": X[:, 1], "y": Y})
    frame.to_csv(tmp_path / "a.csv", index=False)
    np.savez(tmp_path / "arrays.npz", X=X, y=Y, w=frame["w"], t=frame["t"])
    np.savez(tmp_path / "columns.npz", X=frame, feature_names=list(frame))
    data = load(tmp_path / name, "y", weights="w", exposure="t", drop_missing=True)
    assert_array_equal(data.X, X[[0, 2, 3]])
    assert_array_equal(data.weights, [1, 3, 0])
    assert_allclose(np.exp(data.offset), [1, 4, 8])


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"weights": "a"}, "row 3, column 'a': a weight must not be negative"),
        ({"weights": "zero"}, "every weight in 'zero' is zero"),
        ({"exposure": "zero"}, "row 2, column 'zero': an exposure must be positive"),
        ({"offset": "word"}, "row 2, column 'word': 'u' is not a finite number"),
        ({"offset": "a", "exposure": "a"}, "not both"),
        ({"offset": "y"}, "cannot also be the weights or the offset"),
        ({"weights": [1, 2]}, "must name one column"),
    ],
)
def test_bad_weights_and_offsets(saved, options, reason):
    with pytest.raises(ValueError, match=reason):
        load(saved("a,zero,word,y\n1,0,u,1\n-2,0,v,2"), **options)


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_a_weight_counts_as_repeated_rows_in_standardising(form):
    weights = np.array([2, 1, 3, 0])
    columns = np.column_stack([X, [5, 5, 5, 9]])
    scaling = standardized(Dataset(form(columns), Y, weights=weights / 7)).scaling
    assert_allclose(scaling.scales, StandardScaler().fit(columns.repeat(weights, axis=0)).scale_)
