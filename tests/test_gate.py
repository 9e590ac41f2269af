"""The command in a pipeline: the quality gate, reference files, and a metric for each embedding."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import corank
from command import refusal, run
from support import allow_ties, blobs

pytestmark = allow_ties

DATA, EMBEDDING, LABELS = blobs(200, 16)
KINDS = np.array(["oak", "elm", "ash"])[LABELS]
BLURRED = EMBEDDING + 3 * np.random.default_rng(0).normal(size=(200, 2)) * (KINDS == "elm")[:, None]


@pytest.fixture(autouse=True)
def _files(scratch_folder):
    holed = np.where(np.arange(200)[:, None] < 50, EMBEDDING, np.nan)
    arrays = {"data": DATA, "map": EMBEDDING, "blurred": BLURRED, "holed": holed, "kinds": KINDS}
    for name, array in (arrays | {"bits": np.packbits(DATA > 0, axis=1), "other": blobs(200, 16, 1)[0]}).items():
        np.save(name, array)


def judged(*arguments):
    result = run("score", *arguments, "--json")
    gate = json.loads(result.stdout)["gate"]
    assert result.exit_code == (not gate["passed"])
    assert gate["passed"] == all(check["passed"] for check in gate["checks"])
    assert all(check["passed"] != (check["message"] in result.stderr) for check in gate["checks"])
    return gate


def test_a_limit_holds_at_its_own_k():
    analysis = corank.analyze(DATA, EMBEDDING)
    limits = ["--fail-under=qnx@7=0.9", "--fail-under=QNX=0.1", "--fail-under=stress=9", "--fail-under=recall@7:40=0.1"]
    checks = judged("data.npy", "map.npy", *limits)["checks"]
    assert [(each["measure"], each["k"], each["passed"]) for each in checks] == [
        ("qnx", 7, False), ("qnx", 20, True), ("stress", None, True), ("recall", 7, True),
    ]  # fmt: skip
    assert [checks[0]["value"], checks[3]["value"]] == [analysis.qnx(7), analysis.recall(7, 40)]


def test_one_bad_class_fails_where_the_mean_passes():
    by_label = corank.analyze(DATA, BLURRED, labels=KINDS, local_k=10).by_label()["qnx"]
    given = "data.npy", "blurred.npy", "--labels", "kinds.npy", f"--fail-under=qnx@10={by_label['elm'] + 0.001}"
    assert judged(*given)["passed"]
    checks = judged(*given, "--per-label")["checks"]
    assert [each["label"] for each in checks if not each["passed"]] == ["elm"]
    assert {each["label"]: each["value"] for each in checks[1:]} == by_label.to_dict()


def test_a_class_that_lost_every_row_fails():
    np.save("lost", np.where((KINDS == "ash")[:, None], np.nan, EMBEDDING))
    gate = judged("data.npy", "lost.npy", "--labels=kinds.npy", "--missing=drop", "--fail-under=qnx=0.1", "--per-label")
    assert [(each["label"], each["value"]) for each in gate["checks"] if not each["passed"]] == [("ash", None)]


def test_a_gate_does_not_pass_in_silence_with_most_rows_dropped():
    given = "data.npy", "holed.npy", "--missing=drop", "--fail-under=qnx@10=0.1"
    result = run("score", *given)
    assert result.exit_code == 0
    assert "Warning: The gate passed, but it did not judge the 150 of 200 rows" in result.stderr
    assert judged(*given)["warnings"]
    gate = judged(*given, "--max-dropped=0.01")
    assert (gate["passed"], gate["dropped_rows"], gate["checks"][-1]["value"]) == (False, 150, 0.75)
    assert judged("data.npy", "map.npy", "--max-dropped=0") | {"checks": []} == {
        "passed": True, "dropped_rows": 0, "checks": [], "warnings": [],
    }  # fmt: skip


def test_rows_that_the_files_do_not_share_count_as_dropped():
    names = pd.Index([f"doc{row}" for row in range(200)], name="id")
    pd.DataFrame(DATA, names).add_prefix("v").to_csv("data.csv")
    pd.DataFrame(EMBEDDING, names, ["x", "y"])[:50].to_csv("part.csv")
    assert judged("data.csv", "part.csv", "--shared-rows", "--max-dropped=0.5")["checks"][0]["value"] == 0.75


def test_against_a_saved_result():
    assert run("score", "data.npy", "map.npy", "-k", 10, "--labels=kinds.npy", "--save=last").exit_code == 0
    against = "--against=last", "--max-drop=qnx@10=0.02"
    assert judged("data.npy", "map.npy", *against)["passed"]
    [check] = judged("data.npy", "blurred.npy", *against)["checks"]
    assert (check["passed"], check["saved_value"]) == (False, corank.qnx(DATA, EMBEDDING, k=10))
    checks = judged("data.npy", "blurred.npy", *against, "--labels=kinds.npy", "--per-label")["checks"]
    assert not {each["label"]: each["passed"] for each in checks}["elm"]
    # The same data, whether rounded, sampled or with rows dropped.
    np.savetxt("data.txt", DATA, "%.6g")
    for same in (["data.txt", "map.npy", "--queries=50"], ["data.npy", "holed.npy", "--missing=drop"]):
        assert judged(*same, "--against=last", "--max-drop=qnx@10=1")["passed"]


def test_a_measure_where_lower_is_better_drops_by_rising():
    run("score", "data.npy", "map.npy", "blurred.npy", "--extra=scale_normalized_stress", "--save=last")
    np.save("map", BLURRED)
    np.save("blurred", EMBEDDING)
    gate = judged("data.npy", "map.npy", "blurred.npy", "--against=last", "--max-drop=scale_normalized_stress=0")
    assert {each["embedding"]: each["passed"] for each in gate["checks"]} == {"map": False, "blurred": True}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["other.npy", "map.npy"], "last is of other data, or of its rows in another order"),
        (["data.npy", "map.npy", "--metric=cosine"], "another metric: euclidean, and this with cosine"),
        (["data.npy", "map.npy", "--embedding-metric=l1"], "another embedding metric"),
        (["data.npy", "map.npy", "--ties=random"], "another order of ties"),
        (["fewer.npy", "fewer.npy"], "it has 200 rows, and this has 100 rows"),
        (["data.npy", "map.npy", "--max-drop=stress=1"], "last lacks what --max-drop needs"),
        (["data.npy", "map.npy", "--save=last"], "last"),
    ],
)
def test_a_saved_result_of_something_else_is_refused(arguments, message):
    corank.analyze(DATA, EMBEDDING).save("last")
    np.save("fewer", DATA[:100])
    assert message in refusal("score", *arguments, "--against=last", "--max-drop=qnx=0.5")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fail-under=qnx@ten=1"], "NAME@K=VALUE"),
        (["--fail-under=qnx@200=1"], "from 1 to 199"),
        (["--fail-under=stress@5=1"], "takes no k"),
        (["--fail-under=qnx@5:9=1"], "Only recall takes candidates"),
        (["--fail-under=qnx=1", "--per-label"], "--per-label needs classes"),
        (["--fail-under=stress=1", "--per-label"], "no per-point values"),
        (["--per-label"], "Give one of those"),
        (["--max-drop=qnx=0.1"], "go together"),
        (["--max-dropped=5"], "a share of the rows"),
        (["--embedding-metric=bit=bits"], "no embedding"),
        (["--reference=data.npy"], "one --reference-embedding for each"),
    ],
)
def test_unclear_demands_are_refused(flags, message):
    assert message in refusal("score", "data.npy", "map.npy", *flags)


def test_a_metric_for_each_embedding_and_recall():
    given = "score", "data.npy", "map.npy", "bits.npy", "--embedding-metric=bits=bits", "--embedding-metric=cosine"
    found = json.loads(run(*given, "--candidates=40", "--json").stdout)
    assert found["options"]["embedding_metric"] == {"map": "cosine", "bits": "bits"}
    expected = corank.analyze(DATA, np.load("bits.npy"), embedding_metric="bits").recall(20, 40)
    assert found["embeddings"]["bits"]["recall"] == [{"k": 20, "candidates": 40, "value": expected}]
    assert run(*given, "--candidates=40").stdout.rstrip().endswith(f"{expected:.4f}")


def test_reference_files():
    table = pd.DataFrame(DATA).add_prefix("v").assign(kind=KINDS)
    table[:190].to_csv("train.csv", index=False)
    table[190:].iloc[:, ::-1].to_csv("new.csv", index=False)
    table[199:].to_csv("one.csv", index=False)
    for name, array in {"train": EMBEDDING[:190], "new": EMBEDDING[190:], "one": EMBEDDING[199:]}.items():
        np.save(name, array)
    np.save("distances", cdist(DATA[190:], DATA[:190]))
    labels = {"labels": KINDS[190:], "reference_labels": KINDS[:190]}
    expected = corank.analyze(DATA[190:], EMBEDDING[190:], reference=(DATA[:190], EMBEDDING[:190]), **labels)
    reference = "--reference=train.csv", "--reference-embedding=train.npy", "--labels=kind", "--save=saved"
    result = run("score", "new.csv", "new.npy", *reference, "--baseline=pca", "--json")
    assert json.loads(result.stdout)["n_reference"] == 190
    assert corank.load("saved")["new"].by_label().equals(expected.by_label())
    assert run("score", "one.csv", "one.npy", *reference).exit_code == 0
    assert corank.load("saved").qnx() == expected.local("qnx")[-1]
    run("score", "distances.npy", "new.npy", "--metric=precomputed", "--reference-embedding=train.npy", "--save=saved")
    assert corank.load("saved").qnx() == expected.qnx()
    assert "train.csv" in refusal("score", "new.csv", "new.npy", *reference, "--points=train.csv")
