"""The questions that people ask of a picture. A "no" comes only from a finding, and a "yes" only from evidence."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from corank._core.errors import counted
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.layout import Layout
from corank._diagnosis.names import in_a_list, listed, percent, times
from corank._diagnosis.thresholds import FEWEST_GROUPS, MOSTLY, NEARLY_ALL, NEARLY_RIGHT, SEVERE, TRUSTWORTHY
from corank._results.analysis import Analysis
from corank._results.findings import Claim, Finding
from corank._results.gap import GAP_OF_VERDICT

QUESTIONS = {
    "neighbors": "Are points that are drawn side by side alike?",
    "clusters": "Are the gaps real, and is each island one group?",
    "distances": "Are groups that are drawn closer more alike?",
    "sizes": "Is a group that is drawn larger more varied?",
    "classes": "Are classes that the data keeps apart drawn apart?",
}
_LUCK = 0.8  # Over the root of n, this is about two standard errors of the agreement.


def claim(name: str, findings: Sequence[Finding], verdict: str, text: str, figures: dict[str, float]) -> Claim:
    """`verdict` holds if no finding bears on the claim."""
    if findings:
        verdict = "no" if any(finding.severity >= SEVERE for finding in findings) else "partly"
    return Claim(verdict, text, figures, QUESTIONS[name])


def neighbors_claim(findings: Sequence[Finding], evidence: Evidence, analysis: Analysis, k: int) -> Claim:
    trust, kept = analysis.trustworthiness(k), analysis.qnx(k)
    rank = float(np.median(analysis._readout.neighbor_lists.ranks_in_data[:, :k]))
    text = (
        f"Of a point's {k} nearest in the picture, {k * kept:.1f} are among its {k} nearest in the data, and a "
        f"typical one ranks {rank:,.0f} of {analysis.n_ranked - 1:,} there."
    )
    figures = {"k": k, "trustworthiness": trust, "qnx": kept, "median_rank_in_data": rank}
    if not findings and evidence.agreement.share < 0.5 + _LUCK / np.sqrt(evidence.scene.n) and trust < TRUSTWORTHY:
        return claim("neighbors", findings, "unknown", f"{text} With so few points, that may be luck.", figures)
    return claim("neighbors", findings, "yes" if trust >= TRUSTWORTHY else "partly", text, figures)


def clusters_claim(findings: Sequence[Finding], evidence: Evidence, strays: int) -> Claim:
    """`strays` counts the rows of findings that are too small to change the verdict."""
    islands, n = len(evidence.names.islands), len(evidence.scene.graph.point_of)
    gaps = Counter(GAP_OF_VERDICT[gap.border.verdict] for gap in evidence.gaps)
    words = {"false": "false", "unknown": "undecided", "exaggerated": "real but exaggerated", "real": "real"}
    if islands == 1:
        verdict, text = "unknown", "The picture is one island, with no gap to judge."
        text += " Its lobes and holes are not judged." * (not findings)
    else:
        is_flawed = gaps["false"] or any(gap.border.is_narrow for gap in evidence.gaps)
        verdict = "unknown" if gaps["unknown"] else "partly" if is_flawed else "yes"
        if len(gaps) == 1:
            text = "the gap is" if gaps.total() == 1 else f"all {gaps.total():,} gaps are".replace("all 2 ", "both ")
            text += f" {words[next(iter(gaps))]}"
        else:
            counts = [f"{gaps[name]:,} {word}" for name, word in words.items() if gaps[name]]
            text = f"{gaps.total():,} gaps: {listed(counts)}"
        text = f"It has {islands:,} islands, and {text}."
        if verdict == "yes" and not findings and (shared := evidence.shared_islands):
            where = in_a_list([evidence.names.islands[island] for island in shared])
            verdict, text = "partly", f"{text} But groups that are separate in the data meet in {where}."
    if others := [finding for finding in findings if finding.kind != "split" or not gaps["false"]]:
        share = len(np.unique(np.concatenate([finding.rows for finding in others]))) / n
        titles = listed(list(dict.fromkeys(finding.title.lower() for finding in others))[:2])
        text += f" At {percent(share)} of the points, {titles}."
    elif strays and not findings:
        text += f" That leaves out {counted(strays, 'stray point')}."
    figures: dict[str, float] = {"islands": islands} | {f"{name}_gaps": gaps[name] for name in words}
    return claim("clusters", findings, verdict, text, figures)


def distances_claim(findings: Sequence[Finding], layout: Layout) -> Claim:
    tally, figures = layout.distance_tally, {"groups": float(len(layout.names))}
    if len(layout.names) < 3:
        return claim("distances", findings, "unknown", "It takes three whole groups.", figures)
    if not tally.cases:
        return claim("distances", findings, "unknown", "All groups are drawn about equally far apart.", figures)
    share = tally.share
    figures |= {"cases": tally.cases, "share_that_holds": share.value, "low": share.low, "high": share.high}
    text = f"Where one is drawn clearly nearer, the data agrees in {tally.holding:,} of {counted(tally.cases, 'case')}"
    if findings:
        return claim(
            "distances",
            findings,
            "no",
            f"{findings[0].title}. {text}." if share.high >= MOSTLY else f"{text}.",
            figures,
        )
    if share.high < NEARLY_ALL and len(layout.names) >= FEWEST_GROUPS:
        return claim("distances", findings, "partly", f"{text}.", figures)
    if share.low >= MOSTLY and share.value >= NEARLY_ALL:
        return claim("distances", findings, "yes", f"{text}.", figures)
    return claim("distances", findings, "unknown", f"{text}, which does not settle it.", figures)


def sizes_claim(findings: Sequence[Finding], layout: Layout) -> Claim:
    values, lows, highs = layout.size_factors
    count, tally = int(np.count_nonzero(~np.isnan(values))), layout.size_tally
    if not count:
        return claim("sizes", findings, "unknown", "It takes two whole groups that have a size.", {"groups": 0})
    worst, surely = (float(np.nanmax(np.fmax(up, 1 / down))) for up, down in ((values, values), (lows, highs)))
    figures = {"groups": count, "largest_factor": worst, "cases": tally.cases, "share_that_holds": tally.share.value}
    text = f"Beside each other, the {count:,} groups are drawn up to {times(worst)} too large or too small"
    if findings or surely >= NEARLY_RIGHT:
        return claim("sizes", findings, "partly", f"{text}.", figures)
    if count >= FEWEST_GROUPS and worst < NEARLY_RIGHT:
        return claim(
            "sizes", findings, "yes", f"All {count:,} groups are within {times(worst)} of their size.", figures
        )
    return claim("sizes", findings, "unknown", f"{text}, which is too little to go by.", figures)
