"""Join the modules in `scripts/` into one script, since a single file has nowhere to import from.

They may use only `import { names } from "./module.js"` and `export` before a function, a class or a const, and no two
may export the same name.
"""

import re
from graphlib import TopologicalSorter
from importlib.resources import files

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def own_script() -> str:
    folder = files(__package__) / "scripts"
    sources = {each.name: each.read_text("utf-8") for each in folder.iterdir() if each.name.endswith(".js")}
    order = TopologicalSorter({name: _IMPORT.findall(sources[name]) for name in sorted(sources)}).static_order()
    return "".join(_in_a_scope(sources[name]) for name in order)


def _in_a_scope(source: str) -> str:
    names = ", ".join(name for _, name in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub("", source))
    return f"const {{ {names} }} = (() => {{\n{body}return {{ {names} }};\n}})();\n"


def library_script() -> str:
    """D3, under its license."""
    folder = files(__package__) / "vendor"
    return f"/*\n{(folder / 'd3.LICENSE').read_text('utf-8')}*/\n{(folder / 'd3.min.js').read_text('utf-8')}"
