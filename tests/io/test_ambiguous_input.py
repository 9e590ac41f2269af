"""What is taken for the data: the right value, or a question whose answer leads to it."""

import ast
import json
import re
import zipfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import corank
from command import refusal, remedies, run, saved, scores
from corank._api.stages.check import Request
from corank._core.options import Options

pytestmark = [pytest.mark.usefixtures("scratch_folder"), pytest.mark.engines("array")]

N = 150
RANDOM = np.random.default_rng(0)
GOOD = pd.DataFrame(RANDOM.normal(size=(N, 2)), columns=["x", "y"])
DATA = pd.DataFrame(
    GOOD.to_numpy() @ np.linalg.qr(RANDOM.normal(size=(6, 2)))[0].T + 0.05 * RANDOM.normal(size=(N, 6)),
    columns=["height", "girth", "crown", "bark", "root", "leaf"],
)
NOISE = pd.DataFrame(RANDOM.normal(size=(N, 2)), columns=["UMAP_1", "UMAP_2"])
GROUPS = RANDOM.integers(8, size=N)
BY_GROUP = 0.2 * NOISE + 3 * np.column_stack([GROUPS, 0 * GROUPS])
CODES = RANDOM.integers(10_000, 99_999, 40)[RANDOM.integers(40, size=N)]
WINE = datasets.load_wine(as_frame=True).data


def trust(data, picture, **options):
    return corank.trustworthiness(data, picture, k=5, **options)


def right(data=DATA, picture=GOOD):
    return pytest.approx(trust(np.array(data), np.array(picture)), abs=1e-9)


def question(call, *arguments, **options):
    with pytest.raises(corank.InputError, match="can be read in two ways") as caught:
        call(*arguments, **options)
    return str(caught.value)


def files(*frames, **options):
    return [saved(each.to_csv(**{"index": False} | options), f"{i}.csv") for i, each in enumerate(frames)]


def answers(*arguments):
    """The score under each of the two flags that the command's question offers."""
    flags = remedies(refusal("score", *arguments))
    return [scores(*arguments, *each)["trustworthiness"] for each in flags]


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv, lambda name: pl.read_csv(name).to_arrow()])
def test_row_numbers_that_went_through_a_file_are_not_scored(read):
    assert trust(*map(read, files(DATA, NOISE, index=True))) == right(picture=NOISE)
    shuffled = list(map(read, files(DATA, GOOD.sort_values("x"), index=True)))
    assert trust(*shuffled) == right()
    assert trust(*(each.reset_index().sample(frac=1, random_state=i) for i, each in enumerate((DATA, GOOD)))) == right()
    with pytest.raises(corank.InputError, match="unclear which order the other arguments follow"):
        trust(*shuffled, labels=GROUPS)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas])
def test_identifiers_and_text_in_a_frame_are_set_aside_and_named(form, caplog):
    data = DATA.assign(patient_id=RANDOM.permutation(N), kind=pd.Categorical(GROUPS), day=pd.Timestamp("2020-01-01"))
    data = data.assign(kind=data["kind"].cat.rename_categories(str), note="fine")
    assert trust(form(data), form(GOOD.assign(cluster=GROUPS))) == right()
    assert "set aside 'patient_id' (identifier), 'kind' (text), 'day' (text), 'note' (text)" in caplog.text
    assert Request.check(form(data), {}, Options()).inputs.columns == list(DATA)


DOUBTFUL = {
    "the picture": (NOISE * 3, NOISE * 3),
    "the picture, under other names": ((NOISE * 3).round(2).set_axis(["map_x", "map_y"], axis=1), NOISE * 3),
    "another picture": ((NOISE * 3).set_axis(["tsne_a", "tsne_b"], axis=1), NOISE[["UMAP_2", "UMAP_1"]] + 9),
    **{name: ({name: GROUPS}, BY_GROUP) for name in ("batch", "kmeans", "cluster", "target", "leiden_0.5", "grp")},
    **{name: ({name: CODES}, GOOD) for name in ("subject", "zip", "MRN", "Probennummer")},
    "timestamp": ({"timestamp": 1.7e9 + 1e7 * RANDOM.uniform(size=N)}, GOOD),
    "several": ({"visit": CODES, "taken": 1.7e9 + 1e7 * RANDOM.uniform(size=N)}, GOOD),
    "row numbers": ({"SEQN": 100 + 7 * np.arange(N)}, NOISE.assign(UMAP_1=np.arange(N))),
}


