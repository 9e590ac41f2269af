"""Complete a public function's signature and docstring from what is declared once, elsewhere."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import wraps
from typing import Any, TypeVar, cast, get_args

from corank._core.options import Options

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {declared.name: declared for declared in fields(Options)}
_MEANINGS = {name: declared.metadata["meaning"] for name, declared in _OPTIONS.items()} | {
    "data": "The original points, one a row: an array, a list, a DataFrame, a sparse matrix or a tensor.",
    "embedding": "The same points in the embedding, with any number of columns. Rows are paired by their index if "
    "both have one, and otherwise by position.",
    "path": "The file to write. A failed write leaves an older file whole.",
}

_HEADING = "Parameters\n----------\n"
_SECTION = re.compile(r"\n\n(?=[A-Z][\w ]+\n-+\n)")
_ENTRY = re.compile(r"^(\w[\w, ]*?)(?: : .*)?\n(?: .*\n)+", re.MULTILINE)
_LINE_WIDTH = 116


def documented(**shared: str) -> Callable[[Function], Function]:
    """Make a decorator that gives every parameter an entry in the docstring, and spells out `**options`.

    A parameter that the docstring does not describe gets its text from `shared`, or else from the options and the
    arguments that mean the same everywhere. `**options: Unpack[Group]` becomes the group's keys at run time, which is
    what `help` and notebooks read. Editors read the annotation itself.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        if "options" in signature.parameters:
            function = _with_options(function, signature)
        if function.__doc__:  # python -OO drops docstrings.
            names = [name for name in inspect.signature(function).parameters if name != "self"]
            function.__doc__ = _with_parameters(inspect.cleandoc(function.__doc__), names, _MEANINGS | shared)
        return function

    return decorate


def _with_options(function: Function, signature: inspect.Signature) -> Function:
    *parameters, options = signature.parameters.values()
    [group] = get_args(options.annotation)
    keywords = {
        name: inspect.Parameter(name, options.KEYWORD_ONLY, default=declared.default, annotation=declared.type)
        for name, declared in _OPTIONS.items()
        if name in group.__annotations__
    }
    # An option that does not apply gets through, so that the function can say why it refuses it.
    known = {*signature.parameters, *_OPTIONS} - {"options"}

    @wraps(function)
    def checked(*arguments: Any, **given: Any) -> Any:
        if unknown := [name for name in given if name not in known]:
            raise TypeError(
                f"Unknown option {unknown[0]!r}. The options of {function.__name__} are: {', '.join(keywords)}."
            )
        return function(*arguments, **given)

    checked.__signature__ = signature.replace(parameters=[*parameters, *keywords.values()])  # type: ignore[attr-defined]
    return cast(Function, checked)


def _with_parameters(docstring: str, names: Iterable[str], meanings: Mapping[str, str]) -> str:
    """Write the Parameters section anew, in the order of the signature."""
    summary, *sections = _SECTION.split(docstring)
    written = sections.pop(0).removeprefix(_HEADING) + "\n" if sections and sections[0].startswith(_HEADING) else ""
    # An entry may describe several parameters, and stands at the first of them.
    entries = {name: match[0] for match in _ENTRY.finditer(written) for name in match[1].split(", ")}
    ordered = [entries.get(name) or _entry(name, meanings[name]) for name in names]
    # An entry that matches no parameter stays in sight, where the tests find it.
    text = "".join(dict.fromkeys([*ordered, *entries.values()]))
    return "\n\n".join([summary, _HEADING + text.rstrip(), *sections])


def _entry(name: str, meaning: str) -> str:
    return f"{name}\n{textwrap.indent(textwrap.fill(meaning, _LINE_WIDTH), '    ')}\n"
