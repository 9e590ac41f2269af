"""The four things that people read from a picture, each with a verdict."""

from collections.abc import Sequence

import numpy as np

from corank._core.errors import counted
from corank._diagnosis.layout import SIZE_FACTOR, Layout
from corank._diagnosis.names import percent
from corank._results.analysis import Analysis
from corank._results.findings import Claim, Finding

_TRUSTWORTHY, _PARTLY_TRUSTWORTHY = 0.93, 0.75
_SEVERE = 0.5
_MOSTLY, _HARDLY = 0.85, 0.6  # shares of comparisons that hold
_MISPLACED_THAT_MATTER = 0.01
_NEARLY_RIGHT = 1.4  # as a factor of size


def _verdict(findings: Sequence[Finding], share_that_holds: float = 1) -> str:
    if share_that_holds < _HARDLY or any(finding.severity >= _SEVERE for finding in findings):
        return "no"
    return "partly" if findings or share_that_holds < _MOSTLY else "yes"


def _share(holding: int, cases: int) -> float:
    """As if two more had held, so that one miss among very few is no ground for a "no"."""
    return (holding + 2) / (cases + 2)


def _of_kind(findings: Sequence[Finding], *kinds: str) -> list[Finding]:
    return [finding for finding in findings if finding.kind in kinds]


def neighbors_claim(analysis: Analysis, k: int) -> Claim:
    trust, kept = analysis.trustworthiness(k), analysis.qnx(k)
    rank = float(np.median(analysis._record.arrays["embedding.ranks_in_data"][:, :k]))
    verdict = "yes" if trust >= _TRUSTWORTHY else "partly" if trust >= _PARTLY_TRUSTWORTHY else "no"
    text = (
        f"Of a point's {k} nearest in the picture, {k * kept:.1f} are among its {k} nearest in the data, and a "
        f"typical one ranks {rank:,.0f} of {analysis.n_ranked - 1:,} there."
    )
    return Claim(verdict, text, {"k": k, "trustworthiness": trust, "qnx": kept, "median_rank_in_data": rank})


def clusters_claim(findings: Sequence[Finding], n_islands: int, n: int) -> Claim:
    faults = _of_kind(findings, "split", "merged")
    at_fault = len(np.unique(np.concatenate([np.zeros(0, int), *(finding.rows for finding in faults)]))) / n
    strays = sum(len(finding.rows) for finding in _of_kind(findings, "misplaced")) / n
    verdict = "partly" if not faults and strays >= _MISPLACED_THAT_MATTER else _verdict(faults)
    kinds = " or ".join(kind for kind in ("split", "merged") if _of_kind(findings, kind))
    text = f"The picture has {counted(n_islands, 'island')}"
    if faults:
        text += f", and has {kinds} groups that hold {percent(at_fault)} of the points."
    else:
        text += ", and no false gap or overlap was found"
        text += f", but {percent(strays)} of the points are misplaced." if verdict == "partly" else "."
    return Claim(verdict, text, {"islands": n_islands, "share_split_or_merged": at_fault, "share_misplaced": strays})


def distances_claim(findings: Sequence[Finding], layout: Layout) -> Claim:
    evidence: dict[str, float] = {"groups": len(layout.names)}
    if len(layout.names) < 3:
        return Claim("unknown", "It needs three whole groups.", evidence)
    holding, cases = layout.distance_agreement()
    if not cases:
        return Claim("unknown", "All groups are drawn about equally far apart.", evidence)
    text = f"The data agrees in {holding:,} of the {cases:,} cases where the picture shows one group clearly nearer."
    verdict = _verdict(_of_kind(findings, "distance"), _share(holding, cases))
    return Claim(verdict, text, evidence | {"cases": cases, "share_that_holds": holding / cases})


def sizes_claim(findings: Sequence[Finding], layout: Layout) -> Claim:
    evidence: dict[str, float] = {"groups": len(layout.names)}
    if np.isnan(factors := layout.size_factors).all():
        return Claim("unknown", "It needs two whole groups that have a size.", evidence)
    worst = float(np.nanmax(np.fmax(factors, 1 / factors)))
    holding, cases = layout.size_agreement()
    evidence |= {"largest_factor": worst, "cases": cases, "share_that_holds": holding / cases if cases else 1.0}
    text = f"Sizes are off by up to {worst:,.1f} times"
    if cases:
        text += f", and the group drawn clearly larger is the more varied in {holding:,} of {counted(cases, 'pair')}"
    # Where sizes are nearly right, the order of two that are alike is a matter of chance.
    verdict = _verdict(_of_kind(findings, "size"), _share(holding, cases) if worst >= _NEARLY_RIGHT else 1)
    return Claim("partly" if verdict == "yes" and worst >= SIZE_FACTOR else verdict, text + ".", evidence)