@pytest.mark.parametrize(("more", "picture"), DOUBTFUL.values(), ids=list(DOUBTFUL))
def test_a_doubtful_column_that_moves_the_score_is_a_question(more, picture):
    data = DATA.assign(**more)
    without, with_it = right(picture=picture), right(data, picture)
    assert answers(*files(data, picture)) == [without, with_it]

    message = question(trust, data, picture)
    assert ast.literal_eval(re.search(r"drop\(columns=(.*?)\)", message)[1]) == list(more)
    figures = [corank.trustworthiness(each.to_numpy(), picture, k=20) for each in (data, DATA)]
    assert list(map(float, re.findall(r"\d\.\d{3}", message))) == pytest.approx(figures, abs=0.002)
    assert trust(data, picture, scale="none") == with_it
    assert question(trust, pl.from_pandas(data), picture) == message


def test_a_doubtful_column_that_changes_nothing_is_not_questioned():
    data = (100 * DATA).assign(batch=GROUPS % 2)
    assert trust(data, GOOD) == right(data)


def test_the_column_of_the_labels_is_doubtful_too():
    data, picture = DATA.assign(kind=3 * GROUPS), GOOD.assign(x=GOOD["x"] + 9 * GROUPS)
    assert "without 'kind'" in question(corank.analyze, data, picture, labels=data["kind"])


@pytest.mark.parametrize(
    "call",
    [
        corank.analyze,
        corank.diagnose,
        corank.auc_log_rnx,
        corank.topological_h0,
        lambda data, picture: corank.compare(data, {"noise": NOISE, "good": picture}),
        lambda data, picture: corank.compare_runs(data, {"good": [picture, picture]}),
        lambda data, picture: corank.analyze(data[:9], picture[:9], reference=(data[9:], picture[9:])),
        lambda data, picture: corank.sweep(lambda *_, **__: pytest.fail("the work began"), data),
        lambda data, picture: corank.roc_auc(data, GROUPS),
    ],
)
def test_every_call_asks(call):
    assert "without 'zip'" in question(call, DATA.assign(zip=CODES), GOOD)


def test_new_points_have_the_columns_of_their_reference():
    data = DATA.assign(sample=np.arange(N), n=GROUPS % 2)
    found = corank.analyze(data.iloc[:1, ::-1], GOOD[:1], reference=(data[1:], GOOD[1:]))
    plain, picture = data.drop(columns="sample").to_numpy(), GOOD.to_numpy()
    assert found.qnx() == corank.analyze(plain[:1], picture[:1], reference=(plain[1:], picture[1:])).qnx()


def test_identifiers_under_no_header():
    data = pd.concat([pd.DataFrame({"family": CODES, "person": CODES + np.arange(N)}), DATA / 100], axis=1)
    names = *files(data, header=False, sep=" "), saved(GOOD.to_csv(index=False))
    assert answers(*names) == [right(), right(data)]
    assert "drop(columns=[0, 1])" in question(corank.sweep, PCA(2), pd.DataFrame(data.to_numpy()))


def test_which_columns_are_the_picture():
    time = 30 * RANDOM.uniform(size=N)
    named = GOOD.set_axis(["tsne_a", "tsne_b"], axis=1).assign(pseudotime=time)
    assert scores(*files(DATA, named))["trustworthiness"] == right()
    assert trust(DATA, named) == right()
    unnamed = named.set_axis(["across", "up", "time"], axis=1)
    for header in (True, False):
        assert answers(*files(DATA, unnamed, header=header)) == [right(), right(picture=unnamed)]
    deep, solid = DATA.assign(floor=GROUPS), GOOD.assign(z=GROUPS)
    assert trust(deep, solid) == right(deep, solid)
    assert answers(*files(deep, solid, header=False), "--scale", "none") == [right(deep), right(deep, solid)]
    assert trust(deep, deep) == 1


def test_distances_and_packed_bits_are_questions_unless_a_metric_is_named():
    matrix = squareform(pdist(DATA))
    assert 'pass metric="precomputed"; if not, pass metric="euclidean"' in question(trust, matrix, GOOD)
    np.save("d.npy", matrix)
    as_features = trust(matrix, GOOD, metric="euclidean")
    assert answers("d.npy", *files(GOOD)) == [right(), pytest.approx(as_features)]

    vectors = DATA.to_numpy() @ RANDOM.normal(size=(6, 64))
    bits = np.packbits(vectors > 0, axis=1)
    assert 'pass embedding_metric="bits"' in question(trust, vectors, bits, metric="cosine")
    assert trust(vectors, bits, embedding_metric="euclidean") < trust(vectors, bits, embedding_metric="bits")
    quantized = np.rint(127 * vectors[:, :8] / np.abs(vectors).max())
    assert trust(vectors, quantized) > 0.9


