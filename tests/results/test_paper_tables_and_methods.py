"""The table, the methods paragraph and the references."""

import re
import runpy
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

import corank
from corank._measures.sources import METHODS, SOURCES
from corank._results.methods import methods_of
from support import DATA, ROOT, blobs

POINTS, PICTURE, LABELS = blobs(60)
HOSTILE = (
    "a_b 5% & c", r"\input{secrets} $x^2$ #1 ~", "[1] *b* `c` <i>d</i> | e", "*first", "x--y \"z\" 'w' !`",
    "two\nlines", "γδ T, é", "www.example.org https://example.org :smile: &amp;",
)  # fmt: skip

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no TeX here")


@cache
def compared(labeled=True, **options):
    embeddings = {"good": PICTURE, "poor": POINTS[:, 4:6], "same": PICTURE + 1}
    extra = ("spearman_r", "procrustes", *["silhouette"] * labeled)
    return corank.compare(POINTS, embeddings, labels=LABELS if labeled else None, extra=extra, **options)


def rendered(markdown):
    page = BeautifulSoup(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown), "html.parser")
    return [row.find_all(["th", "td"]) for row in page.find_all("tr")]


def test_the_table_has_the_scores_with_the_best_of_each_data_set_in_bold():
    other = corank.compare(POINTS[:, ::-1][:, :5], {"good": PICTURE, "poor": POINTS[:, 5:7]}, extra="procrustes")
    table = corank.table({"one": compared(), "two": other}, ["trustworthiness", "procrustes", "bnx"], k=7)
    assert list(table.frame) == ["trustworthiness_k7", "procrustes", "bnx_k7"]
    assert table.frame.loc[("two", "poor"), "trustworthiness_k7"] == other["poor"].trustworthiness(7)
    head, *rows = rendered(table.to_markdown())
    titles = ["Data", "Embedding", "trustworthiness (k = 7) ↑", "procrustes ↓", "bnx (k = 7)"]
    assert [cell.text for cell in head] == titles
    assert [[cell.text for cell in row[2:]] for row in rows] == table.frame.map("{:z.3f}".format).to_numpy().tolist()
    bold = [[bool(cell.strong) for cell in row[2:]] for row in rows]
    assert bold == [[best, best, False] for best in (True, False, True, False, True)]
    latex = table.to_latex(digits=2)
    assert rf"one & good & \textbf{{{compared()['good'].trustworthiness(7):.2f}}} & " in latex
    assert re.findall(r"\\(\w+)rule", latex) == ["top", "mid", "mid", "bottom"]
    assert r"trustworthiness ($k = 7$) $\uparrow$ & procrustes $\downarrow$ & bnx ($k = 7$) \\" in latex
    assert "†" not in repr(table)


def test_the_usual_columns_are_the_main_measures_and_the_extras_that_all_have():
    frame = corank.table({"one": compared(), "two": compared(False, max_k=20)}).frame
    assert list(frame) == ["trustworthiness_k20", "continuity_k20", "qnx_k20", "spearman_r", "procrustes"]
    assert list(corank.table(compared(), "qnx", k=[9, 3]).frame.reset_index()) == ["embedding", "qnx_k3", "qnx_k9"]


def test_a_data_set_without_labels_has_no_score_of_classes():
    table = corank.table({"with": compared(), "without": compared(False)}, ["silhouette", "silhouette_data"])
    assert table.frame["silhouette"].isna().tolist() == [False] * 3 + [True] * 3
    assert [cell.text for cell in rendered(table.to_markdown())[-1]] == ["", "same", "n/a", "n/a"]
    assert not any(row[-1].strong for row in rendered(table.to_markdown()))


def test_estimates_are_marked():
    table = corank.table({"exact": compared(), "sampled": compared(n_queries=30)}, ["qnx", "procrustes"])
    assert table.estimates.to_numpy().tolist() == [[False, False]] * 3 + [[True, False]] * 3
    assert table.frame.attrs["sampled"]
    for text, dagger in ((repr(table), "†"), (table.to_markdown(), "†"), (table.to_latex(), r"\dagger")):
        assert text.count(dagger) == 4
        assert "An estimate" in text
    assert "For sampled, scores are estimates from a random sample of 30 of the 60 points" in table.methods()
    angles = corank.analyze(POINTS, PICTURE, labels=LABELS, extra="class_angular_distortion")
    assert corank.table(angles).estimates.iloc[0].tolist() == [False] * 4 + [True]


