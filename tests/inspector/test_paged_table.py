import re

from bokeh.models import RadioButtonGroup, TextInput


def test_set_rows_opens_page_of_selected_row(driver):
    driver.send_message("results.sort", "predicted")
    driver.send_message("step", 1)
    driver.find_model(type=RadioButtonGroup).active = 1
    assert "of 55" in driver.get_html()
    assert re.search(r"[34]1–[45]0 of 55", driver.get_html())
    assert 'aria-selected="true"' in driver.get_html()


def test_export_csv_applies_search_and_order(driver):
    driver.find_model(type=RadioButtonGroup).active = 1
    driver.find_model(type=TextInput).value_input = "TWO  oboe-"
    driver.send_message("results.sort", "path")
    driver.send_message("results.sort", "path")
    assert driver.export_table()["path"].tolist() == [f"oboe-{n}.wav" for n in range(8, -1, -1)]
    driver.find_model(type=TextInput).value_input = "[.*"
    assert driver.export_table().empty
