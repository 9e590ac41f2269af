import datetime
import json
import os

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import corank
from corank._core import saved as saved_format
from corank._core.options import Options
from support import DATA, EXTRAS, assert_identical, blobs

POINTS, EMBEDDING, LABELS = blobs(40)


@pytest.fixture
def saved(tmp_path):
    corank.analyze(POINTS, EMBEDDING).save(tmp_path / "result.corank")
    return tmp_path / "result.corank"


def test_a_comparison_comes_back_whole(tmp_path):
    spoiled = np.vstack([[np.nan, 0], EMBEDDING[1:]])
    options = {
        "labels": LABELS,
        "extra": ("all", "shepard", "coranking"),
        "n_queries": 25,
        "missing": "drop",
    }
    comparison = corank.compare(POINTS, {"../a": spoiled, "ü": POINTS[:, :3]}, **options)
    comparison.save(tmp_path / "both")
    loaded = corank.load(tmp_path / "both")
    assert str(loaded) == str(comparison)
    for name, analysis in comparison.items():
        assert_identical(loaded[name], analysis)
        assert loaded[name].options == analysis.options
        assert_array_equal(loaded[name].embedding, analysis.embedding)
        assert_array_equal(loaded[name].shepard().counts, analysis.shepard().counts)
        assert_array_equal(loaded[name].persistence(1).data_diagram, analysis.persistence(1).data_diagram)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([f"cell {i}" for i in range(40)], name="cell"),
        pd.Index([*range(39), None], dtype="Int64"),
        pd.Index(np.arange(40) + 2**62),
        pd.date_range("2020-03-01 00:00:00.000000001", periods=40, tz="Europe/Oslo"),
        pd.period_range("2020-01", periods=40, freq="M"),
        pd.CategoricalIndex(["a", "b"] * 20),
        pd.MultiIndex.from_product([["a", "b"], range(20)], names=["batch", "cell"]),
    ],
    ids=lambda index: str(index.dtype),
)
@pytest.mark.parametrize(
    "classes",
    [
        ["a", "", "日本"],
        [True, False, None],
        [1, "1", (1, 2.5)],
        list(pd.interval_range(0, 3)),
        [datetime.date(2020, 1, 1), b"x", np.inf],
    ],
)
def test_labels_and_indexes_keep_their_types(index, classes, tmp_path):
    analysis = corank.analyze(pd.DataFrame(POINTS, index), EMBEDDING, labels=[classes[code] for code in LABELS])
    analysis.save(tmp_path / "result")
    loaded = corank.load(tmp_path / "result")
    pd.testing.assert_index_equal(loaded.points().index, index)
    assert list(map(repr, loaded.labels)) == list(map(repr, analysis.labels))


def test_format_version_1_opens():
    loaded = corank.load(DATA / "saved" / "version-1.corank")
    expected = pd.read_csv(DATA / "saved" / "version-1.summary.csv", dtype={"k": "Int64"})
    pd.testing.assert_frame_equal(loaded["first"].summary().rename_axis(columns=None), expected, rtol=1e-12)
    assert list(loaded) == ["first", "second"]
    assert loaded["second"].points().index[0] == "s0"
    assert loaded["second"].labels[:3].tolist() == ["ash", "elm", "oak"]
    assert loaded["second"].coranking().counts.sum() == 30 * 39


@pytest.mark.parametrize("path", sorted((DATA / "saved").glob("*.corank")), ids=lambda path: path.stem)
def test_every_format_opens_prints_and_is_saved_again_whole(path, tmp_path):
    loaded = corank.load(path)
    loaded.save(tmp_path / "again")
    again = corank.load(tmp_path / "again")
    assert len(str(loaded).splitlines()) > 3
    assert (str(again), again._repr_html_()) == (str(loaded), loaded._repr_html_())
    scored = loaded.analysis if isinstance(loaded, corank.Diagnosis) else loaded
    assert len(scored.summary())
    assert "Embeddings were scored with corank" in scored.methods()
    with np.load(path) as old, np.load(tmp_path / "again") as new:
        for name in set(old) - {"header"}:
            if name.endswith("/bridges"):  # Version 5 keeps them as the links of each finding, by the input's rows.
                links = [new[each] for each in new if each.startswith(name.replace("bridges", "links."))]
                assert {(*pair,) for pair in old["kept"][old[name]]} == {(*pair,) for own in links for pair in own}
            else:
                assert_array_equal(new[name], old[name], err_msg=name)


def test_a_result_without_analyses_is_saved(tmp_path):
    saved_format.write("Kind", {}, tmp_path / "file", saved_format.Annex({"k": 3}, {"rows": np.arange(4)}))
    kind, results, (described, arrays) = saved_format.read(tmp_path / "file")
    assert (kind, results, described, arrays["rows"].tolist()) == ("Kind", {}, {"k": 3}, [0, 1, 2, 3])


