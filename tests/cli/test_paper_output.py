"""Output for a paper, from the command and from a summary."""

import numpy as np
import pytest

import corank
from command import refusal, run
from support import blobs

DATA, EMBEDDING, _ = blobs(200)
BLURRED = DATA[:, 2:4]


@pytest.mark.usefixtures("scratch_folder")
@pytest.mark.parametrize(("flag", "form"), [("--latex", "to_latex"), ("--markdown", "to_markdown")])
def test_a_table_for_a_paper(flag, form):
    for name, array in {"data": DATA, "map": EMBEDDING, "blurred": BLURRED}.items():
        np.save(name, array)
    result = run("score", "data.npy", "map.npy", "blurred.npy", flag, "--measures=qnx,Spearman_R", "-k", 7, "--methods")
    comparison = corank.compare(DATA, {"map": EMBEDDING, "blurred": BLURRED}, local_k=7, extra="spearman_r")
    table = corank.table(comparison, ["qnx", "spearman_r"])
    assert result.stdout == getattr(table, form)()
    assert table.methods() in result.stderr
    assert "Choose one" in refusal("score", "data.npy", "map.npy", flag, "--json")


def test_a_summary_at_another_k():
    analysis = corank.analyze(DATA, EMBEDDING, n_queries=50)
    table = analysis.summary(k=7).set_index("measure")
    assert table.loc["qnx", ["k", "value"]].tolist() == [7, analysis.qnx(7)]
    assert "density_preservation" not in table.index  # it is kept at local_k alone
    assert analysis.summary(k=20).equals(analysis.summary())
    assert corank.compare(DATA, {"map": EMBEDDING}).summary(k=7).loc["map", "qnx_k7"] == corank.qnx(
        DATA, EMBEDDING, k=7
    )
