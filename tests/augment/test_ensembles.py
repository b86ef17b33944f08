import numpy as np
from made_tones import RATE_HZ

import timbrel
from timbrel.augment.ensembles import MIX_FRAMES, EnsembleSimulator
from timbrel.augment.sources import synthesize_electronic_notes
from timbrel.dsp.units import hz_to_midi


def test_simulate_mix_labels_pitches_that_are_detectable():
    rng = np.random.default_rng(0)
    simulator, is_detected = EnsembleSimulator(synthesize_electronic_notes(2, rng)), []
    for _ in range(4):
        mix = simulator.simulate_mix(rng)
        _, f0_hz = timbrel.pitches(mix.samples, RATE_HZ)
        assert len(f0_hz) == MIX_FRAMES
        is_detected += [
            (np.abs(hz_to_midi(f0_hz[frame]) - midi) < 0.5).any()
            for note in mix.notes
            for frame, midi in enumerate(note.midi, note.start)
        ]
    assert np.mean(is_detected) > 0.6
