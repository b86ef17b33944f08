"""Databases in the real workflow."""

import html
import json
import os

import pandas as pd
import soundfile
from tiny_study import count_jobs, make_study, run_study, update_config

from timbrel.report import sections
from timbrel.report.page import build_report
from timbrel.report.sections.data import SECTIONS
from timbrel.settings.study import load_settings
from timbrel.store import read_examples, read_table

TABLE = "results/tables/databases.csv"


def test_study_rejects_bad_path_before_any_job(tmp_path):
    update_config(tmp_path, databases=[{"name": "a", "path": "nowhere"}])
    output = run_study(tmp_path, fails=True)
    assert "nowhere does not exist" in output
    assert "Traceback" not in output
    assert not count_jobs(output)


def test_study_reports_duplicates_and_applies_corrections(tmp_path):
    make_study(tmp_path, notes=3)
    soundfile.write(tmp_path / "two/flute/copy.flac", *soundfile.read(tmp_path / "one/flute/0.wav"))
    (tmp_path / "two/index.csv").unlink()
    run_study(tmp_path, TABLE)

    def read_result_table(name):
        return read_table(tmp_path / f"results/tables/{name}.csv")

    assert read_result_table("duplicates")["path"].tolist() == ["flute/0.wav", "flute/copy.flac"]
    assert read_examples(tmp_path / "results/examples/notes.h5").rows["source"].nunique() == 6

    os.utime(tmp_path / "one/flute/0.wav")
    assert "Nothing to be done" in run_study(tmp_path, TABLE)

    (tmp_path / "corrections.csv").write_text(
        "database,path,start_s,action,instrument\n"
        "one,oboe/1.wav,0,relabel,tuba\none,horn/2.wav,0,exclude,\n"
    )
    assert set(count_jobs(run_study(tmp_path, TABLE))) == {
        "review_notes",
        "gather_notes",
        "inventory",
    }
    assert read_result_table("databases").query("database == 'one'")["instrument"].tolist() == [
        "flute",
        "tuba",
    ]
    assert read_result_table("rejected")["reason"].tolist() == ["excluded by a correction"]
    summaries = [
        section.answer({name: read_result_table(name) for name in section.tables})
        for section in SECTIONS
    ]
    assert "6 notes of 4 instruments" in summaries[0]
    assert "Corrections in force: 2." in summaries[1]


def test_report_keeps_odd_names_as_text(tmp_path, monkeypatch):
    monkeypatch.setattr("timbrel.report.page.version", str)  # so timbrel need not be installed
    names = ["<script>.wav", "=1+1.wav", "[cla]01.wav", "flûte 笛 A#4.wav"]
    shown = SECTIONS[1]
    left_out = {title: "no data" for title in sections.SECTIONS if title != shown.title}
    (tmp_path / "left_out.json").write_text(json.dumps(left_out))
    tables = {
        "rejected": pd.DataFrame({"database": "<script>", "path": names, "reason": "silent"}),
        "duplicates": pd.DataFrame(columns=["recording"]),
        "corrections": pd.DataFrame(columns=["applied"]),
        "published": pd.DataFrame(columns=["experiment", "ours", "same_data"]),
    }
    config = load_settings({}).model_dump(mode="json")
    page = build_report(tables, {}, {}, tmp_path / "left_out.json", [], [], [], config)
    assert "<script>" not in page
    assert all(f">{html.escape(name)}<" in page for name in names)
