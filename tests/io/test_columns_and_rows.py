"""Which columns are scored and which rows are paired. Each refusal and warning is followed to the right number."""

import gzip
import os
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import corank
from command import refusal, remedies, run, saved, scores, warnings_of
from support import DATA as FOLDER
from support import allow_ties, blobs

pytestmark = pytest.mark.usefixtures("scratch_folder")

RANDOM = np.random.default_rng(1)
POINTS, PICTURE, CLASSES = blobs(40, 5)
DATA = pd.DataFrame(POINTS.round(4), columns=["height", "girth", "crown", "bark", "root"])
MAP = pd.DataFrame(PICTURE.round(4), columns=["x", "y"])
KINDS = np.array(["ash", "elm", "oak"])[CLASSES]
NAMES = [f"cell-{i}" for i in RANDOM.permutation(40)]
CODES = 100 + 7 * np.arange(40)
EXTRA = {"cluster": RANDOM.integers(12, size=40), "nCount_RNA": 500 + RANDOM.permutation(4000)[:40]}
EXTRA["pseudotime"] = RANDOM.uniform(0, 30, 40).round(5)


def table(frame, name, **options):
    return saved(frame.to_csv(**{"index": False} | options), name)


def expected(data=DATA, picture=MAP, **options):
    summary = corank.analyze(np.array(data), np.array(picture), local_k=5, **options).summary()
    return pytest.approx(dict(zip(summary["measure"], summary["value"], strict=True)), abs=1e-11)


def is_right_and_quiet(*arguments, right=None):
    assert scores(*arguments) == (expected() if right is None else right)
    assert not warnings_of(*arguments)
    return True


def after_remedy(*arguments, choice=0):
    return scores(*arguments, *remedies(refusal("score", *arguments))[choice])


@allow_ties
@pytest.mark.parametrize("folder", sorted((FOLDER / "exports").iterdir()), ids=lambda path: path.name)
def test_exports_of_real_tools(folder, monkeypatch):
    monkeypatch.chdir(folder)
    export, clean = (shlex.split(line)[2:] for line in (folder / "commands").read_text().splitlines())
    assert (after_remedy if folder.name == "plink1-text-fid" else scores)(*export) == scores(*clean)


@pytest.mark.parametrize(
    "axes",
    [
        "UMAP_1 UMAP_2",
        "tSNE-1 tSNE-2",
        "x y",
        "X Y",
        "umap_x umap_y",
        "xcoord ycoord",
        "Dim.1 Dim.2",
        "0 1",
        "PC1(41%) PC2(9%)",
    ],
)
@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [2, 0, 4, 1, 3]])
def test_a_family_of_axes_is_the_embedding(axes, order):
    picture = MAP.set_axis(axes.split(), axis=1).assign(**EXTRA).iloc[:, order]
    arguments = table(DATA, "d.csv"), table(picture, "e.csv")
    assert is_right_and_quiet(*arguments)
    assert "'cluster' (not an axis)" in run("score", *arguments).stderr


def test_a_gate_is_not_passed_by_a_cluster_column():
    picture = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["UMAP_1", "UMAP_2"]).assign(
        seurat_clusters=9 * CLASSES
    )
    gate = "score", table(DATA, "d.csv"), table(picture, "e.csv"), "-k", 5, "--fail-under", "trustworthiness=0.7"
    assert run(*gate).exit_code == 1
    assert run(*gate, "--embedding-columns", "1-3").exit_code == 0


def test_a_third_axis_stays_one():
    picture = MAP.assign(z=CLASSES)
    assert is_right_and_quiet(table(DATA, "d.csv"), table(picture, "e.csv"), right=expected(picture=picture))
    numbered_clusters = MAP.assign(leiden_1=CLASSES, leiden_2=EXTRA["cluster"])
    assert is_right_and_quiet("d.csv", table(numbered_clusters, "e.csv"))


@pytest.mark.parametrize("header", [False, ["V1", "V2", "V3"], ["first", "second", "group"]])
def test_whole_numbers_beside_unnamed_axes_are_a_question(header):
    picture = MAP.assign(group=EXTRA["cluster"])
    arguments = table(DATA, "d.csv"), table(picture, "e.csv", header=header)
    assert [after_remedy(*arguments, choice=choice) for choice in (0, 1)] == [expected(), expected(picture=picture)]


