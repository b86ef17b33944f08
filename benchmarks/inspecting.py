"""The inspector's response times on 100,000 notes, in headless Chromium.

The results are synthetic, at the size of real ones: every descriptor, 20 instruments, 8 databases
and Minus-1 predictions in three taxonomies. Each step is timed from the command or click until its
result is on the page. CPU time is the inspector's and Chromium's together; on a busy machine it is
more reliable than wall time.
"""

import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
import soundfile

from timbrel.descriptors.sets import FULL
from timbrel.evaluate.predict import build_predictions
from timbrel.evaluate.protocols import split_minus1
from timbrel.store import Examples, concat_predictions, write_examples
from timbrel.taxonomy import TAXONOMIES, Taxonomy

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from inspector.processes import open_browser_page, run_inspector

NOTE_COUNT, CLICK_COUNT = 100_000, 8
# Polled directly, since Playwright's own waits poll only twice a second after the first 0.3 s.
DETAILS_TEXT = "Bokeh.documents[0].get_model_by_name('sound_tables').text"
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def make_results(root):
    rng = np.random.default_rng(0)
    soundfile.write(root / "note.flac", 0.1 * rng.normal(size=3 * 44_100), 44_100)
    class_codes = rng.integers(20, size=NOTE_COUNT)
    instruments = np.array(list(Taxonomy().instruments))[class_codes]
    paths = [f"{name}/note_{index}.flac" for index, name in enumerate(instruments)]
    rows = pd.DataFrame(
        {name: Taxonomy().get_labels(instruments, name) for name in TAXONOMIES}
    ).assign(
        database=[f"database{8 * index // NOTE_COUNT}" for index in range(NOTE_COUNT)],
        collection=lambda rows: rows["database"],
        **dict.fromkeys(("path", "source", "key"), paths),
        **dict.fromkeys(("dynamic", "technique", "vibrato", "reason"), ""),
        file=str(root / "note.flac"),
        start_s=0.0,
        end_s=np.nan,
        pitch=60.0,
    )
    values = rng.standard_normal((NOTE_COUNT, len(FULL)), np.float32)
    values += 0.2 * rng.standard_normal((20, len(FULL)), np.float32)[class_codes]
    notes = Examples(rows, pd.DataFrame(values, columns=FULL))
    write_examples(notes, root / "results/examples/notes.h5")
    parts = []
    for split in split_minus1(rows):
        for taxonomy in TAXONOMIES:
            one_hot = pd.get_dummies(rows[taxonomy]).iloc[split.test]
            probabilities = np.exp(2.5 * one_hot + rng.normal(size=one_hot.shape))
            probabilities = probabilities.div(probabilities.sum(axis=1), axis=0)
            parts.append(
                build_predictions(notes, split, probabilities, taxonomy).assign(taxonomy=taxonomy)
            )
    write_examples(concat_predictions(parts), root / "results/predictions/minus1/lda_knn.h5")


def get_cpu_times():
    """Return the CPU time of the inspector and of Chromium, without Playwright's driver."""
    times = {"inspector": 0.0, "chromium": 0.0}
    for child in psutil.Process().children(recursive=True):
        if child.name() != "node" and "playwright" not in child.exe():
            times["chromium" if "chrom" in child.name() else "inspector"] += sum(
                child.cpu_times()[:2]
            )
    return np.array(list(times.values()))


def measure_steps(root, page, stack):
    records = []

    @contextmanager
    def time_step(step):
        before, start_s = get_cpu_times(), time.perf_counter()
        yield
        page.evaluate(PAINTED)
        records.append((step, time.perf_counter() - start_s, *(get_cpu_times() - before)))

    with time_step("start the server"):
        address, _, _ = stack.enter_context(run_inspector(root))
    with time_step("first page"):
        page.goto(address, wait_until="commit")
        page.locator(".matrix").wait_for()
    with time_step("first sound, selected automatically"):
        page.locator("#nearest").wait_for()
    for index in range(1, CLICK_COUNT + 1):
        cells = page.locator("#results tr[data-action]").nth(index).locator("td")
        previous_text = page.evaluate(DETAILS_TEXT)
        with time_step("select a sound"):
            cells.nth(1).dispatch_event("click")
            page.wait_for_function(
                f"old => ![old, ''].includes({DETAILS_TEXT})", arg=previous_text, polling=20
            )
    with time_step("list all results"):
        page.get_by_role("button", name="All results").dispatch_event("click")
        page.get_by_text(f"of {NOTE_COUNT:,}", exact=False).nth(1).wait_for()
    with time_step("search"):
        page.get_by_placeholder("Search").fill("note_99999")
        page.get_by_text("1–1 of 1").wait_for()
    with time_step("open the map"):
        page.get_by_role("button", name="Map").dispatch_event("click")
        page.locator(".legend").wait_for()
    return pd.DataFrame(records, columns=["step", "clock_s", "inspector_cpu_s", "chromium_cpu_s"])


if __name__ == "__main__":
    with TemporaryDirectory() as directory, open_browser_page() as page, ExitStack() as stack:
        make_results(Path(directory))
        steps = measure_steps(Path(directory), page, stack)
    print(steps.groupby("step", sort=False).median().round(2).to_string())
