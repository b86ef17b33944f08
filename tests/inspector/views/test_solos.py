import pandas as pd
import pytest
from inspector.page_driver import PageDriver
from inspector.tones import write_tone

from timbrel.store import Examples, write_examples


def test_solos_view_plots_timeline_and_plays_window(tmp_path):
    rows = pd.DataFrame({"start_s": [0, 0.5, 1], "predicted": ["oboe", "flute", "oboe"]}).assign(
        **dict.fromkeys(("solo", "source", "split"), "a"),
        **dict.fromkeys(("instrument", "truth"), "flute"),
        end_s=[1, 1.5, 2],
        file=write_tone(tmp_path / "a.wav", 440),
        rendered=False,
        testable=True,
    )
    probabilities = pd.DataFrame({"flute": [0.1, 0.8, 0.3], "oboe": [0.9, 0.2, 0.7]})
    write_examples(Examples(rows, probabilities), tmp_path / "results/predictions/solos/lda_knn.h5")
    driver = PageDriver(tmp_path)
    driver.send_message("view", "Solos")
    assert driver.export_table("solos").iloc[0].tolist() == [
        "a",
        "flute",
        "oboe",
        pytest.approx(100 / 3),
    ]
    windows = driver.find_model(name="windows")
    assert windows.data["left"] == [0.25, 0.75, 1.25]
    assert windows.data["y"] == ["oboe", "flute", "oboe"]
    windows.selected.indices = [1]
    samples, rate_hz = driver.read_player_audio()
    assert len(samples) == rate_hz
    assert ">80%<" in driver.get_html()
    driver.send_message("exclude")
    assert "only notes can be corrected" in driver.get_html()