def test_two_families_are_a_question_and_so_is_none():
    both = table(MAP.assign(tSNE_1=DATA["bark"], tSNE_2=DATA["root"]), "e.csv")
    choices = [after_remedy(table(DATA, "d.csv"), both, choice=choice) for choice in (0, 1)]
    assert choices == [expected(), expected(picture=DATA[["bark", "root"]])]
    unnamed = table(MAP.set_axis(["across", "up"], axis=1).assign(time=EXTRA["pseudotime"]), "e.csv")
    assert "without 'time'" in refusal("score", "d.csv", unnamed)
    assert is_right_and_quiet("d.csv", unnamed, "--embedding-columns", "across,UP")


@pytest.mark.parametrize("columns", [["PC*"], ["2-6"], ["2,3", "pc_3,5-6"], ["pc_?"]])
def test_columns_by_name_pattern_and_number(columns):
    frame = DATA.set_axis([f"PC_{i}" for i in range(1, 6)], axis=1).assign(**MAP, **EXTRA).set_axis(NAMES)
    name, flags = table(frame, "all.csv", index=True), [part for each in columns for part in ("--columns", each)]
    assert is_right_and_quiet(name, name, *flags, "--embedding-columns", "x,y")


def test_columns_of_an_array_and_columns_that_are_not_there():
    np.save("d.npy", DATA.assign(**EXTRA))
    np.save("e.npy", DATA.assign(**MAP))
    assert is_right_and_quiet("d.npy", "e.npy", "--columns", "1-5", "--embedding-columns", "6-")
    both = table(DATA, "d.csv"), table(MAP.set_axis([0, 1], axis=1), "e.csv")
    for wrong in ("height,gith", "PC*", "1-9"):
        assert "'girth'" in refusal("score", *both, "--columns", wrong)
    assert "as a range" in refusal("score", *both, "--embedding-columns", "1,2")


@pytest.mark.parametrize("name", ["participant", "eid", "SEQN", "#IID", "Probennummer"])
@pytest.mark.parametrize("axes", [["x", "y"], ["across", "up"]])
def test_whole_numbers_that_both_files_have_are_identifiers(name, axes):
    data = DATA.assign(**{name: CODES}).iloc[:, [0, 5, 1, 2, 3, 4]]
    picture = MAP.set_axis(axes, axis=1).assign(person=CODES * 1.0).sort_values(axes[0])
    assert is_right_and_quiet(table(data, "d.csv"), table(picture, "e.csv"))
    assert is_right_and_quiet(table(data, "d.csv", header=False), table(picture, "e.csv", header=False))


def test_codes_with_a_decimal_are_identifiers_or_a_question():
    def files(name):
        data, picture = (frame.assign(**{name: CODES + 0.1}) for frame in (DATA, MAP))
        return table(data, "d.csv"), table(picture.sort_values("x"), "e.csv")

    assert is_right_and_quiet(*files("id"))
    assert after_remedy(*files("visit")) == expected()


@pytest.mark.parametrize(
    "data",
    [
        DATA.assign(SEQN=CODES),
        DATA.assign(seurat_clusters=EXTRA["cluster"]),
        DATA.set_axis([f"PC{i}" for i in range(1, 6)], axis=1).assign(pseudotime=EXTRA["pseudotime"]),
    ],
)
def test_a_doubtful_feature_is_a_question(data):
    arguments = table(data, "d.csv"), table(MAP, "e.csv")
    leave_out, keep = remedies(refusal("score", *arguments))
    assert is_right_and_quiet(*arguments, *leave_out)
    assert is_right_and_quiet(*arguments, *keep, right=expected(data))


def test_measurements_stay_features():
    data = DATA.assign(age=np.random.default_rng(0).integers(20, 24, 40), id_score=EXTRA["pseudotime"] / 9)
    colored = MAP.assign(height=DATA["height"])
    assert is_right_and_quiet(table(data, "d.csv"), table(colored, "e.csv"), right=expected(data))


@pytest.mark.parametrize("ids", [np.arange(40), np.arange(1, 41), RANDOM.permutation(40) + 1, CODES, NAMES])
@pytest.mark.parametrize("first_number", [0, 1, None])
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_an_id_outranks_row_numbers(ids, first_number, ending):
    picture = MAP.assign(id=ids).sort_values("x")
    if first_number is not None:
        picture = picture.set_axis(np.arange(40) + first_number)
    for name, frame in {"d": DATA.assign(id=ids), "e": picture}.items():
        getattr(frame, f"to_{ending}")(f"{name}.{ending}")
    assert is_right_and_quiet(f"d.{ending}", f"e.{ending}")


