from inspector.page_driver import PageDriver
from inspector.tones import measure_level_db, write_tone

from timbrel.recognize.recognizer import Recognizer


def test_upload_view_shows_recognizer_prediction(tmp_path):
    driver, path = PageDriver(tmp_path), tmp_path / "token"
    expected = Recognizer.load().predict([write_tone(path, 440)])[0]
    driver.session.uploads.add_file(path)
    driver.send_message("upload", "token", "<b>mine</b>.wav")
    assert f'<p class="headline">{expected}</p>' in driver.get_html()
    assert "<b>mine" not in driver.get_html()
    assert measure_level_db(driver.read_player_audio(), 440) == 0
    path.write_text("no sound")
    driver.send_message("upload", "token", "text.wav")
    assert "unreadable" in driver.get_html()
