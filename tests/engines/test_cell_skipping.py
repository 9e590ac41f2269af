"""A pass that skips cells gives the ranks of the plain loop."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import corank
import twin
from corank._engines import partition
from corank._engines.compiled import skipping
from corank._engines.compiled.ranking import in_cells, select
from corank._engines.compiled.spaces import dense
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import Workspace
from support import KINDS, allow_ties, assert_identical, awkward

pytestmark = allow_ties

kinds = st.sampled_from([*KINDS, "line", "far clusters", "float32"])
metrics = st.sampled_from(["euclidean", "euclidean", "cosine", "correlation"])
columns, cell_sizes, seeds = st.sampled_from([2, 5, 20, 300]), st.sampled_from([3, 20, 100]), st.integers(0, 1000)


def points_of(kind, n, columns, seed):
    random = np.random.default_rng(seed)
    if kind == "line":  # every bound is tight, and points lie on the borders of cells
        points = np.outer(random.permutation(n), random.normal(size=columns)) + random.normal(size=columns)
    elif kind == "far clusters":
        points = awkward("clean", n, columns, seed) + 300 * random.normal(size=(7, columns))[np.arange(n) % 7]
    else:
        points = awkward(kind, n, columns, seed).astype(np.float32 if kind == "float32" else np.float64)
    points[np.ptp(points, axis=1) == 0, 0] = 3
    return points


@contextmanager
def in_small_cells(size):
    """Whatever the input, and even where whole rows would be faster. It gives what counts the visits."""
    with ExitStack() as stack:
        for module, values in (
            (skipping, {"_ROW_LENGTH_PER_NEIGHBOR": 0, "_QUERIES_PER_CELL": 0, "_FAINTEST_CONTRAST": np.inf}),
            (skipping, {"_CELLS_PER_ROOT": 100, "without_idle_cells": lambda spaces, *_: spaces}),
            (partition, {"_FEWEST_POINTS_IN_A_CELL": size}),
            (select, {"_ROW_LENGTH_PER_NEIGHBOR": 1, "_PICKS_AT_ONCE": 0}),
            (dense, {"_MOST_REPAIRS": np.inf}),
        ):
            stack.enter_context(patch.multiple(module, **values))
        yield stack.enter_context(patch.object(in_cells, "visit", wraps=in_cells.visit))


@settings(max_examples=80)
@given(kinds, kinds, metrics, st.integers(8, 260), columns, cell_sizes, seeds)
def test_ranks_are_the_plain_loops(data_kind, embedding_kind, metric, n, columns, size, seed):
    data, k = points_of(data_kind, n, columns, seed), 1 + seed % min(n - 1, 40)
    embedding = points_of(embedding_kind, n, 2, seed + 1) if seed % 3 else data[:, :2]
    with in_small_cells(size) as visits:
        found = corank.analyze(
            data, embedding, metric=metric, max_k=k, local_k=k, ties="index", n_jobs=1
        )._record.arrays
    assert visits.called
    r, s = twin.ranks(twin.distances(data, metric)), twin.ranks(twin.distances(embedding))
    for own, other, ranks, other_ranks in (("data", "embedding", r, s), ("embedding", "data", s, r)):
        neighbors = ranks.argsort(axis=1)[:, 1 : k + 1]
        assert_array_equal(found[f"{own}.neighbors"], neighbors)
        assert_array_equal(found[f"embedding.ranks_in_{other}"], np.take_along_axis(other_ranks, neighbors, axis=1))


@settings(max_examples=40)
@given(kinds, metrics, columns, cell_sizes, seeds)
def test_no_point_lies_outside_the_bounds_of_its_cell(kind, metric, columns, size, seed):
    points, queries = points_of(kind, 200, columns, seed), np.arange(200)
    with in_small_cells(size):
        space = skipping._in_cells(dense.dense_space(points, metric, 5), Scheduler(1))
    cells, bounds = space.cells, space.bounded(queries, Workspace())
    squares = space.whole.as_squares(space.between(queries, queries))
    nearest = bounds.nearest[cells.starts.searchsorted(space.places, "right") - 1, :200].T
    assert (nearest <= np.maximum(squares, 0) + bounds.gaps[:, None] * space.angular).all()


@pytest.mark.parametrize("kind", ["clean", "duplicates", "grid"])
@pytest.mark.parametrize("options", [{"n_jobs": 3}, {"n_queries": 50}, {"ties": "random"}, {"reference": True}])
def test_every_kind_of_pass_is_unchanged(kind, options):
    data, labels = points_of(kind, 300, 6, 0), np.arange(300) % 3
    embeddings = {"embedding": data[:, :2], "wide": points_of("tenths", 300, 12, 1)}
    if "reference" in options:
        reference = data[50:], {name: own[50:] for name, own in embeddings.items()}
        options = {"reference": reference, "reference_labels": labels[50:]}
        data, labels, embeddings = data[:80], labels[:80], {name: own[:80] for name, own in embeddings.items()}
    whole = corank.compare(data, embeddings, labels=labels, max_k=9, **options)
    with in_small_cells(10):
        skipped = corank.compare(data, embeddings, labels=labels, max_k=9, **options)
        alone = corank.qnx(data, embeddings["embedding"], k=9, labels=labels, **options)
    assert alone == whole["embedding"].qnx()
    for name in embeddings:
        assert_identical(skipped[name], whole[name])


def test_most_pairs_of_clusters_are_skipped_and_noise_gets_no_cells():
    noise, steps, spent = awkward("clean", 6000, 50, 0), [], []
    clusters = noise + 3 * awkward("clean", 20, 50, 1)[np.arange(6000) % 20]
    count = in_cells._visit_cells
    with patch.object(in_cells, "_visit_cells", lambda *given: spent.append(own := count(*given)) or own):
        corank.qnx(clusters, clusters[:, :2], k=10, progress=lambda done, total: steps.append(done))
    assert 0.04 < sum(pairs for pairs, *_ in spent) / 6000**2 < 0.2
    assert steps == sorted(steps)
    assert steps[-1] == 6000
    with patch.object(skipping, "_in_cells") as made:
        corank.qnx(noise, noise[:, :40], k=10)
    assert not made.called
