"""What every measure in the table promises."""

import dataclasses
import os
import pickle
import re
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import corank
import twin
from command import scores
from corank._core.plan import MOST_NEIGHBORS_KEPT
from support import EXTRAS, RANK_MEASURES, assert_identical, blobs, on_both_engines, recording_clusters

N, LARGE_K = 90, MOST_NEIGHBORS_KEPT + 5
TAKING_K = [name for name, row in corank.MEASURES.items() if row.takes_k and corank.max_k(name, 1000) >= LARGE_K]
SHUFFLE = np.random.default_rng(1).permutation(N)
every_measure = pytest.mark.parametrize("measure", corank.MEASURES.values(), ids=list(corank.MEASURES))
TOLERANCES = {
    "topological_h1": 1e-6,  # ripser works in float32
    "non_metric_stress": 1e-8,  # it adds distances to nine digits
    "tsne_kl": 1e-5,  # binned
    "class_angular_distortion": 1.5e-3,  # sampled
}
# Their random draws start from row numbers.
SEEDED = {
    "steadiness": 0.06,
    "cohesiveness": 0.06,
    "class_angular_distortion": 2e-3,
    "cluster_ari": 0.06,
    "cluster_nmi": 0.06,
}

pytestmark = on_both_engines


def scored(variant="plain"):
    return _scored(variant, os.environ["CORANK_ENGINE"])


@cache
def _scored(variant, engine):
    data, embedding, labels = blobs(N)
    if variant == "perfect":
        data = embedding = data[:, :2] + 100 * labels[:, None] ** 2
    if variant == "shuffled":
        data, embedding, labels = data[SHUFFLE], embedding[SHUFFLE], labels[SHUFFLE]
    return corank.analyze(data, embedding, labels=labels, local_k=(7, 20), extra=EXTRAS, engine=engine)


@cache
def beside_its_twin(kind, engine):
    data, embedding, labels = blobs(36, 7)
    labels = [None, 9, *labels[2:]]  # a point without a label, and one alone in its class
    if kind == "tied":
        data, embedding = np.rint(data[np.arange(36) % 32]), np.rint(embedding)
    with recording_clusters() as groupings, warnings.catch_warnings(action="ignore"):
        analysis = corank.analyze(
            data, embedding, labels=labels, local_k=(3, 9), extra=EXTRAS, engine=engine, ties="index"
        )
    return analysis, twin.Case(data, embedding, labels, groupings)


@every_measure
@pytest.mark.parametrize("kind", ["plain", "tied"])
def test_every_measure_has_a_twin_and_agrees_with_it(measure, kind, engine):
    analysis, case = beside_its_twin(kind, engine)
    tolerance = TOLERANCES.get(measure.name, 1e-12)
    for k in analysis.local_k if measure.takes_k else (None,):
        expected = twin.TWINS[measure.name](case, k)
        assert analysis.score(measure.name, k) == pytest.approx(np.nanmean(expected), abs=tolerance)
        if np.ndim(expected):
            assert_allclose(analysis.local(measure.name, k), expected, rtol=0, atol=tolerance)


@cache
def past_the_kept_neighbors(engine):
    data, embedding, labels = blobs(2 * LARGE_K + 2, 7)
    analysis = corank.analyze(data, embedding, labels=labels, local_k=LARGE_K, extra=TAKING_K, engine=engine)
    return analysis, twin.Case(data, embedding, list(labels), None)


@cache
def twin_at_a_large_k(name):
    return twin.TWINS[name](past_the_kept_neighbors("array")[1], LARGE_K)


@pytest.mark.parametrize("name", TAKING_K)
def test_a_measure_agrees_with_its_twin_past_the_neighbors_that_a_result_keeps(name, engine):
    analysis, expected = past_the_kept_neighbors(engine)[0], twin_at_a_large_k(name)
    assert analysis.score(name, LARGE_K) == pytest.approx(np.nanmean(expected), abs=TOLERANCES.get(name, 1e-12))


@cache
def summary_and_text(analysis):
    return analysis.summary(), str(analysis)


@every_measure
def test_score_is_in_range_and_in_the_summary(measure):
    value, (summary, text) = scored().score(measure.name), summary_and_text(scored())
    assert measure.range[0] <= value <= measure.range[1]
    assert summary["value"][summary["measure"] == measure.name].iloc[0] == value
    line = next(line.split() for line in text.splitlines() if line.split()[:1] == [measure.name.removesuffix("_data")])
    assert f"{value:z.4f}" in line
    assert (measure.direction or "-") in line


@pytest.mark.usefixtures("scratch_folder")
def test_every_measure_reaches_the_command_a_saved_file_and_the_report():
    for name, array in zip("XYL", blobs(N), strict=True):
        np.save(f"{name}.npy", array)
    flags = [part for name in EXTRAS for part in ("--extra", name)]
    printed = scores("X.npy", "Y.npy", "--labels", "L.npy", *flags, "--save", "all.corank", "--report", "all.html")
    loaded, page = corank.load("all.corank"), Path("all.html").read_text(encoding="utf-8")
    for name in corank.MEASURES:
        assert loaded.score(name) == pytest.approx(printed[name], abs=1e-11)
        assert re.search(rf"<small>{name}\b.*\s*</td>\s*<td.*{loaded.score(name):z.4f}", page), name


@every_measure
def test_per_point_values_average_to_the_score(measure):
    if measure.per_point is None:
        with pytest.raises(corank.InputError, match="no per-point values"):
            scored().local(measure.name)
        return
    for k in (7, 20) if measure.takes_k else (None,):
        assert np.nanmean(scored().local(measure.name, k)) == pytest.approx(scored().score(measure.name, k), abs=1e-12)


