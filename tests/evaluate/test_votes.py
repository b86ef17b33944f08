import pandas as pd
import pytest

from timbrel.evaluate.votes import compute_confidence_ratio, mark_confident_half, vote_recordings


def test_vote_recordings_uses_probabilities_only_for_ties():
    probabilities = pd.DataFrame({"a": [0.6, 0.1, 0.51, 0.51, 0.0]}).eval("b = 1 - a")
    assert vote_recordings(probabilities, list("xxyyy")).to_dict() == {"x": "b", "y": "a"}


def test_mark_confident_half_marks_windows_within_each_recording():
    ratios = compute_confidence_ratio([[0.6, 0.3, 0.1], [0.2, 0.2, 0.6], [0.5, 0.5, 0.0]])
    assert ratios == pytest.approx([2, 3, 1])
    assert list(mark_confident_half(ratios, list("xxy"))) == [False, True, True]
