"""The layout of a result's arrays is known only to the results themselves."""

import ast
from pathlib import Path

import numpy as np

import corank

PACKAGE = Path(corank.__file__).parent


def test_other_layers_read_a_result_through_its_typed_readout():
    reaching = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        if path.parent.name != "_results"
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in ("_record", "_origin")
    ]
    assert reaching == []


def test_neighbor_lists_lead_to_the_rows_of_the_input_past_a_dropped_one():
    data = np.array([[0.0], [np.nan], [1], [3], [7]])
    embedding = np.array([[0.0], [0], [7], [3], [1]])
    readout = corank.analyze(data, embedding, local_k=1, missing="drop")._readout
    lists = readout.neighbor_lists
    assert readout.neighbor_rows[lists.in_data[:, 0]].tolist() == [2, 0, 2, 3]
    assert readout.neighbor_rows[lists.in_embedding[:, 0]].tolist() == [4, 3, 4, 0]
    assert lists.ranks_in_embedding[:, 0].tolist() == [3, 3, 3, 2]
    assert lists.ranks_in_data[:, 0].tolist() == [3, 2, 3, 3]
