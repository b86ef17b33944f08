import numpy as np
import pandas as pd
import pytest
from descriptor_sounds import RATE_HZ, synthesize_harmonics, synthesize_played_note

from timbrel import TimbrelError
from timbrel.descriptors import block, pooling, sets
from timbrel.descriptors.families import details
from timbrel.descriptors.frames import analyse
from timbrel.descriptors.pooling import compute_peak_db, pool, silent

SPANS_S = [(0, 1), (0.25, 1.25), (0.7, 0.8)]


@pytest.fixture(scope="module")
def frames():
    return analyse(synthesize_played_note(), RATE_HZ)


def test_pool_matches_weighted_statistics():
    names = (*sets.FULL, *details.NAMES)
    frames = analyse(synthesize_played_note(), RATE_HZ, names)
    table = pd.DataFrame(frames.values, frames.times_s, frames.names, float).iloc[2:60]
    level_db = table["energy.total_db"]
    loudness = np.maximum(10 ** (0.03 * (level_db - level_db.max())) - 10**-1.5, 0)
    onsets = loudness * (table["energy.rise"] ** 2 + 1e-4)
    actual = pool(frames, [(0.04, 1.2)], names).iloc[0]
    for name in (name for name in names if not name.endswith(".span")):
        column, statistic = name.rsplit(".", 1)
        weights = loudness
        if column.startswith(("harmonic.", "detail.")):
            weights = loudness * (table["harmonic.periodicity"] ** 2 + 1e-3)
        mean = np.average(table[column], weights=weights)
        moments = np.cov(table[column], table.index, aweights=weights, ddof=0)
        expected = {
            "mean": mean,
            "std": np.sqrt(moments[0, 0]),
            "attack": np.average(table[column], weights=onsets) - mean,
            "trend": moments[0, 1] / np.sqrt(moments[1, 1]),
        }
        assert actual[name] == pytest.approx(expected[statistic], rel=1e-4, abs=1e-5), name


def test_pool_excludes_octave_errors_from_f0():
    sound = np.concatenate(
        [synthesize_harmonics(200, duration_s=1), synthesize_harmonics(400, duration_s=0.2)]
    )
    actual = pool(analyse(sound, RATE_HZ), [(0, 2)]).iloc[0]
    assert actual["harmonic.f0_hz.mean"] == pytest.approx(200, rel=0.002)


def test_pool_uses_only_frames_of_span(frames, monkeypatch):
    monkeypatch.setattr(pooling, "_SPANS_PER_BATCH", 2)
    together = pool(frames, SPANS_S)
    for row, span in zip(together.to_numpy(), SPANS_S, strict=True):
        np.testing.assert_array_equal(pool(frames.drop_before(span[0]), [span]).iloc[0], row)


def test_pool_gives_finite_rows_for_silent_and_empty_spans():
    frames = analyse(
        np.concatenate([np.zeros(RATE_HZ), synthesize_harmonics(1000, [20], 1)]), RATE_HZ
    )
    spans_s = [(0, 0.5), (-2, -1), (1.5, 1.5), (1.501, 1.502), (0, np.inf), (5, 6)]
    assert np.isfinite(pool(frames, spans_s).to_numpy()).all()
    assert silent(frames, spans_s).tolist() == [True, True, False, False, False, False]
    assert compute_peak_db(frames, spans_s[:3]).tolist() == pytest.approx(
        [-240, -240, -3.01], abs=0.01
    )
    assert pool(frames, []).shape == (0, len(sets.FULL))


def test_pool_gives_finite_rows_for_extreme_decay():
    frames = analyse(synthesize_harmonics(440) * np.logspace(0, -40, 2 * RATE_HZ), RATE_HZ)
    spans_s = np.column_stack([frames.times_s, frames.times_s + 0.1])
    assert np.isfinite(pool(frames, spans_s).to_numpy()).all()


@pytest.mark.parametrize("spans_s", [[(1, 0)], [(0, np.nan)], [0, 1], [(0, 1, 2)]])
def test_pool_rejects_invalid_spans(frames, spans_s):
    with pytest.raises(TimbrelError, match="pairs of seconds"):
        pool(frames, spans_s)


def test_pool_of_one_feature_equals_full_set(frames):
    full = pool(frames, SPANS_S)
    for group in sets.GROUPS.values():
        names = list(group[::-1])
        assert pool(analyse(synthesize_played_note(), RATE_HZ, names), SPANS_S, names).equals(
            full[names]
        )
        assert pool(frames, SPANS_S, names).equals(full[names])


def test_analyse_skips_partials_for_non_harmonic_set(monkeypatch):
    monkeypatch.delattr(block.FrameBlock, "long_spectrum")
    frames = analyse(synthesize_played_note(), RATE_HZ, sets.NON_HARMONIC)
    assert pool(frames, SPANS_S, sets.NON_HARMONIC).shape == (3, len(sets.NON_HARMONIC))
    with pytest.raises(TimbrelError, match="the frames lack harmonic"):
        pool(frames, SPANS_S)
