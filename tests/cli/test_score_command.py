import errno
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.decomposition import PCA

import corank
from command import CLEAN, FILES, refusal, run, saved, scores
from support import blobs

BOTH = FILES / "data.csv", FILES / "embedding.csv"
DATA, EMBEDDING = map(pd.read_csv, BOTH)


pytestmark = pytest.mark.usefixtures("scratch_folder")


def test_json_is_strict_and_names_what_made_it():
    def refuse(constant):
        raise AssertionError(constant)

    result = run("score", *BOTH, "-k", 5, "-k", 10, "--extra", "stress", "--json")
    document = json.loads(result.stdout, parse_constant=refuse)
    assert (document["schema_version"], document["n"], document["version"]) == (1, 30, corank.__version__)
    assert document["options"]["local_k"] == [5, 10]
    rows = document["embeddings"]["embedding"]["scores"]
    assert list(rows[0]) == ["measure", "k", "value", "chance", "low", "high"]
    assert (rows[-1]["measure"], rows[-1]["k"], rows[-1]["chance"]) == ("stress", None, None)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (
            "--metric Cosine --embedding-metric manhattan",
            {"metric": "cosine", "embedding_metric": "cityblock"},
        ),
        ("--queries 12 --seed 4 --jobs 1", {"n_queries": 12, "seed": 4}),
        (
            "--max-k 7 --ties random --embedding-metric hamming",
            {"max_k": 7, "ties": "random", "embedding_metric": "hamming"},
        ),
        (
            "--extra topological_h1 --landmarks 20 --extra steadiness",
            {"extra": ("topological_h1", "steadiness"), "landmarks": 20},
        ),
    ],
)
def test_flags_reach_the_engine(flags, options):
    expected = corank.analyze(DATA, EMBEDDING, local_k=5, **options).summary().set_index("measure")["value"]
    assert scores(*BOTH, *flags.split()) == pytest.approx(expected.replace(np.nan, None).to_dict(), abs=1e-11)


def test_a_dask_scheduler():
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        assert scores(*BOTH, "--scheduler", cluster.scheduler_address) == scores(*BOTH)
        assert cluster.scheduler.n_tasks > 0


def test_several_embeddings_and_a_baseline():
    np.save("pca.npy", DATA.iloc[:, 2:])
    result = run(
        "score",
        *BOTH,
        "pca.npy",
        "--baseline",
        "pca",
        "--save",
        "all.corank",
        "--curves",
        "c.parquet",
        "--points",
        "p.tsv",
    )
    loaded = corank.load("all.corank")
    assert list(loaded) == ["embedding", "pca", "pca (baseline)"]
    assert result.stdout.strip() == str(loaded)
    assert loaded["pca (baseline)"].qnx() == corank.qnx(DATA, PCA(2).fit_transform(DATA), k=15)
    assert corank.compare(DATA, {"a": EMBEDDING}, baseline="pca")["pca"].qnx() == loaded["pca (baseline)"].qnx()
    curves = pd.read_parquet("c.parquet").query("embedding == 'pca'")
    np.testing.assert_array_equal(curves["rnx"], loaded["pca"].curve("rnx").values[curves["k"]])
    points = pd.read_csv("p.tsv", sep="\t", float_precision="round_trip").query("embedding == 'pca'")
    np.testing.assert_array_equal(points["qnx_k15"], loaded["pca"].local("qnx"))
    assert run("report", "all.corank", "-o", "report.html").exit_code == 0
    with open("report.html", encoding="utf-8") as page:
        assert "pca (baseline)" in page.read()


@pytest.mark.parametrize(
    ("promise", "status"),
    [
        ("trustworthiness=0.83", 0),
        ("trustworthiness=0.84", 1),
        ("stress=0.9", 0),
        ("stress=0.01", 1),
        ("auc_log_rnx=0.99", 1),
    ],
)
def test_fail_under(promise, status):
    result = run("score", *BOTH, "-k", 5, "--fail-under", promise)
    assert result.exit_code == status
    assert f"{CLEAN['trustworthiness']:.4f}" in result.stdout
    assert ("worse than" in result.stderr) == bool(status)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-k 0", "-k must be a whole number from 1 to 29"),
        ("--metric nope", "cosine"),
        ("--queries 31", "--queries must be"),
        ("--fail-under trustworthiness", "NAME=VALUE"),
        ("--fail-under trust=0.9", "trustworthiness"),
        ("--fail-under roc_auc=0.9", "--labels"),
        ("--fail-under continuity=0.9 -k 20", "from 1 to 15"),
        ("--fail-under auc_log_rnx=0.1 --max-k 5", "--max-k 5"),
        ("--baseline umap", "pca"),
        ("--points nowhere/p.csv", "does not exist"),
        ("--points p.xlsx", ".parquet"),
        ("--report .", "folder"),
        ("--points p.csv --curves p.csv", "two outputs"),
        ("absent.csv", "no file absent.csv"),
    ],
)
def test_bad_usage_is_one_message(flags, message):
    assert message in refusal("score", *BOTH, *flags.split())


