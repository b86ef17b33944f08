import io

import numpy as np
import soundfile
from inspector.page_driver import PageDriver
from inspector.synthetic_results import MISLABELLED_PATH

from timbrel.inspector.sound import create_clip, encode_wav
from timbrel.store import read_examples, write_examples


def test_create_clip_reads_only_span(tmp_path):
    soundfile.write(tmp_path / "a.aiff", np.repeat([0.5, -0.01, 0.5], 44_100), 44_100)
    clip = create_clip({"file": tmp_path / "a.aiff", "start_s": 1, "end_s": 2})
    samples, rate_hz = soundfile.read(io.BytesIO(encode_wav(clip)))
    assert len(samples) == rate_hz
    np.testing.assert_allclose(samples, -0.7, atol=1e-3)


def test_show_note_reports_missing_file_and_allows_exclusion(copied_results, tmp_path):
    notes = read_examples(copied_results / "examples/notes.h5")
    write_examples(notes.assign(file="gone.wav"), copied_results / "examples/notes.h5")
    driver = PageDriver(tmp_path)
    driver.send_message("step", 1)
    assert "cannot be played: missing" in driver.get_html()
    driver.send_message("exclude")
    assert driver.read_active_corrections() == {MISLABELLED_PATH: "exclude"}
