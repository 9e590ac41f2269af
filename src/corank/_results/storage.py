"""Saved results: a NumPy zip archive of arrays and one JSON header. docs/saving.md gives the format."""

import json
import os
import zipfile
import zlib
from dataclasses import asdict
from typing import Any

import numpy as np

from corank._atomic import replacing
from corank._errors import InputError
from corank._measures.record import Record
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison, as_mapping
from corank._results.json_values import decode, decode_index, encode, encode_index
from corank._results.origin import Origin
from corank._tallies.job import Plan
from corank._types import Array

FORMAT_VERSION = 1


def save(result: Analysis | Comparison, path: str | os.PathLike[str]) -> None:
    analyses = as_mapping(result)
    first = next(iter(analyses.values()))
    record, origin = first._record, first._origin
    arrays: dict[str, Any] = {"kept": origin.kept, "queries": record.queries, "codes": record.codes}
    for number, analysis in enumerate(analyses.values()):
        arrays[f"{number}/coordinates"] = analysis._origin.embedding
        arrays |= {_member(number, name): array for name, array in analysis._record.arrays.items()}
    arrays = {name: array for name, array in arrays.items() if array is not None}
    header = {
        "format": "corank",
        "format_version": FORMAT_VERSION,
        "kind": type(result).__name__,
        "corank_version": origin.version,
        "members": list(arrays),
        "plan": asdict(record.plan) | {"extra": sorted(record.plan.extra)},
        "n_rows": origin.n_rows,
        "options": origin.options,
        "classes": list(map(encode, origin.classes)),
        "index": encode_index(origin.index),
        "embeddings": [
            {"name": name, "warnings": analysis.warnings, "arrays": list(analysis._record.arrays)}
            for name, analysis in analyses.items()
        ],
    }
    with replacing(path) as stream:
        np.savez(stream, header=np.frombuffer(json.dumps(header, allow_nan=False).encode(), np.uint8), **arrays)


def _member(number: int, name: str) -> str:
    """What belongs to the data is stored once for all embeddings."""
    return name if name.startswith("data.") else f"{number}/{name}"


def load(path: str | os.PathLike[str]) -> Analysis | Comparison:
    """Read what `Analysis.save` or `Comparison.save` wrote. Nothing in the file is ever run."""
    with open(path, "rb") as stream:
        try:
            with np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
                # NumPy stops reading where a member's own header says, which may be before the checksum.
                if zipfile.ZipFile(stream).testzip() is not None:
                    raise ValueError("a checksum fails")
                header = json.loads(archive["header"].tobytes())
                if header["format_version"] > FORMAT_VERSION:
                    raise InputError(
                        f"{path} has format version {header['format_version']}, from a newer corank. This one "
                        f"reads up to version {FORMAT_VERSION}: upgrade corank to open it."
                    )
                return _restore(header, {name: archive[name] for name in header["members"]})
        except InputError:
            raise
        except (
            zipfile.BadZipFile,
            zlib.error,
            ValueError,
            LookupError,
            TypeError,
            EOFError,
            OSError,
            RuntimeError,
        ) as error:
            raise InputError(f"{path} is damaged, or is not a saved corank result ({error}).") from error


def _restore(header: dict[str, Any], arrays: dict[str, Array]) -> Analysis | Comparison:
    stored = header["plan"]
    plan = Plan(
        stored["n"],
        stored["depth"],
        tuple(stored["local_k"]),
        tuple(stored["checkpoints"]),
        frozenset(stored["extra"]),
    )
    index, classes = decode_index(header["index"]), tuple(map(decode, header["classes"]))
    analyses = {}
    for number, entry in enumerate(header["embeddings"]):
        own = {name: arrays[_member(number, name)] for name in entry["arrays"]}
        origin = Origin(
            header["n_rows"],
            arrays["kept"],
            index,
            classes,
            header["options"],
            header["corank_version"],
            tuple(entry["warnings"]),
            arrays.get(f"{number}/coordinates"),
        )
        analyses[entry["name"]] = Analysis(Record(plan, arrays["queries"], arrays.get("codes"), own), origin)
    return Comparison(analyses) if header["kind"] == "Comparison" else analyses["embedding"]
