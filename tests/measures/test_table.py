"""A slip in a new measure fails when corank is imported, and never gives a number."""

import importlib
import pkgutil

import pytest

import corank
from corank._core.plan import Depth, Merge, Needs, tally
from corank._measures.measure import Formula, Measure
from corank._measures.table import table_of


def new_measure(name="reach", output="reaches", depth=Depth.LOCAL_K):
    reach = tally(Needs(in_data=depth), **{output: Merge.ROWS})(lambda block: block.in_data)
    return Measure(name, "How far?", (0, 1), "lower", "1", (), Formula((reach,)))


def table_with(measure):
    return table_of([*corank.MEASURES.values(), measure])


def test_a_measure_without_a_slip_joins_the_table():
    assert list(table_with(new_measure())) == [*corank.MEASURES, "reach"]


@pytest.mark.parametrize("output", ["hits", "hits_by_rank", "neighbors", "all_in_data", "shepard", "unit"])
def test_an_output_needs_a_name_of_its_own(output):
    with pytest.raises(ValueError, match=f"'{output}' is taken already. Give a tally's output"):
        table_with(new_measure(output=output))


@pytest.mark.parametrize("name", ["qnx", "density", "all", "coranking"])
def test_a_measure_needs_a_name_of_its_own(name):
    with pytest.raises(ValueError, match=f"'{name}' is taken already. Give a measure"):
        table_with(new_measure(name))


def test_a_measure_cannot_rest_on_the_kept_neighbors():
    with pytest.raises(ValueError, match=r"Declare Depth\.LOCAL_K"):
        new_measure(depth=Depth.KEPT)


def test_no_module_of_measures_is_left_out_of_the_table():
    package = importlib.import_module("corank._measures")
    modules = [
        importlib.import_module(f"{package.__name__}.{each.name}") for each in pkgutil.iter_modules(package.__path__)
    ]
    assert {row.name for module in modules for row in getattr(module, "ROWS", ())} == set(corank.MEASURES)
