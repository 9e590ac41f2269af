"""Imports go one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import corank

PACKAGE = Path(corank.__file__).parent
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}

MAY_IMPORT = {
    "_version": set(),
    "_core": set(),
    "_measures": {"_core"},
    "_engines": {"_core", "_measures"},
    "_results": {"_core", "_measures"},
    "_io": {"_core", "_results"},
    "_explaining": {"_core", "_results"},
    "_diagnosis": {"_core", "_results", "_explaining"},
    "_api": {"_core", "_measures", "_engines", "_results", "_io", "_diagnosis", "_explaining", "_sweeping", "_drawing"},
    "_drawing": {"_core", "_engines"},
    "_sweeping": {"_core", "_engines"},
    "plot": {"_core", "_measures", "_results"},
    "_report": {"_core", "_measures", "_results", "plot"},
    "sneer": {"_core", "_measures", "_api"},
    "_cli": {"_core", "_measures", "_results", "_io", "_api", "_report", "plot"},
    "__main__": {"_cli"},
}
# A diagnosis answers new questions, which takes an engine.
DOORS_UPWARD = {"_results.diagnosis": "_api.inquiry"}


def imports_of(module):
    """All of them, also those inside functions."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return found


def own_imports_of(module):
    found = {name.removeprefix("corank.") for name in imports_of(module) if name.startswith("corank.")}
    return found & MODULES.keys() - {DOORS_UPWARD.get(module)}


@pytest.mark.parametrize("layer", sorted({module.partition(".")[0] for module in MODULES} - {"__init__"}))
def test_a_layer_imports_only_those_below_it(layer):
    for module in (module for module in MODULES if module.partition(".")[0] == layer):
        used = {name.partition(".")[0] for name in own_imports_of(module)}
        assert used <= MAY_IMPORT[layer] | {layer, "_version"}, module


def test_there_is_no_circle():
    order = TopologicalSorter({module: own_imports_of(module) for module in MODULES}).static_order()
    assert set(order) == set(MODULES)


def test_numba_stays_inside_the_compiled_engine_which_has_one_door():
    outside = [module for module in MODULES if not module.startswith("_engines.compiled")]
    assert not [
        module for module in outside if {name.split(".")[0] for name in imports_of(module)} & {"numba", "llvmlite"}
    ]
    doors = [module for module in outside if any("_engines.compiled" in name for name in own_imports_of(module))]
    assert doors == ["_engines.choose"]
