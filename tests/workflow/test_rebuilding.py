"""One small study, edited in each way that matters."""

import re
import shutil

import pandas as pd
import pytest
from tiny_study import add_notes, count_jobs, make_study, run_study, update_config, write_note

from timbrel.sources import PACKAGE
from timbrel.workflow.scheduling import acquire_lock

TABLE = "results/tables/minus1.csv"
SCORING_RULES = {"predict_notes", "minus1"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("a study")
    make_study(root, taxonomies=["instrument"])
    (root / "two/flute/=1+1.wav").write_text("not a sound")
    add_notes(root / "two", 0, 0)
    assert re.search(r"Rejected 1 sound", run_study(root, TABLE))
    return root


def get_modification_times(root, pattern="results/descriptors/**/*.h5"):
    return {path: path.stat().st_mtime_ns for path in root.glob(pattern)}


def test_study_builds_table_and_rejects_bad_sound(root):
    table = pd.read_csv(root / TABLE)
    assert table["database"].tolist() == ["one", "two"]
    assert table["notes"].tolist() == [18, 18]
    assert table["accuracy_pct"].min() > 70
    rejected = pd.read_csv(root / "results/tables/rejected.csv")
    assert rejected[["database", "path"]].to_numpy().tolist() == [["two", "flute/=1+1.wav"]]
    assert rejected["reason"][0].startswith("unreadable")


def test_study_does_nothing_on_second_run(root):
    assert "Nothing to be done" in run_study(root, TABLE)


def test_study_keeps_descriptors_when_classifier_is_added(root):
    before = get_modification_times(root)
    update_config(root, classifiers=["lda_knn", "knn"])
    assert count_jobs(run_study(root, TABLE)) == {"predict_notes": 1, "minus1": 1}
    assert get_modification_times(root) == before
    update_config(root, classifiers=["lda_knn"])


def test_study_reruns_only_users_of_changed_setting(root):
    assert set(count_jobs(run_study(root, TABLE, "-n", "--config", "seed=1"))) == SCORING_RULES
    assert "predict_notes" not in count_jobs(run_study(root, TABLE, "-n", "--config", "rounds=5"))


def test_study_describes_only_new_and_replaced_notes(root):
    add_notes(root / "one", 10, 500)
    write_note(root / "one/flute/0.wav", "flute", 999)
    output = run_study(root, TABLE)
    assert set(re.findall(r"(\w+): described (\d+)", output)) == {("one", "11")}
    assert pd.read_csv(root / TABLE)["notes"].tolist() == [28, 18]
    assert "Nothing to be done" in run_study(root, TABLE)


def test_study_describes_nothing_after_index_edit(root):
    index = root / "two/index.csv"
    index.write_text(index.read_text().replace(".wav,horn", ".wav,tuba", 1))
    output = run_study(root, TABLE)
    assert set(re.findall(r"(\w+): described (\d+)", output)) == {("two", "0")}
    assert pd.read_csv(root / TABLE)["notes_left_out"].tolist() == [0, 1]


def test_study_rebuilds_damaged_descriptors(root):
    before = (root / TABLE).read_text()
    damaged = list(root.glob("results/descriptors/**/one/*.h5"))
    for path in damaged:
        path.write_bytes(path.read_bytes()[:999])
    assert "one: described 28" in run_study(root, TABLE)
    assert (root / TABLE).read_text() == before


@pytest.mark.parametrize("option", ["--force", "--delete-all-output", "--no-hooks", "--touch"])
def test_study_refuses_to_write_to_locked_results(root, option):
    with acquire_lock(root / "results"):
        assert "another study is writing" in run_study(root, TABLE, option, fails=True)
    assert (root / TABLE).exists()


def test_dry_run_reports_damage_and_changes_no_file(root):
    damaged_path = next(root.glob("results/descriptors/full/notes/one/*.h5"))
    content = damaged_path.read_bytes()
    damaged_path.write_bytes(content[:999])
    expected = get_modification_times(root, "results/**/*")
    with acquire_lock(root / "results"):
        assert count_jobs(run_study(root, TABLE, "-n"))["describe"] == 1
    assert get_modification_times(root, "results/**/*") == expected
    damaged_path.write_bytes(content)


def test_copied_results_stay_valid_until_setting_or_sound_changes(root):
    shutil.rmtree(root / ".snakemake")
    shutil.copytree(root / "results", root / "copy", copy_function=shutil.copy)
    arguments = ["copy/tables/minus1.csv", "-n", "--config", "results_dir=copy"]
    for path in (root / "copy/index").rglob("*.h5"):
        path.touch()
    (root / "one/flute/0.wav").touch()
    assert "Nothing to be done" in run_study(root, *arguments)
    assert set(count_jobs(run_study(root, *arguments, "seed=1"))) == SCORING_RULES
    write_note(root / "one/flute/0.wav", "flute", 998)
    assert count_jobs(run_study(root, *arguments))["index_database"] == 1


def test_study_reruns_dependants_of_edited_module(tmp_path, monkeypatch):
    checkout, root = tmp_path / "checkout", tmp_path / "study"
    for part in ("src", "workflow", "profiles"):
        shutil.copytree(PACKAGE.parents[1] / part, checkout / part)
    shutil.copy(PACKAGE.parents[1] / "Snakefile", checkout)
    monkeypatch.setenv("PYTHONPATH", str(checkout / "src"))
    make_study(root, notes=6, taxonomies=["instrument"])
    run_study(root, TABLE)

    def append_line(module, line="EDITED = True"):
        with (checkout / "src/timbrel" / module).open("a") as file:
            file.write(f"{line}\n")

    append_line("descriptors/pooling.py", "# a comment")
    append_line("learn/lda.py")
    assert set(count_jobs(run_study(root, TABLE, "-n"))) == SCORING_RULES
    append_line("descriptors/pooling.py")
    assert "one: described 6" in run_study(root, TABLE)
    assert "Nothing to be done" in run_study(root, TABLE)