def test_vectors_in_parquet_are_matched_by_the_ids_beside_them():
    pd.DataFrame({"id": CODES, "year": 2020 + CLASSES, "vector": list(DATA.to_numpy())}).to_parquet("d.parquet")
    MAP.assign(id=CODES).sort_values("y").to_parquet("e.parquet", index=False)
    assert "FILE:vector" in refusal("score", "d.parquet", "e.parquet")
    assert is_right_and_quiet("d.parquet:vector", "e.parquet", "--labels", "year", right=expected(labels=CLASSES))


def test_two_columns_identify_rows_together():
    people = pd.DataFrame({"family": [f"F{i // 4}" for i in range(40)], "person": np.arange(40) % 4})
    data = table(people.join(DATA), "d.txt", sep=" ", header=False)
    picture = table(people.join(MAP).sort_values("x"), "e.txt", sep=" ", header=False)
    assert "in another order" in refusal("score", data, picture, "--columns", "3-7")
    assert is_right_and_quiet(data, picture, "--id-column", 1, "--id-column", 2)
    assert is_right_and_quiet(data, table(MAP, "e.csv"), "--id-column", 1, "--id-column", 2)
    assert "tells the rows apart" in refusal("score", data, picture, "--id-column", 1)


def test_rows_that_cannot_be_matched_are_paired_only_on_request():
    data = table(DATA.set_axis(NAMES), "d.csv", index=True)
    renamed = table(MAP.set_axis([f"{name}_1" for name in NAMES]), "e.csv", index=True)
    assert after_remedy(data, renamed) == expected()
    labels = saved(pd.Series(KINDS, NAMES, name="kind").sort_index().to_csv())
    assert after_remedy(data, table(MAP, "e.csv"), "--labels", labels) == expected(labels=KINDS)
    assert "in another order" in refusal(
        "score", table(DATA.assign(kind=KINDS), "d.csv"), table(MAP.assign(kind=KINDS).sort_values("kind"), "e.csv")
    )


@pytest.mark.parametrize("index", [NAMES, range(40)])
def test_a_map_of_only_some_rows(index):
    some = np.sort(np.random.default_rng(0).permutation(40)[:25])
    data = table(DATA.set_axis(index).assign(kind=KINDS), "d.csv", index=True)
    picture = table(MAP.set_axis(index).iloc[some[::-1]], "e.csv", index=True)
    right = expected(DATA.iloc[some], MAP.iloc[some], labels=KINDS[some])
    assert after_remedy(data, picture, "--labels", "kind") == right
    assert "leaves out 15 of d.csv" in warnings_of(data, picture, "--shared-rows")[0]
    assert "same identifiers" in refusal("score", data, table(MAP.iloc[some], "e.csv"), "--shared-rows")


def test_labels_of_other_rows():
    files = [table(frame.set_axis(NAMES), name, index=True) for frame, name in ((DATA, "d.csv"), (MAP, "e.csv"))]
    labels = pd.Series([*KINDS[3:], *["elm"] * 9], [*NAMES[3:], *"abcdefghi"], name="kind").rename_axis("cell")
    assert after_remedy(*files, "--labels", saved(labels.to_csv())) == expected(labels=[None] * 3 + [*KINDS[3:]])


def test_points_in_columns():
    picture = table(MAP.set_axis(NAMES).sort_values("x"), "e.csv", index=True)
    genes = DATA.set_axis(NAMES).T
    assert after_remedy(table(genes.assign(note="coding"), "d.tsv", index=True, sep="\t"), picture) == expected()
    np.save("d.npy", genes)
    assert after_remedy("d.npy", table(MAP, "plain.csv")) == expected()


@pytest.mark.parametrize("flags", [["folder"], ["folder", "--transpose"], ["folder/matrix.mtx.gz", "--transpose"]])
def test_a_folder_from_cell_ranger(flags):
    os.mkdir("folder")
    with gzip.open("folder/matrix.mtx.gz", "wb") as stream:
        io.mmwrite(stream, sparse.coo_array(DATA.T))
    saved(gzip.compress("\n".join(NAMES).encode()), "folder/barcodes.tsv.gz")
    picture = table(MAP.set_axis(NAMES).sort_values("x"), "e.csv", index=True)
    assert is_right_and_quiet(flags[0], picture, *flags[1:])


@pytest.mark.parametrize("word", ['"', '"hello', "#", "nan", "NA", ",", "1990", "'"])
@pytest.mark.parametrize("row", [0, 17, 39])
@pytest.mark.parametrize("separator", [" ", "\t"])
def test_any_word_names_a_row(word, row, separator):
    words = [*NAMES[:row], word, *NAMES[row + 1 :]]
    lines = [separator.join([name, *map(str, values)]) for name, values in zip(words, DATA.to_numpy(), strict=True)]
    found = scores(saved("\n".join(lines), "d.txt"), table(MAP, "e.csv"), "--points", "p.parquet")
    assert found == expected()
    assert pd.read_parquet("p.parquet")["id"].tolist() == words


