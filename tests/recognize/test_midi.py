import io

import mido
import pandas as pd
import pytest

from timbrel.recognize.midi import encode_midi_file


def test_encode_midi_file_writes_timed_track_for_each_instrument():
    rows = [(0.0, 0.5, 60, "oboe"), (0.5, 1.25, 60, "oboe"), (0.25, 1.0, 40, "笛")]
    data = encode_midi_file(pd.DataFrame(rows, columns=["start_s", "end_s", "midi", "instrument"]))
    file = mido.MidiFile(file=io.BytesIO(data), charset="utf-8")
    assert [track.name for track in file.tracks] == ["oboe", "笛"]
    assert file.length == pytest.approx(1.25)
    events = [(event.type, event.time) for event in file.tracks[0] if event.type.startswith("note")]
    assert events == [("note_on", 0), ("note_off", 500), ("note_on", 0), ("note_off", 750)]
