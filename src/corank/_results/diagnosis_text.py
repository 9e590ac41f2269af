"""A diagnosis in words: for a terminal, and for a paper."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence

from corank._core.errors import counted
from corank._core.printable import printable
from corank._measures.sources import source_of
from corank._results import text
from corank._results.analysis import Analysis
from corank._results.findings import Claim, Finding
from corank._results.gap import GAP_OF_VERDICT, Gap
from corank._results.methods import listed

_LINES_OF_FINDINGS = 14
_GAP_INDENT, _MOST_TITLES = 15, 8
# What a caption calls the subject of each claim.
_READINGS = {"distances": "distances between groups", "sizes": "the sizes of groups"}


def heading(analysis: Analysis) -> str:
    origin = analysis._origin
    words = f"What this picture of {analysis.n_ranked:,} points shows"
    if dropped := origin.n_rows - analysis.n_ranked:
        words += f" ({counted(dropped, 'row')} dropped)"
    words += f" of {origin.options.get('representation', 'the data')}, by {origin.options['metric']} distance"
    words += " between standardized columns" * (origin.options.get("scale") == "standard")
    return words + (", from approximate neighbors and ranks:" if analysis.approximate else ":")


def printed(
    analysis: Analysis,
    claims: Mapping[str, Claim],
    titles: Mapping[str, str],
    gaps: Sequence[Gap],
    findings: Sequence[Finding],
    notes: Sequence[str],
) -> str:
    lines = _wrapped("", heading(analysis))
    for claim in claims.values():
        lines += _wrapped(f"  {claim.verdict:<8}", f"{claim.question} {claim.text}")
    if named := [f"{name}: {title}" for name, title in titles.items() if title][:_MOST_TITLES]:
        lines += ["", *_wrapped("Islands: ", "; ".join(named))]
    lines += ["", "Gaps between islands:", *_gap_lines(gaps)] if gaps else []
    lines += ["", f"{counted(len(findings), 'finding')}, worst first:" if findings else f"{no_findings(claims)}."]
    lines += _finding_lines(findings)
    lines += [line for note in notes for line in _wrapped("Note: ", note)]
    return "\n".join([*lines, *(f"Warning: {printable(message)}" for message in analysis.warnings)])


def no_findings(claims: Mapping[str, Claim]) -> str:
    """Gaps may be exaggerated, and sizes a little off, with no finding."""
    is_flawed = any(claim.verdict == "partly" for name, claim in claims.items() if name != "neighbors")
    return "No single fault stands out" if is_flawed else "No fault was found"


def _wrapped(start: str, content: str) -> list[str]:
    return textwrap.wrap(printable(content), text.LINE_WIDTH, initial_indent=start, subsequent_indent=" " * len(start))


def _gap_lines(gaps: Sequence[Gap]) -> list[str]:
    """Give each verdict a line or two, with as many of its gaps as fit."""
    lines = []
    for verdict, word in GAP_OF_VERDICT.items():
        pairs = [
            " | ".join(f"class {name}" if name.isdigit() else name for name in gap.names)
            for gap in gaps
            if gap.verdict == verdict
        ]
        room = (text.LINE_WIDTH - _GAP_INDENT) * 2 - 35
        count = max(1, sum(len("; ".join(pairs[: number + 1])) <= room for number in range(min(len(pairs), room))))
        more = f"; and {len(pairs) - count:,} more" * (len(pairs) > count)
        lines += _wrapped(f"  {word}".ljust(_GAP_INDENT), "; ".join(pairs[:count]) + more)
    return lines


def _finding_lines(findings: Sequence[Finding]) -> list[str]:
    lines: list[str] = []
    advised = {""}
    for number, finding in enumerate(findings, 1):
        start = f"  {number} {finding.kind:<10}"
        entry = _wrapped(start, finding.text)
        entry += [] if finding.remedy in advised else _wrapped(" " * len(start), f"Remedy: {finding.remedy}")
        if lines and len(lines + entry) > _LINES_OF_FINDINGS:
            return [*lines, f"  ... and {len(findings) - number + 1:,} milder."]
        lines += entry
        advised.add(finding.remedy)
    return lines


def caption(claims: Mapping[str, Claim], findings: Sequence[Finding], gaps: Sequence[Gap], islands: int) -> str:
    """Promise only what has a "yes"."""
    neighbors = claims["neighbors"]
    alike = {"yes": "are alike", "partly": "are only partly alike"}.get(neighbors.verdict, "need not be alike")
    sentences = [
        f"Points drawn side by side {alike} in the data (trustworthiness "
        f"{neighbors.evidence['trustworthiness']:.2f} at k = {neighbors.evidence['k']})."
    ]
    counts = Counter(gap.verdict for gap in gaps)
    words = {
        "separate": "real",
        "touching": "real but exaggerated",
        "continuous": "not in the data",
        "unknown": "undecided",
    }
    if islands == 1:
        about = "The picture shows no separate groups"
    elif not gaps:
        about = f"The gaps between its {islands:,} islands were not judged one by one"
    elif len(counts) == 1:
        about = f"The {'gap' if len(gaps) == 1 else 'gaps'} between its {islands:,} islands "
        about += f"{'is' if len(gaps) == 1 else 'are'} {words[gaps[0].verdict]}"
    else:
        parts = [
            f"{counts[key]:,} {'is' if counts[key] == 1 else 'are'} {word}"
            for key, word in words.items()
            if counts[key]
        ]
        about = f"Of the {len(gaps):,} gaps between its {islands:,} islands, {listed(parts)}"
    others = [each.title.lower() for each in findings if each.kind not in ("split", "size", "distance")]
    sentences.append(about + (f"; {listed(list(dict.fromkeys(others)))}." if others else "."))
    held, others = (
        [what for name, what in _READINGS.items() if (claims[name].verdict == "yes") == holds]
        for holds in (True, False)
    )
    readings = [f"{listed(held)} follow the data"] if held else []
    readings += [f"{listed(others)} should not be interpreted"] if others else []
    last = ", but ".join(readings)
    return " ".join([*sentences, f"{last[0].upper()}{last[1:]}."])


def method(analysis: Analysis, k: int, rules_version: int) -> str:
    classes = " and the given classes" * bool(analysis._origin.classes)
    words = (
        f"The picture was diagnosed at k = {k} under version {rules_version} of corank's rules, by comparing the "
        f"neighbors, sizes and gaps of the islands of the picture{classes} with those in the reference space."
    )
    if rules_version > 1 and (paga := source_of("paga")):
        words += (
            " A gap was called false where neither the links between mutual nearest neighbors nor the spread of the "
            "points at its border thinned out beyond chance, and real where either did. Overlap was measured by a "
            f"mixing ratio close to the connectivity of PAGA ({paga.in_text})."
        )
    return words
