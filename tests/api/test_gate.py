"""The command in a pipeline: the quality gate, reference files, and a metric for each embedding."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import corank
from command import refusal, run
from support import DATA as TEST_DATA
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
    assert [(each["label"], each["value"]) for each in gate["checks"][:-1] if not each["passed"]] == [("ash", None)]


def test_a_scrambled_class_named_na_fails():
    pd.Series(np.where(KINDS == "elm", "NA", KINDS), name="kind").to_csv("kinds.csv", index=False)
    elm = corank.analyze(DATA, BLURRED).local("qnx")[KINDS == "elm"].mean()
    gate = judged("data.npy", "blurred.npy", "--labels=kinds.csv", f"--fail-under=qnx={elm + 0.001}", "--per-label")
    assert [each["value"] for each in gate["checks"] if not each["passed"]] == [pytest.approx(elm)]


def test_a_gate_fails_with_most_rows_dropped_unless_that_is_allowed():
    given = "data.npy", "holed.npy", "--missing=drop", "--fail-under=qnx@10=0.1"
    assert [(each["flag"], each["limit"]) for each in judged(*given)["checks"] if not each["passed"]] == [
        ("--max-dropped", 0.01)
    ]
    result = run("score", *given, "--max-dropped=1")
    assert result.exit_code == 0
    assert "Warning: The gate passed, but it did not judge the 150 of 200 rows" in result.stderr
    assert run("score", *given[:3]).exit_code == 0, "Without a limit there is no gate."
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
        assert judged(*same, "--against=last", "--max-drop=qnx@10=1", "--max-dropped=1")["passed"]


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


def test_limits_in_python_give_the_checks_of_the_command():
    corank.analyze(DATA, EMBEDDING, local_k=10).save("last")
    now = corank.compare(DATA, {"map": EMBEDDING, "blurred": BLURRED}, labels=KINDS, local_k=10)
    gate = corank.gate(now, {"qnx@10": 0.2, "recall@5:40": 0.5}, "last", {"continuity": 0.02}, per_label=True)
    limits = (
        "--fail-under=qnx@10=0.2",
        "--fail-under=recall@5:40=0.5",
        "--against=last",
        "--max-drop=continuity@10=0.02",
    )
    expected = judged("data.npy", "map.npy", "blurred.npy", "-k", 10, "--labels=kinds.npy", "--per-label", *limits)
    assert [list(vars(check).values())[1:] for check in gate.checks] == [
        list(check.values())[1:] for check in expected["checks"]
    ]
    assert (gate.passed, bool(gate)) == (False, False)
    assert str(gate).startswith(f"The gate failed {len(gate.failures)} of 24 checks.\nFAIL  ")
    assert corank.gate(now["map"], against=corank.load("last"), max_drop={"qnx": 0})


def test_a_gate_is_saved_whole_and_keeps_names_as_text():
    lost = np.where((LABELS == 0)[:, None], np.nan, EMBEDDING)
    labels = [(("<b>", 1), "\x1b[2J", 7)[code] for code in LABELS]
    gate = corank.gate(corank.analyze(DATA, lost, labels=labels, missing="drop"), {"qnx": 0.1}, per_label=True)
    gate.save("gate")
    loaded = corank.load("gate")
    assert (repr(loaded.checks), loaded.dropped_rows, str(loaded)) == (repr(gate.checks), 67, str(gate))
    assert [check.label for check in loaded.failures] == [("<b>", 1), None]
    assert "\x1b" not in str(gate)
    assert "<b>" not in gate._repr_html_()


def test_dropped_rows_of_a_reference_set_count():
    reference = DATA[20:], np.load("holed.npy")[20:]
    gate = corank.gate(corank.analyze(DATA[:20], EMBEDDING[:20], reference=reference, missing="drop"), {"qnx": 0})
    assert [(check.option, check.value) for check in gate.failures] == [("max_dropped", 150 / 180)]


def test_unlabeled_rows_need_a_limit_that_can_judge_them():
    analysis = corank.analyze(DATA, EMBEDDING, labels=np.where(KINDS == "elm", None, KINDS))
    [check] = corank.gate(analysis, {"roc_auc": 0.5}, per_label=True).failures
    assert (check.label, check.message.endswith("add one, such as on qnx.")) == ("(unlabeled)", True)
    gate = corank.gate(analysis, {"roc_auc": 0.5, "qnx": 0.1}, per_label=True)
    assert gate.passed
    assert [check.measure for check in gate.checks if check.label == "(unlabeled)"] == ["qnx"]


@pytest.mark.parametrize("score", ["trustworthiness", "recall@10:40"])
def test_an_estimate_passes_only_if_its_interval_does(score):
    truth = corank.gate(corank.analyze(DATA, BLURRED), {score: 0}).checks[0].value
    samples = [corank.analyze(DATA, BLURRED, n_queries=20, seed=seed) for seed in range(6)]
    checks = [corank.gate(sample, {score: truth + 0.019}).checks[0] for sample in samples]
    assert any(check.value > check.limit for check in checks)
    assert not any(check.passed for check in checks)
    assert all(corank.gate(sample, {score: check.low}) for sample, check in zip(samples, checks, strict=True))
    if score in corank.MEASURES:
        assert [check.low for check in checks] == [sample.confidence_interval(score).low for sample in samples]


def test_a_sample_that_met_no_bad_point_does_not_prove_that_there_is_none():
    apart = DATA[:, :2] + 100 * LABELS[:, None]
    apart[:6] = apart[6:12][::-1]
    options = {"labels": LABELS, "local_k": 1}
    assert corank.analyze(DATA, apart, **options).score("neighborhood_hit") < 0.97
    samples = (corank.analyze(DATA, apart, n_queries=10, seed=seed, **options) for seed in range(20))
    lucky = next(sample for sample in samples if sample.score("neighborhood_hit") == 1)
    assert not corank.gate(lucky, {"neighborhood_hit": 0.97})
    assert corank.gate(lucky, {"neighborhood_hit": 0.8})


def test_the_interval_of_a_class_is_its_own():
    sample = corank.analyze(DATA, BLURRED, labels=KINDS, n_queries=90)
    exact = corank.analyze(DATA, BLURRED, labels=KINDS).by_label()["qnx"]
    overall, *classes = corank.gate(sample, {"qnx": 0}, per_label=True).checks
    for check in classes:
        assert check.low < exact[check.label] < check.high
        assert check.high - check.low != pytest.approx(overall.high - overall.low)


def test_an_estimate_without_an_interval_fails():
    [check] = judged("data.npy", "map.npy", "--queries=50", "--fail-under=spearman_r=-1")["checks"]
    assert (check["passed"], check["low"], "has no interval" in check["message"]) == (False, None, True)


def test_the_fall_of_an_estimate_is_judged_by_its_paired_interval():
    exact = corank.analyze(DATA, EMBEDDING)
    assert corank.gate(corank.analyze(DATA, EMBEDDING, n_queries=20), against=exact, max_drop={"qnx": 0})
    sample = corank.analyze(DATA, BLURRED, n_queries=40)
    losses = (exact.local("qnx") - sample.local("qnx"))[sample.queries]
    [check] = corank.gate(sample, against=exact, max_drop={"qnx": losses.mean() + 0.001}).checks
    assert not check.passed
    margin = 2.023 * losses.std(ddof=1) * np.sqrt((1 - 40 / 200) / 40)  # Student's, before any correction for skew
    assert check.low <= losses.mean() - 0.999 * margin
    assert margin * 0.999 <= check.high - losses.mean() < margin * 1.3


def test_approximate_scores_are_judged_by_their_audit():
    data, embedding, labels = blobs(700)
    labels[:4] = 3
    estimated, exact = (corank.analyze(data, embedding, labels=labels, approximate=each) for each in (True, False))
    limits = {"trustworthiness": 0, "recall@10:40": 0}
    checks, truths = (corank.gate(each, limits, per_label=True).checks for each in (estimated, exact))
    assert all(check.low < truth.value < check.high for check, truth in zip(checks, truths, strict=True))
    assert not corank.gate(estimated, {"trustworthiness": estimated.trustworthiness()})
    assert corank.gate(estimated, against=exact, max_drop={"qnx": 0.02}, per_label=True)


def test_the_baseline_is_not_judged_now_or_later():
    assert judged("data.npy", "map.npy", "--baseline=PCA", "--save=last", "--max-dropped=0")["passed"]
    saved = corank.load("last")
    assert list(saved) == ["map", "pca"]
    assert [check.embedding for check in corank.gate(saved, {"qnx": 0}).checks] == ["map"]
    [check] = judged("data.npy", "blurred.npy", "--against=last", "--max-drop=qnx=1")["checks"]
    assert check["saved_value"] == saved["map"].qnx()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs a limit"),
        ({"fail_under": ["qnx=0.5"]}, "maps scores to their limits"),
        ({"fail_under": {"qnx": "0.5"}}, "needs a number"),
        ({"fail_under": {"qnx": np.nan}}, "needs a number"),
        ({"fail_under": {"stress": 1}}, "not collected"),
        ({"fail_under": {"qnx@7": 0.5}}, "Pass local_k=7"),
        ({"fail_under": {"qnx": 0.5}, "per_label": True}, "needs classes"),
        ({"max_drop": {"qnx": 0.1}}, "go together"),
        ({"max_drop": {"qnx": 0.1}, "against": 0.7}, "should hold the scores"),
    ],
)
def test_unclear_limits_are_refused_in_python(arguments, message):
    with pytest.raises(corank.InputError, match=message):
        corank.gate(corank.analyze(DATA, EMBEDDING, n_queries=20), **arguments)


def tagged():
    """Six binary columns, so that most distances tie, and a picture that draws equal rows on one spot."""
    random = np.random.default_rng(0)
    data = (random.random((100, 6)) < 0.3).astype(float)
    return data, data @ random.normal(size=(6, 2))


def test_against_a_result_of_the_last_release_with_ties():
    """It gave ties to the lower row number, so that its figure is not today's for the same picture."""
    data, picture = tagged()
    last = TEST_DATA / "saved" / "version-1-with-ties.corank"
    for name, array in {"tags": data, "same": picture, "spot": 0 * picture, "shuffled": data[::-1]}.items():
        np.save(name, array)
    against = "-k", 10, f"--against={last}", "--max-drop=qnx=0"
    [check] = judged("tags.npy", "same.npy", *against)["checks"]
    assert (check["passed"], check["saved_value"]) == (True, corank.qnx(data, picture, k=10))
    assert check["saved_value"] != corank.load(last).qnx()
    [check] = judged("tags.npy", "spot.npy", *against)["checks"]
    assert (check["passed"], check["value"]) == (False, pytest.approx(10 / 99, abs=0.03))
    assert judged("tags.npy", "same.npy", *against, "--ties=index")["checks"][0]["value"] == corank.load(last).qnx()
    assert "is of other data" in refusal("score", "shuffled.npy", "same.npy", *against)
    assert "another scale: none, and this with" in refusal(
        "score", "tags.npy", "same.npy", *against, "--scale=standard"
    )

    now = corank.analyze(data, picture, local_k=10)
    with pytest.raises(corank.InputError, match=r"against=corank.analyze\(data, earlier.embedding\)"):
        corank.gate(now, against=last, max_drop={"qnx": 0})
    assert corank.gate(now, against=corank.analyze(data, corank.load(last).embedding), max_drop={"qnx@10": 0})


