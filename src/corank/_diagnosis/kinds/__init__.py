"""The table of kinds of finding: one module each. It drives the claims, `--fail-on`, the plots and the report."""

import importlib
import pkgutil

from corank._diagnosis.kind import Kind

_FOUND = [importlib.import_module(f"{__name__}.{module.name}").KIND for module in pkgutil.iter_modules(__path__)]
KINDS: dict[str, Kind] = {kind.name: kind for kind in sorted(_FOUND, key=lambda kind: kind.turn)}