def test_an_input_is_never_overwritten(tmp_path):
    EMBEDDING.to_csv("map.csv", index=False)
    before = (tmp_path / "map.csv").read_bytes()
    (tmp_path / "link.csv").symlink_to("map.csv")
    for flag in ("--points", "--curves", "--save", "--report"):
        assert "one of the inputs" in refusal("score", BOTH[0], "map.csv", flag, "link.csv")
    assert "one of the inputs" in refusal("report", "map.csv", "-o", "map.csv")
    assert (tmp_path / "map.csv").read_bytes() == before


def test_text_stays_text_in_spreadsheets_and_terminals():
    names = ["=1+1", "@cmd", "+x", "-x", "a;=2", "-7", *(f"s{i}" for i in range(24))]
    DATA.assign(kind=["=A1", "b"] * 15).set_axis(names).rename_axis("=id").to_csv("data.csv")
    EMBEDDING.to_csv("\x1b[31mred.csv", index=False)
    result = run("score", "data.csv", "\x1b[31mred.csv", BOTH[1], "--labels", "kind", "--points", "points.csv")
    written = pd.read_csv("points.csv")
    assert written["'=id"][:6].tolist() == ["'=1+1", "'@cmd", "'+x", "'-x", "a;=2", "-7"]
    assert written["label"][0] == "'=A1"
    assert "\\x1b[31mred" in result.stdout
    assert "\\x1b[31mred" in result.stderr


def test_warnings_go_to_standard_error_in_the_commands_own_terms():
    np.save("tied.npy", blobs()[0][:, :2] > 0)
    np.save("flat.npy", np.zeros(120))
    result = run("score", "tied.npy", "flat.npy", "--ties", "index")
    assert result.exit_code == 0
    assert "--ties fair" in result.stderr
    assert "Warning" not in result.stdout


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ripser", None)
    assert 'pip install ".[topology]"' in refusal("score", *BOTH, "--extra", "topological_h1")


def test_measures_lists_the_table():
    assert [line.split()[0] for line in run("measures").stdout.splitlines()[1:-2]] == list(corank.MEASURES)


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "corank", "score", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Examples:" in result.stdout
    assert "numpy" not in result.stderr


def test_demo(tmp_path):
    result = run("demo", "--report", "demo.html")
    of_pca, of_tsne = result.stdout.split("\nt-SNE\n")
    assert "1 merged" in of_pca
    assert "merged" not in of_tsne
    assert "yes     Are classes that the data keeps apart drawn apart?" in of_tsne
    assert "t-SNE wins" in of_tsne
    assert result.stdout.strip().endswith(str(tmp_path / "demo.html"))
    assert (tmp_path / "demo.html").stat().st_size > 1e6


def test_a_name_that_the_terminal_cannot_show_loses_nothing():
    EMBEDDING.to_csv("β.csv", index=False)
    result = subprocess.run(
        [sys.executable, "-m", "corank", "score", *BOTH, "β.csv", "--save", "all.corank"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        check=True,
    )
    assert rb"\u03b2" in result.stdout
    assert list(corank.load("all.corank")) == ["embedding", "β"]


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_folder_that_takes_no_file_is_found_before_the_work(number, monkeypatch):
    def fail(descriptor):
        raise OSError(number, os.strerror(number))

    saved("old", "p.csv")
    monkeypatch.setattr(os, "fsync", fail)
    result = run("score", *BOTH, "--points", "p.csv")
    assert "Cannot write p.csv" in result.stderr
    assert os.strerror(number) in result.stderr
    assert "Scored" not in result.stderr
    assert os.listdir() == ["p.csv"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's full device")
def test_a_write_that_fails_is_named_and_loses_no_other():
    result = run("score", *BOTH, "--save", "/dev/full", "--points", "p.csv")
    assert result.exit_code == 2
    assert "Cannot write /dev/full: No space" in result.stderr
    assert "trustworthiness" in result.stdout
    assert len(pd.read_csv("p.csv")) == 30


def test_labels_of_twenty_digits_reach_parquet():
    labels = [str(10**20 + row % 3) for row in range(30)]
    scores(*BOTH, "--labels", saved("\n".join(labels)), "--points", "p.parquet")
    assert pd.read_parquet("p.parquet")["label"].tolist() == labels


def test_the_command_says_what_it_scored_and_how():
    result = run("score", *BOTH, "--metric", "cosine")
    assert "Scored: 'height', 'girth', 'crown', 'bark'." in result.stderr
    assert "cosine in the data, euclidean in the embedding" in result.stdout
    assert json.loads(run("score", *BOTH, "--json").stdout)["files"][1]["columns"] == ["x", "y"]
    assert "pass --embedding-metric cosine." in run("score", BOTH[0], BOTH[0], "--metric", "cosine").stdout
