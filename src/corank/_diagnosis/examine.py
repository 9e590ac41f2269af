"""From a scene to a diagnosis: gather the evidence, let each kind of finding read it, and answer the claims."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from corank._core.errors import counted
from corank._core.types import Array, Floats
from corank._diagnosis import claims
from corank._diagnosis.classes import Classes
from corank._diagnosis.contacts import Contacts
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.gaps import as_gap
from corank._diagnosis.graph import Graph
from corank._diagnosis.kind import Fault, Kind
from corank._diagnosis.kinds import KINDS
from corank._diagnosis.regions import Map
from corank._diagnosis.scene import Scene
from corank._diagnosis.thresholds import RULES_VERSION
from corank._results.analysis import Analysis
from corank._results.diagnosis import Diagnosis
from corank._results.findings import Finding, Mark


def examine(analysis: Analysis, k: int, scene: Scene, spread: Map = map) -> Diagnosis:
    """`k` is that of the scores, and `spread` maps a function over items, perhaps on several threads."""
    evidence, graph = Evidence.of(scene, [str(each) for each in analysis._readout.classes], spread), scene.graph
    kept, findings, strays = analysis._readout.kept_rows, [], 0
    bearing: dict[str, list[Finding]] = defaultdict(list)
    is_explained, is_merged = np.zeros((2, scene.n), bool)
    for kind in KINDS.values():
        for fault in list(kind.find(evidence, is_explained)):
            findings.append(finding := _finding(kind, fault, graph, kept))
            strays += len(finding.rows) * fault.is_minor
            for name in () if fault.is_minor else kind.claims:
                bearing[name].append(finding)
            is_explained[fault.points] = True
            is_merged[fault.points] |= kind.name in ("merged", "scrambled")
    verdicts = {
        "neighbors": claims.neighbors_claim(bearing["neighbors"], evidence, analysis, k),
        "clusters": claims.clusters_claim(bearing["clusters"], evidence, strays),
        "distances": claims.distances_claim(bearing["distances"], evidence.layout),
        "sizes": claims.sizes_claim(bearing["sizes"], evidence.layout),
    }
    tables, notes = _tables(evidence, kept), []

    if evidence.names.classes and scene.classes.max() >= 0:
        classes = Classes.of(evidence)
        faults = list(classes.faults())
        overlaps = [_finding(KINDS["merged"], fault, graph, kept) for fault in faults]
        findings += [own for own, fault in zip(overlaps, faults, strict=True) if is_merged[fault.points].mean() < 0.9]
        pairs = int(classes.overlap.sum())
        text = f"The picture mixes {counted(pairs, 'pair')} far more than the data does." if pairs else "None overlap."
        verdicts["classes"] = claims.claim("classes", overlaps, "yes", text, {"overlapping_pairs": pairs})
        tables["pairs.class"], notes = _pairs(classes.contacts, classes.overlap), classes.notes()

    names, sizes = evidence.names.islands, np.bincount(tables["islands"]).tolist()
    gaps = tuple(
        as_gap(gap.border, gap.is_direct, (names[gap.first], names[gap.second]), (sizes[gap.first], sizes[gap.second]))
        for gap in evidence.gaps
    )
    findings.sort(key=lambda finding: -finding.severity)
    return Diagnosis(analysis, k, verdicts, tuple(findings), tuple(notes), RULES_VERSION, tuple(names), tables, gaps)


def _finding(kind: Kind, fault: Fault, graph: Graph, kept: Array) -> Finding:
    def rows_of(sets: Sequence[Array]) -> list[Array]:
        number = np.full(graph.n, -1, np.int32)
        for place, points in enumerate(sets):
            number[points] = place
        chosen = np.flatnonzero(number[graph.point_of] >= 0)
        places = number[graph.point_of[chosen]]
        return np.split(kept[chosen[np.argsort(places, kind="stable")]], np.bincount(places).cumsum()[:-1])

    [rows], marks = rows_of([fault.points]), tuple(map(Mark, fault.marks, rows_of(list(fault.marks.values()))))
    # The root keeps a clear fault in a small group from vanishing.
    severity = float(fault.strength * min(1, (fault.affected or len(rows)) / len(kept)) ** 0.25)
    shown: dict[str, Any] = {"marks": marks, "links": kept[graph.rows[fault.links]], "links_mean": kind.links_mean}
    figures = {name: np.asarray(value).item() for name, value in fault.figures.items()}
    return Finding(
        kind.name, tuple(fault.groups), rows, severity, fault.text, figures, kind.title, kind.remedy, **shown
    )


def _tables(evidence: Evidence, kept: Array) -> dict[str, Array]:
    """Give what a diagnosis saves of its evidence, for the ranked rows."""
    scene, graph, gaps = evidence.scene, evidence.scene.graph, evidence.gaps
    factors = np.full(scene.n, np.nan)
    for members, factor in zip(evidence.layout.members, evidence.layout.size_factors[0], strict=True):
        factors[members] = factor
    contacts = Contacts.of(scene, evidence.islands)
    false = {(gap.first, gap.second) for gap in gaps if gap.border.verdict == "continuous"}
    is_false = np.array([pair in false for pair in zip(contacts.a.tolist(), contacts.b.tolist(), strict=True)], bool)
    rows = [(gap.first, gap.second, gap.is_adjacent, *kept[graph.rows[list(gap.ends)]]) for gap in gaps]
    is_inner = evidence.islands[scene.real] == evidence.islands[:, None]
    return {
        "islands": evidence.islands[graph.point_of].astype(np.int64),
        "regions": evidence.regions[graph.point_of],
        "size_factors": factors[graph.point_of],
        "neighbors_kept": np.bincount(evidence.islands, is_inner.mean(axis=1)) / np.bincount(evidence.islands),
        "pairs.island": _pairs(contacts, is_false),
        "gaps": np.array(rows, np.int64).reshape(-1, 5),
    }


def _pairs(contacts: Contacts, is_faulty: Array) -> Floats:
    figures = contacts.in_data, contacts.in_picture, contacts.links_in_data, contacts.links_in_picture
    return np.column_stack([contacts.a, contacts.b, *figures, is_faulty]).astype(np.float64)
