import numpy as np
import pandas as pd
import pytest
from made_tones import RATE_HZ, SAW, midi_to_hz, synthesize_melody, synthesize_tone

from timbrel.dsp.units import hz_to_midi
from timbrel.polyphony import spectra
from timbrel.polyphony.notes import compute_note_overlaps, find_notes


def tabulate_notes(samples):
    """Return a row (start_s, end_s, midi) for each note in ``samples``."""
    return np.array([(n.start_s, n.end_s, n.midi) for n in find_notes(samples, RATE_HZ)])


def test_find_notes_splits_steps_leaps_and_repeated_note():
    pitches = [60, 61, 61, 73, 66]
    expected = [(i / 2, i / 2 + 0.5, midi) for i, midi in enumerate(pitches)]
    np.testing.assert_allclose(tabulate_notes(synthesize_melody(pitches)), expected, atol=0.05)


def test_find_notes_splits_slurred_semitone():
    actual = tabulate_notes(
        synthesize_tone(lambda time_s: np.interp(time_s, [0.48, 0.52], [64, 65]))
    )
    np.testing.assert_allclose(actual, [(0, 0.5, 64), (0.5, 1, 65)], atol=0.05)


@pytest.mark.parametrize(
    "midi",
    [
        lambda time_s: 64.5 + 0.3 * np.sin(2 * np.pi * 6 * time_s),
        lambda time_s: 69 + 0.7 * np.sin(2 * np.pi * 5.5 * time_s),
        lambda time_s: 60 + 3.5 * time_s,
    ],
    ids=["vibrato across a semitone boundary", "wide vibrato", "glissando"],
)
def test_find_notes_keeps_modulated_pitch_as_one_note(midi):
    [note] = find_notes(synthesize_tone(midi, 2), RATE_HZ)
    assert note.end_s - note.start_s > 1.9
    assert np.median(np.abs(hz_to_midi(note.f0_hz) - midi(note.times_s))) < 0.15


def test_find_notes_measures_frequencies_and_amplitudes_of_partials():
    [note] = find_notes(synthesize_tone(57), RATE_HZ)
    np.testing.assert_allclose(note.partials_hz[25, :10], 220 * np.arange(1, 11), atol=0.5)
    np.testing.assert_allclose(note.amplitudes[25, :10], 0.1 * SAW, rtol=0.05)
    assert note.amplitudes[25, 10:].max() < 1e-4
    assert not note.shared.any()


def test_find_notes_tracks_stretched_partials():
    harmonics = np.arange(1, 16)
    expected_hz = 110 * harmonics * np.sqrt(1 + 2e-4 * harmonics**2)  # the last is 37 Hz sharp
    samples = (
        0.1 / harmonics @ np.sin(2 * np.pi * np.outer(expected_hz, np.arange(RATE_HZ) / RATE_HZ))
    )
    note = find_notes(samples, RATE_HZ)[0]
    np.testing.assert_allclose(note.partials_hz[25, :15], expected_hz, atol=1)


def test_find_notes_marks_shared_partials_of_fifth():
    lower, upper = sorted(
        find_notes(synthesize_tone(57) + synthesize_tone(64.02), RATE_HZ),
        key=lambda note: note.midi,
    )
    assert upper.f0_hz[25] == pytest.approx(midi_to_hz(64.02), rel=0.002)
    assert (np.flatnonzero(lower.shared[25, :10]) + 1).tolist() == [3, 6, 9]
    assert (np.flatnonzero(upper.shared[25, :7]) + 1).tolist() == [2, 4, 6]


@pytest.mark.parametrize("sample_count", [0, 1, RATE_HZ])
def test_find_notes_returns_no_notes_for_silence_and_noise(sample_count):
    assert find_notes(np.zeros(sample_count), RATE_HZ) == []
    assert find_notes(np.random.default_rng(0).normal(0, 0.1, sample_count), RATE_HZ) == []


def test_find_notes_is_independent_of_block_size(monkeypatch):
    samples = synthesize_tone(45, 9) + synthesize_melody([62, 65, 67, 70, 72, 74] * 3)
    expected = tabulate_notes(samples)
    assert (expected[:, 1] - expected[:, 0]).max() > 2.5
    monkeypatch.setattr(spectra, "BLOCK_FRAMES", 110)
    np.testing.assert_allclose(tabulate_notes(samples), expected)


@pytest.mark.parametrize(("tolerance_semitones", "expected_s"), [(0.5, 0), (0.6, 0.25)])
def test_compute_note_overlaps_requires_pitch_within_tolerance(tolerance_semitones, expected_s):
    columns = ["start_s", "end_s", "midi"]
    detected = pd.DataFrame([(0, 1, 60), (2, 3, 60)], columns=columns)
    reference = pd.DataFrame([(0.5, 1.5, 60), (2.75, 4, 60.55), (0, 3, 72)], columns=columns)
    overlaps_s = compute_note_overlaps(detected, reference, tolerance_semitones)
    assert overlaps_s.tolist() == [[0.5, 0], [0, expected_s], [0, 0]]
