import os
import re

import pytest
from tiny_study import count_jobs, make_study, run_study, update_config, write_note

from timbrel.errors import TimbrelError
from timbrel.store import read_examples
from timbrel.workflow.arguments import WORKFLOW_DIRECTORY, resolve_workflow_profile

INDEX_TARGET = "results/index/notes/one.h5"


@pytest.mark.parametrize(
    ("arguments", "name"), [([], "default"), (["--workflow-profile", "slurm"], "slurm")]
)
def test_resolve_workflow_profile_ignores_unrelated_directory(
    tmp_path, monkeypatch, arguments, name
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    (tmp_path / name / "config.yaml").write_text("unrelated: true")
    assert resolve_workflow_profile(arguments) == str(WORKFLOW_DIRECTORY / "profiles" / name)


@pytest.mark.parametrize(
    ("name", "directory"), [("mine", "mine"), ("./slurm", "slurm"), ("slurm", "profiles/slurm")]
)
def test_resolve_workflow_profile_finds_users_copy(tmp_path, monkeypatch, name, directory):
    monkeypatch.chdir(tmp_path)
    (tmp_path / directory).mkdir(parents=True)
    (tmp_path / directory / "config.yaml").write_text("jobs: 5")
    assert resolve_workflow_profile([f"--workflow-profile={name}"]) == str(tmp_path / directory)


def test_resolve_workflow_profile_rejects_misspelt_name():
    with pytest.raises(TimbrelError, match="slrum: there is no such profile; choose from default"):
        resolve_workflow_profile(["--workflow-profile", "slrum"])


@pytest.mark.parametrize(
    ("site_profile", "expected"), [("cores: 1", 1), ("keep-going: true", os.process_cpu_count())]
)
def test_study_uses_all_cores_unless_site_profile_sets_them(tmp_path, site_profile, expected):
    make_study(tmp_path, notes=3)
    (tmp_path / "default").mkdir()
    (tmp_path / "site").mkdir()
    (tmp_path / "site/config.yaml").write_text(site_profile)
    output = run_study(tmp_path, INDEX_TARGET, "--profile", "site")
    assert re.search(r"Provided cores: (\d+)", output)[1] == str(expected)


@pytest.mark.parametrize("name", ["config/config.yaml", "other.yaml"])
def test_study_names_file_and_line_of_repeated_key(tmp_path, name):
    (tmp_path / "config").mkdir()
    (tmp_path / name).write_text("databases:\n- name: a\n  path: a\n  name: b\n  path: b\n")
    arguments = ["--configfile", name] if name == "other.yaml" else []
    assert f"{name}, line 4: the key 'name'" in run_study(tmp_path, *arguments, fails=True)


def test_study_rejects_missing_corrections_file(tmp_path):
    make_study(tmp_path, notes=3, corrections="corections.csv")
    assert "`corrections` names corections.csv" in run_study(tmp_path, "-n", fails=True)


def test_dry_run_keeps_index_of_download_that_was_removed(tmp_path):
    update_config(tmp_path, databases=[{"name": "one", "path": "one", "download": "iowa"}])
    (tmp_path / INDEX_TARGET).parent.mkdir(parents=True)
    (tmp_path / INDEX_TARGET).touch()
    output = run_study(tmp_path, INDEX_TARGET, "-n")
    assert count_jobs(output) == {"fetch_database": 1, "index_database": 1}
    assert (tmp_path / INDEX_TARGET).exists()


def test_resources_follow_attempt_and_database_size(tmp_path):
    def get_memory_mb(target, rule, attempt):
        output = run_study(tmp_path, target, "-n", "--attempt", str(attempt), "--quiet", "host")
        return int(re.search(rf"^rule {rule}:.*?mem_mb=(\d+)", output, re.M | re.S)[1])

    make_study(tmp_path, notes=3)
    assert get_memory_mb(INDEX_TARGET, "index_database", 1) == 2000
    (tmp_path / "one/index.csv").write_text("path,instrument\n" + 50_000 * "flute/0.wav,flute\n")
    assert get_memory_mb(INDEX_TARGET, "index_database", 2) == 2 * 2500
    assert get_memory_mb("pitch_weights", "pitch_weights", 3) == 3 * 6000


def test_study_keeps_markup_and_control_characters_in_names_as_text(tmp_path):
    make_study(tmp_path, databases=["<b>笛"], notes=3)
    write_note(tmp_path / "<b>笛/\x1b[2J.wav", "flute", 0)
    output = run_study(tmp_path, "results/index/notes/<b>笛.h5")
    assert read_examples(tmp_path / "results/index/notes/<b>笛.h5").rows["database"][0] == "<b>笛"
    assert "leaves out 1" in output
    assert "\x1b[2J" not in output