@pytest.mark.parametrize("below", ["TYPE,numeric,numeric,group", "string,c,c,d\nmeta,,,class", ",mm,cm,"])
def test_rows_of_types_are_skipped(below):
    def with_types(frame, types):
        header, body = frame.to_csv(index=False).split("\n", 1)
        return f"{header}\n{types}\n{body}"

    picture = saved(with_types(pd.DataFrame({"NAME": NAMES, **MAP, "kind": KINDS}), below), "e.csv")
    assert is_right_and_quiet(table(DATA, "d.csv"), picture, "--labels", "kind", right=expected(labels=KINDS))
    labels = saved(with_types(pd.DataFrame({"NAME": NAMES, "kind": KINDS}), "TYPE,group"))
    for argument in (labels, f"{labels}:kind"):
        assert is_right_and_quiet("d.csv", picture, "--labels", argument, right=expected(labels=KINDS))


@pytest.mark.parametrize(
    "classes",
    [
        ["Tumor 1", "Stroma 1", "Tumor 2"],
        ["1,2", "1", "3,5"],
        ["1,2", "1,3", "2,3"],
        ["T|1", "B|1", "T|2"],
        ["a;b", "a;c", "b;c"],
    ],
)
@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_labels_may_hold_separators(classes, separator):
    labels, right = np.array(classes)[CLASSES], expected(labels=CLASSES)
    both = table(DATA, "d.csv"), table(MAP, "e.csv")
    for frame in ({"Barcode": NAMES, "CellType": labels}, {"id": CODES, "CellType": labels}, {"CellType": labels}):
        assert scores(*both, "--labels", table(pd.DataFrame(frame), "l.csv", sep=separator)) == right
    assert scores(table(DATA.assign(kind=labels), "d.csv", sep=separator), both[1], "--labels", "kind") == right


def test_labels_named_y_are_not_the_axis():
    arguments = table(DATA.assign(y=CLASSES), "d.csv"), table(MAP, "e.csv"), "--labels", "y"
    assert is_right_and_quiet(*arguments, right=expected(labels=CLASSES))


@pytest.mark.parametrize("word", ["NA", "null"])
def test_a_label_that_may_mean_missing_is_named(word):
    regions = np.array(["EU", word, "AS"])[CLASSES]
    arguments = table(DATA.assign(region=regions), "d.csv"), table(MAP, "e.csv"), "--labels", "region"
    assert scores(*arguments) == expected(labels=np.where(CLASSES == 1, None, regions))
    remedy = remedies(*warnings_of(*arguments))[0]
    assert is_right_and_quiet(*arguments, *remedy, "--points", "p.parquet", right=expected(labels=regions))
    assert pd.read_parquet("p.parquet")["label"].tolist() == regions.tolist()


@pytest.mark.parametrize(
    "remarks",
    [["", "", "", "check again"] * 10, [f"seen on day {day}" for day in range(40)], ["ok", "ok", "odd", "2", "?"] * 8],
)
def test_remarks_are_set_aside(remarks):
    data = table(DATA.assign(kind=KINDS, remarks=remarks), "d.csv")
    arguments = data, table(MAP.set_axis(NAMES), "e.csv", index=True), "--labels", "kind"
    assert is_right_and_quiet(*arguments, right=expected(labels=KINDS))
    assert "'remarks' (" in run("score", *arguments).stderr


def test_remarks_in_a_file_of_labels():
    labels = table(pd.DataFrame({"kind": KINDS, "remarks": ["", "", "", "check"] * 10}), "l.csv")
    assert scores(table(DATA, "d.csv"), table(MAP, "e.csv"), "--labels", labels) == expected(labels=KINDS)


@pytest.mark.parametrize(
    "column", [["n.d."] * 30 + [*range(10)], [f"{i}.5%" for i in range(40)], ["$3", "$4"] * 20, None]
)
def test_a_feature_that_is_not_plain_numbers_is_refused(column):
    data = DATA.assign(extra=column).iloc[:, [0, 5, 1, 2, 3, 4]]
    assert after_remedy(table(data, "d.csv"), table(MAP, "e.csv")) == expected()