def test_a_picture_of_standardized_columns_is_a_question():
    scaled = StandardScaler().fit_transform(WINE)
    picture = pd.DataFrame(PCA(2).fit_transform(scaled), columns=["x", "y"])
    assert 'pass scale="standard"; if not, pass scale="none"' in question(corank.diagnose, WINE, picture)
    assert answers(*files(WINE, picture)) == [right(scaled, picture), right(WINE, picture)]
    adata = anndata.AnnData(WINE.to_numpy(), obsm={"X_pca": picture.to_numpy()})
    assert 'scale="standard"' in question(corank.analyze_anndata, adata, "pca")
    assert corank.analyze_anndata(adata, "pca", scale="standard").trustworthiness(5) == right(scaled, picture)
    assert "--scale standard" in refusal("score", *files(WINE, picture), "--columns", "1-13")


def test_components_that_were_drawn_by_their_angles_are_a_question():
    angles = np.linspace(0, 6, N)
    circle = pd.DataFrame({"x": np.cos(angles), "y": np.sin(angles)})
    lengths = np.exp(2 * np.random.default_rng(0).normal(size=(N, 1)))
    data = (lengths * circle).set_axis(["PC_1", "PC_2"], axis=1)
    assert answers(*files(data, circle)) == [pytest.approx(1, abs=1e-3), right(data, circle)]


def test_a_table_whose_picture_would_be_of_one_column():
    with pytest.raises(corank.InputError, match=r"99.8% of the variance of data is in 'proline'.*scale=\"standard\""):
        Request.check(WINE, {}, Options()).check_scale()
    for data, scale in ((WINE, "none"), (WINE, "standard"), (WINE.to_numpy(), None), (DATA, None)):
        Request.check(data, {}, Options(scale=scale)).check_scale()
    told = Request.check(datasets.load_wine(as_frame=True).frame, {}, Options(scale="standard"))
    assert "without 'target'" in question(told.check_scale)


@pytest.mark.parametrize("name", ["wine", "digits", "breast_cancer", "iris", "diabetes"])
def test_ordinary_frames_are_not_questioned(name):
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    for frame in [bunch.data, pd.DataFrame(bunch.data.to_numpy()), bunch.frame]:
        frame = frame[:300]
        for picture in (PCA(2).fit_transform(frame), frame):
            assert trust(frame, picture) == right(frame, picture)


def test_the_question_does_not_depend_on_the_order_of_many_rows():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(6000, 3)), columns=["a", "b", "c"]).assign(
        zip=random.integers(99, size=6000)
    )
    picture, order = data.to_numpy()[:, :2] + 1, random.permutation(6000)
    assert question(trust, data, picture) == question(trust, data.iloc[order], picture[order])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_standard_scale_is_scikit_learns(form, metric):
    data = np.column_stack([np.maximum(WINE - WINE.median(), 0), np.full(178, 0.1), np.zeros(178)])
    picture, scaler = np.log(WINE.to_numpy()[:, :2]), StandardScaler(with_mean=form is np.array)

    def scaled(points, **options):
        found = Request.check(form(points), {}, Options(scale="standard", metric=metric, **options)).inputs.sides[0]
        assert sparse.issparse(found.points) == (form is not np.array)
        return sparse.csr_array(found.points).toarray()

    assert_allclose(scaled(data), scaler.fit_transform(data), atol=1e-12)
    assert_allclose(scaled(data[:, :13] * 1e200 + 1e200), scaler.fit_transform(data[:, :13] + 1), atol=1e-12)
    assert_array_equal(scaled(data[::-1]), scaled(data)[::-1])
    assert_array_equal(scaled(np.vstack([data, np.full(15, np.nan)]), missing="drop"), scaled(data))

    new, old = scaler.fit(data[20:]).transform(data[:20]), scaler.transform(data[20:])
    found = corank.analyze(
        form(data[:20]), picture[:20], reference=(form(data[20:]), picture[20:]), scale="standard", metric=metric
    )
    assert found.qnx() == corank.analyze(new, picture[:20], reference=(old, picture[20:]), metric=metric).qnx()


def test_distances_cannot_be_standardized():
    with pytest.raises(corank.InputError, match="would ruin"):
        trust(pdist(DATA), GOOD, metric="precomputed", scale="standard")


def cells(**uns):
    obsm = {"X_pca": np.random.default_rng(1).normal(size=(N, 8)), "X_harmony": DATA.to_numpy(), "X_umap": GOOD.values}
    return anndata.AnnData(np.random.default_rng(2).normal(size=(N, 60)), obsm=obsm, uns=uns)


