"""Synthetic sources at `RATE_HZ`: electronic notes, drums, and sounds that are no instrument."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import lfilter

from timbrel.augment.parts import LabeledNote, Part
from timbrel.augment.rooms import simulate_recording
from timbrel.augment.signals import (
    generate_colored_noise,
    generate_random_curve,
    sample_log_uniform,
)
from timbrel.dsp.grid import HOP, RATE_HZ, seconds_to_samples
from timbrel.dsp.units import midi_to_hz
from timbrel.polyphony.spectra import MAX_FREQUENCY_HZ

SYNTHESIZER = "synthesiser"
_ELECTRONIC_NOTE_FRAMES = 90
# For each drum: the range of its lowest mode in Hz, and its number of modes.
_DRUMS = ((40, 90, 2), (140, 300, 5), (70, 220, 4), (400, 2500, 20))
_FORMANT_RANGES_HZ = np.array([[270, 800], [800, 2300], [2200, 3100], [3200, 4000], [4300, 5200]])
_FORMANT_HOP = seconds_to_samples(0.01)


def synthesize_electronic_notes(
    timbre_count: int, rng: np.random.Generator
) -> Iterator[tuple[str, Part]]:
    """Yield notes of additive synthesisers, which cover pure tones and the extremes of pitch.

    Parameters
    ----------
    timbre_count
        The number of random timbres. Each has seven notes that span three octaves.
    rng
        The generator of the timbres and phases.

    Yields
    ------
    tuple of (str, Part)
        The name of a timbre and one of its notes, as `EnsembleSimulator` takes them.
    """
    times_s = np.arange(_ELECTRONIC_NOTE_FRAMES * HOP) / RATE_HZ
    for index in range(timbre_count):
        harmonics = np.arange(1, rng.choice([1, 3, 5, 6, 8, 10, 12, 20, 40]) + 1)
        amplitudes = harmonics ** -rng.choice([0, 0.5, 1, 1, 1, 1.5, 2])
        if rng.random() < 0.15:  # odd harmonics only
            amplitudes[1::2] = 0
        envelope = np.minimum(times_s / rng.uniform(0.002, 0.04), 1)
        lowest_midi = 22 + 50 * index / timbre_count
        for midi in lowest_midi + np.arange(0, 37, 6):
            hz = midi_to_hz(midi) * harmonics
            cycles = np.outer(hz, times_s) + rng.random((len(hz), 1)) * rng.integers(2)
            sines = np.sin(2 * np.pi * cycles, dtype=np.float32)
            samples = (amplitudes * (hz < MAX_FREQUENCY_HZ)) @ sines * envelope
            note = LabeledNote(0, np.full(_ELECTRONIC_NOTE_FRAMES, midi), SYNTHESIZER)
            yield f"{SYNTHESIZER} {index}", Part(samples.astype(np.float32), [note])


def synthesize_drums(sample_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return ``sample_count`` samples of a random drum pattern, of about unit variance.

    Each drum is a burst of noise plus inharmonic modes of falling pitch.
    """
    times_s = np.arange(RATE_HZ, dtype=np.float32) / RATE_HZ
    samples = np.zeros(sample_count + RATE_HZ, np.float32)
    beat_samples = int(rng.uniform(0.1, 0.4) * RATE_HZ)
    for min_hz, max_hz, mode_count in _DRUMS:
        decay_s = rng.uniform(0.02, 0.12) * (2 if mode_count > 5 else 1)
        warped_times_s = times_s - rng.uniform(0, 0.6) * 0.03 * np.exp(-times_s / 0.03)
        hz = rng.uniform(min_hz, max_hz) * np.append(1, rng.uniform(1.3, 3.1, mode_count - 1))
        amplitudes = np.append(1, rng.random(mode_count - 1) * min(mode_count / 10, 1))
        hit = amplitudes @ np.sin((2 * np.pi * np.outer(hz, warped_times_s)).astype(np.float32))
        hit += generate_colored_noise(RATE_HZ, rng) * rng.uniform(0, 0.2 * mode_count)
        hit *= np.exp(-times_s / decay_s) * rng.random() / hit.std()
        for start in range(0, sample_count, beat_samples):
            if rng.random() < 0.35:
                samples[start : start + RATE_HZ] += hit * rng.uniform(0.4, 1)
    return samples[:sample_count] / (samples.std() + 1e-9)


def synthesize_negative_example(rng: np.random.Generator) -> np.ndarray:
    """Return 0.6 to 2.2 s of speech, noise, impacts, sweeps or tones, as mono float32.

    The recogniser's rejector is trained to classify these as ``unknown``. Three in four also pass
    through `simulate_recording`, which may add a tail.
    """
    synthesizers = (
        _synthesize_speech,
        _synthesize_noise,
        _synthesize_impacts,
        _synthesize_sweeps,
        _synthesize_test_tones,
    )
    synthesize = synthesizers[rng.choice(len(synthesizers), p=[0.45, 0.17, 0.14, 0.12, 0.12])]
    samples = synthesize(seconds_to_samples(rng.uniform(0.6, 2.2)), rng)
    samples = (samples / np.abs(samples).max()).astype(np.float32)
    if rng.random() < 0.25:
        return samples
    return simulate_recording(samples, rng, room_probability=0.4)


def _apply_resonator(
    samples: np.ndarray, centre_hz: float, bandwidth_hz: float, state: np.ndarray
) -> np.ndarray:
    """Apply a two-pole filter with unit gain at 0 Hz, and update its ``state`` in place."""
    radius = np.exp(-np.pi * bandwidth_hz / RATE_HZ)
    denominator = [1, -2 * radius * np.cos(2 * np.pi * centre_hz / RATE_HZ), radius**2]
    filtered, state[:] = lfilter([sum(denominator)], denominator, samples, zi=state)
    return filtered


