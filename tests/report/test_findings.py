"""What a diagnosis shows on the page, in a real browser."""

import numpy as np
import pandas as pd
import pytest

from corank._report.groupings import GROUP_COLORS
from corank._results import display

from .cases import torn
from .reader import has_color

pytestmark = pytest.mark.engines("array")


def test_a_finding_draws_itself(read):
    diagnosis = torn()
    reader, analysis = read(diagnosis), diagnosis.analysis
    assert [finding.kind for finding in diagnosis.findings] == ["split", "misplaced"]
    for part in (*diagnosis.claims.values(), *diagnosis.findings):
        assert part.text in reader.text("#answer")
    box = reader.page.locator("#answer").bounding_box()
    assert box["y"] + box["height"] < 800

    def is_linked_between(one, other):
        places, box = reader.places(analysis), reader.canvas().bounding_box()
        x = int((places[one, 0].mean() + places[other, 0].mean()) / 2 - box["x"])
        return (reader.pixels()[:, x].max(axis=1) < 200).any()

    left = np.flatnonzero(analysis.embedding[:, 0] < -6)
    right = np.setdiff1d(np.arange(200), left)
    colors = reader.colors(analysis)
    found = {int(np.argmax([has_color(colors[rows], each).mean() for each in GROUP_COLORS])) for rows in (left, right)}
    assert len(found) == 2
    assert has_color(colors[206:400], display.BACKGROUND).all()
    assert is_linked_between(left, right)
    assert "neighbors in the data" in reader.text("#selection-key")

    reader.click(".finding[data-number='1']")
    assert not is_linked_between(left, right)
    assert is_linked_between(np.arange(200, 206), np.arange(206, 400))
    assert pd.read_csv(reader.download("#download"))["row"].tolist() == diagnosis.findings[1].rows.tolist()
    reader.choose("#coloring", "continuity")
    assert reader.page.locator(".finding[aria-pressed=true]").count() == 0