@pytest.mark.parametrize("basis", ["umap", "umap_raw"])
@pytest.mark.parametrize("uns", [{}, {"neighbors": {"params": {"n_neighbors": 15, "n_pcs": 6}}}])
def test_a_picture_of_another_entry_is_a_question(basis, uns):
    adata = cells(**uns)
    adata.obsm[f"X_{basis}"] = adata.obsm.pop("X_umap")
    assert 'pass use_rep="X_harmony"; if not, pass use_rep="X_pca"' in question(corank.analyze_anndata, adata, basis)
    assert "corank" not in adata.uns
    assert corank.analyze_anndata(adata, basis, use_rep="X_harmony").trustworthiness(5) == right()
    adata.write_h5ad("cells.h5ad")
    assert answers("cells.h5ad", "--basis", basis) == [right(), right(adata.obsm["X_pca"])]
    assert ("X_pca and --n-pcs 6" in refusal("score", "cells.h5ad", "--basis", basis)) == bool(uns)
    assert "--use-rep X_harmony" in refusal("score", "cells.h5ad", f"cells.h5ad:{basis}")
    assert scores("cells.h5ad:X", f"cells.h5ad:{basis}")["trustworthiness"] == right(adata.X)


def test_components_are_not_compared_with_themselves():
    adata = cells(neighbors={"params": {"n_neighbors": 15, "use_rep": "X_harmony"}})
    adata.obsm["X_pca"] = components = PCA(8).fit_transform(adata.X)
    with pytest.raises(corank.InputError, match=r"dimensions=\(0, 1\).*dimensions=range\(8\)"):
        corank.analyze_anndata(adata, "pca")
    assert corank.analyze_anndata(adata, "pca", dimensions=range(8)).trustworthiness(5) == right(adata.X, components)
    assert corank.diagnose_anndata(adata, "pca").analysis.trustworthiness(5) == right(adata.X, components[:, :2])
    assert corank.analyze_anndata(adata, "harmony", use_rep="X_harmony").qnx() == 1


def written(*arguments):
    result = run("score", *arguments, "--save", "r.corank", "--report", "r.html", "--points", "p.csv", "--json")
    assert result.exit_code == 0, result.stderr
    with zipfile.ZipFile("r.corank") as archive:
        stored = b"".join(map(archive.read, archive.namelist())).decode("latin-1")
    return json.loads(result.stdout), stored + Path("r.html").read_text(encoding="utf-8") + Path("p.csv").read_text()


def test_addresses_are_written_only_if_they_paired_the_rows():
    emails = [f"person{i}@example.org" for i in range(N)]
    data = pd.concat([pd.DataFrame({"email": emails}), DATA], axis=1)
    for frame, column in ((data, "row"), (data.assign(user_id=np.arange(N) + 900), "user_id")):
        assert "@example.org" not in written(*files(frame, GOOD))[1]
        assert pd.read_csv("p.csv").columns[0] == column
        assert "@" not in str(corank.load("r.corank").points().index)
    written(*files(data, GOOD.assign(email=emails).sort_values("x")))
    assert pd.read_csv("p.csv")["email"].tolist() == emails


def test_folders_are_not_written(tmp_path):
    for folder in ("private/old", "private/new"):
        Path(folder).mkdir(parents=True)
        GOOD.assign(id=range(1000, 1000 + N))[9:].to_csv(f"{folder}/umap.csv", index=False)
    DATA.assign(id=range(1000, 1000 + N), kind=["NA", "EU", "AS"] * 50).to_csv("private/data.csv", index=False)
    names = [tmp_path / "private" / each for each in ("data.csv", "old/umap.csv", "new/umap.csv")]
    document, everything = written(*names, "--labels", "kind", "--shared-rows", "--metric", "russellrao")
    assert list(document["embeddings"]) == ["old/umap.csv", "new/umap.csv"]
    assert sum(" data.csv" in each for each in corank.load("r.corank")["old/umap.csv"].warnings) == 3
    assert f"{tmp_path.name}/" not in everything
    assert "private/" not in everything


def test_a_missing_value_is_reported_under_its_own_row():
    holed = GOOD.mask(GOOD.index.to_series() == 3).assign(id=range(1000, 1000 + N))[::-1]
    data = DATA.assign(id=range(1000, 1000 + N))
    assert f"rows: {N - 4} " in refusal("score", *files(data, holed))
    for frames in ((data, holed.reset_index(drop=True)), (data.set_index("id"), holed.set_index("id"))):
        with pytest.raises(corank.InputError, match=f"rows: {N - 4} "):
            trust(*frames)


def test_a_file_with_only_a_header_is_blamed_itself():
    names = files(DATA.assign(kind="oak")[:0], GOOD)
    assert "0.csv: it has no rows of data" in refusal("score", *names, "--labels", "kind")