@pytest.mark.parametrize("separator", ["\t", ";", "|", " "])
def test_thousands_are_a_question_with_any_separator(separator):
    counts = pd.DataFrame(np.random.default_rng(0).integers(1, 3000, (40, 4)), columns=list("abcd"))
    data = table(counts.map(lambda count: f"{count:,}".replace(",", ".")), "d.txt", sep=separator)
    assert after_remedy(data, table(MAP, "e.csv"), choice=1) == expected(counts)
    if separator != ";":
        positive = (MAP + 20).round(3)
        fixed = table(positive, "e.txt", sep=separator, float_format="%.3f")
        assert is_right_and_quiet(table(DATA, "d.csv"), fixed, right=expected(picture=positive))


@pytest.mark.parametrize(
    ("encoding", "flags"),
    [("cp1252", []), ("utf-16", []), ("utf-8", []), ("utf-32", []), ("mac_roman", ["--encoding", "mac_roman"])],
)
def test_encodings(encoding, flags):
    labels = np.array(["Frêne", "Érable", "Œillet"])[CLASSES]
    data = saved(DATA.assign(espèce=labels).to_csv(index=False, sep=";").encode(encoding))
    found = scores(data, table(MAP, "e.csv"), "--labels", "espèce", "--points", "p.parquet", *flags)
    assert found == expected(labels=CLASSES)
    assert pd.read_parquet("p.parquet")["label"].tolist() == labels.tolist()


def test_encodings_that_do_not_fit():
    unmarked = [saved(frame.to_csv(index=False).encode("utf-16-le"), name) for frame, name in ((DATA, "d"), (MAP, "e"))]
    assert "--encoding utf-16-le" in refusal("score", *unmarked)
    assert scores(*unmarked, "--encoding", "utf-16-le") == expected()
    assert "Unknown --encoding" in refusal("score", *unmarked, "--encoding", "klingon")
    assert "not in ascii" in refusal("score", saved("é,b\n1,2\n"), "e", "--encoding", "ascii")


def test_other_formats_are_read_or_told_how_to_convert():
    io.savemat("all.mat", {"X": DATA.to_numpy(), "Y": MAP.to_numpy(), "kinds": KINDS.astype(object), "codes": CLASSES})
    for labels in ("all.mat:kinds", "all.mat:codes"):
        assert is_right_and_quiet("all.mat:X", "all.mat:Y", "--labels", labels, right=expected(labels=KINDS))
    DATA.to_feather("d.feather")
    assert is_right_and_quiet("d.feather", "all.mat:Y")
    for name, advice in {"c.loom": "read_loom", "c.RDS": "write.csv", "c.h5": "read_10x_h5", "c.mat": "-v7"}.items():
        assert advice in refusal("score", saved(b"\x89HDF\r\n", name), "all.mat:Y")


@allow_ties
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_nanosecond_times_in_a_file(ending):
    offsets = 1000 * np.random.default_rng(0).permutation(40) ** 2
    getattr(pd.DataFrame({"time": 1_700_000_000_000_000_000 + offsets}), f"to_{ending}")(f"d.{ending}", index=False)
    np.save("e.npy", offsets)
    assert scores(f"d.{ending}", "e.npy")["auc_log_rnx"] == 1


@pytest.mark.parametrize("spell", ["{:.3f}-".format, "({:.3f})".format, "about {:.3f}".format])
def test_an_axis_that_is_not_numbers_is_never_set_aside(spell):
    picture = table(MAP.assign(x=MAP["x"].map(spell), cluster=CLASSES), "e.csv")
    assert "'x' holds text" in refusal("score", table(DATA, "d.csv"), picture)


def test_comments_above_a_file_of_labels():
    labels = saved("# Exported: 2024\n" + pd.DataFrame({"Barcode": NAMES, "kind": KINDS}).to_csv(index=False))
    assert scores(table(DATA, "d.csv"), table(MAP, "e.csv"), "--labels", labels) == expected(labels=KINDS)


def test_shuffled_numbers_beside_the_axes_are_a_question():
    arguments = table(DATA, "d.csv", index=True), table(MAP.assign(person=range(40)).sort_values("x"), "e.csv")
    assert "in another order in 'person'" in refusal("score", *arguments)
    assert is_right_and_quiet(*arguments, "--id-column", "person")


def test_a_title_as_wide_as_the_table():
    frames = {"e.csv": MAP.set_axis([0, 1], axis=1), "l.csv": pd.DataFrame({"cell": NAMES, "kind": KINDS})}
    picture, labels = (saved("Survey, 2024\n\n" + frame.to_csv(index=False), name) for name, frame in frames.items())
    assert scores(table(DATA, "d.csv"), picture, "--labels", labels) == expected(labels=KINDS)
