import pytest

from timbrel.dsp.grid import RATE_HZ
from timbrel.studies.mixes.plan import PART_RMS
from timbrel.studies.mixes.sounds import note_samples, read_parts


def test_note_samples_rebuilds_note_from_stored_rows(study):
    note = study.predictions[2].rows.iloc[3]
    parts = study.parts.rows.query("mix == @note.mix")
    assert read_parts(parts).std(axis=1) == pytest.approx(PART_RMS, rel=0.01)
    samples = note_samples(parts, note["start_s"], note["midi"], "resynthesis")
    assert len(samples) / RATE_HZ == pytest.approx(note["end_s"] - note["start_s"], abs=0.011)