def test_runs_have_a_mean_and_a_spread():
    runs = corank.compare_runs(POINTS, {"a": [PICTURE, POINTS[:, :2]], "b": [POINTS[:, 2:4]]})
    table, scores = corank.table({"blobs": runs}, "qnx", k=5), runs.scores("a", "qnx", 5)
    assert rendered(table.to_markdown())[1][2].text == f"{scores.mean():.3f} ± {scores.std(ddof=1):.3f}"
    assert "For a of blobs, scores are means over 2 runs." in table.methods()
    assert runs.methods("qnx").startswith("We compared 2 settings (a; b). Embeddings were scored with corank")


def test_a_table_comes_back_from_a_file(tmp_path):
    smaller = corank.diagnose(POINTS[:40], PICTURE[:40])
    table = corank.table({"one": compared(n_queries=30), "two": smaller}, ["qnx", "neighborhood_hit"], k=5)
    table.save(tmp_path / "table.corank")
    loaded = corank.load(tmp_path / "table.corank")
    assert (loaded.to_latex(), loaded.methods()) == (table.to_latex(), table.methods())


@cache
def hostile_table():
    analysis = compared(n_queries=30)["good"]
    return corank.table({name: corank.Comparison(dict.fromkeys(HOSTILE, analysis)) for name in HOSTILE[:4]}, "bnx")


def test_names_stay_text_in_markdown():
    _, *rows = rendered(hostile_table().to_markdown())
    assert [row[1].text for row in rows] == [name.replace("\n", r"\n") for name in HOSTILE] * 4
    assert not any(cell.find() for row in rows for cell in row[:2])


def test_names_stay_text_in_latex():
    latex = hostile_table().to_latex()
    assert r"a\_b 5\% \& c & a\_b 5\% \& c & " in latex
    assert r"\textbackslash{}input\{secrets\} \$x\textasciicircum{}2\$ \#1 \textasciitilde{}" in latex
    assert "\n{[}1{]} {*}b{*}" in latex
    assert r"$\gamma$$\delta$ T, é" in latex


def compile_with(program, *arguments):
    done = subprocess.run(
        [program, *arguments], capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


@pytest.mark.usefixtures("scratch_folder")
def test_the_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "table_for_a_paper.py"))
    assert "(Venna and Kaski, 2006)" in capsys.readouterr().out
    assert all(name in Path("paper.tex").read_text() for name in (r"25\%", r"wine\_scaled", r"PCA \& t-SNE"))
    if shutil.which("pdflatex"):
        assert "Overfull" not in compile_with("pdflatex", "-halt-on-error", "paper.tex")


