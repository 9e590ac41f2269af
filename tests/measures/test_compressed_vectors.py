"""Recall among candidates, and the metrics of compressed vectors."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import corank
import twin
from support import KINDS, allow_ties, assert_identical, assert_matches_twin, awkward, blobs, on_both_engines

pytestmark = allow_ties

VECTORS = blobs(260, 77)[0]
BITS = np.packbits(VECTORS > 0, axis=1)


def negated_products(points):
    points = np.ldexp(points, 400 - np.frexp(np.abs(points).max())[1])
    return -sum(np.outer(column, column) for column in points.T)


def differing_bits(packed):
    bits = np.unpackbits(packed, axis=1)
    return (bits[:, None] != bits).sum(axis=2)


@on_both_engines
@pytest.mark.parametrize("kind", KINDS)
def test_dot_ranks_by_the_larger_inner_product(kind):
    data, embedding = awkward(kind, 260, 12, 0), awkward(kind, 260, 2, 1)
    for form, options in ((np.asarray, {}), (np.asarray, {"max_k": 2}), (sparse.csr_array, {"max_k": 2})):
        analysis = corank.analyze(form(data), embedding, metric="dot", embedding_metric="dot", ties="index", **options)
        assert_matches_twin(analysis, negated_products(data), negated_products(embedding))


@on_both_engines
@pytest.mark.parametrize("max_k", [None, 2])
@pytest.mark.parametrize("width", [1, 4, 10])
def test_bits_are_counted(width, max_k):
    analysis = corank.analyze(BITS, BITS[:, :width], metric="bits", embedding_metric="bits", max_k=max_k, ties="index")
    assert_matches_twin(analysis, differing_bits(BITS), differing_bits(BITS[:, :width]))


def test_bits_in_any_container_equal_the_same_vectors_unpacked():
    expected = corank.analyze(VECTORS, VECTORS > 0, embedding_metric="cityblock", extra="stress")
    # Sentence Transformers shifts its bytes by 128, which flips one bit of every vector alike.
    for packed in (BITS, BITS.view(np.int8), (BITS.astype(int) - 128), BITS.astype(float), BITS.tolist()):
        found = corank.analyze(VECTORS, packed, embedding_metric="bits", extra="stress")
        assert_allclose(found.summary()["value"], expected.summary()["value"], rtol=1e-12)
    holed = np.where(np.arange(260)[:, None] == 5, np.nan, BITS)
    assert corank.analyze(VECTORS, holed, embedding_metric="bits", missing="drop").n_ranked == 259


@pytest.mark.parametrize("metric", ["hamming", "cosine"])
def test_packed_bits_under_another_metric_are_noticed(metric):
    with pytest.warns(corank.InputWarning, match='as packed bits do.*embedding_metric="bits"'):
        mistaken = corank.qnx(VECTORS, BITS, k=10, embedding_metric=metric)
    assert mistaken < corank.qnx(VECTORS, BITS, k=10, embedding_metric="bits")


@pytest.mark.parametrize("embedding", [VECTORS, BITS * 2.0, sparse.csr_array(BITS), BITS - 100.0])
def test_what_is_not_bytes_is_refused(embedding):
    with pytest.raises(corank.InputError, match=r"np\.packbits"):
        corank.analyze(VECTORS, embedding, embedding_metric="bits")


def test_dot_has_no_distances():
    with pytest.raises(corank.InputError, match="stress needs distances"):
        corank.analyze(VECTORS, VECTORS, embedding_metric="dot", extra="stress")
    analysis = corank.analyze(VECTORS, VECTORS[:, :9], metric="dot", extra="all")
    assert not {"density_preservation", "stress"} & set(analysis.summary()["measure"])
    assert "duplicate" not in str(analysis)
    with pytest.raises(corank.InputError, match="density_preservation needs distances"):
        analysis.density_preservation()


@on_both_engines
@pytest.mark.parametrize("options", [{"local_k": [10, 130]}, {"local_k": 2, "max_k": 2}, {"n_queries": 30}])
def test_recall_at_every_number_of_candidates(options):
    analysis = corank.analyze(VECTORS, BITS, embedding_metric="bits", ties="index", **options)
    r, s = (twin.ranks(each)[analysis.queries] for each in (twin.distances(VECTORS), differing_bits(BITS)))
    for k in (1, *analysis.local_k):
        expected = [((r > 0) & (r <= k) & (s <= count)).sum(axis=1).mean() / k for count in range(1, 260)]
        curve = analysis.recall_curve(k)
        assert_allclose(curve.values[1:], expected)
        assert_allclose(curve.chance[[1, 259]], [1 / 259, 1])
        assert analysis.recall(k, candidates=40) == curve.values[40]
        assert analysis.recall(k) == pytest.approx(analysis.qnx(k))


@pytest.mark.parametrize(("k", "candidates", "message"), [(21, 40, "Pass local_k=21"), (10, 260, "from 1 to 259")])
def test_recall_past_what_was_kept_is_refused(k, candidates, message):
    with pytest.raises(corank.InputError, match=message):
        corank.analyze(VECTORS, VECTORS[:, :9]).recall(k, candidates)


def test_each_embedding_has_its_own_metric(tmp_path):
    embeddings = {"cut": VECTORS[:, :20], "bits": BITS, "products": VECTORS[:, :20], "plain": VECTORS[:, :2]}
    metrics = {"cut": "Cosine", "bits": "bits", "products": "dot"}
    corank.compare(VECTORS, embeddings, metric="cosine", embedding_metric=metrics).save(tmp_path / "saved")
    comparison = corank.load(tmp_path / "saved")
    for name, embedding in embeddings.items():
        alone = corank.analyze(VECTORS, embedding, metric="cosine", embedding_metric=metrics.get(name, "euclidean"))
        assert_identical(comparison[name], alone)
        assert comparison[name].options == alone.options
    assert_array_equal(comparison.summary()["density_preservation_k20"].isna(), [False, False, True, False])
    assert "bits for bits" in str(comparison)
    with pytest.raises(corank.InputError, match="names 'bit', which is no embedding"):
        corank.compare(VECTORS, embeddings, embedding_metric={"bit": "bits"})


def test_recall_is_drawn_against_candidates():
    comparison = corank.compare(VECTORS, {"cut": VECTORS[:, :9], "bits": BITS}, embedding_metric={"bits": "bits"})
    ax = corank.plot.recall(comparison, 10)
    assert ax.lines[1].get_xydata()[39].tolist() == [40, comparison["bits"].recall(10, 40)]
    plt.close(ax.figure)
