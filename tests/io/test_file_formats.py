"""Files as people save them give the clean result, or a message that names the cause."""

import gzip
import re

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import io, sparse
from scipy.spatial.distance import pdist, squareform

import corank
from command import CLEAN, CLEAN_ROC_AUC, FILES, refusal, run, saved, scores
from corank._io.files.gather import gather
from corank._io.files.hints import Hints
from corank._io.files.location import locate
from support import allow_ties

DATA_FILE, EMBEDDING_FILE, LABELS_FILE = (FILES / f"{name}.csv" for name in ("data", "embedding", "labels"))
DATA, EMBEDDING, LABELS = (pd.read_csv(path) for path in (DATA_FILE, EMBEDDING_FILE, LABELS_FILE))
TEXT = DATA_FILE.read_text()
HEADER, BODY = TEXT.split("\n", 1)
NAMES = [f"s{i:02}" for i in range(1, 31)]


pytestmark = pytest.mark.usefixtures("scratch_folder")


def is_clean(*arguments):
    return CLEAN.items() <= scores(*arguments).items()


def numbers_in(text, **hints):
    return gather([locate(saved(text))], ["euclidean"], Hints(**hints)).arrays[0]


@pytest.mark.parametrize("data", sorted(FILES.glob("data*")), ids=lambda path: path.name)
@pytest.mark.parametrize("embedding", ["embedding.csv", "embedding_numbered_header.csv"])
def test_the_samples(data, embedding):
    found = scores(data, FILES / embedding, "--labels", "kind" if data.suffix == ".tsv" else LABELS_FILE)
    assert (CLEAN | {"roc_auc": CLEAN_ROC_AUC}).items() <= found.items()


def test_rows_are_matched_by_their_identifiers():
    arguments = FILES / "data_ids_and_labels.tsv", FILES / "embedding_ids_shuffled.csv", "--labels", "KIND"
    assert (CLEAN | {"roc_auc": CLEAN_ROC_AUC}).items() <= scores(*arguments, "--points", "points.csv").items()
    assert pd.read_csv("points.csv")["sample"].tolist() == NAMES
    assert "30 rows, 4 columns; set aside 'sample' (identifier), 'Kind' (labels)" in run("score", *arguments).stderr


VARIANTS = {
    "no header": BODY,
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "spaces": TEXT.replace(",", "   "),
    "comma and space": TEXT.replace(",", ", "),
    "semicolons": TEXT.replace(",", ";"),
    "decimal comma": TEXT.replace(",", ";").replace(".", ","),
    "decimal comma, spaces": BODY.replace(",", " ").replace(".", ","),
    "quoted decimal comma": DATA.to_csv(index=False, decimal=","),
    "all quoted": DATA.to_csv(index=False, quoting=1),
    "minus sign": TEXT.replace("-", "\u2212"),
    "bom, crlf": "\ufeff" + BODY.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no last newline": TEXT.rstrip(),
    "empty rows": "\n\n" + TEXT.replace("\n", "\n\n,,,\n"),
    "title": "Tree survey, 2024\n\n" + TEXT,
    "padded title": "Tree survey,,,\n,,,\n" + TEXT,
    "title, no header": "Tree survey\n" + BODY,
    "padded title, no header": "Tree survey,,,\n" + BODY,
    "units": HEADER + "\nm,cm,m,mm\n" + BODY,
    "separator line": "sep=;\n" + TEXT.replace(",", ";"),
    "trailing commas": TEXT.replace("\n", ",\n"),
    "trailing commas below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty first column": "," + TEXT.rstrip().replace("\n", "\n,"),
    "savetxt header": "# " + TEXT.replace(",", " "),
    "numbered header": "0,1,2,3\n" + BODY,
    "header from one": "1,2,3,4\n" + BODY,
    "write.table": DATA.set_axis(NAMES).to_csv(sep=" ", index_label=False, quoting=2),
    "write.table numbers": DATA.set_axis(range(1, 31)).to_csv(sep="\t", index_label=False),
    "index, no header": DATA.to_csv(header=False),
    "names, no header": DATA.set_axis(NAMES).to_csv(header=False),
    "saved twice": DATA.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "numeric id": DATA.assign(ID=np.arange(30) * 7 + 1000).to_csv(index=False),
    "id and index": DATA.assign(tree=NAMES).to_csv(),
    "years": DATA.set_axis([2020, 2021, 2022, 2024], axis=1).set_axis(NAMES).to_csv(),
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=list(VARIANTS))
def test_text_variants_give_the_clean_numbers(text):
    assert_array_equal(numbers_in(text), DATA)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows of data"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not text"),
        (TEXT.replace("1.702", "1.7o2"), r"'height' has '1.7o2'.*row 2"),
        (BODY.replace("2.0342", "2.O342"), r"'2.O342'.*row 1"),
        (TEXT.replace("1.702,", ""), "line 3 has 3 cells"),
        (BODY.replace("2.0342,", ""), "has 3 cells"),
        (TEXT + "1.5\n", "line 32 has 1 cell where"),
        ("1.5\n" + BODY, "has 1 cell, and"),
        (TEXT.replace("1.702", ""), "rows: 1 .*--missing drop"),
        (TEXT.replace(",", ";").replace("1.702", "1,7"), "mixes decimal commas and points"),
        (DATA.assign(bark=DATA["bark"].map("{}%".format)).to_csv(index=False), "'bark' holds text.*--columns 1-3"),
        (DATA.assign(time=range(30)).to_csv(index=False), "without 'time'.*--columns 1-4"),
        (DATA.set_axis([*NAMES[:-1], "Total"]).to_csv(), "sum up"),
        (DATA.iloc[::-1].to_csv(), "no identifiers"),
        (DATA.iloc[1:].to_csv(index=False), "30 rows but file.csv has 29"),
        (DATA.T.to_csv(index=False), "transpose"),
        (DATA.assign(bark=np.nan).to_csv(index=False), "'bark' has no values"),
        (BODY.replace("2.0342", ""), "rows: 0 .*--missing drop"),
        ("400,410,425,450\n" + BODY, "--first-row header"),
    ],
    ids=range(20),
)
def test_bad_text_is_refused_with_its_cause(text, message):
    assert re.search(message, refusal("score", saved(text), EMBEDDING_FILE))