def _synthesize_speech(length: int, rng: np.random.Generator) -> np.ndarray:
    """Return syllables: glottal pulses and aspiration through moving formants, and fricatives."""
    syllable_count = max(2, round(length / RATE_HZ * rng.uniform(2.5, 6)))
    centre_hz = sample_log_uniform(85, 280, rng)
    intonation = rng.uniform(0.04, 0.22) * generate_random_curve(length, syllable_count + 1, rng)
    jitter = rng.uniform(0.002, 0.015) * generate_random_curve(length, length // 100, rng)
    f0_hz = centre_hz * 2 ** (intonation + jitter)
    open_quotient = rng.uniform(0.5, 0.9)
    phase = np.cumsum(f0_hz / RATE_HZ) % 1 / open_quotient
    glottal_flow = np.where(phase < 1, phase**2 * (1 - phase), 0)  # Rosenberg's pulse
    vowels = lfilter([1, -1], [1, -rng.uniform(0, 0.85)], glottal_flow)
    vowels += vowels.std() * sample_log_uniform(0.01, 0.2, rng) * rng.standard_normal(length)
    voicing = generate_random_curve(length, 3 * syllable_count, rng) + rng.uniform(0.3, 1.2)
    vowels *= np.tanh(2 * voicing.clip(0))
    vocal_tract_scale = rng.uniform(0.95, 1.15)
    for min_hz, max_hz in _FORMANT_RANGES_HZ * vocal_tract_scale:
        curve = generate_random_curve(length // _FORMANT_HOP + 1, 2 * syllable_count, rng)
        fractions = 0.5 + 0.5 * np.tanh(curve)
        bandwidth_hz, state = rng.uniform(50, 130) + min_hz / 30, np.zeros(2)
        for start, fraction in zip(range(0, length, _FORMANT_HOP), fractions, strict=False):
            block = vowels[start : start + _FORMANT_HOP]
            formant_hz = min_hz + (max_hz - min_hz) * fraction
            block[:] = _apply_resonator(block, formant_hz, bandwidth_hz, state)
    noise = rng.standard_normal(length)
    noise = _apply_resonator(noise, sample_log_uniform(2500, 7000, rng), 1500, np.zeros(2))
    fricatives = np.diff(noise, prepend=0) / noise.std() * (0.1 - voicing).clip(1e-3, 0.5)
    return vowels / (vowels.std() + 1e-9) + sample_log_uniform(0.05, 1, rng) * fricatives


def _synthesize_noise(length: int, rng: np.random.Generator) -> np.ndarray:
    """Return noise with a random slope and ripple, and a steady or fluctuating level."""
    spectrum = np.fft.rfft(rng.standard_normal(length))
    octaves = np.log2(np.linspace(20, RATE_HZ / 2, len(spectrum)) / 20)
    ripple = np.interp(octaves, np.linspace(0, octaves[-1], 12), rng.standard_normal(12))
    gains_db = rng.uniform(-7, 2) * octaves + rng.choice([0, 4, 9]) * ripple
    depth_db = rng.choice([0, 0, 4, 10])
    envelope_db = depth_db * generate_random_curve(length, int(rng.integers(2, 30)), rng)
    return np.fft.irfft(spectrum * 10 ** (gains_db / 20), length) * 10 ** (envelope_db / 20)


def _synthesize_impacts(length: int, rng: np.random.Generator) -> np.ndarray:
    """Return clicks, claps or thuds: bursts of noise with a fast exponential decay."""
    impulses = np.zeros(length)
    impulses[[0, *rng.integers(length, size=rng.choice([0, 3, 8, 60]))]] = 1
    decay_samples = seconds_to_samples(sample_log_uniform(0.002, 0.15, rng))
    envelope = lfilter([1], [1, -np.exp(-1 / decay_samples)], impulses)
    return _synthesize_noise(length, rng) * envelope


def _synthesize_sweeps(length: int, rng: np.random.Generator) -> np.ndarray:
    """Return a siren or chirps: a tone whose frequency changes continuously."""
    knot_count = round(length / RATE_HZ * sample_log_uniform(1, 20, rng)) + 2
    centre_hz = sample_log_uniform(200, 3500, rng)
    hz = (centre_hz * 2 ** (0.7 * generate_random_curve(length, knot_count, rng))).clip(50, 7000)
    phase = 2 * np.pi * np.cumsum(hz / RATE_HZ)
    return np.sin(phase) + rng.choice([0, 0.4]) * np.sin(2 * phase) * (hz < 3500)


def _synthesize_test_tones(length: int, rng: np.random.Generator) -> np.ndarray:
    """Return mains hum, or one or two sines, either continuous or pulsed."""
    times_s = np.arange(length) / RATE_HZ
    if rng.random() < 0.25:
        hz = rng.choice([50, 60]) * np.arange(1, 8)
        amplitudes = rng.random(7) ** 4 / np.arange(1, 8)
    else:
        hz = sample_log_uniform(80, 4500, rng) * np.array([1, rng.uniform(1.1, 1.7)])
        amplitudes = np.array([1, rng.random() < 0.25])
    is_on = rng.random() < 0.7 or times_s * rng.uniform(1.5, 5) % 1 < 0.6
    return amplitudes @ np.sin(2 * np.pi * np.outer(hz, times_s)) * is_on
