import subprocess
import sys

import pytest
from bokeh.models import Select
from inspector.page_driver import PageDriver
from inspector.synthetic_results import MISLABELLED_PATH


def test_undo_correction_restores_previous_correction(driver):
    driver.send_message("step", 1)
    driver.send_message("relabel")
    assert driver.read_active_corrections() == {MISLABELLED_PATH: "oboe"}
    driver.find_model(type=Select, name="label").value = "violin"
    driver.send_message("relabel")
    driver.send_message("exclude")
    driver.send_message("exclude")
    for expected in ({MISLABELLED_PATH: "violin"}, {MISLABELLED_PATH: "oboe"}, {}):
        driver.send_message("undo")
        assert driver.read_active_corrections() == expected
    driver.send_message("undo")
    assert "nothing to undo" in driver.get_html()


def test_correct_note_reports_invalid_file_and_leaves_it_unchanged(driver):
    faulty = "database,path,action\none,a.wav,burn\n"
    (driver.directory / "corrections.csv").write_text(faulty)
    driver.send_message("step", 1)
    driver.send_message("exclude")
    assert "corrections.csv, line 2" in driver.get_html()
    assert (driver.directory / "corrections.csv").read_text() == faulty


def test_save_correction_keeps_earlier_rows_when_killed(driver):
    driver.send_message("step", 1)
    driver.send_message("relabel")
    code = """
import os, pathlib, signal
from timbrel.datasets.corrections import Correction, append_corrections
from timbrel.taxonomy import Taxonomy
os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)
new = Correction("one", "horn-1.wav", 0, "exclude")
append_corrections(pathlib.Path("corrections.csv"), [new], Taxonomy())
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    assert driver.read_active_corrections() == {MISLABELLED_PATH: "oboe"}
    driver.send_message("exclude")  # the dead writer holds no lock
    assert driver.read_active_corrections() == {MISLABELLED_PATH: "exclude"}


@pytest.mark.parametrize("row", ["one,HORN-0.WAV,0,exclude,", "ONE,./Horn-0.wav,0,exclude,"])
def test_load_corrections_matches_path_that_differs_in_case(shared_results, tmp_path, row):
    (tmp_path / "corrections.csv").write_text(f"database,path,start_s,action,instrument\n{row}\n")
    driver = PageDriver(tmp_path, shared_results)
    driver.send_message("view", "Corrections")
    driver.send_message("step", 1)
    assert driver.get_selected_title() == "horn-0.wav"
    assert "excluded ✕" in driver.get_html()
    driver.send_message("undo")
    assert driver.export_table("corrections").empty