@pytest.mark.parametrize(
    ("text", "flag", "readings"),
    [
        (
            "0,1\n5,7\n2,9\n5,3\n",
            "first_row",
            {"header": [[5, 7], [2, 9], [5, 3]], "data": [[0, 1], [5, 7], [2, 9], [5, 3]]},
        ),
        ("a;b\n1,234;7\n2,500;7\n", "decimal", {",": [[1.234, 7], [2.5, 7]], ".": [[1234, 7], [2500, 7]]}),
        ("a;b\n1.234;7\n2.500;7\n", "decimal", {".": [[1.234, 7], [2.5, 7]], ",": [[1234, 7], [2500, 7]]}),
        ("x\n4,5\n4,25\n", "decimal", {",": [[4.5], [4.25]], ".": [[4, 5], [4, 25]]}),
    ],
)
def test_ambiguous_text_names_the_flag_that_settles_it(text, flag, readings):
    with pytest.raises(corank.InputError, match="--" + flag.replace("_", "-")):
        numbers_in(text)
    for value, expected in readings.items():
        assert_array_equal(numbers_in(text, **{flag: value}), expected)


def test_numbers_are_parsed_without_loss():
    random = np.random.default_rng(0)
    values = random.normal(size=(500, 4)) * 10.0 ** random.integers(-300, 300, (500, 4))
    for options in ({}, {"sep": ";", "decimal": ","}):
        assert_array_equal(numbers_in(pd.DataFrame(values).to_csv(index=False, **options)), values)
    assert_array_equal(numbers_in('a,b\n"1,234.5",TRUE\n7,false\n8,True\n'), [[1234.5, 1], [7, 0], [8, 1]])


def test_id_column_names_an_identifier_or_says_that_there_is_none():
    name = saved(DATA.assign(tree=range(30)).to_csv(index=False))
    assert is_clean(name, EMBEDDING_FILE, "--id-column", "Tree")
    assert not is_clean(name, EMBEDDING_FILE, "--id-column", "none")
    assert "not a column" in refusal("score", DATA_FILE, EMBEDDING_FILE, "--id-column", "tree")


