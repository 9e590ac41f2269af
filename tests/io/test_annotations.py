"""Metadata, texts and batches reach the diagnosis in the data's order, from Python, files and AnnData."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import corank
from command import saved
from corank._api.stages.check import Request
from corank._cli.reading import InputFiles
from corank._core.options import Options
from corank._io.anndata.choice import Choice
from corank._io.files.hints import AnnotationFlags, Hints
from support import DATA as FOLDER

pytestmark = [pytest.mark.usefixtures("scratch_folder"), pytest.mark.engines("array")]

N = 80
RANDOM = np.random.default_rng(0)
SIDE, SHUFFLE, NAMES = np.arange(N) % 2, RANDOM.permutation(N), [f"cell-{i}" for i in range(N)]
DATA = pd.DataFrame(RANDOM.normal(size=(N, 3)) + np.outer(SIDE, [15, 0, 0]), columns=["height", "girth", "crown"])
MAP = pd.DataFrame(1 + DATA.to_numpy()[:, :2], columns=["x", "y"])
META = pd.DataFrame({"donor": np.array(["ann", "bo"])[SIDE], "age": 1000.0 * RANDOM.integers(9, size=N), "lane": SIDE})
META.loc[3, ["donor", "age"]] = None, np.nan
TEXTS = [f'Tree {i} is {["short, thin", "tall; wide"][side]}, or "so" we say' * (i != 5) for i, side in enumerate(SIDE)]


def assert_in_order(found, metadata=META):
    pd.testing.assert_frame_equal(found.metadata, metadata, check_dtype=False, check_categorical=False)
    assert list(found.texts) == TEXTS
    assert_array_equal(found.batch.values(), SIDE)


def described(*arguments, data=DATA, picture=MAP, **options):
    return Request.check(data, {"embedding": picture}, Options(**options)).describing(*arguments)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.table, lambda frame: frame.to_dict("list")])
def test_any_table_and_its_columns_by_name(form):
    found = described(form(META.assign(note=[text or None for text in TEXTS])), "note", "lane")
    assert_in_order(found)
    assert found.batch_name == "lane"


def test_rows_are_paired_by_index_and_dropped_ones_keep_their_place():
    data = DATA.mask(DATA.index.to_series() == 7).set_axis(NAMES)
    texts, batch = pd.Series(TEXTS, NAMES)[::-1], pd.Series(SIDE, NAMES).sort_values()
    assert_in_order(described(META.set_axis(NAMES).iloc[SHUFFLE], texts, batch, data=data, missing="drop"))


@pytest.mark.parametrize("data", [DATA.assign(id=NAMES), DATA.set_axis(NAMES), pl.from_pandas(DATA.assign(id=NAMES))])
def test_rows_are_paired_by_a_column_of_identifiers(data):
    table = META.assign(barcode=NAMES, note=TEXTS).iloc[SHUFFLE].reset_index(drop=True)
    assert_in_order(described(table, "note", "lane", data=data), META.assign(barcode=NAMES))
    with pytest.raises(corank.InputError, match="unclear which order texts follows"):
        described(table, table["note"], data=data)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([META[1:]], "data has 80 rows but metadata has 79"),
        ([None, TEXTS[1:]], "but texts has 79"),
        ([META.iloc[SHUFFLE]], "by position or by index"),
        (["donor"], "should be a table"),
        ([META[["age", "age"]]], "several columns named 'age'"),
        ([META, None, "run"], "no column 'run'. Choose batch from: 'donor'"),
        ([None, "note"], "there is no metadata"),
        ([None, SIDE], "holds no text"),
        ([None, [["a", "b"]] * N], "texts should hold one value"),
        ([None, None, DATA["girth"]], "Every value of batch is different"),
    ],
)
def test_what_cannot_be_paired_is_refused(arguments, message):
    with pytest.raises(corank.InputError, match=message):
        described(*arguments)


def test_an_index_of_other_rows_is_refused():
    with pytest.raises(corank.InputError, match="metadata lacks 'cell-0'"):
        described(META.set_axis(["other", *NAMES[1:]]), data=DATA.set_axis(NAMES))


def table(frame, name, **options):
    return saved(frame.to_csv(**{"index": False} | options), name)


def read(*files, bases=(), hints=None, **flags):
    sources = InputFiles(files, bases, Choice(), hints or Hints(), annotations=AnnotationFlags(**flags))
    return sources.read(Options())


def test_columns_of_the_files_are_not_scored():
    data = table(DATA.assign(id=NAMES, age=META["age"], donor=META["donor"], note=TEXTS), "d.csv")
    picture = table(MAP.assign(id=NAMES, lane=SIDE).iloc[SHUFFLE], "e.csv")
    found = read(data, picture, metadata=["Donor,age", "lane"], texts="note", batch="lane")
    assert_in_order(found.annotations)
    assert found.request.inputs.columns == list(DATA)
    assert "'age' (metadata)" in found.accounts[0].set_aside
    with pytest.raises(corank.InputError, match=r"--metadata sex is neither a file nor a column.*'donor'"):
        read(data, picture, metadata=["donor,sex"])


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "na_rep": "NA"}])
def test_files_of_their_own(options):
    files = table(DATA.assign(id=NAMES), "d.csv"), table(MAP.assign(id=NAMES), "e.csv")
    metadata = table(META.assign(id=NAMES).iloc[SHUFFLE], "m.csv", **options)
    texts = table(pd.DataFrame({"id": NAMES, "text": TEXTS})[::-1], "t.csv", **options)
    assert_in_order(read(*files, metadata=[metadata], texts=texts, batch="lane").annotations)
    found = read(*files, metadata=["m.csv:age"], texts="t.csv:text", batch="m.csv:lane")
    assert_in_order(found.annotations, META[["age"]])


@pytest.mark.parametrize("name", ["t.txt", "t.csv"])
def test_files_without_identifiers(name):
    files = table(DATA, "d.csv"), table(MAP, "e.csv")
    saved("\r\n".join(TEXTS) + "\r\n", "t.txt")
    table(pd.DataFrame({"text": TEXTS}), "t.csv")
    np.save("b.npy", SIDE)
    assert_in_order(read(*files, metadata=[table(META, "m.csv")], texts=name, batch="b.npy").annotations)
    with pytest.raises(corank.InputError, match=r"has 80 rows but m\.csv has 70"):
        read(*files, metadata=[table(META[:70], "m.csv")])


def test_a_stray_word_among_measurements_is_a_missing_value():
    right = pd.DataFrame({"depth": 500.0 + SHUFFLE, "mito": [np.nan, *DATA["girth"][1:]]})
    typed = table(right.astype({"depth": int}), "m.csv", na_rep="#DIV/0!")
    found = read(table(DATA, "d.csv"), table(MAP, "e.csv"), metadata=[typed])
    pd.testing.assert_frame_equal(found.annotations.metadata, right)


def cells():
    obs = META.assign(donor=pd.Categorical(META["donor"], ["zed", "bo", "ann"]), note=TEXTS).set_axis(NAMES)
    genes = RANDOM.poisson(1, (N, 5)) + np.outer(SIDE, [0, 0, 9, 0, 0])
    record = {"n_neighbors": 6, "use_rep": "X_pca", "bbknn": {"batch_key": "lane"}}
    return anndata.AnnData(
        sparse.csr_matrix(genes, dtype=float),
        obs,
        pd.DataFrame(index=["CD3", "CD4", "CD19", "CD8", "NKG7"]),
        uns={"neighbors": {"params": record}, "donor_colors": ["red", "#00ff00", "blue"]},
        obsm={"X_pca": DATA.to_numpy(), "X_umap": MAP.to_numpy()},
    )


def test_an_h5ad_file_brings_its_obs_its_variables_and_its_colors():
    adata = cells()
    corank.analyze_anndata(adata, key_added="mine")
    adata.write_h5ad("cells.h5ad")
    found = read("cells.h5ad", bases=["umap"], hints=Hints(labels="donor"), texts="note")
    assert_in_order(found.annotations, META.assign(donor=adata.obs["donor"].values))
    assert found.annotations.feature_names == list(adata.var_names)
    assert_array_equal(found.annotations.features[:].toarray(), adata.X.toarray())
    assert found.looks == {"X_umap": {"axis_names": ["UMAP1", "UMAP2"], "class_colors": ["#00ff00", "#0000ff"]}}
    assert found.request.inputs.columns == ["X_pca 1", "X_pca 2", "X_pca 3"]


@pytest.mark.parametrize("backed", [None, "r"])
def test_an_anndata_is_explained_by_its_obs_and_its_variables(backed):
    cells().write_h5ad("cells.h5ad")
    adata = anndata.read_h5ad("cells.h5ad", backed=backed)
    corank.diagnose_anndata(adata, key_added="earlier")
    diagnosis = corank.diagnose_anndata(adata, labels="donor", texts="note")
    explanation = diagnosis.explain(SIDE == 1)
    assert explanation.features.index[0] == "CD19"
    assert set(explanation.metadata.index) == set(META)
    assert {"tall", "short"} <= set(explanation.words.reset_index()["word"])
    assert diagnosis.analysis.options["class_colors"] == ["#00ff00", "#0000ff"]
    assert list(corank.diagnose_anndata(adata, metadata="age", batch=False).explain(SIDE == 1).metadata.index) == [
        "age"
    ]
    adata.write_h5ad("scored.h5ad")
    assert anndata.read_h5ad("scored.h5ad").obs["corank_finding"].tolist() == ["none"] * N


def test_batches_that_bbknn_mixed_are_no_fault():
    case = np.load(FOLDER / "pictures" / "bbknn.npz")
    record = {"n_neighbors": 6, "use_rep": "X_pca", "bbknn": {"batch_key": "run"}}
    obs = pd.DataFrame({"run": case["batch"]}).rename(index=str)
    adata = anndata.AnnData(
        obs=obs, uns={"neighbors": {"params": record}}, obsm={"X_pca": case["X"], "X_umap": case["Y"]}
    )
    assert not corank.diagnose_anndata(adata).findings
    assert "merged" in {each.kind for each in corank.diagnose_anndata(adata, batch=False).findings}
