import numpy as np
import pytest
from descriptor_sounds import RATE_HZ

from timbrel.descriptors.frames import analyse
from timbrel.descriptors.segmentation import find_note_spans, split_into_notes


def build_runs(*pairs):
    return np.concatenate([np.full(count, value, float) for value, count in pairs])


@pytest.mark.parametrize(
    ("level_db", "midi", "expected"),
    [
        (build_runs((0, 40)), build_runs((60, 20), (62, 20)), [[0, 20], [20, 40]]),
        (build_runs((0, 40)), build_runs((60, 20), (72, 20)), [[0, 40]]),  # an octave error
        (build_runs((0, 40)), build_runs((60, 18), (67, 2), (60, 20)), [[0, 40]]),  # stray frames
        (
            build_runs((0, 40)),
            build_runs((60, 17), (55, 3), (64, 20)),
            [[0, 17], [17, 40]],
        ),  # an attack
        (build_runs((0, 19), (-12, 1), (0, 20)), build_runs((60, 40)), [[0, 19], [19, 40]]),
        (build_runs((0, 10), (-80, 20), (0, 10)), build_runs((60, 40)), [[0, 10], [30, 40]]),
        (build_runs((0, 200)), build_runs((60, 200)), [[0, 125], [125, 200]]),
        (build_runs((0, 40)), 60 + 0.4 * np.sin(np.arange(40) * 0.7), [[0, 40]]),  # vibrato
    ],
)
def test_split_into_notes_finds_expected_spans(level_db, midi, expected):
    assert split_into_notes(level_db, midi).tolist() == expected


def test_split_into_notes_returns_ordered_spans():
    rng = np.random.default_rng(0)
    for _ in range(200):
        count = rng.integers(1, 200)
        run_length = rng.integers(1, 9)
        level_db, midi = rng.normal(60, rng.choice([0.3, 20]), (2, count)).repeat(
            run_length, axis=1
        )
        spans = split_into_notes(level_db, midi)
        assert (np.diff(spans) > 0).all()
        assert (np.diff([0, *spans.ravel(), count * run_length]) >= 0).all()


def test_find_note_spans_splits_at_steps_onsets_and_silence():
    time_s = np.arange(3 * RATE_HZ) / RATE_HZ
    semitones = (time_s > 0.6) + 0.3 * np.sin(2 * np.pi * 6 * time_s)
    phase = 2 * np.pi * np.cumsum(300 * 2 ** (semitones / 12)) / RATE_HZ
    level = np.select([time_s < 1.2, time_s < 1.8, time_s < 2.3], [0.05, 0.3, 0], 0.3)
    spans_s = find_note_spans(analyse(level * (np.sin(phase) + np.sin(2 * phase)), RATE_HZ))
    np.testing.assert_allclose(spans_s, [(0, 0.6), (0.6, 1.2), (1.2, 1.8), (2.3, 3)], atol=0.07)
