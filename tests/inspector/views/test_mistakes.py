import json

from bokeh.models import RadioButtonGroup
from inspector.page_driver import PageDriver
from inspector.synthetic_results import MISLABELLED_PATH

from timbrel.store import read_examples, write_examples


def test_mistakes_view_matrix_agrees_with_table(driver):
    assert "flute classified as oboe: 1 of 19" in driver.get_html()
    assert "98.2%" in driver.get_html()  # 54 of 55
    assert driver.export_table()[["path", "predicted"]].to_numpy().tolist() == [
        [MISLABELLED_PATH, "oboe"]
    ]
    driver.send_message("cell", json.dumps(["horn", "horn"]))
    assert driver.export_table()["truth"].tolist() == ["horn"] * 18
    assert driver.get_selected_title().startswith("horn-")
    driver.find_model(title="Database").value = "two"
    assert driver.export_table().empty
    driver.find_model(title="Taxonomy").value = "family"
    assert "brass classified as brass: 9 of 9" in driver.get_html()


def test_mistakes_view_merges_repeated_predictions(driver):
    driver.find_model(title="Protocol").value = "self_classification"
    driver.find_model(type=RadioButtonGroup).active = 1
    table = driver.export_table()
    assert not table.duplicated(["database", "path", "predicted"]).any()
    assert table["times"].sum() == 6 * 18  # rounds × a third of each class


def test_mistakes_view_reports_untested_database(copied_results, tmp_path):
    path = copied_results / "predictions/minus1/lda_knn.h5"
    predictions = read_examples(path)
    write_examples(predictions.take(predictions.rows["database"] == "one"), path)
    driver = PageDriver(tmp_path)
    driver.find_model(title="Database").value = "two"
    assert "None of these notes could be tested" in driver.get_html()
    assert driver.export_table().empty
