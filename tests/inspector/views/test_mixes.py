import pandas as pd
from inspector.page_driver import PageDriver
from inspector.tones import measure_level_db, write_tone

from timbrel.store import Examples, write_examples


def test_mixes_view_plays_note_alone(tmp_path):
    files = [write_tone(tmp_path / f"{f0_hz}.wav", f0_hz) for f0_hz in (440, 311)]
    parts = pd.DataFrame({"file": files, "instrument": ["flute", "oboe"]}).assign(
        mix="duet", lineup="pieces", voices=2, offset_s=0.0, duration_s=2, gain=1.0, rendered=False
    )
    played = parts[["mix", "instrument"]].assign(start_s=0.0, end_s=2.0, midi=[69.0, 63.0])
    detected = played.assign(truth=played["instrument"], predicted="flute", testable=True)
    for name, examples in {
        "parts": Examples.from_rows(parts),
        "truth": Examples.from_rows(played),
        "resynthesis": Examples(detected, pd.DataFrame({"flute": [0.9, 0.6], "oboe": [0.1, 0.4]})),
    }.items():
        write_examples(examples, tmp_path / f"results/predictions/mixes/{name}.h5")
    driver = PageDriver(tmp_path)
    driver.send_message("view", "Mixes")
    assert driver.export_table("mixes")["right_pct"].tolist() == [50]
    assert (
        min(
            measure_level_db(driver.read_player_audio(), 440),
            measure_level_db(driver.read_player_audio(), 311),
        )
        > -3
    )
    driver.find_model(name="detected").selected.indices = [1]
    assert measure_level_db(driver.read_player_audio(), 311) > -3
    assert measure_level_db(driver.read_player_audio(), 440) < -30
    assert "played by oboe" in driver.get_html()
