"""Render notes and seeded melodies from a bank's samples, with their ground truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import soxr

from timbrel.dsp.units import midi_to_hz

RATE_HZ = 44_100
_RELEASE_S = 0.06
_DECAY_DB_PER_S = 12.0
_MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
_STEPS = (-4, -3, -2, -1, -1, 1, 1, 2, 3, 4)
_BEATS = (2, 2, 3, 4)
_BEAT_S = 0.2
_GAP_S = 0.03
_RMS = 0.04
_HOP_S = 0.01


@dataclass(frozen=True)
class Sample:
    """One recording of a sample bank."""

    name: str
    samples: np.ndarray
    rate_hz: float
    root: float  # the MIDI pitch that sounds at rate_hz; small banks store samples sped up
    keys: range = range(128)  # the notes for which the bank uses it
    loop: tuple[int, int] | None = None
    decays: bool = False  # banks leave the decay of a looped string to the synthesiser

    @property
    def pitch(self) -> int:
        """The note, among its keys, that needs the least retuning."""
        return min(self.keys, key=lambda key: abs(key - self.root))

    def render_note(self, pitch: int, duration_s: float) -> np.ndarray:
        """Return up to ``duration_s`` of the sample at `RATE_HZ`, looped to length and released."""
        rate_hz = self.rate_hz * 2 ** ((pitch - self.root) / 12)
        positions = np.arange(round(duration_s * rate_hz))
        sound = self.samples[: len(positions)]
        if self.loop:
            start, end = self.loop
            looped = (positions - start).clip(0)
            sound = self.samples[np.minimum(positions, start) + looped % (end - start)]
            if self.decays:
                sound = sound * 10 ** (-_DECAY_DB_PER_S / 20 * looped / rate_hz)
        sound = soxr.resample(sound.astype(np.float32), rate_hz, RATE_HZ)
        remaining_s = np.arange(len(sound))[::-1] / RATE_HZ
        return sound * np.minimum(1, remaining_s / _RELEASE_S)


def compose_melody(
    pitches: range, tonic: int, duration_s: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Return ``start_s, end_s, midi`` of a random walk on the major scale of ``tonic``."""
    scale = [pitch for pitch in pitches if (pitch - tonic) % 12 in _MAJOR_SCALE]
    degree, start_s, notes = rng.integers(len(scale)), _BEAT_S, []
    while (end_s := start_s + _BEAT_S * rng.choice(_BEATS)) < duration_s:
        notes.append((start_s, end_s - _GAP_S, scale[degree]))
        degree = rng.choice([degree + step for step in _STEPS if 0 <= degree + step < len(scale)])
        start_s = end_s
    return pd.DataFrame(notes, columns=["start_s", "end_s", "midi"])


def render_melody(
    notes: pd.DataFrame, samples: list[Sample], duration_s: float, rng: np.random.Generator
) -> np.ndarray:
    """Render each of ``notes`` from the sample nearest in pitch, within 3 dB of one level."""
    sound = np.zeros(round(duration_s * RATE_HZ))
    for start_s, end_s, midi in notes.itertuples(index=False):
        nearest = samples[np.argmin([abs(sample.pitch - midi) for sample in samples])]
        note = nearest.render_note(midi, end_s - start_s)
        gain = _RMS * 10 ** (rng.uniform(-3, 3) / 20) / note.std()
        sound[round(start_s * RATE_HZ) :][: len(note)] += gain * note
    return sound


def build_f0_track(notes: pd.DataFrame, duration_s: float) -> pd.DataFrame:
    """Return ``time_s, f0_hz`` every 10 ms, with 0 for a rest."""
    times_s = np.arange(round(duration_s / _HOP_S)) * _HOP_S
    f0_hz = np.zeros_like(times_s)
    for start_s, end_s, midi in notes.itertuples(index=False):
        f0_hz[(start_s <= times_s) & (times_s < end_s)] = midi_to_hz(midi)
    return pd.DataFrame({"time_s": times_s, "f0_hz": f0_hz})
