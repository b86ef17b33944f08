from io import BytesIO

import pandas as pd
import soundfile

from timbrel.studies.mixes.analysis import encode_mix_sounds, label_notes


def test_encode_mix_sounds_requires_every_part_shareable(study):
    partly_shareable = study.parts.assign(shareable=study.parts.rows["instrument"] == "flute")
    assert encode_mix_sounds(partly_shareable, study.truth) == {}
    sounds = encode_mix_sounds(study.parts.assign(shareable=True), study.truth)
    assert [soundfile.read(BytesIO(sound))[0].any() for sound in sounds.values()] == [True] * 5


def test_label_notes_picks_instrument_with_largest_overlap():
    columns = ["start_s", "end_s", "midi"]
    truth = pd.DataFrame([(0, 0.7, 60), (0, 0.4, 60), (0.4, 1, 60), (2, 3, 64)], columns=columns)
    truth["instrument"] = ["cello", "flute", "flute", "cello"]
    detected = pd.DataFrame([(0, 1, 60.3), (2, 3, 64), (2, 3, 76), (2.7, 3.7, 64)], columns=columns)
    assert label_notes(detected, truth).tolist() == ["flute", "cello", "", ""]
