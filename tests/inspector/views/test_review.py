from inspector.page_driver import PageDriver
from inspector.synthetic_results import MISLABELLED_PATH

from timbrel.store import read_examples, write_examples


def test_audit_view_resumes_at_first_uncorrected_suspect(driver, shared_results):
    driver.send_message("view", "Audit")
    assert driver.get_selected_title() == MISLABELLED_PATH
    driver.send_message("relabel")
    assert driver.get_selected_title() == "horn-0.wav"
    assert driver.read_active_corrections() == {MISLABELLED_PATH: "oboe"}
    second_driver = PageDriver(driver.directory, shared_results)
    second_driver.send_message("view", "Audit")
    assert second_driver.get_selected_title() == "horn-0.wav"
    driver.send_message("undo")
    assert driver.read_active_corrections() == {}


def test_corrections_view_plays_and_restores_excluded_note(copied_results, tmp_path):
    first = PageDriver(tmp_path)
    first.send_message("step", 1)
    first.send_message("exclude")
    notes = read_examples(copied_results / "examples/notes.h5")
    for name in ("index/notes.h5", "examples/notes.h5"):
        write_examples(notes.take(notes.rows["path"] != MISLABELLED_PATH), copied_results / name)
    driver = PageDriver(tmp_path)
    assert "older than the notes" in driver.get_html()
    driver.send_message("view", "Corrections")
    driver.send_message("step", 1)
    assert driver.get_selected_title() == MISLABELLED_PATH
    driver.send_message("restore")
    assert driver.read_active_corrections() == {}