@every_measure
def test_a_perfect_copy_scores_its_best(measure):
    if measure.name == "tsne_kl":  # no picture has t-SNE's own heavy tails, so even a copy costs something
        assert 0 < scored("perfect").score("tsne_kl") < scored().score("tsne_kl")
        return
    best = {"lcmc": 1 - 7 / (N - 1), "bnx": 0, "topographic_product": 0}.get(measure.name, measure.best)
    if measure.name.removesuffix("_data") + "_data" in corank.MEASURES:  # it can be no better than the data
        best = scored("perfect").score(measure.name.removesuffix("_data") + "_data")
        assert best > 1e4 if measure.best == np.inf else best == pytest.approx(measure.best, abs=0.05)
    assert scored("perfect").score(measure.name) == pytest.approx(best, abs=1e-14)


@every_measure
def test_row_order_does_not_matter(measure):
    seeded = SEEDED.get(measure.name.removesuffix("_data"))
    assert scored("shuffled").score(measure.name) == pytest.approx(scored().score(measure.name), abs=seeded or 1e-12)
    if measure.per_point and not seeded:
        assert_allclose(scored("shuffled").local(measure.name), scored().local(measure.name)[SHUFFLE], atol=1e-12)


@every_measure
def test_k_is_checked(measure):
    if not measure.takes_k:
        with pytest.raises(corank.InputError, match="takes no k"):
            scored().score(measure.name, 5)
        return
    limit = corank.max_k(measure.name, N)
    for k in (0, -1, 2.5, True, "3", limit + 1):
        with pytest.raises(corank.InputError, match=f"from 1 to {limit}"):
            scored().score(measure.name, k)
    if measure.has_curve:
        curve = scored().curve(measure.name)
        assert curve.k_max == limit
        assert_array_equal(curve.k, np.arange(N))
        assert_array_equal(np.isnan(curve.values), (curve.k == 0) | (curve.k > limit))
        assert_array_equal(np.isnan(curve.chance), np.isnan(curve.values))
        assert curve.values[1 : limit + 1].tolist() == [scored().score(measure.name, k) for k in range(1, limit + 1)]


@cache
def without(need):
    data, embedding, labels = blobs(N)
    return corank.analyze(
        data, embedding, labels=None if need == "labels" else labels, max_k=5 if need == "every_k" else None
    )


@every_measure
def test_an_unmet_need_names_its_option(measure):
    data, embedding, _ = blobs(N)
    for need in measure.needs:
        with pytest.raises(corank.InputError, match="max_k" if need == "every_k" else need):
            without(need).score(measure.name)
    if not measure.needs:
        assert corank.analyze(data, embedding, max_k=7).score(measure.name) == scored().score(measure.name, 7)


@pytest.mark.engines("compiled")
def test_chance_levels_are_what_random_embeddings_score():
    data, _, labels = blobs(40)
    random = np.random.default_rng(0)
    runs = [corank.analyze(data, random.normal(size=(40, 2)), labels=labels, local_k=(3, 20)) for _ in range(300)]
    table = runs[0].summary().assign(value=np.mean([run.summary()["value"] for run in runs], axis=0))
    table = table[table["measure"].isin([*RANK_MEASURES[:-1], "auc_log_rnx", "roc_auc", "neighborhood_hit"])]
    assert_allclose(table["value"], table["chance"], atol=0.008)


def test_limits_on_k():
    assert [corank.max_k(name, 10) for name in ("trustworthiness", "qnx", "rnx")] == [5, 9, 8]
    assert [corank.analyze(*blobs(n)[:2]).local_k for n in (3, 11, 100)] == [(1,), (5,), (20,)]
    with pytest.raises(corank.InputError, match="local_k=8"):
        scored().local("qnx", 8)
    with pytest.raises(corank.InputError, match="max_k=5"):
        corank.analyze(*blobs()[:2], max_k=5).qnx(6)


@pytest.mark.parametrize("k", [1, 7, 20])
def test_neighbors(k):
    data, embedding, _ = blobs(N)
    r, s = twin.ranks(twin.distances(data))[4], twin.ranks(twin.distances(embedding))[4]
    found = scored().neighbors(4, k)
    for kind, members in {
        "kept": (r <= k) & (s <= k),
        "false": (r > k) & (s <= k),
        "missing": (r <= k) & (s > k),
    }.items():
        rows = getattr(found, kind)
        assert set(rows) == set(np.flatnonzero(members)) - {4}
        assert_array_equal(getattr(found, f"{kind}_data_ranks"), r[rows])
        assert_array_equal(getattr(found, f"{kind}_embedding_ranks"), s[rows])
    with pytest.raises(corank.InputError, match="from 1 to 20"):
        scored().neighbors(4, 21)


def test_printed_result_is_in_plain_words():
    text = str(scored())
    assert f"on average {20 * scored().qnx(20):.1f} of each point's 20 neighbors are kept" in text
    [line] = [line for line in text.splitlines() if line.startswith("stress")]
    assert "lower" in line
    [line] = [line for line in text.splitlines() if line.startswith("roc_auc")]
    assert line.split()[1:4] == [f"{scored().score(name):.4f}" for name in ("roc_auc", "roc_auc_data")] + ["0.5000"]


def test_results_cannot_be_changed():
    data, embedding, _ = blobs()
    analysis = corank.analyze(data, embedding)
    before = pickle.loads(pickle.dumps(analysis))
    embedding[:] = 0
    analysis.local("auc_log_rnx")[:] = 0
    assert_identical(analysis, before)
    assert_array_equal(analysis.embedding, blobs()[1])
    with pytest.raises(dataclasses.FrozenInstanceError):
        analysis.curve("qnx").k_max = 1
    with pytest.raises(ValueError, match="read-only"):
        analysis.curve("qnx").values[1] = 0