def test_format_version_4_opens():
    new, estimated, products = corank.load(DATA / "saved" / "version-4.corank").values()
    data, embedding, labels = blobs(40)
    assert (new.n_reference, estimated.approximate, new.approximate) == (30, True, False)
    reference = {"reference": (data[10:], embedding[10:]), "reference_labels": labels[10:]}
    today = corank.analyze(data[:10], embedding[:10], labels=labels[:10], **reference)
    assert new.summary().equals(today.summary())
    assert new.points().equals(today.points().drop(columns="novelty"))
    assert_array_equal(new.neighbors(3).missing, today.neighbors(3).missing)
    assert (new.reference_embedding == embedding[10:]).all()
    assert estimated.audit().loc["qnx", "exact"] == pytest.approx(corank.qnx(data, embedding, k=20))
    assert_identical(products, corank.analyze(data, embedding, metric="dot"))


def test_the_names_of_version_1_are_still_written_and_a_measure_that_a_file_lacks_is_left_out(tmp_path):
    with np.load(DATA / "saved" / "version-1.corank") as archive:
        old = {name: array for name, array in archive.items() if not name.endswith(("ties", "near_tie"))}
    options = {"labels": LABELS, "extra": (*EXTRAS, "shepard", "coranking")}
    corank.compare(POINTS, {"first": EMBEDDING, "second": POINTS[:, 2:4]}, **options).save(tmp_path / "new")
    with np.load(tmp_path / "new") as archive:
        members = dict(archive)
    assert {name: (array.ndim, array.dtype) for name, array in old.items()} == {
        name: (members[name].ndim, members[name].dtype) for name in old
    }
    header = json.loads(members["header"].tobytes())
    header["embeddings"][0]["arrays"].remove("embedding.rnx_area")
    np.savez(tmp_path / "older.npz", **members | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    older = corank.load(tmp_path / "older.npz")["first"]
    assert set(corank.MEASURES) - set(older.summary()["measure"]) == {"auc_log_rnx"}
    with pytest.raises(corank.InputError, match="Run the analysis again"):
        older.auc_log_rnx()


def test_a_failed_write_leaves_the_old_file(saved, monkeypatch):
    before = saved.read_bytes()

    def fail(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        corank.analyze(POINTS, POINTS).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_damage_is_reported_or_harmless(saved):
    whole, expected = saved.read_bytes(), corank.load(saved)
    for content in (b"", b"x,y\n1,2\n", whole[: len(whole) // 2]):
        saved.write_bytes(content)
        with pytest.raises(corank.InputError, match="damaged, or is not a saved"):
            corank.load(saved)
    messages = []
    for place in range(0, len(whole), 41):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert_identical(corank.load(saved), expected)
        except corank.InputError as error:
            messages.append(str(error))
    assert len(messages) > len(whole) / 41 / 2
    assert all("damaged" in message for message in messages)


def test_newer_versions_and_pickles_are_refused(saved, tmp_path):
    with np.load(saved) as archive:
        members = dict(archive)
    newer = json.loads(members["header"].tobytes()) | {"format_version": 99}
    np.savez(tmp_path / "newer.npz", **members | {"header": np.frombuffer(json.dumps(newer).encode(), np.uint8)})
    with pytest.raises(corank.InputError, match=r"version 99.*upgrade"):
        corank.load(tmp_path / "newer.npz")
    np.savez(tmp_path / "pickled.npz", **members | {"queries": members["queries"].astype(object)})
    with pytest.raises(corank.InputError, match="damaged"):
        corank.load(tmp_path / "pickled.npz")


def made_by_hand():
    return corank.Comparison(
        {
            "first": corank.analyze(POINTS, EMBEDDING, labels=LABELS),
            "second": corank.analyze(POINTS, POINTS[:, :5], metric="cosine", local_k=[5, 20]),
        }
    )


def test_a_comparison_of_separate_analyses_keeps_each_whole(tmp_path):
    made = made_by_hand()
    made.save(tmp_path / "both")
    for path, ties in {tmp_path / "both": Options.ties, DATA / "saved" / "version-2.corank": "index"}.items():
        loaded = corank.load(path)
        assert "for second, cosine in the data" in str(loaded)
        assert loaded["second"].labels is None
        for name, analysis in made.items():
            assert loaded[name].options == analysis.options | {"ties": ties}
            pd.testing.assert_frame_equal(loaded[name].summary(), analysis.summary(), rtol=1e-9)
            assert_array_equal(loaded[name].neighbors(3).missing, analysis.neighbors(3).missing)


def test_a_difference_does_not_pass_for_certainty():
    comparison = corank.compare(POINTS, {"seed 0": EMBEDDING, "seed 1": POINTS[:, :2]})
    assert "does not cover other seeds" in repr(comparison.difference("seed 0", "seed 1", "qnx"))
    assert "Another seed" in str(comparison)
    unpaired = corank.Comparison(
        {str(seed): corank.analyze(POINTS, EMBEDDING, n_queries=20, seed=seed) for seed in (0, 1)}
    )
    with pytest.raises(corank.InputError, match="in one corank"):
        unpaired.difference("0", "1", "qnx")
