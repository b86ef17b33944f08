import numpy as np
import pytest
from made_tones import RATE_HZ, STEADY_AMPLITUDES, measure_amplitude, synthesize_steady_tone

from timbrel.features.mixes import DESCRIPTOR_NAMES, MAIN_VIEWS, REDUCTIONS, Mixture


@pytest.mark.parametrize("noise_std", [0, 0.1])
def test_describe_notes_returns_no_rows_for_silence_and_noise(noise_std):
    mixture = Mixture(noise_std * np.random.default_rng(0).standard_normal(RATE_HZ, np.float32))
    for view in (*MAIN_VIEWS, *REDUCTIONS):
        assert mixture.describe_notes(view, 0.25).values.shape == (0, len(DESCRIPTOR_NAMES))


@pytest.mark.parametrize("view", ["source_reduction", "resynthesis"])
def test_extract_note_separates_detected_notes(view):
    mixture = Mixture(synthesize_steady_tone(262) + synthesize_steady_tone(370))
    examples = mixture.describe_notes(view, 0.5)
    assert sorted(examples.rows["midi"].round()) == [60, 66]
    assert np.isfinite(examples.values.to_numpy()).all()
    lower = mixture.extract_note(examples.rows["note"][examples.rows["midi"].idxmin()], view)
    assert measure_amplitude(lower, 262) == pytest.approx(0.1, rel=0.15)
    assert measure_amplitude(lower, 370) < 0.005


def test_extract_note_returns_sum_of_unison():
    mix = synthesize_steady_tone(330) + synthesize_steady_tone(330, STEADY_AMPLITUDES[:4])
    mixture = Mixture(mix)
    [note_index] = mixture.describe_notes("resynthesis", 0.5).rows["note"]
    samples = mixture.extract_note(note_index, "resynthesis")
    assert measure_amplitude(samples, 660) == pytest.approx(0.1, rel=0.1)
