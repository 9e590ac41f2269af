"""Every public docstring matches its signature, and every example gives what it shows."""

import dataclasses
import doctest
import inspect
import re
import typing
from contextlib import suppress
from functools import cached_property
from types import FunctionType
from unittest.mock import Mock

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpydoc.docscrape import NumpyDocString

import corank
from corank._core.options import Options

PUBLIC = {
    f"{module.__name__}.{name}": value
    for module in (corank, corank.plot, corank.sneer)
    for name in module.__all__
    if inspect.isfunction(value := getattr(module, name)) or inspect.isclass(value)
}
CLASSES = {name: value for name, value in PUBLIC.items() if inspect.isclass(value)}
MEMBERS = {
    f"{owner}.{name}": member
    for owner, value in CLASSES.items()
    for name, member in vars(value).items()
    if not name.startswith("_") and isinstance(member, FunctionType | property | cached_property)
}
EVERYTHING = PUBLIC | MEMBERS
FUNCTIONS = {name: value for name, value in EVERYTHING.items() if inspect.isfunction(value)}
WITH_OPTIONS = [name for name, value in FUNCTIONS.items() if hasattr(value, "__wrapped__")]
OPTIONS = {field.name for field in dataclasses.fields(Options)}


def parsed(name):
    return NumpyDocString(inspect.cleandoc(EVERYTHING[name].__doc__ or ""))


def names_in(entries):
    return [name.lstrip("*") for entry in entries for name in entry.name.split(", ")]


def parameters_of(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


@pytest.mark.parametrize("name", EVERYTHING)
def test_a_docstring_has_one_line_of_summary_and_ends_its_sentences(name):
    docstring = parsed(name)
    assert len(docstring["Summary"]) == 1
    entries = [entry.desc for section in ("Parameters", "Returns", "Attributes") for entry in docstring[section]]
    for lines in (docstring["Summary"], *entries):
        assert re.fullmatch(r'[-A-Z0-9`"].*\.', " ".join(lines)), lines


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_describes_its_parameters_in_order_and_what_it_returns(name):
    function, docstring = FUNCTIONS[name], parsed(name)
    assert names_in(docstring["Parameters"]) == parameters_of(function)
    assert bool(docstring["Returns"]) == (inspect.signature(function).return_annotation not in (None, "None"))


@pytest.mark.parametrize("name", [name for name, value in CLASSES.items() if dataclasses.is_dataclass(value)])
def test_a_class_describes_its_public_fields(name):
    fields = [field.name for field in dataclasses.fields(CLASSES[name]) if not field.name.startswith("_")]
    assert sorted(names_in(parsed(name)["Attributes"])) == sorted(fields)


@pytest.mark.parametrize(
    "name", [name for name, value in EVERYTHING.items() if name in PUBLIC or ">>>" in str(value.__doc__)]
)
def test_an_example_gives_what_it_shows(name):
    example = doctest.DocTestParser().get_doctest("\n".join(parsed(name)["Examples"]), {}, name, None, None)
    failed, tried = doctest.DocTestRunner(verbose=False).run(example)
    plt.close("all")
    assert tried
    assert not failed


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_signature_hides_its_options(name):
    kinds = [parameter.kind for parameter in inspect.signature(FUNCTIONS[name]).parameters.values()]
    assert inspect.Parameter.VAR_KEYWORD not in kinds


@pytest.mark.parametrize("name", WITH_OPTIONS)
def test_an_editor_sees_the_options_that_help_shows(name):
    function = FUNCTIONS[name]
    [group] = typing.get_args(typing.get_type_hints(function.__wrapped__)["options"])
    assert {*parameters_of(function.__wrapped__), *group.__optional_keys__} == {*parameters_of(function), "options"}


@pytest.mark.parametrize("name", WITH_OPTIONS)
def test_an_unknown_option_is_refused_with_a_list_of_the_right_ones(name):
    with pytest.raises(TypeError, match=r"Unknown option 'n_neighbors'.*metric") as refusal:
        FUNCTIONS[name](n_neighbors=5)
    assert set(re.findall(r"\w+", str(refusal.value))) & OPTIONS <= set(parameters_of(FUNCTIONS[name]))


def test_analyze_takes_every_option():
    assert set(parameters_of(corank.analyze)) == {"data", "embedding", *OPTIONS}


DATA = np.random.default_rng(0).normal(size=(40, 3))
PICTURE, LABELS = DATA[:, :2], np.arange(40) % 2
NEIGHBORS = np.argsort(((DATA[:, None] - DATA) ** 2).sum(axis=2), axis=1)[:, 1:21]
# Options that go together share a call. None of these values is a default.
USUAL = {
    "labels": LABELS, "local_k": 5, "max_k": 20, "metric": "cosine", "embedding_metric": "cityblock", "missing": "drop",
    "scale": "standard", "ties": "random", "seed": 1, "extra": "topological_h1", "landmarks": 10, "engine": "array",
    "device": "cpu", "n_jobs": 1, "client": None, "progress": False,
}  # fmt: skip
MODES = [
    {"n_queries": 30},
    {"approximate": True, "neighbors": NEIGHBORS},
    {"reference": (DATA + 0.1, PICTURE + 0.1), "reference_labels": LABELS},
]


class FitsBeginError(Exception):
    """A drawing has checked its options by then, and its fits are slow."""


def arguments_for(function):
    from anndata import AnnData
    from sklearn.decomposition import PCA

    needed = {
        "data": DATA, "embedding": PICTURE, "embeddings": {"one": PICTURE}, "runs": {"one": [PICTURE]}, "k": 5,
        "labels": LABELS, "adata": AnnData(DATA, obsm={"X_umap": PICTURE}), "a": LABELS == 0, "b": LABELS == 1,
        "method": PCA(2) if function is corank.sweep else "pearson", "seeds": 1, "name": "qnx", "iterations": 1,
    }  # fmt: skip
    return {name: needed[name] for name in parameters_of(function) if name in needed}


@pytest.mark.parametrize("name", WITH_OPTIONS)
def test_a_function_refuses_no_option_that_it_lists(name, monkeypatch):
    monkeypatch.setattr("corank._api.draw.Contest", Mock(side_effect=FitsBeginError))
    function = FUNCTIONS[name]
    listed = set(parameters_of(function)) & OPTIONS
    assert {*USUAL, *(option for mode in MODES for option in mode)} == OPTIONS
    for options in (USUAL, *MODES):
        if given := {option: value for option, value in options.items() if option in listed}:
            with suppress(FitsBeginError):
                function(**arguments_for(function) | given)
