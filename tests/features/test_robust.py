import numpy as np
import pytest
from robust_sounds import RATE_HZ, synthesize_instrument_note

from timbrel.augment import phrases
from timbrel.augment.rooms import simulate_recording
from timbrel.descriptors.note_analysis import ALONE, PITCH
from timbrel.features import robust
from timbrel.features.streaming import iter_note_features


def test_iter_note_features_keeps_times_after_long_silence():
    gap = np.zeros(65 * RATE_HZ, "f")
    (features,) = iter_note_features(
        np.array_split(np.concatenate([gap, synthesize_instrument_note("trumpet")]), 50)
    )
    assert features.spans_s.tolist() == [pytest.approx([65, 65.5], abs=0.05)]


def test_phrase_augmentation_sets_only_struck_notes_in_chords():
    assert phrases.has_percussive_envelope(synthesize_instrument_note("guitar", duration_s=1))
    assert not phrases.has_percussive_envelope(synthesize_instrument_note("trumpet", duration_s=1))


def test_extract_note_gives_repeatable_augmentations_at_same_pitch():
    first, again, other = (
        robust.extract_note(synthesize_instrument_note("trumpet"), RATE_HZ, 4, seed)
        for seed in (0, 0, 1)
    )
    assert first.rows["augmented"].tolist() == [False] + [True] * (len(first) - 1)
    assert first.values.equals(again.values)
    assert first.values[:1].equals(other.values[:1])
    assert not first.values[1:2].equals(other.values[1:2])
    assert first.values[PITCH][first.values[ALONE] == 1].tolist() == pytest.approx(
        [60] * 3, abs=0.2
    )


@pytest.mark.parametrize("seed", range(12))
def test_extract_sound_gives_finite_values_for_odd_sounds(seed):
    rng = np.random.default_rng(seed)
    click = np.zeros(2000, "f")
    click[1000] = 1
    sounds = [
        click,
        rng.normal(size=1100).astype("f"),
        synthesize_instrument_note("guitar", 30, 0.07),
    ]
    sound = simulate_recording(sounds[seed % 3], rng) if seed > 5 else sounds[seed % 3]
    assert np.isfinite(robust.extract_sound(sound, RATE_HZ, 4, seed).values.to_numpy()).all()
