"""What a diagnosis says unasked about metadata, labels and batches, and what it keeps of them."""

import numpy as np
import pandas as pd
import pytest

import corank
from support import DATA

GROUPS = np.repeat(np.arange(3), 150)
POINTS = np.random.default_rng(0).normal(size=(450, 10)) + np.pad([[0, 0], [12, 0], [0, 30]], ((0, 0), (0, 8)))[GROUPS]


def in_batches(kinds, batches, apart=25):
    """Kinds differ in the first two columns, and batches in the third."""
    data = np.random.default_rng(0).normal(size=(len(kinds), 10))
    data[:, :3] += np.column_stack([np.array([[0, 0], [14, 0], [0, 40], [60, 60]])[kinds], apart * batches])
    return data


def test_batches_that_bbknn_mixes_are_no_fault_once_they_are_named():
    case = np.load(DATA / "pictures" / "bbknn.npz")
    assert {finding.kind for finding in corank.diagnose(case["X"], case["Y"]).findings} == {"merged"}
    for labels in (None, case["labels"]):
        diagnosis = corank.diagnose(case["X"], case["Y"], labels, batch=case["batch"])
        assert (diagnosis.findings, diagnosis.notes, diagnosis.claims["clusters"].verdict) == ((), (), "yes")


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("apart", [8, 25])
def test_other_groups_that_the_picture_mixes_are_still_a_fault(count, apart):
    kinds, batches = np.arange(1200) % 3, np.arange(1200) // 3 % count
    data = in_batches(kinds, batches, apart)
    assert corank.diagnose(data, data[:, :2], batch=batches).findings == ()
    [finding] = corank.diagnose(data, data[:, :2] - [14, 0] * (kinds == 1)[:, None], batch=batches).findings
    assert finding.kind == "merged"
    assert len(np.setxor1d(finding.rows, np.flatnonzero(kinds < 2))) < 20


def test_two_kinds_that_each_occur_in_one_batch_are_not_one():
    kinds, batches = np.repeat([0, 0, 2, 3], 100), np.repeat([0, 1, 0, 1], 100)
    data = in_batches(kinds, batches)
    [finding] = corank.diagnose(data, data[:, :2] - [60, 20] * (kinds == 3)[:, None], batch=batches).findings
    assert (finding.kind, finding.rows.tolist()) == ("merged", list(range(200, 400)))


def test_a_real_gap_that_follows_a_column_and_a_label_that_covers_two_groups_are_named():
    metadata = pd.DataFrame({"plate": np.where(GROUPS == 1, "new", "old"), "well": np.arange(450) % 96})
    diagnosis = corank.diagnose(POINTS, POINTS[:, :2], np.where(GROUPS < 2, "ash", "elm"), metadata=metadata)
    cause, covering = diagnosis.notes
    assert "is real, and follows plate" in cause
    assert covering.startswith("ash covers two groups")
    assert corank.diagnose(POINTS, POINTS[:, :2], metadata=metadata[["well"]]).notes == ()


def test_a_saved_diagnosis_holds_only_what_it_shows(tmp_path):
    secrets = [f"secret{row % 2}" for row in range(450)]
    texts = [f"{['oak', 'pine', 'fern'][group]} note{row}x" for row, group in enumerate(GROUPS)]
    metadata = pd.DataFrame({"plate": np.where(GROUPS == 1, "new", "old"), "private": secrets})
    diagnosis = corank.diagnose(POINTS, POINTS[:, :2], metadata=metadata, texts=texts)
    diagnosis.save(tmp_path / "saved")
    loaded, stored = corank.load(tmp_path / "saved"), (tmp_path / "saved").read_bytes()
    pd.testing.assert_frame_equal(loaded.groups(), diagnosis.groups())
    assert set(loaded.groups()["name"]) == {"oak", "pine", "fern"}
    assert b"secret" not in stored
    assert b"private" not in stored
    assert sum(f"note{row}x".encode() in stored for row in range(450)) == 9
    a, b = loaded.gaps().loc[0, ["first", "second"]]
    for pair in ((a, b), (b, a)):
        stored, live = (each.explain(*pair) for each in (loaded, diagnosis))
        assert (stored.names, stored.features["effect"].iloc[0]) == (pair, live.features["effect"].iloc[0])
    assert str(loaded) == str(diagnosis)
    assert ": oak" in str(diagnosis)


def test_a_kind_that_is_torn_in_two_is_a_split_whichever_batch_leads_in_each_piece():
    kinds, batches = np.arange(1200) % 2, np.arange(1200) // 2 % 2
    data = in_batches(kinds, batches)
    is_moved = (kinds == 0) & (data[:, 1] > 0.6 * batches - 0.3)
    diagnosis = corank.diagnose(data, data[:, :2] + [0, 8] * is_moved[:, None], batch=batches)
    assert [finding.kind for finding in diagnosis.findings] == ["split"]
    assert diagnosis.gaps()["gap"].tolist().count("false") == 1