def test_shuffled_row_numbers_are_matched_and_foreign_names_refused():
    assert is_clean(saved(DATA.to_csv()), saved(EMBEDDING.iloc[::-1].to_csv(), "e.csv"))
    assert is_clean(FILES / "data_r_write_csv.csv", saved(EMBEDDING.to_csv(), "e.csv"))
    foreign = saved(EMBEDDING.set_axis([*NAMES[1:], "s99"]).to_csv(), "e.csv")
    assert "lacks 's01'" in refusal("score", saved(DATA.set_axis(NAMES).to_csv()), foreign)


def test_an_empty_row_that_stands_for_a_point_is_kept():
    embedding = saved(EMBEDDING.drop(4).reindex(range(30)).to_csv(index=False), "e.csv")
    expected = corank.trustworthiness(DATA.drop(4), EMBEDDING.drop(4), k=5)
    assert scores(DATA_FILE, embedding, "--missing", "drop")["trustworthiness"] == pytest.approx(expected)
    data = saved(DATA.drop(9).reindex(range(30)).to_csv(index=False))
    assert "empty rows in different places" in refusal("score", data, embedding)


CODES = LABELS["kind"].factorize()[0]


@pytest.mark.parametrize(
    "text",
    [
        LABELS.to_csv(index=False, header=False),
        LABELS.to_csv(),
        "Tree survey\n\n" + LABELS.to_csv(index=False),
        "# Exported: 2024\n" + LABELS.to_csv(index=False),
        ("red " + LABELS).to_csv(index=False),
        ("tree, " + LABELS).to_csv(index=False),
        LABELS.set_axis(NAMES).iloc[::-1].rename_axis("sample").to_csv(sep="\t"),
        LABELS.set_axis(NAMES).to_csv(header=False),
        pd.Series(CODES).to_csv(index=False),
        pd.Series(CODES).to_csv(),
        pd.Series(CODES).to_csv(index=False, header=False),
        pd.Series(CODES, name="cluster").to_csv(index=False),
        pd.DataFrame({"cell_id": NAMES, "cluster_id": CODES}).to_csv(index=False),
        "".join(f"Cluster {code}\n" for code in CODES),
        "".join(f"{code:.18e}\n" for code in CODES),
    ],
    ids=range(15),
)
def test_label_files(text):
    data, embedding = (
        saved(frame.set_axis(NAMES).to_csv(), name) for frame, name in ((DATA, "d.csv"), (EMBEDDING, "e.csv"))
    )
    assert scores(data, embedding, "--labels", saved(text))["roc_auc"] == CLEAN_ROC_AUC


def test_labels_that_cannot_be_found_or_counted():
    base = "score", DATA_FILE, EMBEDDING_FILE, "--labels"
    assert "neither a file nor a column" in refusal(*base, "kind")
    assert "one too few" in refusal(*base, saved(LABELS.iloc[1:].to_csv(index=False)))
    several = saved(LABELS.assign(site=["north", "south"] * 15).to_csv(index=False))
    assert "FILE:COLUMN" in refusal(*base, several)
    assert scores(*base[1:], f"{several}:Kind")["roc_auc"] == CLEAN_ROC_AUC


@pytest.mark.parametrize("spelling", ["Oak", "oak.", "\uff4f\uff41\uff4b"])
def test_similar_labels_are_the_users_to_settle(spelling):
    arguments = (
        DATA_FILE,
        EMBEDDING_FILE,
        "--labels",
        saved(LABELS_FILE.read_text().replace("oak", spelling, 2)),
    )
    assert "one class or two" in refusal("score", *arguments)
    assert scores(*arguments, "--similar-labels", "merge")["roc_auc"] == CLEAN_ROC_AUC
    assert scores(*arguments, "--similar-labels", "keep")["roc_auc"] != CLEAN_ROC_AUC


def test_both_encodings_of_an_accent_are_one_label():
    text = LABELS_FILE.read_text().replace("oak", "che\u0302ne", 1).replace("oak", "ch\u00eane")
    assert scores(DATA_FILE, EMBEDDING_FILE, "--labels", saved(text))["roc_auc"] == CLEAN_ROC_AUC


def test_a_blank_label_is_an_unlabeled_point():
    labels = LABELS["kind"].where(LABELS.index != 3)
    found = scores(DATA_FILE, EMBEDDING_FILE, "--labels", saved(labels.to_csv(index=False)))
    assert found["roc_auc"] == pytest.approx(corank.roc_auc(EMBEDDING, labels).mean)


