import tracemalloc

import mir_eval
import numpy as np
import pytest
from made_tones import RATE_HZ, midi_to_hz, synthesize_melody, synthesize_tone

import timbrel
from timbrel.dsp.grid import HOP
from timbrel.polyphony import spectra
from timbrel.polyphony.notes import find_notes
from timbrel.polyphony.pitches import stream_pitches


def compute_frame_accuracy(samples, midi, rate_hz=RATE_HZ):
    """Return the fraction of interior frames with exactly the pitches ``midi``, within 20 cents."""
    frames = timbrel.pitches(samples, rate_hz)[1][6:-6]
    return np.mean(
        [len(f) == len(midi) and np.allclose(f, midi_to_hz(midi), rtol=0.012) for f in frames]
    )


@pytest.mark.parametrize("midi", [21, 28, 36, 45.5, 57.3, 69, 80.7, 96, 105])
def test_pitches_detects_tone_across_range_and_tunings(midi):
    assert compute_frame_accuracy(synthesize_tone(midi), [midi]) > 0.9


@pytest.mark.parametrize(
    "amplitudes",
    [[1], [1, 0, 0.4, 0, 0.2, 0, 0.1], np.ones(10), [0, 1, 0.8, 0.6, 0.5, 0.3, 0.2]],
    ids=["sine", "odd harmonics", "equal harmonics", "missing fundamental"],
)
def test_pitches_detects_tone_with_any_harmonic_amplitudes(amplitudes):
    assert compute_frame_accuracy(synthesize_tone(50, amplitudes=amplitudes), [50]) > 0.9


@pytest.mark.parametrize("chord", [[57, 64], [60, 61], [60, 64, 67], [43, 59, 65, 76]])
def test_pitches_detects_every_note_of_chord(chord):
    assert compute_frame_accuracy(sum(map(synthesize_tone, chord)), chord) > 0.9


@pytest.mark.parametrize("detuning", [0, 0.06])
def test_pitches_reports_unison_once_and_octave_twice(detuning):
    assert (
        compute_frame_accuracy(synthesize_tone(57) + 0.7 * synthesize_tone(57 + detuning), [57])
        > 0.9
    )
    assert (
        compute_frame_accuracy(synthesize_tone(57) + synthesize_tone(69 + detuning), [57, 69]) > 0.9
    )


@pytest.mark.parametrize("sample_count", [0, 1, 512, RATE_HZ])
def test_pitches_returns_empty_frames_for_silence(sample_count):
    times_s, f0_hz = timbrel.pitches(np.zeros(sample_count), RATE_HZ)
    assert len(times_s) == len(f0_hz) == np.ceil(sample_count / HOP)
    assert not any(map(len, f0_hz))


@pytest.mark.parametrize("slope", [0, 0.5, 1])
def test_pitches_ignores_white_pink_and_brown_noise(slope):
    white = np.fft.rfft(np.random.default_rng(0).normal(size=4 * RATE_HZ))
    noise = np.fft.irfft(white / np.arange(1, len(white) + 1) ** slope)
    assert compute_frame_accuracy(0.1 * noise / noise.std(), []) > 0.98


def test_pitches_ignores_drums_and_detects_tone_among_them():
    time_s = np.arange(RATE_HZ // 4) / RATE_HZ
    noise = np.random.default_rng(0).normal(size=len(time_s))
    kick = np.sin(2 * np.pi * (50 * time_s - 3 * np.exp(-time_s / 0.03))) * np.exp(-time_s / 0.06)
    snare = (noise + np.sin(2 * np.pi * 190 * time_s)) * np.exp(-time_s / 0.04) / 2
    hat = np.diff(noise, prepend=0) * np.exp(-time_s / 0.015) / 4
    drums = 0.3 * np.concatenate([kick, hat, snare, hat] * 2)
    assert compute_frame_accuracy(drums, []) == 1
    assert find_notes(drums, RATE_HZ) == []
    assert compute_frame_accuracy(drums + synthesize_tone(64, 2), [64]) > 0.9


@pytest.mark.parametrize("rate_hz", [8_000, 22_050, 44_100, 96_000])
def test_pitches_accepts_any_rate_gain_and_channel_layout(rate_hz):
    duet = synthesize_tone(55, rate_hz=rate_hz) + synthesize_tone(64, rate_hz=rate_hz)
    assert compute_frame_accuracy(0.002 * np.c_[duet, -duet], [55, 64], rate_hz) > 0.9


def test_pitches_returns_valid_input_for_mir_eval():
    times_s, f0_hz = timbrel.pitches(synthesize_melody([60, 64]), RATE_HZ)
    reference_hz = [midi_to_hz([60 if time_s < 0.5 else 64]) for time_s in times_s]
    assert mir_eval.multipitch.evaluate(times_s, reference_hz, times_s, f0_hz)["Accuracy"] > 0.9


@pytest.mark.parametrize(
    ("samples", "rate_hz", "message"),
    [([0.0, np.nan], 16_000, "not finite"), ([0.0], 0, "sample rate"), (0.5, 16_000, "samples")],
)
def test_pitches_rejects_invalid_input(samples, rate_hz, message):
    with pytest.raises(timbrel.TimbrelError, match=message):
        timbrel.pitches(samples, rate_hz)


def test_stream_pitches_is_independent_of_block_size(monkeypatch):
    samples = synthesize_melody(range(50, 74)) + synthesize_melody(range(80, 64, -1), 0.75)
    expected = timbrel.pitches(samples, RATE_HZ)[1]
    monkeypatch.setattr(spectra, "BLOCK_FRAMES", 130)
    actual = stream_pitches(np.array_split(samples.astype(np.float32), 37))[1]
    assert [f.tolist() for f in actual] == [f.tolist() for f in expected]


def test_stream_pitches_uses_constant_transient_memory(monkeypatch):
    monkeypatch.setattr(spectra, "BLOCK_FRAMES", 200)
    one_second_tone = synthesize_tone(60).astype(np.float32)

    def measure_transient_bytes(duration_s):
        tracemalloc.start()
        result = stream_pitches([one_second_tone] * duration_s)
        retained_bytes, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(result[0]) == 50 * duration_s
        return peak_bytes - retained_bytes

    stream_pitches([one_second_tone])  # loads the kernels and weights
    assert measure_transient_bytes(80) < 1.1 * measure_transient_bytes(20)
