"""Simulate mixes of several instruments, with a label for every note."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from timbrel.augment.composition import Chord, compose_progression, compose_voice, harmonize_melody
from timbrel.augment.parts import Part
from timbrel.augment.rendering import Sampler
from timbrel.augment.rooms import (
    ENSEMBLE_GAIN,
    simulate_ensemble_recording,
    simulate_stage_position,
)
from timbrel.augment.signals import transpose_samples
from timbrel.augment.sources import SYNTHESIZER, synthesize_drums
from timbrel.dsp.grid import HOP

MIX_FRAMES = 350  # 7 s, which with 1 s of reverberation just fits an FFT of 2**17 points
_VOICE_COUNT_PROBABILITIES = [0.14, 0.22, 0.22, 0.27, 0.1, 0.05]  # of one to six voices
_NO_VOICE_PROBABILITY = 0.04
_SOLO_COUNT_PROBABILITIES = [0.4, 0.38, 0.22]  # that no voice, one or all are recorded solos
_MAX_SOLO_COUNT = 4
_MAX_SOLO_SHIFT_SEMITONES = 3.5
_ONE_SAMPLER_PROBABILITY = 0.24  # that one struck or electronic instrument has every voice
_SHARED_CHORDS_PROBABILITY = 0.85
_DRY_PROBABILITY = 0.1
# A sampler takes a solo's note if it is this long and steady.
_MIN_SAMPLE_FRAMES, _MAX_SAMPLE_RANGE_SEMITONES = 15, 1.2


class EnsembleSimulator:
    """A generator of random mixes, from recorded solos and a `Sampler` for each instrument.

    Parameters
    ----------
    parts
        Pairs of a collection's name and a labelled single note or solo. Each instrument of each
        collection gets a sampler, of its single notes and of the steady notes of its solos.
    """

    def __init__(self, parts: Iterable[tuple[str, Part]]) -> None:
        recordings, self._solos = defaultdict(list), []
        for collection, part in parts:
            if len(part.notes) == 1:
                recordings[collection, part.notes[0].instrument].append(part)
            elif part.notes:
                self._solos.append(part)
                for note in part.notes:
                    is_long = len(note.midi) >= _MIN_SAMPLE_FRAMES
                    if is_long and np.ptp(note.midi[2:-2]) < _MAX_SAMPLE_RANGE_SEMITONES:
                        recording = part.crop_frames(note.start, note.end)
                        recordings[collection, note.instrument].append(recording)
        self._samplers = [Sampler(group) for group in recordings.values()]
        self._chordal_samplers = [
            s for s in self._samplers if s.is_struck or s.instrument == SYNTHESIZER
        ]
        weights = np.array([min(len(sampler.recordings), 40) ** 0.7 for sampler in self._samplers])
        self._sampler_probabilities = weights / weights.sum()

    def simulate_mix(self, rng: np.random.Generator) -> Part:
        """Return `MIX_FRAMES` frames of up to six voices, or occasionally only noise or drums."""
        voice_count = 0
        if rng.random() > _NO_VOICE_PROBABILITY:
            probabilities = _VOICE_COUNT_PROBABILITIES
            voice_count = rng.choice(len(probabilities), p=probabilities) + 1
        voices = self._generate_voices(voice_count, rng)
        samples = np.zeros(MIX_FRAMES * HOP, np.float32)
        for voice in voices:
            samples[: len(voice.samples)] += simulate_stage_position(voice.samples, rng)
        drum_probability = 0.08 if voices else 0.65
        if rng.random() < drum_probability:
            samples += synthesize_drums(len(samples), rng) * rng.uniform(0.2, 1.2)
        if voices and rng.random() < _DRY_PROBABILITY:
            samples = ENSEMBLE_GAIN * samples
        else:
            samples = simulate_ensemble_recording(samples, rng)
        return Part(samples, [note for voice in voices for note in voice.notes])

    def _generate_voices(self, voice_count: int, rng: np.random.Generator) -> list[Part]:
        """Return excerpts of solos, and then rendered voices in harmony with the first."""
        solo_count = 0
        if self._solos and voice_count:
            solo_count = int(rng.choice([0, 1, voice_count], p=_SOLO_COUNT_PROBABILITIES))
        voices = [self._sample_solo_excerpt(rng) for _ in range(min(solo_count, _MAX_SOLO_COUNT))]
        if voices:
            shared_chords = harmonize_melody(voices[0].notes, rng)
        else:
            shared_chords = compose_progression(MIX_FRAMES, rng)
        only_sampler = None
        if self._chordal_samplers and rng.random() < _ONE_SAMPLER_PROBABILITY:
            only_sampler = self._chordal_samplers[rng.integers(len(self._chordal_samplers))]
        while len(voices) < voice_count:
            sampler = only_sampler or self._choose_sampler(rng)
            is_shared = rng.random() < _SHARED_CHORDS_PROBABILITY
            chords = shared_chords if is_shared else compose_progression(MIX_FRAMES, rng)
            voices.append(_render_voice(sampler, chords, rng, is_first=not voices))
        return voices

    def _choose_sampler(self, rng: np.random.Generator) -> Sampler:
        return self._samplers[rng.choice(len(self._samplers), p=self._sampler_probabilities)]

    def _sample_solo_excerpt(self, rng: np.random.Generator) -> Part:
        """Return an excerpt of a recorded solo at unit variance, transposed by resampling."""
        solo = self._solos[rng.integers(len(self._solos))]
        semitones = rng.uniform(-_MAX_SOLO_SHIFT_SEMITONES, _MAX_SOLO_SHIFT_SEMITONES)
        speed = 2 ** (semitones / 12)
        frame_count = int(MIX_FRAMES * speed)
        start = int(rng.integers(max(solo.notes[-1].end - frame_count, 1)))
        excerpt = solo.crop_frames(start, start + frame_count - 1)
        samples = transpose_samples(excerpt.samples, semitones, quality="LQ")
        notes = []
        for note in excerpt.notes:
            frames = np.arange(round(note.start / speed), round(note.end / speed))
            if len(frames):
                midi = np.interp(frames * speed, np.arange(note.start, note.end), note.midi)
                notes.append(replace(note, start=frames[0], midi=midi + semitones))
        return Part(samples / (samples.std() + 1e-9), notes)


def _render_voice(
    sampler: Sampler, chords: list[Chord], rng: np.random.Generator, *, is_first: bool
) -> Part:
    detuning_semitones = 0.015 if sampler.is_struck else max(rng.uniform(-0.01, 0.14), 0)
    score = compose_voice(chords, sampler.min_midi, sampler.max_midi, detuning_semitones, rng)
    if not is_first and rng.random() < 0.2:  # the voice stops early or enters late
        split_index = rng.integers(len(score) + 1)
        score = score[:split_index] if rng.random() < 0.5 else score[split_index:]
    if sampler.is_struck and rng.random() < 0.3:  # undamped notes overlap
        score = [note._replace(frame_count=2 * note.frame_count) for note in score]
    return sampler.render_score(score, MIX_FRAMES, rng)
