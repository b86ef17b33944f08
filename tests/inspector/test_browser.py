"""The inspector in Chromium, on the results of a real study."""

import pandas as pd
import pytest
from inspector.processes import CHROMIUM, open_browser_page, run_inspector
from inspector.synthetic_results import MARKUP
from tiny_study import make_study, run_study, write_note

from timbrel.store import read_examples, read_table

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")
PREDICTIONS = "results/predictions/minus1/lda_knn.h5"
HAS_PLAYED_JS = "document.querySelector('audio').currentTime > 0"
LOCATE_POINT_JS = """path => {
    const model = name => Bokeh.documents[0].get_model_by_name(name);
    const plot = Bokeh.index.find_one(model("map")), points = model("points").data;
    if (!plot?.has_finished()) return null;
    const at = points.tip.findIndex(tip => tip.endsWith(path));
    const box = plot.el.getBoundingClientRect(), {x_scale, y_scale} = plot.frame;
    return [box.x + x_scale.compute(points.x[at]), box.y + y_scale.compute(points.y[at])];
}"""


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def read_prediction(root, path):
    rows = read_examples(root / PREDICTIONS).rows.set_index("path")
    return rows.loc[[path], ["truth", "predicted"]].to_numpy().tolist()


def test_inspect_saves_correction_that_next_study_applies(tmp_path):
    make_study(tmp_path, taxonomies=["instrument"])
    mislabelled = f"flute/{MARKUP}.wav"
    write_note(tmp_path / "one" / mislabelled, "oboe", 77)
    index = pd.read_csv(tmp_path / "one/index.csv")
    index.loc[len(index)] = mislabelled, "flute"
    index.to_csv(tmp_path / "one/index.csv", index=False)
    run_study(tmp_path, PREDICTIONS, "-c1")
    assert read_prediction(tmp_path, mislabelled) == [["flute", "oboe"]]
    before = read_files(tmp_path / "one")

    with run_inspector(tmp_path) as (url, _, _), open_browser_page() as page:
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        page.locator("#nearest").wait_for()
        page.get_by_title("horn classified as horn").click()
        page.get_by_role("heading", name="horn/").wait_for()
        page.get_by_title("flute classified as oboe").click()
        page.locator("#results").get_by_text(mislabelled).click()
        page.get_by_role("heading", name=mislabelled).wait_for()
        page.wait_for_function(HAS_PLAYED_JS)
        with page.expect_response("**/download/*") as neighbour:
            page.locator("#nearest tr").first.click()
        assert neighbour.value.headers["content-type"] == "audio/wav"
        page.keyboard.press("r")
        page.locator("#results").get_by_text("→ oboe").wait_for()

        page.get_by_role("button", name="Map").click()
        page.locator(".legend").wait_for()
        page.mouse.click(*page.wait_for_function(LOCATE_POINT_JS, arg="horn/2.wav").json_value())
        page.get_by_role("heading", name="horn/").wait_for()

        page.locator("input[type=file]").set_input_files(tmp_path / "one" / "horn" / "2.wav")
        page.locator("#upload_result .headline").wait_for()

        assert page.evaluate("window.hacked") is None
        assert not errors
        assert all(url.startswith((url, "blob:", "data:")) for url in requests)

    run_study(tmp_path, PREDICTIONS, "-c1")
    assert read_prediction(tmp_path, mislabelled) == [["oboe", "oboe"]]
    table = read_table(tmp_path / "results/tables/corrections.csv")
    assert table[["path", "was", "instrument"]].to_numpy().tolist() == [
        [mislabelled, "flute", "oboe"]
    ]
    assert read_files(tmp_path / "one") == before
