import numpy as np
import pandas as pd
import pytest

from timbrel.evaluate import multipitch


def test_count_frame_matches_counts_unison_twice_and_skips_rests():
    times_s = np.arange(3) * 0.01
    tracks_hz = [440, 440, 0], [440, 220, 0]
    parts = [pd.DataFrame({"time_s": times_s, "f0_hz": f0_hz}) for f0_hz in tracks_hz]
    estimated = times_s, [np.array([440.0]), np.array([222.0, 470.0]), np.array([])]
    counts = multipitch.count_frame_matches(multipitch.merge_tracks(parts), estimated)
    assert counts == (2, 3, 4)
    assert counts.compute_scores() == pytest.approx(
        {"precision": 2 / 3, "recall": 0.5, "f_measure": 4 / 7}
    )


def test_count_note_matches_uses_only_onset_and_pitch():
    annotated = pd.DataFrame({"start_s": [0.0, 1, 2], "end_s": [1.0, 2, 3], "midi": [60, 62, 64]})
    estimated = annotated.assign(start_s=[0.04, 1.06, 2], end_s=9.0, midi=[60.3, 62, 65])
    assert multipitch.count_note_matches(annotated, estimated) == (1, 3, 3)
    assert multipitch.count_note_matches(annotated, estimated[:0]) == (0, 0, 3)
