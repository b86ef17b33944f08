import numpy as np
from made_tones import synthesize_tone

from timbrel.augment.composition import ScoreNote
from timbrel.augment.parts import label_note, label_solo
from timbrel.augment.rendering import Sampler
from timbrel.polyphony.detection import read_pitch_networks


def test_render_score_returns_labels_that_match_samples():
    sampler = Sampler([label_note(synthesize_tone(midi), "oboe", midi) for midi in (60, 65)])
    score = [ScoreNote(10, 25, 62.3), ScoreNote(35, 25, 67), ScoreNote(70, 20, 58)]
    part = sampler.render_score(score, 100, np.random.default_rng(0))
    scorer, _ = read_pitch_networks()
    for notes in (part.notes, label_solo(0.05 * part.samples, "oboe", scorer).notes):
        np.testing.assert_allclose([n.start for n in notes], [10, 35, 70], atol=2)
        np.testing.assert_allclose([np.median(n.midi) for n in notes], [62.3, 67, 58], atol=0.2)
