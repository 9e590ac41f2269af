"""A diagnosis as plain values and arrays, and back. docs/saving.md gives the format."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from corank._core.types import Array
from corank._results.analysis import Analysis
from corank._results.digest import Digest
from corank._results.findings import Claim, Finding, Mark
from corank._results.gap import Gap

# Under the first version of the rules, a claim was a statement.
_FIRST_CLAIMS = {
    "neighbors": "Points drawn side by side are alike.",
    "clusters": "Gaps are real, and what is drawn as one group is one group.",
    "distances": "Groups drawn closer are more alike.",
    "sizes": "A group drawn larger is more varied.",
}


def described(fields: Mapping[str, Any]) -> dict[str, Any]:
    """`fields` are those of a diagnosis."""
    findings = [
        {key: value for key, value in vars(each).items() if key not in ("marks", "links", "links_mean")}
        | {"evidence": dict(each.evidence)}
        for each in fields["findings"]
    ]
    return {
        "k": fields["k"],
        "rules_version": fields["rules_version"],
        "claims": {name: vars(claim) | {"evidence": dict(claim.evidence)} for name, claim in fields["claims"].items()},
        "findings": findings,
        "gaps": [gap.to_dict() for gap in fields["_gaps"]],
        "notes": list(fields["notes"]),
    }


def annex(fields: Mapping[str, Any], digest: Digest) -> tuple[dict[str, Any], dict[str, Array]]:
    header, (digested, arrays) = described(fields), digest.annex()
    for number, (entry, finding) in enumerate(zip(header["findings"], fields["findings"], strict=True)):
        entry |= {"marks": [[mark.name, len(mark.rows)] for mark in finding.marks], "links_mean": finding.links_mean}
        arrays[f"rows.{number}"], arrays[f"links.{number}"] = entry.pop("rows"), finding.links
        arrays[f"marks.{number}"] = np.concatenate([mark.rows for mark in finding.marks])
    positions = [side for gap in fields["_gaps"] for side in gap.positions]
    arrays["positions"] = np.concatenate([np.zeros(0, np.float32), *positions])
    arrays["position_counts"] = np.array([len(side) for side in positions], np.int64)
    return header | {"islands": fields["_island_names"], "digest": digested}, {**fields["_arrays"], **arrays}


def restored(analysis: Analysis, header: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
    """Give the fields of a diagnosis, but for its analysis."""
    if "rules_version" not in header:
        header, arrays = _from_first_rules(analysis, header, arrays)
    findings = []
    for number, entry in enumerate(header["findings"]):
        names, sizes = zip(*entry["marks"], strict=True)
        marks = tuple(map(Mark, names, np.split(arrays.pop(f"marks.{number}"), np.cumsum(sizes)[:-1])))
        as_arrays = {"rows": arrays.pop(f"rows.{number}"), "links": arrays.pop(f"links.{number}"), "marks": marks}
        findings.append(Finding(**entry | as_arrays | {"groups": tuple(entry["groups"])}))
    positions = np.split(arrays.pop("positions"), arrays.pop("position_counts").cumsum())
    return {
        "k": header["k"],
        "claims": {name: Claim(**claim) for name, claim in header["claims"].items()},
        "findings": tuple(findings),
        "notes": tuple(header["notes"]),
        "rules_version": header["rules_version"],
        "_island_names": tuple(header["islands"]),
        "_gaps": tuple(map(Gap._restored, header["gaps"], zip(positions[::2], positions[1::2], strict=False))),
        "_saved_digest": Digest.restored(header["digest"], arrays),
        "_arrays": arrays,
    }


def _from_first_rules(
    analysis: Analysis, header: dict[str, Any], arrays: dict[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Those judged no gap, and their findings had no marks, so each is marked by the islands that it lies in."""
    kept, findings, arrays = analysis._origin.kept, [], dict(arrays)
    bridges = kept[arrays.pop("bridges")]
    for number, entry in enumerate(header["findings"]):
        rows = arrays[f"rows.{number}"]
        islands = arrays["islands"][kept.searchsorted(rows)]
        marks = [[header["islands"][island], size] for island, size in enumerate(np.bincount(islands).tolist()) if size]
        arrays[f"marks.{number}"] = rows[np.argsort(islands, kind="stable")]
        arrays[f"links.{number}"] = bridges[np.isin(bridges, rows).all(axis=1) & (entry["kind"] == "split")]
        shown = {"title": entry["kind"].capitalize(), "remedy": "", "links_mean": "neighbors in the data"}
        findings.append(entry | shown | {"marks": marks})
    claims = {name: claim | {"question": _FIRST_CLAIMS[name]} for name, claim in header["claims"].items()}
    arrays |= {"gaps": np.zeros((0, 5), np.int64), "positions": np.zeros(0), "position_counts": np.zeros(0, np.int64)}
    added = {"rules_version": 1, "gaps": [], "digest": Digest().annex()[0]}
    return header | added | {"claims": claims, "findings": findings}, arrays
