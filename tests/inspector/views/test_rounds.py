import pandas as pd
from bokeh.events import ButtonClick
from bokeh.models import Button
from inspector.synthetic_results import MISLABELLED_PATH

from timbrel.inspector.views.rounds import count_errors
from timbrel.store import read_examples


def test_count_errors_gives_commonest_mistake_of_each_note():
    rows = pd.DataFrame(
        {
            "note_index": [7, 3, 3, 3, 3, 7],
            "truth": "flute",
            "predicted": ["flute", "horn", "oboe", "flute", "oboe", "flute"],
        }
    )
    counted = count_errors(rows)[["note_index", "predicted", "errors", "tested"]]
    assert counted.to_numpy().tolist() == [[3, "oboe", 3, 4], [7, "", 0, 2]]


def test_rounds_view_matches_stored_predictions(driver):
    driver.send_message("view", "Rounds")
    driver.find_model(title="Rounds").value = 6
    driver.document.callbacks.trigger_event(ButtonClick(driver.find_model(type=Button)))
    stored = read_examples(
        driver.session.study.results_directory / "predictions/self_classification/lda_knn.h5"
    )
    rows = stored.rows.query("taxonomy == 'instrument' and database == 'one'")
    worst, times = driver.export_table("rounds").iloc[0], (rows["path"] == MISLABELLED_PATH).sum()
    assert worst[["path", "errors", "tested"]].tolist() == [MISLABELLED_PATH, times, times]
    assert f"<b>{100 * (rows['truth'] == rows['predicted']).mean():.1f}%</b>" in driver.get_html()