@needs_tex
@pytest.mark.usefixtures("scratch_folder")
def test_tex_takes_any_names_and_every_reference():
    Path("all.bib").write_text(corank.cite(corank.MEASURES, METHODS), encoding="utf-8")
    body = hostile_table().to_latex(caption=" ".join(HOSTILE), label="tab:all")
    Path("all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}"
        r"\nocite{*}\bibliographystyle{plain}\bibliography{all}\end{document}",
        encoding="utf-8",
    )
    compile_with("pdflatex", "-halt-on-error", "all")
    assert "Warning" not in compile_with("bibtex", "all")
    compile_with("pdflatex", "-halt-on-error", "all")
    assert Path("all.bbl").read_text(encoding="utf-8").count(r"\bibitem") == len(SOURCES)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: corank.table({}), "results must be"),
        (lambda: corank.table({"a": POINTS}), "results must be"),
        (lambda: corank.table({1: compared()}), "must be text"),
        (lambda: corank.table(compared(), []), "measures is empty"),
        (lambda: corank.table(compared(), "spearman"), "Unknown measure 'spearman'"),
        (lambda: corank.table({"a": compared()}, "stress"), "For good of a: stress was not collected"),
        (lambda: corank.table(compared(False), "roc_auc"), "needs classes"),
        (lambda: corank.table(compared(), "trustworthiness", k=31), "from 1 to 30"),
        (lambda: corank.table(compared(), k=60), "from 1 to 59"),
        (lambda: corank.table(compared(), k=2.5), "whole number"),
        (lambda: corank.table({"a": compared(), "b": compared(local_k=5)}), r"different local_k \(5 and 20\)"),
        (lambda: corank.table(compared()).to_markdown(digits=-1), "digits"),
        (lambda: corank.table(compared()).to_latex(caption="a", label=r"}\input{x"), "label"),
        (lambda: methods_of(compared(), "stress"), "not collected"),
        (corank.cite, "Name the measures"),
        (lambda: corank.cite("trust"), "Unknown measure"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(corank.InputError, match=message):
        make()


def test_cite_gives_each_source_once_and_invents_none():
    text = corank.cite("trustworthiness", "qnx", "continuity", "silhouette_data", "roc_auc")
    assert re.findall(r"@(\w+)\{(\w+),", text) == [
        ("article", key) for key in ("venna2006local", "lee2009quality", "rousseeuw1987silhouettes")
    ]
    assert "  author = {Venna, Jarkko and Kaski, Samuel},\n  title = {Local multidimensional scaling},\n" in text
    assert text.endswith("% roc_auc: no source on record\n")
    assert "using {t-SNE} for" in corank.cite("class_neighbors")
    assert {name for source in SOURCES for name in source.measures} <= {*corank.MEASURES, "coranking", *METHODS}


def test_methods_say_what_was_done():
    data = np.vstack([blobs(300)[0], np.full(10, np.nan)])
    options = {"metric": "cosine", "ties": "random", "seed": 4, "n_queries": 50, "missing": "drop", "local_k": 7}
    analysis = corank.analyze(data, data[:, :2], extra=("spearman_r", "topological_h0"), **options)
    assert methods_of({"": analysis}, ["trustworthiness", "continuity", "spearman_r", "topological_h0"]) == (
        f"Embeddings were scored with corank {corank.__version__}. The reference space was the data as given, with "
        "cosine distances, and the embedding had Euclidean distances. Scores are estimates from a random sample of 50 "
        "of the 300 points (seed 4), each ranked exactly against all others. Rows that could not be ranked were left "
        "out (1 of 301). Ties in distance were broken at random (seed 4). At k = 7, we computed trustworthiness and "
        "continuity (Venna and Kaski, 2006). We also computed spearman_r (as in Jeon et al., 2023) and topological_h0. "
        "We computed spearman_r from about 512 quantile bins of distance; topological_h0 on all points, not on the "
        "sample."
    )


def test_methods_say_that_columns_were_standardized():
    paragraph = corank.analyze(*blobs()[:2], scale="standard").methods()
    assert "with each column standardized" in paragraph
    assert "as given" not in paragraph


def test_methods_tell_apart_what_differs_and_name_the_baseline():
    mixed = corank.Comparison(
        {"a": compared(ties="index")["good"], "b": compared(metric="euclidean", ties="random")["good"]}
    )
    text = methods_of(mixed)
    assert "For a, ties in distance were broken by row order. For b, ties in distance were broken at random" in text
    assert text.count("Each of the 60 points was ranked exactly") == 1
    assert "neighborhood_hit, roc_auc, pr_auc and silhouette in the reference space too" in text


def test_methods_mention_a_reference_set_and_an_approximation():
    new = corank.analyze(POINTS[50:], PICTURE[50:], reference=(POINTS[:50], PICTURE[:50]))
    assert "Each of the 10 new points was ranked exactly against a reference set of 50 points" in methods_of({"": new})
    rough = corank.table(corank.analyze(POINTS, PICTURE, approximate=True, extra="procrustes"), ["qnx", "procrustes"])
    assert "Scores are estimates, from approximate neighbors" in rough.methods()
    assert rough.estimates.iloc[0].tolist() == [True, False]


def test_methods_of_a_diagnosis_and_of_an_old_file():
    assert "diagnosed at k = 15" in corank.diagnose(POINTS, PICTURE, LABELS).methods()
    assert "random sample of 30 of the 40 points" in methods_of(corank.load(DATA / "saved" / "version-1.corank"))
