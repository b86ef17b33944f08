"""Apply every example of docs/extending.md to a copy of the checkout, and run the study."""

import re
import shutil
import textwrap

import pandas as pd
from tiny_study import count_jobs, make_study, run_study, update_config, write_note

from timbrel.store import read_examples
from timbrel.workflow.arguments import WORKFLOW_DIRECTORY

PAGE = (WORKFLOW_DIRECTORY / "docs/extending.md").read_text(encoding="utf-8")


def apply_examples(checkout):
    for path, code in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.S):
        (checkout / path).write_text(code)
    # Each registration follows the last path that the page named.
    for match in re.finditer(r"```text\n(.*?)```", PAGE, re.S):
        relative_path = re.findall(r"`((?:src|workflow)/\S+)`", PAGE[: match.start()])[-1]
        path, registration = checkout / relative_path, match[1]
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".smk":
            text += f"\n\n{registration}"
        else:
            registry = re.search(
                r"^(CLASSIFIERS|FEATURES|READERS|SECTIONS)\b.*?\n(?=[])}]\n)", text, re.S | re.M
            )
            end = registry.end()
            text = text[:end] + textwrap.indent(registration, "    ") + text[end:]
        text = text.replace("families import details,", "families import details, dominance,")
        path.write_text(text, encoding="utf-8")


def test_apply_examples_adds_classifier_descriptor_reader_and_experiment(tmp_path, monkeypatch):
    checkout, root = tmp_path / "checkout", tmp_path / "study"
    for part in ("src", "workflow", "profiles"):
        shutil.copytree(WORKFLOW_DIRECTORY / part, checkout / part)
    shutil.copy(WORKFLOW_DIRECTORY / "Snakefile", checkout)
    apply_examples(checkout)
    monkeypatch.setenv("PYTHONPATH", str(checkout / "src"))
    make_study(root, databases=["one"], notes=9, classifiers=["forest"], taxonomies=["instrument"])
    for seed, instrument in enumerate(2 * ["flute", "oboe", "horn"]):
        write_note(root / f"two/Studio_{instrument}_{seed}.wav", instrument, 100 + seed)
    databases = [{"name": "one", "path": "one"}, {"name": "two", "path": "two", "format": "studio"}]
    update_config(root, databases=databases)

    targets = ["tables/minus1.csv", "tables/mfcc_only.csv", "left_out.json"]
    run_study(root, *(f"results/{target}" for target in targets))

    minus1, mfcc_only = (pd.read_csv(root / "results" / target) for target in targets[:2])
    assert minus1[["classifier", "notes"]].to_numpy().tolist() == [["forest", 9], ["forest", 6]]
    assert mfcc_only["notes"].tolist() == [9, 6]
    dominance = read_examples(root / "results/examples/notes.h5").values["spectral.dominance.mean"]
    assert dominance.between(0.01, 1).all()
    (root / "results/tables/mfcc_only.csv").unlink()
    assert count_jobs(run_study(root, "-n"))["mfcc_only"] == 1
