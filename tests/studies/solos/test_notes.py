from tiny_solos import write_recordings

from timbrel.features.notes import extract_note
from timbrel.store import Examples
from timbrel.studies.solos import notes


def test_describe_glued_solos_keeps_source_shared_with_solos(tmp_path):
    _, index = write_recordings(tmp_path, ["z-flute", "z-flute"], 1, extract_note)
    rows = index.rows.assign(solo_source=["", "ann"])
    glued = Examples.concat(notes._describe_glued_solos(rows, 3, 0.25, 0.25, 0))
    assert set(glued.rows["source"]) == {"z flute, glued", "ann"}
