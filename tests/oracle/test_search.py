"""A seeded sample of `tools/dev search`."""

import sys

from support import ROOT

sys.path.append(str(ROOT / "tools/search"))
import search


def test_nothing_that_the_runtime_gets_right_is_made_wrong(bin_dir):
    report = search.search(bin_dir / "oracle_targets", 400)
    assert report.findings == []
    assert report.counts["simplified"] == 400
    assert min(report.counts["built"], report.counts["converted"]) > 300
    assert report.counts["of those, mended for the target"] > 15