def test_binary_formats():
    values = DATA.to_numpy()
    saved(gzip.compress(TEXT.encode()), "data.CSV.gz")
    np.save("data.npy", values)
    np.savez("one.npz", values)
    np.savez("both.npz", X=values, Y=EMBEDDING)
    sparse.save_npz("sparse.npz", sparse.csc_array(values))
    io.mmwrite("data.mtx", sparse.coo_array(values))
    DATA.set_axis(NAMES).to_parquet("data.parquet")
    pd.DataFrame({"vector": list(values), "note": "x"}).to_parquet("vectors.parquet")
    for name in (
        "data.CSV.gz",
        "data.npy",
        "one.npz",
        "both.npz:X",
        "sparse.npz",
        "data.mtx",
        "data.parquet",
        "vectors.parquet:vector",
    ):
        assert is_clean(name, "both.npz:Y"), name
    assert "'X', 'Y'" in refusal("score", "both.npz", "data.npy")
    for name in ("bad.npy", "bad.npz", "bad.mtx", "bad.parquet", "bad.h5ad", "bad.xlsx", "bad.csv.gz"):
        assert f"Cannot read {name}" in refusal("score", saved("not that", name), "data.npy")


def test_nothing_is_unpickled():
    np.save("objects.npy", DATA.to_numpy(object))
    np.savez("objects.npz", DATA.to_numpy(object))
    DATA.to_pickle("data.pkl")
    for name in ("objects.npy", "objects.npz", "data.pkl"):
        assert re.search("pickle|objects in", refusal("score", name, EMBEDDING_FILE))


def test_workbooks():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame([["Tree survey"]]).to_excel(book, sheet_name="Trees", header=False, index=False)
        DATA.assign(Kind=LABELS["kind"]).set_axis(NAMES).to_excel(book, sheet_name="Trees", startrow=3, startcol=2)
        pd.DataFrame().to_excel(book, sheet_name="Sheet2")
    assert scores("book.xlsx", EMBEDDING_FILE, "--labels", "kind")["roc_auc"] == CLEAN_ROC_AUC
    with pd.ExcelWriter("two.xlsx") as book:
        DATA.astype(str).to_excel(book, sheet_name="data", index=False)
        pd.DataFrame(EMBEDDING.to_numpy()).to_excel(book, sheet_name="map", index=False)
    assert is_clean("two.xlsx:data", "two.xlsx:MAP")
    assert "'data', 'map'" in refusal("score", "two.xlsx", EMBEDDING_FILE)


def test_a_sheet_of_notes_is_not_taken_for_points():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame([["Measured in 2024"], ["Heights are scaled"]]).to_excel(
            book, sheet_name="Read me", header=False, index=False
        )
        DATA.to_excel(book, sheet_name="Trees", index=False)
    assert is_clean("book.xlsx", EMBEDDING_FILE)
    assert "'Read me', 'Trees'" in refusal("score", "book.xlsx", EMBEDDING_FILE, "--labels", "book.xlsx")
    with pd.ExcelWriter("book.xlsx", mode="a") as book:
        (DATA > 0).to_excel(book, sheet_name="Flags", index=False)
    assert "'Trees', 'Flags'" in refusal("score", "book.xlsx", EMBEDDING_FILE)


def test_h5ad():
    obsm = {"X_pca": DATA.to_numpy(), "X_umap": EMBEDDING.to_numpy()}
    anndata.AnnData(sparse.csr_matrix(DATA), LABELS.set_axis(NAMES), obsm=obsm).write_h5ad("cells.h5ad")
    assert is_clean("cells.h5ad", FILES / "embedding_ids_shuffled.csv")
    assert scores("cells.h5ad:X_pca", "cells.h5ad:umap", "--labels", "kind")["roc_auc"] == CLEAN_ROC_AUC
    assert "'X_umap'" in refusal("score", "cells.h5ad", "cells.h5ad:tsne")
    assert "Choose the embedding" in refusal("score", "cells.h5ad", "cells.h5ad")


@allow_ties
def test_distance_matrices():
    np.save("condensed.npy", pdist(DATA))
    pd.DataFrame(squareform(pdist(DATA)), NAMES, NAMES).iloc[::-1].to_csv("square.csv")
    assert is_clean("condensed.npy", EMBEDDING_FILE, "--metric", "precomputed")
    assert is_clean("square.csv", FILES / "embedding_ids_shuffled.csv", "--metric", "precomputed")