def test_against_a_result_of_an_earlier_release_without_ties():
    data, embedding, _ = blobs(40)
    last = corank.load(TEST_DATA / "saved" / "version-2.corank")["first"]
    assert corank.gate(corank.analyze(data, embedding, scale="none"), against=last, max_drop={"qnx": 0})
    assert not corank.gate(corank.analyze(data, embedding[::-1]), against=last, max_drop={"qnx": 0.02})


def test_an_earlier_result_without_coordinates_is_taken_as_it_is():
    corank.analyze(DATA, np.load("bits.npy"), embedding_metric="bits", ties="index").save("last")
    gate = judged("data.npy", "bits.npy", "--embedding-metric=bits", "--against=last", "--max-drop=qnx=0.05")
    assert (gate["passed"], gate["checks"][0]["saved_value"]) == (True, corank.load("last").qnx())
    assert "taken as they are" in gate["warnings"][0]


def test_an_earlier_result_without_coordinates_is_refused_if_row_order_decided_its_scores():
    data = tagged()[0]
    np.save("tags.npy", data)
    np.save("blank.npy", blank := np.zeros((len(data), 4), np.uint8))
    with pytest.warns(corank.TiesWarning):
        corank.analyze(data, blank, embedding_metric="bits", ties="index").save("last")
    flags = "--embedding-metric=bits", "--against=last", "--max-drop=qnx=0.05"
    assert "decided part of its scores" in refusal("score", "tags.npy", "blank.npy", *flags)


@pytest.mark.parametrize("local_k", [10, 7])
def test_tied_data_is_the_same_data_under_another_picture_or_unit(local_k):
    data, picture = tagged()
    last, noise = corank.analyze(data, picture, local_k=10), np.random.default_rng(1).normal(size=picture.shape)
    assert corank.gate(corank.analyze(3 * data, picture + noise, local_k=local_k), against=last, max_drop={"qnx": 1})
    with pytest.raises(corank.InputError, match="is of other data"):
        corank.gate(corank.analyze(data[::-1], picture, local_k=local_k), against=last, max_drop={"qnx": 1})
