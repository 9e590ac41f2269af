"""Saved results: a NumPy zip archive of arrays and one JSON header. docs/saving.md gives the format."""

import json
import os
import zipfile
import zlib
from typing import Any, NamedTuple

import numpy as np

from corank._core.atomic import replacing
from corank._core.errors import InputError
from corank._core.json_values import decode, decode_index, encode, encode_index
from corank._core.origin import Origin
from corank._core.plan import Plan
from corank._core.record import Record
from corank._core.types import Array

FORMAT_VERSION = 5

# By the name of each embedding.
Results = dict[str, tuple[Record, Origin]]


class Annex(NamedTuple):
    """What a result holds besides its analyses."""

    described: dict[str, Any]
    arrays: dict[str, Array]


def write(kind: str, results: Results, path: str | os.PathLike[str], annex: Annex | None = None) -> None:
    """What the embeddings have in common is stored once. In a Comparison made by hand, that may be nothing."""
    members: dict[str, Array] = {}
    common: dict[str, Any] = {}
    entries = []
    for number, (name, (record, origin)) in enumerate(results.items()):
        arrays = {
            "kept": origin.kept,
            "queries": record.queries,
            "codes": record.codes,
            "coordinates": origin.embedding,
        }
        for key, array in (arrays | record.arrays).items():
            if array is None:
                continue
            if _is_common(key) and number == 0:
                members[key] = array
            elif not (_is_common(key) and key in members and np.array_equal(members[key], array, equal_nan=True)):
                members[f"{number}/{key}"] = array
        described = _describe(record.plan, origin)
        common = common or described
        own = {key: value for key, value in described.items() if value != common[key]}
        entries.append({"name": name, "warnings": origin.warnings, "arrays": list(record.arrays)} | own)
    if annex:
        members |= {f"annex/{key}": array for key, array in annex.arrays.items()}
        common["annex"] = annex.described
    header = {
        "format": "corank",
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "members": list(members),
        "embeddings": entries,
    } | common
    stored: dict[str, Any] = {"header": np.frombuffer(json.dumps(header, allow_nan=False).encode(), np.uint8)} | members
    with replacing(path) as stream:
        np.savez(stream, **stored)


def _is_common(key: str) -> bool:
    return key in ("kept", "queries", "codes", "reference.kept", "reference.codes") or key.startswith("data.")


def _describe(plan: Plan, origin: Origin) -> dict[str, Any]:
    return {
        "corank_version": origin.version,
        "plan": {
            "n": plan.n,
            "depth": plan.depth,
            "local_k": plan.local_k,
            "checkpoints": plan.checkpoints,
            "extra": sorted(plan.extra),
            "n_new": plan.n_new,
            "is_approximate": plan.is_approximate,
            "has_lengths": plan.has_lengths,
        },
        "n_rows": origin.n_rows,
        "options": origin.options,
        "classes": list(map(encode, origin.classes)),
        "index": encode_index(origin.index),
    }


def read(path: str | os.PathLike[str]) -> tuple[str, Results, Annex]:
    """What `write` was given. Nothing in the file is ever run."""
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


def _restore(header: dict[str, Any], members: dict[str, Array]) -> tuple[str, Results, Annex]:
    index, analyses = decode_index(header.get("index")), {}
    for number, entry in enumerate(header["embeddings"]):
        own, prefix = header | entry, f"{number}/"
        arrays = members | {key.removeprefix(prefix): array for key, array in members.items() if key.startswith(prefix)}
        stored = own["plan"]
        plan = Plan(
            stored["n"],
            stored["depth"],
            tuple(stored["local_k"]),
            tuple(stored["checkpoints"]),
            frozenset(stored["extra"]),
            stored.get("n_new"),
            stored.get("is_approximate", False),
            stored.get("has_lengths", True),
        )
        origin = Origin(
            own["n_rows"],
            arrays["kept"],
            decode_index(entry["index"]) if "index" in entry else index,
            tuple(map(decode, own["classes"])),
            {"scale": None} | own["options"],  # which formats 1 to 4 lack
            own["corank_version"],
            tuple(entry["warnings"]),
            arrays.get("coordinates"),
        )
        codes = arrays["codes"] if origin.classes else None
        record = Record(plan, arrays["queries"], codes, {key: arrays[key] for key in entry["arrays"]})
        analyses[entry["name"]] = record, origin
    arrays = {key.removeprefix("annex/"): array for key, array in members.items() if key.startswith("annex/")}
    return header["kind"], analyses, Annex(header.get("annex", {}), arrays)
