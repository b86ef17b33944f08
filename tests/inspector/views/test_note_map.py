from inspector.synthetic_results import MISLABELLED_PATH

from timbrel.inspector.views import note_map


def test_map_view_selects_notes_and_subsamples_large_study(driver, monkeypatch):
    monkeypatch.setattr(note_map, "MAX_POINTS", 30)
    driver.send_message("view", "Map")
    points = driver.find_model(name="points")
    assert "30 of 55 notes" in driver.get_html()
    driver.find_model(title="Colour by").value = "database"
    assert len(set(points.data["colour"])) == 2
    driver.send_message("legend", "one")
    assert len(points.data["id"]) == 28
    points.selected.indices = [[MISLABELLED_PATH in tip for tip in points.data["tip"]].index(True)]
    assert driver.get_selected_title() == MISLABELLED_PATH
